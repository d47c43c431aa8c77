package projectcmd

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"stoker/agent/proc"
	"stoker/agent/project"
	"stoker/agent/ui"
	"stoker/commands"
)

//go:embed fix.md
var fixPrompt string

func checkCommands() []commands.Command {
	const help = "Go, Rust, Node, Python and Make projects are detected; `build`, `test` and `lint` under `[checks]` replace those commands. " +
		"In an editor, failures become diagnostics."
	stage := func(stage project.Stage) func(context.Context, *commands.Call) error {
		return func(ctx context.Context, c *commands.Call) error {
			results, err := check(ctx, c, stage)
			return cmp.Or(err, verdict(results))
		}
	}
	return []commands.Command{
		{Name: "health", Summary: "Build, test and lint the project", Help: help, Run: stage("")},
		{Name: "test", Summary: "Run the project's tests", Help: help, Run: stage(project.Test)},
		{Name: "lint", Summary: "Run the project's linters", Help: help, Run: stage(project.Lint)},
		{Name: "fix", Summary: "Have the agent fix what /health finds, then check again", Needs: commands.Idle, Run: fix},
	}
}

// check runs the checks of one stage and shows their output, or runs them all and shows only that of failures.
func check(ctx context.Context, c *commands.Call, stage project.Stage) ([]project.Result, error) {
	c.OfferTrust(ctx, c.Front)
	p := c.Project(c.Root())
	checks := p.Checks
	if stage != "" {
		checks = p.Stage(stage)
	}
	if key := cmp.Or(stage, project.Test); len(checks) == 0 && p.Kinds == nil {
		return nil, fmt.Errorf("no project was found: there is no %s. Or set a %s command under [checks] in the settings", project.Markers, key)
	} else if len(checks) == 0 {
		return nil, fmt.Errorf("this %s project has no %s command; add one, or set it under [checks] in the settings", p.Label(), key)
	}
	if p.Kinds != nil {
		c.Print("Detected: %s", p.Label())
	}
	var results []project.Result
	for i, check := range checks {
		if c.Front.Attended() {
			c.Front.Emit(ui.Progress{Label: label(c, check), Done: int64(i), Total: int64(len(checks))})
		}
		live, end := stream(c)
		if stage == "" {
			live = io.Discard
		}
		r, err := check.Run(ctx, c.Workspace, c.Front, live)
		if end(); err != nil {
			return nil, err
		}
		results = append(results, r)
		show(c, r, stage == "")
	}
	publish(c, results)
	return results, nil
}

func label(c *commands.Call, check project.Check) string {
	if check.Dir == c.Workspace.Root() {
		return check.Line
	}
	return check.Line + " (in " + c.Workspace.Name(check.Dir) + ")"
}

func show(c *commands.Call, r project.Result, withOutput bool) {
	switch r.Outcome {
	case project.Missing:
		c.Print("- %s: not run, missing %s", label(c, r.Check), r.Lacks)
	case project.Passed:
		c.Print("✓ %s: ok (%.1fs)", label(c, r.Check), r.Took.Seconds())
	default:
		c.Print("✗ %s: FAILED (%.1fs)", label(c, r.Check), r.Took.Seconds())
		if output := strings.Trim(r.Output, "\n"); withOutput && output != "" {
			c.Print("    %s", strings.ReplaceAll(proc.Shorten(output, 3<<10), "\n", "\n    "))
		}
	}
}

// publish replaces the diagnostics of the last run.
func publish(c *commands.Call, results []project.Result) {
	problems := project.Problems(results)
	var places []ui.Place
	for i, d := range problems {
		problems[i].Fixes, places = []ui.Fix{{Title: "Have stoker fix the failing checks", Line: "/fix"}}, append(places, d.Place)
	}
	c.App.Front.Emit(ui.Diagnostics{Set: "checks", Items: problems})
	mentions(c.App).SetProblems(problems)
	if places != nil {
		c.Front.Emit(ui.Places{Title: ui.Count(len(places), "problem"), Places: places[:min(len(places), shown)]})
	}
	var data []map[string]any
	for _, r := range results {
		data = append(data, map[string]any{"command": r.Line, "stage": r.Stage, "outcome": r.Outcome, "seconds": r.Took.Seconds()})
	}
	c.Data = data
	c.NoteUnsaved(results[0].Unsaved)
}

func verdict(results []project.Result) error {
	var failed, lacking []string
	for _, r := range results {
		switch r.Outcome {
		case project.Failed:
			failed = append(failed, r.Line)
		case project.Missing:
			lacking = append(lacking, r.Lacks)
		}
	}
	switch {
	case failed != nil:
		return fmt.Errorf("%s failed: %s", ui.Count(len(failed), "check"), strings.Join(failed, "; "))
	case len(lacking) == len(results):
		return fmt.Errorf("nothing was checked; missing: %s", strings.Join(slices.Compact(lacking), ", "))
	}
	return nil
}

func fix(ctx context.Context, c *commands.Call) error {
	results, err := check(ctx, c, "")
	failures := project.Failures(results)
	if len(failures) == 0 {
		if err = cmp.Or(err, verdict(results)); err == nil {
			c.Print("Nothing to fix.")
		}
		return err
	}
	turn, prompt := c.SizedTurn(ctx), c.Prompt(strings.TrimSpace(fixPrompt)+"\n"+results[0].Unsaved)
	for _, r := range failures {
		prompt.Attach(label(c, r.Check), strings.ToValidUTF8(proc.Shorten(strings.TrimSpace(r.Output), 2*turn.ResultLimit()/len(failures)), "\uFFFD"))
	}
	if err := turn.Run(ctx, prompt); err != nil {
		return err
	}
	c.Print("\n\nChecking again.")
	results, err = check(ctx, c, "")
	return cmp.Or(err, verdict(results))
}
