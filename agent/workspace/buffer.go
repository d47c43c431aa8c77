package workspace

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"
)

// A buffer is an open file, with enough of its past to tell whose unsaved changes it holds.
type buffer struct {
	path, real string
	text       string
	version    int32

	disk    diskState // the file when it last agreed with the buffer
	saved   *string   // the buffer's text then; nil if it has never agreed
	edited  bool      // it holds an unsaved edit of ours
	onlyOur *string   // the text that it has while that is all it holds

	encoding string // as the editor names it, if it does
}

type diskState struct {
	text   string
	exists bool
}

// An owner says whose unsaved changes a buffer holds.
type owner int

const (
	nobody owner = iota
	agent
	user
	both
)

func (b *buffer) owner() owner {
	switch {
	case b.saved != nil && *b.saved == b.text:
		return nobody
	case b.onlyOur != nil && *b.onlyOur == b.text:
		return agent
	case b.edited:
		return both
	}
	return user
}

func (b *buffer) hasFile() bool { return filepath.IsAbs(b.path) }

func (b *buffer) markSaved(disk diskState) {
	b.disk, b.saved, b.edited, b.onlyOur = disk, new(b.text), false, nil
}

func stateOnDisk(path string) diskState {
	if !filepath.IsAbs(path) {
		return diskState{}
	}
	text, err := readFile(path)
	return diskState{text, err == nil}
}

// Opened records that the editor has opened a buffer.
func (w *Workspace) Opened(path string, version int32, text string) {
	b := &buffer{path: path, real: Resolve(path), text: text, version: version, disk: stateOnDisk(path)}
	if b.hasFile() && sameText(b.disk.text, text) {
		b.markSaved(b.disk)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffers[path] = b
	w.announce()
}

// Changed records a buffer's new text.
func (w *Workspace) Changed(path string, version int32, text string) {
	w.update(path, func(b *buffer) {
		if b.text, b.version = text, version; b.owner() == nobody {
			b.edited = false // it was undone, so what is typed next is the user's alone
		}
	})
}

// Saved records that the editor has written a buffer.
func (w *Workspace) Saved(path string) {
	disk := stateOnDisk(path)
	w.update(path, func(b *buffer) { b.markSaved(disk) })
}

// Modified records the editor's own word on whether a buffer has unsaved changes, and on its encoding.
func (w *Workspace) Modified(path string, version int32, modified bool, encoding string) {
	var disk diskState
	if !modified {
		disk = stateOnDisk(path)
	}
	w.update(path, func(b *buffer) {
		// That it is modified, the text tells us. An undo back to the saved text says nothing about the disk.
		if b.encoding = encoding; modified || b.version != version || !b.hasFile() || b.owner() == nobody {
			return
		}
		// Unmodified is not up to date: the file may have moved on before we first saw the buffer.
		if !sameText(disk.text, b.text) && isUTF8(encoding) && decodable(disk.text) {
			disk = diskState{b.text, true}
		}
		b.markSaved(disk)
	})
}

// Closed forgets a buffer.
func (w *Workspace) Closed(path string) {
	w.update(path, func(*buffer) { delete(w.buffers, path) })
}

// Buffer returns the text and version of the buffer that the editor opened as path.
func (w *Workspace) Buffer(path string) (text string, version int32, open bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b := w.buffers[path]; b != nil {
		return b.text, b.version, true
	}
	return "", 0, false
}

// OpenPath returns the path under which the editor has a file open.
func (w *Workspace) OpenPath(path string) (string, bool) {
	b, open := w.find(path)
	return b.path, open
}

// OpenPaths lists the editor's buffers.
func (w *Workspace) OpenPaths() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(maps.Keys(w.buffers))
}

// Unsaved returns the text of each file whose buffer differs from what was saved, by its path under its root.
func (w *Workspace) Unsaved() map[string]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	texts := map[string]string{}
	for _, b := range w.buffers {
		if _, path, ok := rootOf(w.roots, b.real); ok && b.owner() != nobody {
			texts[path] = b.text
		}
	}
	return texts
}

func (w *Workspace) update(path string, edit func(*buffer)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b := w.buffers[path]; b != nil {
		edit(b)
		w.announce()
	}
}

func (w *Workspace) announce() {
	close(w.moved)
	w.moved = make(chan struct{})
}

// find returns a copy of a file's buffer, under whichever name it was opened.
func (w *Workspace) find(path string) (found buffer, open bool) {
	w.mu.Lock()
	none := len(w.buffers) == 0
	w.mu.Unlock()
	if none {
		return buffer{}, false
	}
	real := Resolve(path)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, b := range w.buffers {
		if b.real == real && (!open || found.owner() == nobody && (b.owner() != nobody || b.path == path)) {
			found, open = *b, true
		}
	}
	return found, open
}

// A view is a buffer beside its file as it is now.
type view struct {
	buffer
	now diskState
}

func (v view) diskChanged() bool { return v.now != v.disk }

// stale reports whether only the disk has changed.
func (v view) stale() bool { return v.diskChanged() && v.now.exists && v.owner() == nobody }

// look compares a file's buffer with the disk. It notices the saves and reloads that no editor told us of.
func (w *Workspace) look(path string) (view, bool) {
	b, open := w.find(path)
	if !open {
		return view{}, false
	}
	v := view{b, stateOnDisk(b.path)}
	if v.now.exists && v.diskChanged() && sameText(v.now.text, b.text) {
		v.markSaved(v.now)
		w.update(b.path, func(live *buffer) {
			if live.version == b.version {
				live.markSaved(v.now)
			}
		})
	}
	return v, true
}

func (w *Workspace) lookAtAll() []view {
	var views []view
	for _, path := range w.OpenPaths() {
		if v, open := w.look(path); open && v.path == path && v.hasFile() {
			views = append(views, v)
		}
	}
	return views
}

var errLate = errors.New("the editor did not answer in time")

// await returns once done holds. It also polls, since not every save is announced.
func (w *Workspace) await(ctx context.Context, limit time.Duration, done func() bool) error {
	deadline := time.After(limit)
	for {
		w.mu.Lock()
		moved := w.moved
		w.mu.Unlock()
		if done() {
			return nil
		}
		select {
		case <-moved:
		case <-time.After(200 * time.Millisecond):
		case <-deadline:
			return errLate
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
