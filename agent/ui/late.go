package ui

import (
	"context"
	"sync"
)

// Late is a Frontend that holds its events until the real one exists.
type Late struct {
	mu    sync.Mutex
	front Frontend
	held  []Event
}

// Connect passes on what was held, and all that follows.
func (l *Late) Connect(front Frontend) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.held {
		front.Emit(e)
	}
	l.front, l.held = front, nil
}

func (l *Late) current(hold Event) Frontend {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.front != nil {
		return l.front
	}
	if hold != nil {
		l.held = append(l.held, hold)
	}
	return Listener(nil)
}

// Emit shows an event, or holds it.
func (l *Late) Emit(e Event) { l.current(e).Emit(e) }

// Ask gets no answer before Connect.
func (l *Late) Ask(ctx context.Context, q Question) (Answer, error) {
	return l.current(nil).Ask(ctx, q)
}

// Attended is false before Connect.
func (l *Late) Attended() bool { return l.current(nil).Attended() }
