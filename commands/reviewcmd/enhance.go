package reviewcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"stoker/agent/app"
	"stoker/agent/config"
	"stoker/agent/git"
	"stoker/agent/project"
	"stoker/agent/review"
	"stoker/agent/ui"
	"stoker/commands"
)

// An enhancer is one call of /enhance, which starts a run or resumes one.
type enhancer struct {
	*commands.Call
	progress
	journal  journal
	repo     git.Repo
	mode     config.Mode
	baseline []project.Result // how the checks stand; nil when that is not known
}

func runEnhance(ctx context.Context, c *commands.Call) (err error) {
	e := &enhancer{Call: c}
	if e.mode, err = modeOf(c); err != nil {
		return err
	}
	if e.journal, err = openJournal(c.Config.ProjectDir); err != nil {
		return err
	}
	defer e.journal.Close()
	if err := e.open(ctx); err != nil {
		return err
	}
	if e.Items == nil {
		if err := e.find(ctx); err != nil {
			return err
		}
	}
	for i := range e.Items {
		if e.Items[i].Outcome != "" {
			continue
		}
		if err := e.mend(ctx, i); err != nil {
			ui.Notify(c.Front, ui.Info, "The progress is saved, and /enhance resumes.")
			return err
		}
	}
	return e.finish(ctx)
}

func modeOf(c *commands.Call) (config.Mode, error) {
	mode := c.Config.Get().Mode
	if c.Has("mode") {
		err := config.Check("--mode", map[string]any{"mode": c.Arg("mode")})
		if err = cmp.Or(err, mode.UnmarshalText([]byte(c.Arg("mode")))); err != nil {
			return mode, app.Misuse("%w", err)
		}
	}
	if mode == config.Plan {
		return mode, errReadOnly
	}
	return mode, nil
}

func (e *enhancer) save() error { return e.journal.Save(e.progress) }

// open takes up the saved run, or else checks that a new one can start.
func (e *enhancer) open(ctx context.Context) (err error) {
	if e.progress, err = e.journal.Load(); err != nil {
		return err
	}
	if e.repo, err = git.Open(ctx, e.Workspace.Procs, cmp.Or(e.progress.Root, e.Call.Root())); err != nil {
		return err
	}
	branch, err := e.repo.Branch(ctx)
	if err != nil {
		return err
	}
	switch {
	case e.progress.Root == "":
	case e.Has("restart"):
		if e.Attempt != nil {
			err = e.takeBack(ctx)
		}
		if err = cmp.Or(err, e.journal.remove()); err != nil {
			return err
		}
	case e.Items == nil:
		return nil
	case branch != e.Branch:
		return fmt.Errorf("an interrupted run belongs to the branch %q; switch back to resume it, or drop it with --restart", e.Branch)
	default:
		ui.Notify(e.Front, ui.Info, "Resuming the interrupted run. --restart starts afresh.")
		return nil
	}
	e.progress = progress{Root: e.repo.Dir}
	return e.requireClean(ctx)
}

func (e *enhancer) requireClean(ctx context.Context) error {
	if err := e.Workspace.RequireSaved(ctx, e.Front); err != nil {
		return err
	}
	if names, err := e.uncommitted(ctx); err != nil {
		return err
	} else if names != nil {
		return fmt.Errorf("each fix gets a commit of its own, so the work tree must be clean; commit or stash the changes in %s", some(names))
	}
	if _, err := e.repo.Run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		return fmt.Errorf("no fix could be committed: %w", err)
	}
	return nil
}

// uncommitted names the files that differ from the last commit, but for stoker's own reports.
func (e *enhancer) uncommitted(ctx context.Context) (names []string, err error) {
	entries, err := e.repo.Status(ctx)
	for _, entry := range entries {
		if !e.Wrote(entry.Path) {
			names = append(names, entry.Name)
		}
	}
	return names, err
}

// find audits and reviews, and has findings chosen. Both are cached, so doing it again after a kill costs nothing.
func (e *enhancer) find(ctx context.Context) (err error) {
	e.Focus, e.Target = cmp.Or(focusOf(e.Call), e.Focus), cmp.Or(e.Arg("review-target"), e.Target)
	if e.Branch, err = e.repo.Branch(ctx); err != nil {
		return err
	}
	jobs, err := e.plan(ctx)
	if err != nil {
		return err
	}
	if err := e.save(); err != nil {
		return err
	}
	var gaps error
	found := map[string]bool{}
	for _, job := range jobs {
		r, err := job.run(ctx)
		if err != nil {
			return err
		}
		e.Print("%s: %s", r.Lens.Title(), r.Summary())
		gaps = errors.Join(gaps, incomplete(r))
		for _, f := range r.Findings {
			found[f.ID] = true
		}
	}
	if gaps != nil {
		e.Gaps = gaps.Error()
	}
	findings, err := board(e.App).Open()
	if err != nil {
		return err
	}
	findings, err = e.choose(ctx, slices.DeleteFunc(findings, func(f review.Finding) bool { return !found[f.ID] }))
	if err != nil {
		return errors.Join(err, e.journal.remove())
	}
	for _, f := range findings {
		e.Items = append(e.Items, item{ID: f.ID, Title: f.Title})
	}
	return e.save()
}

// plan checks both jobs against the limits before either makes a call.
func (e *enhancer) plan(ctx context.Context) ([]job, error) {
	all, err := wholeProject(ctx, e.Call)
	reviewed := all
	if err == nil && e.Target != "" {
		reviewed, err = sinceRef(ctx, e.Call, e.Target)
	}
	if err != nil {
		return nil, err
	}
	first, auditErr := prepare(ctx, e.Call, all, review.Audit, e.Focus)
	second, reviewErr := prepare(ctx, e.Call, reviewed, review.Maintainability, e.Focus)
	if auditErr != nil && reviewErr != nil && second.plan != nil && second.plan.Chunks() > first.plan.Chunks() {
		return nil, reviewErr // it names the number that is enough for both
	}
	return []job{first, second}, cmp.Or(auditErr, reviewErr)
}

func (e *enhancer) choose(ctx context.Context, findings []review.Finding) ([]review.Finding, error) {
	if len(findings) == 0 || e.mode == config.Auto {
		showPlaces(e.Call, findings)
		return findings, nil
	}
	if !e.Front.Attended() {
		showPlaces(e.Call, findings)
		return nil, errors.New("nobody is here to choose among the findings; run it in a terminal or an editor, or fix them all with --mode auto")
	}
	question := ui.Question{Message: "Which findings should be fixed? Each gets a commit.", Multiple: true}
	for i, f := range findings {
		question.Options = append(question.Options, ui.Option{ID: strconv.Itoa(i + 1), Label: fmt.Sprintf("%s: %s (%s:%d)", f.Severity, f.Title, f.Name, f.Line)})
	}
	answer, _ := e.Front.Ask(ctx, question) // no answer chooses none
	var chosen []review.Finding
	for i, option := range question.Options {
		if slices.Contains(answer.Chosen, option.ID) || answer.Value == option.ID || answer.Agreed() && answer.Chosen == nil {
			chosen = append(chosen, findings[i])
		}
	}
	return chosen, ctx.Err()
}

func (e *enhancer) finish(ctx context.Context) error {
	e.Data = e.Items
	counts := map[outcome]int{}
	for _, item := range e.Items {
		counts[item.Outcome]++
	}
	if e.Items == nil {
		e.Print("Nothing to fix.")
	} else {
		e.Print("%d fixed, %d skipped, %d failed.", counts[fixed], counts[skipped], counts[failed])
	}
	names, err := e.uncommitted(ctx)
	if names != nil {
		ui.Notify(e.Front, ui.Info, "Changed meanwhile, and left as they are: %s.", some(names))
	}
	if counts[failed] > 0 {
		err = errors.Join(err, fmt.Errorf("%s failed; /findings lists what is still open", ui.Count(counts[failed], "fix")))
	}
	if e.Gaps != "" {
		err = errors.Join(err, errors.New(e.Gaps))
	}
	return errors.Join(err, e.journal.remove())
}
