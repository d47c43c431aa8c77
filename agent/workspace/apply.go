package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"stoker/agent/change"
	"stoker/agent/ui"
)

// Apply makes a change, all of it or none: in the buffer where a file is open,
// and on the disk otherwise. Edits are moved past what the user has written
// meanwhile, or refused with a *change.Conflict. It returns and emits the change as it was made.
func (w *Workspace) Apply(ctx context.Context, front ui.Frontend, set change.Set) (change.Set, error) {
	w.apply.Lock()
	defer w.apply.Unlock()
	for _, f := range set.Files {
		if err := w.reconcile(ctx, front, f.Path); err != nil {
			return change.Set{}, err
		}
	}
	if err := ctx.Err(); err != nil {
		return change.Set{}, err
	}
	if batch := BatchOf(ctx); batch != nil && batch.Announce != nil {
		if err := batch.Announce(set); err != nil {
			return change.Set{}, err
		}
	}
	// Once begun, a change is finished or taken back, also after a cancel.
	made, err := w.commit(context.WithoutCancel(ctx), set.Files)
	if err != nil && len(made) > 0 {
		var back []change.File
		for _, f := range made {
			back = append(back, f.Invert())
		}
		if _, failed := w.commit(context.WithoutCancel(ctx), back); failed == nil {
			made = nil
		} else {
			err = fmt.Errorf("%w; and the part that was already made could not be taken back: %w", err, failed)
		}
	}
	done := change.Set{Title: set.Title, Files: made}
	if len(made) > 0 {
		if w.Applied != nil {
			w.Applied(ctx, done)
		}
		front.Emit(ui.Changed{Files: ui.Diffs(done, w.Name)})
	}
	return done, err
}

// commit returns the changes that were made, also when it fails.
func (w *Workspace) commit(ctx context.Context, files []change.File) (made []change.File, err error) {
	for attempt := 1; ; attempt++ {
		edits, writes, err := w.plan(files)
		if err != nil {
			return made, err
		}
		shown, err := w.editBuffers(ctx, edits)
		if made = append(made, shown...); errors.Is(err, errTyped) && attempt < 5 {
			files = slices.DeleteFunc(slices.Clone(files), func(f change.File) bool {
				path, _ := w.OpenPath(f.Path)
				return slices.ContainsFunc(shown, func(done change.File) bool { return done.Path == path })
			})
			continue
		}
		if err != nil {
			return made, err
		}
		written, err := w.write(writes)
		return append(made, written...), err
	}
}

// plan moves each change onto its file's current text, and sorts them by where they go.
func (w *Workspace) plan(files []change.File) (edits []BufferEdit, writes []change.File, err error) {
	for _, f := range files {
		v, open := w.look(f.Path)
		current := diskState{v.text, v.now.exists || !sameText(v.text, "")}
		if !open {
			current.text, err = readFile(f.Path)
			if current.exists = err == nil; err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, nil, err
			}
		}
		if f, err = w.onto(f, current, open); err != nil {
			return nil, nil, err
		}
		switch {
		case f.Delete && open && v.hasFile() && v.now.exists:
			// The editor keeps its tab; it has no way to close one safely.
			writes = append(writes, change.File{Path: f.Path, Before: v.now.text, Delete: true, Edits: []change.Edit{{End: len(v.now.text)}}})
		case len(f.Edits) == 0 && !f.Create && !f.Delete:
		case open && !encodable(v.encoding, f):
			return nil, nil, fmt.Errorf("%s is in the encoding %s, which lacks characters of the new text; write them as escapes", w.Name(f.Path), v.encoding)
		case open:
			f.Path = v.path
			edits = append(edits, BufferEdit{f, v.version})
		default:
			writes = append(writes, f)
		}
	}
	return edits, writes, nil
}

func (w *Workspace) onto(f change.File, current diskState, open bool) (change.File, error) {
	switch {
	case f.Create && current.exists:
		return f, fmt.Errorf("%s was created meanwhile; read it first", w.Name(f.Path))
	case !f.Create && !current.exists && !open:
		return f, fmt.Errorf("%s no longer exists", w.Name(f.Path))
	}
	if f.Create && open {
		return change.Replace(f.Path, current.text, f.After()), nil
	}
	if f.Create {
		return f, nil
	}
	moved, err := f.Like(current.text).Rebase(current.text)
	if conflict, ok := errors.AsType[*change.Conflict](err); ok {
		conflict.Path = w.Name(conflict.Path)
	}
	return moved, err
}

var errTyped = errors.New("the buffer kept changing while the edit was on its way")

// editBuffers sends the edits, and returns those that then showed up in the buffers.
func (w *Workspace) editBuffers(ctx context.Context, edits []BufferEdit) ([]change.File, error) {
	if len(edits) == 0 {
		return nil, nil
	}
	pure := map[string]bool{}
	for _, e := range edits {
		b, _ := w.find(e.Path)
		pure[e.Path] = b.hasFile() && b.owner() <= agent
	}
	sending, cancel := context.WithTimeout(ctx, 6*w.Patience)
	defer cancel()
	err := w.Editor.ApplyEdits(sending, edits)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, fmt.Errorf("%s is open in an editor that accepts no edits; close it there", w.Name(edits[0].Path))
	}

	var made []change.File
	var typed time.Time // when a buffer was first seen to have moved on without the edit
	missing := slices.Clone(edits)
	patience := w.Patience
	if err != nil {
		patience /= 5
	}
	_ = w.await(ctx, patience, func() bool { // what is missing says how it went
		missing = slices.DeleteFunc(missing, func(e BufferEdit) bool {
			text, version, _ := w.Buffer(e.Path)
			if version == e.Version || !holds(text, e.File) {
				if version != e.Version && typed.IsZero() {
					typed = time.Now()
				}
				return false
			}
			made = append(made, e.File)
			w.update(e.Path, func(b *buffer) {
				if b.edited, b.onlyOur = b.owner() != nobody, nil; pure[e.Path] && sameText(text, e.After()) {
					b.onlyOur = &text
				}
			})
			return true
		})
		return len(missing) == 0 || !typed.IsZero() && (err != nil || time.Since(typed) > w.Patience/5)
	})
	switch {
	case len(missing) == 0:
		return made, nil
	case !typed.IsZero():
		err = errTyped
	case err == nil:
		err = errors.New("the editor did not make the edit; is the buffer read-only?")
	}
	return made, fmt.Errorf("%s: %w", w.Name(missing[0].Path), err)
}

// holds reports whether text has the change in it, whatever was typed around it.
func holds(text string, f change.File) bool {
	if text == f.Before {
		return false
	}
	after := f.After()
	if sameText(text, after) {
		return true
	}
	// Among repeated lines a merge could make the change a second time, but distances tell which side text is on.
	size, fromBefore, fromAfter := distance(f.Before, after), distance(f.Before, text), distance(after, text)
	if fromBefore == size+fromAfter || fromAfter == size+fromBefore {
		return fromAfter < fromBefore
	}
	_, forward := f.Rebase(text)
	_, backward := f.Invert().Rebase(text)
	return forward != nil && backward == nil
}

func distance(a, b string) int {
	added, removed := change.Replace("", a, b).Stat()
	return added + removed
}

// reconcile brings a file's buffer and its disk into agreement about what an edit starts from.
func (w *Workspace) reconcile(ctx context.Context, front ui.Frontend, path string) error {
	v, open := w.look(path)
	if !open || !v.diskChanged() {
		return nil
	}
	if v.stale() {
		return w.reload(ctx, front, v, false)
	}
	name := w.Name(path)
	question := ui.Question{
		Message: name + " has changed both in the editor and on the disk. Which version counts?",
		Options: []ui.Option{{ID: "buffer", Label: "The editor's"}, {ID: "disk", Label: "The disk's (drops the unsaved changes)"}},
		Detail:  change.Replace(path, change.Plain(v.now.text), change.Plain(v.text)).Diff(name),
	}
	if !v.now.exists {
		question.Message = name + " is open in the editor, but was deleted on the disk. Which version counts?"
		question.Options[1].Label, question.Detail = "The disk's (leave it deleted)", ""
	}
	answer, err := front.Ask(ctx, question)
	switch {
	case err == nil && answer.Value == "buffer":
		w.update(v.path, func(b *buffer) { b.disk, b.saved, b.onlyOur = v.now, nil, nil })
		return nil
	case err == nil && answer.Value == "disk" && v.now.exists:
		return w.reload(ctx, front, v, true)
	case !v.now.exists:
		return fmt.Errorf("%s is open in the editor but was deleted on the disk; the user must save or close it first", name)
	}
	return fmt.Errorf("%s has changed both in the editor and on the disk; the user must save or reload it first", name)
}

func (w *Workspace) reload(ctx context.Context, front ui.Frontend, v view, discard bool) error {
	fresh := func() bool {
		now, open := w.look(v.path)
		return !open || !now.diskChanged()
	}
	err := w.Editor.Reload(ctx, []string{v.path}, discard)
	if errors.Is(err, errors.ErrUnsupported) {
		err = w.haveUser(ctx, front, "Reload "+w.Name(v.path)+" in your editor: it has changed on the disk.", fresh)
	} else if err == nil {
		err = w.await(ctx, w.Patience, fresh)
	}
	if err != nil {
		return fmt.Errorf("%s has changed on the disk and the editor has not reloaded it: %w", w.Name(v.path), err)
	}
	return nil
}
