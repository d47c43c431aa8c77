package golang

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"stoker/agent/change"
)

// An importPlan is what a move does to the imports of one file.
type importPlan struct {
	// By local name and path: imports that lose a use, and those that keep one.
	released, kept map[importSpec]bool
	needs          map[string]*need // by path
	blank          []string         // paths that it must import under any name
	added          []importSpec
}

// A need is a package that a file refers to after the move.
type need struct {
	name string // in its package clause
	uses []use
}

// A use is a package-level name that gets a new qualifier, or none.
type use struct {
	file      *file
	qualifier span   // "pkg." as it is written, or empty
	alias     string // the qualifier to keep, if it can be kept
	scope     *types.Scope
	pos       token.Pos
}

func (u use) write(e edits, qualifier string) {
	if u.file.text[u.qualifier.start:u.qualifier.end] != qualifier {
		e.add(u.file, change.Edit{Start: u.qualifier.start, End: u.qualifier.end, New: qualifier})
	}
}

// shadowed reports whether a local declaration has the name at this place.
func (u use) shadowed(name string) bool {
	if u.scope == nil {
		return false
	}
	scope, object := u.scope.LookupParent(name, u.pos)
	_, imported := object.(*types.PkgName)
	return object != nil && !imported && scope != types.Universe && object.Parent() != object.Pkg().Scope()
}

func (m *moving) plan(f *file) *importPlan {
	if m.imports[f] == nil {
		m.imports[f] = &importPlan{released: map[importSpec]bool{}, kept: map[importSpec]bool{}, needs: map[string]*need{}}
	}
	return m.imports[f]
}

// need records that a file will refer to a package, if it may.
func (m *moving) need(f *file, importPath, name string, u use) error {
	at, from := m.where(spot{u.file, u.qualifier.start}), m.importPath(f.dir())
	internal := strings.LastIndex("/"+importPath+"/", "/internal/")
	switch {
	case name == "main" || strings.HasSuffix(name, "_test"):
		return fmt.Errorf("%s would have to import package %s, which cannot be imported", at, name)
	case internal >= 0 && !strings.HasPrefix(from+"/", importPath[:internal]):
		return fmt.Errorf("%s: %s may not import the internal package %s", at, from, importPath)
	}
	plan := m.plan(f)
	if plan.needs[importPath] == nil {
		plan.needs[importPath] = &need{name: name}
	}
	plan.needs[importPath].uses = append(plan.needs[importPath].uses, u)
	return nil
}

// chooseNames gives each needed package a name that is free at all its uses, and writes it there.
func (m *moving) chooseNames(f *file, plan *importPlan) {
	for _, importPath := range slices.Sorted(maps.Keys(plan.needs)) {
		n := plan.needs[importPath]
		visible := func(name string) bool {
			return !slices.ContainsFunc(n.uses, func(u use) bool { return u.shadowed(name) })
		}
		name := ""
		for _, spec := range f.imports {
			if local := m.localName(m.importer(f), spec); spec.path == importPath && local != "_" && visible(local) {
				name, plan.kept[importSpec{name: local, path: importPath}] = local, true
			}
		}
		if name == "" {
			name = cmp.Or(n.uses[0].alias, n.name)
			for i := 1; !visible(name) || m.taken(f, plan, name); i++ {
				if name = strings.ToLower(assumedName(path.Dir(importPath))) + n.name; i > 1 || !token.IsIdentifier(name) {
					name = fmt.Sprint(n.name, i+1)
				}
			}
			plan.added = append(plan.added, importSpec{name: name, path: importPath})
		}
		for _, u := range n.uses {
			u.write(m.edits, strings.TrimPrefix(name+".", ".."))
		}
	}
}

// taken reports whether a name cannot be that of a new import in a file.
func (m *moving) taken(f *file, plan *importPlan, name string) bool {
	for _, spec := range slices.Concat(f.imports, plan.added) {
		if m.localName(m.importer(f), spec) == name {
			return true
		}
	}
	for _, path := range m.list(f.dir()) {
		if sibling := m.file(path); sibling.pkg == f.pkg && spells(sibling.text, name) {
			if d, _ := sibling.find(name); d != nil && d.receiver == "" {
				return true
			}
		}
	}
	return f == m.dest && slices.Contains(m.pieces[0].names, name) || types.Universe.Lookup(name) != nil
}

// settleImports drops the imports that have lost their last use, and adds the new ones.
func (m *moving) settleImports(f *file, text string) string {
	plan, from := m.plan(f), m.importer(f)
	standard := func(path string) bool {
		return isStandard(path) && !strings.HasPrefix(path+"/", from.module.path+"/") && m.ownImport(from, path) == nil
	}
	for _, spec := range plan.added {
		if spec.name == plan.needs[spec.path].name {
			spec.name = ""
		}
		text = addImport(text, spec, standard)
	}
	for _, spec := range f.imports {
		if key := (importSpec{name: m.localName(from, spec), path: spec.path}); plan.released[key] && !plan.kept[key] {
			text = dropImport(text, spec)
		}
	}
	for _, path := range plan.blank {
		if !slices.ContainsFunc(newFile(f.path, text).imports, func(s importSpec) bool { return s.path == path }) {
			text = addImport(text, importSpec{name: "_", path: path}, standard)
		}
	}
	return text
}
