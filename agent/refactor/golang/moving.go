package golang

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"stoker/agent/change"
)

// A moving carries code to another file, and repairs every name that the move affects.
type moving struct {
	*world
	source, dest *file
	destBefore   string // without the header that a new file gets
	creates      bool
	from, to     *unit // to is nil for a new package
	crosses      bool  // the code changes its package
	at           int   // where it goes in dest

	pieces  []piece
	edits   edits // within the pieces too
	imports map[*file]*importPlan
	done    map[*file]bool
	// rewritten holds code that the caller has replaced, whose names no longer count.
	rewritten []spot
	blocked   []string
	notes     []string
}

// A piece is code that moves, with its comments.
type piece struct {
	file  *file
	code  span
	decl  *decl
	names []string // that it declares in its package
}

func (m *moving) moves(s spot) bool {
	return slices.ContainsFunc(m.pieces, func(p piece) bool { return p.file == s.file && p.code.holds(s.offset) })
}

func (m *moving) names() (names []string) {
	for _, p := range m.pieces {
		names = append(names, p.decl.names...)
	}
	return names
}

// affected returns the files whose text may change: the source, and with users those that may use the pieces.
func (m *moving) affected(users bool) []*file {
	files := []*file{m.source}
	if users {
		own := m.ownFiles()
		near := map[string]bool{}
		for _, u := range m.dependents([]*unit{m.from}) {
			near[u.dir] = true
		}
		for _, f := range own {
			imports := slices.ContainsFunc(f.imports, func(s importSpec) bool { return s.path == m.from.path })
			if f != m.source && (f.dir() == m.source.dir() || (imports || near[f.dir()]) && len(spelling([]*file{f}, m.names()...)) > 0) {
				files = append(files, f)
			}
		}
	}
	return files
}

// run returns the change. Each view is shown to prepare first, which may add edits of its own.
func (m *moving) run(title string, prepare func(*view)) (change.Set, error) {
	for _, p := range m.pieces {
		if err := m.directives(p); err != nil {
			return change.Set{}, err
		}
	}
	files := m.affected(m.crosses || prepare != nil)
	visit := func(w *world, files []*file) error {
		v := w.newSlice().add(files, everything).parse()
		v.typed = true
		v.check()
		if prepare != nil {
			prepare(v)
		}
		for _, f := range files {
			if t := v.trees[f]; t != nil && !m.done[f] {
				m.done[f] = true
				if err := m.repair(v, t); err != nil {
					return err
				}
			}
		}
		return m.ctx.Err()
	}
	if err := visit(m.world, files); err != nil {
		return change.Set{}, err
	}
	notes, err := m.otherBuilds(m.world, spelling(files, m.names()...), visit)
	if m.notes = append(m.notes, notes...); err != nil {
		return change.Set{}, err
	}
	if len(m.blocked) > 0 {
		return change.Set{}, fmt.Errorf("it would reach into unexported names; export them with /rename, or move them too:\n  %s",
			strings.Join(m.blocked, "\n  "))
	}
	return m.assemble(title)
}

// directives brings along, and leaves behind, the imports that compiler directives need.
func (m *moving) directives(p piece) error {
	text := p.file.text
	for directive, path := range map[string]string{"//go:embed": "embed", "//go:linkname": "unsafe"} {
		if hasDirective(text[:p.code.start], directive) || hasDirective(text[p.code.end:], directive) {
			m.plan(p.file).blank = append(m.plan(p.file).blank, path)
		} else {
			m.plan(p.file).released[importSpec{name: "_", path: path}] = hasDirective(text[p.code.start:p.code.end], directive)
		}
		if !hasDirective(text[p.code.start:p.code.end], directive) {
			continue
		}
		if m.dest.dir() != p.file.dir() {
			return fmt.Errorf("%s: its %s directive ties it to its folder", m.where(spot{p.file, p.code.start}), directive)
		}
		m.plan(m.dest).blank = append(m.plan(m.dest).blank, path)
	}
	return nil
}

func hasDirective(code, directive string) bool {
	for l := (lexer{text: code}); l.next() != endOfText; {
		if strings.HasPrefix(l.token(), directive+" ") {
			return true
		}
	}
	return false
}

// repair decides how each name in a file is written after the move.
func (m *moving) repair(v *view, t *tree) (err error) {
	info := v.info(t)
	if len(t.errors) > 0 && len(spelling([]*file{t.file}, m.names()...)) > 0 { // it may hide a use
		return fmt.Errorf("%s: mend this syntax error first: %s", m.where(spot{t.file, t.original(t.errors[0].Pos.Offset)}), t.errors[0].Msg)
	}
	ast.Inspect(t.File, func(n ast.Node) bool {
		if n == nil || err != nil || slices.Contains(m.rewritten, spot{t.file, t.offset(n.Pos())}) && isName(n) {
			return false
		}
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok {
				if name, ok := v.meaning(mention{tree: t, ident: x, parent: n}).(*types.PkgName); ok {
					err = m.repairName(v, t, n, n.Sel, name)
					return false
				}
			}
		case *ast.Ident:
			if info.Uses[n] != nil {
				err = m.repairName(v, t, n, n, nil)
			}
		case *ast.CompositeLit:
			m.addKeys(v, t, n)
		}
		return true
	})
	return err
}

func isName(n ast.Node) bool {
	if selector, ok := n.(*ast.SelectorExpr); ok {
		n = selector.X
	}
	_, ok := n.(*ast.Ident)
	return ok
}

// homeOf returns the import path of the package that holds a spot after the move.
func (m *moving) homeOf(s spot, now string) string {
	if m.crosses && m.moves(s) {
		return m.destPath()
	}
	return now
}

func (m *moving) destPath() string {
	if m.to != nil {
		return m.to.path
	}
	return m.importPath(m.dest.dir())
}

// repairName handles one use: expr is the identifier, with the qualifier via if it has one.
func (m *moving) repairName(v *view, t *tree, expr ast.Expr, id *ast.Ident, via *types.PkgName) error {
	here, object := spot{t.file, t.offset(expr.Pos())}, v.info(t).Uses[id]
	var declared spot
	var path string // of the package that declares it
	switch {
	case via != nil && via.Imported().Path() == "C":
		if m.moves(here) && m.dest != t.file {
			return fmt.Errorf("%s: it uses C.%s, which belongs to this file's cgo preamble", m.where(here), id.Name)
		}
		return nil
	case via != nil:
		at := v.spot(via.Pos())
		path = t.file.imports[slices.IndexFunc(t.file.imports, func(s importSpec) bool { return s.holds(at.offset) })].path
	case object.Pkg() == nil:
		if object.Parent() != nil && m.crosses && m.moves(here) && m.to != nil && m.to.index().names[id.Name] != nil {
			return fmt.Errorf("%s: package %s has a %s of its own", m.where(here), m.dest.pkg, id.Name)
		}
		return nil
	default:
		path = object.Pkg().Path()
	}
	if object != nil {
		declared = v.spot(object.Pos())
	}
	user, home := m.homeOf(here, t.unit.path), m.homeOf(declared, path)
	if user != home && !ast.IsExported(id.Name) && (m.moves(here) || m.moves(declared)) {
		m.block(here, id.Name)
	}
	if via == nil && object.Parent() != object.Pkg().Scope() {
		return nil // a local, a field or a method
	}
	written := importSpec{path: path, name: "."}
	if via != nil {
		written.name = via.Name()
	}
	if !m.moves(here) && home == path {
		m.plan(t.file).kept[written] = true
		return nil
	}
	m.plan(t.file).released[written] = true
	use := use{file: t.file, qualifier: span{here.offset, t.offset(id.Pos())}, scope: v.packages[t.unit].pkg.Scope().Innermost(expr.Pos()), pos: expr.Pos()}
	if user == home {
		if via != nil && use.shadowed(id.Name) {
			return fmt.Errorf("%s: a local name would hide %s here", m.where(here), id.Name)
		}
		use.write(m.edits, "")
		return nil
	}
	into, name := t.file, m.dest.pkg
	if m.moves(here) {
		into = m.dest
	}
	switch {
	case home != path:
		if m.dest.isTest() && (!t.file.isTest() || t.file.dir() != m.dest.dir()) {
			return fmt.Errorf("%s uses it, and cannot see into a test file", m.where(here))
		}
	case via != nil:
		name, use.alias = via.Imported().Name(), via.Name()
	default:
		name = object.Pkg().Name()
		if declared.file != nil && declared.file.isTest() && (!into.isTest() || into.dir() != declared.file.dir()) {
			return fmt.Errorf("%s: it uses %s, which only tests can see", m.where(here), id.Name)
		}
	}
	return m.need(into, home, name, use)
}

func (m *moving) block(at spot, name string) {
	if len(m.blocked) < 30 && !slices.ContainsFunc(m.blocked, func(line string) bool { return strings.HasPrefix(line, name+", ") }) {
		m.blocked = append(m.blocked, name+", used at "+m.where(at))
	}
}

// addKeys names the fields of a struct literal that ends up in another package than its type, as go vet demands.
func (m *moving) addKeys(v *view, t *tree, literal *ast.CompositeLit) {
	of := v.info(t).TypeOf(literal)
	if of == nil || len(literal.Elts) == 0 {
		return
	}
	if pointer, ok := of.Underlying().(*types.Pointer); ok {
		of = pointer.Elem()
	}
	fields, ok := of.Underlying().(*types.Struct)
	if _, keyed := literal.Elts[0].(*ast.KeyValueExpr); !ok || keyed || fields.NumFields() != len(literal.Elts) {
		return
	}
	first := fields.Field(0)
	here := spot{t.file, t.offset(literal.Pos())}
	if first.Pkg().Path() != t.unit.path || m.homeOf(here, t.unit.path) == m.homeOf(v.spot(first.Pos()), t.unit.path) {
		return
	}
	for i, element := range literal.Elts {
		at := t.offset(element.Pos())
		if !fields.Field(i).Exported() {
			m.block(spot{t.file, at}, fields.Field(i).Name())
		}
		m.edits.add(t.file, change.Edit{Start: at, End: at, New: fields.Field(i).Name() + ": "})
	}
}
