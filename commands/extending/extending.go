// Package extending has the commands for MCP servers, skills, prompt templates and the model's tool set.
package extending

import (
	"context"
	"slices"
	"strings"

	"stoker/agent/mcp"
	"stoker/agent/skills"
	"stoker/agent/ui"
	"stoker/commands"
)

// Group returns the fixed commands.
func Group() commands.Group {
	return commands.Group{Name: "Extending", Commands: []commands.Command{
		mcpCommand(), skillsCommand(), promptsCommand(), toolsCommand(), settingsCommand(),
		{
			Name: "reload", Summary: "Read the settings, instructions, skills and templates again", Needs: commands.Idle, Run: reload,
			Help: "MCP servers whose settings have changed, and those that have failed, start again.",
		},
	}}
}

// Skills returns a command for each skill.
func Skills() commands.Group {
	return commands.Group{Name: "Skills", Dynamic: skillCommands, Absent: whyAbsent}
}

// Templates returns a command for each prompt template.
func Templates() commands.Group { return commands.Group{Name: "Templates", Dynamic: templateCommands} }

// Prompts returns a command for each prompt of an MCP server.
func Prompts() commands.Group {
	return commands.Group{Name: "MCP prompts", Dynamic: serverPrompts, Await: awaitPrompt}
}

func reload(_ context.Context, c *commands.Call) error {
	if err := c.Config.Reload(); err != nil {
		return err
	}
	c.Refresh()
	list := servers(c.App).List()
	for _, s := range list {
		if s.State == mcp.Failed {
			if err := servers(c.App).Restart(s.Name); err != nil {
				return err
			}
		}
	}
	c.App.Front.Emit(ui.Request{Action: ui.Reload})
	usable := func(list []skills.Skill) int {
		warnOfProblems(c, list)
		return len(slices.DeleteFunc(list, func(s skills.Skill) bool { return !s.Usable() }))
	}
	c.Print("Reloaded: %s, %s, %s.", ui.Count(usable(library(c.App).Skills()), "skill"),
		ui.Count(usable(library(c.App).Templates()), "template"), ui.Count(len(list), "MCP server"))
	return nil
}

// summary makes a description fit a list.
func summary(text string) string {
	text, _, _ = strings.Cut(strings.Join(strings.Fields(text), " "), ". ")
	return strings.TrimSuffix(ui.OneLine(text, 100), ".")
}
