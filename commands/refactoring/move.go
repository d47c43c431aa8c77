package refactoring

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"stoker/agent/app"
	"stoker/agent/ui"
	"stoker/commands"
)

const moveUsage = "/move Src::method [file::]Dst"

func move() commands.Command {
	return commands.Command{
		Name: "move", Summary: "Move a method to another type",
		Help: "`METHOD` is `Src::method` or `Src.method`, and `TYPE` is `Dst` or `file::Dst`. Calls that name the old type are updated. " +
			"Each use of `self`, `this` or the receiver that the new type cannot serve is named in the preview.",
		Params: []commands.Param{{Name: "method", Optional: true}, {Name: "type", Optional: true}},
		Actions: func(a *app.App, spot commands.Spot) (actions []commands.Action) {
			at := cursorAt(a, spot.Location)
			if at.Method == "" {
				return nil
			}
			if spot.CanAskText {
				return []commands.Action{{Title: "Move method " + at.Method + "…", Kind: "refactor.move", Args: at.Method}}
			}
			targets := typeTargets(a, at)
			for _, to := range targets[:min(len(targets), readyTargets)] {
				actions = append(actions, commands.Action{Title: "Move method " + at.Method + " to " + to, Kind: "refactor.move", Args: at.Method + " " + to})
			}
			return actions
		},
		Run: runMove,
	}
}

func runMove(ctx context.Context, c *commands.Call) (err error) {
	e, at := engine(c.App), cursorAt(c.App, c.Where)
	method, to := cmp.Or(c.Arg("method"), at.Method), c.Arg("type")
	if method == "" {
		if method, err = ask(ctx, c, ui.Question{Message: "Move which method? Write it as Type::method."}, moveUsage); err != nil {
			return err
		}
	}
	question, path := ui.Question{Message: "Move " + method + " to which type?"}, ""
	if method == at.Method {
		question.Suggest, path = typeTargets(c.App, at), at.path
	}
	if to == "" {
		if to, err = ask(ctx, c, question, moveUsage); err != nil {
			return err
		}
	}
	target, err := e.Target(method, path)
	if err != nil {
		return err
	}
	plan, err := e.Move(ctx, c.Front, target, to)
	if err != nil {
		return err
	}
	return apply(ctx, c, plan)
}

// typeTargets returns the other types that the cursor's file declares.
func typeTargets(a *app.App, at cursor) (names []string) {
	for _, d := range engine(a).Language(at.path).Declarations(at.path, at.text) {
		isType := slices.ContainsFunc([]string{"type ", "class ", "struct ", "enum "}, func(keyword string) bool {
			return strings.Contains(at.text[d.Start:d.End], keyword+d.Name)
		})
		if isType && !strings.HasPrefix(at.Method, d.Name+".") && !slices.Contains(names, d.Name) {
			names = append(names, d.Name)
		}
	}
	return names
}
