package linematch

import (
	"bytes"
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNeedle = 32

// needle is a literal that is sought by its rarest byte, because IndexByte
// is many times faster than any other scan.
type needle struct {
	literal []byte
	rare    int  // An index in literal.
	fold    bool // The other bytes may be in either case.
}

// index returns where n next occurs in text, or else len(text).
func (n needle) index(text []byte, from int) int {
	for ; from+len(n.literal) <= len(text); from++ {
		skip := bytes.IndexByte(text[from+n.rare:], n.literal[n.rare])
		if from += skip; skip < 0 || from+len(n.literal) > len(text) {
			break
		}
		here := text[from : from+len(n.literal)]
		if n.fold && bytes.EqualFold(here, n.literal) || here[0] == n.literal[0] && bytes.Equal(here, n.literal) {
			return from
		}
	}
	return len(text)
}

// prefilter returns needles for re if seeking them beats running the DFA alone.
func prefilter(re *syntax.Regexp) []needle {
	if needles := required(re); cost(needles) < 1 {
		return needles
	}
	return nil
}

// required returns the cheapest needles of which each match holds one, or nil.
func required(re *syntax.Regexp) (needles []needle) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return folded(re.Rune)
		}
		if !slices.Contains(re.Rune, utf8.RuneError) { // That also matches any byte that is not UTF-8.
			return []needle{newNeedle(string(re.Rune), false)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if other := required(sub); cost(other) < cost(needles) {
				needles = other
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			some := required(sub)
			if some == nil {
				return nil
			}
			needles = append(needles, some...)
		}
	default:
	}
	return needles
}

// folded covers the longest ASCII run of a literal, in any case. The two
// characters beyond ASCII that fold into it are needles of their own.
func folded(literal []rune) []needle {
	runs := strings.FieldsFunc(string(literal), func(r rune) bool { return r > unicode.MaxASCII })
	if len(runs) == 0 {
		return nil
	}
	run := strings.ToLower(slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) }))
	lower := newNeedle(run, true)
	needles := []needle{lower}
	if upper := bytes.ToUpper(lower.literal); upper[lower.rare] != lower.literal[lower.rare] {
		needles = append(needles, needle{literal: upper, rare: lower.rare, fold: true})
	}
	if strings.Contains(run, "k") {
		needles = append(needles, newNeedle("\u212A", false)) // The Kelvin sign.
	}
	if strings.Contains(run, "s") {
		needles = append(needles, newNeedle("\u017F", false)) // The long s.
	}
	return needles
}

func newNeedle(literal string, fold bool) needle {
	n := needle{literal: []byte(literal[:min(len(literal), maxNeedle)]), fold: fold}
	for i, c := range n.literal {
		// The last byte of a character tells more than its first.
		if frequency(c) <= frequency(n.literal[n.rare]) {
			n.rare = i
		}
	}
	return n
}

// cost estimates the time to seek needles and check their lines, where 1 is
// that of running the DFA over everything.
func cost(needles []needle) float64 {
	if needles == nil {
		return math.Inf(1)
	}
	const scan, stop, line = 0.02, 6, 60 // In steps of the DFA: for a byte, a rare byte and a whole needle.
	total := 0.0
	for _, n := range needles {
		rare := frequency(n.literal[n.rare])
		total += scan + rare*(stop+line/float64(len(n.literal)*len(n.literal)))
	}
	return total
}

// frequency guesses which share of source code and prose a byte makes up.
func frequency(c byte) float64 {
	const commonFirst = " et\tr0ansio,lcdu)(p.fx1m/_g=h\"2b:v-yS4A63T8R{}ECI5wkMDPO*LN;FV97B'[]U\\GW<>Hz&!XjK+q#Y|`%$QZJ@?^~"
	rank := strings.IndexByte(commonFirst, c)
	if rank < 0 {
		rank = len(commonFirst)
	}
	return 0.06 * math.Pow(0.95, float64(rank))
}
