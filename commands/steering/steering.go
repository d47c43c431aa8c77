// Package steering has the commands that steer the loop: goals, judges, refinement, limits and the harness.
package steering

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/config"
	"stoker/agent/goal"
	"stoker/agent/handshake"
	"stoker/agent/turo"
	"stoker/agent/ui"
	"stoker/commands"
)

// Group returns the commands.
func Group() commands.Group {
	return commands.Group{Name: "Steering", Commands: slices.Concat([]commands.Command{
		goalCommand(), judgesCommand(),
		{
			Name: "refine", Summary: "Have one call rewrite each prompt", Params: onOff(), Run: toggle("Refinement", "steering.refine"),
			Help: "The rewrite is shown. On any failure your own words are used.",
		},
		efficiencyCommand(),
	}, harnessCommands(), []commands.Command{
		{
			Name: "handshake", Summary: "Have the model prove that it can call tools", Run: toggle("The handshake", "steering.handshake"),
			Help: "The model has five tries at a call that carries a fresh code: at once, and after each switch, resume or compaction. None enters the history.",
			Subs: []commands.Command{
				{Name: "on", Summary: "Switch it on, and check now", Needs: commands.Model, Run: shakeHands},
				{Name: "off", Summary: "Switch it off", Run: setTo("The handshake", "steering.handshake", false)},
			},
		},
		turoCommand(),
	})}
}

func onOff() []commands.Param {
	return []commands.Param{{Name: "state", Optional: true, Values: []string{"on", "off"}}}
}

func setting(c *commands.Call, key string) config.Field {
	fields := c.Config.Fields()
	return fields[slices.IndexFunc(fields, func(f config.Field) bool { return f.Key == key })]
}

func persist(c *commands.Call, key string, value any) error {
	return c.Config.Persist(config.Everywhere, key, value)
}

// toggle returns a Run that shows a switch, after it has set it to the parameter "state" if that is given.
func toggle(label, key string) func(context.Context, *commands.Call) error {
	return func(ctx context.Context, c *commands.Call) error {
		if c.Has("state") {
			return setTo(label, key, c.Arg("state") == "on")(ctx, c)
		}
		c.Print("%s is %s.", label, ui.OnOff(setting(c, key).Value == true))
		return nil
	}
}

func setTo(label, key string, on bool) func(context.Context, *commands.Call) error {
	return func(_ context.Context, c *commands.Call) error {
		err := persist(c, key, on)
		if err == nil {
			c.Print("%s is %s.", label, ui.OnOff(on))
		}
		return err
	}
}

func shakeHands(ctx context.Context, c *commands.Call) error {
	if err := setTo("The handshake", "steering.handshake", true)(ctx, c); err != nil {
		return err
	}
	return agent.Find[*handshake.Check](c.Agent).Verify(ctx, c.Agent.NewTurn(c.Front))
}

func goalCommand() commands.Command {
	const label, key = "Planning a goal for each prompt", "steering.goal"
	return commands.Command{
		Name: "goal", Summary: "Split prompts into tasks, and work through them", Run: showGoal,
		Help: "A task ends complete with evidence, or failed, within 25 steps. After three fruitless steps it is restated, then its failing tools are " +
			"withdrawn, and then it fails. The tasks are the todo list, and survive a restart.",
		Subs: []commands.Command{
			{Name: "on", Summary: "Plan a goal for each prompt", Run: setTo(label, key, true)},
			{Name: "off", Summary: "Stop that, and drop the goal", Run: func(ctx context.Context, c *commands.Call) error {
				return errors.Join(goal.Clear(c.Agent), setTo(label, key, false)(ctx, c))
			}},
			{
				Name: "new", Summary: "Replace the goal with a new plan, which the next prompt starts", Needs: commands.Idle | commands.Model,
				Params: []commands.Param{{Name: "text", Question: "What is the goal?", Rest: true}},
				Run: func(ctx context.Context, c *commands.Call) error {
					return thenShowGoal(ctx, c, goal.Plan(ctx, c.NewTurn(c.Front), c.Arg("text")))
				},
			},
			{Name: "skip", Summary: "Give up the open task", Run: func(ctx context.Context, c *commands.Call) error {
				return thenShowGoal(ctx, c, goal.End(c.Agent, c.Front, "failed", "skipped by the user"))
			}},
			{Name: "clear", Summary: "Drop the goal", Run: func(ctx context.Context, c *commands.Call) error { return thenShowGoal(ctx, c, goal.Clear(c.Agent)) }},
		},
	}
}

func thenShowGoal(ctx context.Context, c *commands.Call, err error) error {
	if err != nil {
		return err
	}
	return showGoal(ctx, c)
}

func showGoal(_ context.Context, c *commands.Call) error {
	g, tasks, cursor := goal.Current(c.Agent)
	if g.Text == "" {
		c.Print("There is no goal. Planning one for each prompt is %s.", ui.OnOff(c.Config.Get().Steering.Goal))
		return nil
	}
	table := ui.Table{Title: "Goal: " + ui.OneLine(g.Text, 200)}
	for i, task := range tasks {
		row := []string{fmt.Sprint(i + 1), task.State, task.Text, ""}
		if i < len(g.Evidence) {
			row[3] = g.Evidence[i]
		}
		table.Rows = append(table.Rows, row)
	}
	if c.Front.Emit(table); cursor >= 0 {
		c.Print("The next prompt, such as \"go\", works on task %d.", cursor+1)
	}
	return nil
}

func judgesCommand() commands.Command {
	name := commands.Param{Name: "name", Complete: func(_ context.Context, a *app.App, word string) []commands.Completion {
		return commands.Starting(word, commands.Completions(slices.Sorted(maps.Keys(a.Config.Get().Steering.Judges))...))
	}}
	return commands.Command{
		Name: "judges", Summary: "Have read-only judges review each turn's result", Run: showJudges,
		Help: "Judges run side by side. A rejection causes a revision, two at most. A judge that errs is reported, and never counts as an approval.",
		Subs: []commands.Command{
			{Name: "add", Summary: "Add a judge", Params: []commands.Param{{Name: "name"}, {Name: "criteria", Rest: true}}, Run: addJudge},
			{Name: "remove", Summary: "Remove one", Params: []commands.Param{name}, Run: func(ctx context.Context, c *commands.Call) error {
				return removeJudges(ctx, c, map[string]any{}, c.Arg("name"))
			}},
			{Name: "auto", Summary: "Have the model write one to three for each turn", Params: onOff(), Run: func(ctx context.Context, c *commands.Call) error {
				return setTo("Writing judges for each turn", "steering.auto_judges", c.Arg("state") != "off")(ctx, c)
			}},
			{Name: "off", Aliases: []string{"clear"}, Summary: "Remove them all; `clear` does the same", Run: func(ctx context.Context, c *commands.Call) error {
				return removeJudges(ctx, c, map[string]any{"steering.auto_judges": false}, slices.Collect(maps.Keys(c.Config.Get().Steering.Judges))...)
			}},
		},
	}
}

func addJudge(ctx context.Context, c *commands.Call) error {
	if name := c.Arg("name"); name == "" || strings.Contains(name, ".") {
		return app.Misuse("a judge needs a name without a dot")
	}
	if err := persist(c, "steering.judges."+c.Arg("name"), c.Arg("criteria")); err != nil {
		return err
	}
	return showJudges(ctx, c)
}

func removeJudges(ctx context.Context, c *commands.Call, values map[string]any, names ...string) error {
	for _, name := range names {
		if c.Config.Get().Steering.Judges[name] == "" {
			return fmt.Errorf("there is no judge %q; /judges lists them", name)
		}
		values["steering.judges."+name] = nil
	}
	if err := c.Config.PersistAll(config.Everywhere, values); err != nil {
		return err
	}
	for _, name := range names {
		if c.Config.Get().Steering.Judges[name] != "" {
			return fmt.Errorf("the judge %q is set in %s; remove it there", name, setting(c, "steering.judges."+name).Source)
		}
	}
	return showJudges(ctx, c)
}

func showJudges(_ context.Context, c *commands.Call) error {
	s := c.Config.Get().Steering
	for _, name := range slices.Sorted(maps.Keys(s.Judges)) {
		c.Print("%s: %s", name, s.Judges[name])
	}
	c.Print("%s; auto is %s.", ui.Count(len(s.Judges), "judge"), ui.OnOff(s.AutoJudges))
	return nil
}

func turoCommand() commands.Command {
	set := func(key string, value any) func(context.Context, *commands.Call) error {
		return func(ctx context.Context, c *commands.Call) error {
			if key == "on" && value == true && !turo.Installed() {
				return errors.New("turo is not on PATH; install it from github.com/kdeps/turo")
			}
			if err := persist(c, "turo."+key, value); err != nil {
				return err
			}
			return showTuro(ctx, c)
		}
	}
	command := commands.Command{
		Name: "turo", Summary: "Shorten prose with the outside turo program", Run: showTuro,
		Help: "It applies to prompts and fetched pages. Code and paths stay whole, and the original stays unless the result is shorter.",
		Subs: []commands.Command{{Name: "on", Summary: "Switch it on", Run: set("on", true)}, {Name: "off", Summary: "Switch it off", Run: set("on", false)}},
	}
	for _, level := range []string{"lite", "full", "ultra"} {
		command.Subs = append(command.Subs, commands.Command{Name: level, Summary: "Use turo's level " + level, Run: set("level", level)})
	}
	for _, stage := range []string{"filler", "synonyms", "gloss", "defmatch", "arrows"} {
		command.Subs = append(command.Subs, commands.Command{
			Name: stage, Summary: "Switch that stage of turo", Params: onOff(), Run: toggle("The stage "+stage, "turo."+stage),
		})
	}
	return command
}

func showTuro(_ context.Context, c *commands.Call) error {
	table := ui.Table{Title: "turo is " + ui.OnOff(c.Config.Get().Turo.On) + "."}
	for _, f := range c.Config.Fields() {
		if name, ok := strings.CutPrefix(f.Key, "turo."); ok && name != "on" {
			table.Rows = append(table.Rows, []string{name, shown(f.Value)})
		}
	}
	if c.Front.Emit(table); !turo.Installed() {
		c.Print("turo is not on PATH; install it from github.com/kdeps/turo.")
	}
	return nil
}

func shown(value any) string {
	if on, ok := value.(bool); ok {
		return ui.OnOff(on)
	}
	return fmt.Sprint(value)
}
