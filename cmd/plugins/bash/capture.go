package bash

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/host/host/cmd/plugins/internal/text"
)

const (
	headSize = 16 << 10
	tailSize = 28 << 10 // The end is where a build or a test run says what failed.
	maxSaved = 64 << 20
)

// capture keeps a command's output in bounded memory: all of it while it is
// short, and then its head and its tail, with the whole in a file.
type capture struct {
	watcher io.Writer
	dir     string

	total int64
	head  []byte
	tail  []byte // What follows head, less a middle that has been dropped.

	file *os.File
	err  error // Why there is no file, or why it stops short.
}

// Write never fails: the command should not suffer for a full disk.
func (c *capture) Write(p []byte) (int, error) {
	if c.total+int64(len(p)) > headSize+tailSize {
		c.spill()
	}
	if room := maxSaved - c.total; room > 0 && len(p) > 0 {
		kept := p[:min(int64(len(p)), room)]
		_, _ = c.watcher.Write(kept)
		if c.file != nil && c.err == nil {
			_, c.err = c.file.Write(kept)
		}
	}
	c.total += int64(len(p))

	n := min(len(p), headSize-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if len(c.tail) > 4*tailSize {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-2*tailSize:]...)
	}
	return len(p), nil
}

// spill starts the file with all that has come so far, unless that has been tried.
func (c *capture) spill() {
	if c.file != nil || c.err != nil {
		return
	}
	if c.err = os.MkdirAll(c.dir, 0o700); c.err != nil {
		return
	}
	if c.file, c.err = os.CreateTemp(c.dir, "bash-*.txt"); c.err == nil {
		_, c.err = c.file.Write(c.kept())
	}
}

func (c *capture) kept() []byte { return slices.Concat(c.head, c.tail) }

// finish returns the text for a model, and closes the file.
func (c *capture) finish() []byte {
	kept := text.Valid(c.kept())
	if c.total <= headSize+tailSize && len(kept) <= headSize+tailSize {
		return kept
	}
	c.spill() // Replacing bad bytes may be what made it too long.
	if c.file != nil {
		if err := c.file.Close(); c.err == nil {
			c.err = err
		}
	}

	note := fmt.Sprintf("host cut the middle of %d bytes of output. ", c.total)
	switch {
	case c.err != nil:
		note += fmt.Sprintf("It could not be saved: %v", c.err)
	case c.total > maxSaved:
		note += "To see the first 64 MiB, read or grep " + c.file.Name()
	default:
		note += "To see it all, read or grep " + c.file.Name()
	}
	head := text.Head(kept, headSize)
	out := appendNote(slices.Clip(head), "… "+note+" …")
	return append(append(out, '\n'), text.Tail(kept[len(head):], tailSize)...)
}
