package reviewcmd

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stoker/agent"
	"stoker/agent/git"
	"stoker/agent/proc"
	"stoker/agent/project"
	"stoker/agent/review"
	"stoker/agent/ui"
)

// A result is how the work on one finding ended. The zero value says that it goes on.
type result struct {
	outcome outcome
	detail  string
}

// mend gives an item its outcome, going on from where an interruption left it. An error stops the run.
func (e *enhancer) mend(ctx context.Context, i int) error {
	item := &e.Items[i]
	var r result
	var err error
	if e.Attempt == nil || !e.Attempt.Made {
		r, err = e.makeFix(ctx, item.ID, fmt.Sprintf("%d of %d: %s", i+1, len(e.Items), item.Title))
	}
	if err == nil && r.outcome == "" {
		r, err = e.verifyAndCommit(ctx)
	}
	if err != nil {
		return err
	}
	if r.outcome == fixed {
		err = board(e.App).Resolve(item.ID)
	} else {
		err = e.takeBack(ctx)
	}
	if err != nil {
		return err
	}
	item.Outcome, item.Detail, e.Attempt = r.outcome, r.detail, nil
	e.Print("%s %s: %s", map[outcome]string{fixed: "✓", skipped: "-", failed: "✗"}[r.outcome], item.Title, r.detail)
	return e.save()
}

// makeFix has the agent work on a finding in a fresh context.
func (e *enhancer) makeFix(ctx context.Context, id, summary string) (result, error) {
	if err := e.takeBack(ctx); err != nil { // half a fix, whose context is lost
		return result{}, err
	}
	f, err := finding(e.Call, id)
	if errors.Is(err, review.ErrGone) {
		return result{skipped, "its code has changed, or it was dismissed"}, nil
	} else if err != nil {
		return result{}, err
	}
	entries, err := e.repo.Status(ctx, f.Path)
	if err != nil {
		return result{}, err
	}
	if _, unsaved := e.Workspace.Unsaved()[f.Path]; unsaved || entries != nil {
		return result{skipped, "you have changed " + f.Name}, nil
	}
	if err := e.begin(ctx, f); err != nil {
		return result{}, err
	}

	fixing, call := e.inBatch(ctx), rand.Text()
	turn := e.NewTurn(e.Front).Sub(ui.Nested(e.Front, call))
	turn.Mode = e.mode
	e.Front.Emit(ui.ToolStart{ID: call, Name: "fix", Summary: summary})
	err = turn.Run(fixing, task(f))
	e.Front.Emit(ui.ToolEnd{ID: call, Failed: err != nil, Summary: ui.OneLine(turn.Answer, 200)})
	switch {
	case errors.Is(err, agent.ErrStepLimit), errors.Is(err, agent.ErrCheckpoint):
		return result{failed, "the agent ran out of steps or of context"}, nil
	case err != nil:
		return result{}, errors.Join(err, e.takeBack(ctx))
	}
	if _, r, err := e.ownFiles(ctx); r.outcome != "" || err != nil {
		return r, err
	}
	if _, err := e.Workspace.Gate(ctx, e.Front); err != nil { // only what is on the disk outlives a kill
		return result{}, errors.Join(err, e.takeBack(ctx))
	}
	e.Attempt.Made, e.Attempt.Intent = true, nil
	return result{}, e.save()
}

// trailer marks a fix's commit, by which a resumed run knows that it was made.
const trailer = "Stoker-Finding: "

// begin saves a new attempt, with how the checks stand before it.
func (e *enhancer) begin(ctx context.Context, f review.Finding) (err error) {
	if e.baseline == nil {
		if e.baseline, err = e.check(ctx); err != nil {
			return err
		}
		e.noteBaseline()
	}
	head, err := e.repo.Head(ctx)
	if err != nil {
		return err
	}
	e.Attempt = &attempt{
		Batch: fmt.Sprintf("/enhance: %s [%s]", f.Title, f.ID), Began: time.Now().UnixMilli(), Head: head, Before: e.baseline,
		Message: fmt.Sprintf("%s\n\n%s\n\n%s%s\n", ui.OneLine("fix: "+f.Title, 100), cmp.Or(f.Body, f.Title), trailer, f.ID),
	}
	return e.save()
}

func (e *enhancer) check(ctx context.Context) ([]project.Result, error) {
	results, err := project.RunAll(ctx, e.Workspace, e.Front, e.Project(e.repo.Dir).Checks)
	for i, r := range results {
		results[i].Output = proc.Shorten(strings.TrimSpace(r.Output), 2<<10)
	}
	return append([]project.Result{}, results...), err
}

// noteBaseline says where the checks cannot vouch for a fix.
func (e *enhancer) noteBaseline() {
	if failures := project.Failures(e.baseline); len(failures) > 0 {
		ui.Notify(e.Front, ui.Warning, "Failing before the fix, so only new problems count: %s.", lines(failures))
	} else if !slices.ContainsFunc(e.baseline, func(r project.Result) bool { return r.Outcome == project.Passed }) {
		ui.Notify(e.Front, ui.Warning, "No checks can run, so the fixes are committed unchecked. Set some under [checks] in the settings.")
	}
}

func lines(results []project.Result) string {
	var list []string
	for _, r := range results {
		list = append(list, r.Line)
	}
	return strings.Join(list, "; ")
}

// verifyAndCommit commits the attempt's files, unless the checks are worse or the user has written in one of them.
func (e *enhancer) verifyAndCommit(ctx context.Context) (result, error) {
	if commit, err := e.commitMade(ctx); commit != "" || err != nil {
		return result{fixed, "committed as " + commit}, err
	}
	after, err := e.check(ctx)
	if err != nil {
		return result{}, err
	}
	paths, r, err := e.ownFiles(ctx) // the user may have written during the checks
	if r.outcome != "" || err != nil {
		return r, err
	}
	if worse := project.Regressions(e.Attempt.Before, after); len(worse) > 0 {
		e.baseline = nil // the user may have broken them meanwhile
		ui.Notify(e.Front, ui.Warning, "%s:\n%s", worse[0].Line, cmp.Or(worse[0].Output, string(worse[0].Outcome)))
		return result{failed, "taken back, as the checks got worse: " + lines(worse)}, nil
	}
	defer e.Workspace.ReloadStale(ctx, e.Front) // a hook may format
	commit, err := e.repo.CommitFiles(ctx, e.Attempt.Message, paths)
	switch {
	case ctx.Err() != nil:
		return result{}, ctx.Err()
	case errors.Is(err, git.ErrNoChanges):
		return result{skipped, "the agent changed nothing that git tracks"}, nil
	case err != nil:
		return result{failed, fmt.Sprint("taken back, as the commit failed: ", err)}, nil
	}
	e.baseline = after
	return result{fixed, "committed as " + commit}, nil
}

// commitMade returns the attempt's commit, if a kill came between that and the saving of the progress.
func (e *enhancer) commitMade(ctx context.Context) (string, error) {
	message := strings.TrimSpace(e.Attempt.Message)
	commit, err := e.repo.Run(ctx, "log", "-1", "--no-show-signature", "--format=%h", "--fixed-strings",
		"--grep="+message[strings.LastIndex(message, trailer):], e.Attempt.Head+"..HEAD", "--")
	return strings.TrimSpace(commit), err
}
