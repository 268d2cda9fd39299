//go:build unix

package rewrite

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func writable(path string, _ fs.FileInfo) bool { return unix.Access(path, unix.W_OK) == nil }

func hardLinked(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// inherit gives file the mode of like, and as much of its ownership as we may.
func inherit(file *os.File, like fs.FileInfo) error {
	mode, stat := like.Mode(), like.Sys().(*syscall.Stat_t)
	if file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		mode &^= fs.ModeSetuid // It would now run as us.
		if file.Chown(-1, int(stat.Gid)) != nil {
			mode &^= fs.ModeSetgid
		}
	}
	err := file.Chmod(mode)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
		return nil // The file system has no modes.
	}
	return err
}
