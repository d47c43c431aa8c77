package syntax

import (
	"path/filepath"
	"slices"
	"strings"
)

// namespaceOf returns the qualified name of a namespace, "" for the global one.
func namespaceOf(s *scope) string {
	if s.parent == nil {
		return ""
	}
	return namespaceOf(s.parent.module()) + "::" + s.owner.name
}

func isHeader(f *file) bool {
	return !oneOf(strings.ToLower(filepath.Ext(f.path)), ".c .cc .cpp .cxx .c++")
}

// isFileLocal reports whether other source files cannot mean a symbol.
func isFileLocal(sym *symbol) bool {
	if isHeader(sym.file()) {
		return false
	}
	around := sym.decl.up("namespace_definition")
	return sym.kind != functionKind && sym.kind != variableKind && sym.kind != moduleKind || around != nil && around.child("name") == nil ||
		slices.ContainsFunc(sym.names, func(name *node) bool {
			return name.up("declaration", "function_definition").find(func(k *node) bool { return k.text() == "static" }) != nil
		})
}

// inNamespace finds a name in a namespace, whichever file declares it. Definitions of types come first.
func (c *cpp) inNamespace(from *file, namespace, name string, in space) (best *symbol) {
	rank := func(sym *symbol) (points int) {
		if sym.file() == from {
			points++
		}
		if sym.members != nil {
			points += 2
		}
		return points
	}
	for _, f := range c.mentioning(name) {
		for _, n := range f.names[name] {
			sym := n.declares
			if sym == nil || sym.space&in == 0 || !sym.scope.isModule() || namespaceOf(sym.scope) != namespace {
				continue
			}
			if f != from && isFileLocal(sym) && !strings.Contains(from.text, filepath.Base(f.path)+`"`) {
				continue
			}
			if best == nil || rank(sym) > rank(best) {
				best = sym
			}
		}
	}
	return best
}

// qualifier returns the class or the namespace before the name of a function that is defined outside it.
func (c *cpp) qualifier(function *node) value {
	name, _ := declarator(function.child("declarator"))
	for name.child("name").is("qualified_identifier") {
		name = name.child("name")
	}
	return c.typeOf(name.child("scope"))
}

func (c *cpp) lookup(at *node, name string, in space) value {
	for s := at.scope(); s != nil; s = s.parent {
		var v value
		switch sym := s.visible(name, in, at.start); {
		case s.isModule():
			v = found(c.inNamespace(at.file, namespaceOf(s), name, in))
		case s.owner != nil:
			v = c.inherited(found(s.owner), name, in)
		case sym != nil:
			v = found(sym)
		case s.node.is("function_definition") && at.start >= parametersStart(s.node):
			for of := c.qualifier(s.node); of.sym != nil && v.sym == nil; of = found(of.sym.scope.owner) {
				if v = c.member(at, of, name, in); of.sym.scope == nil {
					break
				}
			}
		}
		for _, using := range s.globs {
			if target := using.item(-1); v.sym != nil || using.holds(at) {
				break
			} else if using.has("namespace") {
				v = c.member(at, c.typeOf(target), name, in)
			} else if last := lastName(target); last.text() == name {
				v = c.meaning(last)
			}
		}
		if v.sym != nil {
			return v
		}
	}
	// A header's "using namespace", or a call's arguments, may bring in a name from any namespace.
	for _, n := range c.occurrences(name) {
		if sym := n.declares; sym != nil && sym.space&in != 0 && !sym.isLocal() && sym.scope.isModule() && sym.scope.parent != nil {
			return value{state: loose}
		}
	}
	return value{state: outside, name: name}
}

func parametersStart(definition *node) int {
	if _, function := declarator(definition.child("declarator")); function.child("parameters") != nil {
		return function.child("parameters").start
	}
	return definition.end
}

func lastName(n *node) *node {
	for n.is("qualified_identifier", "template_type", "template_function", "template_method") {
		n = n.child("name")
	}
	return n
}

func (c *cpp) member(at *node, of value, name string, in space) value {
	if of.isModule() {
		if sym := c.inNamespace(at.file, namespaceOf(of.sym.members), name, in); sym != nil {
			return found(sym)
		}
		return value{state: outside, name: name}
	}
	if of.sym != nil && of.sym.name == name && in&typeSpace != 0 {
		return found(of.sym)
	}
	// The constants of a plain enum are declared beside it.
	if of.sym != nil && of.sym.decl.is("enum_specifier") && of.sym.members == nil {
		return found(of.sym.scope.get(name, valueSpace))
	}
	return c.inherited(of, name, in)
}

func (c *cpp) resolve(n *node) value {
	name, whole := n.text(), n
	if n.parent.is("template_type", "template_function", "template_method", "destructor_name") {
		whole = n.parent
	}
	in := valueSpace | typeSpace
	switch parent := whole.parent; {
	case n.is("statement_identifier"):
		return value{state: outside}
	case whole.is("destructor_name"):
		return c.destructor(n)
	case whole.plays("field", "field_expression"):
		of := c.typeOf(parent.child("argument"))
		if parent.has("->") && of.state == outside {
			of = of.element()
		}
		return c.member(n, of, name, fieldSpace)
	case parent.is("field_designator"):
		return c.member(n, c.initialised(n.up("initializer_list"), parent), name, fieldSpace)
	case parent.is("field_initializer"):
		if v := c.member(n, c.this(n), name, fieldSpace); v.sym != nil {
			return v
		}
	case parent.is("offsetof_expression") && n.is("field_identifier"):
		return c.member(n, c.typeOf(parent.child("type")), name, fieldSpace)
	case n.is("namespace_identifier"), n.is("type_identifier") && parent.is("struct_specifier", "class_specifier", "union_specifier", "enum_specifier"):
		in = typeSpace
	}
	before := whole
	if whole.plays("scope", "qualified_identifier") {
		before = whole.parent
	}
	if before.plays("name", "qualified_identifier") {
		if scope := before.parent.child("scope"); scope != nil {
			return c.member(n, c.typeOf(scope), name, in)
		}
		return found(c.inNamespace(n.file, "", name, in))
	}
	// Where a type and a value share a name, as a struct and a function may, the place tells which.
	exact := in & valueSpace
	if n.is("type_identifier") || exact == 0 {
		exact = typeSpace
	}
	if v := c.lookup(n, name, exact); v.sym != nil || exact == in {
		return v
	}
	return c.lookup(n, name, in)
}

func (c *cpp) destructor(n *node) value {
	if class := c.this(n).sym; class != nil && class.name == n.text() {
		return found(class)
	}
	return c.lookup(n, n.text(), typeSpace)
}

// initialised returns the type whose fields a braced list, or one of its designators, fills.
func (c *cpp) initialised(list, designator *node) value {
	if before := designator.sibling(-1); before.is("field_designator") {
		return c.typeOf(before.item(0))
	}
	switch parent := list.above(); {
	case parent.is("init_declarator"):
		return c.typeOf(parent.parent.child("type"))
	case parent.is("compound_literal_expression"):
		return c.typeOf(parent.child("type"))
	case parent.is("initializer_pair") && parent.item(-2).is("field_designator"):
		return c.typeOf(parent.item(-2).item(0))
	case parent.is("initializer_list", "initializer_pair") && list.up("init_declarator").child("declarator").is("array_declarator"):
		if outer := list.up("initializer_list"); outer.parent.is("init_declarator") {
			return c.initialised(outer, nil)
		}
	}
	return value{}
}

func (c *cpp) this(n *node) value {
	for s := n.scope(); s != nil && !s.isModule(); s = s.parent {
		if s.owner != nil {
			return found(s.owner).instantiated()
		}
		if s.node.is("function_definition") && s.parent.owner == nil || s.node.is("function_definition") && s.parent.isModule() {
			if of := c.qualifier(s.node); of.sym != nil {
				return of.instantiated()
			}
		}
	}
	return value{}
}

// infer does not tell a pointer or an array from what it holds.
func (c *cpp) infer(n *node) value {
	switch n.kind {
	case "identifier", "type_identifier", "field_identifier", "namespace_identifier":
		return c.valueOf(c.meaning(n))
	case "struct_specifier", "class_specifier", "union_specifier", "enum_specifier":
		if n.declares != nil {
			return found(n.declares)
		}
		return c.typeOf(n.child("name"))
	case "qualified_identifier", "template_method":
		return c.typeOf(n.child("name"))
	case "template_type", "template_function":
		v := c.typeOf(n.child("name"))
		v.args = c.typesOf(n.child("arguments").items())
		return v
	case "type_descriptor":
		return c.typeOf(n.child("type"))
	case "cast_expression", "new_expression", "compound_literal_expression":
		return c.typeOf(n.child("type")).instantiated()
	case "field_expression":
		return c.typeOf(n.child("field"))
	case "parenthesized_expression":
		return c.typeOf(n.item(0))
	case "pointer_expression", "subscript_expression":
		v := c.typeOf(n.child("argument"))
		if v.state == outside && !n.has("&") {
			return v.element()
		}
		return v
	case "call_expression":
		callee := c.typeOf(n.child("function"))
		switch {
		case callee.state == outside && oneOf(callee.name, "make_unique make_shared"):
			return builtin("pointer", nth(callee.args, 0))
		case callee.state == outside && strings.HasSuffix(callee.name, "_cast"):
			return nth(callee.args, 0)
		}
		return c.result(callee)
	case "this":
		return c.this(n)
	}
	return value{}
}

func (c *cpp) kin(a, b *symbol) kinship {
	if !a.scope.isModule() || !b.scope.isModule() || namespaceOf(a.scope) != namespaceOf(b.scope) {
		return unrelated
	}
	// A header may declare the type that one source file defines.
	opaque := a.space == typeSpace && b.space == typeSpace && (isHeader(a.file()) || isHeader(b.file()))
	if a.file() == b.file() || opaque || !isFileLocal(a) && !isFileLocal(b) {
		return same
	}
	return unrelated
}

func (c *cpp) pinned(sym *symbol) string {
	if sym.name == "main" && sym.scope == sym.file().top {
		return "it is the entry point of the program"
	}
	_, function := declarator(sym.decl.child("declarator"))
	if sym.kind != functionKind {
		return ""
	}
	return c.overridesLibrary(sym, function.has("virtual_specifier"))
}
