package golang

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// A world is a project's packages on one platform.
type world struct {
	*project
	platform platform
	folders  memo[string, []*unit]
	imported memo[importKey, *unit]
	resolved memo[importKey, string]
	// importers maps each of the project's units to those that import it.
	importers func() map[*unit][]*unit
}

type importKey struct {
	module *module
	path   string
	own    bool
}

// A unit is the files that are compiled together, with their in-package tests.
// An external test package is a unit of its own, as is a script.
type unit struct {
	dir, name, path string
	own             bool
	module          *module // resolves its imports
	files           []*file
	index           func() unitIndex
}

type unitIndex struct {
	names   map[string][]*decl
	methods map[string][]*decl // by receiver
}

func (p *project) newWorld(pl platform) *world {
	w := &world{project: p, platform: pl}
	w.importers = sync.OnceValue(w.findImporters)
	return w
}

// worldOf returns the default world, or one that has the file.
func (p *project) worldOf(f *file) *world {
	pl, _ := p.platformFor(f)
	return p.newWorld(pl)
}

// unitsIn returns a folder's units. The one that can be imported comes first.
func (w *world) unitsIn(dir, importPath string, m *module) []*unit {
	return w.folders.get(dir, func() (units []*unit) {
		_, own := w.dirs[dir]
		if own {
			m, importPath = w.moduleOf(dir), w.importPath(dir)
		}
		byName := map[string]*unit{}
		for _, f := range inParallel(w.list(dir), func(path string) *file {
			if w.compiles(w.platform, path) || own && w.file(path).isScript() {
				return w.file(path)
			}
			return nil
		}) {
			if f == nil || f.pkg == "" {
				continue
			}
			key := f.pkg
			if f.isScript() {
				key = f.path
			}
			if byName[key] == nil {
				u := &unit{dir: dir, name: f.pkg, path: importPath, own: own, module: m}
				u.index = sync.OnceValue(u.makeIndex)
				byName[key], units = u, append(units, u)
			}
			byName[key].files = append(byName[key].files, f)
		}
		slices.SortStableFunc(units, func(a, b *unit) int { return b.weight() - a.weight() })
		for _, u := range units[min(1, len(units)):] {
			u.path += "_" + u.name // go/types tells unexported names apart by path
		}
		return units
	})
}

func (u *unit) weight() int {
	if strings.HasSuffix(u.name, "_test") || u.files[0].isScript() {
		return 0
	}
	return len(u.files)
}

func (u *unit) makeIndex() unitIndex {
	index := unitIndex{map[string][]*decl{}, map[string][]*decl{}}
	for _, d := range slices.Concat(inParallel(u.files, func(f *file) []*decl { return f.decls() })...) {
		for _, name := range d.names {
			if d.receiver != "" {
				index.methods[d.receiver] = append(index.methods[d.receiver], d)
			} else {
				index.names[name] = append(index.names[name], d)
			}
		}
	}
	return index
}

// unitOf returns the unit of one of the project's files, or nil if this platform leaves it out.
func (w *world) unitOf(f *file) *unit {
	for _, u := range w.unitsIn(f.dir(), "", w.moduleOf(f.dir())) {
		if slices.Contains(u.files, f) {
			return u
		}
	}
	return nil
}

func (w *world) has(f *file) bool { return w.unitOf(f) != nil }

// importOf returns the unit that an import path means in a unit, or nil.
func (w *world) importOf(from *unit, path string) *unit {
	return w.imported.get(importKey{from.module, path, from.own}, func() *unit {
		if dir := w.folderOf(from, path); dir != "" {
			if units := w.unitsIn(dir, path, from.module); len(units) > 0 {
				return units[0]
			}
		}
		return nil
	})
}

// ownImport is importOf for the project's packages alone. It reads no others.
func (w *world) ownImport(from *unit, path string) *unit {
	if _, own := w.dirs[w.folderOf(from, path)]; own {
		return w.importOf(from, path)
	}
	return nil
}

func (w *world) folderOf(from *unit, path string) string {
	return w.resolved.get(importKey{from.module, path, from.own}, func() string { return w.resolve(from.module, from.dir, path) })
}

// localName returns the name by which a file of a unit knows an import.
func (w *world) localName(from *unit, spec importSpec) string {
	if spec.name != "" {
		return spec.name
	}
	if !isStandard(spec.path) || !strings.HasPrefix(w.folderOf(from, spec.path), w.env().GOROOT) || w.ownImport(from, spec.path) != nil {
		if u := w.importOf(from, spec.path); u != nil {
			return u.name
		}
	}
	return assumedName(spec.path)
}

// assumedName returns the name that a package with this path has by convention.
func assumedName(importPath string) string {
	name := path.Base(importPath)
	if len(name) > 1 && name[0] == 'v' && strings.Trim(name[1:], "0123456789") == "" && name != importPath {
		name = path.Base(path.Dir(importPath))
	}
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "go-"), ".")
	return strings.ReplaceAll(name, "-", "")
}

func (w *world) findImporters() map[*unit][]*unit {
	importers := map[*unit][]*unit{}
	dirs := slices.Sorted(maps.Keys(w.dirs))
	for _, u := range slices.Concat(inParallel(dirs, func(dir string) []*unit { return w.unitsIn(dir, "", nil) })...) {
		for _, f := range u.files {
			for _, spec := range f.imports {
				if to := w.ownImport(u, spec.path); to != nil && !slices.Contains(importers[to], u) {
					importers[to] = append(importers[to], u)
				}
			}
		}
	}
	return importers
}

// dependents returns the units, and those of the project that import them, however indirectly.
func (w *world) dependents(units []*unit) []*unit {
	all, seen := slices.Clone(units), map[*unit]bool{}
	for _, u := range units {
		seen[u] = true
	}
	for i := 0; i < len(all); i++ {
		for _, importer := range w.importers()[all[i]] {
			if !seen[importer] {
				seen[importer], all = true, append(all, importer)
			}
		}
	}
	return all
}

func filesOf(units []*unit) (files []*file) {
	for _, u := range units {
		files = append(files, u.files...)
	}
	return files
}

// importer returns a stand-in for a file's unit that resolves its imports, whichever platforms compile it.
func (p *project) importer(f *file) *unit {
	return &unit{dir: f.dir(), own: true, module: p.moduleOf(f.dir())}
}
