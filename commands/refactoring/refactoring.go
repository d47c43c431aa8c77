// Package refactoring holds /rename, /extract and /move, and their code actions.
package refactoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/refactor"
	"stoker/agent/symbols"
	"stoker/agent/ui"
	"stoker/commands"
)

const overview = "These work without a model, and see unsaved buffers. Each shows a preview, asks once, and applies all or nothing; " +
	"`/undo` takes it back.\n\n" +
	"```\n" +
	"/rename parse parseAll               a symbol and all its uses\n" +
	"/rename Parser.next advance          a method; also pkg.Name, or main.go:12:6\n" +
	"/rename --text old_word new_word     whole words, in any file\n" +
	"/extract Config main.go config.go    a declaration to another file\n" +
	"/move Parser::peek Lexer             a method to another type; also lexer.rs::Lexer\n" +
	"```\n"

// Group returns the refactoring commands.
func Group() commands.Group {
	return commands.Group{Name: "Refactoring", Commands: []commands.Command{
		rename(), extract(), move(), extractFunction(),
		{
			Name: "refactor", Summary: "Show the refactorings with examples, or run one", Help: overview,
			Subs: []commands.Command{rename(), extract(), move()},
			Run: func(_ context.Context, c *commands.Call) error {
				c.Markdown(overview)
				return nil
			},
		},
	}}
}

func engine(a *app.App) *symbols.Engine { return agent.Find[*symbols.Engine](a.Agent) }

// A cursor is where the user is in a file, and what can be refactored there.
type cursor struct {
	refactor.Spot
	path, text string
	start, end int
}

func cursorAt(a *app.App, where agent.Location) cursor {
	if where.Path == "" {
		return cursor{}
	}
	text, err := a.Workspace.Read(where.Path)
	if err != nil {
		return cursor{}
	}
	c := cursor{path: engine(a).Abs(where.Path), text: text, start: min(where.Start, len(text)), end: min(where.End, len(text))}
	c.Spot = engine(a).At(c.path, text, c.start)
	return c
}

func (c cursor) target() refactor.Target { return refactor.Target{Path: c.path, Offset: c.start} }

// ask returns a parameter that is missing from the user, or the usage error.
func ask(ctx context.Context, c *commands.Call, q ui.Question, usage string) (string, error) {
	if c.Front.Attended() {
		if answer, err := c.Front.Ask(ctx, q); err == nil && strings.TrimSpace(answer.Value) != "" {
			return strings.TrimSpace(answer.Value), nil
		}
	}
	return "", cmp.Or(ctx.Err(), app.Misuse("%q got no answer. Usage: %s", q.Message, usage))
}

// apply previews a plan, asks once, and makes all of the change or none.
func apply(ctx context.Context, c *commands.Call, plan symbols.Plan) error {
	if len(plan.Set.Files) == 0 {
		return errors.New("there is nothing to change")
	}
	files := ui.Diffs(plan.Set, c.Workspace.Name)
	notes := func() {
		for _, note := range plan.Notes {
			c.Print("%s", note)
		}
	}
	if c.Yes || !c.Front.Attended() {
		c.Front.Emit(ui.Diff{Title: plan.Summary(), Files: files})
	}
	if !c.Yes && !c.Front.Attended() {
		notes()
		return errors.New("nothing was changed, as nobody is there to confirm the preview; pass --yes to apply it")
	}
	if !c.Yes {
		answer, err := c.Front.Ask(ctx, ui.Question{
			Message: plan.Summary() + "?", Detail: strings.Join(plan.Notes, "\n"), Options: ui.YesNo(""), Files: files, Whole: true,
		})
		if err != nil || !answer.Agreed() || !acceptsAll(plan, answer) {
			return cmp.Or(ctx.Err(), errors.New("nothing was changed: the preview was not accepted"))
		}
	}
	made, err := c.Workspace.Apply(ctx, c.Front, plan.Set)
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	c.Print("Done: %s.", plan.Summary())
	notes()
	left, some := engine(c.App).Leftovers(ctx, plan)
	if some {
		c.Front.Emit(left)
	}
	c.Data = map[string]any{"changed": made.Paths(), "notes": plan.Notes, "leftovers": left.Places}
	return nil
}

func acceptsAll(plan symbols.Plan, answer ui.Answer) bool {
	if answer.Chosen == nil {
		return true
	}
	_, rejected := plan.Set.Split(func(id string) bool { return slices.Contains(answer.Chosen, id) })
	return len(rejected.Files) == 0
}
