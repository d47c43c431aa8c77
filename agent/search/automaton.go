package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// An automaton tells which lines match at one table lookup a byte, where package
// regexp would follow each thread of the program. It makes its states as the text
// calls for them, and belongs to one goroutine.
type automaton struct {
	prog   *syntax.Prog
	states []state
	ids    map[string]int32
	// table gives the state after an ASCII byte. A state's id is the index of its row's start.
	table []int32
	wide  map[[2]int32]int32 // the same for every other character
	seen  []bool
}

// A state is the instructions that wait for the next character, and the kind of character before it.
type state struct {
	waiting  []uint32
	previous rune // lineEnd, 'a' for a word character, else ' '
}

const (
	rowSize   = 256
	maxStates = 4096 // past it the states are thrown away, which bounds the memory
	maxWide   = 1 << 16

	lineStart int32 = 0
	unknown   int32 = -1
	matched   int32 = -2

	lineEnd rune = -1
)

func newAutomaton(prog *syntax.Prog) *automaton {
	a := &automaton{prog: prog, seen: make([]bool, len(prog.Inst))}
	a.reset()
	return a
}

func (a *automaton) reset() {
	a.states, a.table, a.ids, a.wide = nil, a.table[:0], map[string]int32{}, map[[2]int32]int32{}
	a.id(state{previous: lineEnd})
}

// find returns an offset within the first line that matches, or len(text). text is whole lines, each with its end.
func (a *automaton) find(text []byte) int {
	now := lineStart
	for i := 0; i < len(text); {
		for table := a.table; i < len(text); i++ {
			next := table[int(now)+int(text[i])]
			if next < 0 {
				break
			}
			now = next
		}
		if i == len(text) {
			break
		}
		r, size := utf8.DecodeRune(text[i:])
		if r != '\r' || text[i+1] != '\n' {
			if now = a.next(now, r); now == matched {
				return i
			}
		}
		i += size
	}
	return len(text)
}

// next is the slow way from one state to another, and records it for the fast one.
func (a *automaton) next(from int32, r rune) int32 {
	inTable := r < utf8.RuneSelf && r != '\r' // what a CR is depends on the byte after it
	if inTable && a.table[from+r] != unknown {
		return a.table[from+r]
	}
	if to, ok := a.wide[[2]int32{from, r}]; ok {
		return to
	}
	s := a.states[from/rowSize]
	if len(a.states) >= maxStates || len(a.wide) >= maxWide {
		a.reset()
		from = a.id(s)
	}
	to := a.step(s, r)
	if inTable {
		a.table[from+r] = to
	} else {
		a.wide[[2]int32{from, r}] = to
	}
	return to
}

func (a *automaton) step(s state, r rune) int32 {
	after := state{previous: ' '}
	if r == '\n' {
		r, after.previous = lineEnd, lineEnd
	} else if syntax.IsWordChar(r) {
		after.previous = 'a'
	}
	holds := syntax.EmptyOpContext(s.previous, r)
	clear(a.seen)
	// A match may start anywhere, so the program's start is always among the threads.
	for threads := append([]uint32{uint32(a.prog.Start)}, s.waiting...); len(threads) > 0; {
		pc := threads[len(threads)-1]
		if threads = threads[:len(threads)-1]; a.seen[pc] {
			continue
		}
		a.seen[pc] = true
		switch inst := &a.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			threads = append(threads, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			threads = append(threads, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				threads = append(threads, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != lineEnd && inst.MatchRune(r) {
				after.waiting = append(after.waiting, inst.Out)
			}
		}
	}
	slices.Sort(after.waiting)
	after.waiting = slices.Compact(after.waiting)
	return a.id(after)
}

func (a *automaton) id(s state) int32 {
	key := []byte{byte(s.previous)}
	for _, pc := range s.waiting {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	id, ok := a.ids[string(key)]
	if !ok {
		id = int32(len(a.table))
		a.ids[string(key)], a.states = id, append(a.states, s)
		for range rowSize {
			a.table = append(a.table, unknown)
		}
	}
	return id
}
