package ansi

import (
	"iter"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

const reset = "\x1b[0m"

// Cells yields each character of text, as a reader counts them, with the columns that it takes. A colour code takes none.
func Cells(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for text != "" {
			size, width := 1, 1
			if n := colourCode(text); n > 0 {
				size, width = n, 0
			} else if text[0] >= 0x80 || len(text) > 1 && text[1] >= 0x80 {
				var cluster string
				cluster, _, width, _ = uniseg.FirstGraphemeClusterInString(text, -1)
				size = len(cluster)
			}
			if !yield(text[:size], width) {
				return
			}
			text = text[size:]
		}
	}
}

// Width returns the columns that one line without tabs takes.
func Width(text string) int {
	total := 0
	for _, width := range Cells(text) {
		total += width
	}
	return total
}

// Untab replaces each tab by four spaces, so that the text can be measured.
func Untab(text string) string { return strings.ReplaceAll(text, "\t", "    ") }

// Line makes any text one clean line.
func Line(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }

// Cut shortens a line to width columns, and marks the cut.
func Cut(text string, width int) string {
	used, at, keep := 0, 0, 0
	for cell, w := range Cells(text) {
		if used += w; used > width {
			if strings.Contains(text[:keep], "\x1b") {
				return text[:keep] + "…" + reset
			}
			return text[:keep] + "…"
		}
		if at += len(cell); used < width {
			keep = at
		}
	}
	return text
}

// Wrap breaks a line into rows of at most width columns: at spaces and between
// wide characters where it can. Each row opens and closes its own style.
func Wrap(text string, width int) []string {
	// A mark is a place in text: the columns before it, and the style in force.
	type mark struct {
		at, columns int
		style       string
	}
	var rows []string
	var start, gap, here mark
	emit := func(end mark) {
		row := start.style + strings.TrimRight(text[start.at:end.at], " ")
		if end.style != "" {
			row += reset
		}
		rows, start = append(rows, row), end
	}
	wide := false
	for cell, w := range Cells(text) {
		if (wide || w > 1) && w > 0 && cell != " " && !strings.Contains("，。、；：！？）」』,.;:!?)", cell) {
			gap = here
		}
		for cell != " " && w > 0 && here.columns+w-start.columns > width && here.columns > start.columns {
			if gap.columns <= start.columns {
				gap = here
			}
			emit(gap)
		}
		here.at, here.columns = here.at+len(cell), here.columns+w
		switch {
		case cell == reset:
			here.style = ""
		case cell[0] == 0x1b:
			here.style = cell
		case cell == " ":
			if here.columns-start.columns > width { // a space that hangs over the edge is dropped
				end := here
				end.at--
				emit(end)
				start = here
			}
			gap = here
		}
		if w > 0 {
			wide = w > 1
		}
	}
	if here.columns > start.columns || rows == nil {
		rows = append(rows, start.style+text[start.at:])
	}
	return rows
}

// Hang wraps text after a lead, such as a bullet, and indents the later rows as far.
func Hang(lead, text string, width int) []string {
	indent := Width(lead)
	rows := Wrap(text, max(width-indent, 8))
	for i := range rows {
		rows[i], lead = lead+rows[i], strings.Repeat(" ", indent)
	}
	return rows
}

// Columns lays out rows of cells. Where they do not fit in width, the widest columns wrap.
func Columns(rows [][]string, width int) []string {
	const gutter, narrowest = 2, 6
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = min(max(widths[i], Width(cell)), width)
		}
	}
	excess := -width - gutter
	for _, w := range widths {
		excess += w + gutter
	}
	for ; excess > 0 && slices.Max(widths) > narrowest; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	var lines []string
	for _, row := range rows {
		block, left := []string{""}, 0
		for i, cell := range row {
			for j, part := range Wrap(cell, widths[i]) {
				if j == len(block) {
					block = append(block, "")
				}
				if part != "" {
					block[j] += strings.Repeat(" ", max(left-Width(block[j]), 0)) + part
				}
			}
			left += widths[i] + gutter
		}
		lines = append(lines, block...)
	}
	return lines
}

// Tail returns at most the last limit bytes of text, from the start of a character.
func Tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-limit:], "")
}
