package proc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// isolation is what every sandbox starts from. Root would otherwise keep the
// capability to undo the mounts.
const isolation = "--unshare-all --cap-drop ALL --die-with-parent --new-session --ro-bind / / --dev /dev --proc /proc"

// SandboxAvailable returns why no command can be confined here, or nil. It
// tries once, because a container or a kernel setting can stop bubblewrap.
func SandboxAvailable() error { return probeSandbox() }

var probeSandbox = sync.OnceValue(func() error {
	out, err := exec.Command("bwrap", append(strings.Fields(isolation), "/bin/sh", "-c", ":")...).CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("the sandbox needs bwrap on PATH; install the bubblewrap package")
	case err != nil:
		return fmt.Errorf("the sandbox cannot start, as bubblewrap failed: %s (%w)", bytes.TrimSpace(out), err)
	}
	return nil
})

// Wrap rewrites cmd to run under bubblewrap. Call it once cmd.Dir is set and
// before [Start], and call cleanup when the command has ended.
func (s Sandbox) Wrap(cmd *exec.Cmd) (cleanup func(), err error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, cmp.Or(SandboxAvailable(), err)
	}
	dir, err := filepath.Abs(cmd.Dir)
	if err = cmp.Or(cmd.Err, err); err != nil {
		return nil, err
	}
	cache := cmp.Or(s.Cache, "/tmp/.cache")
	l := &layout{mounts: map[string]access{}}
	if s.Cache != "" {
		if err := os.MkdirAll(cache, 0o700); err != nil {
			return nil, fmt.Errorf("make the sandbox's cache: %w", err)
		}
		l.mount(cache, writable)
	}
	if err := l.plan(s, slices.Concat([]string{dir, cmd.Path, os.Getenv("HOME")}, cmd.Args[1:], filepath.SplitList(os.Getenv("PATH")))); err != nil {
		l.release()
		return nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	if l.accessTo(bwrap) == writable {
		l.release()
		return nil, fmt.Errorf("a sandboxed command could replace %s; put another bwrap first on PATH", bwrap)
	}

	args := slices.Concat([]string{bwrap}, strings.Fields(isolation), l.args())
	if s.Network {
		args = append(args, "--share-net")
	}
	args = append(args,
		"--setenv", "TMPDIR", "/tmp",
		"--setenv", "XDG_CACHE_HOME", cache,
		"--setenv", "GOCACHE", filepath.Join(cache, "go-build"),
		"--setenv", "npm_config_cache", filepath.Join(cache, "npm"),
		"--chdir", dir, "--", cmd.Path)
	cmd.Path, cmd.Args = bwrap, append(args, cmd.Args[1:]...)
	return sync.OnceFunc(l.release), nil
}

// access is what a command may do below a mount. Where two apply to one path, the later wins.
type access int

const (
	visible access = iota // Read-only, in a private folder.
	private               // Empty and writable, and gone afterwards.
	writable
	readOnly
	hidden
)

// layout is the file system as a sandboxed command sees it.
type layout struct {
	mounts map[string]access // By real path.
	undo   []func()
}

// plan lays out s. The command needs the paths in needed, wherever they are.
func (l *layout) plan(s Sandbox, needed []string) error {
	// These are where daemons and agents keep their sockets.
	for _, dir := range []string{"/tmp", "/var/tmp", "/run"} {
		l.mount(dir, private)
	}
	for _, path := range s.Writable {
		l.mount(path, writable)
	}
	for _, path := range s.Hidden {
		l.mount(path, hidden)
	}
	for _, path := range slices.Concat(needed, s.Writable, []string{"/etc/resolv.conf"}) {
		l.reveal(path)
	}
	for _, path := range s.ReadOnly {
		if err := l.protect(path); err != nil {
			return err
		}
	}
	for _, path := range s.Writable {
		if err := l.protectRepository(path); err != nil {
			return err
		}
	}
	for _, path := range boundSockets() {
		if a := l.accessTo(path); a != private && a != hidden {
			l.mount(path, hidden)
		}
	}
	return nil
}

// mount gives access to path, if it exists.
func (l *layout) mount(path string, a access) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		l.mounts[target] = max(a, l.mounts[target])
	}
}

// reveal shows path, and what it links to, if a private folder would cover them.
func (l *layout) reveal(path string) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return
	}
	for _, path := range []string{filepath.Clean(path), target} {
		// In /tmp its neighbours come too: a script has its libraries there, and a
		// write beside the project should fail and not vanish.
		for strings.HasPrefix(filepath.Dir(path), "/tmp/") {
			path = filepath.Dir(path)
		}
		if _, mounted := l.mounts[path]; !mounted && l.accessTo(path) == private {
			l.mounts[path] = visible
		}
	}
}

func (l *layout) accessTo(path string) access {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if a, ok := l.mounts[path]; ok {
			return a
		}
	}
	return readOnly
}

// args returns the layout as bubblewrap's options, folders before what they hold.
func (l *layout) args() []string {
	var pins, mounts, seals []string
	pinned := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(l.mounts)) {
		switch l.mounts[path] {
		case private:
			mounts = append(mounts, "--tmpfs", path)
		case writable:
			mounts = append(mounts, "--bind", path, path)
		case visible, readOnly:
			mounts = append(mounts, "--ro-bind", path, path)
		case hidden:
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				mounts, seals = append(mounts, "--tmpfs", path), append(seals, "--remount-ro", path)
			} else if err == nil {
				mounts = append(mounts, "--ro-bind", os.DevNull, path)
			}
		}
		// Renaming a folder would carry off what is protected inside it, but a mount
		// point cannot be renamed. These mounts go first and end up covered, so that
		// files still move freely in and out.
		for dir := filepath.Dir(path); !pinned[dir] && l.accessTo(filepath.Dir(dir)) == writable; dir = filepath.Dir(dir) {
			pinned[dir] = true
			pins = append(pins, "--tmpfs", dir)
		}
	}
	return slices.Concat(outermostLast(pins), mounts, seals)
}

// outermostLast orders "--tmpfs dir" pairs so that none covers a folder that a later one needs.
func outermostLast(pins []string) []string {
	pairs := slices.Collect(slices.Chunk(pins, 2))
	slices.SortFunc(pairs, func(a, b []string) int { return strings.Compare(b[1], a[1]) })
	return slices.Concat(pairs...)
}

func (l *layout) release() {
	for _, undo := range slices.Backward(l.undo) {
		undo()
	}
}

// boundSockets lists the Unix sockets in the file system that a process listens
// on. A read-only mount does not stop a connection to one.
func boundSockets() []string {
	table, _ := os.ReadFile("/proc/net/unix")
	paths := []string{os.Getenv("SSH_AUTH_SOCK")}
	for line := range strings.Lines(string(table)) {
		if i := strings.Index(line, " /"); i >= 0 {
			paths = append(paths, strings.TrimSuffix(line[i+1:], "\n"))
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !filepath.IsAbs(path) })
}
