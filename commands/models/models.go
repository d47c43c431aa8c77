// Package models has the commands that choose a model and show what it is sent and what it costs.
package models

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"stoker/agent/config"
	"stoker/agent/llm/providers"
	"stoker/agent/ui"
	"stoker/commands"
	"stoker/commands/steering"
)

// Group returns the commands.
func Group() commands.Group {
	name := commands.Param{Name: "name", Optional: true, Complete: completeModel}
	return commands.Group{Name: "Models", Commands: []commands.Command{
		{
			Name: "model", Summary: "Show or switch the model, keeping the conversation", CLI: true,
			Help: "NAME is `PROVIDER/MODEL`, a model of the current provider, a downloaded model, or the path of a `.gguf` or `.llamafile`. " +
				"The switch holds for this session; `stoker model NAME` and `/model default NAME` also set the model that stoker starts with.",
			Params: []commands.Param{name}, Run: model,
			Subs: []commands.Command{
				{
					Name: "list", Summary: "List the providers with their status, and the models that can be used",
					Help:   "With a FILTER, list the matching models of every provider.",
					Params: []commands.Param{{Name: "filter", Optional: true}}, Run: list,
				},
				{
					Name: "default", Summary: "Show or set the model that stoker starts with", Help: "`/model default none` forgets the choice.",
					Params: []commands.Param{name}, Run: defaultModel,
				},
				{Name: "setup", Summary: "Get a working model, step by step", Run: setUp},
				{
					Name: "recent", Summary: "Show or clear the last five choices",
					Params: []commands.Param{{Name: "action", Optional: true, Values: []string{"clear"}}}, Run: recent,
				},
				{
					Name: "name", Summary: "Show or set how the status line names the model", Help: "`auto` leaves it to the theme. The choice persists.",
					Params: []commands.Param{{Name: "style", Optional: true, Values: []string{"show", "hide", "abbreviate", "auto"}}}, Run: nameStyle,
				},
				steering.ToolCommand(),
				serverCommands(),
				hubCommands(),
			},
		},
		{
			Name: "provider", Summary: "Show the providers, or switch to one's default model",
			Params: []commands.Param{{Name: "name", Optional: true, Complete: completeProvider}}, Run: provider,
		},
		{
			Name: "think", Aliases: []string{"thinking"}, Summary: "Show or set how long the model reasons",
			Help: "The level becomes the nearest effort or token budget that the model takes. With `auto` the model decides. The choice persists.",
			Params: []commands.Param{{
				Name: "level", Optional: true, Values: []string{"off", "minimal", "low", "medium", "high", "xhigh", "auto"},
			}}, Run: think,
		},
		{
			Name: "cost", Summary: "Show the session's tokens and what they cost",
			Help: "A cost is the provider's own figure where it gives one, and otherwise comes from the catalogue or from `[models]` in the settings.",
			Run:  cost,
		},
		{
			Name: "prompt", Summary: "Show the last request to the model", Help: "`raw` gives the JSON as it was sent. Both leave out the content of secret files.",
			Params: []commands.Param{{Name: "form", Optional: true, Values: []string{"raw"}}}, Run: prompt,
		},
		loginCommand(),
		{Name: "doctor", Summary: "Show what is set up, what is missing, and the next step", CLI: true, Needs: commands.Anytime, Run: doctor},
	}}
}

func model(ctx context.Context, c *commands.Call) error {
	switch {
	case c.Has("name") && c.CLI:
		return defaultModel(ctx, c)
	case c.Has("name"):
		return switchTo(ctx, c, resolve(ctx, c, c.Arg("name")))
	case c.CLI:
		return list(ctx, c)
	}
	client, err := c.Client(ctx)
	if errors.Is(err, providers.ErrNotSetUp) {
		c.Print("%v.", err)
		return nil
	} else if err != nil {
		return err
	}
	c.Data = client.Model()
	c.Front.Emit(ui.Table{Rows: append([][]string{
		{"model", client.Name()},
		{"reached by", client.Where()},
		{"window", client.Window()},
		{"price", price(client.Price())},
	}, recentRows(c)...)})
	return nil
}

// resolve returns the options for a name, which is read in the light of the current provider.
func resolve(ctx context.Context, c *commands.Call, name string) providers.Options {
	o := c.ModelOptions()
	if o.Provider == "" {
		if client, err := c.Client(ctx); err == nil {
			o.Provider = client.Options().Provider
		}
	}
	return o.Switch(name)
}

func switchTo(ctx context.Context, c *commands.Call, o providers.Options) error {
	client, err := providers.Open(ctx, o)
	if err != nil {
		return err
	}
	if err := c.SwitchModel(ctx, c.Front, client); err != nil {
		return err
	}
	model := client.Model()
	c.Data = model
	c.Print("Switched to %s, with a window of %d tokens. The conversation is kept.", client.Name(), model.Window)
	return nil
}

func defaultModel(ctx context.Context, c *commands.Call) error {
	switch name := c.Arg("name"); name {
	case "":
	case "none":
		if err := c.Config.Persist(config.Everywhere, "default_model", nil); err != nil {
			return err
		}
	default:
		return setDefault(ctx, c, resolve(ctx, c, name))
	}
	if model, ok := providers.Peek(c.StartOptions()); ok {
		c.Print("stoker starts with %s.", model)
	} else {
		c.Print("No default is set: stoker takes the first provider whose key is in the environment, or else a local server.")
	}
	return nil
}

// setDefault also takes a model whose key is missing now, as it may be there at the next start.
func setDefault(ctx context.Context, c *commands.Call, o providers.Options) error {
	client, err := providers.Open(ctx, o)
	if err == nil {
		o = client.Options()
	} else if errors.Is(err, providers.ErrNotSetUp) && o.Provider != "" && o.Model != "" {
		ui.Notify(c.Front, ui.Warning, "%v", err)
	} else {
		return err
	}
	name := o.Provider + "/" + o.Model
	if err := errors.Join(c.Config.Persist(config.Everywhere, "default_model", name), c.RememberModel(name)); err != nil {
		return err
	}
	c.Print("The default model is %s.", name)
	if start := c.StartOptions(); start.Provider != o.Provider || start.Model != o.Model {
		ui.Notify(c.Front, ui.Warning, "Here a flag, a variable, the editor or the project names another model, and that wins: /config shows which.")
	}
	return nil
}

func recent(_ context.Context, c *commands.Call) error {
	if c.Has("action") {
		if err := c.RememberModel(""); err != nil {
			return err
		}
	}
	c.Data = c.RecentModels()
	c.Print("%s", cmp.Or(strings.Join(c.RecentModels(), "\n"), "There are no recent models."))
	return nil
}

func recentRows(c *commands.Call) (rows [][]string) {
	for _, name := range c.RecentModels() {
		rows = append(rows, []string{"recent", name})
	}
	return rows
}

func nameStyle(_ context.Context, c *commands.Call) error {
	if c.Has("style") {
		if err := c.Config.Persist(config.Everywhere, "model_name", c.Arg("style")); err != nil {
			return err
		}
	}
	c.Print("The model's name in the status line: %s", cmp.Or(c.Config.Get().ModelName, "auto"))
	return nil
}

func provider(ctx context.Context, c *commands.Call) error {
	if !c.Has("name") {
		current := "none"
		if client, err := c.Client(ctx); err == nil {
			current = client.Options().Provider
		}
		c.Print("Provider: %s\n", current)
		c.Front.Emit(providerTable(c.ModelOptions().Survey(ctx)))
		return nil
	}
	start := c.StartOptions()
	entry, err := start.Entry(c.Arg("name"))
	if err != nil {
		return err
	}
	if entry.Name == start.Provider && entry.Model == "" {
		return switchTo(ctx, c, start) // it has no default but the model in the settings
	}
	return switchTo(ctx, c, start.For(entry.Name, ""))
}

func think(ctx context.Context, c *commands.Call) error {
	if c.Has("level") {
		if err := c.Config.Persist(config.Everywhere, "thinking", c.Arg("level")); err != nil {
			return err
		}
	}
	level := c.Config.Get().Thinking
	text := "Thinking: " + cmp.Or(level, "the model's default")
	if client, err := c.Client(ctx); err == nil {
		text += ". " + client.Thinking(level)
	}
	c.Print("%s.", text)
	return nil
}
