package position

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"go.lsp.dev/protocol"
	"pgregory.net/rapid"

	"stoker/agent/change"
)

// An editor keeps its text as real ones do: as lines of UTF-16 units.
type editor struct {
	lines [][]uint16
	eol   string
}

func (e *editor) text() string {
	var lines []string
	for _, line := range e.lines {
		lines = append(lines, string(utf16.Decode(line)))
	}
	return strings.Join(lines, e.eol)
}

func (e *editor) replace(r protocol.Range, text string) {
	var lines [][]uint16
	for line := range strings.SplitSeq(text, e.eol) {
		lines = append(lines, utf16.Encode([]rune(line)))
	}
	first, last := e.lines[r.Start.Line], e.lines[r.End.Line]
	lines[0] = slices.Concat(first[:min(len(first), int(r.Start.Character))], lines[0])
	lines[len(lines)-1] = slices.Concat(lines[len(lines)-1], last[min(len(last), int(r.End.Character)):])
	e.lines = slices.Replace(e.lines, int(r.Start.Line), int(r.End.Line)+1, lines...)
}

func (e *editor) drawPosition(t *rapid.T) protocol.Position {
	line := rapid.IntRange(0, len(e.lines)-1).Draw(t, "line")
	runes := utf16.Decode(e.lines[line])
	column := len(utf16.Encode(runes[:rapid.IntRange(0, len(runes)).Draw(t, "column")]))
	if column == len(e.lines[line]) {
		column += rapid.IntRange(0, 2).Draw(t, "past the end")
	}
	return protocol.Position{Line: uint32(line), Character: uint32(column)}
}

func (e *editor) drawText(t *rapid.T) string {
	pieces := []string{"a", "word ", "\t", "é", "漢", "😀", "👩‍👧", "\u2028", e.eol, e.eol, strings.Repeat("a long file 😀"+e.eol, 400)}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "text"), "")
}

func drawEditor(t *rapid.T) *editor {
	e := &editor{lines: [][]uint16{nil}, eol: rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "eol")}
	e.replace(protocol.Range{}, e.drawText(t))
	return e
}

func TestAnyChangesLeaveOurTextEqualToTheEditors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawEditor(t)
		ours := e.text()
		for range rapid.IntRange(1, 8).Draw(t, "notifications") {
			var changes []Change
			for range rapid.IntRange(1, 5).Draw(t, "changes") {
				r := protocol.Range{Start: e.drawPosition(t), End: e.drawPosition(t)}
				if r.End.Line < r.Start.Line || r.End.Line == r.Start.Line && r.End.Character < r.Start.Character {
					r.Start, r.End = r.End, r.Start
				}
				c := Change{&r, e.drawText(t)}
				if e.replace(r, c.Text); rapid.IntRange(0, 19).Draw(t, "whole") == 19 {
					c = Change{Text: e.text()}
				}
				changes = append(changes, c)
			}
			if ours = Apply(ours, changes); ours != e.text() {
				t.Fatalf("we have %q, the editor has %q", ours, e.text())
			}
		}
	})
}

func TestOurEditsGiveTheEditorOurText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawEditor(t)
		want := e.drawText(t)
		for _, edit := range slices.Backward(Edits(change.Replace("f", e.text(), want))) {
			e.replace(edit.Range, edit.NewText)
		}
		if e.text() != want {
			t.Fatalf("the editor has %q, want %q", e.text(), want)
		}
	})
}

func TestOffsetsOfOddPositions(t *testing.T) {
	for _, c := range []struct {
		name, text      string
		line, character uint32
		want            int
	}{
		{"inside a surrogate pair", "a😀b", 0, 2, 1},
		{"past a CRLF line", "ab\r\ncd\r\n", 0, 9, 2},
		{"after a CR where line ends are mixed", "ab\r\ncd\n", 0, 3, 3},
		{"a stray CR is a character", "a\rb\nc", 1, 0, 4},
		{"past the text", "ab\n", 7, 0, 3},
	} {
		if got := In(c.text).Offset(protocol.Position{Line: c.line, Character: c.character}); got != c.want {
			t.Errorf("%s: offset %d, want %d", c.name, got, c.want)
		}
	}
}

func BenchmarkKeystrokeInOneMegabyte(b *testing.B) {
	text := strings.Repeat("\tvalue := compute(first, 2) // é\n", 1<<15)
	at := protocol.Position{Line: 1<<15 - 2, Character: 9}
	for b.Loop() {
		Apply(text, []Change{{&protocol.Range{Start: at, End: at}, "x"}})
	}
}
