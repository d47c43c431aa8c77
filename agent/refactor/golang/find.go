package golang

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/refactor"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// A symbol is a declaration that was found from syntax alone.
type symbol struct {
	spot
	kind, owner, name string // owner is the type of a field or a method
	local             bool
}

func (s symbol) String() string {
	if s.local {
		return fmt.Sprintf("local %s %s", s.kind, s.name)
	}
	return fmt.Sprintf("%s %s.%s", s.kind, s.file.pkg, strings.TrimPrefix(s.owner+"."+s.name, "."))
}

// twin reports whether two declarations are one symbol, written once for each platform.
func (s symbol) twin(other symbol) bool {
	return !s.local && !other.local && s.owner == other.owner && s.name == other.name && s.file != other.file &&
		s.file.dir() == other.file.dir() && s.file.pkg == other.file.pkg && !s.file.isScript() && !other.file.isScript() &&
		s.file.constraint() != other.file.constraint()
}

// symbols lists what the files declare under a name: outside function bodies, or with locals also within them.
func (p *project) symbols(files []*file, name string, locals bool) []symbol {
	return slices.Concat(inParallel(spelling(files, name), func(f *file) (found []symbol) {
		v := &view{slice: &slice{decls: map[*decl]bool{}}, fset: token.NewFileSet()}
		for _, d := range f.decls() {
			if (locals || d.keyword != "func" || slices.Contains(d.names, name)) && spells(d.text(), name) {
				v.decls[d] = locals
			}
		}
		if len(v.decls) == 0 {
			return nil
		}
		t := v.parseFile(f)
		ast.PreorderStack(t.File, nil, func(n ast.Node, stack []ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && id.Name == name {
				if s := declaredBy(id, stack); s.kind != "" && (locals || !s.local) {
					s.spot, s.name = spot{f, t.offset(id.Pos())}, name
					if s.kind == "method" && s.owner == "" {
						s.owner = f.declAt(s.offset).receiver
					}
					found = append(found, s)
				}
			}
			return true
		})
		return found
	})...)
}

// declaredBy says what an identifier declares; the kind is empty if it is a use.
func declaredBy(id *ast.Ident, stack []ast.Node) (s symbol) {
	up := func(n int) ast.Node { return stack[max(len(stack)-n, 0)] }
	s.local = slices.ContainsFunc(stack, func(n ast.Node) bool { _, ok := n.(*ast.BlockStmt); return ok })
	switch parent := up(1).(type) {
	case *ast.FuncDecl:
		if s.kind = "func"; parent.Recv != nil {
			s.kind = "method"
		}
	case *ast.TypeSpec:
		if parent.Name == id {
			s.kind = "type"
		}
	case *ast.ValueSpec:
		if slices.Contains(parent.Names, id) {
			s.kind = up(2).(*ast.GenDecl).Tok.String()
		}
	case *ast.Field:
		if !slices.Contains(parent.Names, id) {
			break
		}
		switch up(3).(type) {
		case *ast.StructType:
			s.kind = "field"
		case *ast.InterfaceType:
			s.kind = "method"
		default:
			return symbol{kind: "parameter", local: true}
		}
		s.owner = "_"
		if spec, ok := up(4).(*ast.TypeSpec); ok {
			s.owner = spec.Name.Name
		} else {
			s.local = true
		}
	case *ast.AssignStmt:
		if parent.Tok == token.DEFINE && slices.Contains(parent.Lhs, ast.Expr(id)) {
			s.kind = "var"
		}
	case *ast.RangeStmt:
		if parent.Tok == token.DEFINE && parent.X != id {
			s.kind = "var"
		}
	case *ast.LabeledStmt:
		s.kind = "label"
	}
	return s
}

// named returns the symbols that a name may mean. Locals count only where nothing else has the name.
func (p *project) named(target refactor.Target) []symbol {
	qualifier, name := "", strings.NewReplacer("::", ".", "(", "", ")", "", "*", "").Replace(target.Name)
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		qualifier, name = name[:dot], name[dot+1:]
	}
	files := slices.DeleteFunc(p.ownFiles(), func(f *file) bool {
		_, within := workspace.Within(target.Path, f.path)
		return target.Path != "" && !within
	})
	for _, locals := range []bool{false, true} {
		var found []symbol
		for _, s := range p.symbols(files, name, locals) {
			if p.qualifies(qualifier, s) && !slices.ContainsFunc(found, s.twin) {
				found = append(found, s)
			}
		}
		if locals {
			found = p.withoutReassignments(found)
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// withoutReassignments drops each x of "x, y := ..." that declares nothing.
func (p *project) withoutReassignments(found []symbol) []symbol {
	if len(found) < 2 || len(found) > 20 {
		return found
	}
	return slices.DeleteFunc(found, func(s symbol) bool {
		l, err := p.resolveAt(s.spot)
		return err == nil && l.declared != s.spot
	})
}

// qualifies matches "pkg", "dir/pkg", "Type", "pkg.Type" and, for a local, its function.
func (p *project) qualifies(qualifier string, s symbol) bool {
	owner := s.owner
	if d := s.file.declAt(s.offset); s.local && len(d.names) > 0 {
		owner = d.names[0]
	}
	if qualifier == "" || qualifier == owner {
		return true
	}
	pkg, ok := strings.CutSuffix(qualifier, "."+owner)
	return (ok || owner == "") && (pkg == s.file.pkg ||
		strings.HasSuffix("/"+p.importPath(s.file.dir()), "/"+pkg) || strings.HasSuffix(filepath.ToSlash(s.file.dir()), "/"+pkg))
}

func (p *project) candidates(symbols []symbol) (all []refactor.Candidate) {
	for _, s := range symbols {
		all = append(all, refactor.Candidate{Place: p.place(s.spot, s.String()), Target: refactor.Target{Path: s.file.path, Offset: s.offset}})
	}
	return all
}

// locate returns the places that a target may mean; there is at least one.
func (p *project) locate(target refactor.Target) ([]symbol, error) {
	if target.Name == "" {
		return []symbol{{spot: spot{p.file(target.Path), target.Offset}}}, nil
	}
	found := p.named(target)
	if found == nil {
		return nil, fmt.Errorf("no Go symbol in the project is called %s", target.Name)
	}
	return found, nil
}

// A located is the object at a spot, in a view that holds little else.
type located struct {
	view     *view
	name     string
	object   types.Object // nil for the name in a package clause
	declared spot         // has no file for what the language declares
}

// resolveAt finds what the identifier at a spot means. An embedded field means its type.
func (p *project) resolveAt(at spot) (located, error) {
	at.offset = min(at.offset, len(at.file.text))
	name := at.file.identifierAt(at.offset)
	w := p.worldOf(at.file)
	switch {
	case name.end == 0:
		return located{}, fmt.Errorf("%s: there is no identifier here", p.where(at))
	case !w.has(at.file):
		return located{}, fmt.Errorf("%s is in no package: check its package clause and build tags", p.src.Name(at.file.path))
	}
	l := located{name: at.file.text[name.start:name.end], declared: spot{at.file, name.start}}
	holder := at.file.declAt(name.start)
	l.view = w.newSlice().add([]*file{at.file}, func(d *decl) bool { return d == holder }).parse().check()
	if t := l.view.trees[at.file]; t.offset(t.Name.Pos()) == name.start {
		return l, nil
	}
	mentions := l.view.mentions(l.name)
	meaningAt := func(s spot) types.Object {
		if i := slices.IndexFunc(mentions, func(m mention) bool { return m.spot() == s }); i >= 0 {
			return mentions[i].object
		}
		return nil
	}
	if l.object = meaningAt(l.declared); l.object == nil {
		return l, fmt.Errorf("%s: cannot tell what %s means; fix the errors around it first", p.where(at), l.name)
	}
	if field, ok := l.object.(*types.Var); ok && field.Embedded() {
		if embedded := meaningAt(l.view.spot(field.Pos())); embedded != nil {
			l.object = embedded
		}
	}
	l.declared = l.view.spot(l.object.Pos())
	return l, p.ctx.Err()
}

// Definitions lists the declarations with a name, or the one that the identifier at a position means.
func (Language) Definitions(ctx context.Context, src refactor.Source, target refactor.Target) ([]refactor.Candidate, error) {
	p, err := open(ctx, src, target.Path)
	if err != nil || len(p.dirs) == 0 {
		return nil, err
	}
	if target.Name != "" {
		return p.candidates(p.named(target)), nil
	}
	l, err := p.resolveAt(spot{p.file(target.Path), target.Offset})
	if err != nil || l.declared.file == nil {
		return nil, err
	}
	return []refactor.Candidate{{Place: p.place(l.declared, ""), Target: refactor.Target{Path: l.declared.file.path, Offset: l.declared.offset}}}, nil
}

// References lists the declaration and the uses of a symbol, under every build.
func (Language) References(ctx context.Context, src refactor.Source, target refactor.Target) (places []ui.Place, err error) {
	p, err := open(ctx, src, target.Path)
	if err != nil {
		return nil, err
	}
	r, err := p.trace(target, "")
	if err != nil {
		return nil, err
	}
	for _, s := range r.sorted() {
		places = append(places, p.place(s, ""))
	}
	return places, nil
}
