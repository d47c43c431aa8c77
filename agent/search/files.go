// Package search lists and searches a project's files. It agrees with git about
// what is ignored, works outside git, and sees unsaved buffers.
package search

import (
	"cmp"
	"context"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"stoker/agent/proc"
)

// A Tree is a folder as the user sees it.
type Tree struct {
	Root    string
	Unsaved map[string]string // absolute path to text; overrides the disk
	Runner  *proc.Runner      // starts git; optional
	Depth   int               // of the files listed, where those in Root are at 1; 0 is any
}

// generated is ignored outside git, where there is seldom a .gitignore to say so.
const generated = "node_modules/\n__pycache__/\n.venv/\n.hg/\n.svn/\n.jj/\n/target/"

// Files returns the sorted absolute paths of the files that are tracked or not
// ignored. Links to files are listed; links to folders are not followed.
func (t Tree) Files(ctx context.Context) ([]string, error) {
	var mu sync.Mutex
	var files []string
	err := t.walk(ctx, t.Root, func(found []string) {
		mu.Lock()
		defer mu.Unlock()
		files = append(files, found...)
	})
	slices.Sort(files)
	return files, err
}

// Name returns a path as it is shown: with slashes, and relative where it is under the root.
func (t Tree) Name(file string) string {
	return strings.TrimPrefix(filepath.ToSlash(file), asFolder(t.Root))
}

// asFolder returns the form that the walk works in: with slashes, and one at the end.
func asFolder(folder string) string {
	return strings.TrimSuffix(filepath.ToSlash(filepath.Clean(folder)), "/") + "/"
}

type walker struct {
	ctx     context.Context
	runner  *proc.Runner
	visit   func(files []string)
	unsaved map[string][]string // names by folder
	deepest int                 // the most slashes in a folder that is entered
	slots   chan struct{}
	wg      sync.WaitGroup
}

// A scope is what decides which of a folder's entries are ignored.
type scope struct {
	rules *rules
	// tracked returns the sorted paths in the repository's index; nil outside git.
	tracked func() []string
	// excluded says that the folder is ignored, and only entered for its tracked files.
	excluded bool
}

// walk calls visit, from several goroutines, with batches of the files under top. A batch lies in one folder.
func (t Tree) walk(ctx context.Context, top string, visit func(files []string)) error {
	if _, err := os.Stat(top); err != nil {
		return err
	}
	w := &walker{
		ctx: ctx, runner: cmp.Or(t.Runner, new(proc.Runner)), visit: visit,
		unsaved: map[string][]string{}, slots: make(chan struct{}, 2*runtime.GOMAXPROCS(0)),
	}
	for file := range t.Unsaved {
		if filepath.IsAbs(file) {
			folder := asFolder(filepath.Dir(file))
			w.unsaved[folder] = append(w.unsaved[folder], filepath.Base(file))
		}
	}
	top = asFolder(top)
	if w.deepest = math.MaxInt; t.Depth > 0 {
		w.deepest = strings.Count(asFolder(t.Root), "/") + t.Depth - 1
	}
	w.folder(top, w.above(top))
	w.wg.Wait()
	return ctx.Err()
}

// above returns the scope that top inherits. An ignored folder that is asked for by name inherits nothing.
func (w *walker) above(top string) scope {
	outside := scope{rules: new(rules).with(top, generated)}
	repository := top
	for !exists(repository + ".git") {
		parent := asFolder(filepath.Dir(filepath.Clean(repository)))
		if parent == repository {
			return outside
		}
		repository = parent
	}
	if repository == top {
		return outside // folder finds it
	}
	s := w.repository(repository)
	for folder := repository; folder != top; {
		s.rules = s.rules.withFile(folder, folder+".gitignore")
		name, _, _ := strings.Cut(top[len(folder):], "/")
		if s.rules.ignores(folder+name, true) {
			return outside
		}
		folder += name + "/"
	}
	return s
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// repository asks git for its settings and its index. Where git is missing or fails, the ignore files still apply.
func (w *walker) repository(top string) scope {
	git := func(args ...string) []string {
		// A file monitor is a command that the repository's own settings could name.
		argv := append([]string{"git", "-c", "core.fsmonitor=false"}, args...)
		out, _ := w.runner.Output(w.ctx, proc.Cmd{Argv: argv, Dir: filepath.Clean(top)})
		return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	}
	tracked := sync.OnceValue(func() []string {
		files := git("ls-files", "-z")
		for i, name := range files {
			files[i] = top + name
		}
		return files
	})
	home, _ := os.UserHomeDir()
	global := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	base := new(rules)
	for _, setting := range git("config", "-z", "--path", "--get-regexp", `^core\.(excludesfile|ignorecase)$`) {
		if key, value, _ := strings.Cut(setting, "\n"); key == "core.excludesfile" {
			global = value
		} else {
			base.fold = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
		}
	}
	exclude := ".git/info/exclude"
	if !exists(top + ".git/HEAD") { // a worktree or a submodule
		exclude = strings.TrimSpace(strings.Join(git("rev-parse", "--git-path", "info/exclude"), ""))
	}
	return scope{rules: base.withFile(top, resolve(top, global)).withFile(top, resolve(top, exclude)), tracked: tracked}
}

func resolve(folder, file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(folder, file)
}

// tracks reports whether the index holds a path or anything under it.
func (s scope) tracks(file string) bool {
	if s.tracked == nil {
		return false
	}
	tracked := s.tracked()
	_, found := slices.BinarySearch(tracked, file)
	next, _ := slices.BinarySearch(tracked, file+"/")
	return found || next < len(tracked) && strings.HasPrefix(tracked[next], file+"/")
}

type entry struct {
	name string
	kind fs.FileMode
}

func (w *walker) folder(folder string, s scope) {
	if w.ctx.Err() != nil || strings.Count(folder, "/") > w.deepest {
		return
	}
	entries := readFolder(folder)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.name == name })
	}
	for _, name := range w.unsaved[folder] {
		if !has(name) {
			entries = append(entries, entry{name: name})
		}
	}
	if has(".git") {
		s = w.repository(folder)
	}
	if slices.Contains(entries, entry{name: ".gitignore"}) {
		s.rules = s.rules.withFile(folder, folder+".gitignore")
	}
	files := make([]string, 0, len(entries))
	for _, e := range entries {
		file, inner := folder+e.name, s
		inner.excluded = s.excluded || s.rules.ignores(file, e.kind.IsDir())
		switch {
		case e.name == ".git" || inner.excluded && !s.tracks(file):
		case e.kind.IsDir():
			w.spawn(func() { w.folder(file+"/", inner) })
		case e.kind.IsRegular() || e.kind == fs.ModeSymlink && isFile(file):
			files = append(files, filepath.FromSlash(file))
		}
	}
	const batch = 64 // so that one huge folder is shared out too
	for len(files) > batch {
		some := files[:batch]
		w.spawn(func() { w.visit(some) })
		files = files[batch:]
	}
	if len(files) > 0 {
		w.visit(files)
	}
}

// spawn runs work beside the caller if a slot is free, and else in the caller.
func (w *walker) spawn(work func()) {
	select {
	case w.slots <- struct{}{}:
		w.wg.Go(func() {
			work()
			<-w.slots
		})
	default:
		work()
	}
}

func isFile(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

// readFolder returns what can be read of a folder, in no order.
func readFolder(folder string) []entry {
	f, err := listable(folder)
	if err != nil {
		return nil
	}
	defer f.Close()
	found, _ := f.ReadDir(-1)
	entries := make([]entry, len(found))
	for i, e := range found {
		entries[i] = entry{e.Name(), e.Type()}
	}
	return entries
}
