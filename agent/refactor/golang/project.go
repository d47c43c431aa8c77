package golang

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"stoker/agent/change"
	"stoker/agent/proc"
	"stoker/agent/refactor"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// A project is the Go code that one refactoring can see, under every build.
// It lasts for that refactoring alone, so nothing in it can go stale.
type project struct {
	ctx  context.Context
	src  refactor.Source
	env  func() goEnv
	dirs map[string][]string // the project's Go files, by folder

	listings memo[string, []string]
	files    memo[string, *file]
	modules  memo[string, *module]
}

type goEnv struct{ GOROOT, GOMODCACHE, GOOS, GOARCH, GOFLAGS string }

// open lists a project's Go files. The folders of named files count even where the go command ignores them.
func open(ctx context.Context, src refactor.Source, named ...string) (*project, error) {
	p := &project{ctx: ctx, src: src, dirs: map[string][]string{}}
	p.env = sync.OnceValue(p.askGo)
	go p.env()
	paths, err := src.Files(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range named {
		if isGo(path) && p.owns(path) {
			p.dirs[filepath.Dir(path)] = nil
		}
	}
	for _, path := range slices.Concat(paths, src.Unsaved) {
		if !isGo(path) {
			continue
		}
		dir := filepath.Dir(path)
		if _, known := p.dirs[dir]; known || p.owns(dir) && !p.ignoredByGo(dir) {
			p.dirs[dir] = append(p.dirs[dir], path)
		}
	}
	return p, nil
}

// with returns the project as it would be after a change.
func (p *project) with(set change.Set) *project {
	next := &project{ctx: p.ctx, src: p.src, env: p.env, dirs: maps.Clone(p.dirs)}
	p.files.Range(func(path, f any) bool {
		next.files.Store(path, f)
		return true
	})
	for _, c := range set.Files {
		f := newFile(c.Path, c.After())
		f.own = true
		next.files.Store(c.Path, func() *file { return f })
		next.dirs[f.dir()] = append(slices.Clone(next.dirs[f.dir()]), c.Path)
	}
	return next
}

// askGo asks the go command for its folders. Without one, imports from outside
// the project stay unresolved, and what depends on them is doubtful.
func (p *project) askGo() goEnv {
	env := goEnv{GOOS: build.Default.GOOS, GOARCH: build.Default.GOARCH}
	out, err := p.src.Procs.Output(p.ctx, proc.Cmd{
		Argv: []string{"go", "env", "-json", "GOROOT", "GOMODCACHE", "GOOS", "GOARCH", "GOFLAGS"},
		Env:  []string{"GOTOOLCHAIN=local"}, // a go.mod must not make it download and run another
		Dir:  os.TempDir(),
	})
	if err == nil {
		_ = json.Unmarshal([]byte(out), &env) // the defaults stand
	}
	return env
}

func isGo(path string) bool { return strings.HasSuffix(path, ".go") }

// owns reports whether a path is the project's to change.
func (p *project) owns(path string) bool {
	rel, ok := workspace.Within(p.src.Root, path)
	rel = "/" + filepath.ToSlash(rel) + "/"
	return ok && !strings.Contains(rel, "/vendor/") && !strings.Contains(rel, "@v")
}

func (p *project) ignoredByGo(dir string) bool {
	rel, _ := workspace.Within(p.src.Root, dir)
	return dir != p.src.Root && slices.ContainsFunc(strings.Split(filepath.ToSlash(rel), "/"), func(name string) bool {
		return name == "testdata" || name[0] == '.' || name[0] == '_'
	})
}

func (p *project) read(path string) (string, error) {
	if p.owns(path) {
		return p.src.Read(path)
	}
	data, err := os.ReadFile(path)
	return string(data), err
}

// list returns a folder's Go files. Those that git ignores are compiled like the rest.
func (p *project) list(dir string) []string {
	return p.listings.get(dir, func() []string {
		known, own := p.dirs[dir]
		paths := slices.Clone(known)
		entries, _ := os.ReadDir(dir) // a missing folder has no files
		for _, e := range entries {
			if isGo(e.Name()) && !e.IsDir() && (own || !strings.HasSuffix(e.Name(), "_test.go")) {
				paths = append(paths, filepath.Join(dir, e.Name()))
			}
		}
		slices.Sort(paths)
		return slices.Compact(paths)
	})
}

// file returns a file, which is empty if it cannot be read.
func (p *project) file(path string) *file {
	return p.files.get(path, func() *file {
		text, err := p.read(path)
		f := newFile(path, text)
		f.own, f.unreadable = p.owns(path), err != nil && !errors.Is(err, fs.ErrNotExist)
		return f
	})
}

// ownFiles returns the project's Go files under every build, in order.
func (p *project) ownFiles() []*file {
	dirs := slices.Sorted(maps.Keys(p.dirs))
	return slices.Concat(inParallel(dirs, func(dir string) (files []*file) {
		for _, path := range p.list(dir) {
			if name := filepath.Base(path); name[0] != '.' && name[0] != '_' {
				files = append(files, p.file(path))
			}
		}
		return files
	})...)
}

// A spot is an offset in a file. Unlike a token.Pos, it means the same in every view.
type spot struct {
	file   *file
	offset int
}

func (p *project) place(s spot, text string) ui.Place {
	return p.src.Place(s.file.path, s.file.text, s.offset, text)
}

// where returns "name:line:column".
func (p *project) where(s spot) string {
	if s.file == nil {
		return "the language itself"
	}
	place := p.place(s, "")
	return fmt.Sprintf("%s:%d:%d", place.Name, place.Line, place.Column)
}

// A memo computes the value of each key once.
type memo[K comparable, V any] struct{ sync.Map }

func (m *memo[K, V]) get(key K, compute func() V) V {
	once, ok := m.Load(key)
	if !ok {
		once, _ = m.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() V)()
}

// inParallel maps items on every core. A panic reaches the caller, where it fails one request.
func inParallel[T, R any](items []T, do func(T) R) []R {
	results := make([]R, len(items))
	var next atomic.Int64
	var failure atomic.Pointer[any]
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					failure.Store(&cause)
				}
			}()
			for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
				results[i] = do(items[i])
			}
		})
	}
	workers.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
	return results
}
