// Package projectcmd has the commands for daily work on a project: its files, the shell, its checks and the web.
package projectcmd

import (
	"context"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/mention"
	"stoker/commands"
)

// Group returns the commands.
func Group() commands.Group {
	return commands.Group{
		Name:     "Project",
		Commands: slices.Concat(fileCommands(), overviewCommands(), shellCommands(), checkCommands(), webCommands()),
		Complete: func(ctx context.Context, a *app.App, word string) []commands.Completion {
			if !strings.HasPrefix(word, "@") {
				return nil
			}
			return commands.Completions(mentions(a).Complete(ctx, word)...)
		},
	}
}

func mentions(a *app.App) *mention.Mentions { return agent.Find[*mention.Mentions](a.Agent) }

// CompletePath completes a parameter that is a path.
func CompletePath(ctx context.Context, a *app.App, word string) []commands.Completion {
	return commands.Completions(mentions(a).Paths(ctx, word)...)
}
