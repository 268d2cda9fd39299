// Package launch starts plugin processes and speaks to them. Protobuf stays
// inside it. A plugin's death is an ordinary error that says how it died.
package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	pluginv1 "github.com/host/host/proto/host/plugin/v1"
)

const transportPrefix = "host-transport-"

// Program is a plugin that can be started.
type Program struct {
	Name string
	Path string // Empty for a built-in plugin.
}

// BuiltinTransports names the transports that are part of this program.
func BuiltinTransports() []string { return []string{"stdio", "http", "sse"} }

// Search is where third-party transports are looked for.
type Search struct {
	ConfigDir string // Its plugins folder comes before PATH.
	Project   string // Nothing in here is ever run, even if it is on PATH.
}

// Transport finds the plugin for a transport.
func (s Search) Transport(name string) (Program, error) {
	if slices.Contains(BuiltinTransports(), name) {
		return Program{Name: name}, nil
	}
	if !validName(name) {
		return Program{}, fmt.Errorf("transport %q is not a name: use letters, digits, - and _, and put %sNAME in %s", name, transportPrefix, s.pluginDir())
	}
	for _, dir := range s.dirs() {
		path, err := exec.LookPath(filepath.Join(dir, transportPrefix+name))
		switch {
		case err == nil && !s.inProject(path):
			return Program{Name: name, Path: path}, nil
		case errors.Is(err, fs.ErrPermission) && dir == s.pluginDir():
			return Program{}, fmt.Errorf("plugin %s is not executable: run chmod +x on it", filepath.Join(dir, transportPrefix+name))
		}
	}
	if name == "ws" || name == "wss" || name == "websocket" {
		return Program{}, fmt.Errorf("WebSocket is not built in, since MCP does not define it; use the server's HTTP URL, or put a %s plugin in %s", transportPrefix+name, s.pluginDir())
	}
	return Program{}, fmt.Errorf("transport %q is not built in, and there is no %s in %s or on PATH outside the project", name, transportPrefix+name, s.pluginDir())
}

// Installed names the third-party transports that seem to be present.
func (s Search) Installed() []string {
	var names []string
	for _, dir := range s.dirs() {
		entries, _ := os.ReadDir(dir) // PATH may name folders that do not exist.
		for _, entry := range entries {
			name, ok := strings.CutPrefix(strings.TrimSuffix(entry.Name(), ".exe"), transportPrefix)
			if ok && validName(name) && !slices.Contains(BuiltinTransports(), name) && !s.inProject(filepath.Join(dir, entry.Name())) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s Search) pluginDir() string { return filepath.Join(s.ConfigDir, "plugins") }

func (s Search) dirs() []string {
	onPath := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	return append([]string{s.pluginDir()}, onPath...)
}

// inProject judges the folder, not the file: the user may link a plugin that
// they are writing into their own plugins folder.
func (s Search) inProject(path string) bool {
	if s.Project == "" || filepath.Dir(path) == s.pluginDir() {
		return false
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return true
	}
	rel, err := filepath.Rel(s.Project, dir)
	return err == nil && filepath.IsLocal(rel)
}

func validName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '-' && r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

func (p Program) String() string {
	if p.Path == "" {
		return "the " + p.Name + " plugin"
	}
	return "plugin " + p.Path
}

func (p Program) command() (*exec.Cmd, error) {
	if p.Path != "" {
		return exec.Command(p.Path), nil
	}
	self := "/proc/self/exe" // This very build, even after an upgrade has replaced the file.
	if runtime.GOOS != "linux" {
		var err error
		if self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	return &exec.Cmd{Path: self, Args: []string{os.Args[0], pluginv1.BuiltinMarker, p.Name}, Env: []string{"GOMAXPROCS=" + pluginv1.BuiltinCores}}, nil
}
