package linematch

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is the offset of its row in the table, or one of these two.
type state = int32

const (
	unknown state = -1
	matched state = -2
)

// The cache is emptied when it is full, which costs only time.
const (
	maxStates    = 2048
	maxRuneEdges = 1 << 16
)

const (
	row       = 256
	lineStart = state(0)
	boundary  = rune(-1) // What syntax expects before and after the text.
)

// dfa tells whether a line matches, building the states that it needs on the way.
type dfa struct {
	prog    *syntax.Prog
	table   []state        // By state and byte. Only ASCII is ever filled in.
	edges   map[edge]state // For other characters.
	threads []threads      // By state.
	states  map[threads]state
	seen    []bool // Scratch, by instruction.
}

type edge struct {
	from state
	on   rune
}

// threads is what a state stands for.
type threads struct {
	waiting string // The instructions that come next, sorted, one rune each.
	after   rune   // A character of the same kind as the last one, for ^ and \b.
}

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{prog: prog, seen: make([]bool, len(prog.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.table, d.threads = d.table[:0], d.threads[:0]
	d.edges, d.states = map[edge]state{}, map[threads]state{}
	d.intern(threads{after: boundary}) // This is lineStart.
}

// find returns an offset in the first line that matches, or -1.
func (d *dfa) find(lines []byte) int {
	s := lineStart
	for i := 0; ; {
		for table := d.table; i < len(lines); i++ {
			next := table[int(s)+int(lines[i])]
			if next < 0 {
				break
			}
			s = next
		}
		if i == len(lines) {
			if lines[i-1] != '\n' && d.step(s, '\n') == matched {
				return i - 1
			}
			return -1
		}
		r, size := utf8.DecodeRune(lines[i:])
		if r == '\r' && i+1 < len(lines) && lines[i+1] == '\n' {
			r, size = '\n', 2
		}
		if s = d.step(s, r); s == matched {
			return i
		}
		i += size
	}
}

// step takes one transition, and remembers it.
func (d *dfa) step(from state, r rune) state {
	inTable := r < utf8.RuneSelf && r != '\r' // What a CR means depends on the next byte.
	if inTable && d.table[from+r] != unknown {
		return d.table[from+r]
	}
	if to, ok := d.edges[edge{from, r}]; ok {
		return to
	}
	current := d.threads[from/row]
	if len(d.threads) >= maxStates || len(d.edges) >= maxRuneEdges {
		d.reset()
		from = d.intern(current)
	}
	to := matched
	if next, match := d.advance(current, r); !match {
		to = d.intern(next)
	}
	if inTable {
		d.table[from+r] = to
	} else {
		d.edges[edge{from, r}] = to
	}
	return to
}

func (d *dfa) intern(t threads) state {
	s, ok := d.states[t]
	if !ok {
		s = state(len(d.table))
		d.states[t], d.threads = s, append(d.threads, t)
		d.table = append(d.table, slices.Repeat([]state{unknown}, row)...)
	}
	return s
}

// advance runs every thread, and a new one, up to r and over it. It reports
// whether one of them has matched before r.
func (d *dfa) advance(current threads, r rune) (next threads, match bool) {
	switch {
	case r == '\n':
		r, next.after = boundary, boundary
	case syntax.IsWordChar(r):
		next.after = 'a'
	default:
		next.after = ' '
	}
	holds := syntax.EmptyOpContext(current.after, r)

	clear(d.seen)
	var waiting []rune
	for stack := append([]rune(current.waiting), rune(d.prog.Start)); len(stack) > 0; {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if d.seen[pc] {
			continue
		}
		d.seen[pc] = true
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return next, true
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, rune(inst.Out), rune(inst.Arg))
		case syntax.InstNop, syntax.InstCapture:
			stack = append(stack, rune(inst.Out))
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				stack = append(stack, rune(inst.Out))
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != boundary && inst.MatchRune(r) {
				waiting = append(waiting, rune(inst.Out))
			}
		case syntax.InstFail:
		}
	}
	slices.Sort(waiting)
	next.waiting = string(slices.Compact(waiting))
	return next, false
}
