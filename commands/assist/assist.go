// Package assist has the commands that put the model to work on the code at the cursor, and their code actions.
package assist

import (
	"context"
	"embed"
	"fmt"
	"strings"

	"stoker/agent/app"
	"stoker/agent/ui"
	"stoker/commands"
)

//go:embed *.md
var prompts embed.FS

// Group returns the commands.
func Group() commands.Group {
	const needs = commands.Idle | commands.Model
	what := []commands.Param{{Name: "what", Optional: true, Rest: true}}
	return commands.Group{Name: "Editor", Commands: []commands.Command{
		{
			Name: "explain", Summary: "Explain the selection, or the code that you name", Help: "It can read, but neither edit nor run anything.",
			Needs: needs, Params: what, Actions: offer("Explain with stoker"), Run: send("explain", true),
		},
		{
			Name: "edit", Summary: "Change the selection as you say", Needs: needs, Actions: offerEdit, Run: send("edit", false),
			Params: []commands.Param{{Name: "what", Question: "How should the selection change?", Rest: true}},
		},
		{
			Name: "document", Summary: "Write doc comments for the selection, or for the code that you name",
			Needs: needs, Params: what, Actions: offer("Document with stoker"), Run: send("document", false),
		},
		{
			Name: "write-tests", Summary: "Write and run tests for the selection, or for the code that you name",
			Needs: needs, Params: what, Actions: offer("Write tests with stoker"), Run: send("write-tests", false),
		},
		{
			Name: "repair", Summary: "Fix a problem that a language server reports", Help: "For failing checks, see /fix.",
			Needs: needs, Actions: offerRepairs, Run: send("repair", false),
			Params: []commands.Param{{Name: "what", Question: "Which problem should be fixed?", Rest: true}},
		},
	}}
}

func offer(title string) func(*app.App, commands.Spot) []commands.Action {
	return func(*app.App, commands.Spot) []commands.Action { return []commands.Action{{Title: title}} }
}

func offerEdit(_ *app.App, spot commands.Spot) []commands.Action {
	if spot.Start == spot.End {
		return nil
	}
	return []commands.Action{{Title: "Edit the selection with stoker…"}}
}

func offerRepairs(a *app.App, spot commands.Spot) (actions []commands.Action) {
	const most = 5
	if len(spot.Diagnostics) == 0 || a.Policy.Secret(spot.Path) { // a message may quote the file
		return nil
	}
	for _, d := range spot.Diagnostics[:min(len(spot.Diagnostics), most)] {
		actions = append(actions, commands.Action{Title: "Fix with stoker: " + ui.OneLine(d.Text, 60), Kind: "quickfix", Args: d.String()})
	}
	return actions
}

func send(name string, readOnly bool) func(context.Context, *commands.Call) error {
	return func(ctx context.Context, c *commands.Call) error {
		if !c.Has("what") && c.Where.Path == "" {
			return app.Misuse("select some code in an editor, or name it: /%s WHAT", name)
		}
		task, err := prompts.ReadFile(name + ".md")
		if err != nil {
			return err
		}
		turn := c.NewTurn(c.Front)
		turn.ReadOnly = readOnly
		return turn.Run(ctx, c.Prompt(strings.TrimSpace(fmt.Sprintf("%s\n%s", task, c.Arg("what")))))
	}
}
