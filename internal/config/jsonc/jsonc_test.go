package jsonc_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/host/host/internal/config/jsonc"
)

func TestEncodingsAndComments(t *testing.T) {
	for _, text := range []string{
		`{"a":"//b"}`,
		"\uFEFF{\r\n\"a\": \"//b\", // c\r\n}",
		"/* [[ */ {\"a\": \"\\/\\/b\"} // no line break after this",
		"\xff\xfe{\x00\"\x00a\x00\"\x00:\x00\"\x00/\x00/\x00b\x00\"\x00}\x00", // As PowerShell's > writes it.
	} {
		doc, err := jsonc.Parse([]byte(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if diff := cmp.Diff(map[string]any{"a": "//b"}, doc.Root().Any()); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestErrorsGiveAPlaceAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"a\": hunter2\n}":         "line 2, column 8: this is not a JSON value",
		`{"a": "C:\hunter2"}`:            "line 1, column 7: this string is not closed on its line, or has a bad escape",
		"{\"a\": {\n}":                   "line 2, column 2: the file ends too soon",
		"{\"a\": 1\n \"b\": 2}":          "line 2, column 2: invalid character",
		"{\n\"a\": \"caf\xe9\"}":         "line 2, column 10: the text is not UTF-8",
		strings.Repeat(`["]",`, 800_000): "nested more than 100 deep",
		strings.Repeat("[/*]*/", 200):    "nested more than 100 deep",
	} {
		_, err := jsonc.Parse([]byte(text))
		if _, ok := errors.AsType[*jsonc.SyntaxError](err); !ok || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestEditsKeepTheLayout(t *testing.T) {
	push := func(root jsonc.Value) { root.Ensure("list", jsonc.Array).Append("new") }
	add := func(root jsonc.Value) { _ = root.Add(jsonc.Member{Name: "new", JSON: []byte(`{"k":1}`)}) }
	drop := func(root jsonc.Value) { root.Remove(func(name string, _ jsonc.Value) bool { return name == "x" }) }
	for _, tt := range []struct {
		edit          func(jsonc.Value)
		before, after string
	}{
		{push, "", "{\n  \"list\": [\n    \"new\"\n  ]\n}\n"},
		{push, "// only this", "// only this\n{\n  \"list\": [\n    \"new\"\n  ]\n}\n"},
		{push, `{"List": ["a"]}`, `{"List": ["a", "new"]}` + "\n"},
		{push, `{"list": "a"}`, `{"list": ["a", "new"]}` + "\n"},
		{push, "{\"list\": [\n\t\"a\" // why\n]}\n", "{\"list\": [\n\t\"a\", // why\n\t\"new\"\n]}\n"},
		{push, "{\"list\": [\n\t\"a\",\n]}\n", "{\"list\": [\n\t\"a\",\n\t\"new\",\n]}\n"},
		{add, "\uFEFF{\r\n\t\"a\": 1\r\n}\r\n", "\uFEFF{\r\n\t\"a\": 1,\r\n\t\"new\": {\r\n\t\t\"k\": 1\r\n\t}\r\n}\r\n"},
		{add, `{"a": 1}`, `{"a": 1, "new": {"k":1}}` + "\n"},
		{drop, "{\n  \"a\": 1, // about a\n  \"x\": 2\n}\n", "{\n  \"a\": 1 // about a\n}\n"},
		{drop, "{\n  // about x\n  \"x\": 1,\n  \"a\": 2,\n}\n", "{\n  // about x\n  \"a\": 2,\n}\n"},
		{drop, "{ // top\n  \"x\": 1, \"a\": 2}\n", "{ // top\n  \"a\": 2}\n"},
		{drop, `{"x": 1, "a": 2, "x": 3}`, `{"a": 2}` + "\n"},
		{drop, "{\n  \"x\": 1\n}\n", "{}\n"},
	} {
		doc, err := jsonc.Parse([]byte(tt.before))
		if err != nil {
			t.Fatal(err)
		}
		tt.edit(doc.Root())
		if got := string(doc.Bytes()); got != tt.after {
			t.Errorf("%q became\n%q, want\n%q", tt.before, got, tt.after)
		}
	}
}

// FuzzEdit checks that an edit of any document means what the same edit of a map does.
func FuzzEdit(f *testing.F) {
	f.Add(`{"a": 1, /* c */ "x": [2,], } // d`)
	f.Add("{ // c\r\n\"x\": {} // d\r\n, \"b\": null /* e */}")
	f.Add(`{"x"/*c*/:/*d*/1}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := jsonc.Parse([]byte(text))
		if err != nil || doc.Root().Kind() != jsonc.Object {
			return
		}
		want := doc.Root().Any().(map[string]any)
		delete(want, "x")
		want["added"] = []any{true}

		doc.Root().Remove(func(name string, _ jsonc.Value) bool { return name == "x" })
		if err := doc.Root().Add(jsonc.Member{Name: "added", JSON: []byte("[true]")}); err != nil {
			t.Fatal(err)
		}
		saved, err := jsonc.Parse(doc.Bytes())
		if err != nil {
			t.Fatalf("%q: %v", doc.Bytes(), err)
		}
		if diff := cmp.Diff(want, saved.Root().Any()); diff != "" {
			t.Errorf("%q: %s", doc.Bytes(), diff)
		}
	})
}
