// Package workspace is the project as the user sees it: the disk under the
// editor's buffers. Every read and change of a project file goes through it.
package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"stoker/agent/change"
	"stoker/agent/config"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

// An Editor holds the buffers. A method that the editor cannot do returns errors.ErrUnsupported.
// Paths are spelled as they were given to Opened.
type Editor interface {
	// ApplyEdits asks for edits to open buffers. It returns ErrDeclined if the
	// editor says no. That it says yes proves nothing.
	ApplyEdits(context.Context, []BufferEdit) error
	// Save saves the buffers that still have these versions, and returns their paths.
	Save(context.Context, []Version) ([]string, error)
	// Reload rereads buffers from the disk; with discard, also those with unsaved changes.
	Reload(ctx context.Context, paths []string, discard bool) error
	// Lookup asks the editor's other language servers. Where none serves the file, it is unsupported.
	Lookup(context.Context, Query) (Found, error)
}

// ErrDeclined is an Editor's refusal of an edit.
var ErrDeclined = errors.New("the editor declined the edit")

// A Version names one state of a buffer.
type Version struct {
	Path    string
	Version int32
}

// A BufferEdit is a change whose Before is the buffer's text at Version.
type BufferEdit struct {
	change.File
	Version int32
}

// A Query is a question for the editor's language servers.
type Query struct {
	Kind    string // diagnostics, definition, references or rename
	Path    string
	Offset  int // into the text that Read gives
	NewName string
}

// Found is the answer to a Query; its Kind says which field is set.
type Found struct {
	Diagnostics []ui.Diagnostic
	Places      []ui.Place
	Set         change.Set
}

// A Workspace is safe for use by several goroutines. Its paths are absolute,
// but for buffers without a file, which go by their URI.
type Workspace struct {
	Editor Editor // nil in a terminal
	Procs  *proc.Runner
	// Applied is told of each change that was made, and of the context of the call that made it.
	Applied func(context.Context, change.Set)
	// Patience is how long the editor has to show an edit, a save or a reload.
	Patience time.Duration

	config *config.Config
	apply  sync.Mutex // one change at a time

	mu      sync.Mutex
	roots   []root
	buffers map[string]*buffer
	moved   chan struct{} // closed and replaced when a buffer changes
}

type root struct{ path, real string }

// New returns the workspace of the given roots, of which there is at least one.
func New(cfg *config.Config, procs *proc.Runner, editor Editor, roots []string) *Workspace {
	w := &Workspace{
		Editor: editor, Procs: procs, Patience: 5 * time.Second,
		config: cfg, buffers: map[string]*buffer{}, moved: make(chan struct{}),
	}
	w.SetRoots(roots)
	return w
}

// SetRoots replaces the roots. The first one stays for the life of the workspace, as it holds the session.
func (w *Workspace) SetRoots(paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.roots = slices.Clone(w.roots[:min(len(w.roots), 1)])
	for _, path := range paths {
		if r := (root{filepath.Clean(path), Resolve(path)}); !slices.Contains(w.roots, r) {
			w.roots = append(w.roots, r)
		}
	}
}

func (w *Workspace) currentRoots() []root {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.roots
}

// Root returns the first root, which is the working folder.
func (w *Workspace) Root() string { return w.currentRoots()[0].path }

// Roots returns every root.
func (w *Workspace) Roots() []string {
	var paths []string
	for _, r := range w.currentRoots() {
		paths = append(paths, r.path)
	}
	return paths
}

// RootOf returns the root that holds path once links are resolved, and the path as spelled under that root.
func (w *Workspace) RootOf(path string) (root, spelled string, ok bool) {
	return rootOf(w.currentRoots(), Resolve(path))
}

func rootOf(roots []root, real string) (root, spelled string, ok bool) {
	for _, r := range roots {
		if rel, inside := Within(r.real, real); inside && len(r.path) > len(root) {
			root, spelled, ok = r.path, filepath.Join(r.path, rel), true
		}
	}
	return root, spelled, ok
}

// Abs returns the absolute form of a path that a user or a model wrote.
func (w *Workspace) Abs(path string) string {
	w.mu.Lock()
	_, open := w.buffers[path]
	w.mu.Unlock()
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(w.config.Getenv("HOME"), rest)
	}
	switch {
	case open:
		return path
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(w.Root(), path)
}

// Name returns a path as it is shown to users and models: relative where it lies in the first root.
func (w *Workspace) Name(path string) string {
	first := w.currentRoots()[0]
	for _, base := range []string{first.path, first.real} {
		if rel, ok := Within(base, path); ok {
			return filepath.ToSlash(rel)
		}
	}
	return path
}

// Relative returns a clean path from the outermost root that holds it as spelled, or else as it is. It does not touch the disk.
func (w *Workspace) Relative(path string) (rel string, inside bool) {
	rel = path
	for _, r := range w.currentRoots() {
		for _, base := range []string{r.path, r.real} {
			if under, ok := Within(base, path); ok && (!inside || len(under) > len(rel)) {
				rel, inside = under, true
			}
		}
	}
	return rel, inside
}

// Within returns path relative to folder, if it lies in it. Both are clean.
func Within(folder, path string) (rel string, ok bool) {
	if path == folder {
		return ".", true
	}
	const separator = string(filepath.Separator)
	return strings.CutPrefix(path, strings.TrimSuffix(folder, separator)+separator)
}

// Resolve follows the links in a path, also where its end does not exist yet.
func Resolve(path string) string {
	const maxLinks = 40
	return resolve(path, maxLinks)
}

func resolve(path string, links int) string {
	if !filepath.IsAbs(path) {
		return path
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	parent = resolve(parent, links)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || links == 0 {
		return path
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return resolve(target, links-1)
}
