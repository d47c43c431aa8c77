package steering

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"stoker/agent/app"
	"stoker/agent/config"
	"stoker/agent/ui"
	"stoker/commands"
)

//go:embed presets.toml
var builtInPresets string

// A threshold is a setting as /model tool, /harness events and /efficiency name it. One with an action is an event.
type threshold struct{ name, key, action string }

func toolThresholds() []threshold {
	return []threshold{
		{"rounds", "max_tool_rounds", ""},
		{"retries", "limits.retries", ""},
		{"retry-delay", "limits.retry_delay", ""},
		{"compact-percent", "limits.compact_percent", "compact"},
		{"compact-threshold", "limits.compact_threshold", "compact"},
		{"history-turns", "limits.history_turns", ""},
		{"history-tokens", "limits.history_tokens", ""},
		{"stall-timeout", "limits.stall_timeout", ""},
		{"autokill", "limits.autokill", ""},
		{"tool-result", "limits.tool_result", "truncate"},
		{"memory", "limits.memory", "truncate"},
		{"identical-calls", "limits.identical_calls", "force an answer"},
		{"web-limit", "limits.web", "cap"},
		{"bash-limit", "limits.bash", "cap"},
		{"file-limit", "limits.file", "cap"},
		{"code-limit", "limits.code", "cap"},
	}
}

func events() []threshold {
	return slices.DeleteFunc(toolThresholds(), func(t threshold) bool { return t.action == "" })
}

func efficiencyThresholds() []threshold {
	var all []threshold
	for _, name := range []string{"reads", "actions", "stops", "tighten", "web", "bash", "file", "code"} {
		all = append(all, threshold{name: name, key: "efficiency." + name})
	}
	return all
}

func nameParam(among []threshold) commands.Param {
	param := commands.Param{Name: "key"}
	for _, t := range among {
		param.Values = append(param.Values, t.name)
	}
	return param
}

func chosen(c *commands.Call, among []threshold) threshold {
	return among[slices.IndexFunc(among, func(t threshold) bool { return t.name == c.Arg("key") })]
}

func list(c *commands.Call, title string, among []threshold) error {
	table := ui.Table{Title: title}
	for _, t := range among {
		f := setting(c, t.key)
		table.Rows = append(table.Rows, []string{t.name, shown(f.Value), f.Help})
	}
	c.Front.Emit(table)
	return nil
}

func set(c *commands.Call, t threshold, value string) error {
	if _, isSwitch := setting(c, t.key).Value.(bool); value == "off" && !isSwitch {
		value = "0"
	}
	if err := persist(c, t.key, value); err != nil {
		return err
	}
	c.Refresh()
	return list(c, "", []threshold{t})
}

// ToolCommand returns the subcommand "tool" of /model.
func ToolCommand() commands.Command {
	show := func(_ context.Context, c *commands.Call) error { return list(c, "0 lifts a limit.", toolThresholds()) }
	return commands.Command{Name: "tool", Summary: "Show or set the loop's thresholds", Run: show, Subs: []commands.Command{
		{Name: "list", Summary: "Show them", Run: show},
		{
			Name: "set", Summary: "Set one; it persists, and 0 lifts a limit", Params: []commands.Param{nameParam(toolThresholds()), {Name: "value"}},
			Run: func(_ context.Context, c *commands.Call) error {
				return set(c, chosen(c, toolThresholds()), c.Arg("value"))
			},
		},
	}}
}

func efficiencyCommand() commands.Command {
	command := commands.Command{
		Name: "efficiency", Summary: "Push a model that only reads to act", Run: showEfficiency,
		Help: "Too many reads in a row withdraw the read tools until the model acts: a stop. After `stops` of them it must answer. `off` or 0 lifts a limit.",
		Subs: []commands.Command{
			{Name: "on", Summary: "Switch it on", Run: setTo("Efficiency", "efficiency.on", true)},
			{Name: "off", Summary: "Switch it off", Run: setTo("Efficiency", "efficiency.on", false)},
			{Name: "verbose", Summary: "Show what the model is told", Params: onOff(), Run: func(ctx context.Context, c *commands.Call) error {
				return setTo("Verbose", "efficiency.verbose", c.Arg("state") != "off")(ctx, c)
			}},
			{Name: "preset", Summary: "Take these limits from a preset", Params: []commands.Param{presetParam(false)}, Run: func(ctx context.Context, c *commands.Call) error {
				if err := applyPreset(c, c.Arg("name"), "efficiency."); err != nil {
					return err
				}
				return showEfficiency(ctx, c)
			}},
			{Name: "reset", Summary: "Go back to the defaults", Run: resetEfficiency},
		},
	}
	for _, t := range efficiencyThresholds() {
		command.Subs = append(command.Subs, commands.Command{
			Name: t.name, Summary: "Set that limit", Params: []commands.Param{{Name: "n"}},
			Run: func(_ context.Context, c *commands.Call) error { return set(c, t, c.Arg("n")) },
		})
	}
	return command
}

func showEfficiency(_ context.Context, c *commands.Call) error {
	e := c.Config.Get().Efficiency
	return list(c, fmt.Sprintf("Efficiency is %s; verbose is %s.", ui.OnOff(e.On), ui.OnOff(e.Verbose)), efficiencyThresholds())
}

func resetEfficiency(ctx context.Context, c *commands.Call) error {
	values := map[string]any{"efficiency.verbose": nil}
	for _, t := range efficiencyThresholds() {
		values[t.key] = nil
	}
	if err := c.Config.PersistAll(config.Everywhere, values); err != nil {
		return err
	}
	return showEfficiency(ctx, c)
}

// presets returns the built-in bundles and the user's own.
func presets(a *app.App) map[string]config.Preset {
	var all map[string]config.Preset
	if _, err := toml.Decode(builtInPresets, &all); err != nil {
		panic(err)
	}
	maps.Copy(all, a.Config.Get().Presets)
	return all
}

func presetParam(optional bool) commands.Param {
	return commands.Param{Name: "name", Optional: optional, Complete: func(_ context.Context, a *app.App, word string) []commands.Completion {
		return commands.Starting(word, commands.Completions(slices.Sorted(maps.Keys(presets(a)))...))
	}}
}

// applyPreset persists those of a preset's settings whose keys have the prefix.
func applyPreset(c *commands.Call, name, prefix string) error {
	all := presets(c.App)
	p, ok := all[name]
	if !ok {
		return app.Misuse("there is no preset %q; there are: %s", name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	values := map[string]any{}
	for table, bundle := range map[string]map[string]config.Tokens{"limits.": p.Limits, "efficiency.": p.Efficiency} {
		for key, value := range bundle {
			if strings.HasPrefix(table, prefix) {
				values[table+key] = int(value)
			}
		}
	}
	defer c.Refresh()
	return c.Config.PersistAll(config.Everywhere, values)
}

func usePreset(ctx context.Context, c *commands.Call) error {
	if name := c.Arg("name"); name != "" && name != "list" {
		if err := applyPreset(c, name, ""); err != nil {
			return err
		}
		return showEvents(ctx, c)
	}
	var table ui.Table
	all := presets(c.App)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		table.Rows = append(table.Rows, []string{name, all[name].Description})
	}
	c.Front.Emit(table)
	return nil
}

func eventsCommand() commands.Command {
	which := []commands.Param{nameParam(events())}
	return commands.Command{Name: "events", Summary: "List the thresholds that set off an action", Run: showEvents, Subs: []commands.Command{
		{Name: "list", Summary: "List them", Run: showEvents},
		{Name: "enable", Summary: "Give one its threshold back", Params: which, Run: enableEvent},
		{Name: "disable", Summary: "Lift one", Params: which, Run: disableEvent},
	}}
}

func lifted(f config.Field) bool { return reflect.ValueOf(f.Value).IsZero() }

func showEvents(_ context.Context, c *commands.Call) error {
	table := ui.Table{Columns: []string{"event", "state", "threshold", "action", "what it counts"}}
	for _, event := range events() {
		f, state := setting(c, event.key), "enabled"
		if lifted(f) {
			state = "disabled"
		}
		table.Rows = append(table.Rows, []string{event.name, state, shown(f.Value), event.action, f.Help})
	}
	c.Front.Emit(table)
	return nil
}

func disableEvent(_ context.Context, c *commands.Call) error {
	event := chosen(c, events())
	if f := setting(c, event.key); !lifted(f) {
		if err := persist(c, "harness.paused."+event.name, shown(f.Value)); err != nil {
			return err
		}
	}
	return set(c, event, "0")
}

func enableEvent(_ context.Context, c *commands.Call) error {
	event := chosen(c, events())
	if !lifted(setting(c, event.key)) {
		return list(c, "", []threshold{event})
	}
	value := c.Config.Get().Harness.Paused[event.name]
	if usual, ok := presets(c.App)["balanced"].Limits[strings.TrimPrefix(event.key, "limits.")]; ok && value == "" {
		value = shown(usual)
	}
	if value == "" {
		return fmt.Errorf("%s has no threshold yet; give it one with /model tool set %[1]s VALUE", event.name)
	}
	return set(c, event, value)
}
