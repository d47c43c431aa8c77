// Package position converts between byte offsets and LSP's lines and UTF-16 columns.
package position

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"stoker/agent/change"
)

// A Mapper converts positions in one text. It needs no index: it moves on from
// the line that it last visited, so a run of positions in either order costs one pass.
//
// As in editors, a lone CR ends a line only in a text that has no LF.
type Mapper struct {
	text        string
	eol         string
	line, start int // the line last visited, and its offset

	endsKnown, crlf bool // whether every line ends in CRLF
}

// In returns the Mapper of a text.
func In(text string) *Mapper {
	m := &Mapper{text: text, eol: "\n"}
	if !strings.Contains(text, "\n") {
		m.eol = "\r"
	}
	return m
}

// seek goes to a line, and reports whether the text has it.
func (m *Mapper) seek(line int) bool {
	for ; m.line > line; m.line-- {
		m.start = strings.LastIndexByte(m.text[:m.start-1], m.eol[0]) + 1
	}
	// Counting whole blocks is many times faster than finding each line.
	const block = 4096
	for at := m.start; line-m.line > 64 && at+block < len(m.text); at += block {
		count := strings.Count(m.text[at:at+block], m.eol)
		if m.line+count > line {
			break
		}
		if count > 0 {
			m.line, m.start = m.line+count, at+strings.LastIndexByte(m.text[at:at+block], m.eol[0])+1
		}
	}
	for ; m.line < line; m.line++ {
		next := strings.Index(m.text[m.start:], m.eol)
		if next < 0 {
			return false
		}
		m.start += next + 1
	}
	return true
}

// Offset returns the byte offset of a position. One past the end of its line
// or of the text is clamped, and one inside a character goes to its start.
func (m *Mapper) Offset(p protocol.Position) int {
	if !m.seek(int(p.Line)) {
		return len(m.text)
	}
	line, _, ended := strings.Cut(m.text[m.start:], m.eol)
	units := int(p.Character)
	for i, r := range line {
		if units -= utf16.RuneLen(r); units < 0 {
			return m.start + i
		}
	}
	// Where line ends are mixed, editors show a CR as a character of its line.
	if ended && strings.HasSuffix(line, "\r") && m.allCRLF() {
		return m.start + len(line) - 1
	}
	return m.start + len(line)
}

func (m *Mapper) allCRLF() bool {
	if !m.endsKnown {
		m.endsKnown, m.crlf = true, strings.Count(m.text, "\r\n") == strings.Count(m.text, "\n")
	}
	return m.crlf
}

// Position returns the position of a byte offset.
func (m *Mapper) Position(offset int) protocol.Position {
	if offset < m.start {
		m.line -= strings.Count(m.text[offset:m.start], m.eol)
	} else {
		m.line += strings.Count(m.text[m.start:offset], m.eol)
	}
	m.start = strings.LastIndexByte(m.text[:offset], m.eol[0]) + 1
	return protocol.Position{Line: uint32(m.line), Character: Units(m.text[m.start:offset])}
}

// Units returns the length of text in UTF-16 code units.
func Units(text string) (units uint32) {
	for _, r := range text {
		units += uint32(utf16.RuneLen(r))
	}
	return units
}

// Span returns the offsets of a range, the smaller first.
func (m *Mapper) Span(r protocol.Range) (start, end int) {
	start, end = m.Offset(r.Start), m.Offset(r.End)
	return min(start, end), max(start, end)
}

// Range returns the range of the bytes [start, end).
func (m *Mapper) Range(start, end int) protocol.Range {
	return protocol.Range{Start: m.Position(start), End: m.Position(end)}
}

// Column returns the 1-based line and byte column of a position.
func (m *Mapper) Column(p protocol.Position) (line, column int) {
	offset := m.Offset(p)
	return m.line + 1, offset - m.start + 1
}

// AtColumn returns the offset of a 1-based line and byte column, clamped like Offset.
func (m *Mapper) AtColumn(line, column int) int {
	if !m.seek(max(line-1, 0)) {
		return len(m.text)
	}
	rest, _, _ := strings.Cut(m.text[m.start:], m.eol)
	offset := m.start + min(max(column-1, 0), len(strings.TrimSuffix(rest, "\r")))
	for offset > m.start && offset < len(m.text) && !utf8.RuneStart(m.text[offset]) {
		offset--
	}
	return offset
}

// Edits returns a change as LSP text edits. Edits that touch become one, since editors disagree about their order.
func Edits(f change.File) []protocol.TextEdit {
	m := In(f.Before)
	var edits []protocol.TextEdit
	for i, e := range f.Edits {
		if r := m.Range(e.Start, e.End); i > 0 && f.Edits[i-1].End == e.Start {
			last := &edits[len(edits)-1]
			last.Range.End, last.NewText = r.End, last.NewText+e.New
		} else {
			edits = append(edits, protocol.TextEdit{Range: r, NewText: e.New})
		}
	}
	return edits
}

// A Change is one entry of a didChange notification. Without a Range it replaces the whole text.
type Change struct {
	Range *protocol.Range `json:"range,omitzero"`
	Text  string          `json:"text"`
}

// Apply returns text after the changes, each of which refers to the result of the last.
func Apply(text string, changes []Change) string {
	for len(changes) > 0 {
		if changes[0].Range == nil {
			text, changes = changes[0].Text, changes[1:]
			continue
		}
		// Editors send a large edit from the bottom up, and such a run needs only one copy.
		m, run := In(text), change.File{Before: text}
		for limit := len(text) + 1; len(changes) > 0 && changes[0].Range != nil; changes = changes[1:] {
			start, end := m.Span(*changes[0].Range)
			if end >= limit {
				break
			}
			run.Edits, limit = append(run.Edits, change.Edit{Start: start, End: end, New: changes[0].Text}), start
		}
		slices.Reverse(run.Edits)
		text = run.After()
	}
	return text
}
