package syntax

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func (rs *rust) repair(r *relocation) error {
	crate := rs.crateOf(r.from.top)
	if r.whole {
		switch {
		case r.sym.kind == moduleKind:
			return fmt.Errorf("%s is a module; move its file instead", r.sym.name)
		case r.sym.name == "main" && r.from.top == crate, r.sym.decl.up("foreign_mod_item", "macro_invocation") != nil:
			return fmt.Errorf("%s: %s cannot leave its place", r.sym.names[0].where(), r.sym.name)
		}
		// A type takes its impl blocks along.
		for _, impl := range r.from.types {
			if impl.kind == implKind && impl.decl.parent == r.from.root && r.sym.kind == typeKind && rs.typeOf(impl.typed).sym == r.sym && hasWord(impl.typed.text(), r.sym.name) {
				r.statements = inOrder(append(r.statements, impl.decl))
			}
		}
	}
	if err := rs.attach(r, r.to, crate); err != nil {
		return err
	}
	if module := rs.macroAround(r.from.top); module != nil && !rs.within(r.to.top, rs.contents(module)) {
		return fmt.Errorf("%s: a macro declares the module %s, perhaps only in some builds; name a file within that module", module.names[0].where(), module.name)
	}
	if r.to.created && r.from.top != crate {
		for _, n := range r.from.root.items() {
			if n.is("inner_attribute_item") && !strings.HasPrefix(n.text(), "#![doc") {
				r.insert(r.to, 0, n.text()+"\n")
			}
		}
	}
	if err := rs.carry(r); err != nil {
		return err
	}
	rs.exposeToTarget(r)
	if r.whole {
		rs.exposeToSource(r)
		rs.shield(r.plan, r.sym, r.to.top)
		return rs.redirect(r)
	}
	return nil
}

// macroNeeds adds the names in the bodies of the macros that are called, which are looked up where they are called.
func (rs *rust) macroNeeds(r *relocation, needs []*need) []*need {
	for i := 0; i < len(needs); i++ {
		macro := needs[i].meaning.sym
		if macro == nil || macro.kind != macroKind {
			continue
		}
		for _, n := range macro.file().identifiers() {
			name := n.text()
			if macro.decl.holds(n) && !n.sibling(-1).is(".", "::") && name != r.sym.name && !slices.ContainsFunc(needs, func(old *need) bool { return old.name == name }) {
				in := valueSpace | typeSpace
				if n.sibling(1).is("!") {
					in = macroSpace
				}
				needs = append(needs, &need{name: name, uses: []*node{n}, binding: r.from.top.get(name, anySpace), meaning: rs.lookup(r.from.root, name, in)})
			}
		}
	}
	return needs
}

// carry imports into the target what the moved code uses, and drops the imports that the source has no more use for.
func (rs *rust) carry(r *relocation) error {
	if r.sym.kind == macroKind {
		return nil
	}
	source, at, guard := r.from.top, useAnchor(r.to.top), ""
	if len(r.statements) == 1 {
		guard = conditions(r.statements[0])
	}
	needs := rs.macroNeeds(r, r.needs())
	moved, staying := callsIn(r.from, r.moves), callsIn(r.from, func(n *node) bool { return !r.moves(n) })
	uncertain := map[*symbol]bool{}
	for _, n := range r.from.identifiers() {
		sym := n.declares
		if sym == nil || sym.scope != source || r.moves(n) || slices.ContainsFunc(needs, func(old *need) bool { return old.name == sym.name }) {
			continue
		}
		if needed, perhaps := rs.traitUse(sym, moved); needed || perhaps || sym.name == "_" && len(moved) > 0 {
			needs, uncertain[sym] = append(needs, &need{name: sym.name, binding: sym, meaning: rs.follow(sym, typeSpace)}), !needed
		}
	}
	for _, n := range needs {
		if n.binding != nil && n.binding.kind != importKind && len(n.uses) > 0 && n.meaning.sym == nil && !n.uses[0].parent.is("token_tree") && len(source.names[n.name]) == 1 {
			continue // the name is used in another namespace
		}
		present, err := r.present(n)
		if err != nil && n.name != "_" {
			return err
		}
		if token := rs.declaredByMacro(r.from, n.name); token != nil && n.binding == nil && !r.moves(token) && r.to.top.get(n.name, anySpace) == nil {
			if !rs.within(r.to.top, source) && token.sibling(-2).text() != "pub" && token.sibling(-3).text() != "pub" {
				return fmt.Errorf("%s: %s uses %s, which a macro declares and may keep private; name a file below %s", token.where(), r.sym.name, n.name, r.from.name)
			}
			addUse(r.plan, at, guard, rs.reach(r.plan, source, r.to.top)+"::"+n.name)
		}
		for _, binding := range source.names[n.name] {
			lead := guard
			if uncertain[binding] {
				lead += "#[allow(unused_imports)]\n"
			}
			if binding.kind != importKind || binding.decl.is("extern_crate_declaration") {
				if binding.kind == macroKind && !rs.share(r, binding) || present || binding.kind == importKind && source == rs.crateOf(source) && !binding.renamed && rs.isModern(r.from) {
					continue
				}
				rs.expose(r.plan, binding, r.to.top)
				if own := conditionsOf(binding); own != guard {
					lead += own
				}
				addUse(r.plan, at, lead, rs.reach(r.plan, source, r.to.top)+"::"+n.name)
				present = true
				continue
			}
			stays, perhaps := rs.traitUse(binding, staying)
			for _, entry := range useEntries(binding) {
				if !present {
					rs.copyUse(r, entry, lead)
				}
				if use := itemOf(entry); !stays && !perhaps && !uncertain[binding] && visibility(use) == "" && !rs.stillNamed(r, n.name) {
					r.drop(entry)
				}
			}
		}
	}
	for _, glob := range source.globs {
		from := rs.globbed(glob)
		supplies := slices.ContainsFunc(needs, func(n *need) bool {
			return n.binding == nil && from.sym != nil && rs.inScope(rs.contents(from.sym), n.name, anySpace, map[*scope]bool{source: true}).decided()
		})
		if from.sym != nil && rs.contents(from.sym) == r.to.top {
			continue
		} else if supplies {
			rs.copyUse(r, glob, guard)
		} else if from.sym == nil || from.isModule() && rs.mayHoldTraits(rs.contents(from.sym), moved) {
			rs.copyUse(r, glob, guard+"#[allow(unused_imports)]\n")
		}
	}
	return nil
}

func (rs *rust) mayHoldTraits(module *scope, calls []*node) bool {
	if module == nil {
		return true
	}
	for _, symbols := range module.names {
		if needed, perhaps := rs.traitUse(symbols[0], calls); needed || perhaps {
			return true
		}
	}
	return len(module.globs) > 0 && len(calls) > 0
}

// isModern reports whether a file's crate is of the 2018 edition or later.
func (rs *rust) isModern(f *file) bool {
	for folder := filepath.Dir(f.path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if manifest := filepath.Join(folder, "Cargo.toml"); slices.Contains(rs.all, manifest) {
			return strings.Contains(rs.read(manifest), "edition") && !strings.Contains(rs.read(manifest), `"2015"`)
		}
	}
	return true
}

// useEntries returns the entries of use declarations that bind an imported name.
func useEntries(binding *symbol) (entries []*node) {
	for _, name := range binding.names {
		entry := name
		if name.field == "name" || name.field == "alias" {
			entry = name.parent
		}
		if entry.plays("path", "scoped_use_list") {
			entry = entry.parent.child("list").first("self")
		}
		if entry != nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

// share lets other modules import a macro of the source, and reports whether the target has to.
func (rs *rust) share(r *relocation, macro *symbol) bool {
	if rs.super(r.to.top) == r.from.top && rs.declaration(r.to).decl == nil {
		return false // the new module is declared below the macro
	}
	if !slices.ContainsFunc(r.from.top.names[macro.name], func(sym *symbol) bool { return sym.kind == importKind }) {
		r.insert(r.from, macro.decl.end, "\n"+conditionsOf(macro)+"pub(crate) use "+macro.name+";")
	}
	return true
}

// stillNamed reports whether the source or a module below it still mentions an imported name.
func (rs *rust) stillNamed(r *relocation, name string) bool {
	return slices.ContainsFunc(rs.occurrences(name), func(n *node) bool {
		if n.file == r.from {
			return !r.moves(n) && n.declares.scopeOf() != r.from.top && (rs.isFree(n) || n.up("use_declaration", "token_tree") != nil || n.sibling(-2).is("super", "self"))
		}
		return rs.within(n.file.top, r.from.top) && (len(n.file.top.globs) > 0 || n.up("use_declaration") != nil || n.sibling(-1).is("::")) && n.file != r.to ||
			n.up("macro_definition") != nil && hasWord(r.from.text, n.up("macro_definition").child("name").text())
	})
}

func (s *symbol) scopeOf() *scope {
	if s == nil {
		return nil
	}
	return s.scope
}

// copyUse repeats an entry of one of the source's use declarations in the target.
func (rs *rust) copyUse(r *relocation, entry *node, lead string) {
	segments := usePathOf(entry)
	texts := segmentTexts(segments)
	if len(segments) == 0 {
		return
	}
	for i, segment := range segments {
		v := rs.usePath(segment, typeSpace)
		if i == len(segments)-1 && !entry.is("use_wildcard") {
			v = rs.usePath(segment, anySpace)
		}
		switch {
		case v.sym == r.sym && r.whole:
			texts = append([]string{"self"}, segmentTexts(segments[i:])...)
		case segment.is("self", "super") && v.sym != nil:
			texts = append([]string{rs.reach(r.plan, v.sym.members, r.to.top)}, segmentTexts(segments[i+1:])...)
		case i == 0 && segment.is("identifier") && r.from.top.get(segment.text(), typeSpace) != nil && !r.from.top.get(segment.text(), typeSpace).decl.is("extern_crate_declaration") && len(segments) > 1,
			i == 0 && entry.is("use_wildcard") && r.from.top.get(segment.text(), typeSpace) != nil:
			rs.expose(r.plan, r.from.top.get(segment.text(), typeSpace), r.to.top)
			texts = append([]string{rs.reach(r.plan, r.from.top, r.to.top)}, texts...)
		default:
			rs.expose(r.plan, v.sym, r.to.top)
		}
	}
	path := strings.Join(texts, "::")
	if entry.is("use_wildcard") {
		path += "::*"
		if slices.ContainsFunc(r.to.top.globs, func(glob *node) bool { return strings.Join(segmentTexts(usePathOf(glob)), "::")+"::*" == path }) {
			return
		}
	} else if alias := entry.child("alias"); alias != nil {
		path += " as " + alias.text()
	}
	if own := conditions(itemOf(entry)); !strings.Contains(lead, own) {
		lead += own
	}
	addUse(r.plan, useAnchor(r.to.top), lead, path)
}

// exposeToTarget opens what the moved code reaches into, and spells out its relative paths.
func (rs *rust) exposeToTarget(r *relocation) {
	positional := false
	for _, statement := range r.statements {
		statement.walk(func(n *node) {
			positional = positional || n.is("integer_literal") && n.sibling(-1).is(".")
			if !n.is("self", "super") || n.scope().module() != r.from.top || n.parent.is("visibility_modifier") || n.sibling(-1).is("::") || !n.sibling(1).is("::") {
				return
			}
			for n.parent.is("scoped_identifier") && n.parent.child("name").is("super") {
				n = n.parent
			}
			if module := rs.typeOf(n).sym; module != nil && (n.sibling(2).text() != r.sym.name || module.members != r.from.top) {
				r.rewrite(n, rs.reach(r.plan, module.members, r.to.top))
			}
		})
	}
	for _, n := range r.from.identifiers() {
		if !r.moves(n) {
			continue
		}
		m := rs.meaning(n)
		symbols := rs.twins(m.sym)
		if !m.decided() {
			symbols = slices.DeleteFunc(rs.declared(n.text()), func(sym *symbol) bool { return !mayMean(m, sym) || !rs.within(r.from.top, sym.scope.module()) })
		}
		if n.text() == "Self" && m.sym != nil || n.parent.is("struct_expression") {
			symbols = append(symbols, rs.typeOf(n).sym)
		}
		for _, sym := range symbols {
			if sym == nil || len(sym.names) == 0 || r.moves(sym.names[0]) {
				continue
			}
			rs.expose(r.plan, sym, r.to.top)
			if sym.kind == typeKind && !rs.within(r.to.top, sym.scope.module()) && rs.within(r.from.top, sym.scope.module()) {
				if n.is("identifier") && n.field != "path" {
					rs.widenPositions(r.plan, sym.decl)
				}
				if n.parent.child("body").has("base_field_initializer") {
					rs.widenFields(r.plan, sym.decl)
				}
			}
		}
	}
	if positional && !rs.within(r.to.top, r.from.top) {
		for _, item := range r.from.root.items() {
			if !r.moves(item) {
				rs.widenPositions(r.plan, item)
			}
		}
	}
}

// twins returns a symbol and, for an inherent method, those of its name in the type's other impl blocks, which a call may mean as well.
func (rs *rust) twins(sym *symbol) []*symbol {
	if sym != nil && sym.owner() != nil && sym.owner().kind == implKind && len(sym.owner().bases) == 0 {
		return rs.family(sym).members
	}
	return []*symbol{sym}
}

func (rs *rust) widenFields(p *plan, item *node) {
	for _, field := range item.child("body").items() {
		if field.is("field_declaration") {
			rs.widen(p, field)
		}
	}
}

// exposeToSource opens those parts of the moved code that the rest of the crate reaches into.
func (rs *rust) exposeToSource(r *relocation) {
	used := false
	for _, n := range r.from.identifiers() {
		sym := n.declares
		if sym == nil || !r.moves(n) || sym.isLocal() {
			continue
		}
		twins := rs.twins(sym)
		users := slices.DeleteFunc(rs.occurrences(sym.name), func(use *node) bool {
			m := rs.meaning(use)
			return r.moves(use) || !slices.Contains(twins, m.sym) && (m.decided() || !mayMean(m, sym)) || rs.within(use.scope(), r.to.top) && use.file == r.to
		})
		if len(users) > 0 || sym.kind == interfaceKind || sym.kind == typeKind && len(r.remaining(sym.name)) > 0 || !oneOf(visibility(n.parent), "pub pub(crate)") && visibility(n.parent) != "" {
			rs.widen(r.plan, n.parent)
		}
		used = used || len(users) > 0
		if slices.ContainsFunc(users, func(use *node) bool { return use.parent.child("body").has("base_field_initializer") }) {
			rs.widenFields(r.plan, n.parent)
		}
	}
	if used {
		for _, statement := range r.statements {
			rs.widenPositions(r.plan, statement)
		}
	}
}
