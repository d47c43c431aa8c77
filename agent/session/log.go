package session

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"stoker/agent/llm"
)

// A Log is one session. It is safe for use by several goroutines.
type Log struct {
	id string

	mu      sync.Mutex
	file    *file    // nil for a log that lives in memory
	entries []*Entry // by ID; the last is the leaf
	context Context
	latest  map[string]*Entry // by kind, on the path
	usage   llm.Usage
}

// InMemory returns an empty log that is never stored.
func InMemory() *Log {
	var random [3]byte
	rand.Read(random[:])
	return &Log{id: fmt.Sprintf("%s-%x", time.Now().Format("20060102-150405"), random), latest: map[string]*Entry{}}
}

// ID names the session.
func (l *Log) ID() string { return l.id }

// Append adds an entry after the leaf. If it cannot be stored, the log stays as it was.
func (l *Log) Append(e Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.Parent = l.leaf()
	if err := l.put(&e); err != nil {
		return err
	}
	l.follow(&e)
	return nil
}

// Jump makes the conversation go on from an entry, or from nothing if id is 0.
func (l *Log) Jump(id int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.put(&Entry{Kind: KindJump, Parent: id}); err != nil {
		return err
	}
	l.replay()
	return nil
}

func (l *Log) put(e *Entry) error {
	e.ID, e.Time = l.leaf()+1, time.Now().UnixMilli()
	if e.Kind == "" {
		e.Kind = KindMessage
	}
	if l.file != nil {
		if err := l.file.append(l.id, l.entries, e); err != nil {
			return err
		}
	}
	l.entries = append(l.entries, e)
	if e.Usage != nil {
		l.usage = l.usage.Add(*e.Usage)
	}
	return nil
}

func (l *Log) follow(e *Entry) {
	l.context.follow(e)
	l.latest[e.Kind] = e
}

func (l *Log) replay() {
	l.context, l.latest = Context{}, map[string]*Entry{}
	for _, e := range l.pathTo(l.leaf()) {
		l.follow(e)
	}
}

// adopt takes over the entries of a file, and ends the calls that it left open.
func (l *Log) adopt(entries []*Entry) error {
	l.entries = entries
	for _, e := range entries {
		if e.Usage != nil {
			l.usage = l.usage.Add(*e.Usage)
		}
	}
	l.replay()
	for _, call := range l.context.pending {
		if err := l.Append(Entry{Message: interrupted(call)}); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) leaf() int {
	if len(l.entries) == 0 {
		return 0
	}
	return l.entries[len(l.entries)-1].ID
}

// Leaf returns the ID of the last entry, or 0.
func (l *Log) Leaf() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.leaf()
}

// index finds an entry or, if that was lost, the one before it. It is -1 for none.
func (l *Log) index(id int) int {
	i, found := slices.BinarySearchFunc(l.entries, id, func(e *Entry, id int) int { return e.ID - id })
	if found {
		return i
	}
	return i - 1
}

func (l *Log) pathTo(id int) []*Entry {
	var path []*Entry
	for i := l.index(id); i >= 0; i = l.index(l.entries[i].Parent) {
		path = append(path, l.entries[i])
	}
	slices.Reverse(path)
	return path
}

// PathTo returns the entries that lead to an entry, oldest first. The caller must not change them.
func (l *Log) PathTo(id int) []*Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pathTo(id)
}

// Path returns the current conversation, compacted parts included.
func (l *Log) Path() []*Entry { return l.PathTo(l.Leaf()) }

// Entries returns the entries of all branches.
func (l *Log) Entries() []*Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.entries)
}

// Context returns what the model sees now. The caller must not change it.
func (l *Log) Context() Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.context
	c.Messages, c.Entries = slices.Clip(c.Messages), slices.Clip(c.Entries)
	return c
}

// Usage returns the total of all branches and side calls.
func (l *Log) Usage() llm.Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.usage
}

// Latest returns the last entry of a kind on the current path, or nil.
func (l *Log) Latest(kind string) *Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest[kind]
}

// Record stores a feature's state under a kind of its own. The state follows jumps, clears and restarts.
func (l *Log) Record(kind string, state any) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return l.Append(Entry{Kind: kind, Data: data})
}

// State returns what was last recorded under a kind, or the zero value.
func State[T any](l *Log, kind string) T {
	var state, none T
	if e := l.Latest(kind); e == nil || json.Unmarshal(e.Data, &state) != nil {
		return none
	}
	return state
}

// Close lets another process have the log.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		l.file.close()
		l.file = nil
	}
}
