package tools

import (
	"context"
	"fmt"
	"strings"

	"stoker/agent"
	"stoker/agent/permission"
	"stoker/agent/search"
	"stoker/agent/ui"
)

const maxMatches = 100

type searchArgs struct{ Pattern, Path, Glob string }

func prepareSearch(_ context.Context, t *agent.Turn, args searchArgs) (agent.Action, error) {
	places := t.Agent.Workspace.Roots()
	if args.Path != "" {
		places = []string{t.Agent.Workspace.Abs(args.Path)}
	}
	return agent.Action{
		Summary: strings.TrimSpace(args.Pattern + " " + args.Path + " " + args.Glob),
		Needs:   permission.Request{Reads: places},
		Do: func(ctx context.Context, _ agent.Job) (agent.Result, error) {
			return searchIn(ctx, t.Agent, places, args)
		},
	}, nil
}

func searchIn(ctx context.Context, a *agent.Agent, places []string, args searchArgs) (agent.Result, error) {
	w := a.Workspace
	var lines []string
	all := 0
	for _, place := range places {
		root, spelled, inside := w.RootOf(place)
		if !inside {
			root, spelled = w.Root(), place
		}
		matches, total, err := search.Tree{Root: root, Unsaved: w.Unsaved(), Runner: w.Procs}.Grep(ctx, search.Query{
			Pattern: args.Pattern, Path: spelled, Glob: args.Glob, Limit: maxMatches,
			// A secret file that was asked for by name has passed the permission check.
			Skip: func(path string) bool { return path != spelled && a.Policy.SecretName(path) },
		})
		if err != nil {
			return agent.Result{}, fmt.Errorf("%w. The pattern is a regular expression, so escape ( [ . * with a backslash; the path must exist", err)
		}
		for _, match := range matches {
			match.Name = w.Name(match.Path)
			lines = append(lines, match.String())
		}
		all += total
	}
	if all == 0 {
		return agent.Result{Text: "No matches."}, nil
	}
	if all > len(lines) {
		lines = append(lines, fmt.Sprintf("[%d of %d matches; narrow the pattern, path or glob]", len(lines), all))
	}
	return agent.Result{Text: strings.Join(lines, "\n"), Summary: ui.Count(all, "match")}, nil
}
