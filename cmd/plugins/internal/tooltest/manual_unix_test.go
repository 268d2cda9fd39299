//go:build unix

package tooltest_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/host/host/cmd/plugins/bash"
	"github.com/host/host/cmd/plugins/edit"
	"github.com/host/host/cmd/plugins/glob"
	"github.com/host/host/cmd/plugins/grep"
	"github.com/host/host/cmd/plugins/internal/tooltest"
	"github.com/host/host/cmd/plugins/read"
	"github.com/host/host/cmd/plugins/write"
	"github.com/host/host/proto/plugin"
)

func TestExamplesInTheManual(t *testing.T) {
	tools := map[string]plugin.Tool{"read": read.Run, "write": write.Run, "edit": edit.Run, "bash": bash.Run, "grep": grep.Run, "glob": glob.Run}
	manual := tooltest.At(t, "../../../../docs").Read("tools.md")
	f, shown := tooltest.New(t, nil), map[string]bool{}
	for _, example := range regexp.MustCompile("(?m)^> (\\w+) (.*)\n((?:[^>`\n].*\n|\n)*)").FindAllStringSubmatch(manual, -1) {
		name, raw, want := example[1], example[2], example[3]
		var args tooltest.Args
		tooltest.Must(t, json.Unmarshal([]byte(raw), &args))
		if got := string(f.Send(tools[name], f.Call(args)).Text); strings.TrimSpace(got) != strings.TrimSpace(want) {
			t.Errorf("%s %s gives:\n%s\nand the manual says:\n%s", name, raw, got, want)
		}
		shown[name] = true
	}
	if len(shown) != len(tools) {
		t.Errorf("the manual has examples only for %v", shown)
	}
}
