package golang

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/refactor"
)

// Verify returns the compile errors that a change adds to the packages that it touches.
func (Language) Verify(ctx context.Context, src refactor.Source, set change.Set) ([]string, error) {
	p, err := open(ctx, src, set.Paths()...)
	if err != nil || len(set.Files) == 0 {
		return nil, err
	}
	return newErrors(p.worldOf(p.file(set.Files[0].Path)), p.with(set), set.Paths(), false), ctx.Err()
}

// problems returns the errors that a move adds, on each platform where it could add any.
// An import cycle is an error of its own. With wide, all that can see the changed packages is checked.
func (m *moving) problems(set change.Set, wide bool) (problems []string, err error) {
	next := m.with(set)
	visit := func(w *world, _ []*file) error {
		if m.crosses {
			if cycle := next.newWorld(w.platform).cycle(); cycle != nil && w.cycle() == nil {
				return fmt.Errorf("it would make an import cycle: %s", strings.Join(cycle, " imports "))
			}
		}
		if len(problems) == 0 {
			problems = newErrors(w, next, set.Paths(), wide)
		}
		return m.ctx.Err()
	}
	if err := visit(m.world, nil); err != nil {
		return nil, err
	}
	var others []*file
	for _, path := range slices.Concat(set.Paths(), m.list(m.source.dir()), m.list(m.dest.dir())) {
		if f := m.file(path); f.pkg != "" && (f == m.dest || len(spelling([]*file{f}, m.names()...)) > 0) {
			others = append(others, f)
		}
	}
	if _, err := m.otherBuilds(m.world, others, visit); err != nil {
		return nil, err
	}
	if from, to := m.source.constraint(), m.dest.constraint(); from != to {
		m.notes = append(m.notes, fmt.Sprintf("Its build constraint changes from %q to %q; it was checked on Linux, macOS and Windows.", from, to))
		for _, system := range []string{"linux", "darwin", "windows"} {
			pl := m.platform
			if pl.GOOS = system; system != m.platform.GOOS && err == nil {
				err = visit(m.newWorld(pl), nil)
			}
		}
	}
	return problems, err
}

// newErrors compares the errors of the packages that hold paths, before and after a change.
func newErrors(before *world, next *project, paths []string, wide bool) (added []string) {
	found := inParallel([]*world{before, next.newWorld(before.platform)}, func(w *world) []problem { return w.errorsAround(paths, wide) })
	known := map[string]int{}
	for _, p := range found[0] {
		known[p.message]++
	}
	for _, p := range found[1] {
		if known[p.message]--; known[p.message] < 0 {
			added = append(added, next.where(p.spot)+": "+p.message)
		}
	}
	return added
}

type problem struct {
	spot
	message string
}

func (w *world) errorsAround(paths []string, wide bool) (problems []problem) {
	var units []*unit
	for _, path := range paths {
		for _, u := range w.unitsIn(w.file(path).dir(), "", nil) {
			if !slices.Contains(units, u) {
				units = append(units, u)
			}
		}
	}
	if wide {
		units = w.dependents(units)
	}
	v := w.newSlice().add(filesOf(units), everything).parse().check()
	for _, u := range units {
		for _, f := range u.files {
			for _, e := range v.trees[f].errors {
				problems = append(problems, problem{spot{f, v.trees[f].original(e.Pos.Offset)}, e.Msg})
			}
		}
		for _, e := range v.packages[u].errors {
			if !continues(e) {
				problems = append(problems, problem{v.spot(e.Pos), e.Msg})
			}
		}
	}
	return problems
}

// cycle returns the packages of an import cycle in the project, one through a package's own tests included.
func (w *world) cycle() []string {
	imports := func(u *unit, tests bool) (to []*unit) {
		for _, f := range u.files {
			for _, spec := range f.imports {
				if imported := w.ownImport(u, spec.path); imported != nil && (tests || !f.isTest()) {
					to = append(to, imported)
				}
			}
		}
		return to
	}
	edges := map[*unit][]*unit{}
	for u := range w.importers() {
		edges[u] = imports(u, false)
	}
	for _, start := range slices.SortedFunc(maps.Keys(edges), func(a, b *unit) int { return strings.Compare(a.path, b.path) }) {
		seen := map[*unit]bool{}
		var walk func(next []*unit) []string
		walk = func(next []*unit) []string {
			for _, u := range next {
				if u == start {
					return []string{u.path}
				}
				if !seen[u] {
					seen[u] = true
					if rest := walk(edges[u]); rest != nil {
						return append([]string{u.path}, rest...)
					}
				}
			}
			return nil
		}
		if rest := walk(imports(start, true)); rest != nil {
			return append([]string{start.path}, rest...)
		}
	}
	return nil
}
