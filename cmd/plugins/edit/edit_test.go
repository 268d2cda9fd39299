package edit_test

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/host/host/cmd/plugins/edit"
	"github.com/host/host/cmd/plugins/internal/tooltest"
)

func change(from, to string) tooltest.Args {
	return tooltest.Args{"path": "f", "old_string": from, "new_string": to}
}

func TestBytesOutsideTheChangeStay(t *testing.T) {
	for _, c := range []struct{ name, file, from, to, want string }{
		{"CRLF", "\tif a {\r\n\t\tb()\r\n\t}\r\n", "\tif a {\n\t\tb()", "\tif a {\n\t\tc()\n\t\td()", "\tif a {\r\n\t\tc()\r\n\t\td()\r\n\t}\r\n"},
		{"Latin-1", "n = 1\n# na\xEFve\n", "n = 1", "n = 2", "n = 2\n# na\xEFve\n"},
		{"BOM and no last newline", "\uFEFFa\nb", "a\nb", "c\nd", "\uFEFFc\nd"},
		{"one line becomes two", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"mixed endings in the context", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nc\nd", "a\r\nB\nc\r\nd\n"},
		{"match starts at a line's end", "a\r\nb\r\n", "\nb", "", "a\r\n"},
		{"endings spelt out", "a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
		{"CRLF pasted for an LF file", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"},
		{"no pattern syntax", "a.*\x00\n", "a.*", `$1\n`, "$1\\n\x00\n"},
	} {
		f := tooltest.New(t, map[string]string{"f": c.file})
		f.OK(edit.Run, change(c.from, c.to))
		if got := f.Read("f"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestFailuresSayWhatIsNear(t *testing.T) {
	const file = "func one() {\n\treturn compute(a, b)\n}\n\nfunc two() {\n\treturn 222 // caf\xe9\n}\n"
	f := tooltest.New(t, map[string]string{"f": file})
	for _, c := range []struct{ from, to, want string }{
		{"return", "x", "matches in 2 places; add lines around it to pick one, or set replace_all:\n2\t\treturn compute(a, b)\n6\t\treturn 222"},
		{"22", "x", "matches in 2 places"},
		{"func one() {\n    return compute(a, b)", "x", "other white space. The nearest text is:\n1\tfunc one() {\n2\t\treturn compute(a, b)\n"},
		{"func two() {\n\treturn 3\n}", "x", "5\tfunc two() {\n6\t\treturn 222"},
		{"compute(a, c)", "x", "nearest text is:\n2\t\treturn compute(a, b)\n"},
		{"compute(a)", "compute(a, b)", "new_string is there already"},
		{"caf\uFFFD", "x", "not UTF-8"},
		{"zzzz", "x", "not found; read the file"},
		{"\n\n\n", "x", "not found"},
		{"", "x", "old_string is empty"},
		{"one", "one", "the same"},
	} {
		f.Fails(edit.Run, change(c.from, c.to), c.want)
	}
	f.Fails(edit.Run, tooltest.Args{"path": "none", "old_string": "a", "new_string": "b"}, "create it with write")
	if f.Read("f") != file {
		t.Error("a failed edit changed the file")
	}
}

func TestHugeInputGivesBoundedFailures(t *testing.T) {
	line := strings.Repeat("a\xff", 2000) + "\n"
	f := tooltest.New(t, map[string]string{"f": strings.Repeat(line, 100)})
	f.Fails(edit.Run, change("a", "b"), "200000 places")
	f.Fails(edit.Run, change(strings.Repeat("a\n", 100), "b"), "not found")
	swell := change("a", strings.Repeat("b", 1<<20))
	swell["replace_all"] = true
	f.Fails(edit.Run, swell, "32 MiB")
}

func TestConcurrentEditsAllLand(t *testing.T) {
	var before, want strings.Builder
	for i := range 20 {
		fmt.Fprintf(&before, "todo %d\n", i)
		fmt.Fprintf(&want, "done %d\n", i)
	}
	f := tooltest.New(t, map[string]string{"f": before.String()})
	var edits sync.WaitGroup
	for i := range 20 {
		edits.Go(func() { f.Send(edit.Run, f.Call(change(fmt.Sprintf("todo %d\n", i), fmt.Sprintf("done %d\n", i)))) })
	}
	edits.Wait()
	if got := f.Read("f"); got != want.String() {
		t.Errorf("got %q", got)
	}
}

// BenchmarkPreview shows that the time grows with the file and no faster.
func BenchmarkPreview(b *testing.B) {
	for _, lines := range []int{1000, 10_000, 100_000} {
		var file strings.Builder
		for i := range lines {
			fmt.Fprintf(&file, "\tvalue%d := compute(%d)\r\n", i, i%10)
		}
		f := tooltest.New(b, map[string]string{"f": file.String()})
		for name, from := range map[string]string{"one": "value77 ", "all": "(3)", "miss": "value77 := commute"} {
			args := change(from, "x")
			args["replace_all"] = true
			call := f.Call(args)
			call.Preview = true
			b.Run(fmt.Sprint(name, "/", lines), func(b *testing.B) {
				for b.Loop() {
					if _, err := edit.Run(b.Context(), call, io.Discard); (err != nil) != (name == "miss") {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
