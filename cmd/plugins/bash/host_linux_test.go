package bash_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/host/host/cmd/plugins/internal/tooltest"
	"github.com/host/host/internal/hosttest"
	"github.com/host/host/internal/llm/llmtest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

// converse runs the real program with a model that makes calls, one a step,
// and returns the text of their results.
func converse(t *testing.T, f tooltest.Folder, mode string, calls ...llmtest.Reply) (results []string) {
	t.Helper()
	model := llmtest.New(t, append(calls, llmtest.Say("done"))...)
	cmd := exec.CommandContext(t.Context(), "host", "-p", "go", "--model", llmtest.Anthropic.Model(), "--permission-mode", mode)
	cmd.Dir, cmd.Env = f.Dir, append(model.Env(), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "GORACE="+os.Getenv("GORACE"))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, request := range model.Requests()[1:] {
		results = append(results, request.Results()[0].Text)
	}
	return results
}

func expect(t *testing.T, results []string, patterns ...string) {
	t.Helper()
	for i, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(results[i]) {
			t.Errorf("result %d is %.500q, want %q", i, results[i], pattern)
		}
	}
}

func TestJobsOutliveTheirCallAndOtherCallsButNotHost(t *testing.T) {
	f := tooltest.New(t, nil)
	expect(t, converse(t, f, "yolo",
		llmtest.Use("bash", `{"command":"(while :; do echo tick; sleep 0.1; done) & echo $! > pids; setsid sleep 600 & echo $! >> pids; echo started"}`),
		llmtest.Use("bash", `{"command":"sleep 600","timeout_ms":50}`),
		llmtest.Use("bash", `{"command":"for pid in $(< pids); do kill -0 $pid && echo alive; done"}`),
	), `^(tick\n)*started\n(tick\n)*$`, "timed out", `^alive\nalive\n$`)
	for _, pid := range pids(t, f.Read("pids")) {
		eventually(t, "the job is gone", func() bool { return syscall.Kill(pid, 0) != nil })
	}
}

func TestCommandsChangeToAFileIsNotOverwritten(t *testing.T) {
	f := tooltest.New(t, map[string]string{"f": "one\n"})
	edit := llmtest.Use("edit", `{"path":"f","old_string":"one","new_string":"two"}`)
	read := llmtest.Use("read", `{"path":"f"}`)
	expect(t, converse(t, f, "yolo", read, llmtest.Use("bash", `{"command":"echo more >> f"}`), edit, edit, read, edit),
		"1\tone", "No output", "read it again", "read it again", "2\tmore", "Made 1")
	if got := f.Read("f"); got != "two\nmore\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestSandboxSaysWhatItDid(t *testing.T) {
	hosttest.Need(t, "bwrap")
	f, outside := tooltest.New(t, nil), tooltest.New(t, nil)
	f.Git("init", "-q")
	expect(t, converse(t, f, "auto",
		llmtest.Use("bash", `{"command":"touch inside; echo $GIT_PAGER"}`),
		llmtest.Use("bash", `{"command":"touch `+outside.Path("f")+`"}`),
		llmtest.Use("bash", `{"command":"sleep 600 & echo started"}`),
	), `^cat\n$`, "The sandbox may have stopped", `^started\n.*jobs end with the command`)
	if _, err := os.Stat(outside.Path("f")); err == nil || strings.TrimSpace(f.Git("status", "--porcelain")) != "?? inside" {
		t.Errorf("wrote outside, or left more than one file: %s", f.Git("status", "--porcelain"))
	}
}
