// Package terminal has the commands for the clipboard, the draft and the terminal's look.
package terminal

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"time"

	"stoker/agent/app"
	"stoker/agent/change"
	"stoker/agent/config"
	"stoker/agent/llm"
	"stoker/agent/proc"
	"stoker/agent/theme"
	"stoker/agent/ui"
	"stoker/commands"
)

// Group returns the commands.
func Group() commands.Group {
	return commands.Group{Name: "Basics", Commands: []commands.Command{
		{Name: "copy", Summary: "Copy the last answer to the clipboard", Run: copyAnswer},
		{
			Name: "editor", Summary: "Write the next prompt in your editor (Ctrl+G)", Run: editDraft,
			Params: []commands.Param{{Name: "text", Optional: true, Rest: true}},
		},
		{
			Name: "theme", Summary: "Show, list or set the terminal's theme", Run: chooseTheme,
			Help:   "The choice persists. A file `themes/NAME.toml` beside your `config.toml` adds a theme.",
			Params: []commands.Param{{Name: "name", Optional: true, Complete: completeTheme}},
		},
	}}
}

func copyAnswer(ctx context.Context, c *commands.Call) error {
	for _, entry := range slices.Backward(c.Log().Path()) {
		m := entry.Message
		if m == nil || m.Role != llm.Assistant || strings.TrimSpace(m.Text) == "" {
			continue
		}
		c.Front.Emit(ui.Request{Action: ui.Copy, Text: m.Text})
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		size := ui.Count(change.Lines(m.Text), "line")
		for _, argv := range clipboardTools(c.Config.Getenv) {
			if c.Workspace.Procs.Attached(ctx, proc.Cmd{Argv: argv, Stdin: strings.NewReader(m.Text)}) == nil {
				c.Print("Copied the last answer (%s).", size)
				return nil
			}
		}
		c.Print("Asked your terminal or editor to copy the last answer (%s).", size)
		return nil
	}
	return errors.New("there is no answer to copy yet")
}

func clipboardTools(getenv func(string) string) [][]string {
	switch {
	case runtime.GOOS == "darwin":
		return [][]string{{"pbcopy"}}
	case runtime.GOOS == "windows":
		return [][]string{{"powershell", "-NoProfile", "-Command", "[Console]::InputEncoding = [Text.Encoding]::UTF8; Set-Clipboard ([Console]::In.ReadToEnd())"}}
	case getenv("WAYLAND_DISPLAY") != "" || getenv("DISPLAY") != "":
		return [][]string{{"wl-copy"}, {"xclip", "-selection", "clipboard"}, {"xsel", "--clipboard", "--input"}}
	}
	return nil
}

func editDraft(_ context.Context, c *commands.Call) error {
	c.Front.Emit(ui.Request{Action: ui.EditDraft, Text: c.Arg("text")})
	return nil
}

func completeTheme(_ context.Context, a *app.App, word string) []commands.Completion {
	return commands.Starting(word, commands.Completions(slices.Concat(theme.Builtin(), theme.Custom(a.Config.Dir), []string{"list"})...))
}

func chooseTheme(_ context.Context, c *commands.Call) error {
	switch name := c.Arg("name"); name {
	case "", "list":
		c.Print("Theme: %s", c.Config.Get().Theme)
		c.Print("Built in: %s", strings.Join(theme.Builtin(), ", "))
		if custom := theme.Custom(c.Config.Dir); custom != nil {
			c.Print("Yours: %s", strings.Join(custom, ", "))
		} else {
			c.Print("Yours: none in %s", theme.Folder(c.Config.Dir))
		}
	default:
		if _, err := theme.Load(c.Config.Dir, name); err != nil {
			return err
		}
		if err := c.Config.Persist(config.Everywhere, "theme", name); err != nil {
			return err
		}
		c.Print("Theme: %s", name)
	}
	return nil
}
