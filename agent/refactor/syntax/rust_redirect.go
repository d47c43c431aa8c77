package syntax

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// isPublic reports whether other crates can name a module.
func (rs *rust) isPublic(module *scope) bool {
	if sym := rs.moduleSymbol(module); sym != nil {
		return sym.decl != nil && visibility(sym.decl) == "pub" && rs.isPublic(sym.scope.module())
	}
	return filepath.Base(module.node.file.path) != "main.rs"
}

// redirect points every use of the moved item at the target.
func (rs *rust) redirect(r *relocation) error {
	source, name, guard := r.from.top, r.sym.name, conditionsOf(r.sym)
	provided := map[*scope]bool{r.to.top: true}
	provide := func(module *scope, at anchor, lead string) {
		if !provided[module] {
			provided[module] = true
			addUse(r.plan, at, lead, rs.reach(r.plan, r.to.top, module)+"::"+name)
		}
	}
	if r.sym.kind == macroKind {
		if strings.Contains(attributesOf(r.sym.decl), "macro_export") || len(source.names[name]) > 1 {
			return fmt.Errorf("%s: the macro %s is exported; move it by hand", r.sym.names[0].where(), name)
		}
		r.trailers[r.to] += guard + "pub(crate) use " + name + ";\n"
	}
	if visibility(r.sym.decl) == "pub" && rs.isPublic(source) {
		provide(source, useAnchor(source), guard+"pub ")
		r.note("%s re-exports %s, so that other crates find it where it was.", r.from.name, name)
	}
	for _, path := range rs.paths {
		if provided[source] || !strings.Contains(rs.read(path), "*") || visibility(r.sym.decl) == "" || !hasWord(rs.read(path), moduleName(r.from.path)) {
			continue
		}
		for _, glob := range rs.file(path).top.globs {
			if use := itemOf(glob); visibility(use) != "" && use.scope().get(name, r.sym.space) == nil && rs.globbed(glob).sym != nil && rs.contents(rs.globbed(glob).sym) == source {
				lead := visibility(use)
				if lead == "pub" && visibility(r.sym.decl) != "pub" {
					lead = "pub(crate)"
				}
				provide(use.scope(), anchorAfter(use), conditions(use)+guard+lead+" ")
			}
		}
	}
	var plain []*node
	for _, n := range rs.occurrences(name) {
		m := rs.meaning(n)
		macro := n.up("macro_definition").child("name").text()
		if (m.state == loose || m.sym == r.sym && n.file != r.from) && macro != "" && hasWord(r.from.text, macro) && !n.sibling(-1).is("::") {
			plain = append(plain, r.from.root)
		}
		if m.sym != r.sym || n.declares == r.sym || n.field == "alias" || rs.crateOf(n.scope()) != rs.crateOf(source) {
			continue
		}
		if r.sym.kind == macroKind && macro != "" && !n.sibling(-1).is("::") {
			// The name is looked up wherever the macro around it is called.
			r.rewrite(n, "$"+rs.reach(r.plan, r.to.top, rs.crateOf(source))+"::"+name)
		} else if !rs.requalify(r, n, provided) && !r.moves(n) {
			plain = append(plain, n)
		}
	}
	if r.sym.kind == interfaceKind {
		for _, f := range rs.mentioningAny(r.sym.members) {
			for _, call := range callsIn(f, func(n *node) bool { return !r.moves(n) && r.sym.members.get(n.text(), anySpace) != nil }) {
				if rs.lookup(call, name, typeSpace).sym == r.sym {
					plain = append(plain, call)
				}
			}
		}
	}
	// The source comes first: what it imports, its wildcard importers see.
	slices.SortStableFunc(plain, func(a, b *node) int { return len(rs.pathOf(a.scope().module())) - len(rs.pathOf(b.scope().module())) })
	for _, n := range plain {
		module := n.scope().module()
		if !importsByName(n.scope(), name) && (!provided[source] || !rs.within(module, source) || r.sym.kind == macroKind) {
			provide(module, useAnchor(module), guard)
		}
	}
	return nil
}

func (rs *rust) mentioningAny(s *scope) (files []*file) {
	for _, path := range rs.paths {
		for name := range s.names {
			if hasWord(rs.read(path), name) {
				files = append(files, rs.file(path))
				break
			}
		}
	}
	return files
}

// importsByName reports whether a scope, or one around it in its module, has a use declaration for a name.
func importsByName(s *scope, name string) bool {
	for ; !slices.ContainsFunc(s.names[name], func(sym *symbol) bool { return sym.kind == importKind }); s = s.parent {
		if s.isModule() {
			return false
		}
	}
	return true
}

// requalify rewrites the path before a use of the moved item. It reports false if there is no such path.
func (rs *rust) requalify(r *relocation, n *node, provided map[*scope]bool) bool {
	use, user := n.up("use_declaration"), n.scope().module()
	before, start := n.sibling(-2), n.start
	var through value
	switch {
	case n.sibling(-1).is("::") && use == nil:
		through, start = rs.typeOf(before), before.start
		for first := before; n.parent.is("token_tree", "token_repetition") && first.sibling(-1).is("::"); first = first.sibling(-2) {
			start = first.sibling(-2).start
		}
	case n.sibling(-1).is("::") && before != nil:
		through, start = rs.valueOf(rs.usePath(lastSegment(before), typeSpace)), before.start
	case use != nil && usePrefix(n) != nil:
		through = rs.valueOf(rs.usePath(lastSegment(usePrefix(n)), typeSpace))
	default:
		return false
	}
	module := r.from.top
	if through.sym != nil {
		module = rs.contents(through.sym)
	}
	if r.moves(n) {
		if user = r.to.top; before.is("self") {
			return true
		}
	}
	if module != r.from.top && (provided[module] || importsByName(module, n.text())) && user != r.to.top {
		return true // a re-export, which is repaired where it stands
	}
	path := rs.reach(r.plan, r.to.top, user)
	if strings.HasPrefix(n.file.text[start:], "$crate") {
		path = "$" + path
	}
	branch := n
	for use != nil && !branch.parent.is("use_list", "use_declaration") {
		branch = branch.parent
	}
	switch {
	case use != nil && user == r.to.top && !r.moves(n) && branch.end == n.end:
		r.drop(branch)
	case use != nil && branch.parent.is("use_list"):
		r.drop(branch)
		addUse(r.plan, anchorAfter(use), conditions(use)+strings.TrimLeft(visibility(use)+" ", " "), path+"::"+n.file.text[n.start:branch.end])
	default:
		r.replace(n.file, span{start, n.start}, path+"::")
	}
	rs.dropIfOnlyFor(r, before)
	return true
}

// dropIfOnlyFor drops the import of a module that was only used to reach the moved item.
func (rs *rust) dropIfOnlyFor(r *relocation, qualifier *node) {
	if !qualifier.is("identifier") {
		return
	}
	binding := qualifier.scope().module().get(qualifier.text(), typeSpace)
	if binding == nil || binding.kind != importKind || binding.decl.up("use_declaration") == nil || visibility(itemOf(binding.decl)) != "" || hasWord(qualifier.file.text, "mod") {
		return
	}
	if !slices.ContainsFunc(qualifier.file.names[qualifier.text()], func(n *node) bool { return n.declares != binding && n.sibling(2).text() != r.sym.name }) {
		for _, entry := range useEntries(binding) {
			r.drop(entry)
		}
	}
}
