package search

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A needle is a run of bytes that a match must contain. Finding needles is far
// faster than matching, and only the lines that hold one are matched.
type needle struct {
	probes []probe
	a, b   int // the two rarest probes, which the scan looks for
}

// A probe accepts each byte that equals value once the bits of mask are set. So one probe covers both cases of a letter.
type probe struct{ mask, value byte }

func (p probe) accepts(b byte) bool { return b|p.mask == p.value }

// share guesses how much of source code the probe accepts.
func (p probe) share() (share float64) {
	const commonestFirst = " e\tt0r,ansiox_lcdu.pf/m()1g\"=bAh2:TSvERI3C4y6ON8MLPD{}5wF9k7-U*BV[]G'HXW;&z<>|!K+Y#qj\\$%Z`Q@J?^~"
	for b := range 256 {
		if !p.accepts(byte(b)) {
			continue
		}
		if rank := strings.IndexByte(commonestFirst, byte(b)); rank >= 0 {
			share += 0.3 / float64(rank+3)
		} else if b >= 0xc0 {
			share += 0.002 // one leading byte serves a whole script
		} else {
			share += 0.0002
		}
	}
	return share
}

// A clue is a set of needles, of which every match contains one.
type clue struct {
	needles []needle
	cost    float64 // roughly, the share of bytes at which the scan stops
}

const (
	maxNeedles = 16
	passCost   = 0.0005 // of scanning for one more needle
	maxCost    = 0.04   // beyond it, matching every line is as fast
)

// clueFinder derives clues from a pattern.
type clueFinder struct {
	// exotic holds what ignoring case also matches but the needles do not, such as
	// the Kelvin sign for k. Text that has one of these is matched line by line.
	exotic [][]byte
}

func (f *clueFinder) clue(re *syntax.Regexp) clue {
	best := clue{cost: 1}
	consider := func(c clue) {
		if c.cost < best.cost {
			best = c
		}
	}
	var run []probe
	endRun := func() {
		if run != nil {
			consider(runClue(run))
		}
		run = nil
	}
	var visit func(re *syntax.Regexp)
	visit = func(re *syntax.Regexp) {
		switch re.Op {
		case syntax.OpConcat, syntax.OpCapture:
			for _, sub := range re.Sub {
				visit(sub)
			}
		case syntax.OpLiteral:
			for _, r := range re.Rune {
				if r == utf8.RuneError { // it stands for any invalid byte too
					endRun()
				} else {
					run = append(run, f.probes(r, re.Flags&syntax.FoldCase != 0)...)
				}
			}
		case syntax.OpCharClass:
			if p, ok := classProbe(re.Rune); ok {
				run = append(run, p)
			} else {
				endRun()
			}
		case syntax.OpPlus: // its first round ends one run, and its last starts the next
			if sub := re.Sub[0]; sub.Op == syntax.OpLiteral || sub.Op == syntax.OpCharClass {
				visit(sub)
			}
			endRun()
			visit(re.Sub[0])
		case syntax.OpAlternate:
			endRun()
			var either clue
			for _, sub := range re.Sub {
				c := f.clue(sub)
				either = clue{append(either.needles, c.needles...), either.cost + c.cost}
			}
			if len(either.needles) <= maxNeedles {
				consider(either)
			}
		case syntax.OpWordBoundary, syntax.OpNoWordBoundary, syntax.OpEmptyMatch:
		default:
			endRun()
		}
	}
	visit(re)
	endRun()
	return best
}

func (f *clueFinder) probes(r rune, fold bool) []probe {
	forms := [][]byte{utf8.AppendRune(nil, r)}
	for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
		forms = append(forms, utf8.AppendRune(nil, other))
	}
	usual := slices.MinFunc(forms, func(a, b []byte) int { return len(a) - len(b) })
	probes := make([]probe, len(usual))
	for _, form := range forms {
		if len(form) != len(usual) {
			if !slices.ContainsFunc(f.exotic, func(known []byte) bool { return slices.Equal(known, form) }) {
				f.exotic = append(f.exotic, form)
			}
			continue
		}
		for i, b := range form {
			probes[i] = probe{probes[i].mask | (b ^ usual[i]), probes[i].value | b}
		}
	}
	return probes
}

// classProbe covers a class of ASCII characters, given as ranges.
func classProbe(ranges []rune) (p probe, ok bool) {
	if len(ranges) == 0 || ranges[len(ranges)-1] >= utf8.RuneSelf {
		return p, false
	}
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= pair[1]; r++ {
			p = probe{p.mask | byte(r^ranges[0]), p.value | byte(r)}
		}
	}
	return p, true
}

func runClue(run []probe) clue {
	run = run[:min(len(run), 64)]
	shares, order := make([]float64, len(run)), make([]int, len(run))
	whole := 1.0
	for i, p := range run {
		shares[i], order[i] = min(p.share(), 1), i
		whole *= min(2*shares[i], 1) // neighbours in a word are not independent
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(shares[i], shares[j]) })
	n := needle{probes: run, a: order[0], b: order[min(1, len(order)-1)]}
	// A stop at the pair is cheap; a stop at the whole needle costs a line's matching.
	return clue{[]needle{n}, passCost + shares[n.a]*shares[n.b] + 4*whole}
}

// index returns where the needle first stands in text, or len(text).
func (n *needle) index(text []byte) int {
	last := len(text) - len(n.probes)
	for at := 0; at <= last; at++ {
		at += indexPair(text[at+n.a:last+n.a+1], text[at+n.b:last+n.b+1], n.probes[n.a], n.probes[n.b])
		if at <= last && n.starts(text[at:]) {
			return at
		}
	}
	return len(text)
}

func (n *needle) starts(text []byte) bool {
	for i, p := range n.probes {
		if !p.accepts(text[i]) {
			return false
		}
	}
	return true
}

// indexPairByWords returns the first i at which p accepts x[i] and q accepts y[i], or len(x). It tests eight bytes at once.
func indexPairByWords(x, y []byte, p, q probe) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	pMask, pValue, qMask, qValue := ones*uint64(p.mask), ones*uint64(p.value), ones*uint64(q.mask), ones*uint64(q.value)
	i := 0
	for y = y[:len(x)]; i < len(x)-7; i += 8 {
		differ := (binary.LittleEndian.Uint64(x[i:i+8]) | pMask ^ pValue) | (binary.LittleEndian.Uint64(y[i:i+8]) | qMask ^ qValue)
		if zeros := (differ - ones) &^ differ & highs; zeros != 0 {
			return i + bits.TrailingZeros64(zeros)/8
		}
	}
	for i < len(x) && (!p.accepts(x[i]) || !q.accepts(y[i])) {
		i++
	}
	return i
}
