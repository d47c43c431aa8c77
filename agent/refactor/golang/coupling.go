package golang

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/refactor/satisfy"
)

// meetsInterface reports whether an interface in reach has a method of the old or the new name.
// Then code that spells neither can break, where a value becomes that interface.
func (r *renaming) meetsInterface(w *world) bool {
	all := w.newSlice(r.name, r.to).add(filesOf(r.scope(w)), everything)
	return all.hasInterfaceWith(r.name) || all.hasInterfaceWith(r.to)
}

// fieldNeedsBodies reports the same for a field, whose struct may be converted, or written without keys.
func (r *renaming) fieldNeedsBodies(v *view, mentions []mention, targets map[token.Pos]bool) bool {
	if r.to == "" || !r.isMember() && len(targets) < 2 || r.isLocal() {
		return false
	}
	if token.IsExported(r.name) && !token.IsExported(r.to) {
		return true
	}
	var renamed, others []types.Type
	for _, m := range mentions {
		switch object := v.info(m.tree).Defs[m.ident].(type) {
		case *types.Func:
			if object.Name() == r.to && object.Signature().Recv() != nil {
				return true // the field may hide a promoted method
			}
		case *types.Var:
			if targets[object.Pos()] {
				renamed = append(renamed, object.Type())
			} else if object.IsField() && object.Name() == r.name {
				others = append(others, object.Type())
			}
		}
	}
	// Another struct with such a field may convert to this one.
	return v.hasInterfaceWith(r.to) || slices.ContainsFunc(renamed, func(t types.Type) bool {
		return slices.ContainsFunc(others, func(other types.Type) bool { return types.Identical(t, other) })
	})
}

// lookThoroughly checks every body that can see the symbol, and adds the
// methods that must keep the same name as it. Those can be seen from further bodies.
func (r *renaming) lookThoroughly(w *world, only []*file) (*view, []mention, map[token.Pos]bool, error) {
	for {
		files := r.reach(w, only)
		if only == nil { // an unexported method, too, lets other packages convert its type
			files = filesOf(w.dependents(r.scope(w)))
		}
		v := w.newSlice(r.name, r.to).add(files, everything).parse()
		v.typed = r.isMethod()
		mentions := v.check().mentions(r.name, r.to)
		targets := r.targets(v, mentions)
		if !r.isMethod() {
			return v, mentions, targets, nil
		}
		if err := r.couple(v, mentions, targets); err != nil {
			return nil, nil, nil, err
		}
		if only != nil || len(filesOf(w.dependents(r.scope(w)))) == len(files) {
			v.typed = false
			return v, mentions, targets, nil
		}
	}
}

// A link says that two methods must have the same name, because of what is written at a position.
type link struct {
	abstract, concrete *types.Func
	because            token.Pos
}

// couple adds to targets the methods that are linked to them.
func (r *renaming) couple(v *view, mentions []mention, targets map[token.Pos]bool) error {
	var methods []*types.Func
	for _, m := range mentions {
		if fn, ok := v.info(m.tree).Defs[m.ident].(*types.Func); ok && fn.Name() == r.name && fn.Signature().Recv() != nil {
			methods = append(methods, fn)
		}
	}
	links := slices.Concat(inParallel(v.ownTrees(), func(t *tree) []link { return r.linksIn(v, t, methods) })...)
	for grown := true; grown; {
		grown = false
		for _, l := range links {
			if targets[l.abstract.Pos()] == targets[l.concrete.Pos()] {
				continue
			}
			other := l.abstract
			if targets[other.Pos()] {
				other = l.concrete
			}
			at := v.spot(other.Pos())
			switch {
			case at.file != nil && at.file.own:
				targets[other.Pos()], r.homes[at.file.dir()], r.spots[at], grown = true, true, true, true
			case r.to != "":
				return fmt.Errorf("%s: it must keep the name of %s, which is declared outside the project",
					r.where(v.spot(l.because)), other.FullName())
			}
		}
	}
	for _, abstract := range methods {
		for _, concrete := range methods {
			if targets[abstract.Pos()] != targets[concrete.Pos()] && implements(concrete, receiverOf(abstract)) {
				r.note("%s (%s) no longer matches %s; no code uses it as that interface.",
					shortName(concrete), r.where(v.spot(concrete.Pos())), shortName(abstract))
			}
		}
	}
	return nil
}

func shortName(method *types.Func) string {
	return strings.TrimPrefix(types.TypeString(receiverOf(method), (*types.Package).Name), "*") + "." + method.Name()
}

func receiverOf(method *types.Func) types.Type { return method.Signature().Recv().Type() }

// implements reports whether the type of a concrete method, or its pointer, implements an interface.
func implements(concrete *types.Func, abstract types.Type) bool {
	iface, ok := abstract.Underlying().(*types.Interface)
	receiver := receiverOf(concrete)
	return ok && !types.IsInterface(receiver) && (types.Implements(receiver, iface) || types.Implements(types.NewPointer(receiver), iface))
}

// linksIn finds where a file relies on a type's having a method of an interface.
func (r *renaming) linksIn(v *view, t *tree, methods []*types.Func) (links []link) {
	info := v.info(t)
	method := func(of types.Type) *types.Func {
		if of == nil {
			return nil
		}
		pkg := v.packages[t.unit].pkg
		if len(methods) > 0 { // an unexported name is looked up in the package that declares it
			pkg = methods[max(slices.IndexFunc(methods, func(m *types.Func) bool { return v.spot(m.Pos()) == r.declared }), 0)].Pkg()
		}
		object, _, _ := types.LookupFieldOrMethod(of, true, pkg, r.name)
		fn, _ := object.(*types.Func)
		return fn
	}
	relate := func(abstract, concrete types.Type, because token.Pos) {
		if a := method(abstract); a != nil && types.IsInterface(abstract) {
			if c := method(concrete); c != nil {
				links = append(links, link{a, c, because})
			}
		}
	}
	// Any implementation can pass a test at run time, and would silently stop doing so.
	asserted := func(expr ast.Expr) {
		if abstract := info.TypeOf(expr); method(abstract) != nil && v.spot(method(abstract).Pos()).owned() {
			for _, concrete := range methods {
				if implements(concrete, abstract) {
					links = append(links, link{method(abstract), concrete, expr.Pos()})
				}
			}
		}
	}
	for _, d := range t.Decls {
		for c := range assignments(info, d) {
			relate(c.LHS, c.RHS, d.Pos())
		}
	}
	ast.Inspect(t.File, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			if instance, ok := info.Instances[n]; ok {
				params := info.ObjectOf(n).Type().(interface{ TypeParams() *types.TypeParamList }).TypeParams()
				for i := range min(params.Len(), instance.TypeArgs.Len()) {
					relate(params.At(i).Constraint(), instance.TypeArgs.At(i), n.Pos())
				}
			}
		case *ast.InterfaceType: // one that gets the method twice
			for _, field := range n.Methods.List {
				if field.Names == nil {
					relate(info.TypeOf(field.Type), info.TypeOf(n), field.Pos())
				}
			}
		case *ast.TypeAssertExpr:
			if n.Type != nil {
				asserted(n.Type)
			}
		case *ast.CaseClause:
			for _, expr := range n.List {
				if info.Types[expr].IsType() {
					asserted(expr)
				}
			}
		}
		return true
	})
	return links
}

func (s spot) owned() bool { return s.file != nil && s.file.own }

// assignments returns the pairs of types that must stay assignable in a declaration.
func assignments(info *types.Info, d ast.Decl) (pairs map[satisfy.Constraint]bool) {
	var finder satisfy.Finder
	// The finder gives up on ill-typed code by panicking. What it found until then stands,
	// and the proof refuses a rename that breaks what it missed.
	defer func() {
		_ = recover()
		pairs = finder.Result
	}()
	finder.Find(info, []*ast.File{{Decls: []ast.Decl{d}}})
	return finder.Result
}
