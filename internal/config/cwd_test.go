package config_test

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/host/host/internal/config"
)

func TestAnEntryWithARelativePathKeepsItsFolder(t *testing.T) {
	cfg := &config.Config{WorkDir: t.TempDir()}
	if err := os.CopyFS(cfg.WorkDir, fstest.MapFS{"a/index.js": {}}); err != nil {
		t.Fatal(err)
	}
	for command, pinned := range map[string]bool{
		"python3 server.py":             true,
		"python3 ./srv":                 true,
		"bin/srv":                       true,
		"srv --plugin=./a":              true,
		"sh -c 'exec node a/index.js'":  true,
		"node .":                        true,
		"go run .":                      true,
		"uv --directory . run srv":      true,
		"npx -y @scope/files .":         false,
		"npx -y @scope/mcp.js --env a":  false,
		"uv --directory /srv run a.py":  false,
		"docker run img node dist/a.js": false,
		"files .":                       false,
		"node ~/a.js ${HOME}/b.js":      false,
		"bridge https://h/a.js":         false,
		"":                              false,
	} {
		if cwd := cfg.CwdFor(config.Entry{Command: command}, false); (cwd == cfg.WorkDir) != pinned {
			t.Errorf("%s: cwd is %q", command, cwd)
		}
	}
	if cfg.CwdFor(config.Entry{Command: "srv", Env: map[string]string{"RC": "./rc"}}, false) != cfg.WorkDir {
		t.Error("a path in a variable did not count")
	}
}
