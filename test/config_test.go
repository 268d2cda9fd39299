package test_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/host/host/internal/config"
	"github.com/host/host/internal/hosttest"
)

// TestConfigScripts runs each script with $WORK/home as the home folder, in
// $WORK/project, beside an HTTP server at $URL that logs its requests to $WORK/requests.
func TestConfigScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/config",
		Setup: func(env *testscript.Env) error {
			remote := httptest.NewServer(recordingServer(filepath.Join(env.WorkDir, "requests")))
			env.Defer(remote.Close)
			env.Setenv("URL", remote.URL)
			env.Setenv("REPO", hosttest.Root())
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("SETTINGS", filepath.Join(env.WorkDir, "home", ".loop", "agent", "settings.json"))
			env.Cd = filepath.Join(env.WorkDir, "project")
			return os.MkdirAll(env.Cd, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				exit, _ := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
				if exit == nil || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("got %v, want exit code %s", exit, args[0])
				}
			},
		},
	})
}

// recordingServer speaks MCP, except under /refuse, where it quotes the request's
// headers in an error.
func recordingServer(log string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		line := fmt.Sprintln(r.URL.Path, r.Header.Get("X-A"), r.Header.Get("X-B"), r.Header.Get("X-C"))
		if f, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			_, _ = f.WriteString(line)
			_ = f.Close()
		}
		if r.URL.Path == "/refuse" {
			http.Error(w, "rejected "+line, http.StatusInternalServerError)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

func TestConcurrentSavesAreAllKept(t *testing.T) {
	t.Parallel()
	const processes, settings = 10, "~/.loop/agent/settings.json"
	var entries strings.Builder
	for i := range processes {
		fmt.Fprintf(&entries, `"s%d": {"command": "srv", "env": {"T": "${TOK}"}},`, i)
	}
	kept := "{ // A comment.\n" + `"unknown": 1, "mcpServers": {` + entries.String() + "}"
	u := hosttest.NewUser(t)
	u.Env = append(u.Env, "TOK=expanded")
	link := u.Write(settings, "")
	if err := errors.Join(os.Remove(link), os.Symlink(u.Write("~/dotfile.json", kept+"}"), link)); err != nil {
		t.Fatal(err)
	}

	var saving sync.WaitGroup
	for i := range processes {
		saving.Go(func() {
			if out, err := u.Command("mcp", "disable", fmt.Sprint("s", i)).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	var done atomic.Bool
	go func() { saving.Wait(); done.Store(true) }()
	for !done.Load() && !t.Failed() {
		text := u.Read(settings)
		if _, err := config.Parse(link, []byte(text)); err != nil || !strings.HasPrefix(text, kept) {
			t.Errorf("a read during the saves gave %q, %v", text, err)
		}
	}
	saving.Wait()

	if listing := u.Run("mcp", "list").Stdout; strings.Count(listing, "— disabled") != processes {
		t.Errorf("a save was lost: %s", listing)
	}
	if _, err := os.Readlink(link); err != nil || !strings.HasPrefix(u.Read(settings), kept) {
		t.Errorf("the saves replaced the link (%v) or changed the rest of the file: %s", err, u.Read(settings))
	}
}
