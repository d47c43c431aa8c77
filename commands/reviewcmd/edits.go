package reviewcmd

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/ui"
	"stoker/agent/undo"
	"stoker/agent/workspace"
)

// inBatch returns a context whose edits belong to the attempt. Each is saved before it is made.
func (e *enhancer) inBatch(ctx context.Context) context.Context {
	ctx = workspace.InBatch(ctx, e.Attempt.Batch)
	batch := workspace.BatchOf(ctx)
	batch.ShellEdits, batch.Announce = true, func(set change.Set) error {
		e.Attempt.Intent = nil
		for _, f := range set.Files {
			e.Attempt.Intent = append(e.Attempt.Intent, intent{f.Path, []byte(f.Before), []byte(f.After()), f.Create, f.Delete})
		}
		return e.save()
	}
	return ctx
}

// edits returns the attempt's records, newest first, and their changes to each file, oldest first.
func (e *enhancer) edits() ([]*undo.Record, map[string][]change.File, error) {
	records, err := agent.Find[*undo.History](e.Agent).Titled(e.Attempt.Batch, e.Attempt.Began)
	byFile := map[string][]change.File{}
	for _, r := range slices.Backward(records) {
		for _, f := range r.Files {
			f.Path = e.spelled(f.Path)
			byFile[f.Path] = append(byFile[f.Path], f)
		}
	}
	return records, byFile, err
}

// ownFiles returns the files that the attempt has changed, or a result if it has none or they are not its alone.
func (e *enhancer) ownFiles(ctx context.Context) (paths []string, r result, err error) {
	_, byFile, err := e.edits()
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		if _, inside := workspace.Within(e.repo.Top, path); !inside {
			continue
		}
		if paths = append(paths, path); !e.onlyChange(ctx, path, byFile[path]) {
			return nil, result{skipped, "taken back, as " + e.Workspace.Name(path) + " holds changes of yours too"}, err
		}
	}
	if paths == nil {
		r = result{skipped, "the agent changed nothing"}
	}
	return paths, r, err
}

// onlyChange reports whether edits lead, with no gap, from a file's committed text to its present one.
func (e *enhancer) onlyChange(ctx context.Context, path string, edits []change.File) bool {
	text, err := e.repo.Committed(ctx, path)
	if err != nil && !edits[0].Create {
		return e.repo.Ignores(ctx, path) // and so it will not be committed
	}
	for _, f := range edits {
		if change.Plain(f.Before) != change.Plain(text) {
			return false
		}
		text = f.After()
	}
	now, _ := e.Workspace.Read(path) // a deleted file is empty on both sides
	return change.Plain(now) == change.Plain(text)
}

// takeBack undoes the attempt's edits, if there is one, and keeps the user's. It is not cancelled.
func (e *enhancer) takeBack(ctx context.Context) error {
	if e.Attempt == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	// From here on the files do not hold the whole fix, whatever a kill leaves of it.
	e.Attempt.Made = false
	if err := cmp.Or(e.save(), e.recordIntent(ctx)); err != nil {
		return err
	}
	records, byFile, err := e.edits()
	if err != nil {
		return err
	}
	history := agent.Find[*undo.History](e.Agent)
	var back change.Set
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		if now, _ := e.Workspace.Read(path); now == byFile[path][0].Before && !byFile[path][0].Create {
			continue // it was taken back before a kill
		}
		set, err := history.Opposite([]*undo.Record{{Files: byFile[path]}})
		if conflict, ok := errors.AsType[*undo.Conflict](err); ok {
			ui.Notify(e.Front, ui.Warning, "You have written where the fix did, at %s, so that file is left as it is.", conflict.Place)
		} else if err != nil {
			return err
		}
		back.Files = append(back.Files, set.Files...)
	}
	for _, f := range back.Files {
		if entries, _ := e.repo.Status(ctx, f.Path); f.Delete && entries != nil && entries[0].Code == " A" {
			// A commit that was killed has left its intent to add the file.
			if _, err := e.repo.Run(ctx, "rm", "--cached", "--quiet", "--", ":(literal)"+f.Path); err != nil {
				return err
			}
		}
	}
	if _, err := e.Workspace.Apply(workspace.Unrecorded(ctx), e.Front, back); err != nil {
		return err
	}
	e.Workspace.Settle(ctx, e.Front)
	e.Attempt = nil
	return history.Forget(records)
}

// recordIntent puts the attempt's last edit into the undo history, if it was made and a kill kept it from there.
func (e *enhancer) recordIntent(ctx context.Context) error {
	_, byFile, err := e.edits()
	var made change.Set
	for _, in := range e.Attempt.Intent {
		f := change.Replace(in.Path, string(in.Before), string(in.After))
		f.Create, f.Delete = in.Create, in.Delete
		known := byFile[e.spelled(f.Path)]
		if now, missing := e.Workspace.Read(f.Path); now == f.After() && (missing != nil) == f.Delete && (known == nil || known[len(known)-1].After() != now) {
			made.Files = append(made.Files, f)
		}
	}
	e.Workspace.Applied(e.inBatch(ctx), made)
	return err
}

// spelled returns the one path of a file that links give several.
func (e *enhancer) spelled(path string) string {
	_, spelled, _ := e.Workspace.RootOf(path)
	return cmp.Or(spelled, path)
}
