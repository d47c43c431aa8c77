package app

import (
	"context"
	"errors"
	"sync"

	"stoker/agent/ui"
)

// questions lets one question stand at a time, so that a command can answer it too.
type questions struct {
	turnstile chan struct{}

	mu      sync.Mutex
	pending *ui.Question
	answer  context.CancelCauseFunc
}

type answered struct{ ui.Answer }

func (answered) Error() string { return "answered by a command" }

// Attend returns a front end whose questions wait their turn, honour non_interactive, and can be settled by Answer.
func (a *App) Attend(front ui.Frontend) ui.Frontend { return attended{front, a} }

type attended struct {
	ui.Frontend
	app *App
}

func (f attended) Attended() bool { return !f.app.Config.Get().NonInteractive && f.Frontend.Attended() }

func (f attended) Ask(ctx context.Context, q ui.Question) (ui.Answer, error) {
	if f.Frontend.Attended() && !f.Attended() {
		return ui.Answer{}, ui.ErrNoAnswer
	}
	s := &f.app.questions
	select {
	case s.turnstile <- struct{}{}:
	case <-ctx.Done():
		return ui.Answer{}, ctx.Err()
	}
	ctx, answer := context.WithCancelCause(ctx)
	s.set(&q, answer)
	defer func() {
		answer(nil)
		s.set(nil, nil)
		<-s.turnstile
	}()
	reply, err := f.Frontend.Ask(ctx, q)
	if by, ok := errors.AsType[answered](context.Cause(ctx)); ok {
		if by.Value == "" {
			return ui.Answer{}, ui.ErrNoAnswer
		}
		return by.Answer, nil
	}
	return reply, err
}

func (s *questions) set(q *ui.Question, answer context.CancelCauseFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending, s.answer = q, answer
}

// Pending returns the question that is waiting, if any.
func (a *App) Pending() (ui.Question, bool) {
	a.questions.mu.Lock()
	defer a.questions.mu.Unlock()
	if a.questions.pending == nil {
		return ui.Question{}, false
	}
	return *a.questions.pending, true
}

// Answer settles the waiting question with what decide makes of it, and withdraws it from its front end.
// An empty answer dismisses it.
func (a *App) Answer(decide func(ui.Question) (ui.Answer, error)) error {
	a.questions.mu.Lock()
	defer a.questions.mu.Unlock()
	if a.questions.pending == nil {
		return errors.New("no question is waiting")
	}
	answer, err := decide(*a.questions.pending)
	if err == nil {
		a.questions.answer(answered{answer})
	}
	return err
}
