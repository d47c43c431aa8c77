package console

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"stoker/agent/theme"
	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/markdown"
)

const startingOver = "(the reply starts over)"

// show puts an event on the screen.
func (c *Console) show(e ui.Event) {
	t := &c.theme
	switch e := e.(type) {
	case ui.Text:
		c.showText(e)
	case ui.Thinking:
		c.thought = ansi.Tail(c.thought+e.Text, 600)
	case ui.Retract:
		if e.Text != "" {
			c.settle()
			c.remark(t.Muted.Paint(startingOver))
		}
	case ui.Prompt:
		if len(e.Attached) > 0 {
			c.paragraph("  ", t.Muted, "attached "+strings.Join(e.Attached, ", "))
		}
	case ui.ToolStart:
		c.endText()
		c.startTool(e)
	case ui.ToolOutput:
		if running := c.tool(e.ID); running != nil {
			running.output = ansi.Tail(running.output+ansi.Tail(e.Text, outputKept), outputKept)
		}
	case ui.ToolEnd:
		c.endTool(e)
	case ui.Changed:
		c.showChanged(e.Files)
	case ui.Notice:
		c.settle()
		c.paragraph("", map[ui.Level]theme.Style{ui.Info: t.Muted, ui.Warning: t.Warning, ui.Error: t.Error}[e.Level], e.Text)
	case ui.Request:
		if e.Action == ui.Copy { // the terminal's own clipboard, which is the right one through ssh too
			c.screen.write([]byte("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(e.Text)) + "\a"))
		}
	case ui.Progress:
		c.progress = e
	case ui.Status:
		c.showTodos(e.Todos)
		c.status = e
	case ui.Table:
		c.heading(e.Title)
		c.showTable(e)
	case ui.Places:
		c.heading(e.Title)
		for _, p := range e.Places {
			text := ansi.Reveal(p.Text)
			if p.Text = ""; text != "" {
				text = ": " + t.Text.Paint(text)
			}
			c.screen.print(t.Accent.Paint(ansi.Reveal(p.String())) + text)
		}
	case ui.Diff:
		c.heading(e.Title)
		for _, f := range e.Files {
			c.screen.print(c.fileHeading(f))
			c.screen.print(c.diffLines(f.Diff)...)
		}
	}
}

func (c *Console) showText(e ui.Text) {
	if plain := e.Plain || !c.colour; !c.inText || plain != c.text.Plain {
		c.settle()
		if !e.Plain {
			c.screen.gap()
		}
		c.inText, c.inAnswer, c.text.Plain, c.thought = true, !e.Plain, plain, ""
	}
	c.screen.print(c.text.Write(ansi.Clean(e.Text))...)
}

func (c *Console) endText() {
	if c.screen.print(c.text.Close()...); c.inAnswer && c.opts.Chat {
		c.screen.gap()
	}
	c.inText, c.inAnswer, c.thought = false, false, ""
}

// settle makes all that is live final, so that what comes next stands below it.
func (c *Console) settle() {
	c.endText()
	for _, t := range c.tools {
		c.announce(t)
	}
}

func (c *Console) heading(title string) {
	if c.settle(); title != "" {
		c.screen.print(ansi.Wrap(c.theme.Heading.Paint(ansi.Line(title)), c.text.Width)...)
	}
}

// paragraph writes untrusted text as a remark, after a lead.
func (c *Console) paragraph(lead string, style theme.Style, text string) {
	for line := range strings.Lines(ansi.Untab(ansi.Clean(text))) {
		for _, row := range c.hang(lead, style.Paint(strings.TrimSuffix(line, "\n"))) {
			c.remark(row)
		}
		lead = strings.Repeat(" ", ansi.Width(lead))
	}
}

func (c *Console) hang(lead, text string) []string {
	if c.screen == nil || !c.screen.sharedWithErrors {
		return []string{lead + text}
	}
	return ansi.Hang(lead, text, c.text.Width)
}

func (c *Console) showTable(table ui.Table) {
	var rows [][]string
	add := func(cells []string, first, rest theme.Style) {
		var row []string
		for _, cell := range cells {
			row, first = append(row, first.Paint(strings.ReplaceAll(ansi.Untab(ansi.Clean(cell)), "\n", " "))), rest
		}
		rows = append(rows, row)
	}
	if table.Columns != nil {
		add(table.Columns, c.theme.Strong, c.theme.Strong)
	}
	for _, cells := range table.Rows {
		add(cells, c.theme.Accent, c.theme.Text)
	}
	c.screen.print(ansi.Columns(rows, c.text.Width)...)
}

func (c *Console) fileHeading(f ui.FileDiff) string {
	t := &c.theme
	return t.Strong.Paint(strings.ReplaceAll(ansi.Reveal(f.Name), "\n", "␊")) + " " +
		t.Added.Paint(fmt.Sprint("+", f.Added)) + " " + t.Removed.Paint(fmt.Sprint("-", f.Removed))
}

// diffLines colours a unified diff, without the header lines that only repeat the file's name.
func (c *Console) diffLines(diff string) []string {
	var lines []string
	inHeader := true
	for line := range strings.Lines(ansi.Reveal(diff)) {
		inHeader = inHeader && !strings.HasPrefix(line, "@@")
		if word, _, _ := strings.Cut(line, " "); !inHeader || !slices.Contains([]string{"---", "+++", "diff", "index"}, word) {
			lines = append(lines, markdown.DiffStyle(line, &c.theme.Styles).Paint(ansi.Untab(strings.TrimSuffix(line, "\n"))))
		}
	}
	return lines
}

// showChanged prints diffs that the user has not just approved. Those of a tool wait for its line.
func (c *Console) showChanged(files []ui.FileDiff) {
	const longest = 40
	var rows []string
	byTool := len(c.tools) > 0 && !c.tools[len(c.tools)-1].announced
	for _, f := range files {
		if !byTool || len(files) > 1 {
			rows = append(rows, c.fileHeading(f))
		}
		if !slices.Contains(c.approved, f.Path) {
			lines := c.diffLines(f.Diff)
			if len(lines) > longest+1 {
				lines = append(lines[:longest], c.theme.Muted.Paint(fmt.Sprintf("… %d more lines", len(lines)-longest)))
			}
			rows = append(rows, lines...)
		}
	}
	if c.approved = nil; byTool {
		last := c.tools[len(c.tools)-1]
		last.changes = append(last.changes, rows...)
		return
	}
	c.settle()
	for _, row := range rows {
		c.remark("  " + row)
	}
}

// showTodos prints the tasks that are new or have changed their state.
func (c *Console) showTodos(todos []ui.Todo) {
	t := &c.theme
	for _, todo := range todos {
		if c.began.IsZero() || slices.Contains(c.status.Todos, todo) {
			continue
		}
		c.settle()
		marks := map[string]string{"pending": "○ ", "active": t.Accent.Paint("▸ "), "done": t.Added.Paint("✓ "), "failed": t.Error.Paint("✗ ")}
		c.paragraph("  "+marks[todo.State], t.Text, todo.Text)
	}
}
