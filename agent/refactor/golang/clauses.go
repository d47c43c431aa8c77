package golang

import (
	"go/ast"
	"strings"

	"stoker/agent/change"
)

// renameClauses edits what names a package: its clauses, or an import that had no name.
func (r *renaming) renameClauses(v *view) (renamed []*ast.Ident) {
	for _, t := range v.ownTrees() {
		clause := spot{t.file, t.offset(t.Name.Pos())}
		if r.object == nil && r.homes[t.file.dir()] && t.file.pkg == r.name {
			r.spots[clause], renamed = true, append(renamed, t.Name)
		}
		for _, spec := range t.Imports {
			if at := (spot{t.file, t.offset(spec.Pos())}); at == r.declared && spec.Name == nil {
				r.extra.add(t.file, change.Edit{Start: at.offset, End: at.offset, New: r.to + " "})
				spec.Name = &ast.Ident{NamePos: spec.Pos(), Name: r.to}
			}
		}
	}
	if r.object == nil {
		r.renamePackage()
	}
	return renamed
}

func (r *renaming) renamePackage() {
	for _, f := range r.allFiles {
		if r.homes[f.dir()] && strings.TrimSuffix(f.pkg, "_test") == r.name {
			l := lexer{text: f.text, at: f.header.start + len("package")}
			l.code()
			r.spots[spot{f, l.start}] = true
			r.renameInDoc(spot{f, l.start}, 0)
		}
	}
	r.note("The folder %s and the import path keep their names.", r.src.Name(r.declared.file.dir()))
}
