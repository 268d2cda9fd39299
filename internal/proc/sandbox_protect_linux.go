package proc

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// placeholderMode marks the empty folders that hold a protected name, so that
// any sandbox can remove one, even after its maker was killed.
const placeholderMode = fs.ModeDir | fs.ModeSticky | 0o700

// protect keeps a command from changing, replacing or creating path.
func (l *layout) protect(path string) error {
	parent, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return l.protect(filepath.Dir(path))
	}
	path = filepath.Join(parent, filepath.Base(path))
	if l.accessTo(path) == writable {
		if err := l.reserve(path); err != nil {
			return err
		}
	}
	// A symlink may lead into what is hidden, which a mount would show again.
	if target, err := filepath.EvalSymlinks(path); err == nil && l.accessTo(target) == writable {
		l.mount(target, readOnly)
	}
	return nil
}

// reserve makes sure that there is something at path to mount on: if need be an
// empty folder, which Git does not see. Removing that would lift the mount in
// every sandbox, so each holds a shared lock on it and the last one removes it.
func (l *layout) reserve(path string) error {
	for {
		err := os.Mkdir(path, placeholderMode)
		info, statErr := os.Lstat(path)
		switch {
		case statErr != nil && (err == nil || errors.Is(err, fs.ErrExist)):
			continue // Another sandbox has just removed it.
		case errors.Is(err, unix.EROFS) && statErr != nil, errors.Is(err, unix.ENOTDIR):
			return nil
		case statErr != nil:
			return err
		case info.Mode()&fs.ModeSymlink != 0:
			l.restoreLater(path)
			return nil
		case info.Mode()&^fs.ModeSetgid != placeholderMode:
			return nil
		}
		dir, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := unix.Flock(int(dir.Fd()), unix.LOCK_SH); err != nil {
			return errors.Join(err, dir.Close())
		}
		locked, _ := dir.Stat()
		if now, _ := os.Lstat(path); os.SameFile(locked, now) {
			l.undo = append(l.undo, func() {
				if unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
					_ = unix.Rmdir(path) // It stays if the user has put something in it.
				}
				_ = dir.Close()
			})
			return nil
		}
		_ = dir.Close()
	}
}

// restoreLater is for what no mount can hold: a symlink, or a name that must
// stay absent. Whatever takes its place is set aside when the command ends.
func (l *layout) restoreLater(path string) {
	before, _ := os.Readlink(path)
	l.undo = append(l.undo, func() {
		if now, _ := os.Readlink(path); before == "" || now != before {
			setAside(path)
			if before != "" {
				_ = os.Symlink(before, path)
			}
		}
	})
}

// setAside renames path, if it exists, to a name that nothing obeys.
func setAside(path string) {
	aside := path + ".sandboxed-" + rand.Text()[:8]
	if err := os.Rename(path, aside); errors.Is(err, fs.ErrPermission) {
		_ = os.Chmod(filepath.Dir(path), 0o700) //nolint:gosec // A folder, which the command has locked.
		_ = os.Rename(path, aside)
	}
}

// protectRepository lets a command commit in dir, a work tree or a Git folder,
// but not choose what Git runs later.
func (l *layout) protectRepository(dir string) error {
	if isGitDir(dir) {
		return l.protectGitDir(dir)
	}
	git := filepath.Join(dir, ".git")
	if _, err := os.Lstat(git); err != nil {
		// A placeholder would pass for a broken repository, which stops go build.
		l.undo = append(l.undo, func() { disarm(git) })
		return nil
	}
	if !isGitDir(git) {
		return l.protect(git)
	}
	if _, err := os.Readlink(git); err == nil {
		l.restoreLater(git)
	}
	return l.protectGitDir(git)
}

func (l *layout) protectGitDir(dir string) error {
	names := []string{"hooks", "config"}
	for _, name := range []string{"commondir", "config.worktree"} { // These redirect the other two.
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			l.restoreLater(filepath.Join(dir, name)) // Git would fail to read a placeholder.
		} else if name == "commondir" {
			names = []string{name} // A linked work tree has no hooks or config of its own.
		} else {
			names = append(names, name)
		}
	}
	var err error
	for _, name := range names {
		err = errors.Join(err, l.protect(filepath.Join(dir, name)))
	}
	for _, name := range []string{"modules", "worktrees"} {
		_ = filepath.WalkDir(filepath.Join(dir, name), func(path string, d fs.DirEntry, _ error) error {
			if d == nil || !d.IsDir() || !isGitDir(path) {
				return nil
			}
			err = errors.Join(err, l.protectGitDir(path))
			return fs.SkipDir
		})
	}
	return err
}

// disarm sets aside the hooks and settings of a repository that a command made.
// Git works without them.
func disarm(git string) {
	if info, err := os.Lstat(git); err != nil || !info.IsDir() {
		setAside(git)
		return
	}
	for _, name := range []string{"hooks", "config", "commondir"} {
		setAside(filepath.Join(git, name))
	}
}

// isGitDir does not ask for HEAD alone, which a command could remove to lose the protection.
func isGitDir(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	return has("commondir") && has("gitdir") || has("config") && (has("hooks") && has("objects") && has("refs") || filepath.Base(dir) == ".git") ||
		has("HEAD") && has("objects")
}
