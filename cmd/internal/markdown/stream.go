// Package markdown renders Markdown for a terminal while it arrives. A line is
// final once it has ended, so each is rendered once and never drawn again.
package markdown

import (
	"slices"
	"strings"

	"stoker/agent/proc"
	"stoker/agent/theme"
	"stoker/cmd/internal/ansi"
)

// Bounds on what is held back, which keep the work for each piece of text constant.
const (
	longProse = 600      // bytes of a paragraph's line
	longLine  = 16 << 10 // bytes of any other line
	longTable = 200      // rows
)

// A Stream renders one answer.
type Stream struct {
	Styles theme.Styles
	Width  int
	Plain  bool // the text is preformatted

	open    []byte // the line that has not ended
	state   state
	scratch []string
}

// state is what the lines so far mean for the next.
type state struct {
	fence   string // the marker that opened the code block
	code    highlighter
	table   []string
	blank   bool   // the last row was empty
	midLine bool   // the start of the open line is rendered already
	indent  string // and its later rows start with this,
	carry   string // the first of them with this text too
}

// Write takes clean text, and returns the rows that it has made final. They are valid until the next call.
func (s *Stream) Write(text string) []string {
	s.scratch = s.scratch[:0]
	for text != "" {
		piece := text[:min(len(text), longProse)]
		piece, _, ended := strings.Cut(piece, "\n")
		s.open, text = append(s.open, piece...), text[len(piece):]
		switch {
		case ended:
			s.line(string(s.open))
			s.open, text = s.open[:0], text[1:]
		case len(s.open) <= longProse:
		case !s.verbatim() && (s.state.midLine || s.open[0] != '|'):
			s.endTable()
			cut := cutPoint(string(s.open))
			s.prose(string(s.open[:cut]), false)
			s.open = append(s.open[:0], s.open[cut:]...)
		case len(s.open) > longLine:
			cut := proc.WholeCharacters(string(s.open))
			s.line(string(s.open[:cut]))
			s.open = append(s.open[:0], s.open[cut:]...)
		}
	}
	return s.scratch
}

// Close returns the remaining rows, and readies the Stream for another answer.
func (s *Stream) Close() []string {
	s.scratch = nil
	if len(s.open) > 0 || s.state.midLine {
		s.line(string(s.open))
	}
	s.endTable()
	s.open, s.state = nil, state{}
	return s.scratch
}

// Preview returns the rows that are not final yet, as they stand.
func (s *Stream) Preview() []string {
	draft := *s
	draft.open = []byte(ansi.Tail(string(s.open), 2*longProse))
	draft.state.table = slices.Clone(s.state.table[:min(len(s.state.table), 40)])
	var rows []string
	for _, row := range draft.Close() {
		rows = append(rows, ansi.Wrap(ansi.Untab(row), s.Width)...)
	}
	return rows
}

func (s *Stream) verbatim() bool { return s.Plain || s.state.fence != "" }

// cutPoint finds where to split a long line: after a space, and outside any span if it can.
func cutPoint(line string) int {
	best, code, strong, link := 0, false, false, false
	for i := range len(line) {
		switch c := line[i]; {
		case c == '`':
			code = !code
		case code:
		case strings.HasPrefix(line[i:], "**"):
			strong = !strong
		case c == '[' || c == ']':
			link = c == '['
		case c == ' ' && !strong && !link:
			best = i + 1
		case i >= 3 && !strong && !link && (line[i-3:i] == "。" || line[i-3:i] == "，"):
			best = i
		}
	}
	if len(line)-best > longProse {
		return proc.WholeCharacters(line)
	}
	return best
}

func (s *Stream) add(rows ...string) {
	s.scratch, s.state.blank = append(s.scratch, rows...), false
}

func (s *Stream) line(line string) {
	st, trimmed := &s.state, strings.TrimSpace(line)
	switch {
	case s.Plain:
		s.add(line)
		return
	case st.fence != "" && strings.HasPrefix(trimmed, st.fence) && strings.Trim(trimmed, st.fence[:1]) == "":
		st.fence = ""
		s.add(s.Styles.Muted.Paint(line))
		return
	case st.fence != "":
		s.add(st.code.line(line, &s.Styles)) // not wrapped, so that it can be copied
		return
	case st.midLine:
		s.prose(line, true)
		return
	case strings.HasPrefix(trimmed, "|"):
		if st.table = append(st.table, trimmed); len(st.table) == longTable {
			s.endTable()
		}
		return
	}
	s.endTable()
	switch marker := fenceMarker(trimmed); {
	case trimmed == "":
		if !st.blank {
			s.add("")
		}
		st.blank = true
	case marker != "":
		language, _, _ := strings.Cut(strings.TrimSpace(trimmed[len(marker):]), " ")
		st.fence, st.code = marker, highlighter{language: languageOf(language)}
		s.add(s.Styles.Muted.Paint(line))
	case isRule(trimmed):
		s.add(s.Styles.Muted.Paint(strings.Repeat("─", min(s.Width, 40))))
	default:
		s.prose(line, true)
	}
}

func fenceMarker(line string) string {
	for _, mark := range []string{"`", "~"} {
		if rest := strings.TrimLeft(line, mark); len(line)-len(rest) >= 3 && !strings.Contains(rest, mark) {
			return line[:len(line)-len(rest)]
		}
	}
	return ""
}

func isRule(line string) bool {
	return strings.ContainsAny(line[:1], "-*_") && strings.Trim(line, line[:1]+" ") == "" && strings.Count(line, line[:1]) >= 3
}

// prose renders a line of a paragraph, heading, list or quotation, or with whole false, the next part of one.
func (s *Stream) prose(text string, whole bool) {
	st := &s.state
	text = ansi.Untab(text)
	lead, style := st.indent, s.Styles.Text
	if !st.midLine {
		lead, st.indent, text, style = s.block(text)
	}
	rows := ansi.Wrap(st.carry+inline(text, style, &s.Styles), max(s.Width-ansi.Width(lead), 8))
	if st.carry, st.midLine = "", !whole; !whole {
		rows, st.carry = rows[:len(rows)-1], rows[len(rows)-1]
		if strings.HasSuffix(text, " ") && !strings.HasSuffix(ansi.Clean(st.carry), " ") {
			st.carry += " "
		}
		if len(st.carry) > longLine { // characters that take no room
			rows, st.carry = append(rows, st.carry), ""
		}
	}
	for _, row := range rows {
		s.add(lead + row)
		lead = st.indent
	}
	st.indent = lead
}

// block splits a line into what leads its first row and its later ones, its text and the text's style.
func (s *Stream) block(line string) (lead, indent, text string, style theme.Style) {
	style, text = s.Styles.Text, strings.TrimLeft(line, " ")
	lead = line[:min(len(line)-len(text), s.Width/2)]
	for depth := 0; strings.HasPrefix(text, ">") && depth < 4; depth++ {
		lead, text = lead+s.Styles.Muted.Paint("│ "), strings.TrimLeft(text[1:], " ")
	}
	indent = lead
	marker, rest, spaced := strings.Cut(text, " ")
	number := strings.TrimLeft(marker, "0123456789")
	switch {
	case !spaced:
	case len(marker) <= 6 && strings.Trim(marker, "#") == "":
		text, style = rest, s.Styles.Heading
	case marker == "-" || marker == "*" || marker == "+":
		lead, indent, text = lead+s.Styles.Accent.Paint("• "), indent+"  ", rest
	case (number == "." || number == ")") && len(marker) > 1 && len(marker) < 6:
		lead, indent, text = lead+s.Styles.Accent.Paint(marker+" "), indent+strings.Repeat(" ", len(marker)+1), rest
	}
	return lead, indent, text, style
}

func (s *Stream) endTable() {
	lines := s.state.table
	if s.state.table = nil; len(lines) == 0 {
		return
	}
	var rows [][]string
	ruled := len(lines) > 1 && strings.Trim(lines[1], "|-: ") == ""
	for i, line := range lines {
		style := s.Styles.Text
		if ruled && i == 1 {
			continue
		} else if ruled && i == 0 {
			style = s.Styles.Heading
		}
		var row []string
		line = strings.ReplaceAll(ansi.Untab(line[1:]), `\|`, "\x00") // clean text has no NUL of its own
		for cell := range strings.SplitSeq(strings.TrimSuffix(line, "|"), "|") {
			row = append(row, inline(strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|"), style, &s.Styles))
		}
		rows = append(rows, row)
	}
	s.add(ansi.Columns(rows, s.Width)...)
}
