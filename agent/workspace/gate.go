package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stoker/agent/config"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

// Run runs a child that reads the project: it passes the Gate first, and has
// stale buffers reloaded afterwards. The note is the Gate's.
func (w *Workspace) Run(ctx context.Context, front ui.Frontend, cmd proc.Cmd) (note string, err error) {
	if note, err = w.Gate(ctx, front); err != nil {
		return "", err
	}
	if cmd.Dir == "" {
		cmd.Dir = w.Root()
	}
	defer w.ReloadStale(ctx, front)
	return note, w.Procs.Run(ctx, cmd)
}

// Gate gets the agent's edits from the buffers to the disk, where a child can
// see them. Its note names the files in which only the user has unsaved changes.
func (w *Workspace) Gate(ctx context.Context, front ui.Frontend) (note string, err error) {
	for _, v := range w.lookAtAll() {
		if v.diskChanged() && (v.owner() == agent || v.owner() == both) {
			if err := w.reconcile(ctx, front, v.path); err != nil {
				return "", fmt.Errorf("nothing was run: %w", err)
			}
		}
	}
	views := w.lookAtAll()
	if mixed := owned(views, both); len(mixed) > 0 && !w.config.Get().SaveBeforeRun {
		answer, _ := front.Ask(ctx, ui.Question{ // no answer means no
			Message: fmt.Sprintf("Save %s? The command needs the agent's edit, and your unsaved changes would be saved with it.", w.names(mixed)),
			Options: ui.YesNo("Always save before a command"),
		})
		if !answer.Agreed() {
			return "", fmt.Errorf("nothing was run: the edit to %s is not on the disk, as the user has unsaved changes there and did not agree to save them", w.names(mixed))
		}
		if answer.Value == ui.Always {
			if err := w.config.Persist(config.Everywhere, "save_before_run", true); err != nil {
				ui.Notify(front, ui.Warning, "%v", err)
			}
		}
		// Consent covers what was typed while the question stood.
		for i, v := range views {
			if now, open := w.look(v.path); open && v.owner() == both {
				views[i] = now
			}
		}
	}
	if due := owned(views, agent, both); len(due) > 0 {
		if err := w.saveAndWait(ctx, front, due); err != nil {
			return "", fmt.Errorf("nothing was run: the edit to %s was not saved: %w", w.names(due), err)
		}
	}
	if theirs := w.inRoots(owned(views, user)); len(theirs) > 0 {
		note = "The user has unsaved changes in " + w.names(theirs) + ", which the command did not see."
	}
	return note, nil
}

// RequireSaved passes the Gate, and refuses while any project file has unsaved
// changes. It stands before commands that rewrite the tree.
func (w *Workspace) RequireSaved(ctx context.Context, front ui.Frontend) error {
	if _, err := w.Gate(ctx, front); err != nil {
		return err
	}
	if unsaved := w.inRoots(owned(w.lookAtAll(), agent, user, both)); len(unsaved) > 0 {
		return fmt.Errorf("this would rewrite files under your unsaved changes in %s; save or revert them first", w.names(unsaved))
	}
	return nil
}

// Settle ends a turn or a command: it has the editor save the buffers that hold
// only the agent's edits. It never asks, and does not wait for a slow editor.
func (w *Workspace) Settle(ctx context.Context, front ui.Frontend) {
	due := slices.DeleteFunc(owned(w.lookAtAll(), agent), view.diskChanged)
	if len(due) == 0 {
		return
	}
	if errors.Is(w.briefly(ctx, func(ctx context.Context) error { return w.save(ctx, due) }), errors.ErrUnsupported) {
		ui.Notify(front, ui.Info, "Not saved yet: %s.", w.names(due))
	}
}

// ReloadStale has the editor reload the saved buffers whose files have changed.
func (w *Workspace) ReloadStale(ctx context.Context, front ui.Frontend) {
	stale := slices.DeleteFunc(w.lookAtAll(), func(v view) bool { return !v.stale() })
	if len(stale) == 0 {
		return
	}
	var paths []string
	for _, v := range stale {
		paths = append(paths, v.path)
	}
	if w.briefly(ctx, func(ctx context.Context) error { return w.Editor.Reload(ctx, paths, false) }) != nil {
		ui.Notify(front, ui.Info, "Changed on the disk, so reload: %s.", w.names(stale))
	}
}

// briefly sends a request to the editor, and leaves it running if the answer is not prompt.
func (w *Workspace) briefly(ctx context.Context, request func(context.Context) error) error {
	result := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), w.Patience)
		defer cancel()
		result <- request(ctx)
	}()
	select {
	case err := <-result:
		return err
	case <-time.After(w.Patience / 20):
		return nil
	}
}

func (w *Workspace) save(ctx context.Context, views []view) error {
	var versions []Version
	for _, v := range views {
		versions = append(versions, Version{v.path, v.version})
	}
	saved, err := w.Editor.Save(ctx, versions)
	for _, v := range views {
		if !slices.Contains(saved, v.path) {
			if now, open := w.look(v.path); err == nil && open && now.owner() != nobody {
				err = errors.New("the editor did not save it, as it was being typed in or cannot be written; try again")
			}
			continue
		}
		// The editor's word counts only if the file moved, or has the text already.
		if disk := stateOnDisk(v.path); disk != v.now || sameText(disk.text, v.text) {
			w.update(v.path, func(b *buffer) {
				if b.disk != disk || b.version == v.version {
					b.disk, b.saved, b.edited, b.onlyOur = disk, &v.text, false, nil
				}
			})
		}
	}
	return err
}

func (w *Workspace) saveAndWait(ctx context.Context, front ui.Frontend, views []view) error {
	saved := func() bool {
		return !slices.ContainsFunc(views, func(v view) bool {
			now, open := w.look(v.path)
			return open && (now.owner() == agent || now.owner() == both)
		})
	}
	saving, cancel := context.WithTimeout(ctx, 6*w.Patience)
	defer cancel()
	err := w.save(saving, views)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return w.haveUser(ctx, front, "Save "+w.names(views)+" in your editor, so that the command sees the edit.", saved)
	case err != nil:
		return err
	}
	return w.await(ctx, w.Patience, saved)
}

// haveUser asks the user to do what the editor cannot be told to, and waits until it is done.
func (w *Workspace) haveUser(ctx context.Context, front ui.Frontend, message string, done func() bool) error {
	waiting, stop := context.WithCancel(ctx)
	asked := make(chan struct{})
	if !front.Attended() {
		ui.Notify(front, ui.Warning, "%s", message)
	}
	go func() {
		defer close(asked)
		answer, _ := front.Ask(waiting, ui.Question{Message: message, Options: []ui.Option{{ID: ui.Yes, Label: "Done"}, {ID: ui.No, Label: "Skip"}}})
		if answer.Value != ui.No {
			// The deed may trail the answer, or come without one.
			select {
			case <-time.After(2 * w.Patience):
			case <-waiting.Done():
			}
		}
		stop()
	}()
	err := w.await(waiting, time.Hour, done)
	stop()
	<-asked
	if err != nil && ctx.Err() == nil {
		return errors.New("the user was asked to, and did not")
	}
	return err
}

func owned(views []view, owners ...owner) []view {
	return slices.DeleteFunc(slices.Clone(views), func(v view) bool { return !slices.Contains(owners, v.owner()) })
}

func (w *Workspace) inRoots(views []view) []view {
	return slices.DeleteFunc(views, func(v view) bool {
		_, _, inside := w.RootOf(v.path)
		return !inside
	})
}

func (w *Workspace) names(views []view) string {
	var names []string
	for _, v := range views {
		names = append(names, w.Name(v.path))
	}
	return strings.Join(names, ", ")
}
