package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Pin prepares an entry for the user's settings. Its relative paths must keep
// their meaning, or it would run or load the files of whichever project is
// open, trusted or not.
func (c *Config) Pin(e Entry) Entry {
	if filepath.Clean(e.Cwd) == "." && c.namesRelativePath(e) {
		e.Cwd = cmp.Or(c.absolute(e.Cwd), c.WorkDir)
	}
	for _, path := range []*string{&e.Cwd, &e.EnvFile, &e.CAFile} {
		if filepath.Clean(*path) != "." && isRelative(*path) {
			*path = c.absolute(*path)
		}
	}
	return e
}

// PinInProject is [Config.Pin] for a command that was typed for the project's
// file, perhaps in a subfolder.
func (c *Config) PinInProject(e Entry) Entry {
	if relative, _ := filepath.Rel(c.base(), c.WorkDir); relative != "." && c.namesRelativePath(e) {
		e.Cwd = filepath.ToSlash(relative)
	}
	return e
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

// runsRelativePath recognises the likes of `node server.js`, `go run .` and
// `npm start`, whether or not the code is there just now.
func runsRelativePath(program string, args []string) bool {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if len(words) == 0 {
		return false
	}
	script := words[0] == "run" || words[0] == "start"
	if len(words) > 1 && words[0] == "run" {
		words = words[1:]
	}
	target := words[0]
	switch strings.TrimRight(strings.TrimSuffix(filepath.Base(program), ".exe"), "0123456789.") {
	case "node", "bun", "deno", "python", "ruby":
		return isRelative(target) && target != "x" && !strings.Contains(target, ":") // Not `bun x` or `npm:NAME`.
	case "npx", "uvx", "go": // These take the name of a package too.
		return filepath.Clean(target) == "."
	case "npm", "pnpm", "yarn", "uv", "poetry", "cargo":
		return script && !namesOwnFolder(args) || filepath.Clean(target) == "."
	}
	return false
}

// namesOwnFolder reports whether a package manager is told where its project is.
func namesOwnFolder(args []string) bool {
	words := strings.Split(strings.Join(args, "="), "=")
	i := slices.IndexFunc(words, func(word string) bool {
		return slices.Contains([]string{"--directory", "--project", "--prefix", "--manifest-path"}, word)
	})
	return i >= 0 && i+1 < len(words) && !isRelative(words[i+1])
}

func isRelative(word string) bool {
	return !filepath.IsAbs(word) && strings.IndexAny(word, "~$") != 0 && !strings.Contains(word, "://")
}
