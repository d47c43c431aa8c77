// Package undo records the agent's edits, and takes them back by a three-way merge that keeps the user's.
package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/llm"
	"stoker/agent/store"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// A History is one project's records, shared by all its sessions.
type History struct {
	agent        *agent.Agent
	done, undone stack
	mu           sync.Mutex // sub-agents add to one record side by side
}

// New returns the feature.
func New(a *agent.Agent) agent.Feature {
	seal := sealer{secret: a.Policy.Secret, file: store.File[sealingKey]{Path: filepath.Join(a.Config.Dir, "undo.key"), Version: 1}}
	h := &History{agent: a, done: stack{filepath.Join(a.Config.ProjectDir, "undo"), seal}, undone: stack{filepath.Join(a.Config.ProjectDir, "redo"), seal}}
	a.Workspace.Applied = h.record
	return agent.Feature{Handle: h, Hooks: agent.Hooks{Tool: h.noteShell}}
}

func (h *History) record(ctx context.Context, set change.Set) {
	batch := workspace.BatchOf(ctx)
	if batch == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	r, begun := batch.Record.(*Record)
	if len(set.Files) == 0 && (!begun || r.Shell) {
		return
	}
	if !begun {
		r = &Record{Title: batch.Title, Session: h.agent.Log().ID(), Time: time.Now().UnixMilli()}
		batch.Record = r
	}
	if err := h.done.add(r, set.Files, batch.RanShell.Load()); err != nil {
		ui.Notify(h.agent.Front, ui.Warning, "The edit was made, but /undo will not know it: %v", err)
	}
}

func (h *History) noteShell(ctx context.Context, t *agent.Turn, call llm.Call, next agent.Invoke) agent.Result {
	if tool, _ := t.Tool(call.Name); tool.Kind == "bash" && workspace.BatchOf(ctx) != nil {
		workspace.BatchOf(ctx).RanShell.Store(true)
		h.record(ctx, change.Set{})
		if workspace.BatchOf(ctx).ShellEdits {
			defer h.watchShell(ctx, call)()
		}
	}
	return next(ctx, call)
}

// Latest returns the newest n records that can be undone, newest first.
func (h *History) Latest(n int) ([]*Record, error) {
	return h.done.top(func(_ *Record, taken int) bool { return taken < n })
}

// Since returns the current session's records from a time on, newest first.
func (h *History) Since(unixMilli int64) ([]*Record, error) {
	records, err := h.done.top(func(r *Record, _ int) bool { return r.Time >= unixMilli })
	return slices.DeleteFunc(records, func(r *Record) bool { return r.Session != h.agent.Log().ID() }), err
}

// Titled returns the records of the batches with a title, from any session, newest first. It looks no further back than a time.
func (h *History) Titled(title string, unixMilli int64) ([]*Record, error) {
	records, err := h.done.top(func(r *Record, _ int) bool { return r.Time >= unixMilli })
	return slices.DeleteFunc(records, func(r *Record) bool { return r.Title != title }), err
}

// OfBatch returns the record of the context's batch: none, or one.
func (h *History) OfBatch(ctx context.Context) ([]*Record, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	begun, ok := workspace.BatchOf(ctx).Record.(*Record)
	if !ok {
		return nil, nil
	}
	r, err := h.done.load(begun.path)
	return []*Record{r}, err
}

// Undo takes back records, given newest first: all of them, or none.
func (h *History) Undo(ctx context.Context, front ui.Frontend, records []*Record) (change.Set, error) {
	return h.reverse(ctx, front, records, h.undone)
}

// Redo takes back the last undo. Without one it returns no record.
func (h *History) Redo(ctx context.Context, front ui.Frontend) (*Record, change.Set, error) {
	records, err := h.undone.top(func(_ *Record, taken int) bool { return taken == 0 })
	if err != nil || len(records) == 0 {
		return nil, change.Set{}, err
	}
	made, err := h.reverse(ctx, front, records, h.done)
	return records[0], made, err
}

// Forget drops records, and changes no file.
func (h *History) Forget(records []*Record) (err error) {
	for _, r := range records {
		err = errors.Join(err, os.Remove(r.path))
	}
	return err
}

// reverse applies the opposite of records, and moves them to the other stack as one.
func (h *History) reverse(ctx context.Context, front ui.Frontend, records []*Record, to stack) (change.Set, error) {
	set, err := h.Opposite(records)
	if err != nil {
		return change.Set{}, err
	}
	return h.applyInstead(ctx, front, set, records, to)
}

func (h *History) applyInstead(ctx context.Context, front ui.Frontend, set change.Set, records []*Record, to stack) (change.Set, error) {
	made, err := h.agent.Workspace.Apply(workspace.Unrecorded(ctx), front, set)
	if err != nil {
		return made, err
	}
	var titles []string
	for _, r := range records {
		titles = append(titles, r.Title)
	}
	moved := &Record{Title: strings.Join(titles, "; "), Session: records[0].Session, Time: time.Now().UnixMilli()}
	shell := slices.ContainsFunc(records, func(r *Record) bool { return r.Shell })
	return made, errors.Join(to.add(moved, made.Files, shell), h.Forget(records))
}

// KeepOnly reverts the rejected hunks of a record's change, as Opposite and Invert gave it. The others can still be undone.
func (h *History) KeepOnly(ctx context.Context, front ui.Frontend, r *Record, whole change.Set, keep func(hunk string) bool) (change.Set, error) {
	kept, _ := whole.Split(keep)
	var revert change.Set
	for _, f := range whole.Files {
		if i := slices.Index(kept.Paths(), f.Path); i < 0 {
			revert.Files = append(revert.Files, f.Invert())
		} else if now, wanted := f.After(), kept.Files[i].After(); now != wanted {
			revert.Files = append(revert.Files, change.Replace(f.Path, now, wanted))
		}
	}
	if len(revert.Files) == 0 {
		return revert, nil
	}
	made, err := h.applyInstead(ctx, front, revert, []*Record{r}, h.undone)
	if err != nil {
		return made, err
	}
	return made, h.done.add(&Record{Title: r.Title, Session: r.Session, Time: r.Time}, kept.Files, r.Shell)
}

// A state is a file's text, if it exists.
type state struct {
	text   string
	exists bool
}

func (s state) changeTo(path string, to state) change.File {
	f := change.Replace(path, s.text, to.text)
	f.Create, f.Delete = !s.exists, !to.exists
	return f
}

// Opposite returns the change that takes records out of the files as they are now.
func (h *History) Opposite(records []*Record) (change.Set, error) {
	w := h.agent.Workspace
	var paths []string
	now, goal := map[string]state{}, map[string]state{}
	for _, r := range records {
		for _, f := range slices.Backward(r.Files) {
			if _, known := now[f.Path]; !known {
				text, err := w.Read(f.Path)
				if err != nil && !errors.Is(err, fs.ErrNotExist) {
					return change.Set{}, err
				}
				now[f.Path], goal[f.Path], paths = state{text, err == nil}, state{text, err == nil}, append(paths, f.Path)
			}
			back, line := takeOut(f, goal[f.Path])
			if line > 0 {
				return change.Set{}, &Conflict{Place: ui.Place{Path: f.Path, Name: w.Name(f.Path), Line: line}, Title: r.Title, Edit: f}
			}
			goal[f.Path] = back
		}
	}
	var set change.Set
	slices.Sort(paths)
	for _, path := range paths {
		if from, to := now[path], goal[path]; from != to {
			set.Files = append(set.Files, from.changeTo(path, to))
		}
	}
	return set, nil
}

// takeOut returns a file without an edit, or the line at which someone else has changed what the edit made.
func takeOut(f change.File, now state) (_ state, conflict int) {
	switch {
	case !now.exists && f.Delete:
		return state{f.Before, true}, 0
	case !now.exists && f.Create, now.exists && !f.Create && now.text == f.Before:
		return now, 0 // the user has taken it back already
	case !now.exists || f.Delete:
		return now, 1
	}
	f = f.Like(now.text)
	back, err := f.Invert().Rebase(now.text)
	if clash, ok := errors.AsType[*change.Conflict](err); ok {
		if _, err := f.Rebase(now.text); err == nil && !f.Create && !slices.ContainsFunc(f.Edits, isInsertion) {
			return now, 0 // all the old text is there again
		}
		return now, clash.Line
	}
	return state{back.After(), !f.Create}, 0
}

func isInsertion(e change.Edit) bool { return e.Start == e.End }

// A Conflict says that an edit cannot be taken back, as its place has been changed since.
type Conflict struct {
	Place ui.Place
	Title string
	Edit  change.File
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("conflict: %s has been changed or deleted where %q edited it, so nothing was changed", c.Place, c.Title)
}
