package read_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/host/host/cmd/plugins/internal/tooltest"
	"github.com/host/host/cmd/plugins/read"
)

type args = tooltest.Args

func TestText(t *testing.T) {
	for _, c := range []struct {
		name, content string
		offset, limit int
		want          string
	}{
		{"whole", "a\n\nc\n", 0, 0, "1\ta\n2\t\n3\tc\n"},
		{"no last newline", "a\nb", 0, 0, "1\ta\n2\tb\n"},
		{"BOM and CRLF", "\uFEFFa\r\nb\r\n", 0, 0, "1\ta\n2\tb\n"},
		{"Latin-1", "na\xefve\n", 0, 0, "1\tna\uFFFDve\n"},
		{"empty", "", 0, 0, "[The file is empty.]"},
		{"middle", "a\nb\nc\nd\n", 2, 2, "2\tb\n3\tc\n[Lines 2-3 of 4. Continue with offset=4.]"},
		{"exactly to the end", "a\nb\n", 2, 1, "2\tb\n"},
		{"from a byte", "abc\nd", -2, 0, "bc\nd\n[Bytes 2-5, the end of the file.]"},
		{"text that starts like an image", "GIF89a is a format\n", 0, 0, "1\tGIF89a is a format\n"},
		{"binary", "\x1f\x8b\x08\x00", 0, 0, "[A binary file (application/x-gzip, 4 bytes). Use bash to inspect or convert it.]"},
	} {
		f := tooltest.New(t, map[string]string{"f": c.content})
		if got := f.OK(read.Run, args{"path": "f", "offset": c.offset, "limit": c.limit}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestFailures(t *testing.T) {
	f := tooltest.New(t, map[string]string{"dir/f": "a\nb\n", "big.png": "\x89PNG\r\n\x1a\n" + strings.Repeat("\x00", 4<<20)})
	f.Fails(read.Run, args{"path": "dir"}, "is a folder")
	f.Fails(read.Run, args{"path": "none"}, "none")
	f.Fails(read.Run, args{"path": "dir/f", "offset": 3}, "the file has 2 lines")
	f.Fails(read.Run, args{"path": "dir/f", "offset": -5}, "past the end")
	f.Fails(read.Run, args{"path": "big.png"}, "read a smaller copy")
}

func TestImageComesWhole(t *testing.T) {
	var picture bytes.Buffer
	tooltest.Must(t, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&picture, image.NewRGBA(image.Rect(0, 0, 600, 600))))
	f := tooltest.New(t, map[string]string{"shot": picture.String()})
	if result := f.Send(read.Run, f.Call(args{"path": "shot"})); !bytes.Equal(result.Image, picture.Bytes()) {
		t.Errorf("got %d of %d bytes: %s", len(result.Image), picture.Len(), result.Text)
	}
}

// follow reads on from offset for as long as the notes say how, and joins the pages.
func follow(f tooltest.Folder, offset int) string {
	note := regexp.MustCompile(`^(?:\[Lines|\n\[Bytes) .*?(?:offset=(-?\d+)\.|file\.)\]$`)
	var all strings.Builder
	for {
		page := f.OK(read.Run, args{"path": "f", "offset": offset})
		at := max(strings.LastIndex(page, "[Lines"), strings.LastIndex(page, "\n[Bytes"))
		if at < 0 {
			return all.String() + page
		}
		all.WriteString(page[:at])
		if offset, _ = strconv.Atoi(note.FindStringSubmatch(page[at:])[1]); offset == 0 {
			return all.String()
		}
	}
}

func TestPagesCoverEveryLineOnce(t *testing.T) {
	var content, want strings.Builder
	for n := 1; content.Len() < 1200<<10; n++ {
		line := strings.Repeat("é", n%300) + "\n"
		content.WriteString(line)
		fmt.Fprintf(&want, "%d\t%s", n, line)
	}
	if got := follow(tooltest.New(t, map[string]string{"f": content.String()}), 1); got != want.String() {
		t.Errorf("the pages hold %d bytes, want %d", len(got), want.Len())
	}
}

func TestHugeLineShowsItsEndsAndPagesItsMiddle(t *testing.T) {
	line := strings.Repeat("0123456€", 5<<20/10) + "END-MARK"
	f := tooltest.New(t, map[string]string{"f": "\uFEFFfirst\n" + line + "\nlast"})
	page := f.OK(read.Run, args{"path": "f"})
	parts := regexp.MustCompile(`^1\tfirst\n2\t(.*) \[… .*offset=(-\d+) …\] .*END-MARK\n3\tlast\n$`).FindStringSubmatch(page)
	if parts == nil {
		t.Fatalf("got %q", page)
	}
	offset, _ := strconv.Atoi(parts[2])
	if got := parts[1] + follow(f, offset); got != line+"\nlast" {
		t.Errorf("the pages hold %d bytes of %d", len(got), len(line))
	}
}

func TestBadBytesCannotSwellAResult(t *testing.T) {
	f := tooltest.New(t, map[string]string{"f": strings.Repeat(strings.Repeat("a\xff", 8000)+"\n", 9)})
	for _, offset := range []int{1, -1} {
		if n := strings.Count(follow(f, offset), "a"); n != 9*8000 {
			t.Errorf("from %d, the pages hold %d letters", offset, n)
		}
	}
}

func TestHugeFileCostsLittleMemoryAndCanBeCancelled(t *testing.T) {
	f := tooltest.New(t, map[string]string{"f": strings.Repeat("text\n", 4000)})
	tooltest.Must(t, os.Truncate(f.Path("f"), 2<<30))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := f.OK(read.Run, args{"path": "f", "limit": 1})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 8<<20 || !strings.HasPrefix(got, "1\ttext\n[Lines 1-1.") {
		t.Errorf("got %q for %d bytes of memory", got, used)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := read.Run(ctx, f.Call(args{"path": "f", "offset": 5000}), io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

func BenchmarkRead4KB(b *testing.B) {
	f := tooltest.New(b, map[string]string{"f": strings.Repeat(strings.Repeat("x", 63)+"\n", 64)})
	call := f.Call(args{"path": "f"})
	b.ReportAllocs()
	for b.Loop() {
		if _, err := read.Run(b.Context(), call, io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
