//go:build unix && !linux

package proc

import "syscall"

// Without a subreaper, orphans go to init, and a tree is its process group alone.

func adoptOrphans()                         {}
func signalDescendants(int, syscall.Signal) {}
func killAdopted(func(int) bool)            {}
func (*tree) claims(int) bool               { return false }
