package golang

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// prove renames the identifiers in the trees and checks them again. The rename
// is safe if no error is new and each identifier means what it meant before.
func (r *renaming) prove(v *view, mentions []mention, renamed []*ast.Ident) error {
	if err := r.clashesWithImport(v); err != nil {
		return err
	}
	known := map[token.Pos]bool{}
	for _, c := range v.packages {
		for _, e := range c.errors {
			known[e.Pos] = true
		}
	}
	for _, id := range renamed {
		id.Name = r.to
	}
	v.check()
	if err := r.ctx.Err(); err != nil {
		return err
	}
	var broken error
	for _, u := range v.order {
		errs := v.packages[u].errors
		for i, e := range errs {
			if known[e.Pos] || continues(e) || unusedImport(e) {
				continue
			}
			text := fmt.Sprintf("%s: %s", r.where(v.spot(e.Pos)), e.Msg)
			if i+1 < len(errs) && continues(errs[i+1]) {
				text += fmt.Sprintf(" (%s: %s)", r.where(v.spot(errs[i+1].Pos)), strings.TrimSpace(errs[i+1].Msg))
			}
			// A clash explains the captures that follow from it; a capture explains other errors.
			if strings.Contains(e.Msg, "redeclared") || strings.Contains(e.Msg, "already declared") || strings.Contains(e.Msg, "same name") {
				return fmt.Errorf("the name is taken: %s", text)
			}
			if broken == nil {
				broken = fmt.Errorf("it would not compile: %s", text)
			}
		}
	}
	for _, m := range mentions {
		now := v.meaning(m)
		if m.object == nil || now == nil || now.Pos() == m.object.Pos() {
			continue
		}
		return fmt.Errorf("%s: the name would be shadowed or captured: here it would mean what is declared at %s, not at %s",
			r.where(m.spot()), r.where(v.spot(now.Pos())), r.where(v.spot(m.object.Pos())))
	}
	return broken
}

func continues(e types.Error) bool { return strings.HasPrefix(e.Msg, "\t") }

// unusedImport recognises the error that a file gets when only some of its declarations are checked.
func unusedImport(e types.Error) bool {
	return e.Soft && strings.Contains(e.Msg, " imported ") && strings.HasSuffix(e.Msg, "not used")
}

// clashesWithImport checks a package-level name against the imports of files that need not spell it.
func (r *renaming) clashesWithImport(v *view) error {
	if r.object == nil || r.isLocal() || r.isMember() {
		return nil
	}
	for _, u := range v.unitsIn(r.declared.file.dir(), "", nil) {
		for _, f := range u.files {
			for _, spec := range f.imports {
				if u.name == r.declared.file.pkg && !f.isScript() && v.localName(u, spec) == r.to {
					return fmt.Errorf("the name is taken: %s imports %s under it", r.where(spot{f, spec.start}), spec.path)
				}
			}
		}
	}
	return nil
}
