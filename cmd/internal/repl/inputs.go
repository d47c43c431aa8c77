package repl

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"stoker/agent/app"
	"stoker/agent/llm/providers"
	"stoker/agent/ui"
	"stoker/commands"
)

// An input is a line that was sent. It stands in the scrollback from the moment that it takes effect.
type input struct {
	text      string
	stage     stage
	echoed    bool
	heard     bool // its call has said something, so a later input cannot overtake it
	needsIdle bool
	cancel    context.CancelFunc
}

type stage int

const (
	waiting stage = iota
	running
	queued // the running turn takes it up at its next step
)

// inputs holds the lines that have not finished, in the order in which they were sent.
type inputs struct {
	mu    sync.Mutex
	list  []*input
	calls sync.WaitGroup
}

func (s *inputs) add(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text != "" {
		s.list = append(s.list, &input{text: text})
	}
}

func (s *inputs) unseen() (texts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, in := range s.list {
		if !in.echoed {
			texts = append(texts, in.text)
		}
	}
	return texts
}

// cancel stops the running calls, and reports whether there were any.
func (s *inputs) cancel() (stopped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, in := range s.list {
		if in.stage == running {
			in.cancel()
			stopped = true
		}
	}
	return stopped
}

// stop cancels the calls, and gives them a moment to say their last words.
func (s *inputs) stop() {
	s.cancel()
	done := make(chan struct{})
	go func() {
		s.calls.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}

func (s *inputs) idle() bool {
	return !slices.ContainsFunc(s.list, func(in *input) bool { return in.stage == running })
}

// dispatch starts the first waiting input: at once if nothing runs, or else beside a turn that is under way.
func (t *terminal) dispatch(ctx context.Context) {
	s := &t.inputs
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := s.idle()
	next := slices.IndexFunc(s.list, func(in *input) bool { return in.stage == waiting })
	if next < 0 {
		return
	}
	in := s.list[next]
	if idle {
		t.echo(in)
		t.console.Begin()
	} else if in.needsIdle || !t.table.App.Busy() || slices.ContainsFunc(s.list, func(in *input) bool { return in.stage == running && !in.heard }) {
		return
	}
	in.stage = running
	callCtx, cancel := context.WithCancel(ctx)
	in.cancel = cancel
	s.calls.Go(func() {
		defer cancel()
		front := ui.Redirect(t.console, func(e ui.Event) { t.emit(ctx, in, e) })
		result, err := t.table.Execute(callCtx, front, commands.Input{Line: in.text})
		t.later(func() { t.finish(in, result.Queued, !idle && errors.Is(err, app.ErrBusy), err) })
	})
}

// echo needs the lock of the inputs.
func (t *terminal) echo(in *input) {
	if !in.echoed {
		in.echoed = true
		t.console.Echo(in.text)
	}
}

func (t *terminal) emit(ctx context.Context, from *input, e ui.Event) {
	s := &t.inputs
	s.mu.Lock()
	changed := !from.heard
	from.heard = true
	t.echo(from)
	if prompt, ok := e.(ui.Prompt); ok && !changed {
		if i := slices.IndexFunc(s.list, func(in *input) bool {
			return !in.echoed && in.stage != waiting && strings.TrimSpace(in.text) == prompt.Text
		}); i >= 0 {
			t.echo(s.list[i])
			changed = true
		}
	}
	s.mu.Unlock()
	t.console.Emit(e)
	if request, _ := e.(ui.Request); request.Action == ui.Quit {
		t.later(func() { t.quit = true })
	} else if request.Action == ui.EditDraft {
		t.later(func() { t.editDraft(ctx, request.Text) })
	} else if changed {
		t.later(func() {})
	}
}

func (t *terminal) finish(in *input, isQueued, refusedAsBusy bool, err error) {
	s := &t.inputs
	s.mu.Lock()
	switch {
	case isQueued:
		in.stage = queued
	case refusedAsBusy:
		in.stage, in.needsIdle, err = waiting, true, nil
	default:
		t.echo(in)
		s.list = slices.DeleteFunc(s.list, func(other *input) bool { return other == in })
	}
	idle := s.idle()
	var unsent []string
	s.list = slices.DeleteFunc(s.list, func(other *input) bool {
		// What was meant to follow a call that was stopped goes back into the draft.
		drop := idle && (other.stage == queued || errors.Is(err, context.Canceled))
		if drop && !other.echoed {
			unsent = append(unsent, other.text)
		}
		return drop
	})
	s.mu.Unlock()
	if unsent != nil {
		t.editor.Set(strings.TrimSpace(strings.Join(append(unsent, t.editor.Text()), "\n")))
	}
	if err != nil {
		t.console.Emit(describe(err))
	}
	if idle && errors.Is(err, providers.ErrNotSetUp) && !strings.HasPrefix(in.text, "/") && t.console.Attended() {
		s.add("/model setup")
	}
	if idle {
		t.console.Finish()
	}
	t.refresh()
}
