package conversation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/session"
	"stoker/agent/ui"
	"stoker/agent/undo"
	"stoker/commands"
)

func filesFlag() []commands.Flag {
	return []commands.Flag{{Name: "files", Help: "take back the agent's edits since then too, without a question"}}
}

func markParam() []commands.Param {
	return []commands.Param{{Name: "name", Question: "Which bookmark?", Complete: func(_ context.Context, a *app.App, word string) []commands.Completion {
		return commands.Starting(word, commands.Completions(slices.Sorted(maps.Keys(marks(a.Log())))...))
	}}}
}

func branchCommands() []commands.Command {
	return []commands.Command{
		{Name: "mark", Summary: "Bookmark this point of the conversation", Params: []commands.Param{{Name: "name"}}, Needs: commands.Idle, Run: mark},
		{
			Name: "jump", Summary: "Go back to a bookmark", Params: markParam(), Flags: filesFlag(), Needs: commands.Idle, Run: jump,
			Help: "The later turns stay on a branch: see `/session branches`. It offers to take the agent's edits back too.",
		},
		{Name: "marks", Summary: "List the bookmarks", Run: listMarks},
		{Name: "retry", Summary: "Send the last input again, on a new branch", Flags: filesFlag(), Needs: commands.Idle | commands.Model, Run: retry},
	}
}

func marks(log *session.Log) map[string]*session.Entry {
	named := map[string]*session.Entry{}
	for _, e := range log.Entries() {
		if e.Kind == session.KindMark {
			named[e.Shown] = e
		}
	}
	return named
}

func freeName(log *session.Log, stem string) string {
	taken := marks(log)
	for n := 1; ; n++ {
		if name := fmt.Sprintf("%s-%d", stem, n); taken[name] == nil {
			return name
		}
	}
}

func mark(_ context.Context, c *commands.Call) error {
	name := c.Arg("name")
	if name == "" {
		name = freeName(c.Log(), "checkpoint")
	}
	if err := c.Log().Append(session.Entry{Kind: session.KindMark, Shown: name}); err != nil {
		return err
	}
	c.Print("Marked %s, at %s.", name, countMessages(c.Log().Path()))
	return nil
}

func countMessages(path []*session.Entry) string {
	return ui.Count(len(slices.DeleteFunc(path, func(e *session.Entry) bool { return e.Message == nil })), "message")
}

func lastPrompt(path []*session.Entry) *session.Entry {
	for _, e := range slices.Backward(path) {
		if e.IsPrompt() {
			return e
		}
	}
	return nil
}

func describePoint(log *session.Log, name string, id int) []string {
	path, title := log.PathTo(id), ""
	if prompt := lastPrompt(path); prompt != nil {
		title = ui.OneLine(prompt.Shown, 60)
	}
	return []string{name, countMessages(path), title}
}

func listMarks(_ context.Context, c *commands.Call) error {
	var table ui.Table
	for _, e := range slices.SortedFunc(maps.Values(marks(c.Log())), func(a, b *session.Entry) int { return a.ID - b.ID }) {
		table.Rows = append(table.Rows, describePoint(c.Log(), e.Shown, e.ID))
	}
	if table.Rows == nil {
		c.Print("There are no bookmarks; /mark NAME sets one.")
	} else {
		c.Front.Emit(table)
	}
	return nil
}

// branches lists the last message of each line of conversation.
func branches(_ context.Context, c *commands.Call) error {
	log := c.Log()
	lastMessage, tips := map[int]int{}, map[int]bool{}
	for _, e := range log.Entries() {
		if lastMessage[e.ID] = lastMessage[e.Parent]; e.Message != nil {
			delete(tips, lastMessage[e.Parent])
			lastMessage[e.ID], tips[e.ID] = e.ID, true
		}
	}
	current := lastMessage[log.Leaf()]
	tips[current] = true
	table := ui.Table{Title: "/session goto ID switches to a branch."}
	for _, id := range slices.Sorted(maps.Keys(tips)) {
		row := describePoint(log, fmt.Sprint(id), id)
		if id == current {
			row[0] += " (current)"
		}
		table.Rows = append(table.Rows, row)
	}
	c.Front.Emit(table)
	return nil
}

func findPoint(log *session.Log, name string) (*session.Entry, error) {
	named := marks(log)
	if e := named[name]; e != nil {
		return e, nil
	}
	id, _ := strconv.Atoi(name) // no entry has the ID 0
	if i := slices.IndexFunc(log.Entries(), func(e *session.Entry) bool { return e.ID == id }); i >= 0 {
		return log.Entries()[i], nil
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("there is no bookmark %q; /mark NAME sets one", name)
	}
	return nil, fmt.Errorf("there is no bookmark %q; there are: %s", name, strings.Join(slices.Sorted(maps.Keys(named)), ", "))
}

func jump(ctx context.Context, c *commands.Call) error {
	target, err := findPoint(c.Log(), c.Arg("name"))
	if err != nil {
		return err
	}
	if slices.Contains(c.Log().Path(), target) {
		if err := offerFiles(ctx, c, target); err != nil {
			return err
		}
	}
	if err := moveTo(c, target.ID); err != nil {
		return err
	}
	c.Print("Jumped to %s, at %s. The other turns stay on a branch: /session branches.", c.Arg("name"), countMessages(c.Log().Path()))
	return nil
}

func moveTo(c *commands.Call, id int) error {
	if err := c.Log().Jump(id); err != nil {
		return err
	}
	c.Refresh()
	c.Front.Emit(ui.Request{Action: ui.Redraw})
	return nil
}

// offerFiles takes back the agent's edits since an entry, if the user wants that.
func offerFiles(ctx context.Context, c *commands.Call, since *session.Entry) error {
	edits := agent.Find[*undo.History](c.Agent)
	records, err := edits.Since(since.Time)
	if err != nil || len(records) == 0 {
		return err
	}
	if !c.Has("files") {
		set, err := edits.Opposite(records)
		answer := ui.Answer{}
		if err == nil && c.Front.Attended() {
			answer, _ = c.Front.Ask(ctx, ui.Question{ // no answer means no
				Message: "Take the files back too?", Options: ui.YesNo(""), Files: ui.Diffs(set, c.Workspace.Name), Whole: true,
			})
		}
		if !answer.Agreed() {
			ui.Notify(c.Front, ui.Info, "The files keep the agent's later edits; /undo %d takes them back.", len(records))
			return ctx.Err()
		}
	}
	_, err = takeBack(ctx, c, records)
	return err
}

func retry(ctx context.Context, c *commands.Call) error {
	last := lastPrompt(c.Log().Path())
	if last == nil {
		return errors.New("there is nothing to retry yet; send a prompt first")
	}
	if err := offerFiles(ctx, c, last); err != nil {
		return err
	}
	if err := moveTo(c, last.Parent); err != nil {
		return err
	}
	if last.Attached == nil || c.Table.IsCommand(last.Shown) {
		return c.Invoke(ctx, last.Shown)
	}
	// What was attached goes again as it was, since the selection may be gone.
	return c.NewTurn(c.Front).Run(ctx, agent.Prompt{
		Typed: last.Shown, Text: last.Message.Text, Images: last.Message.Images,
		Attached: last.Attached, Seen: last.Seen, Secret: last.Stored != nil, Final: true,
	})
}
