package app

import (
	"context"
	"errors"
	"sync"
	"time"

	"stoker/agent"
	"stoker/agent/ui"
)

// ErrBusy refuses work that needs an idle agent.
var ErrBusy = errors.New("the agent is busy with a turn: wait for it, or stop it with /cancel")

// work tracks the calls in flight, of which one at most has the agent to itself.
type work struct {
	mu      sync.Mutex
	busy    bool
	queue   []agent.Prompt
	cancels map[context.Context]context.CancelFunc
}

// Track makes a call cancellable by Cancel, until done is called.
func (a *App) Track(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	w := &a.work
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancels == nil {
		w.cancels = map[context.Context]context.CancelFunc{}
	}
	w.cancels[ctx] = cancel
	return ctx, func() {
		cancel()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.cancels, ctx)
	}
}

// Cancel stops the calls in flight, and counts them.
func (a *App) Cancel() int {
	a.work.mu.Lock()
	defer a.work.mu.Unlock()
	for _, cancel := range a.work.cancels {
		cancel()
	}
	return len(a.work.cancels)
}

// awaitCalls gives cancelled calls a moment to finish their writes.
func (w *work) awaitCalls() {
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		w.mu.Lock()
		left := len(w.cancels)
		w.mu.Unlock()
		if left == 0 {
			return
		}
	}
}

// Busy reports whether some call has the agent to itself.
func (a *App) Busy() bool {
	a.work.mu.Lock()
	defer a.work.mu.Unlock()
	return a.work.busy
}

// NewTurn returns a turn of the user's conversation, which takes up queued prompts. The caller is within Exclusive.
func (a *App) NewTurn(front ui.Frontend) *agent.Turn {
	t := a.Agent.NewTurn(front)
	t.Inbox = func() []agent.Prompt {
		a.work.mu.Lock()
		defer a.work.mu.Unlock()
		queue := a.work.queue
		a.work.queue = nil
		return queue
	}
	return t
}

// Send runs a prompt as a turn, or queues it for the running one.
func (a *App) Send(ctx context.Context, front ui.Frontend, p agent.Prompt) (queued bool, err error) {
	if !a.work.claim(&p) {
		return true, nil
	}
	return false, a.holding(ctx, front, func() error { return a.NewTurn(front).Run(ctx, p) })
}

// Exclusive runs a job that needs an idle agent, or returns ErrBusy.
func (a *App) Exclusive(ctx context.Context, front ui.Frontend, job func() error) error {
	if !a.work.claim(nil) {
		return ErrBusy
	}
	return a.holding(ctx, front, job)
}

func (w *work) claim(orQueue *agent.Prompt) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy && orQueue != nil {
		w.queue = append(w.queue, *orQueue)
	}
	was := w.busy
	w.busy = true
	return !was
}

// next takes a queued prompt or, if there is none, frees the agent in the same move.
func (w *work) next() (p agent.Prompt, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy = len(w.queue) > 0; w.busy {
		p, w.queue = w.queue[0], w.queue[1:]
	}
	return p, w.busy
}

// holding runs a job, and then the prompts that came too late for it.
func (a *App) holding(ctx context.Context, front ui.Frontend, job func() error) error {
	a.Announce()
	held := true
	defer func() {
		for held {
			var p agent.Prompt
			if p, held = a.work.next(); held {
				ui.Notify(front, ui.Warning, "Not sent, as the turn ended early: %s", p.Typed)
			}
		}
		a.Announce()
	}()
	err := job()
	for err == nil {
		var p agent.Prompt
		if p, held = a.work.next(); !held {
			break
		}
		err = a.NewTurn(front).Run(ctx, p)
	}
	return err
}
