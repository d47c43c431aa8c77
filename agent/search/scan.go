package search

import (
	"bytes"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"

	"stoker/agent/change"
	"stoker/agent/workspace"
)

// An expression is a compiled pattern, which goroutines share.
type expression struct {
	re      *regexp.Regexp
	prog    *syntax.Prog
	needles []needle // none if no needle is worth its scan
	exotic  [][]byte
}

func compile(pattern string, ignoreCase bool) (*expression, error) {
	re, err := regexp.Compile(pattern) // first as typed, so that an error quotes it so
	if err == nil && ignoreCase {
		re, err = regexp.Compile("(?i)" + pattern)
	}
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(re.String(), syntax.Perl)
	if err != nil {
		return nil, err
	}
	tree = tree.Simplify()
	e := &expression{re: re}
	var finder clueFinder
	if c := finder.clue(tree); c.cost < maxCost {
		e.needles, e.exotic = c.needles, finder.exotic
	}
	e.prog, err = syntax.Compile(tree)
	return e, err
}

// A scanner reads files a block at a time, so memory follows the longest line and not the file. It belongs to one goroutine.
type scanner struct {
	*expression
	automaton *automaton
	block     []byte
	ahead     []int // where each needle next stands
}

func (e *expression) scanner() *scanner {
	return &scanner{e, newAutomaton(e.prog), make([]byte, 64<<10), make([]int, len(e.needles))}
}

// scan calls found with each matching line and its number, unless the file is binary.
// Once found returns false, the rest are only counted.
func (s *scanner) scan(file io.Reader, found func(number int, line []byte) bool) (count int) {
	number, kept := 1, 0
	for first := true; ; first = false {
		// The last byte is spare, for the line end that a file may lack.
		n, err := io.ReadFull(file, s.block[kept:len(s.block)-1])
		text := s.block[:kept+n]
		if first {
			if bytes.IndexByte(text[:min(n, 8000)], 0) >= 0 {
				return 0
			}
			text = bytes.TrimPrefix(text, []byte(change.BOM))
		}
		overlong := kept >= workspace.MaxFile && bytes.IndexByte(text, '\n') < 0 // it counts as several lines
		if (err != nil || overlong) && len(text) > 0 && text[len(text)-1] != '\n' {
			text = append(text, '\n')
		}
		whole, counted := bytes.LastIndexByte(text, '\n')+1, 0
		s.lines(text[:whole], func(start, end int) {
			if count++; found == nil {
				return
			}
			number, counted = number+bytes.Count(text[counted:start], []byte("\n")), start
			if !found(number, bytes.TrimSuffix(text[start:end], []byte("\r"))) {
				found = nil
			}
		})
		if err != nil {
			return count
		}
		if found != nil {
			number += bytes.Count(text[counted:whole], []byte("\n"))
		}
		if kept = copy(s.block, text[whole:]); kept > len(s.block)/2 && kept < workspace.MaxFile {
			s.block = append(s.block, make([]byte, len(s.block))...)
		}
	}
}

// lines calls found with the bounds of each matching line. text is whole lines, each with its end.
func (s *scanner) lines(text []byte, found func(start, end int)) {
	skim := s.needles != nil && !slices.ContainsFunc(s.exotic, func(form []byte) bool { return bytes.Contains(text, form) })
	for i := range s.ahead {
		s.ahead[i] = -1
	}
	for from := 0; from < len(text); {
		var at int
		if skim {
			at = s.nextNeedle(text, from)
		} else {
			at = from + s.automaton.find(text[from:])
		}
		if at == len(text) {
			return
		}
		start, end := bytes.LastIndexByte(text[:at], '\n')+1, at+bytes.IndexByte(text[at:], '\n')
		if line := text[start : end+1]; !skim || s.automaton.find(line) < len(line) {
			found(start, end)
		}
		from = end + 1
	}
}

func (s *scanner) nextNeedle(text []byte, from int) int {
	for i := range s.needles {
		if s.ahead[i] < from {
			s.ahead[i] = from + s.needles[i].index(text[from:])
		}
	}
	return slices.Min(s.ahead)
}
