package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"

	"stoker/agent/app"
	"stoker/agent/session"
	"stoker/agent/ui"
	"stoker/commands"
)

const defaultExport = "stoker-session.jsonl"

func sessionCommands() []commands.Command {
	which := []commands.Param{{Name: "session", Question: "Which session (name, number or id)?", Complete: completeSession}}
	return []commands.Command{
		{Name: "save", Summary: "Export the session to one file", Help: "The default is `" + defaultExport + "`.", Params: optional("path"), Run: export},
		{Name: "load", Summary: "Import an exported session", Params: optional("path"), Needs: commands.Idle, Run: importFile},
		{
			Name: "session", Summary: "List and manage this folder's sessions", Run: listSessions,
			Help: "Sessions are saved as they happen. Only `delete` destroys a turn.",
			Subs: []commands.Command{
				{Name: "list", Summary: "List them, newest first", Run: listSessions},
				{Name: "new", Summary: "Start another", Needs: commands.Idle, Run: newSession},
				{Name: "save", Summary: "Give this one a name", Params: optional("name"), Run: nameSession},
				{Name: "load", Summary: "Go on with another", Params: which, Needs: commands.Idle, Run: loadSession},
				{Name: "fork", Summary: "Go on in a copy of one, also if another process has it open", Params: which, Needs: commands.Idle, Run: forkSession},
				{Name: "delete", Summary: "Destroy one", Params: which, Needs: commands.Idle, Run: deleteSession},
				{Name: "checkpoint", Summary: "Bookmark this point", Params: optional("name"), Needs: commands.Idle, Run: mark},
				{Name: "goto", Summary: "Go to a bookmark, or to an id from `branches` or `/history`", Params: markParam(), Flags: filesFlag(), Needs: commands.Idle, Run: jump},
				{Name: "branches", Summary: "List this session's branches", Run: branches},
				{Name: "import", Summary: "The same as `/load`", Params: optional("path"), Needs: commands.Idle, Run: importFile},
			},
		},
	}
}

func completeSession(_ context.Context, a *app.App, word string) []commands.Completion {
	infos, _ := a.Sessions().List(50) // nothing to complete
	var items []commands.Completion
	for _, info := range infos[:min(len(infos), 50)] {
		items = append(items, commands.Completion{Text: cmp.Or(info.Name, info.ID), Detail: info.Title})
	}
	return commands.Starting(word, items)
}

func listSessions(_ context.Context, c *commands.Call) error {
	infos, err := c.Sessions().List(math.MaxInt)
	if err != nil {
		return err
	}
	if c.Data = infos; len(infos) == 0 {
		c.Print("This folder has no sessions yet.")
		return nil
	}
	table := ui.Table{Columns: []string{"#", "id", "name", "changed", "title"}}
	for i, info := range infos {
		number := strconv.Itoa(i + 1)
		if info.ID == c.Log().ID() {
			number += "*"
		}
		table.Rows = append(table.Rows, []string{number, info.ID, info.Name, info.Time.Format("2006-01-02 15:04"), info.Title})
	}
	c.Front.Emit(table)
	return nil
}

func switched(c *commands.Call) {
	c.Front.Emit(ui.Request{Action: ui.Redraw})
	c.Print("Now in session %s, at %s.", c.Log().ID(), countMessages(c.Log().Path()))
}

func newSession(_ context.Context, c *commands.Call) error {
	c.Switch(c.Front, c.Sessions().New(), 0)
	switched(c)
	return nil
}

func nameSession(_ context.Context, c *commands.Call) error {
	log := c.Log()
	if _, err := c.Sessions().Find(log.ID()); err != nil {
		return errors.New("this session is empty, so there is nothing to save yet")
	}
	if c.Has("name") {
		if err := c.Sessions().SetName(log.ID(), c.Arg("name")); err != nil {
			return err
		}
	}
	c.Print("Saved. Go on with it by --resume %s.", commands.Quote(cmp.Or(c.Arg("name"), log.ID())))
	return nil
}

func loadSession(ctx context.Context, c *commands.Call) error { return resume(ctx, c, false) }

func forkSession(ctx context.Context, c *commands.Call) error { return resume(ctx, c, true) }

func resume(ctx context.Context, c *commands.Call, fork bool) error {
	ref := c.Arg("session")
	var err error
	if _, unknown := c.Sessions().Find(ref); unknown != nil && !fork && marks(c.Log())[ref] != nil {
		return c.Invoke(ctx, "/jump "+commands.Quote(ref))
	}
	if err = c.Resume(ctx, c.Front, ref, fork); err == nil {
		switched(c)
	}
	return err
}

func deleteSession(_ context.Context, c *commands.Call) error {
	id, err := c.Sessions().Find(c.Arg("session"))
	if err != nil {
		return err
	}
	if id == c.Log().ID() {
		c.Switch(c.Front, c.Sessions().New(), 0)
		c.Front.Emit(ui.Request{Action: ui.Redraw})
	}
	if err := c.Sessions().Delete(id); err != nil {
		return err
	}
	c.Print("Deleted session %s.", id)
	return nil
}

func export(ctx context.Context, c *commands.Call) error {
	data, err := c.Log().Export()
	if err != nil {
		return err
	}
	out, err := c.Output(ctx, c.Front, cmp.Or(c.Arg("path"), defaultExport))
	if err == nil {
		err = out.Write(ctx, string(data))
	}
	if err == nil {
		c.Print("Saved %s to %s.", countMessages(c.Log().Path()), c.Workspace.Name(out.Path))
	}
	return err
}

func importFile(_ context.Context, c *commands.Call) error {
	name := cmp.Or(c.Arg("path"), defaultExport)
	text, err := c.Workspace.Read(c.Workspace.Abs(name))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; /save writes one, and /session load opens a stored session", name)
	}
	var log *session.Log
	damaged := 0
	if err == nil {
		log, damaged, err = c.Sessions().Import(name, []byte(text))
	}
	if err == nil {
		c.Switch(c.Front, log, damaged)
		switched(c)
	}
	return err
}
