package golang

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/refactor"
)

// A renaming finds every place that means one symbol, and proves that a new name is safe there.
type renaming struct {
	*project
	located
	to string // empty when only the places are wanted

	homes    map[string]bool // the folders that declare the symbol, or a method that goes with it
	spots    map[spot]bool   // its identifiers
	doubts   map[spot]bool
	extra    edits // other than in identifiers
	notes    []string
	allFiles []*file
}

// Rename gives a symbol and all its uses a new name.
func (Language) Rename(ctx context.Context, src refactor.Source, target refactor.Target, newName string) (refactor.Result, error) {
	if !token.IsIdentifier(newName) || newName == "_" {
		return refactor.Result{}, fmt.Errorf("%q is not a name that Go allows", newName)
	}
	p, err := open(ctx, src, target.Path)
	if err != nil {
		return refactor.Result{}, err
	}
	r, err := p.trace(target, newName)
	if err != nil {
		return refactor.Result{}, err
	}
	result := refactor.Result{Notes: r.notes, Local: r.isLocal()}
	for s := range r.spots {
		r.extra.add(s.file, r.edit(s))
	}
	for _, s := range sortedSpots(r.doubts) {
		if !r.spots[s] {
			result.Doubtful = append(result.Doubtful, refactor.Doubt{Place: p.place(s, ""), Before: s.file.text, Edit: r.edit(s)})
		}
	}
	result.Set, err = r.extra.set(fmt.Sprintf("Rename %s to %s", r.name, newName))
	return result, err
}

func (r *renaming) edit(s spot) change.Edit {
	return change.Edit{Start: s.offset, End: s.offset + len(r.name), New: r.to}
}

func (r *renaming) sorted() []spot { return sortedSpots(r.spots) }

func sortedSpots(set map[spot]bool) []spot {
	return slices.SortedFunc(maps.Keys(set), func(a, b spot) int {
		return cmp.Or(strings.Compare(a.file.path, b.file.path), a.offset-b.offset)
	})
}

func (p *project) trace(target refactor.Target, to string) (*renaming, error) {
	found, err := p.locate(target)
	if err != nil {
		return nil, err
	}
	ambiguous := &refactor.Ambiguous{Name: target.Name}
	if len(found) > 1 {
		ambiguous.Candidates = p.candidates(found)
		// An interface's method and those that implement it are one symbol.
		if slices.ContainsFunc(found, func(s symbol) bool { return s.kind != "method" }) {
			return nil, ambiguous
		}
	}
	r := &renaming{project: p, to: to, homes: map[string]bool{}, spots: map[spot]bool{}, doubts: map[spot]bool{}, extra: edits{}}
	if r.located, err = p.resolveAt(found[0].spot); err != nil {
		return nil, err
	}
	err = r.run()
	if len(found) > 1 && slices.ContainsFunc(found, func(s symbol) bool { return !r.spots[s.spot] }) {
		return nil, ambiguous
	}
	if err != nil {
		return nil, fmt.Errorf("cannot rename %s to %s: %w", r.name, to, err)
	}
	return r, p.ctx.Err()
}

func (r *renaming) run() error {
	if err := r.allowed(); err != nil && r.to != "" {
		return err
	}
	first, home := r.view.world, r.declared.file
	if r.isLocal() {
		return r.visit(first, []*file{home})
	}
	r.allFiles = r.ownFiles()
	if home != nil && home.own {
		r.homes[home.dir()] = true
		if !first.has(home) {
			first = r.worldOf(home)
		}
		r.addTwins()
	}
	if err := r.visit(first, nil); err != nil {
		return err
	}
	notes, err := r.otherBuilds(first, r.elsewhere(first), r.visit)
	r.notes = append(r.notes, notes...)
	r.noteLimits()
	return err
}

// noteLimits says where the symbol may be used out of the type checker's sight.
func (r *renaming) noteLimits() {
	const foundAtRunTime = "String GoString Format Error Unwrap Is As Scan Value LogValue " +
		"MarshalJSON UnmarshalJSON MarshalText UnmarshalText MarshalBinary UnmarshalBinary MarshalXML UnmarshalXML MarshalYAML UnmarshalYAML"
	if r.isMethod() && spells(foundAtRunTime, r.name) {
		r.note("Packages such as fmt, errors and encoding/json look for some methods at run time, and will not find %s under its new name.", r.name)
	}
	for _, f := range r.allFiles {
		if f.unreadable {
			r.note("Not covered, as it cannot be read: %s", r.src.Name(f.path))
		}
	}
	for home := range r.homes {
		if m := r.moduleOf(home); m.dir != "" && !r.owns(m.dir) && r.crossesPackages() {
			r.note("Not covered: the rest of the module in %s, which is outside the project.", m.dir)
		}
	}
}

func (r *renaming) allowed() error {
	d := r.declared
	switch {
	case d.file == nil:
		return errors.New("it is built into the language")
	case !d.file.own:
		return fmt.Errorf("it is declared outside the project, at %s", r.where(d))
	case r.to == r.name:
		return errors.New("it has that name already")
	case r.object == nil && (r.name == "main" || r.to == "main" || strings.HasSuffix(r.name, "_test") || strings.HasSuffix(r.to, "_test")):
		return errors.New("the go command gives main and _test packages a meaning of their own")
	}
	if fn, ok := r.object.(*types.Func); ok {
		special := func(name string) bool { return name == "init" || name == "main" && d.file.pkg == "main" }
		switch holder := d.file.declAt(d.offset); {
		case fn.Signature().Recv() == nil && (special(r.name) || special(r.to)):
			return fmt.Errorf("%s: Go calls main and init by those names", r.where(d))
		case holder.keyword == "func" && holder.body == 0:
			return fmt.Errorf("%s: its body is not in Go, and is linked by this name", r.where(d))
		case strings.Contains(d.file.text, "//export "+r.name):
			return fmt.Errorf("%s: it is exported to C by this name", r.where(d))
		}
	}
	return nil
}

// isLocal reports whether only its own file can mention the symbol.
func (r *renaming) isLocal() bool {
	switch object := r.object.(type) {
	case nil:
		return false
	case *types.Label, *types.PkgName:
		return true
	default:
		return object.Pkg() != nil && object.Parent() != object.Pkg().Scope() && !r.isMember() && object.Name() != "init"
	}
}

func (r *renaming) isMember() bool {
	field, ok := r.object.(*types.Var)
	return ok && field.IsField() || r.isMethod()
}

func (r *renaming) isMethod() bool {
	fn, ok := r.object.(*types.Func)
	return ok && fn.Signature().Recv() != nil
}

// addTwins counts in the symbol's declarations for other platforms.
func (r *renaming) addTwins() {
	home := r.declared.file
	siblings := slices.DeleteFunc(slices.Clone(r.allFiles), func(f *file) bool { return f.dir() != home.dir() })
	symbols := r.symbols(siblings, r.name, false)
	for _, s := range symbols {
		for _, other := range symbols {
			if s.spot == r.declared && s.twin(other) && !r.view.has(other.file) {
				r.spots[other.spot] = true
			}
		}
	}
}

func (r *renaming) crossesPackages() bool {
	return r.object == nil || token.IsExported(r.name) || r.isMember() && token.IsExported(r.to)
}

// elsewhere returns the files that could matter, whichever platforms compile them.
func (r *renaming) elsewhere(w *world) []*file {
	near := maps.Clone(r.homes)
	if r.crossesPackages() {
		for _, u := range r.scope(w) {
			near[u.dir] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.allFiles), func(f *file) bool {
		if r.homes[f.dir()] {
			return !spells(f.text, r.name) && !spells(f.text, r.to)
		}
		from := r.importer(f)
		return !r.crossesPackages() || !spells(f.text, r.name) || !near[f.dir()] && !slices.ContainsFunc(f.imports, func(spec importSpec) bool {
			return near[w.folderOf(from, spec.path)]
		})
	})
}

// scope returns the units that can see the symbol.
func (r *renaming) scope(w *world) (units []*unit) {
	dirs := r.homes
	if len(dirs) == 0 { // declared outside the project
		dirs = map[string]bool{}
		for dir := range r.dirs {
			dirs[dir] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		units = append(units, w.unitsIn(dir, "", nil)...)
	}
	if r.crossesPackages() {
		return w.dependents(units)
	}
	return units
}

// visit handles one world: all of it, or the given files and the symbol's homes.
func (r *renaming) visit(w *world, only []*file) error {
	var v *view
	var mentions []mention
	var targets map[token.Pos]bool
	if !r.isMethod() || !r.meetsInterface(w) {
		v = r.look(w, only)
		mentions = v.mentions(r.name, r.to)
		targets = r.targets(v, mentions)
	}
	if v == nil || !r.isMethod() && r.fieldNeedsBodies(v, mentions, targets) {
		var err error
		if v, mentions, targets, err = r.lookThoroughly(w, only); err != nil {
			return err
		}
	}
	var renamed []*ast.Ident
	for _, m := range mentions {
		switch {
		case m.ident.Name != r.name:
		case r.means(v, m.object, targets):
			r.spots[m.spot()], renamed = true, append(renamed, m.ident)
		case m.object == nil && r.couldBe(v, m, targets):
			r.doubts[m.spot()] = true
		}
	}
	r.doubtUnparsed(v, mentions)
	if r.to == "" {
		return nil
	}
	renamed = append(renamed, r.renameClauses(v)...)
	r.renameComments(v, mentions, targets)
	r.renameExamples(v, targets)
	return r.prove(v, mentions, renamed)
}

// reach returns the files of a world that can see the symbol. With only, it keeps to their folders and the homes.
func (r *renaming) reach(w *world, only []*file) []*file {
	if only == nil {
		return filesOf(r.scope(w))
	}
	dirs := maps.Clone(r.homes)
	for _, f := range only {
		dirs[f.dir()] = true
	}
	return slices.DeleteFunc(slices.Clone(r.allFiles), func(f *file) bool { return !dirs[f.dir()] })
}

func (r *renaming) look(w *world, only []*file) *view {
	s := w.newSlice(r.name, r.to)
	if !r.isLocal() {
		return s.addSpelling(r.reach(w, only), r.name, r.to).parse().check()
	}
	home := r.declared.file
	if _, imported := r.object.(*types.PkgName); imported {
		return s.addSpelling(only, r.name, r.to).addSpelling(w.unitOf(home).files, r.to).parse().check()
	}
	holder := home.declAt(r.declared.offset)
	return s.add(only, func(d *decl) bool { return d == holder }).parse().check()
}

// targets returns the positions of the objects that get the new name. A
// position stands for an object, as it is the same in all instances of a generic one.
func (r *renaming) targets(v *view, mentions []mention) map[token.Pos]bool {
	targets := map[token.Pos]bool{}
	for _, m := range mentions {
		if m.object != nil && m.ident.Name == r.name && (r.spots[m.spot()] || v.spot(m.object.Pos()) == r.declared) {
			targets[m.object.Pos()] = true
		}
	}
	// A field that embeds a type has the type's name, and the position of that name.
	for _, m := range mentions {
		if field, ok := v.info(m.tree).Defs[m.ident].(*types.Var); ok && field.Embedded() && targets[m.object.Pos()] {
			targets[field.Pos()] = true
		}
	}
	return targets
}

func (r *renaming) means(v *view, object types.Object, targets map[token.Pos]bool) bool {
	if name, ok := object.(*types.PkgName); ok && r.object == nil {
		at := v.spot(name.Pos())
		return at.file.text[at.offset] == '"' && name.Imported().Path() == r.importPath(r.declared.file.dir())
	}
	return object != nil && targets[object.Pos()]
}

// couldBe reports whether an identifier that has no meaning, because of an error, may be the symbol.
func (r *renaming) couldBe(v *view, m mention, targets map[token.Pos]bool) bool {
	switch parent := m.parent.(type) {
	case *ast.SelectorExpr:
		if parent.Sel != m.ident {
			return false
		}
		if x, ok := parent.X.(*ast.Ident); ok {
			if name, ok := v.meaning(mention{tree: m.tree, ident: x, parent: parent}).(*types.PkgName); ok {
				return r.means(v, name.Imported().Scope().Lookup(r.name), targets)
			}
		}
		return r.isMember() || len(targets) > 1
	case *ast.KeyValueExpr:
		return parent.Key == m.ident && !r.isMethod() && (r.isMember() || len(targets) > 1 || r.homes[m.tree.file.dir()])
	}
	return false
}

// doubtUnparsed lists the old name where a syntax error kept it from the parser or the checker.
func (r *renaming) doubtUnparsed(v *view, mentions []mention) {
	for _, t := range v.ownTrees() {
		if len(t.errors) == 0 {
			continue
		}
		for _, d := range t.file.decls() {
			for l := (lexer{text: t.file.text[:d.end], at: d.start}); v.decls[d] && l.code() != endOfText; {
				at := spot{t.file, l.start}
				if l.token() == r.name && !slices.ContainsFunc(mentions, func(m mention) bool { return m.object != nil && m.spot() == at }) {
					r.doubts[at] = true
				}
			}
		}
	}
}

func (r *renaming) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}
