package hosttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Build compiles a package of the repository to a file of the user's, and returns its path.
func (u *User) Build(pkg, name string) string {
	u.t.Helper()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", u.Path(name), pkg)
	// A run under the race detector turns cgo on, for which every package would be compiled again.
	build.Dir, build.Env = Root(), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		u.t.Fatalf("building %s: %v\n%s", pkg, err, out)
	}
	return u.Path(name)
}

// Example returns the first code block of a page that holds text.
func Example(t testing.TB, page, text string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(Root(), page))
	if err != nil {
		t.Fatal(err)
	}
	for i, piece := range strings.Split("\n"+string(data), "\n```") {
		if _, code, _ := strings.Cut(piece, "\n"); i%2 == 1 && strings.Contains(code, text) {
			return code + "\n"
		}
	}
	t.Fatalf("%s has no example with %q", page, text)
	return ""
}
