package golang

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"sort"
	"strings"
	"sync"
)

// A view is a slice, parsed and type-checked.
type view struct {
	*slice
	fset     *token.FileSet
	trees    map[*file]*tree
	byToken  map[*token.File]*tree
	packages map[*unit]*checked
	order    []*unit // imports first
	// typed makes the checker record every expression's type, which only some analyses need.
	typed bool
}

// A tree is the syntax of the parts of a file that are in a slice.
type tree struct {
	*ast.File
	file     *file
	unit     *unit
	tokens   *token.File
	segments []segment
	errors   scanner.ErrorList
}

// A segment says that the parsed text, from parsed on, is the file's text from original on.
type segment struct{ parsed, original int }

type checked struct {
	pkg     *types.Package
	info    *types.Info // nil outside the project
	errors  []types.Error
	checker *types.Checker
	// declare checks the files that are not tests, once.
	declare func()
}

// parse builds the syntax trees of a slice.
func (s *slice) parse() *view {
	v := &view{slice: s, fset: token.NewFileSet(), trees: map[*file]*tree{}, byToken: map[*token.File]*tree{}}
	files := slices.DeleteFunc(filesOf(s.units), func(f *file) bool { return s.unitOf[f] == nil })
	for _, t := range inParallel(files, v.parseFile) {
		v.trees[t.file], v.byToken[t.tokens] = t, t
	}
	return v
}

func (v *view) parseFile(f *file) *tree {
	t := &tree{file: f, unit: v.unitOf[f]}
	var text bytes.Buffer
	take := func(part span, tail string) {
		t.segments = append(t.segments, segment{text.Len(), part.start})
		text.WriteString(f.text[part.start:part.end])
		text.WriteString(tail)
	}
	take(f.header, "\n")
	for _, d := range f.decls() {
		switch body, in := v.decls[d]; {
		case !in:
		case body || d.body == 0:
			take(d.span, strings.Repeat("\n}", d.unclosed)+"\n")
		default:
			take(span{d.start, d.body}, "{for{}}\n")
		}
	}
	var err error
	t.File, err = parser.ParseFile(v.fset, f.path, text.Bytes(), parser.SkipObjectResolution|parser.AllErrors)
	errors.As(err, &t.errors)
	t.tokens = v.fset.File(t.FileStart)
	return t
}

func (t *tree) original(parsed int) int {
	s := t.segments[sort.Search(len(t.segments), func(i int) bool { return t.segments[i].parsed > parsed })-1]
	return min(s.original+parsed-s.parsed, len(t.file.text))
}

// offset returns the place in the file of a position in the tree.
func (t *tree) offset(pos token.Pos) int { return t.original(t.tokens.Offset(pos)) }

func (t *tree) span(n ast.Node) span { return span{t.offset(n.Pos()), t.offset(n.End()-1) + 1} }

// spot returns the place of a position, which has no file for what the language declares.
func (v *view) spot(pos token.Pos) spot {
	if t := v.byToken[v.fset.File(pos)]; t != nil {
		return spot{t.file, t.offset(pos)}
	}
	return spot{}
}

// ownTrees returns the trees of the project's files, in order.
func (v *view) ownTrees() (trees []*tree) {
	for _, t := range v.trees {
		if t.unit.own {
			trees = append(trees, t)
		}
	}
	slices.SortFunc(trees, func(a, b *tree) int { return strings.Compare(a.file.path, b.file.path) })
	return trees
}

func (v *view) info(t *tree) *types.Info { return v.packages[t.unit].info }

// check type-checks the view, past any error. Called again after the trees
// have changed, it keeps the packages that the project cannot affect.
func (v *view) check() *view {
	previous := v.packages
	v.packages, v.order = map[*unit]*checked{}, nil
	var visit func(u *unit)
	visiting := map[*unit]bool{}
	visit = func(u *unit) {
		if visiting[u] {
			return
		}
		visiting[u] = true
		var imports []*checked // without those that close a cycle
		stale := u.own || previous == nil
		for _, to := range v.importsOf(u) {
			visit(to)
			if c := v.packages[to]; c != nil {
				imports, stale = append(imports, c), stale || c != previous[to]
			}
		}
		if v.packages[u] = previous[u]; stale {
			v.packages[u] = v.newChecked(u, imports)
		}
		v.order = append(v.order, u)
	}
	for _, u := range v.units {
		visit(u)
	}
	inParallel(v.order, func(u *unit) bool {
		v.packages[u].declare()
		return true
	})
	// Tests join their packages afterwards, as those of two packages may import each other's.
	// They add to scopes that others read, so only external tests run side by side.
	checkTests := func(u *unit) bool {
		v.checkFiles(u, true)
		return true
	}
	var external []*unit
	for _, u := range v.order {
		if strings.HasSuffix(u.name, "_test") {
			external = append(external, u)
		} else {
			checkTests(u)
		}
	}
	inParallel(external, checkTests)
	return v
}

// importsOf returns the units of the view that a unit imports, its tests aside.
func (v *view) importsOf(u *unit) (imports []*unit) {
	for _, f := range u.files {
		if v.trees[f] == nil || f.isTest() {
			continue
		}
		for _, spec := range f.imports {
			if to := v.viewed(u, spec.path); to != nil && !slices.Contains(imports, to) {
				imports = append(imports, to)
			}
		}
	}
	return imports
}

// viewed returns the imported unit if it is in the view. It reads no package that is not.
func (v *view) viewed(from *unit, path string) *unit {
	if _, loaded := v.folders.Load(v.folderOf(from, path)); loaded {
		if to := v.importOf(from, path); v.active[to] {
			return to
		}
	}
	return nil
}

type importFunc func(path string) (*types.Package, error)

func (i importFunc) Import(path string) (*types.Package, error) { return i(path) }

func (v *view) newChecked(u *unit, imports []*checked) *checked {
	c := &checked{pkg: types.NewPackage(u.path, "")}
	if u.own {
		c.info = &types.Info{
			Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
		}
		if v.typed {
			c.info.Types = map[ast.Expr]types.TypeAndValue{}
			c.info.Selections = map[*ast.SelectorExpr]*types.Selection{}
			c.info.Instances = map[*ast.Ident]types.Instance{}
		}
	}
	declared := false
	c.checker = types.NewChecker(&types.Config{
		FakeImportC:      true,
		IgnoreFuncBodies: !u.own,
		Sizes:            types.SizesFor("gc", v.platform.GOARCH),
		Error: func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok && u.own {
				c.errors = append(c.errors, e)
			}
		},
		Importer: importFunc(func(path string) (*types.Package, error) {
			if path == "unsafe" {
				return types.Unsafe, nil
			}
			to := v.packages[v.viewed(u, path)]
			if to != nil && to != c && to.pkg.Name() != "" && (declared || slices.Contains(imports, to)) {
				return to.pkg, nil
			}
			// Nothing in the slice uses it, or it cannot be found.
			empty := types.NewPackage(path, v.localName(u, importSpec{path: path}))
			empty.MarkComplete()
			return empty, nil
		}),
	}, v.fset, c.pkg, c.info)
	c.declare = sync.OnceFunc(func() {
		for _, imported := range imports {
			imported.declare()
		}
		v.checkFiles(u, false)
		declared = true
	})
	return c
}

func (v *view) checkFiles(u *unit, tests bool) {
	c := v.packages[u]
	var files []*ast.File
	for _, f := range u.files {
		if t := v.trees[f]; t != nil && f.isTest() == tests {
			files = append(files, t.File)
		}
	}
	if files != nil && v.ctx.Err() == nil {
		_ = c.checker.Files(files) // Config.Error has seen every error
	}
}

// A mention is an identifier and what it means. A nil object is unresolved.
type mention struct {
	tree   *tree
	ident  *ast.Ident
	parent ast.Node
	object types.Object
}

func (m mention) spot() spot { return spot{m.tree.file, m.tree.offset(m.ident.Pos())} }

// mentions returns the project's identifiers that have one of the names, package clauses aside.
func (v *view) mentions(names ...string) []mention {
	return slices.Concat(inParallel(v.ownTrees(), func(t *tree) (found []mention) {
		ast.PreorderStack(t.File, nil, func(n ast.Node, stack []ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && id != t.Name && slices.Contains(names, id.Name) {
				m := mention{tree: t, ident: id, parent: stack[len(stack)-1]}
				m.object = v.meaning(m)
				found = append(found, m)
			}
			return true
		})
		return found
	})...)
}

// meaning returns an identifier's object. For an embedded field that is its type.
func (v *view) meaning(m mention) types.Object {
	info := v.info(m.tree)
	if object := info.Uses[m.ident]; object != nil {
		return object
	}
	object, declares := info.Defs[m.ident]
	if object != nil {
		return object
	}
	pkg := v.packages[m.tree.unit].pkg
	if declares { // the x of "switch x := y.(type)", whose objects, one per clause, have its position
		return types.NewVar(m.ident.Pos(), pkg, m.ident.Name, nil)
	}
	// The checker skips some operands of a broken expression. Scopes still decide a plain name.
	switch parent := m.parent.(type) {
	case *ast.SelectorExpr:
		if parent.Sel == m.ident {
			return nil
		}
	case *ast.KeyValueExpr:
		if parent.Key == m.ident {
			return nil
		}
	}
	if scope := pkg.Scope().Innermost(m.ident.Pos()); scope != nil {
		_, object = scope.LookupParent(m.ident.Name, m.ident.Pos())
	}
	return object
}
