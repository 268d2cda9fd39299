package edit

import (
	"strings"

	"github.com/host/host/cmd/plugins/internal/rewrite"
	"github.com/host/host/cmd/plugins/internal/text"
)

// replace puts to in the place of from, and counts the places. A model sees no
// carriage returns, so LF matches CRLF unless from spells one out itself.
func replace(file, from, to string, all bool) ([]byte, int, error) {
	view := file
	if !strings.Contains(from, "\r") {
		view = toLF(file)
	} else if !strings.Contains(file, from) {
		view, from, to = toLF(file), toLF(from), toLF(to)
	}
	first, n := strings.Index(view, from), strings.Count(view, from)
	switch {
	case n == 0:
		return nil, 0, missing(view, from, to)
	case !all && strings.Contains(view[first+1:], from): // Overlapping matches count too.
		return nil, 0, ambiguous(view, from)
	case len(file)+n*(len(to)-len(from)) > rewrite.MaxFile:
		return nil, 0, rewrite.ErrTooLarge
	case len(view) == len(file):
		return []byte(strings.ReplaceAll(file, from, to)), n, nil
	}
	return splice(file, view, from, toLF(to)), n, nil
}

// splice replaces every from in view, which is file with LF for CRLF, and makes
// the same changes in file. What from and to share at either end is only
// context, and keeps its own line endings.
func splice(file, view, from, to string) []byte {
	before, after := text.SharedEnds(from, to)
	removed, added := len(from)-before-after, to[before:len(to)-after]
	addedCRLF := strings.ReplaceAll(added, "\n", "\r\n")

	out := make([]byte, 0, len(file)+len(addedCRLF))
	c := cursor{file: file, lineEnd: -1}
	for {
		i := strings.Index(view, from)
		if i < 0 {
			return append(out, file[c.at:]...)
		}
		view = view[i+len(from):]
		out = append(out, c.take(i+before)...)
		if c.inCRLFLine() {
			out = append(out, addedCRLF...)
		} else {
			out = append(out, added...)
		}
		c.take(removed)
		out = append(out, c.take(after)...)
	}
}

// cursor moves through a file in steps that are measured in its view.
type cursor struct {
	file string
	at   int

	// Remembered so that many matches in one long line cost no more than one.
	lineEnd int
	crlf    bool
}

// take returns the next n bytes, counting CRLF as one.
func (c *cursor) take(n int) string {
	start := c.at
	for range n {
		if strings.HasPrefix(c.file[c.at:], "\r\n") {
			c.at++
		}
		c.at++
	}
	return c.file[start:c.at]
}

// inCRLFLine tells how the current line ends, or the one before if it does not.
func (c *cursor) inCRLFLine() bool {
	if c.lineEnd < c.at {
		rest, _, ended := strings.Cut(c.file[c.at:], "\n")
		c.lineEnd = c.at + len(rest)
		lf := c.lineEnd
		if !ended {
			lf = strings.LastIndexByte(c.file, '\n')
		}
		c.crlf = lf > 0 && c.file[lf-1] == '\r'
	}
	return c.crlf
}

func toLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }
