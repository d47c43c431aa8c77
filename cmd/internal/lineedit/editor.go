package lineedit

import (
	"strings"

	"stoker/agent/theme"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/keyboard"
)

// An Editor is a Field with a history and a menu of completions.
type Editor struct {
	Field
	History  func() []string                // earlier inputs, oldest first
	Complete func(before string) Completion // for the text before the cursor

	back   int    // how many inputs back the draft is from
	unsent string // the draft that browsing or searching has put aside
	query  *Field // of the open search
	failed bool   // the query matches nothing
	menu   menu
}

// Take returns the draft and starts an empty one. Undo brings it back.
func (e *Editor) Take() string {
	text := e.Text()
	e.typing = false
	e.Set("")
	e.back, e.query, e.menu = 0, nil, menu{}
	return text
}

// Press applies a key. It returns false for one that is the caller's, such as Enter.
func (e *Editor) Press(key keyboard.Key) bool {
	if e.query != nil && e.search(key) || e.pressInMenu(key) {
		return true
	}
	switch key.Name {
	case "ctrl+r":
		e.query, e.unsent, e.back, e.failed = &Field{}, e.Text(), 0, false
	case "up", "ctrl+p":
		return e.Field.Press(key) || e.recall(e.back+1)
	case "down", "ctrl+n":
		return e.Field.Press(key) || e.recall(e.back-1)
	default:
		return e.Field.Press(key)
	}
	return true
}

func (e *Editor) recall(back int) bool {
	history := e.History()
	if back < 0 || back > len(history) {
		return false
	}
	if e.back == 0 {
		e.unsent = e.Text()
	}
	if e.back = back; back == 0 {
		e.Set(e.unsent)
	} else {
		e.Set(history[len(history)-back])
	}
	return true
}

// search takes a key while a search is open. Any key that it does not use ends the search on its match.
func (e *Editor) search(key keyboard.Key) bool {
	from := 1
	switch key.Name {
	case "ctrl+r":
		from = e.back + 1
	case "", keyboard.Paste, "backspace", "ctrl+w", "ctrl+u":
		e.query.Press(key)
	case "esc", "ctrl+g", "ctrl+c":
		e.Set(e.unsent)
		e.query, e.back = nil, 0
		return true
	default:
		e.query = nil
		return key.Name == "tab"
	}
	history, query := e.History(), strings.ToLower(e.query.Text())
	e.failed = true
	for back := from; back <= len(history) && e.failed; back++ {
		if entry := history[len(history)-back]; strings.Contains(strings.ToLower(entry), query) {
			e.Set(entry)
			e.back, e.failed = back, false
		}
	}
	return true
}

// View lays out the draft, with the search or the menu below it.
func (e *Editor) View(t *theme.Theme, width, height int) View {
	v := e.Field.View(t.Accent.Paint(t.Prompt), width, max(height/2, 1))
	if e.query != nil {
		label := t.Muted.Paint("search: ")
		if e.failed {
			label = t.Warning.Paint("no match: ")
		}
		search := e.query.View(label, width, 1)
		return View{Rows: append(v.Rows, search.Rows...), Row: len(v.Rows), Column: search.Column}
	}
	v.Rows = append(v.Rows, e.menu.rows(t, ansi.Width(t.Prompt), width, min(8, height/3))...)
	return v
}
