package conversation

import (
	"context"
	"crypto/rand"
	_ "embed"
	"strings"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/session"
	"stoker/agent/subagent"
	"stoker/agent/ui"
	"stoker/commands"
)

var (
	//go:embed plan.md
	planPrompt string
	//go:embed ask.md
	askPrompt string
)

func turnCommands() []commands.Command {
	const needs = commands.Idle | commands.Model
	return []commands.Command{
		{Name: "plan", Summary: "Make a plan with read-only tools", Help: `Say "go ahead" to have it carried out.`, Params: rest("task"), Needs: needs, Run: plan},
		{Name: "ask", Summary: "Research a question; nothing is edited or run, whatever the mode", Params: rest("question"), Needs: needs, Run: ask},
		{
			Name: "spawn", Summary: "Give a task to a sub-agent with a fresh context", Params: rest("task"), Needs: needs, Run: spawn,
			Help: "It has the same permissions. Its summary joins the conversation, and its cost the total.",
		},
		{Name: "todo", Aliases: []string{"todos"}, Summary: "Show the task list", Run: showTodos, Subs: []commands.Command{
			{Name: "write", Summary: "Write it to `TODO.md`, or to another file", Params: optional("path"), Run: writeTodos},
			{Name: "clear", Summary: "Empty it", Run: func(_ context.Context, c *commands.Call) error { return c.SetTodos(nil) }},
		}},
	}
}

func readOnly(ctx context.Context, c *commands.Call, text string) error {
	turn := c.NewTurn(c.Front)
	turn.ReadOnly = true
	return turn.Run(ctx, c.Prompt(text))
}

func ask(ctx context.Context, c *commands.Call) error {
	return readOnly(ctx, c, askPrompt+c.Arg("question"))
}

func plan(ctx context.Context, c *commands.Call) error {
	err := readOnly(ctx, c, planPrompt+c.Arg("task"))
	if err == nil {
		ui.Notify(c.Front, ui.Info, `Say "go ahead" to carry the plan out, or say what to change.`)
	}
	return err
}

func spawn(ctx context.Context, c *commands.Call) error {
	turn, id, task := c.NewTurn(c.Front), rand.Text(), c.Arg("task")
	c.Front.Emit(ui.Prompt{Text: c.Line})
	c.Front.Emit(ui.ToolStart{ID: id, Name: "sub_agent", Summary: ui.OneLine(task, 200)})
	summary, err := subagent.Run(ctx, turn, id, task)
	c.Front.Emit(ui.ToolEnd{ID: id, Failed: err != nil, Summary: ui.OneLine(summary, 200)})
	if err != nil {
		return err
	}
	c.Markdown(summary)
	if err := turn.Add(agent.Prompt{Typed: c.Line, Text: "Have a sub-agent do this, and report: " + task}); err != nil {
		return err
	}
	return turn.Log.Append(session.Entry{Message: &llm.Message{Role: llm.Assistant, Text: summary}})
}

func checklist(todos []ui.Todo) string {
	var list strings.Builder
	for _, todo := range todos {
		box, note := "- [ ] ", ""
		switch todo.State {
		case "done":
			box = "- [x] "
		case "active", "failed":
			note = " (" + todo.State + ")"
		}
		list.WriteString(box + todo.Text + note + "\n")
	}
	return list.String()
}

func showTodos(_ context.Context, c *commands.Call) error {
	if c.Data = c.Todos(); len(c.Todos()) == 0 {
		c.Print("The task list is empty.")
	} else {
		c.Markdown(checklist(c.Todos()))
	}
	return nil
}

func writeTodos(ctx context.Context, c *commands.Call) error {
	name := "TODO.md"
	if c.Has("path") {
		name = c.Arg("path")
	}
	out, err := c.Output(ctx, c.Front, name)
	if err == nil {
		err = out.Write(ctx, "# To do\n\n"+checklist(c.Todos()))
	}
	if err == nil {
		c.Print("Wrote %s.", name)
	}
	return err
}
