package models

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stoker/agent/app"
	"stoker/agent/llm/catalog"
	"stoker/agent/llm/providers"
	"stoker/agent/ui"
	"stoker/commands"
)

func providerTable(all []providers.Status) ui.Table {
	table := ui.Table{Columns: []string{"provider", "default model", "status"}}
	for _, s := range all {
		first, status := "-", s.Detail
		if len(s.Models) > 0 {
			first = s.Models[0]
		}
		if s.Ready {
			status = "ready: " + status
		}
		table.Rows = append(table.Rows, []string{s.Name, first, status})
	}
	return table
}

func list(ctx context.Context, c *commands.Call) error {
	const most = 40 // of one provider, unless there is a filter
	filter, current := strings.ToLower(c.Arg("filter")), ""
	if client, err := c.Client(ctx); err == nil {
		current = client.Name()
	}
	all := c.ModelOptions().Survey(ctx)
	table := ui.Table{Columns: []string{"model", "window", "$ a million in/out", "note"}}
	var names []string
	add := func(name, note string) {
		if !strings.Contains(strings.ToLower(name), filter) || slices.Contains(names, name) {
			return
		}
		provider, model, _ := strings.Cut(name, "/")
		row := []string{name, "-", "-", note}
		if m, ok := catalog.Find(provider, model); ok {
			if row[1] = ui.Tokens(m.Window); m.Price != nil {
				row[2] = fmt.Sprintf("%g/%g", m.Price.Input, m.Price.Output)
			}
		}
		names, table.Rows = append(names, name), append(table.Rows, row)
	}
	if current != "" {
		add(current, "in use")
	}
	for _, name := range c.RecentModels() {
		add(name, "recent")
	}
	for _, s := range all {
		for i, model := range s.Models {
			switch {
			case s.Ready && (i < most || filter != ""):
				add(s.Name+"/"+model, "")
			case filter != "":
				add(s.Name+"/"+model, s.Detail)
			case s.Ready && i == most:
				table.Rows = append(table.Rows, []string{s.Name + "/...", "", "", fmt.Sprintf("%d more: /model list %s", len(s.Models)-most, s.Name)})
			}
		}
	}
	c.Data = names
	switch {
	case len(names) > 0:
		c.Front.Emit(table)
	case filter != "":
		c.Print("No known model matches %q. /model PROVIDER/NAME takes any name.", filter)
	default:
		c.Print("No model is ready. /model setup walks you to one.")
	}
	if filter == "" {
		c.Print("")
		c.Front.Emit(providerTable(all))
	}
	return nil
}

func completeModel(ctx context.Context, a *app.App, word string) (found []commands.Completion) {
	add := func(name, detail string) {
		if strings.Contains(strings.ToLower(name), strings.ToLower(word)) &&
			!slices.ContainsFunc(found, func(c commands.Completion) bool { return c.Text == commands.Quote(name) }) {
			found = append(found, commands.Completion{Text: commands.Quote(name), Detail: detail})
		}
	}
	for _, name := range a.RecentModels() {
		add(name, "recent")
	}
	for _, s := range a.ModelOptions().Survey(ctx) {
		for _, model := range s.Models {
			if s.Ready || strings.HasPrefix(word, s.Name) {
				add(s.Name+"/"+model, s.Detail)
			}
		}
	}
	return found
}

func completeProvider(_ context.Context, a *app.App, word string) (found []commands.Completion) {
	for _, e := range a.StartOptions().Entries() {
		if strings.HasPrefix(e.Name, word) {
			found = append(found, commands.Completion{Text: e.Name, Detail: e.Model})
		}
	}
	return found
}
