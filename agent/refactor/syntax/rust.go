package syntax

import (
	"slices"
	"strings"
)

type rust struct {
	*project
	crates    map[string]string // the root file of each library, by the name that code uses
	declaring map[*file]*symbol // the "mod x;" of each file; nil for the root of a crate
}

func (rs *rust) bind(n *node) {
	if !n.named {
		return
	}
	name := n.child("name")
	switch n.kind {
	case "function_item", "function_signature_item":
		rs.declareItem(n, functionKind, valueSpace).typed = n.child("return_type")
		open(n)
	case "const_item", "static_item":
		if name.text() != "_" {
			rs.declareItem(n, constantKind, valueSpace).typed = n.child("type")
		}
	case "type_item", "associated_type":
		rs.declareItem(n, aliasKind, typeSpace).typed = n.child("type")
		open(n)
	case "struct_item", "union_item", "enum_item":
		in := typeSpace
		if n.is("struct_item") && !n.child("body").is("field_declaration_list") {
			in |= valueSpace
		}
		rs.declareItem(n, typeKind, in).body()
		open(n)
	case "trait_item":
		sym := rs.declareItem(n, interfaceKind, typeSpace)
		sym.body()
		rs.extend(sym, n.child("bounds").items()...)
		open(n)
	case "impl_item":
		sym := nameless(n, implKind)
		sym.typed = n.child("type")
		rs.extend(sym, n.child("trait"))
		open(n)
	case "enum_variant":
		if enum := declaredBy(n.up("enum_item")); enum != nil {
			enum.body().declare(name, n, variantKind, valueSpace|typeSpace, 0).body()
		}
	case "field_declaration":
		if owner := declaredBy(n.parent.parent); owner != nil {
			owner.body().declare(name, n, variableKind, fieldSpace, 0).typed = n.child("type")
		}
	case "mod_item":
		if sym := rs.declareItem(n, moduleKind, typeSpace); n.child("body") != nil {
			n.child("body").opens = sym.body()
		}
	case "macro_definition":
		n.scope().declare(name, n, macroKind, macroSpace, 0)
	case "type_parameter":
		rs.extend(n.scope().declare(name, n, genericKind, typeSpace, 0), n.child("bounds").items()...)
	case "where_predicate":
		if generic := n.scope().get(n.child("left").text(), typeSpace); generic != nil && generic.kind == genericKind {
			rs.extend(generic, n.child("bounds").items()...)
		}
	case "const_parameter":
		n.scope().declare(name, n, constantKind, valueSpace|typeSpace, 0)
	case "use_declaration":
		rs.bindUse(n.child("argument"))
	case "extern_crate_declaration":
		rs.bindExternCrate(n)
	case "macro_invocation":
		rs.bindMacro(n)
	case "string_literal", "raw_string_literal":
		rs.bindString(n)
	case "shorthand_field_initializer":
		name := n.item(-1)
		name.split(func(space) value { return rs.member(rs.typeOf(n.parent.parent.child("name")), name.text(), fieldSpace) })
	default:
		rs.bindLocals(n)
	}
}

// declareItem declares an item in its module or block, or in its impl block or trait.
func (rs *rust) declareItem(n *node, k kind, in space) *symbol {
	if holder := n.parent.parent; n.parent.is("declaration_list") && holder.is("impl_item", "trait_item") && declaredBy(holder) != nil {
		if k != aliasKind {
			in = methodSpace
		}
		return declaredBy(holder).body().declare(n.child("name"), n, k, in, 0)
	}
	return n.scope().declare(n.child("name"), n, k, in, 0)
}

func (rs *rust) bindLocals(n *node) {
	pattern, init := n.child("pattern"), n.child("value")
	declared := func() value {
		if typed := n.child("type"); typed != nil {
			return rs.typeOf(typed).instantiated()
		}
		return rs.typeOf(init)
	}
	switch n.kind {
	case "block":
		open(n)
	case "let_declaration":
		rs.bindPattern(pattern, n.scope(), n.end, declared)
	case "parameter":
		if n.parent.parent.is("function_type") {
			open(n)
		}
		rs.bindPattern(pattern, n.scope(), n.parent.end, declared)
	case "closure_expression":
		for _, parameter := range n.child("parameters").items() {
			if open(n); !parameter.is("parameter") {
				rs.bindPattern(parameter, n.opens, parameter.parent.end, func() value { return rs.passed(n) })
			}
		}
		open(n)
	case "for_expression":
		if init != nil {
			rs.bindPattern(pattern, open(n), init.end, func() value { return rs.typeOf(init).element() })
		}
	case "if_expression", "while_expression":
		// What "if let" binds is not in scope after "else".
		if otherwise := n.child("alternative"); otherwise != nil {
			otherwise.opens = n.scope()
		}
		open(n)
	case "let_condition":
		rs.bindPattern(pattern, n.scope(), n.end, declared)
	case "match_arm":
		if inner := pattern.item(0); inner != nil && inner.field != "condition" {
			rs.bindPattern(inner, open(n), inner.end, rs.lazily(n.parent.parent.child("value")))
		}
	}
}

// bindPattern declares the names in a pattern, which are visible from an offset on.
func (rs *rust) bindPattern(pattern *node, s *scope, from int, received func() value) {
	if pattern == nil {
		return
	}
	parts := pattern.filter(func(k *node) bool { return k.named && k.field != "type" })
	switch pattern.kind {
	case "identifier", "shorthand_field_identifier":
		// A "let" under #[cfg] hides an earlier variable only in some builds, so the two keep one name.
		if earlier := s.visible(pattern.text(), valueSpace, from); earlier != nil && earlier.kind == variableKind && conditions(pattern.up("let_declaration")) != "" {
			from = earlier.from
		}
		sym := s.declare(pattern, pattern, variableKind, valueSpace, from)
		sym.values = append(sym.values, received)
		// A name in a pattern binds nothing if a constant or a variant has it.
		pattern.link = func(space) value {
			v := rs.find(pattern, sym.name, valueSpace, false)
			if v.sym != nil && v.sym.kind != functionKind || v.sym == nil && isCapitalised(sym.name) && (v.vendor || sym.name == "None" || pattern.up("match_pattern") != nil) {
				return v
			}
			return found(sym)
		}
	case "field_pattern":
		name, inner := pattern.child("name"), pattern.child("pattern")
		key := name
		if inner == nil && name != nil {
			key, inner = name.split(nil), name
		}
		if key != nil {
			key.link = func(space) value { return rs.member(rs.typeOf(pattern.parent.child("type")), name.text(), fieldSpace) }
		}
		rs.bindPattern(inner, s, from, func() value { return rs.valueOf(rs.meaning(key)) })
	case "tuple_struct_pattern":
		for i, part := range parts {
			rs.bindPattern(part, s, from, func() value {
				if v := received(); oneOf(pattern.child("type").text(), "Some Ok") && v.state == outside {
					return nth(v.args, 0)
				}
				return rs.positional(rs.typeOf(pattern.child("type")), i, pattern.has("remaining_field_pattern"))
			})
		}
	case "tuple_pattern", "slice_pattern":
		for _, part := range parts {
			rs.bindPattern(part, s, from, func() value { return received().opaque() })
		}
	case "ref_pattern", "mut_pattern", "reference_pattern", "or_pattern", "captured_pattern", "struct_pattern":
		for _, part := range parts {
			rs.bindPattern(part, s, from, received)
		}
	}
}

func (rs *rust) lookup(at *node, name string, in space) value { return rs.find(at, name, in, true) }

func (rs *rust) find(at *node, name string, in space, locals bool) value {
	s := at.scope()
	for ; ; s = s.parent {
		if sym := s.visible(name, in, at.start); sym != nil && sym.from > 0 && locals {
			return rs.meaning(sym.names[0])
		}
		if v := rs.inScope(s, name, in, map[*scope]bool{}); v.decided() {
			return v
		}
		if s.isModule() {
			break
		}
		locals = locals && !s.node.is("function_item")
	}
	switch {
	case in == macroSpace:
		return rs.macro(at, name)
	case in&typeSpace != 0 && rs.library(name) != nil:
		return found(rs.library(name).top.owner)
	case at.up("use_declaration") != nil && in&typeSpace != 0:
		// Before the 2018 edition, imports start at the crate's root.
		if v := rs.inScope(rs.crateOf(s), name, in, map[*scope]bool{}); v.sym != nil {
			return v
		}
	}
	return value{state: outside, name: name, vendor: !isCapitalised(name) && !oneOf(name, "std core alloc str char u8 u16 u32 u64 usize i32 i64 f32 f64 drop")}
}

// macro finds a macro_rules, whose scope is the rest of the crate's text.
func (rs *rust) macro(at *node, name string) value {
	var macros []*symbol
	for _, n := range rs.occurrences(name) {
		if sym := n.declares; sym != nil && sym.kind == macroKind && !sym.isLocal() && !slices.Contains(macros, sym) {
			if sym.file() == at.file {
				return found(sym)
			}
			if strings.Contains(attributesOf(sym.decl), "macro_export") || rs.crateOf(sym.scope) == rs.crateOf(at.scope()) {
				macros = append(macros, sym)
			}
		}
	}
	switch len(macros) {
	case 0:
		return value{state: outside, name: name}
	case 1:
		return found(macros[0])
	}
	return value{state: loose}
}

func attributesOf(item *node) string { return item.file.text[extent(item).start:item.start] }

func (rs *rust) resolve(n *node) value {
	parent, name := n.parent, n.text()
	switch {
	case parent.is("lifetime", "label"), parent.is("attribute"), n.up("token_tree_pattern") != nil:
		return value{state: outside}
	case parent.is("token_tree", "token_repetition"):
		return rs.token(n)
	case n.up("use_declaration") != nil:
		return rs.usePath(n, rs.spaceOf(n))
	case n.plays("field", "field_expression"):
		in := fieldSpace
		if parent.plays("function", "call_expression", "generic_function") {
			in = methodSpace
		}
		return rs.member(rs.typeOf(parent.child("value")), name, in)
	case n.plays("field", "field_initializer"):
		return rs.member(rs.typeOf(parent.parent.parent.child("name")), name, fieldSpace)
	case n.plays("name", "type_binding"):
		return rs.member(rs.typeOf(n.up("generic_type")), name, typeSpace)
	case n.plays("name", "scoped_identifier", "scoped_type_identifier"):
		if parent.child("path") == nil {
			return rs.lookup(n.file.root, name, typeSpace)
		}
		return rs.associated(rs.typeOf(parent.child("path")), name, rs.spaceOf(n))
	case name == "Self":
		return rs.self(n)
	}
	v := rs.lookup(n, name, rs.spaceOf(n))
	if v.sym == nil && rs.takesNames(parent.parent) {
		return value{state: loose}
	}
	return v
}

// spaceOf tells from its place what sort of thing a name, or the path that ends in it, is.
func (rs *rust) spaceOf(n *node) space {
	whole := n
	if n.plays("name", "scoped_identifier", "scoped_type_identifier") {
		whole = n.parent
	}
	switch {
	case whole.field == "macro":
		return macroSpace
	case whole.parent.is("type_arguments"):
		return typeSpace | valueSpace
	case n.is("type_identifier"), whole.field == "path" && !whole.parent.is("use_as_clause"), whole.parent.is("use_wildcard", "visibility_modifier"):
		return typeSpace
	case whole.parent.is("use_list", "use_declaration", "use_as_clause"):
		return anySpace
	case isCapitalised(n.text()) && n.up("macro_invocation") != nil:
		// A macro may take as a type what reads as an expression.
		return typeSpace | valueSpace
	}
	return valueSpace
}

func (rs *rust) kin(a, b *symbol) kinship {
	// Several crates may declare one file as their module.
	if a.kind == moduleKind && b.kind == moduleKind && rs.contents(a) == rs.contents(b) {
		return same
	}
	first, second := a.owner(), b.owner()
	// Two inherent impl blocks give a type the same method only under different conditions.
	if first != nil && second != nil && first.kind == implKind && second.kind == implKind && len(first.bases)+len(second.bases) == 0 {
		if t := rs.typeOwning(a); t != nil && t == rs.typeOwning(b) {
			return same
		}
	}
	// So do the files that one "mod x;" stands for under different conditions.
	if a.scope == a.file().top && b.scope == b.file().top && a.file() != b.file() {
		if module := rs.declaration(a.file()); module != nil && module == rs.declaration(b.file()) {
			return same
		}
	}
	return unrelated
}

func (rs *rust) pinned(sym *symbol) string {
	attributes := attributesOf(sym.decl)
	switch owner := sym.owner(); {
	case sym.kind == moduleKind && sym.members == nil && len(rs.modulePaths(sym)) == 0:
		return "its file is not in the project"
	case sym.name == "main" && sym.kind == functionKind && sym.scope == sym.file().top && rs.declaration(sym.file()) == nil:
		return "it is the entry point of the program"
	case sym.decl.parent.parent.is("foreign_mod_item"), strings.Contains(attributes, "no_mangle"):
		return "it is linked by name"
	case owner != nil && owner.kind == implKind && len(owner.bases) > 0 && owner.bases[0]().sym == nil:
		return "it belongs to a trait from outside the project"
	case owner != nil && owner.kind != implKind && sym.kind != functionKind:
		derives := attributesOf(sym.decl.up("struct_item", "enum_item", "union_item", "trait_item"))
		if strings.Contains(derives, "#[error(") || strings.Contains(attributesOf(sym.decl.parent.parent), "#[error(") && sym.kind == variableKind {
			if hasWord(attributesOf(sym.decl.parent.parent), sym.name) || sym.name == "source" {
				return "an attribute uses it by name"
			}
		}
	}
	return ""
}
