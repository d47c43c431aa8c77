package lineedit

import (
	"fmt"
	"strings"

	"stoker/agent/theme"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/keyboard"
)

// A Completion offers replacements for the text from Start to the cursor.
type Completion struct {
	Start int
	Items []Item
}

// An Item is one completion.
type Item struct{ Text, Detail string }

type menu struct {
	Completion
	selected int // -1 for none
}

// Suggest opens the menu, without changing the draft.
func (e *Editor) Suggest(c Completion) {
	if e.query == nil && e.menu.Items == nil {
		e.menu = menu{c, -1}
	}
}

// pressInMenu takes Tab, and the keys that move in an open menu. Any other closes it.
func (e *Editor) pressInMenu(key keyboard.Key) bool {
	m := &e.menu
	count := len(m.Items)
	switch {
	case key.Name == "tab" && (count == 0 || m.selected < 0):
		e.complete()
	case count == 0:
		return false
	case key.Name == "tab" || key.Name == "down" || key.Name == "ctrl+n":
		e.choose((m.selected + 1) % count)
	case key.Name == "shift+tab" || key.Name == "up" || key.Name == "ctrl+p":
		e.choose((max(m.selected, 0) + count - 1) % count)
	default:
		accepted := key.Name == "enter" && m.selected >= 0
		if accepted {
			e.accept(m.Items[m.selected])
		}
		e.menu = menu{}
		return accepted || key.Name == "esc"
	}
	return true
}

// complete takes the only completion, or as much as all have in common, or else the first.
func (e *Editor) complete() {
	wasOpen, before := len(e.menu.Items) > 0, e.text[:e.cursor]
	e.menu = menu{e.Complete(before), -1}
	items := e.menu.Items
	if len(items) == 0 {
		return
	}
	common := items[0].Text
	for _, item := range items {
		for !strings.HasPrefix(item.Text, common) {
			common = strings.ToValidUTF8(common[:len(common)-1], "")
		}
	}
	switch typed := before[e.menu.Start:]; {
	case len(items) == 1:
		e.accept(items[0])
	case len(common) > len(typed) && strings.HasPrefix(common, typed):
		e.Replace(e.menu.Start, e.cursor, common)
	case wasOpen:
		e.choose(0)
	}
}

func (e *Editor) choose(i int) {
	e.menu.selected = i
	e.Replace(e.menu.Start, e.cursor, e.menu.Items[i].Text)
}

func (e *Editor) accept(item Item) {
	if !strings.HasSuffix(item.Text, "/") && !strings.HasSuffix(item.Text, " ") {
		item.Text += " "
	}
	e.Replace(e.menu.Start, e.cursor, item.Text)
	e.menu = menu{}
}

func (m menu) rows(t *theme.Theme, indent, width, room int) []string {
	first := max(min(m.selected-room/2, len(m.Items)-room), 0)
	shown := m.Items[first:min(first+room, len(m.Items))]
	column := 0
	for _, item := range shown {
		column = max(column, min(ansi.Width(ansi.Line(item.Text)), width/2))
	}
	var rows []string
	margin := strings.Repeat(" ", max(indent-2, 0))
	for i, item := range shown {
		lead, style, text := "  ", t.Text, ansi.Line(item.Text)
		if first+i == m.selected {
			lead, style = t.Accent.Paint("▸ "), t.Accent.With(t.Strong)
		}
		rows = append(rows, margin+lead+style.Paint(text)+strings.Repeat(" ", max(column-ansi.Width(text), 0)+2)+t.Muted.Paint(ansi.Line(item.Detail)))
	}
	if more := len(m.Items) - first - len(shown); more > 0 {
		rows = append(rows, margin+t.Muted.Paint(fmt.Sprintf("  … %d more", more)))
	}
	return rows
}
