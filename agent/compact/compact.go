// Package compact keeps the conversation inside the model's window.
package compact

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/session"
	"stoker/agent/ui"
)

// Shares of the room for a request, in percent.
const (
	checkpointAt = 70 // of the window
	afterTrim    = 60 // dropping old output is enough if it gets below this
	recentShare  = 30 // is kept as it is
	worthAsking  = 10 // less than this is not worth a model's summary
)

// New returns the feature. It has to come before any other with a Request hook, as it rebuilds the messages.
func New(*agent.Agent) agent.Feature { return agent.Feature{Hooks: agent.Hooks{Request: beforeStep}} }

// A gauge measures contexts in the provider's tokens, as far as its last count shows how they relate to our estimate.
type gauge struct {
	fixed int     // the system prompt and the tools
	scale float64 // of the messages
	room  int     // what a request may take
}

func newGauge(req llm.Request, c session.Context, room int) gauge {
	g := gauge{fixed: session.Estimate(llm.Message{Text: req.System}), room: room}
	for _, tool := range req.Tools {
		g.fixed += session.Estimate(llm.Message{Text: tool.Description}) + len(tool.Schema)/4
	}
	g.scale = max(1, float64(c.Counted-g.fixed)/float64(max(c.Estimate, 1)))
	return g
}

func (g gauge) tokens(c session.Context) int {
	return g.fixed + int(math.Round(g.scale*float64(c.Estimate)))
}

// share returns a percentage of the room, in estimated tokens.
func (g gauge) share(percent int) int { return int(float64(g.room*percent/100) / g.scale) }

func beforeStep(ctx context.Context, t *agent.Turn, req llm.Request, next agent.Send) (llm.Reply, error) {
	settings, now := t.Agent.Config.Get(), t.Log.Context()
	g := newGauge(req, now, t.Window*min(settings.Limits.CompactPercent, 100)/100)
	if threshold := int(settings.Limits.CompactThreshold); threshold > 0 && (g.room == 0 || threshold < g.room) {
		g.room = threshold
	}
	var err error
	switch used := g.tokens(now); {
	case settings.ContextStrategy == "checkpoint" && t.Depth == 0:
		if used >= t.Window*checkpointAt/100 && hasWork(now) {
			return llm.Reply{}, checkpoint(ctx, t, g, used)
		}
	case g.room > 0 && used >= g.room:
		err = shrink(ctx, t, g, &req)
	}
	if err != nil {
		return llm.Reply{}, err
	}
	reply, err := next(ctx, req)
	if !errors.Is(err, llm.ErrTooLong) {
		return reply, err
	}
	// By the provider's measure the window is full, whatever we thought.
	now = t.Log.Context()
	now.Counted = max(now.Counted, t.Window)
	if err := shrink(ctx, t, newGauge(req, now, t.Window/2), &req); err != nil {
		return reply, err
	}
	return next(ctx, req)
}

func hasWork(c session.Context) bool {
	return slices.ContainsFunc(c.Messages, func(m llm.Message) bool { return m.Role == llm.Assistant })
}

func checkpoint(ctx context.Context, t *agent.Turn, g gauge, used int) error {
	g.room = t.Window * checkpointAt / 100
	cut, err := replace(ctx, t, g, len(t.Log.Context().Messages), true)
	if err == nil {
		err = t.Log.Append(session.Entry{Kind: session.KindCut, Cut: &cut})
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("%w: the context is %d%% full. Go on from a summary with --continue, or with another prompt", agent.ErrCheckpoint, used*100/t.Window)
}

// shrink drops old tool output or, where that is not enough, summarises.
func shrink(ctx context.Context, t *agent.Turn, g gauge, req *llm.Request) error {
	now := t.Log.Context()
	recent := recentFrom(now, g.share(recentShare))
	if recent < 0 {
		return nil
	}
	cut := session.Cut{Trim: now.Entries[recent].ID}
	if g.tokens(now.After(cut)) > g.room*afterTrim/100 && hasWork(session.Context{Messages: now.Messages[:recent]}) {
		older := now.Estimate - now.After(session.Cut{Keep: cut.Trim}).Estimate
		var err error
		if cut, err = replace(ctx, t, g, recent, older >= g.share(worthAsking)); err != nil {
			return err
		}
	}
	for limit := t.ResultLimit(); limit >= 256 && g.tokens(now.After(cut)) >= g.room; limit /= 2 {
		cut.Limit = limit
	}
	after := now.After(cut)
	if after.Estimate >= now.Estimate && g.scale == 1 || cut.Keep == 0 && after.Estimate == now.Estimate {
		return nil
	}
	if err := t.Log.Append(session.Entry{Kind: session.KindCut, Cut: &cut}); err != nil {
		return err
	}
	req.Messages = t.Log.Context().Messages
	ui.Notify(t.Front, ui.Info, "Compacted: %s", describe(t, g, now, after))
	return nil
}

// recentFrom returns where the last whole call groups within a budget start. The very last is always in. It is -1 for none.
func recentFrom(c session.Context, budget int) int {
	from, spent := -1, 0
	for i, m := range slices.Backward(c.Messages) {
		if spent += session.Estimate(m); spent > budget && from >= 0 {
			break
		}
		if m.Role != llm.Result && c.Entries[i].ID > 0 {
			from = i
		}
	}
	return from
}

// replace returns the cut that puts a summary, and the current requests word for word, in place of the first n messages.
func replace(ctx context.Context, t *agent.Turn, g gauge, n int, askModel bool) (session.Cut, error) {
	now := t.Log.Context()
	cut := session.Cut{Keep: t.Log.Leaf() + 1}
	if n < len(now.Entries) {
		cut.Keep = now.Entries[n].ID
	}
	summary := outline(now, n, max(g.share(recentShare)/2, 200))
	if askModel {
		written, err := summarise(ctx, t, now, n, g.room)
		switch {
		case ctx.Err() != nil:
			return cut, ctx.Err()
		case err != nil:
			ui.Notify(t.Front, ui.Warning, "The model could not summarise (%v), so an outline stands in.", err)
		default:
			summary = written
		}
	}
	cut.Head = []llm.Message{{Role: llm.User, Text: summaryHeading + summary + todos(t)}}
	for _, e := range t.Log.Path() {
		if e.IsPrompt() && e.ID > t.Start && e.ID < cut.Keep {
			cut.Head = append(cut.Head, storable(e, *e.Message))
		}
	}
	return cut, nil
}

func todos(t *agent.Turn) string {
	var list strings.Builder
	for _, todo := range t.Agent.Todos() {
		fmt.Fprintf(&list, "\n- [%s] %s", todo.State, todo.Text)
	}
	if t.Depth > 0 || list.Len() == 0 {
		return ""
	}
	return "\n\nThe task list:" + list.String()
}

// Now summarises all but the last exchanges, and says what is still in context. A preview changes nothing and calls no model.
func Now(ctx context.Context, t *agent.Turn, window int, preview bool) (string, error) {
	now := t.Log.Context()
	t.Window, t.Start = window, t.Log.Leaf()
	g := newGauge(llm.Request{System: t.Agent.System()}, now, window)
	recent := recentFrom(now, min(g.share(recentShare)/2, now.Estimate/3))
	for i, e := range slices.Backward(now.Entries) {
		if e.IsPrompt() {
			// An answer is not kept without the prompt that it answers.
			if t.Start = e.ID - 1; recent == i+1 {
				recent = i
			}
			break
		}
	}
	if recent <= 0 || !hasWork(session.Context{Messages: now.Messages[:recent]}) {
		return "There is nothing to compact yet.", nil
	}
	cut, err := replace(ctx, t, g, recent, !preview)
	if err != nil {
		return "", err
	}
	report := describe(t, g, now, now.After(cut))
	if preview {
		return fmt.Sprintf("Would summarise the first %s: %s", ui.Count(recent, "message"), report), nil
	}
	return "Compacted: " + report, t.Log.Append(session.Entry{Kind: session.KindCut, Cut: &cut})
}
