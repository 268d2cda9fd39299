package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CwdFor returns the "cwd" with which to save an entry. One that names a relative
// path must keep to the working folder, or it would run that path of whichever
// project is open, trusted or not.
func (c *Config) CwdFor(e Entry, project bool) string {
	switch {
	case e.Cwd != "" || !c.namesRelativePath(e):
		return e.Cwd
	case !project:
		return c.WorkDir
	}
	relative, _ := filepath.Rel(c.base(), c.WorkDir)
	if relative == "." {
		return ""
	}
	return filepath.ToSlash(relative)
}

func (c *Config) namesRelativePath(e Entry) bool {
	words, err := splitWords(e.Command)
	if err != nil {
		return false
	}
	program, args := words[0], slices.Concat(words[1:], e.Args)
	onPath := filepath.Base(program) == program
	return !onPath && isRelative(program) || runsRelativePath(program, args) ||
		slices.ContainsFunc(slices.AppendSeq(args, maps.Values(e.Env)), c.holdsRelativePath)
}

// holdsRelativePath also looks into `--option=path` and the script of `sh -c`.
// A bare word such as "test" or "." may match a folder and not mean this one.
func (c *Config) holdsRelativePath(arg string) bool {
	parts := strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(`= "';&`, r) })
	return slices.ContainsFunc(append(parts, arg), func(word string) bool {
		if !isRelative(word) || filepath.Clean(word) == "." {
			return false
		}
		info, err := os.Stat(filepath.Join(c.WorkDir, word))
		return err == nil && (!info.IsDir() || filepath.Base(word) != word) || strings.HasPrefix(filepath.ToSlash(word), "./")
	})
}

// runsRelativePath recognises the likes of `node server.js` and `go run .`,
// whether or not the code is there just now.
func runsRelativePath(program string, args []string) bool {
	first := slices.IndexFunc(args, func(arg string) bool { return arg != "run" && !strings.HasPrefix(arg, "-") })
	if first < 0 || !isRelative(args[first]) {
		return false
	}
	switch strings.TrimRight(strings.TrimSuffix(filepath.Base(program), ".exe"), "0123456789.") {
	case "node", "bun", "deno", "python", "ruby":
		return true
	case "npx", "uv", "uvx", "go": // These take the name of a package too.
		return filepath.Clean(args[first]) == "."
	}
	return false
}

func isRelative(word string) bool {
	return !filepath.IsAbs(word) && strings.IndexAny(word, "~$") != 0 && !strings.Contains(word, "://")
}
