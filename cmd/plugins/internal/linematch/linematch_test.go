package linematch

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/host/host/cmd/plugins/internal/text"
)

// agree checks that a scanner picks the lines that package regexp picks.
func agree(t *testing.T, pattern string, texts ...[]byte) {
	t.Helper()
	re, err := regexp.Compile(pattern)
	if err != nil {
		return
	}
	p, err := Compile(pattern)
	if err != nil {
		t.Skip(err)
	}
	scanner := p.NewScanner()
	for _, content := range texts {
		var got, want []string
		for line := range bytes.Lines(content) {
			if re.Match(text.Chomp(line)) {
				want = append(want, string(line))
			}
		}
		for m := range scanner.Lines(content) {
			got = append(got, string(content[m.Start:m.End]))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q in %.300q:\n got %.300q\nwant %.300q", pattern, content, got, want)
		}
	}
}

func FuzzAgreesWithRegexp(f *testing.F) {
	for _, pattern := range []string{"a", `^$`, `(?i)mask`, `\bfo+\b|bar$`, `[^a]\z`, `é.`, `(?i)ÉtÉ`, `\x{FFFD}`, `a\r`, `(?s)a.b`, `a\nb`, `x{2,3}y?`} {
		f.Add(pattern, []byte("foo bar\r\n\nMAſK été\na\xffb xx\ra\nb"))
	}
	f.Fuzz(func(t *testing.T, pattern string, content []byte) { agree(t, pattern, content) })
}

func TestRandomPatternsAgreeWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int, parts ...string) string {
		var s strings.Builder
		for range 1 + random.IntN(most) {
			s.WriteString(parts[random.IntN(len(parts))])
		}
		return s.String()
	}
	var texts [][]byte
	for range 12 {
		texts = append(texts, []byte(some(60, "a", "b", "Z", "z", "k", "K", "\u212A", "s", "ſ", "é", "É", " ", "\n", "\n", "\r\n", "\r", "\xff", "\xc3")))
	}
	for range 4000 {
		agree(t, some(7, "a", "b", "Z", "k", "s", "zk", "é", " ", ".", "^", "$", `\b`, `\B`, `\w`, `\s`, "[^a]", "[a-k]", `\r`, `\x{FFFD}`,
			"*", "+", "?", "{2}", "{0,2}", "|", "(Z|é)", "(?:ab|)", "(?i)", "(?s)", "(?m)"), texts...)
	}
}

func TestPatternWithMoreStatesThanTheCacheHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	content := make([]byte, 50_000)
	for i := range content {
		content[i] = "aaaaaaaaaaaaaaabbbbbbbbbbbbbbb\n"[random.IntN(31)]
	}
	agree(t, `a[ab]{13}$`, content)
}

func TestPrefilter(t *testing.T) {
	for pattern, want := range map[string][]string{
		`ErrShort`:         {"ErrShort"},
		`\w+\) Close\(\w*`: {") Close("},
		`TODO|FIXME`:       {"TODO", "FIXME"},
		`(?i)quiz`:         {"quiz", "QUIZ"},
		`(TODO)?\d+`:       nil,
		`TODO|\d`:          nil,
		`\w \w`:            nil,
	} {
		p, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, n := range p.needles {
			got = append(got, string(n.literal))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s seeks %q, want %q", pattern, got, want)
		}
	}
}

func TestHugePatternIsRefused(t *testing.T) {
	if _, err := Compile(strings.Repeat(`\w{1000}`, 11)); err == nil {
		t.Error("no error")
	}
}
