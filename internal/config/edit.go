package config

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/host/host/internal/atomicfile"
	"github.com/host/host/internal/config/jsonc"
)

// SetDisabled saves in the user's settings whether a server is disabled. To
// enable one that another file disables is an error that names that file.
func (c *Config) SetDisabled(name string, disabled bool) (file string, err error) {
	if s, _ := c.Server(name); !disabled && s.DisabledIn != "" && s.DisabledIn != c.UserFile() {
		return "", fmt.Errorf("%s is disabled by %s; edit that file to enable it", quote(name), s.DisabledIn)
	}
	return c.UserFile(), c.editUser(func(root jsonc.Value, old *contents) error {
		if !disabled {
			enable(root, name)
		} else if !slices.Contains(old.disabled, name) {
			root.Ensure("disabledMcpServers", jsonc.Array).Append(name)
		}
		return nil
	})
}

// enable takes name off the disabled list and any switch out of its entry.
func enable(root jsonc.Value, name string) {
	root.Remove(func(key string, list jsonc.Value) bool {
		return jsonc.Fold(key) == "disabledmcpservers" && list.Kind() == jsonc.String && list.Text() == name
	})
	for key, value := range root.Members() {
		if jsonc.Fold(key) == "disabledmcpservers" {
			value.Remove(func(_ string, element jsonc.Value) bool { return element.Text() == name })
		}
		for server, entry := range value.Members() {
			if isServersKey(jsonc.Fold(key)) && server == name {
				entry.Remove(func(key string, _ jsonc.Value) bool {
					return jsonc.Fold(key) == "disabled" || jsonc.Fold(key) == "enabled"
				})
			}
		}
	}
}

// AddServers saves the names and entries of servers in the user's settings or
// the project's .mcp.json. It leaves alone, and returns, the names that the file
// already has.
func (c *Config) AddServers(servers []Server, project bool) (file string, skipped []string, err error) {
	members := make([]jsonc.Member, len(servers))
	for i, s := range servers {
		if err := cmp.Or(checkName(s.Name), s.Entry.settle()); err != nil {
			return "", nil, &Error{File: "server " + quote(s.Name), Err: err}
		}
		members[i] = jsonc.Member{Name: s.Name, JSON: s.Entry.JSON()}
		if s.Entry.BuiltIn() { // The spelling that other readers of .mcp.json need.
			members[i].JSON = bytes.Replace(members[i].JSON, []byte(`"transport"`), []byte(`"type"`), 1)
		}
	}
	add := func(root jsonc.Value, old *contents) error {
		key := "mcpServers"
		if _, ok := root.Get("servers"); ok && len(old.servers) > 0 {
			key = "servers"
		}
		taken := map[string]bool{}
		for _, s := range old.servers {
			taken[s.Name] = true
		}
		members = slices.DeleteFunc(members, func(m jsonc.Member) bool {
			if taken[m.Name] {
				skipped = append(skipped, m.Name)
			}
			return taken[m.Name]
		})
		if len(members) == 0 {
			return nil
		}
		return root.Ensure(key, jsonc.Object).Add(members...)
	}
	if project {
		file = filepath.Join(c.Root, mcpFile)
		err = c.editProject(file, false, add)
	} else {
		file = c.UserFile()
		err = c.editUser(add)
	}
	return file, skipped, err
}

// RemoveServer deletes an entry from the user's settings, or from the project
// file whose entry wins.
func (c *Config) RemoveServer(name string, project bool) (file string, err error) {
	declares := func(f *contents) bool {
		return slices.ContainsFunc(f.servers, func(s Server) bool { return s.Name == name })
	}
	remove := func(root jsonc.Value, old *contents) error {
		if !declares(old) {
			return c.notDeclared(name, old.Path)
		}
		if !old.Project { // Or a new server of this name would start out disabled.
			enable(root, name)
		}
		for key, servers := range root.Members() {
			if isServersKey(jsonc.Fold(key)) {
				servers.Remove(func(server string, _ jsonc.Value) bool { return server == name })
			}
		}
		return nil
	}
	if !project {
		return c.UserFile(), c.editUser(remove)
	}
	files, err := readExisting(projectContents(c.Root))
	if err != nil {
		return "", err
	}
	for _, f := range slices.Backward(files) {
		if declares(f) {
			return f.Path, c.editProject(f.Path, false, remove)
		}
	}
	return "", c.notDeclared(name, "this project")
}

func (c *Config) notDeclared(name, where string) error {
	err := fmt.Errorf("there is no server named %s in %s", quote(name), where)
	if s, ok := c.Server(name); ok && s.Source == c.UserFile() {
		return fmt.Errorf("%w; it is in %s, so leave out --project", err, s.Source)
	} else if ok {
		return fmt.Errorf("%w; it is in %s, so add --project", err, s.Source)
	}
	return err
}

// RulesFile returns where SaveAllowRules saves, and whether it can.
func (c *Config) RulesFile() (file string, saveable bool) {
	if c.Root == "" {
		return "", false
	}
	return filepath.Join(c.Root, agentsConfigFile), !c.Trust.Needed
}

// SaveAllowRules adds rules to the project, which stays trusted. It fails with
// ErrNoProject, or with ErrUntrusted if the files as they are now lack trust.
func (c *Config) SaveAllowRules(rules ...string) (file string, err error) {
	file, _ = c.RulesFile()
	return file, c.editProject(file, !c.trustedRun, func(root jsonc.Value, old *contents) error {
		for i, rule := range rules {
			if !slices.Contains(old.allow, rule) && !slices.Contains(rules[:i], rule) {
				root.Ensure("permissions", jsonc.Object).Ensure("allow", jsonc.Array).Append(rule)
			}
		}
		return nil
	})
}

// An edit changes a file's tree, knowing what the file said before.
type edit func(root jsonc.Value, old *contents) error

// apply runs an edit on the bytes of f, and leaves f saying what the result
// does. Neither a broken file nor a broken result is ever saved.
func (change edit) apply(f *contents, data []byte) ([]byte, error) {
	old := *f
	if err := old.decode(data); err != nil {
		return nil, err
	}
	doc, err := Parse(f.Path, data)
	if err != nil {
		return nil, err
	}
	if err := change(doc.Root(), &old); err != nil {
		return nil, err
	}
	if data = doc.Bytes(); len(data) > maxFileBytes {
		return nil, fileError(f.Path, errTooLarge)
	}
	return data, f.decode(data)
}

func (c *Config) editUser(change edit) error {
	// The settings may hold tokens, so a new file is private.
	perm := fs.FileMode(0o600)
	if info, err := os.Stat(c.UserFile()); err == nil {
		perm = info.Mode().Perm()
	}
	return atomicfile.Update(c.UserFile(), perm, func(data []byte) ([]byte, error) {
		return change.apply(c.userContents(), data)
	})
}

// editProject changes one of the project's files. Trust carries over to the
// result only from content that had it, read under the lock, so that another's
// change is never approved along with ours.
func (c *Config) editProject(path string, needTrust bool, change edit) error {
	if c.Root == "" {
		return ErrNoProject
	}
	if target, err := atomicfile.Resolve(path); err != nil {
		return fileError(path, err)
	} else if !within(c.Root, target) || within(filepath.Join(c.Root, ".git"), target) {
		return fmt.Errorf("%s links to %s, which is not one of the project's files; edit that file yourself", path, quote(target))
	}
	ctx, cancel := context.WithTimeout(context.Background(), atomicfile.LockWait)
	defer cancel()
	unlock, err := atomicfile.Lock(ctx, c.trustFile()) // Covers all four files, from outside the project.
	if err != nil {
		return err
	}
	defer unlock()

	before, after := projectContents(c.Root), projectContents(c.Root)
	if _, err := readExisting(before); err != nil {
		return err
	}
	current := digest(before)
	trusted := current == "" || current == c.approved()
	if needTrust && !trusted {
		return ErrUntrusted
	}
	i := slices.IndexFunc(before, func(f *contents) bool { return f.Path == path })
	data, err := change.apply(after[i], before[i].data)
	if err != nil {
		return err
	}
	_ = os.Mkdir(filepath.Dir(path), 0o755) // Write would make it private, and reports any failure.
	if err := atomicfile.Write(path, data, 0o644); err != nil || !trusted {
		return err
	}
	before[i] = after[i]
	return c.saveTrust(digest(before))
}
