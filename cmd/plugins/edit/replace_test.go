package edit

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// The model is strings.Replace on a file with LF endings. A file with CRLF
// endings must behave as that one does, and a file with both must once its
// endings are made alike, while what is outside the match keeps its bytes.
func TestReplaceAgreesWithASimpleModel(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	some := func(most int) string {
		pieces := []string{"a", "b", "ab", "\n", "\n", "\t", "é", "\xef", "\x00"}
		var s strings.Builder
		for range random.IntN(most) {
			s.WriteString(pieces[random.IntN(len(pieces))])
		}
		return s.String()
	}
	toCRLF := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	mix := func(s string) (mixed string) {
		for line := range strings.Lines(s) {
			mixed += []string{line, toCRLF(line)}[random.IntN(2)]
		}
		return mixed
	}

	applied := 0
	for range 20_000 {
		head, from, tail, to, all := some(8), some(4), some(8)+"\n"+some(3), some(5), random.IntN(3) == 0
		if from == "" {
			continue
		}
		file := head + from + tail
		if random.IntN(10) == 0 {
			file = head + tail
		}
		first := strings.Index(file, from)
		succeeds := first >= 0 && (all || first == strings.LastIndex(file, from))
		want := strings.ReplaceAll(file, from, to)
		check := func(file string, right func(got string) bool) {
			got, _, err := replace(file, from, to, all)
			if (err == nil) != succeeds || succeeds && !right(string(got)) {
				t.Fatalf("replace(%q, %q, %q, %t) = %q, %v", file, from, to, all, got, err)
			}
		}
		check(file, func(got string) bool { return got == want })
		check(toCRLF(file), func(got string) bool { return got == toCRLF(want) })
		check(mix(file), func(got string) bool { return toLF(got) == want })
		if succeeds && !all {
			applied++
			before, after := mix(file[:first]), mix(file[first+len(from):])
			check(before+mix(from)+after, func(got string) bool {
				return strings.HasPrefix(got, before) && strings.HasSuffix(got[len(before):], after)
			})
		}
	}
	if applied < 3000 {
		t.Errorf("only %d edits applied", applied)
	}
}

func FuzzReplace(f *testing.F) {
	f.Add("a\r\r\nb\r", "\r\n", "\n\r", true)
	f.Add("one\ntwo\n", "one\n too", "x", false)
	f.Fuzz(func(t *testing.T, file, from, to string, all bool) {
		if from == "" {
			return
		}
		noCR := strings.NewReplacer("\r", "").Replace
		got, n, err := replace(file, from, to, all)
		if want := len(noCR(file)) + n*(len(noCR(to))-len(noCR(from))); err == nil && len(noCR(string(got))) != want {
			t.Errorf("got %q after %d replacements", got, n)
		}
	})
}
