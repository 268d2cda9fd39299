package bash

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzCopyUntil(f *testing.F) {
	const mark = "\xffMARK"
	for _, seed := range []string{"", "text", "\xffMAR", "\xff\xffM\xff", strings.Repeat("x", 4094)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, printed string) {
		want, _, _ := strings.Cut(printed, mark)
		for _, split := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			var got bytes.Buffer
			copyUntil(&got, split(strings.NewReader(printed+mark+"later")), []byte(mark))
			if got.String() != want {
				t.Errorf("got %q, want %q", got.String(), want)
			}
		}
	})
}
