package extending

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/skills"
	"stoker/agent/ui"
	"stoker/commands"
)

const homes = "under the project's `.stoker/`, `.agents/` or `.claude/`, your config folder, `~/.agents/` or `~/.claude/`"

func library(a *app.App) *skills.Library { return agent.Find[*skills.Library](a.Agent) }

func skillsCommand() commands.Command {
	return commands.Command{
		Name: "skills", Summary: "List the skills",
		Help: "A skill is a file `skills/NAME/SKILL.md` " + homes + ". Run one as `/NAME [ARGS]`. " +
			"The model gets each one's name and description, and loads the rest when a task fits.",
		Run: func(_ context.Context, c *commands.Call) error {
			return listFiles(c, library(c.App).Skills(), "skill", filepath.Join("skills", "NAME", "SKILL.md"))
		},
	}
}

func promptsCommand() commands.Command {
	return commands.Command{
		Name: "prompts", Summary: "List the prompt templates",
		Help: "A template is a file `prompts/NAME.md` or `commands/NAME.md` " + homes + ". " +
			"`/NAME [ARGS]` sends its text, with `$1` to `$9` replaced by the words of ARGS and `$@` by all of it.",
		Run: func(_ context.Context, c *commands.Call) error {
			return listFiles(c, library(c.App).Templates(), "template", filepath.Join("prompts", "NAME.md"))
		},
	}
}

func listFiles(c *commands.Call, list []skills.Skill, kind, layout string) error {
	table := ui.Table{Columns: []string{kind, "description", "file"}}
	dynamic := c.Table.Dynamic()
	for _, s := range list {
		name := s.Name + " (for the model only)"
		if at := slices.IndexFunc(dynamic, func(command commands.Command) bool { return command.Qualified == qualified(s) }); at >= 0 {
			name = "/" + dynamic[at].Name
		} else if s.Off {
			name = s.Name + " (off)"
		}
		if s.Problem == "" {
			table.Rows = append(table.Rows, []string{name, summary(s.Description), c.Workspace.Name(s.Path)})
		}
	}
	if table.Rows == nil {
		c.Print("No %ss yet. Write one as %s, or for every project as %s.", kind, filepath.Join(".stoker", layout), filepath.Join(c.Config.Dir, layout))
	} else {
		c.Front.Emit(table)
	}
	warnOfProblems(c, list)
	return nil
}

func warnOfProblems(c *commands.Call, list []skills.Skill) {
	for _, s := range list {
		if s.Problem != "" {
			c.Print("%s is left out: %s.", c.Workspace.Name(s.Path), s.Problem)
		}
	}
}

// whyAbsent explains a skill or template of this name that cannot be run.
func whyAbsent(a *app.App, name string) error {
	for _, s := range slices.Concat(library(a).Skills(), library(a).Templates()) {
		switch {
		case s.Name != name && qualified(s) != name:
		case s.Off:
			return fmt.Errorf("%s is switched off; /settings on %[1]s brings it back", s.Name)
		case s.Problem != "":
			return fmt.Errorf("%s is left out: %s", a.Workspace.Name(s.Path), s.Problem)
		case !s.ForUser:
			return fmt.Errorf("%s is for the model only, as %s has user-invocable: false", s.Name, a.Workspace.Name(s.Path))
		}
	}
	return nil
}

func qualified(s skills.Skill) string {
	if s.Template {
		return "prompt:" + s.Name
	}
	return "skill:" + s.Name
}

func skillCommands(a *app.App) []commands.Command    { return asCommands(a, library(a).Skills()) }
func templateCommands(a *app.App) []commands.Command { return asCommands(a, library(a).Templates()) }

func asCommands(a *app.App, list []skills.Skill) (made []commands.Command) {
	for _, s := range list {
		if !s.Usable() || !s.ForUser {
			continue
		}
		help := "From " + a.Workspace.Name(s.Path) + "."
		if s.Hint != "" {
			help += " Its arguments: " + s.Hint
		}
		made = append(made, commands.Command{
			Name: s.Name, Qualified: qualified(s), Summary: summary(s.Description), Help: help, Needs: commands.Idle | commands.Model,
			Params: []commands.Param{{Name: "args", Optional: true, Rest: true}},
			Run: func(ctx context.Context, c *commands.Call) error {
				text, err := library(a).Text(s, c.Arg("args"), commands.Words(c.Arg("args")))
				if err != nil {
					return err
				}
				return c.NewTurn(c.Front).Run(ctx, c.Prompt(text))
			},
		})
	}
	return made
}
