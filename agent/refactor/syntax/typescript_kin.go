package syntax

import "slices"

func (ts *typescript) kin(a, b *symbol) kinship {
	first, second := a.owner(), b.owner()
	switch {
	case first == nil || second == nil:
		if first == second && isGlobal(a) && isGlobal(b) {
			return same
		}
		return unrelated
	case a.space&fieldSpace == 0 || isPrivate(a) || isPrivate(b):
		return unrelated
	case first.kind == typeKind && second.kind == typeKind && !ts.isMadeAs(first, second) && !ts.isMadeAs(second, first):
		return unrelated
	case ts.mayPass(first, second) || ts.mayPass(second, first):
		return lookalike
	}
	return unrelated
}

// isMadeAs reports whether one class is constructed where another is expected.
func (ts *typescript) isMadeAs(given, wanted *symbol) bool {
	return given.name != "" && slices.ContainsFunc(ts.occurrences(given.name), func(n *node) bool {
		return n.plays("constructor", "new_expression") && ts.expected(n.parent).sym == wanted
	})
}

func isPrivate(member *symbol) bool {
	return oneOf(member.decl.first("accessibility_modifier").text(), "private protected")
}

// mayPass reports whether a value of one type could be used as another, as types are compared by their members.
func (ts *typescript) mayPass(given, wanted *symbol) bool {
	// Two objects of no declared type may be of one, whatever their strings.
	if (given.kind != literalKind || wanted.kind != literalKind || given.bases[0]().sym != nil) && ts.hasOtherTag(wanted, given) {
		return false
	}
	if given.kind == literalKind {
		if v := given.bases[0](); v.sym != nil && v.sym.kind != genericKind && len(v.sym.bases) == 0 && v.sym.members != nil && v.sym != wanted {
			// It has a type of its own, which is compared in its place.
			return false
		}
		// An object may stand for a part of a type, or be spread into one.
		if given.decl.has("spread_element") || ts.covers(wanted, given, false) {
			return true
		}
	}
	return ts.covers(given, wanted, true)
}

// hasOtherTag reports whether two types fix one member to different strings, as in {kind: "circle"}.
func (ts *typescript) hasOtherTag(t, other *symbol) bool {
	for name, members := range other.members.names {
		if a, b := tagOf(members[0]), tagOf(ts.inherited(found(t), name, fieldSpace).sym); a != nil && b != nil && specifier(a) != specifier(b) {
			return true
		}
	}
	return false
}

// tagOf returns the one string that a member can be, or nil.
func tagOf(member *symbol) *node {
	switch {
	case member == nil:
		return nil
	case member.typed.item(0).is("literal_type"):
		return member.typed.item(0).first("string")
	case member.decl.is("pair") && member.decl.child("value").is("string"):
		return member.decl.child("value")
	}
	return nil
}

// covers reports whether a type has all the members of another.
func (ts *typescript) covers(t, other *symbol, requiredOnly bool) bool {
	for name, members := range other.members.names {
		if spared := requiredOnly && members[0].decl.has("?"); !spared && ts.inherited(found(t), name, memberSpace).sym == nil {
			return false
		}
	}
	return true
}

func (ts *typescript) pinned(sym *symbol) string {
	owner := sym.owner()
	switch {
	case owner == nil && sym.scope.node.parent.is("ambient_declaration"):
		return "it describes something that is declared elsewhere"
	case owner == nil || sym.space&fieldSpace == 0:
		return ""
	case oneOf(sym.name, "constructor toString toJSON valueOf then prototype"):
		return "JavaScript gives this name a meaning"
	case augmentedModule(sym.decl) != nil:
		return "it describes something that is declared elsewhere"
	case ts.derivedName(sym) != nil:
		return "a mapped type may make the name at " + ts.derivedName(sym).where() + " out of it"
	case owner.kind == literalKind:
		leaves := !owner.decl.parent.is("variable_declarator", "as_expression", "export_statement") || ts.isStandard(sym.name)
		if f := ts.family(sym); leaves && !slices.ContainsFunc(slices.Concat(f.members, f.rivals), func(m *symbol) bool { return m.owner().kind != literalKind }) {
			return "the object has no declared type, and its keys may matter where it goes"
		}
		return ""
	case owner.kind == interfaceKind && ts.mimicsLibrary(sym):
		return "its type may describe one of the standard library's"
	case owner.decl.is("enum_declaration"):
		return ""
	}
	return ts.overridesLibrary(sym, sym.decl.has("override_modifier"))
}

// mimicsLibrary reports whether a method stands in an interface that a Map, say, may satisfy.
func (ts *typescript) mimicsLibrary(sym *symbol) bool {
	for name := range sym.scope.names {
		if !ts.isStandard(name) {
			return false
		}
	}
	return (sym.kind == functionKind || sym.typed.item(0).is("function_type")) && len(ts.family(sym).members) == 1
}

// suspects takes in the exports of modules that are reached in ways that were not followed.
func (ts *typescript) suspects(n *node, m value, sym *symbol) (suspect, judged bool) {
	if m.space == keywordSpace {
		return sym.owner() != nil && slices.ContainsFunc(ts.family(sym).members, func(member *symbol) bool { return ts.isKeyed(member, n.file) }), true
	}
	if sym.owner() != nil || m.state == loose || sym.scope != sym.file().top || n.parent.is("ERROR") {
		return false, false
	}
	return m.state == untyped && !ts.isStandard(sym.name) && sym.file().exports.get(sym.name, anySpace) != nil &&
		!slices.ContainsFunc(ts.declared(sym.name), func(s *symbol) bool { return s.owner() != nil }), true
}
