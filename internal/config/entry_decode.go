package config

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/host/host/internal/config/jsonc"
)

// ParseEntry reads an entry in the spelling of any client that host knows, and
// lists the keys that have no effect.
func ParseEntry(raw json.RawMessage) (e Entry, ignored []string, err error) {
	doc, err := jsonc.Parse(raw)
	if err != nil {
		return Entry{}, nil, err
	}
	var d decoder
	e = d.entry(field{Value: doc.Root()})
	if d.err != nil {
		return e, nil, d.err.Err
	}
	return e, d.ignored, nil
}

func (d *decoder) entry(object field) Entry {
	e := newEntry()
	var rest []field
	for f := range d.fields(object) {
		if !d.ownKey(&e, f) {
			rest = append(rest, f)
		}
	}
	for _, f := range rest {
		// To a plugin, a key such as "auth" or "timeout" may mean anything.
		if e.Transport != "" && !e.BuiltIn() {
			put(&e.Extra, f.name, f.Any())
			if key := f.key(); key == "enabled" || key == "includetools" || key == "excludetools" {
				d.foreignKey(&e, f)
			}
		} else if !d.foreignKey(&e, f) {
			put(&e.Extra, f.name, f.Any())
			d.ignore(f)
		}
	}
	if err := e.settle(); err != nil {
		d.fail(object, err)
	}
	return e
}

// ownKey reads one of host's keys, and reports whether f is one.
func (d *decoder) ownKey(e *Entry, f field) bool {
	switch f.key() {
	case "transport", "type":
		if _, both := f.parent.Get("transport"); f.key() == "type" && both {
			return false
		}
		e.Transport = transportName(d.text(f))
	case "command":
		if f.Kind() != jsonc.Array {
			e.Command = d.text(f)
		} else if words := d.list(f); len(words) > 0 { // opencode
			e.Command, e.Args = words[0], append(words[1:], e.Args...)
		}
	case "args":
		if f.Kind() != jsonc.Array { // One string could be one argument or many.
			d.want(f, "a list of strings")
		}
		e.Args = append(e.Args, d.list(f)...)
	case "env":
		d.table(f, &e.Env)
	case "envfile":
		e.EnvFile = d.text(f)
	case "cwd":
		e.Cwd = d.text(f)
	case "sandbox":
		e.Sandbox = d.sandbox(f)
	case "url":
		e.URL = strings.TrimSpace(d.text(f))
	case "headers":
		d.table(f, &e.Headers)
	case "cafile":
		e.CAFile = d.text(f)
	case "oauth":
		d.oauth(e, f)
	case "startuptimeoutms":
		e.StartupTimeout = d.duration(f, time.Millisecond)
	case "tooltimeoutms":
		e.ToolTimeout = d.duration(f, time.Millisecond)
	case "lazy":
		e.Lazy = d.flag(f)
	case "roots":
		e.Roots = d.flag(f)
	case "disabled":
		e.Disabled = d.flag(f)
	case "enabledtools":
		e.EnabledTools = d.list(f)
	case "disabledtools":
		e.DisabledTools = append(e.DisabledTools, d.list(f)...)
	case "protocolversion":
		e.ProtocolVersion = d.text(f)
	default:
		return false
	}
	return true
}

func transportName(name string) string {
	switch folded := jsonc.Fold(name); folded {
	case Stdio, "local":
		return Stdio
	case HTTP, "https", "streamablehttp", "streamable", "remote":
		return HTTP
	case SSE, "ws", "websocket":
		return folded
	}
	return name
}

// foreignKey reads another client's key, and reports whether f is one.
func (d *decoder) foreignKey(e *Entry, f field) bool {
	switch f.key() {
	case "enabled": // Codex, opencode
		e.Disabled = e.Disabled || !d.flag(f)
	case "environment": // opencode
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
	if kind, ok := f.parent.Get("type"); ok && (kind.Text() == "local" || kind.Text() == "remote") {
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

func (d *decoder) oauth(e *Entry, object field) {
	if object.Kind() != jsonc.Object {
		e.NoOAuth = !d.flag(object)
		return
	}
	for f := range d.fields(object) {
		d.oauthKey(e, f)
	}
}

func (d *decoder) oauthKey(e *Entry, f field) {
	if e.OAuth == nil {
		e.OAuth = &OAuth{}
	}
	switch f.key() {
	case "enabled":
		e.NoOAuth = !d.flag(f)
	case "clientid":
		e.OAuth.ClientID = d.text(f)
	case "clientsecret":
		e.OAuth.ClientSecret = d.text(f)
	case "clientmetadataurl":
		e.OAuth.ClientMetadataURL = d.text(f)
	case "callbackport":
		e.OAuth.CallbackPort = d.count(f, math.MaxUint16)
	case "scopes", "scope":
		e.OAuth.Scopes = strings.Fields(strings.Join(d.list(f), " "))
	default:
		d.ignore(f)
	}
}

func (d *decoder) sandbox(f field) *Sandbox {
	if f.Kind() != jsonc.Object && !d.flag(f) {
		return nil
	}
	s := &Sandbox{}
	if f.Kind() == jsonc.Object {
		d.sandboxKeys(s, f)
	}
	return s
}

// sandboxKeys refuses a limit that it cannot enforce; to ignore one would let
// the server do more than its entry says.
func (d *decoder) sandboxKeys(s *Sandbox, object field) {
	for f := range d.fields(object) {
		switch key := f.key(); {
		case key == "writable", key == "allowwrite":
			s.Writable = append(s.Writable, d.list(f)...)
		case f.Kind() == jsonc.Object: // VS Code groups its keys.
			d.sandboxKeys(s, f)
		case key == "network":
			s.Network = d.flag(f)
		case f.Kind() != jsonc.Array || len(d.list(f)) > 0:
			d.fail(f, fmt.Errorf(`the sandbox cannot enforce %q; it takes "writable": [paths] and "network": true or false`, f.path()))
		}
	}
}
