package workspace

import (
	"context"
	"sync/atomic"

	"stoker/agent/change"
)

// A Batch groups the changes of one turn or command, which are undone together.
type Batch struct {
	Title    string
	RanShell atomic.Bool // a child ran, and may have changed files too
	Record   any         // belongs to the function in Workspace.Applied
	// Announce, if set, is told of each change before it is made, and may refuse it.
	Announce func(change.Set) error
	// ShellEdits has the files that a shell line names as its output recorded too.
	ShellEdits bool
}

type batchKey struct{}

// InBatch returns a context whose changes form a new Batch.
func InBatch(ctx context.Context, title string) context.Context {
	return context.WithValue(ctx, batchKey{}, &Batch{Title: title})
}

// Unrecorded returns a context whose changes are in no Batch, and so are not for /undo.
func Unrecorded(ctx context.Context) context.Context {
	return context.WithValue(ctx, batchKey{}, (*Batch)(nil))
}

// BatchOf returns the context's Batch, or nil.
func BatchOf(ctx context.Context) *Batch {
	batch, _ := ctx.Value(batchKey{}).(*Batch)
	return batch
}
