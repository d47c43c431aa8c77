package console

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/lineedit"
)

// live is what the rows at the bottom of the screen show.
type live struct {
	inText, inAnswer bool // a run of Text is open; it is Markdown
	tools            []*tool
	thought          string
	progress         ui.Progress
	status           ui.Status
	question         *form
	approved         []string // paths whose diff the last question showed
	draft            *Draft   // nil outside the REPL
	held             bool     // another program has the terminal
	lastKey          time.Time
}

func (c *Console) view() lineedit.View {
	var v lineedit.View
	add := func(part lineedit.View, cursor bool) {
		if cursor {
			v.Row, v.Column = len(v.Rows)+part.Row, part.Column
		}
		v.Rows = append(v.Rows, part.Rows...)
	}
	if c.opts.Chat && c.draft == nil && c.question == nil {
		return v
	}
	v.Rows = c.text.Preview()
	if c.question != nil {
		add(c.question.view(&c.theme, c.text.Width, c.screen.height), true)
	} else if !c.began.IsZero() && c.screen.sharedWithErrors {
		v.Rows = append(v.Rows, c.activity()...)
	}
	switch {
	case c.draft != nil:
		if c.question == nil || !c.draft.Empty {
			if len(v.Rows) > 0 || c.screen.afterText {
				v.Rows = append(v.Rows, "")
			}
			add(c.draft.View, c.question == nil || c.stillTyping())
		}
		v.Rows = append(v.Rows, c.statusLine())
	case c.question == nil && len(v.Rows) > 0:
		add(lineedit.View{Rows: []string{""}}, true)
	}
	return v
}

func (c *Console) activity() []string {
	const mostTools, outputLines = 6, 5
	t, took := &c.theme, time.Since(c.began)
	spinner := t.Accent.Paint(string([]rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")[took/tick%10]))
	var rows []string
	for _, running := range c.tools[max(len(c.tools)-mostTools, 0):] {
		if !running.announced {
			rows = append(rows, c.toolLead(running, t.Accent.Paint("•"))+c.toolLabel(running))
		}
		rows = append(rows, c.outputRows(running, outputLines)...)
	}
	doing := "Working"
	if c.thought != "" {
		thought := ansi.Hang("  ", t.Muted.Paint(ansi.Line(c.thought)), c.text.Width)
		rows, doing = append(rows, thought[max(len(thought)-3, 0):]...), "Thinking"
	}
	if p := c.progress; p.Label != "" && (p.Total == 0 || p.Done < p.Total) {
		doing = ansi.Cut(ansi.Line(p.Label), max(c.text.Width-36, 12))
		if p.Total > 0 {
			const cells = 20
			full := int(max(p.Done, 0) * cells / p.Total)
			doing += fmt.Sprintf(" %s%s %d%%", strings.Repeat("█", full), strings.Repeat("░", cells-full), p.Done*100/p.Total)
		}
	} else if took < tick {
		return rows // a quick command shows no spinner
	}
	line := spinner + " " + t.Text.Paint(doing) + " " + t.Muted.Paint(elapsed(took))
	if hint := " · Ctrl+C stops"; ansi.Width(line+hint) <= c.text.Width {
		line += t.Muted.Paint(hint)
	}
	return append(rows, line)
}

func elapsed(d time.Duration) string { return d.Truncate(time.Second).String() }

func todosDone(todos []ui.Todo) string {
	open := slices.DeleteFunc(slices.Clone(todos), func(t ui.Todo) bool { return t.State == "done" })
	return fmt.Sprintf("%d/%d", len(todos)-len(open), len(todos))
}

// statusLine shortens the model's name and the token counts before it cuts anything off.
func (c *Console) statusLine() string {
	s := c.status
	if s.Mode == "" {
		return ""
	}
	style := c.draft.ModelName
	if style == "" || style == "auto" {
		style = c.theme.ModelName
	}
	build := func(short bool) string {
		model := cmp.Or(s.Model, "no model")
		if short || style == "abbreviate" {
			model = ansi.Cut(path.Base(model), 20)
		}
		parts := []string{model, s.Mode}
		if style == "hide" {
			parts = parts[1:]
		}
		if s.Window > 0 {
			fill := fmt.Sprintf("%d%%", s.Context*100/s.Window)
			if !short {
				fill += " of " + ui.Tokens(s.Window)
			}
			parts = append(parts, "context "+fill)
		}
		switch u := s.Usage; {
		case u.Unpriced && u.Cost == 0:
			parts = append(parts, "cost unknown")
		case u.Unpriced:
			parts = append(parts, dollars(u.Cost)+"+")
		default:
			parts = append(parts, dollars(u.Cost))
		}
		if len(s.Todos) > 0 {
			parts = append(parts, "todos "+todosDone(s.Todos))
		}
		return ansi.Line(strings.Join(append(parts, s.Badges...), " · "))
	}
	line := build(false)
	if ansi.Width(line) > c.text.Width {
		line = build(true)
	}
	return c.theme.Status.Paint(line)
}

func dollars(cost float64) string {
	if cost > 0 && cost < 0.1 {
		return fmt.Sprintf("$%.4f", cost)
	}
	return fmt.Sprintf("$%.2f", cost)
}

// title holds no text from a model or a tool.
func (c *Console) title() string {
	if c.draft == nil {
		return ""
	}
	name := "stoker · " + ansi.Line(c.draft.Folder)
	switch {
	case c.question != nil:
		return "Waiting for you · " + name
	case c.began.IsZero():
		return name
	case c.progress.Done < c.progress.Total && c.progress.Total > 0:
		name = fmt.Sprintf("%d%% · %s", c.progress.Done*100/c.progress.Total, name)
	case len(c.status.Todos) > 0:
		name = todosDone(c.status.Todos) + " · " + name
	}
	return "Working " + elapsed(time.Since(c.began)) + " · " + name
}
