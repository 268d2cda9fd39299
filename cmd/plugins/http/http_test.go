package http

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/host/host/cmd/plugins/internal/remote"
	"github.com/host/host/proto/plugin"
)

func TestMirror(t *testing.T) {
	header := http.Header{}
	mirror(header, &remote.Message{Method: "tools/call", Frame: plugin.Frame{
		JSON: []byte(`{"params":{"name":"größe","arguments":{
			"region":"eu west","none":null,"n":1e3,"on":false,"a.b":{"deep":"x\r\nEvil: 1"},"bad":"x","plain":"x"}}}`),
		InputSchema: []byte(`{"properties":{
			"region":{"type":["string","null"],"x-mcp-header":"Region"},
			"none":{"type":["string","null"],"x-mcp-header":"None"},
			"absent":{"type":"string","x-mcp-header":"Absent"},
			"n":{"type":"integer","x-mcp-header":"N"},
			"on":{"type":"boolean","x-mcp-header":"On"},
			"a.b":{"properties":{"deep":{"type":"string","x-mcp-header":"Deep"}}},
			"bad":{"type":"string","x-mcp-header":"a: b"},
			"plain":true}}`),
	}})
	want := http.Header{
		"Mcp-Method":       {"tools/call"},
		"Mcp-Name":         {"=?base64?Z3LDtsOfZQ==?="},
		"Mcp-Param-Region": {"eu west"},
		"Mcp-Param-N":      {"1000"},
		"Mcp-Param-On":     {"false"},
		"Mcp-Param-Deep":   {"=?base64?eA0KRXZpbDogMQ==?="},
	}
	if diff := cmp.Diff(want, header); diff != "" {
		t.Error(diff)
	}
}

func FuzzHeaderValue(f *testing.F) {
	for _, seed := range []string{"", "plain", " padded", "tab\t", "日本", "=?base64?eA==?="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value := headerValue(text)
		got := strings.TrimSpace(value) // As a server would.
		if inner, ok := strings.CutPrefix(got, "=?base64?"); ok && strings.HasSuffix(inner, "?=") {
			decoded, _ := base64.StdEncoding.DecodeString(strings.TrimSuffix(inner, "?="))
			got = string(decoded)
		}
		if got != text || !httpguts.ValidHeaderFieldValue(value) {
			t.Errorf("%q is sent as %q", text, value)
		}
	})
}

var seventh = &remote.Message{Method: "tools/call", ID: gjson.Parse("7")}

func TestAnswerTo(t *testing.T) {
	const same = "the same"
	for data, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"result":{}}`:                                 same,
		`{"jsonrpc":"2.0","id":7,"error":{"code":1,"message":"no"}}`:           same,
		`[{"jsonrpc":"2.0","method":"n"},{"jsonrpc":"2.0","id":7,"result":1}]`: same,
		`{"jsonrpc":"2.0","id":null,"error":{"code":1,"data":2}}`:              `{"jsonrpc":"2.0","id":7,"error":{"code":1,"data":2}}`,
		`{"jsonrpc":"2.0","id":7,"method":"elicitation/create"}`:               "",
		`{"jsonrpc":"2.0","id":"7","result":{}}`:                               same,
		`{"jsonrpc":"2.0","id":8,"error":{"code":1}}`:                          "",
		`{"jsonrpc":"2.0","id":7,"result":{"cut":`:                             "",
		`{"error":{"code":404,"message":"from a gateway"}}`:                    "",
		`<html>`: "",
		``:       "",
	} {
		if want == same {
			want = data
		}
		if got := answerTo(seventh, []byte(data)); string(got.json) != want {
			t.Errorf("answerTo(%s) = %s", data, got.json)
		}
	}
}

func FuzzAnswerTo(f *testing.F) {
	f.Add([]byte(`[{"jsonrpc":"2.0","id":7,"error":{"code":1,"message":"m"}}]`))
	f.Add([]byte(`{"jsonrpc":"2.0","error":{"code":1}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if a := answerTo(seventh, data); a.json != nil && !json.Valid(a.withMessage("\"\n")) {
			t.Errorf("%q became %q", data, a.withMessage("\"\n"))
		}
	})
}
