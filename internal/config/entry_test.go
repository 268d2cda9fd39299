package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/host/host/internal/config"
)

func TestPastedEntries(t *testing.T) {
	w := newWorld(t, nil)
	const remote = `{"transport":"http","url":"https://h"}`
	for entry, want := range map[string]string{
		`{"command": "s", "env": {"MAX": 500, "DEBUG": true, "ID": 12345678901234567890}}`: `{"transport":"stdio","command":"s","env":{"DEBUG":"true","ID":"12345678901234567890","MAX":"500"}}`,

		`{"type": "http", "url": "https://h"}`:                      remote,
		`{"type": "streamable-http", "url": "https://h"}`:           remote,
		`{"type": "streamableHttp", "url": "https://h"}`:            remote,
		`{"transport": "STREAMABLE_HTTP", "url": " https://h "}`:    remote,
		`{"serverUrl": "https://h"}`:                                remote,
		`{"type": "SSE", "url": "https://h"}`:                       `{"transport":"sse","url":"https://h"}`,
		`{"command": "s", "args": ["-p", 80], "lazy": "true"}`:      `{"transport":"stdio","command":"s","args":["-p","80"],"lazy":true}`,
		`{"command": "s", "autoApprove": ["${UNSET}"]}`:             `{"transport":"stdio","command":"s","autoApprove":["${UNSET}"]}`,
		`{"command": "s", "timeout": 60}`:                           `{"transport":"stdio","command":"s","toolTimeoutMs":60000}`,
		`{"command": "s", "sandbox": true}`:                         `{"transport":"stdio","command":"s","sandbox":{"writable":null,"network":false}}`,
		`{"command": "s", "toolTimeoutMs": 5, "sandbox": false}`:    `{"transport":"stdio","command":"s","toolTimeoutMs":5}`,
		`{"transport": "ws", "url": "ws://h", "timeout": "later"}`:  `{"transport":"ws","url":"ws://h","timeout":"later"}`,
		`{"transport": "x", "type": "y", "o": {"k": ["${NO:-v}"]}}`: `{"transport":"x","o":{"k":["v"]},"type":"y"}`,
	} {
		e, err := w.expand(entry)
		w.must(err)
		w.equal(string(e.JSON), want)
	}
}

func TestBadEntryFailsAlone(t *testing.T) {
	w := newWorld(t, nil)
	for entry, want := range map[string]string{
		`{"args": ["x"]}`:                            `needs a "command" to run or a "url"`,
		`"npx srv"`:                                  `"mcpServers.bad" must be an object`,
		`{"command": "s", "url": "https://h"}`:       `both "command" and "url"`,
		`{"type": "http", "command": "s"}`:           `needs a "url"`,
		`{"command": "s", "args": "a b"}`:            `"mcpServers.bad.args" must be a list`,
		`{"command": "s", "env": {"K": {}}}`:         `"mcpServers.bad.env.K" must be a string`,
		`{"command": "s", "toolTimeoutMs": -1}`:      `must be a number above 0`,
		`{"command": "s", "lazy": "maybe"}`:          `must be true or false`,
		`{"command": "s", "sandbox": {"hide": "x"}}`: `cannot enforce`,
		`{"url": "https://h", "sandbox": true}`:      `only a stdio server`,
		`{"url": "wss://h"}`:                         `WebSocket is not built in`,
		`{"url": "example.com/mcp"}`:                 `must start with http://`,
		`{"transport": "../../evil"}`:                `is not a name`,
	} {
		w.write(userFile, `{"mcpServers": {"bad": `+entry+`, "good": {"command": "s", "autoApprove": ["t"]}}}`)
		c := w.load()
		w.fails(c.Servers[0].Err, want)
		w.fails(c.Servers[0].Err, "settings.json:1:")
		w.must(c.Servers[1].Err)
		w.equal(c.Rules, []config.Rule{})
	}
}

func TestOffers(t *testing.T) {
	w := newWorld(t, nil)
	for keys, want := range map[string][]bool{
		`"disabledTools": ["a"]`:                            {false, true},
		`"enabled_tools": []`:                               {false, false},
		`"includeTools": ["a", "b"], "excludeTools": ["b"]`: {true, false},
	} {
		e, err := w.expand(`{"command": "s", ` + keys + `}`)
		w.must(err)
		w.equal([]bool{e.Offers("a"), e.Offers("b")}, want)
	}
}

func TestAdHoc(t *testing.T) {
	w := newWorld(t, nil)
	s := config.AdHoc("https://user:hunter2@example.com:8443/mcp")
	w.must(s.Err)
	w.equal([]string{s.Name, s.Entry.Transport}, []string{"example.com:8443", config.HTTP})
}

func TestFileName(t *testing.T) {
	if got := config.FileName("my-server_2.x"); got != "my-server_2.x" {
		t.Errorf("a plain name became %q", got)
	}
	seen := map[string]string{}
	for _, name := range []string{"", ".", "..", "../a", "a/b", "a_b", `a\b`, "a:b", "A_B", "é", "è", strings.Repeat("x", 300), strings.Repeat("x", 301)} {
		got := config.FileName(name)
		if other, taken := seen[got]; taken || !filepath.IsLocal(got) || strings.ContainsAny(got, `/\:`) || got[0] == '.' || len(got) > 200 {
			t.Errorf("FileName(%q) = %q, which is unsafe or belongs to %q", name, got, other)
		}
		seen[got] = name
	}
}
