package golang

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/refactor"
)

// Move gives a method another receiver type:
//
//	func (o *Order) Tax() int { return o.price.net / 5 }  // o.Tax()
//	func (o *Price) Tax() int { return o.net / 5 }        // o.price.Tax()
//
// What the new type cannot serve, and the calls that cannot follow, are in the notes.
func (Language) Move(ctx context.Context, src refactor.Source, method refactor.Target, toFile, toType string) (refactor.Result, error) {
	p, err := open(ctx, src, method.Path, toFile)
	if err != nil {
		return refactor.Result{}, err
	}
	d, err := p.findMethod(method)
	if err != nil {
		return refactor.Result{}, err
	}
	result, err := p.move(d, toFile, toType)
	if err != nil {
		return refactor.Result{}, fmt.Errorf("cannot move %s.%s to %s: %w", d.receiver, d.names[0], toType, err)
	}
	return result, nil
}

func (p *project) findMethod(target refactor.Target) (*decl, error) {
	found, err := p.locate(target)
	if err != nil {
		return nil, err
	}
	if len(found) > 1 {
		return nil, &refactor.Ambiguous{Name: target.Name, Candidates: p.candidates(found)}
	}
	if d := found[0].file.declAt(found[0].offset); d != nil && d.receiver != "" && len(d.names) > 0 {
		return d, nil
	}
	return nil, fmt.Errorf("%s: this is no method of a concrete type", p.where(found[0].spot))
}

// findType prefers a type of the method's own package.
func (p *project) findType(name, path string, near *file) (symbol, error) {
	found := slices.DeleteFunc(p.named(refactor.Target{Name: name, Path: path}), func(s symbol) bool { return s.kind != "type" || s.local })
	if i := slices.IndexFunc(found, func(s symbol) bool { return s.file.dir() == near.dir() }); i >= 0 {
		return found[i], nil
	}
	switch len(found) {
	case 0:
		return symbol{}, fmt.Errorf("%s declares no type of that name", cmp.Or(p.src.Name(path), "the project"))
	case 1:
		return found[0], nil
	}
	return symbol{}, fmt.Errorf("%s and %s both declare it; name one as file::%s", p.src.Name(found[0].file.path), p.src.Name(found[1].file.path), name)
}

// A methodMove is a moving of one method to the type called to.
type methodMove struct {
	*moving
	decl   *decl
	target symbol
	params string // the new type's type parameters, as a receiver writes them
}

func (p *project) move(d *decl, toFile, toType string) (refactor.Result, error) {
	target, err := p.findType(toType, toFile, d.file)
	if err != nil {
		return refactor.Result{}, err
	}
	m := methodMove{decl: d, target: target}
	if m.moving, err = p.newMoving(d.file, target.file.path); err != nil {
		return refactor.Result{}, err
	}
	if err := m.checkTarget(); err != nil {
		return refactor.Result{}, err
	}
	m.pieces = []piece{{file: d.file, code: withComments(d.file.text, d.span, d.floor()), decl: d}}
	for _, last := range target.file.decls() {
		if last.receiver == target.name || last.holds(target.offset) {
			m.at = withComments(target.file.text, last.span, last.start).end
		}
	}
	set, err := m.run(fmt.Sprintf("Move %s.%s to %s", d.receiver, d.names[0], target.name), m.rewrite)
	if err != nil {
		return refactor.Result{}, err
	}
	problems, err := m.problems(set, true)
	for _, problem := range problems {
		m.notes = append(m.notes, "Left to mend, at "+problem)
	}
	return refactor.Result{Set: set, Notes: m.notes}, err
}

func (m *methodMove) checkTarget() error {
	if !m.crosses && m.target.name == m.decl.receiver {
		return errors.New("it is a method of that type already")
	}
	name, holder := m.decl.names[0], m.target.file.declAt(m.target.offset)
	v := m.worldOf(m.target.file).newSlice(name).add([]*file{m.target.file}, func(d *decl) bool { return d == holder }).parse().check()
	pkg := v.packages[v.unitOf[m.target.file]].pkg
	named, ok := types.Unalias(pkg.Scope().Lookup(m.target.name).Type()).(*types.Named)
	if !ok || named.Obj().Pkg() != pkg || types.IsInterface(named) || isPointer(named) {
		return fmt.Errorf("%s: Go allows no methods on that type", m.where(m.target.spot))
	}
	if clash, path, _ := types.LookupFieldOrMethod(named, true, pkg, name); len(path) == 1 {
		return fmt.Errorf("the name is taken at %s", m.where(v.spot(clash.Pos())))
	}
	var params []string
	for param := range named.TypeParams().TypeParams() {
		params = append(params, param.Obj().Name())
	}
	if params != nil {
		m.params = "[" + strings.Join(params, ", ") + "]"
	}
	return nil
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// rewrite changes the receiver, and the uses of the method that can follow it.
func (m *methodMove) rewrite(v *view) {
	for _, mention := range v.mentions(m.decl.names[0]) {
		t := mention.tree
		fn, ok := mention.object.(*types.Func)
		if !ok || m.done[t.file] || !m.moves(v.spot(fn.Pos())) {
			continue
		}
		field := m.fieldOfTarget(v, receiverOf(fn))
		switch parent := mention.parent.(type) {
		case *ast.FuncDecl:
			m.rewriteMethod(v, t, parent, field)
		case *ast.SelectorExpr:
			m.rewriteCall(v, t, parent, field)
		}
	}
}

// fieldOfTarget returns the one field of the old type that has the new type, or nil.
func (m *methodMove) fieldOfTarget(v *view, receiver types.Type) (only *types.Var) {
	fields, ok := pointee(receiver).Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	for field := range fields.Fields() {
		if named, ok := pointee(field.Type()).(*types.Named); ok && v.spot(named.Obj().Pos()) == m.target.spot {
			if only != nil {
				return nil
			}
			only = field
		}
	}
	return only
}

func pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return types.Unalias(pointer.Elem())
	}
	return types.Unalias(t)
}

func (m *methodMove) replace(t *tree, old span, text string, names ...ast.Node) {
	m.edits.add(t.file, change.Edit{Start: old.start, End: old.end, New: text})
	for _, name := range names {
		m.rewritten = append(m.rewritten, spot{t.file, t.offset(name.Pos())})
	}
}

func (m *methodMove) rewriteMethod(v *view, t *tree, method *ast.FuncDecl, field *types.Var) {
	receiver := method.Recv.List[0]
	base := ast.Unparen(receiver.Type)
	if pointer, ok := base.(*ast.StarExpr); ok {
		base = pointer.X
	}
	old := t.span(base)
	name, params, generic := strings.Cut(t.file.text[old.start:old.end], "[")
	if generic && m.params != "" && strings.Count(params, ",") == strings.Count(m.params, ",") {
		m.replace(t, span{old.start, old.start + len(name)}, m.target.name, base)
	} else {
		m.replace(t, old, m.target.name+m.params, base)
	}
	if field == nil || len(receiver.Names) == 0 {
		return
	}
	info := v.info(t)
	for n := range ast.Preorder(method) {
		if selector, ok := n.(*ast.SelectorExpr); ok && info.Uses[selector.Sel] != nil && info.Uses[selector.Sel].Pos() == field.Pos() {
			if x, ok := selector.X.(*ast.Ident); ok && info.Uses[x] == info.Defs[receiver.Names[0]] {
				m.replace(t, span{t.span(x).end, t.span(selector).end}, "", selector.Sel)
			}
		}
	}
}

// rewriteCall sends a call through the field of the new type, or renames the type where the call names it.
func (m *methodMove) rewriteCall(v *view, t *tree, call *ast.SelectorExpr, field *types.Var) {
	at := t.offset(call.Sel.Pos())
	if m.moves(spot{t.file, at}) {
		return
	}
	if name := namedType(call.X); name != nil && name.Name == m.decl.receiver && !m.crosses {
		if _, isType := v.info(t).Uses[name].(*types.TypeName); isType {
			m.replace(t, t.span(name), m.target.name)
			return
		}
	}
	if field != nil && !field.Embedded() && !v.info(t).Types[call.X].IsType() {
		m.replace(t, span{at, at}, field.Name()+".")
	}
}

// namedType returns the T of T, (*T), T{}, (&T{}), new(T) and pkg.T.
func namedType(x ast.Expr) *ast.Ident {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return x
	case *ast.SelectorExpr:
		return x.Sel
	case *ast.StarExpr:
		return namedType(x.X)
	case *ast.UnaryExpr:
		return namedType(x.X)
	case *ast.CompositeLit:
		if len(x.Elts) == 0 {
			return namedType(x.Type)
		}
	case *ast.CallExpr:
		if fun, ok := x.Fun.(*ast.Ident); ok && fun.Name == "new" && len(x.Args) == 1 {
			return namedType(x.Args[0])
		}
	}
	return nil
}
