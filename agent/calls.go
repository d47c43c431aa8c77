package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"stoker/agent/llm"
	"stoker/agent/proc"
	"stoker/agent/session"
	"stoker/agent/ui"
)

// runCalls gives each call exactly one result. Neighbours that may run side by side do; the others run in order.
func (t *Turn) runCalls(ctx context.Context, calls []llm.Call) error {
	const atOnce = 8
	for len(calls) > 0 {
		n := slices.IndexFunc(calls, func(call llm.Call) bool {
			tool, _ := t.Tool(call.Name)
			return !tool.Parallel
		})
		if n < 0 {
			n = len(calls)
		}
		results := make([]Result, max(n, 1))
		var group errgroup.Group
		group.SetLimit(atOnce)
		for i := 1; i < n; i++ {
			group.Go(func() error {
				results[i] = t.runCall(ctx, calls[i])
				return nil
			})
		}
		results[0] = t.runCall(ctx, calls[0])
		_ = group.Wait() // failures are results
		for i, result := range results {
			if err := t.keepResult(calls[i], result); err != nil {
				return err
			}
		}
		calls = calls[len(results):]
	}
	return ctx.Err()
}

func (t *Turn) refuseCalls(calls []llm.Call, why string) error {
	ui.Notify(t.Front, ui.Warning, "The model's reply was cut off, so its tool calls were not run.")
	for _, call := range calls {
		if err := t.keepResult(call, Failure(errors.New(why))); err != nil {
			return err
		}
	}
	return nil
}

func (t *Turn) keepResult(call llm.Call, r Result) error {
	e := session.Entry{
		Message: &llm.Message{Role: llm.Result, CallID: call.ID, Text: cmp.Or(r.Text, "(no output)"), Images: r.Images, Failed: r.Failed},
		Shown:   r.call, Seen: r.Seen,
	}
	if r.Secret {
		e.Stored = &llm.Message{Role: llm.Result, CallID: call.ID, Text: notStored, Failed: r.Failed}
	}
	return t.store(e)
}

// runCall passes one call through the hooks, and shows its start and end.
func (t *Turn) runCall(ctx context.Context, call llm.Call) (result Result) {
	if ctx.Err() != nil {
		return Failure(errors.New("the user cancelled the turn before this call ran"))
	}
	// Providers reuse IDs from one reply to the next, and front ends need them apart.
	id, summary := rand.Text()[:10], ""
	started := false
	start := func(text string) {
		if !started {
			started, summary = true, ui.OneLine(text, 200)
			t.Front.Emit(ui.ToolStart{ID: id, Name: call.Name, Summary: summary})
		}
	}
	defer func() {
		if problem := recover(); problem != nil {
			result = Failure(fmt.Errorf("the tool crashed: %v. Try another way", problem))
		}
		start("")
		result.call = summary
		t.Front.Emit(ui.ToolEnd{ID: id, Failed: result.Failed, Summary: cmp.Or(result.Summary, ui.OneLine(result.Text, 200))})
	}()
	invoke := Invoke(func(ctx context.Context, call llm.Call) Result { return t.invoke(ctx, id, call, start) })
	for _, f := range slices.Backward(t.Agent.Features) {
		if next := invoke; f.Tool != nil {
			invoke = func(ctx context.Context, call llm.Call) Result { return f.Tool(ctx, t, call, next) }
		}
	}
	return invoke(ctx, call)
}

// invoke is the innermost Invoke. It blocks a failed call that comes again with no success in between.
func (t *Turn) invoke(ctx context.Context, id string, call llm.Call, start func(summary string)) Result {
	key := call.Name + " " + call.Args
	if _, repeated := t.failed.Load(key); repeated {
		return Failure(errors.New("this exact call has just failed and nothing has changed since, so it was blocked. Read its error, then change the arguments or take another way"))
	}
	result, err := t.perform(ctx, id, call, start)
	if err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("the user cancelled the turn during this call: %w", err)
		}
		secret := result.Secret
		if result = Failure(err); ctx.Err() != nil {
			result.Summary = "cancelled"
		}
		result.Secret = secret
	}
	if result.Failed {
		t.failed.Store(key, true)
	} else {
		t.failed.Clear()
	}
	const slack = 512 // for a tool's own notes on output that it has cut itself
	if limit := t.ResultLimit(); len(result.Text) > limit+slack {
		result.Text, result.Seen = proc.Shorten(result.Text, limit), nil
	}
	result.Text = strings.ToValidUTF8(result.Text, "\uFFFD")
	return result
}

func (t *Turn) perform(ctx context.Context, id string, call llm.Call, start func(summary string)) (Result, error) {
	tool, ok := t.Tool(call.Name)
	if !ok {
		var names []string
		for _, tool := range t.offered {
			names = append(names, tool.Name)
		}
		return Result{}, fmt.Errorf("there is no tool %q here. The tools are: %s", call.Name, cmp.Or(strings.Join(names, ", "), "none; answer in words"))
	}
	action, err := tool.Prepare(ctx, t, call.Args)
	start(action.Summary)
	if err != nil {
		return Result{}, err
	}
	action.Needs.Tool, action.Needs.ReadOnly, action.Needs.Mode = tool.Name, t.ReadOnly, t.Mode
	grant, err := t.Agent.Policy.Check(ctx, t.Front, action.Needs)
	if err != nil {
		return Result{}, err
	}
	if action.Do == nil {
		action.Do = func(ctx context.Context, j Job) (Result, error) { return j.Apply(ctx) }
	}
	result, err := action.Do(ctx, Job{Turn: t, ID: id, Grant: grant})
	result.Secret = result.Secret || grant.Secret
	return result, err
}
