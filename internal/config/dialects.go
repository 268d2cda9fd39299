package config

import (
	"slices"
	"strconv"
	"time"

	"github.com/host/host/internal/config/jsonc"
)

// foreignKey reads another client's key, and reports whether f is one.
func (d *decoder) foreignKey(e *Entry, f field) bool {
	switch f.key() {
	case "enabled": // Codex, opencode
		e.Disabled = e.Disabled || !d.flag(f)
	case "command": // opencode
		if words := d.list(f); len(words) > 0 {
			e.Command, e.Args = words[0], append(words[1:], e.Args...)
		}
	case "environment":
		d.table(f, &e.Env)
	case "httpurl", "serverurl": // Gemini CLI, Windsurf
		e.URL = d.text(f)
	case "includetools": // Gemini CLI
		e.EnabledTools = d.list(f)
	case "excludetools":
		e.DisabledTools = append(e.DisabledTools, d.list(f)...)
	case "auth": // Cursor
		if f.Kind() != jsonc.Object {
			return false
		}
		d.oauth(e, f)
	case "sandboxenabled": // VS Code
		if d.flag(f) && e.Sandbox == nil {
			e.Sandbox = &Sandbox{}
		}
	case "timeout":
		return d.timeout(e, f)
	default:
		return d.codexKey(e, f)
	}
	return true
}

// codexKey is foreignKey for Codex, which names variables where others expand them.
func (d *decoder) codexKey(e *Entry, f field) bool {
	switch f.key() {
	case "envvars":
		for item := range f.Elements() {
			if name, ok := item.Get("name"); ok {
				item = name
			}
			name := d.text(field{item, f.parent, f.name})
			if _, set := e.Env[name]; !set {
				put(&e.Env, name, "${"+name+":-}")
			}
		}
	case "httpheaders":
		d.table(f, &e.Headers)
	case "envhttpheaders":
		for header := range d.fields(f) {
			put(&e.Headers, header.name, "${"+d.text(header)+"}")
		}
	case "bearertokenenvvar":
		put(&e.Headers, "Authorization", "Bearer ${"+d.text(f)+"}")
	case "scopes":
		d.oauthKey(e, f)
	case "startuptimeoutsec":
		e.StartupTimeout = d.duration(f, time.Second)
	case "tooltimeoutsec":
		e.ToolTimeout = d.duration(f, time.Second)
	default:
		return false
	}
	return true
}

// timeout reads the key that each client defines differently. Host's own keys win.
func (d *decoder) timeout(e *Entry, f field) bool {
	if f.Kind() == jsonc.Object { // opencode 2
		for part := range d.fields(f) {
			switch part.key() {
			case "startup":
				e.StartupTimeout = d.duration(part, time.Millisecond)
			case "execution":
				e.ToolTimeout = d.duration(part, time.Millisecond)
			default:
				d.ignore(part)
			}
		}
		return true
	}
	limit, own := &e.ToolTimeout, "toolTimeoutMs"
	if kind, ok := f.parent.Get("type"); ok && slices.Contains([]string{"local", "remote"}, jsonc.Fold(kind.Text())) {
		limit, own = &e.StartupTimeout, "startupTimeoutMs" // opencode 1
	}
	n, _ := strconv.ParseFloat(f.Text(), 64)
	if _, set := f.parent.Get(own); set || n <= 0 {
		return false
	}
	if n < 1000 { // Some clients count seconds, and nobody means under a second.
		*limit = d.duration(f, time.Second)
	} else {
		*limit = d.duration(f, time.Millisecond)
	}
	return true
}
