package refactoring

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/app"
	"stoker/agent/ui"
	"stoker/commands"
)

const (
	extractUsage = "/extract SYMBOL SOURCE TARGET"
	readyTargets = 4 // code actions for a client that cannot ask for text
)

func extract() commands.Command {
	return commands.Command{
		Name: "extract", Summary: "Move a top-level declaration to another file",
		Help: "Moves `SYMBOL` with its doc comment and attributes from the file `SOURCE` to `TARGET`, new or existing, and repairs the imports. " +
			"In Go, `TARGET` may be in another package: every use is requalified, and a type takes its methods along. " +
			"In an editor, the symbol and the source default to those at the cursor.",
		Params: []commands.Param{{Name: "symbol", Optional: true}, {Name: "source", Optional: true}, {Name: "target", Optional: true}},
		Actions: func(a *app.App, spot commands.Spot) (actions []commands.Action) {
			at := cursorAt(a, spot.Location)
			if at.Declaration == "" {
				return nil
			}
			args := commands.Quote(at.Declaration) + " " + commands.Quote(a.Workspace.Name(at.path))
			if spot.CanAskText {
				return []commands.Action{{Title: "Move " + at.Declaration + " to another file…", Kind: "refactor.move", Args: args}}
			}
			targets := fileTargets(a, at.Declaration, at.path)
			for _, to := range targets[:min(len(targets), readyTargets)] {
				actions = append(actions, commands.Action{Title: "Move " + at.Declaration + " to " + to, Kind: "refactor.move", Args: args + " " + commands.Quote(to)})
			}
			return actions
		},
		Run: runExtract,
	}
}

func runExtract(ctx context.Context, c *commands.Call) (err error) {
	at := cursorAt(c.App, c.Where)
	symbol, from, to := cmp.Or(c.Arg("symbol"), at.Declaration), cmp.Or(c.Arg("source"), at.path), c.Arg("target")
	e := engine(c.App)
	if to == "" && symbol == at.Declaration && e.Abs(from) != at.path { // "/extract SYMBOL TARGET" at the declaration
		from, to = at.path, from
	}
	if symbol == "" {
		if symbol, err = ask(ctx, c, ui.Question{Message: "Move which declaration?"}, extractUsage); err != nil {
			return err
		}
	}
	if from == "" {
		if from, err = ask(ctx, c, ui.Question{Message: "Which file declares " + symbol + "?"}, extractUsage); err != nil {
			return err
		}
	}
	if to == "" {
		targets := fileTargets(c.App, symbol, e.Abs(from))
		question := ui.Question{Message: "Move " + symbol + " to which file?", Default: targets[0], Suggest: targets}
		if to, err = ask(ctx, c, question, extractUsage); err != nil {
			return err
		}
	}
	plan, err := e.Extract(ctx, c.Front, symbol, from, to)
	if err != nil {
		return err
	}
	return apply(ctx, c, plan)
}

// fileTargets returns a file that is named after the symbol, and then the source's like neighbours.
func fileTargets(a *app.App, symbol, from string) []string {
	const most = 20
	dir, kind := filepath.Dir(from), filepath.Ext(from)
	isTest := func(name string) bool { return strings.HasSuffix(name, "_test"+kind) }
	stem := snakeCase(symbol)
	switch {
	case kind == ".java":
		stem = symbol
	case isTest(from):
		stem += "_test"
	}
	if stem+kind == filepath.Base(from) {
		stem = "moved_" + stem
	}
	targets := []string{a.Workspace.Name(filepath.Join(dir, stem+kind))}
	names, _ := a.Workspace.List(dir) // the new file is target enough
	for _, name := range names {
		path := filepath.Join(dir, name)
		if len(targets) < most && strings.HasSuffix(name, kind) && path != from && isTest(name) == isTest(from) && !slices.Contains(targets, a.Workspace.Name(path)) {
			targets = append(targets, a.Workspace.Name(path))
		}
	}
	return targets
}
