// Package tooltest calls a built-in tool in a scratch folder, for tests. It checks
// on every call that the result is fit for a model as it stands.
package tooltest

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/host/host/internal/tool"
	"github.com/host/host/proto/plugin"
)

// Args are the arguments of a call.
type Args map[string]any

// Folder is a working folder.
type Folder struct {
	t   testing.TB
	Dir string
}

// New returns a scratch folder that holds files, by their relative paths.
func New(t testing.TB, files map[string]string) Folder {
	t.Helper()
	f := At(t, t.TempDir())
	for name, content := range files {
		f.Write(name, content)
	}
	return f
}

// At returns a folder that exists already.
func At(t testing.TB, dir string) Folder {
	t.Helper()
	dir, err := filepath.EvalSymlinks(dir)
	Must(t, err)
	return Folder{t, dir}
}

// Must stops the test if a step of its set-up has failed.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Path returns the absolute path of name.
func (f Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Write makes a file and its folders.
func (f Folder) Write(name, content string) {
	f.t.Helper()
	Must(f.t, os.MkdirAll(filepath.Dir(f.Path(name)), 0o755))
	Must(f.t, os.WriteFile(f.Path(name), []byte(content), 0o644))
}

// Read returns a file's content.
func (f Folder) Read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.Path(name))
	Must(f.t, err)
	return string(content)
}

// Git runs git in the folder, with none of the user's settings.
func (f Folder) Git(args ...string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "git", args...)
	cmd.Dir, cmd.Env = f.Dir, f.env()
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (f Folder) env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + f.Dir, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com",
	}
}

// Call returns the call that the host would send for args.
func (f Folder) Call(args Args) *plugin.Call {
	f.t.Helper()
	raw, err := json.Marshal(args)
	Must(f.t, err)
	path, _ := args["path"].(string)
	call := &plugin.Call{ArgumentsJson: raw, Dir: f.Dir, Path: f.Path(cmp.Or(path, ".")), OverflowDir: f.Path("overflow")}
	for _, variable := range f.env() {
		call.Env = append(call.Env, []byte(variable))
	}
	return call
}

// Send runs a call, and turns an error into a result as a plugin does.
func (f Folder) Send(run plugin.Tool, call *plugin.Call) *plugin.Result {
	f.t.Helper()
	result, err := run(f.t.Context(), call, io.Discard)
	if err != nil {
		result = &plugin.Result{Text: []byte(err.Error()), IsError: true}
	}
	if len(result.Text) > tool.MaxText || !utf8.Valid(result.Text) {
		f.t.Errorf("the result has %d bytes; valid UTF-8: %t", len(result.Text), utf8.Valid(result.Text))
	}
	return result
}

// OK returns the text of a call that must succeed.
func (f Folder) OK(run plugin.Tool, args Args) string {
	f.t.Helper()
	result := f.Send(run, f.Call(args))
	if result.IsError {
		f.t.Fatalf("%.200v failed: %s", args, result.Text)
	}
	return string(result.Text)
}

// Fails checks that a call fails with a text that holds want.
func (f Folder) Fails(run plugin.Tool, args Args, want string) {
	f.t.Helper()
	if result := f.Send(run, f.Call(args)); !result.IsError || !strings.Contains(string(result.Text), want) {
		f.t.Errorf("%.200v gave %.500q (failed: %t), want a failure with %q", args, result.Text, result.IsError, want)
	}
}
