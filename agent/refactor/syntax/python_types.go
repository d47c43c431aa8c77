package syntax

import "strings"

func (py *python) infer(n *node) value {
	switch n.kind {
	case "identifier":
		return py.named(n)
	case "attribute", "member_type", "dotted_name":
		return py.named(n.item(-1))
	case "type", "parenthesized_expression", "await", "expression_statement", "named_expression":
		return py.typeOf(n.item(-1))
	case "call":
		return py.inferCall(n)
	case "subscript", "generic_type":
		return py.inferSubscript(n)
	case "binary_operator", "union_type", "boolean_operator", "conditional_expression":
		options := n.items()
		if n.is("conditional_expression") && len(options) == 3 {
			options = []*node{options[0], options[2]}
		} else if n.is("binary_operator") && n.up("type") == nil {
			return value{}
		}
		return py.either(options)
	case "string":
		if annotation := n.first("expression_statement"); annotation != nil {
			return py.typeOf(annotation)
		}
		return builtin("str")
	case "list":
		return builtin("list")
	case "concatenated_string", "integer", "float", "dictionary", "set", "tuple", "list_comprehension", "dictionary_comprehension", "set_comprehension":
		return builtin(n.kind)
	}
	return value{}
}

func (py *python) either(options []*node) value {
	var types []value
	for _, option := range options {
		if option.text() != "None" {
			types = append(types, py.typeOf(option))
		}
	}
	return agree(types)
}

// caught returns the type of the exception that an except clause names.
func (py *python) caught(classes *node) value {
	if classes.is("tuple") {
		return py.either(classes.items()).instantiated()
	}
	return py.typeOf(classes).instantiated()
}

func (py *python) named(n *node) value {
	m := py.meaning(n)
	switch {
	case m.sym != nil && m.sym.kind == functionKind && isDecorated(m.sym.decl, "property cached_property"):
		return py.result(m)
	case m.state == outside && oneOf(m.name, "Any object Callable AnyStr"):
		return value{}
	case m.state == outside && m.name == "Self":
		return found(n.up("class_definition").child("name").symbol())
	}
	return py.valueOf(m)
}

// symbol returns what a name declares, or nil.
func (n *node) symbol() *symbol {
	if n == nil {
		return nil
	}
	return n.declares
}

func (py *python) inferCall(n *node) value {
	function, first := n.child("function"), n.child("arguments").item(0)
	callee := py.typeOf(function)
	switch {
	case callee.state != outside || callee.instance:
		return py.result(callee)
	case callee.name == "super":
		if class := n.up("class_definition").child("name").symbol(); class != nil {
			return found(&symbol{kind: typeKind, decl: n, bases: class.bases}).instantiated()
		}
	case oneOf(callee.name, "import_module importorskip") && first.is("string") && len(first.kids) == 3 && !strings.HasPrefix(first.kids[1].text(), "."):
		return py.module(n.file, first.kids[1].text())
	case callee.name == "cast":
		return py.typeOf(first).instantiated()
	case oneOf(callee.name, "list sorted reversed set tuple iter") && py.typeOf(first).element().decided():
		return builtin("list", py.typeOf(first).element())
	case !callee.vendor && oneOf(callee.name, "str int float bytes bytearray list dict set frozenset tuple sorted open deque defaultdict OrderedDict Counter Path StringIO BytesIO"):
		return builtin(callee.name)
	case callee.vendor && isCapitalised(callee.name) && !strings.Contains(callee.name, "Mock"):
		return callee.instantiated()
	}
	return callee.opaque()
}

func (py *python) inferSubscript(n *node) value {
	base, arguments := py.typeOf(n.item(0)), n.children("subscript")
	if n.is("generic_type") {
		arguments = n.item(1).items()
	}
	switch {
	case base.instance && nth(arguments, 0).is("slice") && base.state == outside:
		return base
	case base.instance || !base.decided():
		return base.element()
	case base.state == outside && oneOf(base.name, "Optional Union"):
		return py.either(arguments)
	case base.state == outside && oneOf(base.name, "Type type ClassVar Final Annotated"):
		return py.typeOf(nth(arguments, 0))
	}
	base.args = py.typesOf(arguments)
	return base
}
