package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"stoker/agent/theme"
	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/keyboard"
	"stoker/cmd/internal/lineedit"
)

// A form is a question that is being answered. No option starts out selected
// and no single key answers, so keys that were meant for the draft cannot.
type form struct {
	ui.Question
	field       lineedit.Field
	selected    int // -1 for none
	ticked      []bool
	touched     bool
	shown       time.Time
	interrupted bool // it came up while the user was typing
	answered    chan *ui.Answer
}

func newForm(q ui.Question) *form {
	f := &form{Question: q, selected: -1, ticked: make([]bool, len(q.Options)), answered: make(chan *ui.Answer, 1)}
	if len(q.Options) == 0 {
		f.field.Set(q.Default)
	}
	return f
}

func (f *form) yesOrNo() bool {
	return slices.ContainsFunc(f.Options, func(o ui.Option) bool { return o.ID == ui.No }) && !f.Multiple
}

// shortcut returns the letter that picks an option of a yes-or-no question, or else its number.
func (f *form) shortcut(i int) string {
	if id := f.Options[i].ID; f.yesOrNo() && slices.Contains([]string{ui.Yes, ui.Always, ui.No, byHunk, allRest, noRest}, id) {
		return id[:1]
	}
	return strconv.Itoa(i + 1)
}

func (f *form) label(i int) string { return f.shortcut(i) + ". " + ansi.Line(f.Options[i].Label) }

// find returns the option that a word names, or -1.
func (f *form) find(word string) int {
	for i := range f.Options {
		if strings.EqualFold(word, f.shortcut(i)) || word == strconv.Itoa(i+1) {
			return i
		}
	}
	return slices.IndexFunc(f.Options, func(o ui.Option) bool { return strings.EqualFold(word, o.ID) || strings.EqualFold(word, o.Label) })
}

// parse reads a typed answer.
func (f *form) parse(line string) (ui.Answer, bool) {
	line = strings.TrimSpace(line)
	words := strings.Fields(strings.ReplaceAll(line, ",", " "))
	switch {
	case len(f.Options) == 0 || len(words) == 0:
		return ui.Answer{Value: line}, line != "" && len(f.Options) == 0
	case f.Multiple:
		ticked := make([]bool, len(f.Options))
		for _, word := range words {
			i := f.find(word)
			if i < 0 {
				return ui.Answer{}, false
			}
			ticked[i] = true
		}
		return f.chosen(ticked)
	}
	if i := f.find(line); i >= 0 {
		return ui.Answer{Value: f.Options[i].ID}, true
	}
	if i := f.find(words[0]); i >= 0 && f.Options[i].ID == ui.No {
		return ui.Answer{Value: ui.No, Reason: strings.TrimLeft(strings.TrimPrefix(line, words[0]), ", ")}, true
	}
	return ui.Answer{}, false
}

func (f *form) chosen(ticked []bool) (answer ui.Answer, ok bool) {
	for i, o := range f.Options {
		if ticked[i] {
			answer.Chosen = append(answer.Chosen, o.ID)
			answer.Value = ui.Yes
		}
	}
	return answer, answer.Chosen != nil
}

// submit returns the answer that Enter gives, if there is one.
func (f *form) submit() (ui.Answer, bool) {
	const reaction = 700 * time.Millisecond
	switch {
	case !f.touched && time.Since(f.shown) < reaction: // not even a default is taken unread
		return ui.Answer{}, false
	case f.field.Text() != "" || f.selected < 0:
		return f.parse(f.field.Text())
	case !f.Multiple:
		return ui.Answer{Value: f.Options[f.selected].ID}, true
	case !slices.Contains(f.ticked, true):
		f.ticked[f.selected] = true
	}
	return f.chosen(f.ticked)
}

func (f *form) press(key keyboard.Key) {
	f.touched = true
	count := len(f.Options)
	switch {
	case count > 0 && (key.Name == "down" || key.Name == "tab" || key.Name == "ctrl+n"):
		f.field.Set("")
		f.selected = (f.selected + 1) % count
	case count > 0 && (key.Name == "up" || key.Name == "shift+tab" || key.Name == "ctrl+p"):
		f.field.Set("")
		f.selected = (max(f.selected, 0) + count - 1) % count
	case f.Multiple && key.Text == " " && f.selected >= 0:
		f.ticked[f.selected] = !f.ticked[f.selected]
	case key.Name == "tab" && len(f.Suggest) > 0:
		f.field.Set(f.Suggest[(slices.Index(f.Suggest, f.field.Text())+1)%len(f.Suggest)])
	default:
		f.field.Press(key)
		f.selected = -1
	}
}

// keyKind says what picks the first option.
func (f *form) keyKind() string {
	if f.shortcut(0) == "1" {
		return "A number"
	}
	return "A letter"
}

func (f *form) hint(byKeys bool) string {
	switch {
	case f.Multiple && byKeys:
		return "↑↓ and Space, or numbers, then Enter"
	case f.Multiple:
		return "Type one or more numbers."
	case f.yesOrNo() && byKeys:
		return f.keyKind() + " or ↑↓, then Enter · n REASON says why"
	case f.yesOrNo():
		return "Type " + strings.ToLower(f.keyKind()) + "; after n, you can give a reason."
	case len(f.Options) > 0 && byKeys:
		return "A number or ↑↓, then Enter · Esc for none"
	case len(f.Options) > 0:
		return "Type a number."
	case len(f.Suggest) > 0 && byKeys:
		return "Tab: " + ansi.Line(strings.Join(f.Suggest, ", "))
	case byKeys:
		return "Enter answers · Esc gives no answer"
	case f.Default != "":
		return "An empty line means: " + ansi.Line(f.Default)
	}
	return "Type your answer."
}

func (f *form) view(t *theme.Theme, width, height int) lineedit.View {
	current := f.selected
	if words := strings.Fields(f.field.Text()); len(words) > 0 {
		current = f.find(words[0])
	}
	room := max(height-8, 3)
	first := max(min(current-room/2, len(f.Options)-room), 0)
	var rows []string
	for i := first; i < min(first+room, len(f.Options)); i++ {
		lead, style := "  ", t.Text
		if i == current {
			lead, style = t.Accent.Paint("▸ "), t.Accent.With(t.Strong)
		}
		if f.ticked[i] {
			lead += "[x] "
		} else if f.Multiple {
			lead += "[ ] "
		}
		rows = append(rows, ansi.Hang(lead, style.Paint(f.label(i)), width)...)
	}
	if more := len(f.Options) - first - room; more > 0 {
		rows = append(rows, t.Muted.Paint(fmt.Sprintf("  … %d more", more)))
	}
	v := f.field.View(t.Warning.Paint("  → "), width, max(height/3, 1))
	v.Rows, v.Row = append(append(rows, v.Rows...), t.Muted.Paint("  "+f.hint(true))), v.Row+len(rows)
	return v
}

// describe says what was answered, for the scrollback.
func (f *form) describe(answer *ui.Answer) string {
	if answer == nil {
		return "no answer"
	}
	if len(f.Options) == 0 {
		return answer.Value
	}
	var parts []string
	for _, o := range f.Options {
		if o.ID == answer.Value || slices.Contains(answer.Chosen, o.ID) {
			parts = append(parts, o.Label)
		}
	}
	if answer.Reason != "" {
		parts = append(parts, answer.Reason)
	}
	return strings.Join(parts, ", ")
}
