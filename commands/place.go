package commands

import (
	"cmp"
	"context"
	"strings"

	"stoker/agent"
	"stoker/agent/config"
	"stoker/agent/project"
	"stoker/agent/ui"
)

// Root returns the root that the user is in, or else the first.
func (c *Call) Root() string {
	root, _, _ := c.Workspace.RootOf(c.Where.Path)
	return cmp.Or(root, c.Workspace.Root())
}

// Project returns the kind and the checks of the project in a root.
func (c *Call) Project(root string) project.Project {
	var configured config.Checks
	if root == c.Workspace.Root() { // it holds the settings
		configured = c.Config.Get().Checks
	}
	return project.Detect(c.Workspace, root, configured)
}

// NoteUnsaved passes the gate's note, which is written for the model, on to the user.
func (c *Call) NoteUnsaved(note string) {
	if note != "" {
		ui.Notify(c.Front, ui.Warning, "%s", strings.Replace(note, "The user has", "You have", 1))
	}
}

// SizedTurn returns a turn whose ResultLimit suits the model's window before its first step.
func (c *Call) SizedTurn(ctx context.Context) *agent.Turn {
	turn := c.NewTurn(c.Front)
	if model, err := c.Model(ctx); err == nil {
		turn.Window = model.Model().Window
	}
	return turn
}
