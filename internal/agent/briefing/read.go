package briefing

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxInstructions = 64 << 10

// reader reads files that nobody asked for, so it trusts none of them.
type reader struct {
	resolve func(path string) (string, error)
	note    func(path string, problem error)
}

// read returns the first bytes of a file. A missing one is no cause for a notice.
func (r reader) read(path string, limit int64) (text string, ok bool) {
	if _, err := os.Lstat(path); err != nil {
		return "", false
	}
	data, err := r.head(path, limit)
	if err != nil {
		r.note(path, fmt.Errorf("left out: %w", err))
	}
	return string(data), err == nil
}

func (r reader) head(path string, limit int64) ([]byte, error) {
	path, err := r.resolve(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file") // Opening a pipe would hang.
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), limit))
}

// clean removes what depends on the editor that saved a file.
func clean(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
}
