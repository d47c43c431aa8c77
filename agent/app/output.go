package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"stoker/agent/change"
	"stoker/agent/store"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// outputs holds a hash of each output file as stoker last wrote it.
type outputs struct {
	Files map[string]string `json:"files"`
}

func (a *App) outputs() store.File[outputs] {
	return store.File[outputs]{Path: filepath.Join(a.Config.ProjectDir, "outputs.json"), Version: 1}
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(change.Plain(text)))) }

// Wrote reports whether the file at path is an output of stoker's, edited since or not.
func (a *App) Wrote(path string) bool {
	written, _ := a.outputs().Load() // unreadable means not known to be ours
	return written.Files[workspace.Resolve(path)] != ""
}

// An Output is a file that may be written, such as a report or an export.
type Output struct {
	Path string

	app    *App
	front  ui.Frontend
	before string
	exists bool
}

// Output readies a file for writing, before the work that fills it. It asks before
// it replaces anything but an unedited output of stoker's own.
func (a *App) Output(ctx context.Context, front ui.Frontend, name string) (*Output, error) {
	o := &Output{Path: a.Workspace.Abs(name), app: a, front: front}
	written, err := a.outputs().Load()
	if err != nil {
		return nil, err
	}
	o.before, err = a.Workspace.Read(o.Path)
	if o.exists = err == nil; !o.exists && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if name = a.Workspace.Name(o.Path); o.before != "" && written.Files[workspace.Resolve(o.Path)] != hash(o.before) &&
		!ui.Confirm(ctx, front, name+" holds text that stoker did not write. Overwrite it?", "") {
		return nil, fmt.Errorf("%s holds text that stoker did not write, so it was left alone; move it away or name another file", name)
	}
	return o, nil
}

// Write replaces the file's text.
func (o *Output) Write(ctx context.Context, text string) error {
	file := change.Creation(o.Path, text)
	if o.exists {
		file = change.File{Path: o.Path, Before: o.before, Edits: []change.Edit{{End: len(o.before), New: text}}}
	}
	quiet := ui.Redirect(o.front, func(e ui.Event) {
		if _, diff := e.(ui.Changed); !diff {
			o.front.Emit(e)
		}
	})
	if _, err := o.app.Workspace.Apply(workspace.Unrecorded(ctx), quiet, change.Set{Files: []change.File{file}}); err != nil {
		return err
	}
	o.before, o.exists = text, true
	return o.app.outputs().Update(func(written *outputs) error {
		if written.Files == nil {
			written.Files = map[string]string{}
		}
		written.Files[workspace.Resolve(o.Path)] = hash(text)
		return nil
	})
}
