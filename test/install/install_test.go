//go:build install && linux

// Package install_test installs host in each documented way, and runs it far
// from its source as an ordinary user with an empty home.
package install_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	ht "github.com/host/host/internal/hosttest"
	"github.com/host/host/internal/llm/llmtest"
)

const (
	module = "github.com/host/host"
	tag    = "v0.999.0"
	nobody = 65534
)

func TestMain(m *testing.M) { ht.Main(m) }

func TestMakeInstall(t *testing.T) {
	source, prefix := clone(t), filepath.Join(t.TempDir(), "a prefix")
	sh(t, source, `make install PREFIX="$1"`, prefix)
	if got := sh(t, prefix, "find . -type f"); got != "./bin/host" {
		t.Errorf("installed:\n%s", got)
	}
	use(t, filepath.Join(prefix, "bin", "host"), source)
}

func TestArchive(t *testing.T) {
	source, unpacked, name := clone(t), t.TempDir(), "host_"+tag+"_linux_"+runtime.GOARCH
	sh(t, source, `make dist PLATFORMS="linux/$1"`, runtime.GOARCH)
	if got := sh(t, source, "cd dist && sha256sum -c SHA256SUMS && ls | wc -l"); got != name+".tar.gz: OK\n2" {
		t.Errorf("the checksums and the number of files are:\n%s", got)
	}
	sh(t, unpacked, `tar -xzf "$1"/dist/*.tar.gz`, source)
	unpacked = filepath.Join(unpacked, name)

	notices := sh(t, unpacked, "cat NOTICES.txt")
	linked := sh(t, source, `CGO_ENABLED=0 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}{{end}}{{end}}' ./cmd/host`)
	ht.Contains(t, notices, append(strings.Fields(linked), runtime.Version()+": LICENSE", "Mozilla Public License")...)
	ht.Lacks(t, notices, "go.uber.org/goleak@", "mousetrap@") // For tests, and for Windows.
	ht.Contains(t, sh(t, unpacked, "./host --version"), tag)
	use(t, filepath.Join(unpacked, "host"), source)
}

func TestGoInstall(t *testing.T) {
	source, gopath := clone(t), t.TempDir()
	// Its own module cache, filled from the usual one, keeps the made-up version out of that.
	sh(t, gopath, `
		export GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"
		export GOMODCACHE="$PWD/mod" GOBIN="$PWD/bin" GOFLAGS='-modcacherw -trimpath' CGO_ENABLED=0 GOSUMDB=off GOPRIVATE="$1"
		export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$2.insteadOf" GIT_CONFIG_VALUE_0="https://$1" GIT_ALLOW_PROTOCOL=file
		go install "$1/cmd/host@latest"`, module, source)
	ht.Contains(t, sh(t, gopath, "bin/host --version"), tag)
	use(t, filepath.Join(gopath, "bin", "host"), source, filepath.Join(gopath, "mod"))
}

// clone returns a repository whose one commit, which is tagged, holds the work tree.
func clone(t *testing.T) string {
	dir := t.TempDir()
	sh(t, ht.Root(), `git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -C "$1" -x --no-same-owner`, dir)
	sh(t, dir, `export GIT_CONFIG_GLOBAL=/dev/null
		git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test && git tag "$1"`, tag)
	return dir
}

// use deletes the sources, renames the program, and has it add a server and
// answer a prompt that needs that server and two built-in tools.
func use(t *testing.T, program string, sources ...string) {
	u := ht.NewUser(t)
	top, uid := filepath.Dir(u.Home), os.Getuid()
	renamed, server := filepath.Join(top, "my agent"), filepath.Join(top, "mockmcp")
	sh(t, top, `mv "$1" "$2" && cp "$(command -v mockmcp)" "$3" && shift 3 && rm -rf "$@"`, append([]string{program, renamed, server}, sources...)...)
	var credential *syscall.Credential
	if uid == 0 {
		uid, credential = nobody, &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, os.Chmod(filepath.Dir(top), 0o755))
		must(t, filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }))
	}
	u.Env = append(u.Env, "PATH=/usr/bin:/bin")
	run := func(args ...string) string {
		cmd := u.Command(args...)
		cmd.Path, cmd.Args[0], cmd.SysProcAttr = renamed, renamed, &syscall.SysProcAttr{Credential: credential}
		return output(t, cmd)
	}

	run("mcp", "add", "mock", "--", server)
	model := u.Model(
		ht.Use("write", ht.Object{"path": "note.txt", "content": "written by "}),
		ht.Use("bash", ht.Object{"command": "cat note.txt; id -u"}),
		ht.Use("mcp__mock__echo", ht.Object{"text": "installed"}),
		llmtest.Say("done"),
	)
	if got := run("-p", "go", "--permission-mode", "yolo"); !strings.HasSuffix(got, "done") {
		t.Fatalf("it printed %q", got)
	}
	ht.Contains(t, model.Requests()[2].Results()[0].Text, fmt.Sprint("written by ", uid))
	ht.Contains(t, model.Requests()[3].Results()[0].Text, "echo: installed")
}

func sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	return output(t, cmd)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
