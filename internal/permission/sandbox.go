package permission

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/host/host/internal/config"
	"github.com/host/host/internal/proc"
	"github.com/host/host/internal/tool"
)

// maxSurvey is how many of a project's entries are looked at before each
// sandboxed command, for the files that only a pattern names.
const maxSurvey = 50_000

func (p *Policy) sandboxAvailable() error {
	if p.root == "" {
		return errors.New("there is no project for the sandbox to confine it to")
	}
	return proc.SandboxAvailable()
}

// sandbox gives a command what the file tools would have without asking, and
// reading outside the project, which its own programs need.
func (p *Policy) sandbox(cfg *config.Config, c Call) *proc.Sandbox {
	project := sha256.Sum256([]byte(p.root))
	s := &proc.Sandbox{
		Network: p.allowsNetwork(c),
		Cache:   filepath.Join(cfg.Dir, "cache", "sandbox", "project-"+hex.EncodeToString(project[:8])),
	}
	screen, unwritable := p.screen(), pathsOf(p.deny[writeRule])
	for _, dir := range slices.Concat(folders(p.inside), folders(pathsOf(p.allow[writeRule])), outerGitDirs(p.root, p.home)) {
		// A command could have made anything below the root a symlink.
		if (dir == p.root || !within(p.root, dir)) && !screen.Hides(dir) && !restricts(unwritable, dir) {
			s.Writable = append(s.Writable, dir)
		}
	}
	s.ReadOnly = append(cfg.OwnPaths(), folders(unwritable)...)
	p.survey(s, screen, unwritable)
	return s
}

// ServerSandbox returns what to hide from a sandboxed server, and what it must not change.
func ServerSandbox(cfg *config.Config) (hidden, readOnly []string) {
	p := &Policy{home: cfg.Home, workDir: cfg.WorkDir, root: cfg.Root, secret: secretPatterns(cfg), samples: samplePatterns(cfg.Root)}
	for _, r := range cfg.Rules {
		if next, err := p.with([]config.Rule{r}); err == nil && r.Deny { // The gate has reported a bad one.
			p = next
		}
	}
	unwritable := pathsOf(p.deny[writeRule])
	s := &proc.Sandbox{Hidden: []string{cfg.Dir}, ReadOnly: append(cfg.OwnPaths(), folders(unwritable)...)}
	p.survey(s, p.screen(), unwritable)
	return s.Hidden, s.ReadOnly
}

// allowsNetwork reports whether network rules name every command of the line but cd.
func (p *Policy) allowsNetwork(c Call) bool {
	for _, r := range p.deny[networkRule] {
		for i := range c.Commands {
			if _, possibly := r.command.Denies(&c.Commands[i]); possibly || c.Opaque != "" {
				return false
			}
		}
	}
	named := false
	for i, r := range allowers(p.allow[networkRule], c.Commands) {
		if words := c.Commands[i].Words; r == nil && (len(words) == 0 || words[0] != "cd") {
			return false
		}
		named = named || r != nil && (c.Opaque == "" || r.command.All())
	}
	return named
}

// survey turns patterns into the paths that a sandbox can mount on. It goes
// through the project breadth first, so a limit costs only the deepest files.
func (p *Policy) survey(s *proc.Sandbox, screen tool.Screen, unwritable []string) {
	for _, path := range folders(slices.Concat(screen.Denied, screen.Secret)) {
		if screen.Hides(path) {
			s.Hidden = append(s.Hidden, path)
		}
	}
	if p.root == "" {
		return
	}
	screen = narrowed(screen, p.root)
	for queue, seen := []string{p.root}, 0; len(queue) > 0 && seen < maxSurvey; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0])
		seen += len(entries)
		for _, e := range entries {
			path := queue[0] + separator + e.Name()
			switch {
			case e.IsDir() && screen.Hides(path+separator), !e.IsDir() && screen.Hides(path) && !isDir(path):
				s.Hidden = append(s.Hidden, path)
			case e.Name() == ".git":
				if len(queue[0]) > len(p.root) && !slices.ContainsFunc(s.ReadOnly, func(dir string) bool { return within(dir, path) }) {
					s.Writable = append(s.Writable, queue[0]) // It is already, but so its hooks are protected.
				}
			case !e.IsDir() && strings.HasSuffix(path, ".json") && p.isGuarded(path), restricts(unwritable, path):
				s.ReadOnly = append(s.ReadOnly, path)
			case e.IsDir() && e.Name() != "node_modules":
				queue = append(queue, path)
			}
		}
	}
}

// outerGitDirs returns the Git folder that a commit in root writes to, if that
// lies outside: root may be part of a repository, a linked work tree or a submodule.
func outerGitDirs(root, home string) []string {
	for dir := root; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		git := filepath.Join(dir, ".git")
		info, err := os.Lstat(git)
		if err != nil {
			continue
		}
		if info.IsDir() {
			return []string{git}
		}
		// A stranger may have written the link, so the other side has to bear it out.
		linked := linkedGitDir(dir)
		if linked == "" || within(root, linked) {
			return nil
		}
		if back, _ := resolve(linked, firstLine(filepath.Join(linked, "gitdir"))); back == git && filepath.Base(filepath.Dir(linked)) == "worktrees" {
			return []string{filepath.Dir(filepath.Dir(linked))}
		}
		if super, _, ok := strings.Cut(linked, filepath.FromSlash("/.git/modules/")); ok && super != home && within(super, dir) {
			return []string{linked}
		}
		return nil
	}
	return nil
}

// linkedGitDir returns where dir's .git points to if it is a file, or "".
func linkedGitDir(dir string) string {
	name, ok := strings.CutPrefix(firstLine(filepath.Join(dir, ".git")), "gitdir: ")
	if !ok {
		return ""
	}
	target, _ := resolve(dir, name)
	return target
}

// firstLine reads from a small regular file, and from nothing else.
func firstLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxPath {
		return ""
	}
	data, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(line)
}
