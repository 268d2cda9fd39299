package rewrite_test

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/host/host/cmd/plugins/internal/tooltest"
)

func TestExtendedAttributesAndACLAreKept(t *testing.T) {
	const acl = "\x02\x00\x00\x00" + // The version; then each entry's tag, rights and id.
		"\x01\x00\x06\x00\xff\xff\xff\xff" + // The owner may write,
		"\x04\x00\x00\x00\xff\xff\xff\xff" + // the group nothing,
		"\x10\x00\x06\x00\xff\xff\xff\xff" + // though the mask, which shows as its mode, says more,
		"\x20\x00\x00\x00\xff\xff\xff\xff" // and others nothing.
	for name, value := range map[string]string{"user.note": "kept", "system.posix_acl_access": acl} {
		t.Run(name, func(t *testing.T) {
			f := tooltest.New(t, map[string]string{"f": "old"})
			if err := unix.Setxattr(f.Path("f"), name, []byte(value), 0); err != nil {
				t.Skipf("the file system does not take it: %v", err)
			}
			_, err := put(t, f, "f", func() {})
			tooltest.Must(t, err)
			got := make([]byte, 100)
			if n, err := unix.Getxattr(f.Path("f"), name, got); err != nil || string(got[:n]) != value {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}
