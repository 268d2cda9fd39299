package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/host/host/internal/atomicfile"
)

const (
	maxFileBytes  = 4 << 20
	maxFileValues = 100_000
)

var (
	errTooLarge = errors.New("larger than the limit of 4 MiB")
	errFolder   = errors.New("a folder, not a file")
)

// The project's files, relative to its root.
const (
	mcpFile          = ".mcp.json"
	settingsFile     = ".loop/settings.json"
	agentsMCPFile    = ".agents/mcp.json"
	agentsConfigFile = ".agents/config.json"
)

// UserFile returns the path of the user's settings, which may not exist.
func (c *Config) UserFile() string { return filepath.Join(c.Dir, "settings.json") }

func (c *Config) userContents() *contents {
	return &contents{File: File{Path: c.UserFile()}, role: holdsServers | holdsPermissions | holdsProviders | versioned}
}

// projectContents returns the files of the project at root, unread, in rising
// precedence.
func projectContents(root string) []*contents {
	if root == "" {
		return nil
	}
	file := func(name string, r role) *contents {
		return &contents{File: File{Path: filepath.Join(root, name), Project: true}, role: r}
	}
	return []*contents{
		file(mcpFile, holdsServers),
		file(settingsFile, holdsServers),
		file(agentsMCPFile, holdsServers|shortToolNames|versioned),
		file(agentsConfigFile, holdsPermissions|versioned),
	}
}

// OwnPaths lists the files and folders that configure host, present or not,
// and any other place in the project that one of them links to or a flag names.
func (c *Config) OwnPaths() []string {
	paths := []string{c.Dir}
	if c.Root == "" {
		return paths
	}
	for _, name := range []string{mcpFile, filepath.Dir(settingsFile), filepath.Dir(agentsMCPFile)} {
		paths = append(paths, filepath.Join(c.Root, name))
	}
	named := slices.Clone(paths)
	for _, f := range projectContents(c.Root) {
		named = append(named, f.Path)
	}
	for _, f := range c.Files {
		named = append(named, f.Path)
	}
	for _, path := range named {
		target, err := atomicfile.Resolve(path)
		if err == nil && within(c.Root, target) && !slices.ContainsFunc(paths, func(own string) bool { return within(own, target) }) {
			paths = append(paths, target)
		}
	}
	return paths
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Locate finds the four folders of a Config and reads no file, so it works
// when one is broken.
func Locate(workDir string) (*Config, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		account, lookupErr := user.Current()
		if lookupErr != nil {
			return nil, fmt.Errorf("find the home folder: %w", err)
		}
		home = account.HomeDir
	}
	c := &Config{
		Home:    home,
		Dir:     cmp.Or(os.Getenv("HOST_CONFIG_DIR"), filepath.Join(home, ".loop", "agent")),
		WorkDir: workDir,
	}
	for _, dir := range []*string{&c.Home, &c.Dir, &c.WorkDir} {
		resolved, err := atomicfile.Resolve(*dir)
		if err != nil {
			return nil, &Error{File: cmp.Or(*dir, "the working folder"), Err: err}
		}
		*dir = resolved
	}
	c.Root = findRoot(c.WorkDir, c.Home)
	return c, nil
}

// findRoot returns the nearest folder at or above workDir that looks like a
// project. The search ends below the home folder and below the top.
func findRoot(workDir, home string) string {
	root := ""
	for dir := workDir; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		root = workDir
		for _, name := range []string{".git", mcpFile, settingsFile, agentsMCPFile, agentsConfigFile} {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return dir
			}
		}
	}
	return root
}

// readRegular reads a file that a stranger may have made. It opens no device or
// pipe, and trusts the stated size, since some files under /proc never end.
func readRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errFolder
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file; remove it")
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err = f.Stat(); err != nil { // A save may have replaced the file since.
		return nil, err
	}
	return readAll(io.LimitReader(f, info.Size()))
}

// readNamed reads a file that the user named, which may be a pipe.
func readNamed(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(f)
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	return data, err
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// fileError names path once, whether or not err does.
func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: path, Err: err}
}
