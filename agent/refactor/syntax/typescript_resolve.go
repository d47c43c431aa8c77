package syntax

import (
	"slices"
	"strings"
)

func (ts *typescript) lookup(at *node, name string, in space) value {
	for s := at.scope(); s != nil; s = s.parent {
		if sym := s.get(name, in); sym != nil {
			return ts.follow(sym, in)
		}
	}
	// Scripts, and "declare global", share one scope.
	for _, f := range ts.mentioning(name) {
		for _, n := range f.names[name] {
			sym := n.declares
			if sym != nil && sym.space&in != 0 && sym.kind != importKind && isGlobal(sym) {
				return found(sym)
			}
		}
	}
	return value{state: outside, name: name}
}

func isGlobal(sym *symbol) bool {
	f := sym.file()
	return sym.scope == f.top && !isModuleFile(f) || sym.scope.node.parent.is("ambient_declaration") && sym.scope.node.parent.has("global")
}

func isModuleFile(f *file) bool {
	return f.exports != nil || f.root.has("import_statement", "export_statement") || len(f.names["require"]) > 0
}

func (ts *typescript) resolve(n *node) value {
	parent := n.parent
	switch {
	case n.is("statement_identifier"), parent.is("required_parameter", "optional_parameter") && n.field == "name":
		return value{state: outside}
	case n.plays("property", "member_expression", "nested_identifier"), n.plays("name", "nested_type_identifier"):
		return ts.narrowed(n, ts.member(ts.typeOf(n.receiver()), n.text(), keySpace(n)), testedByInstanceof)
	case parent.is("jsx_attribute"):
		return ts.member(ts.parameterOf(ts.typeOf(parent.parent.child("name")), 0), n.text(), fieldSpace)
	case n.is("private_property_identifier"):
		return ts.member(ts.this(n), n.text(), methodSpace)
	case n.is("property_identifier"):
		return value{state: unsure}
	case n.plays("name", "jsx_opening_element", "jsx_closing_element", "jsx_self_closing_element") && n.text()[0] >= 'a' && n.text()[0] <= 'z':
		return value{state: outside, instance: true}
	case n.is("type_identifier"):
		return ts.lookup(n, n.text(), typeSpace)
	case parent.is("export_specifier", "export_statement", "nested_type_identifier", "nested_identifier"):
		return ts.lookup(n, n.text(), valueSpace|typeSpace)
	}
	return ts.lookup(n, n.text(), valueSpace)
}

func (ts *typescript) member(of value, name string, in space) value {
	switch {
	case of.isModule():
		return ts.exported(of.sym.file(), name, map[*file]bool{})
	case of.sym != nil && of.sym.kind == unionKind:
		return ts.unionMember(of, name, in)
	case of.sym != nil && name == "prototype":
		return of
	case of.state == outside && oneOf(of.name, "window globalThis self"):
		return ts.lookup(nil, name, valueSpace)
	case of.sym != nil && slices.ContainsFunc(of.sym.names, func(name *node) bool { return name.up("internal_module", "module").child("name").holds(name) }):
		in = anySpace
	}
	return ts.inherited(of, name, in)
}

// reflected resolves a string that may name a property. One that stands where no key is expected is left to [typescript.isKeyed].
func (ts *typescript) reflected(str *node, name string) value {
	parent, plain := str.parent, value{state: unsure, space: keywordSpace}
	switch {
	case str.plays("index", "subscript_expression"), parent.is("literal_type") && parent.parent.is("lookup_type"):
		of := parent.child("object")
		if of == nil {
			of = parent.parent.item(0)
		}
		if v := ts.member(ts.typeOf(of), name, fieldSpace); v.decided() {
			return v
		}
	case parent.is("literal_type"):
		generic := parent.up("generic_type")
		if !oneOf(generic.child("name").text(), "Pick Omit") && ts.typeOf(generic.child("name")).sym == nil {
			return plain
		}
		if v := ts.member(ts.typeOf(generic.child("type_arguments").item(0)), name, fieldSpace); v.decided() {
			return v
		}
	case parent.is("binary_expression") && parent.has("in"), parent.is("array"), parent.is("computed_property_name"):
	case parent.is("arguments"):
		callee := ts.meaning(parent.parent.child("function").child("property"))
		reflective := oneOf(callee.name, "spyOn hasOwnProperty hasOwn defineProperty getOwnPropertyDescriptor toHaveProperty call")
		function := ts.typeOf(parent.parent.child("function")).sym
		keyed := function != nil && slices.ContainsFunc([]string{"keyof", "PropertyKey"}, func(w string) bool { return hasWord(function.decl.text(), w) })
		unknownMethod := callee.name == "" && !callee.decided() && parent.parent.child("function").is("member_expression") && len(parent.items()) > 1
		if !reflective && !keyed && !unknownMethod {
			return plain
		}
	default:
		return plain
	}
	return value{state: unsure}
}

// isKeyed reports whether any string in a file may name a member, as its type is the subject of a keyof or is indexed there by a variable.
func (ts *typescript) isKeyed(member *symbol, f *file) (keyed bool) {
	for _, other := range append(slices.Clone(ts.mentioning("keyof")), f) {
		other.root.walk(func(n *node) {
			if n.is("index_type_query") || other == f && n.is("subscript_expression") && n.child("index").is("identifier", "member_expression") {
				keyed = keyed || ts.member(ts.typeOf(n.item(0)), member.name, fieldSpace).sym == member
			}
		})
	}
	return keyed
}

// derivedName finds a name that a mapped type may make out of a member's, as `get${Capitalize<K>}` does.
func (ts *typescript) derivedName(member *symbol) *node {
	for _, n := range ts.occurrences("Capitalize") {
		prefix, _, _ := strings.Cut(strings.TrimPrefix(n.up("template_literal_type").text(), "`"), "$")
		if uses := ts.occurrences(prefix + strings.ToUpper(member.name[:1]) + member.name[1:]); prefix != "" && len(uses) > 0 {
			return uses[0]
		}
	}
	return nil
}
