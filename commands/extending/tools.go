package extending

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stoker/agent/app"
	"stoker/agent/config"
	"stoker/agent/ui"
	"stoker/commands"
)

func toolsCommand() commands.Command {
	return commands.Command{
		Name: "tools", Summary: "Show the model's tools, or choose the full or the lean set", Run: tools,
		Help:   "The lean set is `read`, `edit`, `write` and `bash`, for small models: no skills and no MCP tools. The choice persists.",
		Params: []commands.Param{{Name: "set", Optional: true, Values: []string{"full", "lean"}}},
	}
}

func tools(ctx context.Context, c *commands.Call) error {
	if c.Has("set") {
		if err := c.Config.Persist(config.Everywhere, "tools", c.Arg("set")); err != nil {
			return err
		}
		c.Refresh()
	}
	settings := c.Config.Get()
	var table ui.Table
	for _, tool := range c.NewTurn(c.Front).Tools(ctx) {
		if tool.Unlisted {
			tool.Name += " (on demand)"
		}
		table.Rows = append(table.Rows, []string{tool.Name, summary(tool.Description)})
	}
	table.Title = fmt.Sprintf("The %s set, in mode %s: %s", settings.Tools, settings.Mode, ui.Count(len(table.Rows), "tool"))
	c.Front.Emit(table)
	if len(settings.Disabled.Tools) > 0 {
		c.Print("Switched off in /settings: %s", strings.Join(settings.Disabled.Tools, ", "))
	}
	return nil
}

func settingsCommand() commands.Command {
	names := []commands.Param{{Name: "name", Many: true, Question: "Which tool or skill?", Complete: func(ctx context.Context, a *app.App, word string) (items []commands.Completion) {
		for _, s := range switches(ctx, a, ui.Listener(nil)) {
			items = append(items, commands.Completion{Text: s.id, Detail: s.about})
		}
		return commands.Starting(word, items)
	}}}
	turn := func(on bool) func(context.Context, *commands.Call) error {
		return func(ctx context.Context, c *commands.Call) error {
			return flip(c, switches(ctx, c.App, c.Front), c.Args("name"), func(toggle) bool { return on })
		}
	}
	return commands.Command{
		Name: "settings", Summary: "Switch single tools and skills on or off", Run: pick,
		Help: "Bare, it offers a picker. The choices persist. For all other settings, see `/config`.",
		Subs: []commands.Command{
			{Name: "list", Summary: "Show what is on and off", Run: listSwitches},
			{Name: "on", Summary: "Switch these on; a skill is `NAME` or `skill:NAME`", Params: names, Run: turn(true)},
			{Name: "off", Summary: "Switch these off", Params: names, Run: turn(false)},
		},
	}
}

// A toggle is a tool or a skill that can be switched.
type toggle struct {
	id, name, about string
	skill, on       bool
}

func switches(ctx context.Context, a *app.App, front ui.Frontend) (list []toggle) {
	off := a.Config.Get().Disabled.Tools
	turn := a.NewTurn(front)
	turn.Mode = config.Ask // plan mode would hide some
	for _, tool := range turn.AllTools(ctx) {
		list = append(list, toggle{id: tool.Name, name: tool.Name, about: summary(tool.Description), on: !slices.Contains(off, tool.Name)})
	}
	for _, name := range off {
		if !slices.ContainsFunc(list, func(s toggle) bool { return s.name == name }) {
			list = append(list, toggle{id: name, name: name, about: "Not on offer now"})
		}
	}
	for _, s := range library(a).Skills() {
		if s.Problem == "" {
			list = append(list, toggle{id: qualified(s), name: s.Name, about: summary(s.Description), skill: true, on: !s.Off})
		}
	}
	return list
}

func listSwitches(ctx context.Context, c *commands.Call) error {
	var table ui.Table
	for _, s := range switches(ctx, c.App, c.Front) {
		table.Rows = append(table.Rows, []string{ui.OnOff(s.on), s.id, s.about})
	}
	c.Front.Emit(table)
	c.Print("/settings on NAME and /settings off NAME switch them.")
	return nil
}

func pick(ctx context.Context, c *commands.Call) error {
	if !c.Front.Attended() {
		return listSwitches(ctx, c)
	}
	list := switches(ctx, c.App, c.Front)
	question := ui.Question{Message: "Choose the tools and skills to switch: those that are on go off, and those that are off go on.", Multiple: true}
	for _, s := range list {
		question.Options = append(question.Options, ui.Option{ID: s.id, Label: fmt.Sprintf("%s (%s)", s.id, ui.OnOff(s.on))})
	}
	answer, err := c.Front.Ask(ctx, question)
	if err != nil && !errors.Is(err, ui.ErrNoAnswer) {
		return err
	}
	if len(answer.Chosen) == 0 {
		c.Print("Nothing changed.")
		return nil
	}
	return flip(c, list, answer.Chosen, func(s toggle) bool { return !s.on })
}

// flip gives each named toggle the state that on returns, all or none.
func flip(c *commands.Call, list []toggle, names []string, on func(toggle) bool) error {
	disabled := c.Config.Get().Disabled
	off := map[bool][]string{false: slices.Clone(disabled.Tools), true: slices.Clone(disabled.Skills)}
	var chosen []toggle
	for _, name := range names {
		at := slices.IndexFunc(list, func(s toggle) bool { return s.id == name || s.name == name })
		if at < 0 {
			var ids []string
			for _, s := range list {
				ids = append(ids, s.id)
			}
			return app.Misuse("there is no tool or skill %q; did you mean %s? /settings list shows them all", name, config.Nearest(name, ids))
		}
		s := list[at]
		s.on = on(s)
		if off[s.skill] = slices.DeleteFunc(off[s.skill], func(name string) bool { return name == s.name }); !s.on {
			off[s.skill] = append(off[s.skill], s.name)
		}
		chosen = append(chosen, s)
	}
	values := map[string]any{}
	for _, s := range chosen {
		values[s.key()] = append([]string{}, off[s.skill]...) // an empty list, unlike none, overrides the user's file
	}
	if err := c.Config.PersistAll(config.Everywhere, values); err != nil {
		return err
	}
	c.Refresh()
	c.App.Front.Emit(ui.Request{Action: ui.Reload})
	for _, s := range chosen {
		fields := c.Config.Fields()
		field := fields[slices.IndexFunc(fields, func(f config.Field) bool { return f.Key == s.key() })]
		if slices.Contains(field.Value.([]string), s.name) == s.on {
			return fmt.Errorf("%s stays %s here, as %s is set in %s; change it there", s.id, ui.OnOff(!s.on), field.Key, field.Source)
		}
		c.Print("%s is %s.", s.id, ui.OnOff(s.on))
	}
	return nil
}

// key returns the setting that lists those of its kind that are off.
func (s toggle) key() string {
	if s.skill {
		return "disabled.skills"
	}
	return "disabled.tools"
}
