package syntax

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/refactor/grammar"
)

// namesakes returns the new path of each file that is named after the symbol: a Java class's, or those of a Rust module.
func (r *renaming) namesakes() (map[string]string, error) {
	sym, moves := r.family.members[0], map[string]string{}
	if f := sym.file(); r.uses(grammar.Java) && sym.scope == f.top && filepath.Base(f.path) == r.old+".java" {
		moves[f.path] = filepath.Join(filepath.Dir(f.path), r.name+".java")
	}
	rs, ok := r.dialect.(*rust)
	if !ok || sym.kind != moduleKind {
		return moves, nil
	}
	for _, base := range rs.moduleBases(sym) {
		for _, path := range r.all {
			if rest, ok := strings.CutPrefix(path, base); ok && (rest == ".rs" && sym.members == nil || strings.HasPrefix(rest, string(filepath.Separator))) {
				moves[path] = filepath.Join(filepath.Dir(base), r.name) + rest
			}
		}
	}
	for _, f := range r.mentioning(r.old) {
		for _, spelled := range []string{r.old + `.rs"`, `"` + r.old + "/", "./" + r.old + "/"} {
			if at := strings.Index(f.text, spelled); at >= 0 && len(moves) > 0 {
				return nil, fmt.Errorf("%s: this string may be a path into the module %s, whose files would move", (&node{file: f, start: at}).where(), r.old)
			}
		}
	}
	return moves, nil
}

// moduleBases returns the paths, without ".rs", that hold a module and its descendants by virtue of its name.
func (rs *rust) moduleBases(sym *symbol) (bases []string) {
	for _, path := range rs.modulePaths(sym) {
		if moduleName(path) == sym.name && sym.members == nil {
			bases = append(bases, strings.TrimSuffix(strings.TrimSuffix(path, string(filepath.Separator)+"mod.rs"), ".rs"))
		}
	}
	// An inline module has a folder if one inside it has a file.
	sym.decl.child("body").walk(func(n *node) {
		if !n.is("mod_item") || n.child("body") != nil {
			return
		}
		for _, path := range rs.modulePaths(declaredBy(n)) {
			for len(path) > len(rs.src.Root) && filepath.Base(path) != sym.name {
				path = filepath.Dir(path)
			}
			if len(path) > len(rs.src.Root) {
				bases = append(bases, path)
			}
		}
	})
	return bases
}

// moveFiles makes a change set delete each file and create it anew, with its edits, at its new path.
func (r *renaming) moveFiles(set *change.Set, moves map[string]string) error {
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		if _, err := r.src.Read(moves[from]); err == nil && !strings.EqualFold(from, moves[from]) {
			return fmt.Errorf("%s would become %s, which exists", r.src.Name(from), r.src.Name(moves[from]))
		}
		before := r.read(from)
		after := before
		if i := slices.Index(set.Paths(), from); i >= 0 {
			after = set.Files[i].After()
			set.Files = slices.Delete(set.Files, i, i+1)
		}
		set.Files = append(set.Files, change.Creation(from, before).Invert(), change.Creation(moves[from], after))
	}
	landed := map[position]*node{}
	for at, n := range r.landed {
		if to, moved := moves[at.path]; moved {
			at.path = to
		}
		landed[at] = n
	}
	r.landed = landed
	return r.err
}
