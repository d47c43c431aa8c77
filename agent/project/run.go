package project

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"stoker/agent/proc"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// An Outcome is how a check ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "ok"
	Failed  Outcome = "FAILED"
	Missing Outcome = "missing" // the check could not run, which says nothing about the code
)

// A Result is a check that was run.
type Result struct {
	Check
	Outcome  Outcome
	Lacks    string // what is missing
	Took     time.Duration
	Output   string // its head and tail, if it is long
	Problems []ui.Diagnostic
	Unsaved  string // the gate's note
}

// Run runs a check behind the workspace's gate, and copies its output to live, which may be nil.
// It returns an error only if the gate refuses or ctx ends.
func (c Check) Run(ctx context.Context, ws *workspace.Workspace, front ui.Frontend, live io.Writer) (Result, error) {
	r := Result{Check: c, Outcome: Missing, Lacks: c.tool}
	if c.absent {
		return r, nil
	}
	var err error
	if r.Unsaved, err = ws.Gate(ctx, front); err != nil {
		return r, err
	}
	defer ws.ReloadStale(ctx, front)
	output, start := proc.NewExcerpt(2<<20), time.Now()
	cmd := proc.Cmd{Argv: c.argv, Dir: c.Dir, Env: c.env, Stdout: output}
	if live != nil {
		cmd.Stdout = io.MultiWriter(output, live)
	}
	err = ws.Procs.Run(ctx, cmd)
	r.Took, r.Output = time.Since(start), plain(output.String())
	exit, exited := errors.AsType[*proc.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return r, ctx.Err()
	case err == nil:
		r.Outcome, r.Lacks = Passed, ""
	case errors.Is(err, exec.ErrNotFound):
		if c.argv[0] == "cargo" { // and not just its component
			r.Lacks = "cargo"
		}
	case !exited:
		r.Lacks = err.Error()
	case exit.Code == c.idle:
		r.Lacks = "anything to " + string(c.Stage)
	case c.probe != nil && ws.Procs.Run(ctx, proc.Cmd{Argv: c.probe, Dir: c.Dir}) != nil:
	default:
		if r.Lacks = notFound(exit.Code, r.Output); r.Lacks == "" {
			r.Outcome, r.Problems = Failed, locate(ctx, ws, c.Dir, parse(r.Output))
		}
	}
	return r, ctx.Err()
}

// plain drops the colours that some tools print even into a pipe.
func plain(output string) string {
	return regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|\r`).ReplaceAllString(output, "")
}

// notFound returns the program that a script or a recipe could not find.
func notFound(status int, output string) string {
	const noSuchCommand = 127
	if status != noSuchCommand && !strings.Contains(output, "] Error 127") {
		return ""
	}
	complaint := regexp.MustCompile(`(?m)^\S+: (?:(?:line )?\d+: )?([^\s:]+): (?:command not found|not found|No such file or directory)$`)
	if m := complaint.FindStringSubmatch(output); m != nil {
		return m[1]
	}
	return ""
}

// RunAll runs checks in turn, without live output.
func RunAll(ctx context.Context, ws *workspace.Workspace, front ui.Frontend, checks []Check) ([]Result, error) {
	var results []Result
	for i, c := range checks {
		front.Emit(ui.Progress{Label: c.Line, Done: int64(i), Total: int64(len(checks))})
		r, err := c.Run(ctx, ws, front, nil)
		if err != nil {
			return results, err
		}
		results = append(results, r)
	}
	return results, nil
}

// Failures returns the results that failed.
func Failures(results []Result) []Result {
	return slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Outcome != Failed })
}

// Regressions returns the results of after that are worse than before: a check that
// passed and no longer does, or one that failed and has a problem that it did not have.
func Regressions(before, after []Result) []Result {
	return slices.DeleteFunc(slices.Clone(after), func(r Result) bool {
		i := slices.IndexFunc(before, func(old Result) bool { return old.Line == r.Line && old.Dir == r.Dir })
		switch {
		case i < 0 || before[i].Outcome == Missing:
			return r.Outcome != Failed
		case before[i].Outcome == Passed:
			return r.Outcome == Passed
		}
		return !hasNewProblem(before[i], r)
	})
}

// hasNewProblem ignores positions and numbers, as lines move and times and addresses vary.
func hasNewProblem(before, after Result) bool {
	numbers := regexp.MustCompile(`0x[0-9a-f]+|\d+`)
	known := map[[2]string]int{}
	key := func(d ui.Diagnostic) [2]string { return [2]string{d.Path, numbers.ReplaceAllString(d.Text, "0")} }
	for _, d := range before.Problems {
		known[key(d)]++
	}
	return slices.ContainsFunc(after.Problems, func(d ui.Diagnostic) bool {
		known[key(d)]--
		return known[key(d)] < 0
	})
}

// Problems returns the problems of all results. One that several checks report stands once.
func Problems(results []Result) []ui.Diagnostic {
	var all []ui.Diagnostic
	seen := map[ui.Place]bool{}
	for _, r := range results {
		for _, d := range r.Problems {
			if !seen[d.Place] {
				seen[d.Place], all = true, append(all, d)
			}
		}
	}
	return all
}
