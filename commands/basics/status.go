package basics

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/config"
	"stoker/agent/git"
	"stoker/agent/mcp"
	"stoker/agent/ui"
	"stoker/commands"
)

func status(ctx context.Context, c *commands.Call) error {
	c.FindModel(ctx)
	s := c.Status()
	c.Data = s
	rows := [][]string{
		{"model", cmp.Or(s.Model, "none; /model setup walks you to one")},
		{"mode", s.Mode},
		{"folder", strings.Join(c.Workspace.Roots(), ", ")},
		{"session", s.Session},
		{"context", fmt.Sprintf("%s of %s tokens", ui.Tokens(s.Context), ui.Tokens(s.Window))},
		{"tokens", fmt.Sprintf("%s in, %s out", ui.Tokens(s.Usage.Tokens()-s.Usage.Output), ui.Tokens(s.Usage.Output))},
	}
	if repo, err := git.Open(ctx, c.Workspace.Procs, c.Root()); err == nil {
		if where, err := repo.Where(ctx); err == nil {
			rows = slices.Insert(rows, 3, []string{"branch", where})
		}
	}
	if s.Busy {
		rows = append(rows, []string{"turn", "running"})
	}
	if len(s.Badges) > 0 {
		rows = append(rows, []string{"on", strings.Join(s.Badges, ", ")})
	}
	for _, server := range agent.Find[*mcp.Servers](c.Agent).List() {
		rows = append(rows, []string{"mcp", server.Name + ": " + server.Summary()})
	}
	for _, todo := range s.Todos {
		rows = append(rows, []string{"todo", "[" + todo.State + "] " + todo.Text})
	}
	c.Front.Emit(ui.Table{Rows: rows})
	return nil
}

func showConfig(_ context.Context, c *commands.Call) error {
	table := ui.Table{Columns: []string{"setting", "value", "source"}}
	for _, f := range c.Config.Fields() {
		value := fmt.Sprint(f.Value)
		switch given := reflect.ValueOf(f.Value); {
		case given.Kind() != reflect.Bool && given.Kind() != reflect.Int && given.IsZero():
			value = "-"
		case f.Secret:
			value = "********"
		}
		table.Rows = append(table.Rows, []string{f.Key, value, f.Source})
	}
	c.Front.Emit(table)
	if withheld := c.Config.Withheld(); len(withheld) > 0 {
		c.Print("\nNot in force until you /trust this project's %s: %s", config.ProjectFile, strings.Join(withheld, ", "))
	}
	return nil
}
