package steering

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/harness"
	"stoker/agent/llm"
	"stoker/agent/session"
	"stoker/agent/ui"
	"stoker/commands"
)

func harnessCommands() []commands.Command {
	section := commands.Param{Name: "section", Complete: func(_ context.Context, a *app.App, word string) []commands.Completion {
		return commands.Starting(word, commands.Completions(names(a.Sections())...))
	}}
	reminded := section
	reminded.Optional = true
	topic := []commands.Param{{Name: "topic", Optional: true, Complete: func(ctx context.Context, a *app.App, word string) []commands.Completion {
		return commands.Starting(word, commands.Completions(append(names(harness.Briefing(ctx, a.Agent.NewTurn(a.Front))), "list")...))
	}}}
	return []commands.Command{
		{
			Name: "harness", Summary: "Shape the system prompt, the events and the reminders", Run: listSections,
			Help: "Sections are the named parts of the system prompt. A file `harness/NAME.md` in the settings folder replaces that section, or adds one.",
			Subs: []commands.Command{
				{Name: "list", Summary: "List the sections", Run: listSections},
				{Name: "enable", Summary: "Put a section back", Params: []commands.Param{section}, Run: switchSection(true)},
				{Name: "disable", Summary: "Leave a section out", Params: []commands.Param{section}, Run: switchSection(false)},
				eventsCommand(),
				{Name: "preset", Summary: "List the bundles of thresholds, or apply one", Params: []commands.Param{presetParam(true)}, Run: usePreset},
				{
					Name: "reminders", Summary: "Repeat a section, or `instruct:TOPIC`, on every prompt and tool result",
					Params: append([]commands.Param{reminded}, onOff()...), Run: remind,
				},
			},
		},
		{Name: "instruct", Summary: "Put a briefing on stoker into the history", Help: "`list` names the topics.", Params: topic, Needs: commands.Idle, Run: instruct},
		{Name: "instruct!", Summary: "Send the briefing as a turn", Params: topic, Needs: commands.Idle, Run: instructNow},
	}
}

func names(sections []agent.Section) []string {
	var all []string
	for _, s := range sections {
		all = append(all, s.Name)
	}
	return all
}

func unknown(kind, name string, known []string) error {
	return app.Misuse("there is no %s %q; there are: %s", kind, name, strings.Join(known, ", "))
}

// member persists a list with or without a name.
func member(c *commands.Call, key string, list []string, name string, in bool) error {
	list = slices.DeleteFunc(append([]string{}, list...), func(item string) bool { return item == name })
	if in {
		list = append(list, name)
	}
	defer c.Refresh()
	return persist(c, key, list)
}

func listSections(_ context.Context, c *commands.Call) error {
	table := ui.Table{Columns: []string{"section", "state", "bytes", "text"}}
	for _, s := range c.Sections() {
		state := "enabled"
		if s.Off {
			state = "disabled"
		}
		table.Rows = append(table.Rows, []string{s.Name, state, fmt.Sprint(len(s.Text)), ui.OneLine(s.Text, 50)})
	}
	c.Front.Emit(table)
	return nil
}

func switchSection(on bool) func(context.Context, *commands.Call) error {
	return func(ctx context.Context, c *commands.Call) error {
		name := c.Arg("section")
		if known := names(c.Sections()); !slices.Contains(known, name) {
			return unknown("section", name, known)
		}
		if err := member(c, "harness.disabled", c.Config.Get().Harness.Disabled, name, !on); err != nil {
			return err
		}
		return listSections(ctx, c)
	}
}

func remind(ctx context.Context, c *commands.Call) error {
	known := names(harness.Remindable(ctx, c.Agent.NewTurn(c.Front)))
	if name := c.Arg("section"); name != "" && name != "list" {
		if !slices.Contains(known, name) {
			name = harness.TopicPrefix + name
		}
		if !slices.Contains(known, name) {
			return unknown("section", c.Arg("section"), known)
		}
		if err := member(c, "harness.reminders", c.Config.Get().Harness.Reminders, name, c.Arg("state") != "off"); err != nil {
			return err
		}
		known = []string{name}
	}
	var table ui.Table
	for _, name := range known {
		table.Rows = append(table.Rows, []string{name, ui.OnOff(slices.Contains(c.Config.Get().Harness.Reminders, name))})
	}
	c.Front.Emit(table)
	return nil
}

// briefing returns the text on the chosen topic, or none once it has listed the topics.
func briefing(ctx context.Context, c *commands.Call, turn *agent.Turn) (string, error) {
	topics, wanted := harness.Briefing(ctx, turn), c.Arg("topic")
	if wanted == "list" {
		c.Print("%s", strings.Join(names(topics), "\n"))
		return "", nil
	}
	var text strings.Builder
	for _, topic := range topics {
		if wanted == "" || wanted == topic.Name {
			fmt.Fprintf(&text, "## %s\n%s\n\n", topic.Name, topic.Text)
		}
	}
	if text.Len() == 0 {
		return "", unknown("topic", wanted, names(topics))
	}
	return "A briefing on stoker, the agent that you drive.\n\n" + text.String(), nil
}

func instruct(ctx context.Context, c *commands.Call) error {
	turn := c.NewTurn(c.Front)
	text, err := briefing(ctx, c, turn)
	if text == "" {
		return err
	}
	c.Markdown(text)
	if err := turn.Add(agent.Prompt{Typed: c.Line, Text: text}); err != nil {
		return err
	}
	return turn.Log.Append(session.Entry{Message: &llm.Message{Role: llm.Assistant, Text: "Understood."}})
}

func instructNow(ctx context.Context, c *commands.Call) error {
	turn := c.NewTurn(c.Front)
	text, err := briefing(ctx, c, turn)
	if text == "" {
		return err
	}
	return turn.Run(ctx, agent.Prompt{Typed: c.Line, Text: text + "Acknowledge this in one line.", Final: true})
}
