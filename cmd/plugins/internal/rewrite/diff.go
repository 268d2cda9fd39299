package rewrite

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/host/host/cmd/plugins/internal/text"
)

const maxDiff = 1 << 20

// diff never calls a file binary: one NUL would hide a script from the person
// who is asked to approve it.
func diff(name string, old, content []byte, exists bool) []byte {
	from := name
	if !exists {
		from = "/dev/null"
	}
	// udiff takes memory for each line, so it gets only those around the change.
	head, tail := unchanged(old, content)
	whole := []byte(udiff.Unified(from, name, string(old[head:len(old)-tail]), string(content[head:len(content)-tail])))
	if head > 0 {
		whole = renumber(whole, bytes.Count(old[:head], []byte("\n")))
	}
	shown := text.Head(whole, maxDiff)
	if len(shown) < len(whole) {
		shown = fmt.Appendf(shown, "\n\\ %d more bytes of this diff are not shown\n", len(whole)-len(shown))
	}
	return text.Valid(shown)
}

// unchanged measures the whole lines at either end that a diff would not show.
func unchanged(a, b []byte) (head, tail int) {
	head, tail = text.SharedEnds(a, b)
	for range udiff.DefaultContextLines + 1 {
		head = max(bytes.LastIndexByte(a[:head], '\n'), 0)
		_, rest, _ := bytes.Cut(a[len(a)-tail:], []byte("\n"))
		tail = len(rest)
	}
	if head > 0 {
		head++ // The newline ends a line that is left out.
	}
	return head, tail
}

var hunkHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\n@@ -(\d+)(,\d+)? \+(\d+)`) })

// renumber moves each hunk down by so many lines.
func renumber(diff []byte, lines int) []byte {
	return hunkHeader().ReplaceAllFunc(diff, func(header []byte) []byte {
		fields := hunkHeader().FindSubmatch(header)
		from, _ := strconv.Atoi(string(fields[1]))
		to, _ := strconv.Atoi(string(fields[3]))
		return fmt.Appendf(nil, "\n@@ -%d%s +%d", from+lines, fields[2], to+lines)
	})
}
