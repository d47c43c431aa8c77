package reviewcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/app"
	"stoker/agent/llm"
	"stoker/agent/llm/catalog"
	"stoker/agent/proc"
	"stoker/agent/review"
	"stoker/agent/session"
	"stoker/agent/ui"
	"stoker/commands"
)

// listed is how many findings a command's output names, where the rest are in a file.
const listed = 50

func runAudit(ctx context.Context, c *commands.Call) error {
	m, err := wholeProject(ctx, c)
	if err != nil {
		return err
	}
	return reviewAndReport(ctx, c, m, review.Audit)
}

func runReview(ctx context.Context, c *commands.Call) (err error) {
	var m review.Material
	lens := review.Change
	if c.CLI || c.Has("all") {
		lens = review.Maintainability
	}
	switch {
	case c.Has("target") && c.Has("all"):
		return app.Misuse("--all takes the whole project, so it needs no TARGET")
	case c.Has("target"):
		m, err = named(ctx, c, c.Arg("target"))
	case lens == review.Maintainability:
		m, err = wholeProject(ctx, c)
	default:
		m, err = uncommitted(ctx, c)
	}
	if err != nil {
		return err
	}
	return reviewAndReport(ctx, c, m, lens)
}

// destination returns the report's format, and its file, if it has one.
func destination(c *commands.Call, lens review.Lens) (format, path string) {
	format, path = c.Arg("format"), c.Arg("out")
	if extension := strings.TrimPrefix(filepath.Ext(strings.Replace(path, ".sarif.json", ".sarif", 1)), "."); extension == "sarif" || extension == "json" {
		format = cmp.Or(format, extension)
	}
	if format = cmp.Or(format, "markdown"); path == "" && lens != review.Change {
		if path = filepath.Join(c.Root(), lens.ReportName()); format != "markdown" {
			path = strings.TrimSuffix(path, "md") + format
		}
	}
	return format, path
}

func reviewAndReport(ctx context.Context, c *commands.Call, m review.Material, lens review.Lens) error {
	job, err := prepare(ctx, c, m, lens, focusOf(c))
	if err != nil {
		return err
	}
	format, path := destination(c, lens)
	var out *app.Output
	if path != "" {
		if out, err = c.Output(ctx, c.Front, path); err != nil {
			return err
		}
	}
	r, err := job.run(ctx)
	if err != nil {
		return err
	}
	c.Data = r
	render := map[string]func() string{"markdown": r.Markdown, "json": r.JSON, "sarif": func() string { return r.SARIF(c.Version) }}[format]
	switch {
	case out != nil:
		if err := out.Write(context.WithoutCancel(ctx), render()); err != nil {
			return fmt.Errorf("the report was not written: %w. The results are cached, so another run costs nothing", err)
		}
		showPlaces(c, r.Findings[:min(len(r.Findings), listed)])
		c.Print("%s The report is in %s.", r.Summary(), c.Workspace.Name(out.Path))
	case format != "markdown":
		c.Print("%s", strings.TrimSpace(render()))
	case m.Empty():
		c.Print("Nothing to review in %s. /review PATH takes a file, /review REF the changes since a ref, and /review --all the project.", m.Subject)
	default:
		if c.Markdown(r.Details()); c.Workspace.Editor != nil {
			showPlaces(c, r.Findings)
		}
	}
	return errors.Join(remember(ctx, c, r), incomplete(r), tooSevere(r, review.Severity(c.Arg("fail-on"))))
}

// remember adds the findings to the conversation, so that the next prompt can speak of them.
func remember(ctx context.Context, c *commands.Call, r *review.Report) error {
	if c.CLI || len(r.Findings) == 0 {
		return nil
	}
	turn := c.SizedTurn(ctx)
	if err := turn.Add(c.Prompt("Review " + r.Subject + ".")); err != nil {
		return err
	}
	return turn.Log.Append(session.Entry{Message: &llm.Message{Role: llm.Assistant, Text: proc.Shorten(r.Details(), turn.ResultLimit())}})
}

func showPlaces(c *commands.Call, findings []review.Finding) {
	var list ui.Places
	for _, f := range findings {
		list.Places = append(list.Places, f.Place())
	}
	if list.Places != nil {
		c.Front.Emit(list)
	}
}

func incomplete(r *review.Report) error {
	if len(r.Failed) == 0 {
		return nil
	}
	first := r.Failed[0]
	return fmt.Errorf("%s of %d failed, and another run sends only those. Chunk %d (%s): %s",
		ui.Count(len(r.Failed), "chunk"), r.Chunks, first.Chunk, some(first.Files), first.Error)
}

func tooSevere(r *review.Report, limit review.Severity) error {
	severe := slices.DeleteFunc(slices.Clone(r.Findings), func(f review.Finding) bool { return !f.Severity.AtLeast(limit) })
	if limit == "" || len(severe) == 0 {
		return nil
	}
	return fmt.Errorf("%s of severity %s or worse (--fail-on)", ui.Count(len(severe), "finding"), limit)
}

// some joins the first names of a list.
func some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// A job is a review that is within the user's limits, and has made no call yet.
type job struct {
	call   *commands.Call
	plan   *review.Plan
	price  *catalog.Price
	atOnce int
}

func prepare(ctx context.Context, c *commands.Call, m review.Material, lens review.Lens, focus string) (job, error) {
	most, badMost := count(c, "max-chunks")
	atOnce, badJobs := count(c, "jobs")
	client, err := c.Client(ctx)
	if err := cmp.Or(badMost, badJobs, err); err != nil {
		return job{}, err
	}
	j := job{call: c, price: client.Price(), atOnce: cmp.Or(atOnce, 16)}
	if free := j.price != nil && *j.price == (catalog.Price{}); free {
		j.atOnce = cmp.Or(atOnce, 2) // a local server queues the rest, past the idle timeout
	}
	j.plan = review.NewPlan(c.Agent, m, review.Options{Lens: lens, Focus: focus, Model: client.Model(), NoCache: c.Has("no-cache")})
	if most = cmp.Or(most, defaultMaxChunks); j.plan.Chunks() > most {
		return j, fmt.Errorf("%s That is over the limit of %s, so nothing was sent; pass --max-chunks %d to go ahead", j.size(), ui.Count(most, "chunk"), j.plan.Chunks())
	}
	return j, nil
}

func (j job) size() string {
	if j.price == nil {
		return fmt.Sprintf("%s. Estimated cost: unknown.", j.plan)
	}
	return fmt.Sprintf("%s. Estimated cost: $%.2f.", j.plan, j.price.Of(j.plan.Estimate()))
}

// run says what it will send, sends it, and puts the findings on the board.
func (j job) run(ctx context.Context) (*review.Report, error) {
	c := j.call
	if !j.plan.Empty() {
		ui.Notify(c.Front, ui.Info, "%s", j.size())
	}
	var names []string
	for _, o := range j.plan.LeftOut {
		names = append(names, fmt.Sprintf("%s (%s)", o.Name, o.Reason))
	}
	if names != nil {
		ui.Notify(c.Front, ui.Info, "Left out: %s.", some(names))
	}
	turn := c.NewTurn(c.Front)
	turn.Budget = nil // --max-chunks is the limit
	r, err := j.plan.Run(ctx, turn, j.atOnce)
	if err != nil {
		return nil, err
	}
	return r, board(c.App).Post(r)
}
