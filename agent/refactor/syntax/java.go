package syntax

import (
	"slices"
	"strings"
)

type java struct{ *project }

func (j *java) bind(n *node) {
	name := n.child("name")
	switch n.kind {
	case "class_declaration", "interface_declaration", "enum_declaration", "record_declaration", "annotation_type_declaration":
		sym := n.scope().declare(name, n, typeKind, typeSpace, 0)
		open(n)
		j.extend(sym, n.child("superclass").items()...)
		j.extend(sym, n.first("super_interfaces", "extends_interfaces").item(0).items()...)
		if body := n.child("body"); body != nil {
			body.opens = sym.body()
			body.opens.parent = n.opens
		}
	case "object_creation_expression", "enum_constant":
		base := j.lazily(n.child("type"))
		if enum := n.scope().owner; n.is("enum_constant") {
			base = func() value { return found(enum).instantiated() }
			sym := n.scope().declare(name, n, constantKind, valueSpace|fieldSpace, 0)
			sym.values = append(sym.values, base)
		}
		if body := n.first("class_body"); body != nil {
			sym := nameless(body, typeKind)
			sym.bases, body.opens = append(sym.bases, base), sym.members
		}
	case "method_declaration", "annotation_type_element_declaration":
		sym := n.scope().declare(name, n, functionKind, methodSpace, 0)
		if record := n.scope().get(name.text(), fieldSpace); record != nil && record.kind == constantKind && record.decl.is("formal_parameter") {
			sym = record
		}
		if len(sym.names) == 1 {
			sym.typed = n.child("type")
		} else if sym.typed.text() != n.child("type").text() {
			sym.typed = nil
		}
		open(n)
	case "constructor_declaration", "compact_constructor_declaration", "block", "constructor_body", "for_statement", "catch_clause",
		"try_with_resources_statement", "switch_block", "switch_rule":
		open(n)
	case "lambda_expression":
		parameters := n.child("parameters")
		names := parameters.filter(func(k *node) bool { return k.is("identifier") })
		if open(n); parameters.is("identifier") {
			names = append(names, parameters)
		}
		for _, name := range names {
			n.opens.declare(name, name, parameterKind, valueSpace, 0)
		}
	case "type_parameter":
		j.extend(n.scope().declare(n.first("type_identifier"), n, genericKind, typeSpace, 0), n.first("type_bound").items()...)
	case "formal_parameter":
		if record := n.parent.parent; record.is("record_declaration") && declaredBy(record) != nil {
			declaredBy(record).body().declare(name, n, constantKind, valueSpace|memberSpace, 0).typed = n.child("type")
			return
		}
		j.declareVariable(n, name, n.child("type"), j.lazily(nil))
	case "catch_formal_parameter":
		j.declareVariable(n, name, n.first("catch_type"), j.lazily(nil))
	case "variable_declarator":
		j.declareVariable(n, name, n.parent.child("type"), j.lazily(n.child("value")))
	case "resource":
		j.declareVariable(n, name, n.child("type"), j.lazily(n.child("value")))
	case "enhanced_for_statement":
		if source := n.child("value"); source != nil {
			source.opens = n.scope()
		}
		open(n)
		j.declareVariable(n, name, n.child("type"), func() value { return j.typeOf(n.child("value")).element() })
	case "instanceof_expression":
		j.declareVariable(n, name, n.child("right"), j.lazily(nil))
	case "type_pattern", "record_pattern_component":
		j.declareVariable(n, n.first("identifier"), n.item(0), j.lazily(nil))
	}
}

func (j *java) declareVariable(n, name, typed *node, assigned func() value) {
	if name == nil {
		return
	}
	s, in, from := n.scope(), valueSpace, name.start
	if s.owner != nil {
		in, from = valueSpace|fieldSpace, 0
	}
	sym := s.declare(name, n, variableKind, in, from)
	sym.values = append(sym.values, assigned)
	if typed.text() != "var" && n.child("dimensions") == nil {
		sym.typed = typed
	}
}

func javaPackage(f *file) string { return f.root.first("package_declaration").item(-1).text() }

// javaName returns a type's name as an import spells it.
func javaName(sym *symbol) string {
	if outer := sym.owner(); outer != nil {
		return javaName(outer) + "." + sym.name
	}
	return strings.TrimPrefix(javaPackage(sym.file())+"."+sym.name, ".")
}

// importsStatically reports whether a name's file has a static import of just that name.
func importsStatically(name *node) bool {
	return name.file.root.find(func(n *node) bool {
		return n.is("import_declaration") && n.has("static") && n.item(0).child("name").text() == name.text()
	}) != nil
}

// inPackage finds a top-level type.
func (j *java) inPackage(pkg, name string) *symbol {
	for _, f := range j.mentioning(name) {
		if sym := f.top.get(name, typeSpace); sym != nil && javaPackage(f) == pkg {
			return sym
		}
	}
	return nil
}

func (j *java) lookup(at *node, name string, in space) value {
	for s := at.scope(); s != nil; s = s.parent {
		if s.owner != nil && !s.isModule() {
			if v := j.inherited(found(s.owner), name, in); v.sym != nil {
				return v
			}
		} else if sym := s.visible(name, in, at.start); sym != nil {
			return found(sym)
		}
	}
	imports := at.file.root.filter(func(k *node) bool { return k.is("import_declaration") })
	for _, n := range imports {
		if path := n.item(0); !n.has("asterisk") && path.child("name").text() == name && (n.has("static") || in&typeSpace != 0) {
			return j.qualified(path.child("scope"), name, in)
		}
	}
	if sym := j.inPackage(javaPackage(at.file), name); sym != nil && in&typeSpace != 0 {
		return found(sym)
	}
	for _, n := range imports {
		if n.has("asterisk") {
			if v := j.qualified(n.item(0), name, in); v.sym != nil {
				return v
			}
		}
	}
	return value{state: outside, name: name}
}

// qualified resolves a name after a dot, before which stands a value, a type or a package.
func (j *java) qualified(before *node, name string, in space) value {
	of := j.typeOf(before)
	if of.sym == nil && in&typeSpace != 0 {
		if sym := j.inPackage(before.text(), name); sym != nil {
			return found(sym)
		}
	}
	v := j.inherited(of, name, in)
	if before.up("import_declaration") != nil && v.state == outside {
		v.vendor = !strings.HasPrefix(before.text(), "java")
	}
	return v
}

func (j *java) resolve(n *node) value {
	parent, name := n.parent, n.text()
	switch {
	case n.up("package_declaration", "module_declaration") != nil && !n.is("type_identifier") && n.up("provides_module_directive", "uses_module_directive") == nil,
		parent.is("labeled_statement", "break_statement", "continue_statement"):
		return value{state: outside}
	case n.plays("name", "method_invocation"):
		if object := parent.child("object"); object != nil {
			return j.qualified(object, name, methodSpace)
		}
		return j.lookup(n, name, methodSpace)
	case n.plays("field", "field_access"):
		return j.qualified(parent.child("object"), name, fieldSpace|typeSpace)
	case parent.is("method_reference") && n != parent.item(0):
		return j.qualified(parent.item(0), name, methodSpace)
	case parent.is("scoped_identifier", "scoped_type_identifier") && n != parent.item(0):
		if parent.parent.is("import_declaration") && parent.parent.has("static") {
			return j.qualified(parent.item(0), name, anySpace)
		}
		return j.qualified(parent.item(0), name, typeSpace)
	case n.plays("key", "element_value_pair"):
		return j.inherited(j.typeOf(n.up("annotation").child("name")), name, methodSpace)
	case parent.is("switch_label"):
		if of := j.typeOf(n.up("switch_expression").child("condition")); of.sym != nil {
			return j.inherited(of, name, fieldSpace)
		} else if v := j.lookup(n, name, valueSpace); v.sym != nil || of.state == outside {
			return v
		}
		return value{space: fieldSpace}
	case n.is("type_identifier"), n.field == "name", parent.is("scoped_identifier", "record_pattern"):
		return j.lookup(n, name, typeSpace)
	}
	if v := j.lookup(n, name, valueSpace); v.sym != nil || n.field != "object" && !parent.is("method_reference") {
		return v
	} else if v := j.lookup(n, name, typeSpace); v.sym != nil || isCapitalised(name) {
		return v
	}
	// A package, or a field that is inherited from a library.
	return value{state: outside, vendor: true, instance: true}
}

func (j *java) infer(n *node) value {
	switch n.kind {
	case "identifier", "type_identifier":
		return j.valueOf(j.meaning(n))
	case "field_access":
		if n.child("field").is("this") {
			return j.typeOf(n.child("object")).instantiated()
		}
		return j.typeOf(n.child("field"))
	case "scoped_identifier", "scoped_type_identifier", "parenthesized_expression", "annotated_type", "wildcard":
		return j.typeOf(n.item(-1))
	case "catch_type":
		return agree(j.typesOf(n.items()))
	case "generic_type":
		v := j.typeOf(n.item(0))
		v.args = j.typesOf(n.item(1).items())
		return v
	case "array_type":
		return builtin("array", j.typeOf(n.child("element")).instantiated())
	case "array_access":
		return j.typeOf(n.child("array")).element()
	case "object_creation_expression", "cast_expression":
		return j.typeOf(n.child("type")).instantiated()
	case "this", "super":
		class := n.up("class_body", "interface_body", "enum_body").scope()
		if class == nil || class.owner == nil {
			return value{}
		} else if n.is("this") {
			return found(class.owner).instantiated()
		} else if len(class.owner.bases) > 0 {
			return class.owner.bases[0]().instantiated()
		}
		return builtin("Object")
	case "method_invocation":
		method := j.meaning(n.child("name"))
		if of := j.typeOf(n.child("object")); of.state == outside && !of.vendor && len(of.args) > 0 &&
			oneOf(method.name, "get getFirst getLast getOrDefault next peek poll pop orElse orElseThrow") {
			return of.args[len(of.args)-1]
		}
		if method.sym != nil {
			return j.typeOf(method.sym.typed).instantiated()
		}
		return method.opaque()
	case "string_literal", "class_literal":
		return builtin(n.kind)
	}
	return value{}
}

func (*java) kin(_, _ *symbol) kinship { return unrelated }

func (j *java) pinned(sym *symbol) string {
	if sym.kind != functionKind {
		return ""
	}
	if oneOf(sym.name, "main toString equals hashCode clone finalize") {
		return "Java gives this name a meaning"
	}
	return j.overridesLibrary(sym, slices.ContainsFunc(sym.names, func(name *node) bool { return hasWord(name.parent.first("modifiers").text(), "Override") }))
}
