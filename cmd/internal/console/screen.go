package console

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/term"

	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/lineedit"
)

// A screen prints final lines once, into the terminal's own scrollback, and redraws only a few live rows below them.
type screen struct {
	out              *os.File
	sharedWithErrors bool
	width, height    int
	resized          bool
	final            []byte // not written yet
	afterText        bool   // the last final line was not empty
	shown            lineedit.View
	title            string
}

// measure returns the columns that a row may take. The last one stays empty, as terminals differ on what filling it does.
func (s *screen) measure() int {
	width, height, err := term.GetSize(int(s.out.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	s.resized = s.resized || width != s.width || height != s.height
	s.width, s.height = width, height
	return max(width-1, 1)
}

func (s *screen) print(lines ...string) {
	for _, line := range lines {
		s.final, s.afterText = append(append(s.final, line...), "\r\n"...), line != ""
	}
}

// gap makes sure of one empty line.
func (s *screen) gap() {
	if s.afterText {
		s.print("")
	}
}

// fit cuts a view to the screen. A row that scrolled off the top could never be erased.
func (s *screen) fit(v lineedit.View) lineedit.View {
	first := min(max(len(v.Rows)-s.height, 0), v.Row)
	v.Rows, v.Row = v.Rows[first:min(len(v.Rows), first+s.height)], v.Row-first
	for i, row := range v.Rows {
		v.Rows[i] = ansi.Cut(row, max(s.width-1, 1))
	}
	return v
}

func (s *screen) draw(v lineedit.View, title string) {
	v = s.fit(v)
	old := s.shown
	var out []byte
	if title != s.title {
		out, s.title = retitle(s.title, title), title
	}
	if len(s.final) == 0 && len(v.Rows)+len(old.Rows) == 0 ||
		len(s.final) == 0 && !s.resized && slices.Equal(v.Rows, old.Rows) && v.Row == old.Row && v.Column == old.Column {
		s.write(out)
		return
	}
	whole := len(v.Rows)+len(old.Rows) > 0
	if whole {
		out = append(out, "\x1b[?2026h\x1b[?25l"...) // one frame, without a cursor that flits about
	}
	if len(old.Rows) > 0 {
		out = append(move(out, s.rowsAboveCursor(), 'A'), '\r')
		if len(s.final) > 0 || s.resized || len(v.Rows) < len(old.Rows) {
			// Erasing from the top left corner would make tmux copy the screen into its scrollback.
			out, old.Rows = append(out, "\x1b[C\x1b[J\r\x1b[K"...), nil
		}
	}
	out = append(out, s.final...)
	for i, row := range v.Rows {
		if i > 0 {
			out = append(out, "\r\n"...)
		}
		if i >= len(old.Rows) || row != old.Rows[i] {
			out = append(append(out, row...), "\x1b[K"...)
		}
	}
	if len(v.Rows) > 0 {
		out = move(append(move(out, len(v.Rows)-1-v.Row, 'A'), '\r'), v.Column, 'C')
	}
	if whole {
		out = append(out, "\x1b[?25h\x1b[?2026l"...)
	}
	s.shown, s.final, s.resized = v, s.final[:0], false
	s.write(out)
}

// rowsAboveCursor allows for a terminal that has wrapped the live rows anew, because it became narrower.
func (s *screen) rowsAboveCursor() int {
	rows := s.shown.Column / s.width
	for _, row := range s.shown.Rows[:s.shown.Row] {
		rows += max(ansi.Width(row)-1, 0)/s.width + 1
	}
	return rows
}

func (s *screen) write(data []byte) {
	if len(data) > 0 {
		_, _ = s.out.Write(data) // a terminal that is gone ends the keyboard too
	}
}

func move(out []byte, cells int, direction rune) []byte {
	if cells == 0 {
		return out
	}
	return fmt.Appendf(out, "\x1b[%d%c", cells, direction)
}

// retitle keeps the terminal's own title on its stack while ours is shown.
func retitle(old, title string) []byte {
	const push, pop = "\x1b[22;2t", "\x1b[23;2t"
	switch {
	case title == "":
		return []byte("\x1b]2;\a" + pop)
	case old == "":
		return []byte(push + "\x1b]2;" + title + "\a")
	}
	return []byte("\x1b]2;" + title + "\a")
}
