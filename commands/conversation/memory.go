package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"stoker/agent"
	"stoker/agent/memory"
	"stoker/agent/ui"
	"stoker/commands"
)

func memoryCommands() []commands.Command {
	return []commands.Command{
		{
			Name: "remember", Summary: "Keep a note that the model gets at every start", Params: rest("note"), Run: remember,
			Help: "Notes are in the project's `.stoker/memory.json`, so a team can share them.",
		},
		{Name: "memories", Summary: "List the notes", Run: listNotes},
		{Name: "forget", Summary: "Remove a note by its number, or an entry of the model's by its key", Params: rest("number"), Run: forget},
		{Name: "memory", Summary: "List the notes and the entries that the model has saved", Run: listMemory, Subs: []commands.Command{
			{Name: "list", Summary: "List them all", Run: listMemory},
			{Name: "search", Summary: "List those that hold these words", Params: rest("query"), Run: listMemory},
			{Name: "show", Summary: "Show one in full, with its links", Params: rest("key"), Run: showMemory},
		}},
	}
}

func remember(_ context.Context, c *commands.Call) error {
	number, err := agent.Find[*memory.Memory](c.Agent).Notes.Save(memory.Entry{Text: c.Arg("note")})
	if err == nil {
		c.Refresh()
		c.Print("Remembered as note %d.", number)
	}
	return err
}

func listNotes(_ context.Context, c *commands.Call) error {
	notes, err := agent.Find[*memory.Memory](c.Agent).Notes.List()
	for i, note := range notes {
		c.Print("%d. %s", i+1, note.Text)
	}
	if c.Data = notes; err == nil && len(notes) == 0 {
		c.Print("There are no notes; /remember NOTE adds one.")
	}
	return err
}

func forget(_ context.Context, c *commands.Call) error {
	m, given := agent.Find[*memory.Memory](c.Agent), c.Arg("number")
	shelf := m.Entries
	wanted, err := strconv.Atoi(given)
	if err == nil {
		shelf = m.Notes
	}
	gone, err := shelf.Remove(func(number int, e memory.Entry) bool { return number == wanted || e.Key == given })
	if errors.Is(err, memory.ErrUnknown) {
		return fmt.Errorf("%w as %s; /memory lists them", err, given)
	}
	if err == nil {
		c.Refresh()
		c.Print("Forgot: %s", gone)
	}
	return err
}

// remembered returns the notes, keyed by their numbers, and then the model's entries, newest first.
func remembered(c *commands.Call) ([]memory.Entry, error) {
	m := agent.Find[*memory.Memory](c.Agent)
	notes, unreadable := m.Notes.List()
	for i := range notes {
		notes[i].Key, notes[i].Type = strconv.Itoa(i+1), "note"
	}
	entries, err := m.Entries.List()
	slices.Reverse(entries)
	return append(notes, entries...), errors.Join(unreadable, err)
}

func listMemory(_ context.Context, c *commands.Call) error {
	all, err := remembered(c)
	if err != nil {
		return err
	}
	table := ui.Table{Columns: []string{"key", "type", "value"}}
	for _, e := range all {
		if e.Matches(c.Arg("query")) {
			table.Rows = append(table.Rows, []string{e.Key, e.Type, ui.OneLine(e.Text, 100)})
		}
	}
	if table.Rows == nil {
		c.Print("No memories found.")
	} else {
		c.Front.Emit(table)
	}
	return nil
}

func showMemory(_ context.Context, c *commands.Call) error {
	all, err := remembered(c)
	if err != nil {
		return err
	}
	key := c.Arg("key")
	i := slices.IndexFunc(all, func(e memory.Entry) bool { return e.Key == key })
	if i < 0 {
		return fmt.Errorf("%w as %s; /memory lists them", memory.ErrUnknown, key)
	}
	e := all[i]
	rows := [][]string{{"key", e.Key}, {"type", e.Type}, {"created", e.Created.Local().Format(time.DateTime)}}
	if !e.Updated.IsZero() {
		rows = append(rows, []string{"updated", e.Updated.Local().Format(time.DateTime)})
	}
	if e.Links != nil {
		rows = append(rows, []string{"links to", strings.Join(e.Links, ", ")})
	}
	for _, other := range all {
		if slices.Contains(other.Links, key) {
			rows = append(rows, []string{"linked from", other.Key})
		}
	}
	c.Data = e
	c.Front.Emit(ui.Table{Rows: rows})
	c.Print("%s", e.Text)
	return nil
}
