package console

import (
	"slices"
	"strings"
	"time"

	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
)

const outputKept = 4 << 10 // bytes from the end of a tool's output

// A tool is a call that is running. Its line is live, unless something had to be printed below it.
type tool struct {
	ui.ToolStart
	depth     int
	began     time.Time
	output    string
	changes   []string // rows of the diffs that it has made
	announced bool
}

func (c *Console) tool(id string) *tool {
	if i := slices.IndexFunc(c.tools, func(t *tool) bool { return t.ID == id }); i >= 0 {
		return c.tools[i]
	}
	return nil
}

func (c *Console) startTool(e ui.ToolStart) *tool {
	t := &tool{ToolStart: e, began: time.Now()}
	if parent := c.tool(e.Parent); parent != nil && e.Parent != "" {
		if t.depth = parent.depth + 1; c.screen != nil {
			c.announce(parent)
		}
	}
	c.tools = append(c.tools, t)
	return t
}

func (c *Console) takeTool(id string) *tool {
	t := c.tool(id)
	if t == nil {
		return &tool{}
	}
	c.tools = slices.DeleteFunc(c.tools, func(other *tool) bool { return other == t })
	return t
}

func (c *Console) toolLead(t *tool, mark string) string {
	return strings.Repeat("  ", t.depth) + mark + " "
}

func (c *Console) toolLabel(t *tool) string {
	return strings.TrimSpace(c.theme.Strong.Paint(ansi.Line(t.Name)) + " " + c.theme.Text.Paint(ansi.Line(t.Summary)))
}

func (c *Console) announce(t *tool) {
	if !t.announced {
		t.announced = true
		for _, row := range c.hang(c.toolLead(t, c.theme.Accent.Paint("•")), c.toolLabel(t)) {
			c.remark(row)
		}
		c.flushChanges(t)
	}
}

func (c *Console) flushChanges(t *tool) {
	for _, row := range t.changes {
		c.remark(c.toolLead(t, " ") + row)
	}
	t.changes = nil
}

func (c *Console) endTool(e ui.ToolEnd) {
	c.endText()
	t := c.takeTool(e.ID)
	mark, style, kept := c.theme.Added.Paint("✓"), c.theme.Muted, 3
	if e.Failed {
		mark, style, kept = c.theme.Error.Paint("✗"), c.theme.Removed, 10
	}
	result := ansi.Line(e.Summary)
	if only := strings.TrimSpace(t.output); !strings.Contains(only, "\n") && ansi.Line(only) == result {
		result = "" // the row below says it
	}
	if took := time.Since(t.began); took >= 2*time.Second && !t.began.IsZero() && t.output != "" {
		result = strings.TrimSpace(result + " (" + elapsed(took) + ")")
	}
	lead, label := c.toolLead(t, mark), c.toolLabel(t)
	if t.announced {
		lead, label = "  "+lead, c.theme.Muted.Paint(ansi.Line(t.Name))
	}
	if result != "" {
		label += c.theme.Muted.Paint(" · ") + style.Paint(result)
	}
	for _, row := range append(c.hang(lead, label), c.outputRows(t, kept)...) {
		c.remark(row)
	}
	c.flushChanges(t)
}

// outputRows returns the last lines of a tool's output. Of a line that was overwritten, as progress bars do, the last state counts.
func (c *Console) outputRows(t *tool, count int) []string {
	if strings.TrimSpace(t.output) == "" {
		return nil
	}
	rows := strings.Split(strings.TrimRight(t.output, " \r\n"), "\n")
	rows = rows[max(len(rows)-count, 0):]
	for i, row := range rows {
		row = strings.TrimRight(row, "\r")
		row = ansi.Untab(ansi.Clean(row[strings.LastIndexByte(row, '\r')+1:]))
		rows[i] = ansi.Cut(c.theme.Muted.Paint(c.toolLead(t, "  │")+row), c.text.Width)
	}
	return rows
}
