package repl

import (
	"cmp"
	"fmt"
	"time"

	"stoker/agent/session"
	"stoker/agent/theme"
	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/console"
	"stoker/cmd/internal/keyboard"
)

// A picker lists recent sessions below the first, empty draft. Down enters it; any other key closes it for good.
type picker struct {
	sessions []session.Info
	selected int // from 1; 0 is the draft
	closed   bool
}

func (t *terminal) offerSessions() {
	const offered = 5
	recent, err := t.table.App.Sessions().List(offered)
	if _, missing := t.table.Find("session"); err == nil && missing == nil {
		t.later(func() { t.picker.sessions = recent[:min(len(recent), offered)] })
	}
}

// press reports whether the key was the picker's, and returns the command that resumes a chosen session.
func (p *picker) press(key keyboard.Key) (line string, taken bool) {
	switch {
	case p.closed:
	case key.Name == "down" && len(p.sessions) > 0:
		p.selected = min(p.selected+1, len(p.sessions))
		return "", true
	case key.Name == "up" && p.selected > 0:
		p.selected--
		return "", true
	case key.Name == "enter" && p.selected > 0:
		line = "/session load " + p.sessions[p.selected-1].ID
	}
	p.closed = true
	return line, line != ""
}

func (p *picker) rows(t *theme.Theme, width int) []string {
	if p.closed || len(p.sessions) == 0 {
		return nil
	}
	rows := []string{t.Muted.Paint("  Type to start afresh, or ↓ and Enter to resume:")}
	for i, s := range p.sessions {
		lead, style := "  ", t.Text
		if i+1 == p.selected {
			lead, style = t.Accent.Paint("▸ "), t.Accent.With(t.Strong)
		}
		rows = append(rows, lead+t.Muted.Paint(fmt.Sprintf("%8s  ", age(s.Time)))+style.Paint(ansi.Cut(ansi.Line(cmp.Or(s.Name, s.Title, s.ID)), width-12)))
	}
	return rows
}

func age(then time.Time) string {
	switch d := time.Since(then); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", d/(24*time.Hour))
	}
}

// replay shows the last turns of a conversation that was resumed.
func replay(con *console.Console, events []ui.Event) {
	const shown = 3
	var turns []int
	for i, e := range events {
		if _, ok := e.(ui.Prompt); ok {
			turns = append(turns, i)
		}
	}
	if earlier := len(turns) - shown; earlier > 0 {
		ui.Notify(con, ui.Info, "… %s; /history lists them", ui.Count(earlier, "earlier turn"))
		events = events[turns[earlier]:]
	}
	for _, e := range events {
		if prompt, ok := e.(ui.Prompt); ok {
			con.Echo(prompt.Text)
		}
		con.Emit(e)
	}
	if len(events) > 0 {
		con.Finish()
	}
}
