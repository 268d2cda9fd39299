//go:build unix

package test_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	ht "github.com/host/host/internal/hosttest"
)

func TestABadPluginFailsOnlyItsOwnServer(t *testing.T) {
	t.Parallel()
	u := ht.NewUser(t)
	u.Env = append(u.Env, "PATH="+u.Path("bin")+":bin:"+os.Getenv("PATH"))
	u.Write("bin/host-transport-mine", "#!/bin/sh\ntouch "+u.Path("ran")+"\n")
	plugins := map[string]struct{ script, want string }{
		"absent":  {"", "there is no host-transport-absent"},
		"mine":    {"", "outside the project"},
		"../x":    {"", "not a name"},
		"text":    {"notes", "host-transport-text is not executable"},
		"other":   {"#!/bin/sh\necho Usage: other; exec cat", `host-transport-other is not a host plugin: it printed "Usage: other"`},
		"newer":   {"#!/bin/sh\necho '1|2|unix|/none|grpc'; exec cat", "Plugin version: 2"},
		"crash":   {"#!/bin/sh\necho no libfoo >&2; exit 7", "host-transport-crash exited with code 7 before its handshake: no libfoo"},
		"silent":  {"#!/bin/sh\nexec sleep 300", "host-transport-silent did not start"},
		"nowhere": {"#!/bin/sh\necho \"1|1|unix|$PLUGIN_UNIX_SOCKET_DIR/x|grpc\"; exec cat >/dev/null", "host-transport-nowhere"},
		"garbage": {"#!/bin/sh\necho '1|1|unix|" + serveSocket(t, "yes") + "|grpc'; exec cat >/dev/null", "host-transport-garbage"},
	}
	entries := ht.Object{"good": ht.Mock()}
	for name, p := range plugins {
		entries[name] = ht.Object{"transport": name}
		if p.script != "" {
			u.Write("~/.loop/agent/plugins/host-transport-"+name, p.script)
		}
	}
	entries["silent"] = ht.Object{"transport": "silent", "startupTimeoutMs": 1000}
	u.Servers(entries)
	list := listServers(t, u)
	for name, p := range plugins {
		if got := list[name]; got.Status != "error" || !strings.Contains(got.Error, p.want) {
			t.Errorf("%s is %s (%s), want an error with %q", name, got.Status, got.Error, p.want)
		}
	}
	if _, err := os.Stat(u.Path("ran")); err == nil || list["good"].Status != "ok" {
		t.Errorf("the project's plugin ran, or the good server is %+v", list["good"])
	}
	if out := u.Run("plugin", "check", "crash"); out.Code != 1 || !strings.Contains(out.Stdout, "FAIL  handshake") {
		t.Errorf("checking a bad plugin gave %+v", out)
	}
}

// serveSocket runs a command for each connection to a new Unix socket.
func serveSocket(t *testing.T, command ...string) (path string) {
	dir, err := os.MkdirTemp("", "s") // Short enough for a socket's path.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return ht.Inetd(t, "unix", filepath.Join(dir, "s"), command...)
}

func TestTheUnixExample(t *testing.T) {
	t.Parallel()
	u := ht.NewUser(t)
	u.Build("./examples/host-transport-unix", "~/.loop/agent/plugins/host-transport-unix")
	u.Env = append(u.Env, "SOCKET="+serveSocket(t, "mockmcp"))
	u.Servers(ht.Object{"s": ht.Object{"transport": "unix", "path": "${SOCKET}"}, "pathless": ht.Object{"transport": "unix"}})
	ht.Contains(t, u.Prompt(ht.Use("mcp__s__echo", ht.Object{"text": "hi"})).Results[0].Text, "echo: hi")
	ht.Contains(t, listServers(t, u)["pathless"].Error, `needs a "path"`)
	ht.Contains(t, u.Run("mcp", "call", "s", "echo", "--deny", "mcp:s_echo").Stderr, "mcp:s_echo")
	if out := u.Must("plugin", "check", "unix", "s").Stdout; strings.Count(out, "ok  ") != 6 {
		t.Errorf("the check said:\n%s", out)
	}
	ht.Contains(t, strings.Join(strings.Fields(u.Must("plugin", "list").Stdout), " "),
		"stdio transport 1 built in", "unix transport 1 "+u.Path("~/.loop/agent/plugins/host-transport-unix"), "bash tool 1 built in")
}

func TestATransportBuiltFromTheGuideAlone(t *testing.T) {
	t.Parallel()
	u := ht.NewUser(t)
	u.Write("~/tcp/main.go", ht.Example(t, "docs/plugins.md", "package main"))
	sums, err := os.ReadFile(filepath.Join(ht.Root(), "go.sum"))
	if err != nil {
		t.Fatal(err)
	}
	u.Write("~/tcp/go.sum", string(sums)) // Spares the build a checksum server.
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOENV").Output()
	if err != nil {
		t.Fatal(err)
	}
	build := exec.Command("sh", "-ec", ht.Example(t, "docs/plugins.md", "go mod init"))
	build.Dir, build.Env = u.Path("~/tcp"), append(os.Environ(), "HOME="+u.Home, "HOST_SOURCE="+ht.Root(), "CGO_ENABLED=0")
	for i, value := range strings.Split(string(caches), "\n")[:3] {
		build.Env = append(build.Env, []string{"GOCACHE=", "GOMODCACHE=", "GOENV="}[i]+value)
	}
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	u.Servers(ht.Object{"s": ht.Object{"transport": "tcp", "address": ht.Inetd(t, "tcp", "127.0.0.1:0", "mockmcp")}})
	ht.Contains(t, u.Must("mcp", "call", "s", "echo", `{"text":"by the guide"}`).Stdout, "echo: by the guide")
}
