//go:build linux || darwin

package rewrite

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// copyAttributes gives file the extended attributes of path, and so on Linux its
// ACL and security label, as far as we may set them.
func copyAttributes(file *os.File, path string) {
	fd := int(file.Fd())
	_ = unix.Fremovexattr(fd, "system.posix_acl_access") // The folder may have handed one down.
	names := sized(func(buffer []byte) (int, error) { return unix.Llistxattr(path, buffer) })
	for name := range strings.SplitSeq(string(names), "\x00") {
		switch name {
		case "", "security.capability", "security.ima", "security.evm": // These vouch for the old content.
		default:
			_ = unix.Fsetxattr(fd, name, sized(func(buffer []byte) (int, error) { return unix.Lgetxattr(path, name, buffer) }), 0)
		}
	}
}

// sized makes a system call that tells its size when given no buffer.
func sized(call func(buffer []byte) (int, error)) []byte {
	n, err := call(nil)
	if err != nil || n == 0 {
		return nil
	}
	buffer := make([]byte, n)
	if n, err = call(buffer); err != nil {
		return nil
	}
	return buffer[:n]
}
