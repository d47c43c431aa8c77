package memory

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"stoker/agent"
)

//go:embed memory.md
var page string

type toolArgs struct {
	Action, Key, Value, Type string
	Links                    []string
}

func (m *Memory) prepare(_ context.Context, t *agent.Turn, args toolArgs) (agent.Action, error) {
	args.Value = t.Agent.Policy.Redact(args.Value)
	return agent.Action{Summary: args.Action + " " + args.Key, Do: func(context.Context, agent.Job) (agent.Result, error) {
		text, err := m.perform(args)
		return agent.Result{Text: text}, err
	}}, nil
}

func (m *Memory) perform(args toolArgs) (string, error) {
	key := strings.TrimSpace(args.Key)
	switch {
	case args.Action == "search":
		return m.search(key)
	case key == "":
		return "", errors.New("the key is empty; give a short name")
	case args.Action == "save":
		_, err := m.Entries.Save(Entry{Key: key, Type: cmp.Or(args.Type, "fact"), Text: args.Value, Links: args.Links})
		return "Saved.", err
	case args.Action == "delete":
		_, err := m.Entries.Remove(func(_ int, e Entry) bool { return e.Key == key })
		return "Deleted.", err
	}
	return "", errors.New("the action must be save, search or delete")
}

// search returns the matches, and the entries that they link to.
func (m *Memory) search(query string) (string, error) {
	notes, unreadable := m.Notes.List()
	entries, err := m.Entries.List()
	var lines, linked []string
	for _, e := range append(notes, entries...) {
		if e.Matches(query) {
			lines, linked = append(lines, e.String()), append(linked, e.Links...)
		}
	}
	for _, e := range entries {
		if slices.Contains(linked, e.Key) && !e.Matches(query) {
			lines = append(lines, e.String())
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "Nothing matches."), errors.Join(unreadable, err)
}
