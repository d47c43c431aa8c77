package consent

import (
	"context"
	"fmt"
	"strings"

	"stoker/agent/app"
	"stoker/agent/config"
	"stoker/agent/ui"
	"stoker/commands"
)

type mode struct {
	name   config.Mode
	allows string
}

func modes() []mode {
	return []mode{
		{config.Plan, "reading and read-only commands; nothing is changed"},
		{config.Ask, "reading and read-only commands; edits and other commands ask"},
		{config.AcceptEdits, "edits within the project too; other commands ask"},
		{config.WorkspaceWrite, "edits, and any command within a sandbox"},
		{config.Auto, "everything but denied commands and reading secret files"},
	}
}

func permissionCommand() commands.Command {
	return commands.Command{
		Name: "permission", Summary: "Show or set what runs without a question", Run: permission,
		Help: "The modes are `plan`, `ask`, `accept-edits`, `workspace-write` and `auto`. Your choice is kept for this project alone; `auto` lasts until stoker ends.",
		Params: []commands.Param{{Name: "mode", Optional: true, Complete: func(_ context.Context, _ *app.App, word string) (items []commands.Completion) {
			for _, m := range modes() {
				items = append(items, commands.Completion{Text: string(m.name), Detail: m.allows})
			}
			return commands.Starting(word, items)
		}}},
		Subs: []commands.Command{{
			Name: "forget", Summary: `Take back a rule that "always" stored`, Run: forget,
			Params: []commands.Param{{Name: "rule", Rest: true, Question: "Forget which rule?"}},
		}},
	}
}

func permission(ctx context.Context, c *commands.Call) error {
	kept := ""
	if c.Has("mode") {
		var err error
		if kept, err = setMode(c); err != nil {
			return err
		}
		c.Announce()
	}
	settings := c.Config.Get()
	for _, m := range modes() {
		if m.name == settings.Mode {
			c.Print("The mode is %s%s. It allows %s.", m.name, kept, m.allows)
		}
	}
	if settings.Mode == config.WorkspaceWrite {
		if _, err := c.Policy.Sandbox(ctx); err != nil {
			c.Print("Commands will ask, as there is no sandbox: %v.", err)
		}
	}
	if !c.Has("mode") {
		showRules(c, settings)
	}
	return nil
}

// setMode returns how long the mode lasts.
func setMode(c *commands.Call) (string, error) {
	var chosen config.Mode
	_ = chosen.UnmarshalText([]byte(strings.ToLower(c.Arg("mode")))) // it takes any word
	if err := config.Check("/permission", map[string]any{"mode": string(chosen)}); err != nil {
		return "", app.Misuse("%v", err)
	}
	if chosen == config.Auto {
		return ", until stoker ends", c.Config.Set("mode", string(chosen))
	}
	return " for this project", c.Config.Persist(config.ThisProject, "mode", string(chosen))
}

func showRules(c *commands.Call, s *config.Settings) {
	table := ui.Table{Columns: []string{"list", "rule"}}
	add := func(list string, rules []string) {
		for _, rule := range rules {
			table.Rows = append(table.Rows, []string{list, rule})
		}
	}
	add("permissions.allow", s.Permissions.Allow)
	add("permissions.deny", s.Permissions.Deny)
	add("permissions.secret", s.Permissions.Secret)
	add("permissions.not_secret", s.Permissions.NotSecret)
	add("sandbox.outside", s.Sandbox.Outside)
	add("sandbox.writable", s.Sandbox.Writable)
	if table.Rows != nil {
		c.Front.Emit(table)
	}
}

func forget(_ context.Context, c *commands.Call) error {
	rule, forgotten := strings.TrimSpace(c.Arg("rule")), false
	for _, list := range []string{"permissions.allow", "sandbox.outside"} {
		found, err := c.Config.Remove(config.ThisProject, list, rule)
		if err != nil {
			return err
		}
		if found {
			c.Print("Removed `%s` from %s.", rule, list)
			forgotten = true
		}
	}
	if !forgotten {
		return fmt.Errorf("no rule `%s` was stored for this project; /permission lists the rules, and those from a settings file are changed there", rule)
	}
	return nil
}

func autocontextCommand() commands.Command {
	return commands.Command{
		Name: "autocontext", Summary: "Offer to include the files and commands that a prompt quotes",
		Help: "When a prompt has a file's name or a read-only command in quotes or `$(...)`, one question offers to add their text. " +
			"It is on by default, and applies only where someone can answer.",
		Params: []commands.Param{{Name: "state", Optional: true, Values: []string{"on", "off"}}},
		Run: func(_ context.Context, c *commands.Call) error {
			if c.Has("state") {
				if err := c.Config.Persist(config.Everywhere, "autocontext", c.Arg("state") == "on"); err != nil {
					return err
				}
			}
			c.Print("Autocontext is %s.", ui.OnOff(c.Config.Get().Autocontext))
			return nil
		},
	}
}
