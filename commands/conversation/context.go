package conversation

import (
	"context"
	"fmt"
	"strings"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/compact"
	"stoker/agent/config"
	"stoker/agent/instructions"
	"stoker/agent/llm"
	"stoker/agent/session"
	"stoker/agent/ui"
	"stoker/commands"
)

func contextCommands() []commands.Command {
	return []commands.Command{
		{
			Name: "clear", Summary: "Start afresh; the old conversation stays loadable", Needs: commands.Idle, Run: clearConversation,
			Flags: []commands.Flag{{Name: "summary", Help: "print a summary first"}},
		},
		{
			Name: "compact", Summary: "Summarise older turns, and say what is still in context", Needs: commands.Idle, Run: compactNow,
			Help:  "This also happens by itself, before any step that would fill 80% of the window.",
			Flags: []commands.Flag{{Name: "preview", Help: "change nothing, and call no model"}},
		},
		{Name: "tokens", Summary: "Show how full the context is, and the session's totals", Run: tokens},
		{
			Name: "context", Summary: "Show the instruction files and the window, or set the window", Params: optional("size"), Run: showContext,
			Help: "A size such as `32k` persists. `auto` goes back to the model's own.",
		},
		{Name: "history", Summary: "List the conversation, a line per message", Run: history},
		{Name: "search", Summary: "Find messages, without regard to case", Params: rest("query"), Run: history},
	}
}

func window(ctx context.Context, c *commands.Call) int {
	const unknown = 128 << 10
	if model, ok := c.FindModel(ctx); ok {
		return model.Window
	}
	return unknown
}

func clearConversation(ctx context.Context, c *commands.Call) error {
	log := c.Log()
	if len(log.Context().Messages) == 0 {
		c.Front.Emit(ui.Request{Action: ui.Redraw}) // an editor's chat may still show the output of commands
		c.Print("The conversation is empty already.")
		return nil
	}
	summary := ""
	if c.Has("summary") {
		summary = compact.Summary(ctx, c.NewTurn(c.Front), window(ctx, c))
	}
	name := freeName(log, "cleared")
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := log.Append(session.Entry{Kind: session.KindMark, Shown: name}); err != nil {
		return err
	}
	if err := moveTo(c, 0); err != nil {
		return err
	}
	if summary != "" {
		c.Markdown(summary)
	}
	c.Print("Cleared. /jump %s brings the old conversation back.", name)
	return nil
}

func compactNow(ctx context.Context, c *commands.Call) error {
	report, err := compact.Now(ctx, c.NewTurn(c.Front), window(ctx, c), c.Has("preview"))
	if err == nil {
		c.Print("%s", report)
	}
	return err
}

func tokens(ctx context.Context, c *commands.Call) error {
	const cells, warnAbove = 20, 75
	size := window(ctx, c)
	s := c.Status()
	percent := s.Context * 100 / size
	full := min(percent*cells/100, cells)
	c.Data = s
	c.Front.Emit(ui.Table{Rows: [][]string{
		{"context", fmt.Sprintf("%s%s %d%%", strings.Repeat("█", full), strings.Repeat("░", cells-full), percent)},
		{"in use", fmt.Sprintf("%s of %s tokens, %s", ui.Tokens(s.Context), ui.Tokens(size), ui.Count(len(c.Log().Context().Messages), "message"))},
		{"input", ui.Tokens(s.Usage.Input)},
		{"output", ui.Tokens(s.Usage.Output)},
		{"cache read", ui.Tokens(s.Usage.CacheRead)},
		{"cache write", ui.Tokens(s.Usage.CacheWrite)},
		{"cost", ui.Cost(s.Usage)},
	}})
	if percent > warnAbove {
		c.Print("Warning: the context is getting full. /compact or /clear makes room.")
	}
	return nil
}

func showContext(ctx context.Context, c *commands.Call) error {
	if c.Has("size") {
		var size any = c.Arg("size")
		if size == "auto" {
			size = nil
		} else if err := config.Check("/context", map[string]any{"context_window": size}); err != nil {
			return app.Misuse("%w", err)
		}
		if err := c.Config.Persist(config.Everywhere, "context_window", size); err != nil {
			return err
		}
	} else {
		places := ui.Places{Title: "Instruction files: none; /init writes one."}
		for _, file := range agent.Find[*instructions.Files](c.Agent).Loaded() {
			places.Title = "Instruction files:"
			places.Places = append(places.Places, ui.Place{Path: file.Path, Name: c.Workspace.Name(file.Path), Text: ui.Count(len(file.Text), "byte")})
		}
		c.Front.Emit(places)
	}
	c.Print("Window: %d tokens.", window(ctx, c))
	return nil
}

func history(ctx context.Context, c *commands.Call) error {
	query := strings.ToLower(c.Arg("query"))
	var table ui.Table
	for _, e := range c.Log().Path() {
		if e.Message == nil {
			continue
		}
		text := wording(e)
		if query != "" {
			if text = matchingLine(text+"\n"+e.Message.Text, query); text == "" {
				continue
			}
		}
		table.Rows = append(table.Rows, []string{fmt.Sprint(e.ID), string(e.Message.Role), ui.OneLine(strings.Join(strings.Fields(text[:min(len(text), 2000)]), " "), 100)})
	}
	if query == "" {
		c.Data = c.History()
		c.FindModel(ctx) // a chat is being opened, and its status line should name a server that is running
	}
	switch {
	case table.Rows != nil:
		c.Front.Emit(table)
	case query == "":
		c.Print("The conversation is empty.")
	default:
		c.Print("No message matches.")
	}
	return nil
}

func wording(e *session.Entry) string {
	if e.IsPrompt() {
		return e.Shown
	}
	text := e.Message.Text
	if e.Message.Role == llm.Assistant {
		for _, call := range e.Message.Calls {
			text += "\n" + call.Name + " " + call.Args
		}
	}
	return text
}

// matchingLine returns the first line that holds a query, from shortly before the match.
func matchingLine(text, query string) string {
	const lead = 30
	for line := range strings.Lines(text) {
		if before, _, found := strings.Cut(strings.ToLower(line), query); found {
			if skip := len([]rune(before)) - lead; skip > 0 {
				return "…" + string([]rune(line)[skip:])
			}
			return line
		}
	}
	return ""
}
