package glob_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/host/host/cmd/plugins/glob"
	"github.com/host/host/cmd/plugins/internal/tooltest"
)

type args = tooltest.Args

func TestPatterns(t *testing.T) {
	f := tooltest.New(t, map[string]string{
		".gitignore": "dist\n", ".git/config": "", "a.go": "", "dist/x.go": "",
		"src/b.go": "", "src/b.ts": "", "src/[id]/c.go": "",
	})
	for pattern, want := range map[string]string{
		"*":                               ".gitignore\na.go\n",
		"**":                              ".gitignore\na.go\nsrc/[id]/c.go\nsrc/b.go\nsrc/b.ts\n",
		"**/*.go":                         "a.go\nsrc/[id]/c.go\nsrc/b.go\n",
		"./src/*.{go,ts}":                 "src/b.go\nsrc/b.ts\n",
		"*/*/?.go":                        "src/[id]/c.go\n",
		"{a.go,src/*.ts}":                 "a.go\nsrc/b.ts\n",
		`src/\[id\]/*`:                    "src/[id]/c.go\n",
		"dist/*":                          "dist/x.go\n",
		filepath.ToSlash(f.Dir) + "/*.go": "a.go\n",
		"*.ts":                            "No files match. Only **/ reaches into folders at any depth.",
		"none/**":                         "No files match.",
		"src/[id]/**":                     `No files match. Write \[ for a bracket in a name.`,
	} {
		if got := f.OK(glob.Run, args{"pattern": pattern}); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
	if got := f.OK(glob.Run, args{"pattern": "*.go", "path": "src"}); got != "src/b.go\n" {
		t.Errorf("got %q", got)
	}
	for pattern, want := range map[string]string{
		"../*": "leads out", "a/../../*": "leads out", "/*": "leads out", "..": "leads out",
		"[a": "bad glob", "*/": "files only", strings.Repeat("{a,b}", 7): "simpler",
	} {
		f.Fails(glob.Run, args{"pattern": pattern, "path": "src"}, want)
	}
}

func TestLongListingIsCutAndCounted(t *testing.T) {
	f := tooltest.New(t, nil)
	for i := range 300 {
		f.Write(fmt.Sprintf("%0199d", i), "")
	}
	if got := f.OK(glob.Run, args{"pattern": "*"}); !strings.Contains(got, "0239\n[The first 240 of 300 files.") {
		t.Errorf("the result ends with %q", got[len(got)-200:])
	}
}
