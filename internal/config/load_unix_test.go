//go:build unix

package config_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/host/host/internal/config"
)

func TestPipesAndDevicesAreNotRead(t *testing.T) {
	w := newWorld(t, nil)
	path := w.path(".mcp.json")
	w.must(syscall.Mkfifo(path, 0o600))
	w.fails(w.loadError(), "not a regular file")

	w.must(os.Remove(path))
	w.must(os.Symlink("/dev/zero", path))
	w.fails(w.loadError(), "not a regular file")

	w.must(os.Remove(path))
	w.must(os.Mkdir(path, 0o700))
	w.equal(w.load().Files, []config.File{})
}

func TestFlagMayNameAPipe(t *testing.T) {
	w := newWorld(t, nil)
	w.must(syscall.Mkfifo(w.path("pipe"), 0o600))
	written := make(chan error)
	go func() { written <- os.WriteFile(w.path("pipe"), []byte(`{"mcpServers": {"a": {"command": "x"}}}`), 0) }()
	w.equal(len(w.loadWith(config.Options{MCPConfigs: []string{"pipe"}}).Servers), 1)
	w.must(<-written)
}
