package rewrite

import (
	"io/fs"
	"os"
)

func writable(_ string, info fs.FileInfo) bool { return info.Mode()&0o200 != 0 }

// hardLinked cannot tell from a FileInfo here, which costs only a note.
func hardLinked(fs.FileInfo) bool { return false }

// inherit copies the mode. Access rights come from the folder.
func inherit(file *os.File, like fs.FileInfo) error { return file.Chmod(like.Mode()) }
