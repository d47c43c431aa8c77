package syntax

import (
	"slices"
	"strings"
)

func (ts *typescript) infer(n *node) value {
	switch {
	case isFunction(n), isClass(n):
		return found(declaredBy(n))
	case n.is("object", "object_type", "intersection_type"):
		return found(n.declares).instantiated()
	}
	switch n.kind {
	case "identifier", "shorthand_property_identifier", "property_identifier", "private_property_identifier":
		return ts.valueOf(ts.meaning(n))
	case "type_identifier":
		m := ts.meaning(n)
		// A constant and a type may share a name; here the type is meant.
		if m.sym != nil && m.sym.kind == variableKind {
			if m.sym.members != nil {
				return m
			}
			return ts.typeOf(nth(m.sym.names, slices.IndexFunc(m.sym.names, func(n *node) bool { return n.is("type_identifier") })).above().child("value"))
		}
		return ts.valueOf(m)
	case "member_expression", "nested_identifier", "nested_type_identifier", "type_annotation", "parenthesized_expression",
		"parenthesized_type", "readonly_type", "type_query", "assignment_expression":
		return ts.typeOf(n.item(-1))
	case "non_null_expression", "satisfies_expression":
		return ts.typeOf(n.item(0))
	case "as_expression", "type_assertion":
		if n.is("type_assertion") {
			return ts.typeOf(n.item(0).item(0)).instantiated()
		} else if len(n.items()) == 1 {
			return ts.typeOf(n.item(0))
		}
		return ts.typeOf(n.item(-1)).instantiated()
	case "await_expression":
		return awaited(ts.typeOf(n.item(0)))
	case "this", "this_type":
		return ts.this(n)
	case "super":
		if class := ts.this(n).sym; class != nil && len(class.bases) > 0 {
			return class.bases[0]()
		}
	case "new_expression":
		v := ts.typeOf(n.child("constructor"))
		if v.instance || !v.decided() || v.name == "Proxy" {
			return v.opaque()
		}
		v.args = ts.typesOf(n.child("type_arguments").items())
		return v.instantiated()
	case "call_expression":
		return ts.inferCall(n)
	case "subscript_expression":
		return ts.typeOf(n.child("object")).element()
	case "array_type":
		return builtin("Array", ts.typesOf(n.items())...)
	case "generic_type":
		return ts.inferGeneric(n)
	case "union_type":
		return ts.either(n.items()...)
	case "ternary_expression":
		return ts.either(n.child("consequence"), n.child("alternative"))
	case "binary_expression":
		if n.has("??", "||") {
			return ts.either(n.items()...)
		}
	case "predefined_type":
		if oneOf(n.text(), "string number boolean") {
			return builtin(n.text())
		}
	case "string", "template_string", "number", "regex", "array":
		return builtin(n.kind)
	}
	return value{}
}

func awaited(v value) value {
	if v.state == outside && oneOf(v.name, "Promise PromiseLike") {
		return v.element()
	}
	return v
}

func (ts *typescript) either(options ...*node) value {
	return union(ts.typesOf(slices.DeleteFunc(options, func(n *node) bool { return oneOf(n.text(), "null undefined void") || n.is("literal_type") })))
}

func union(options []value) value {
	var types []value
	for _, v := range options {
		types = append(types, alternatives(v)...)
	}
	if v := agree(types); v.decided() || !slices.ContainsFunc(types, func(v value) bool { return v.sym != nil }) {
		return v
	}
	return value{state: known, sym: &symbol{kind: unionKind}, args: types, instance: true}
}

// alternatives returns the types of a union, or else the one type.
func alternatives(v value) []value {
	if v.sym != nil && v.sym.kind == unionKind {
		return v.args
	}
	return []value{v}
}

// unionMember resolves a member that one of a union's types has, or that they all inherit.
func (ts *typescript) unionMember(of value, name string, in space) value {
	var members []value
	for _, option := range of.args {
		if m := ts.member(option, name, in); m.sym != nil || option.sym == nil && (option.state != outside || ts.isStandard(name)) {
			members = append(members, m)
		}
	}
	return agree(members)
}

// typeFor returns the type that an object literal has where it stands: of a union, the one that its keys fit.
func (ts *typescript) typeFor(literal *symbol) value {
	options := slices.Clone(alternatives(ts.expected(literal.decl)))
	if len(options) > 1 {
		options = slices.DeleteFunc(options, func(v value) bool {
			return v.state == outside || v.sym != nil && (!ts.covers(v.sym, literal, false) || ts.hasOtherTag(v.sym, literal))
		})
	}
	if v := agree(options); v.decided() || len(options) == 0 || slices.ContainsFunc(options, func(v value) bool { return v.sym == nil }) {
		return v
	}
	// Whichever it is, it has what they all inherit.
	shared := &symbol{kind: interfaceKind, decl: literal.decl}
	ancestors, _ := ts.ancestry(options[0].sym)
	for _, ancestor := range ancestors {
		if !slices.ContainsFunc(options, func(v value) bool {
			own, _ := ts.ancestry(v.sym)
			return !slices.Contains(own, ancestor)
		}) {
			shared.bases = append(shared.bases, func() value { return found(ancestor) })
		}
	}
	return found(shared).instantiated()
}

func (ts *typescript) inferGeneric(n *node) value {
	v, arguments := ts.typeOf(n.child("name")), ts.typesOf(n.child("type_arguments").items())
	switch {
	case v.state != outside:
		return v
	case oneOf(v.name, "Partial Required Readonly NonNullable Pick Omit Awaited"):
		return nth(arguments, 0)
	case v.vendor:
		// A library's generic type may expose the members of its arguments.
		return value{state: unsure, name: v.name, args: arguments}
	case oneOf(v.name, "Array ReadonlyArray Set ReadonlySet Map ReadonlyMap WeakMap WeakSet Promise PromiseLike Iterable"):
		v.args = arguments
		return v
	}
	return value{}
}

func (ts *typescript) inferCall(n *node) value {
	function := n.child("function")
	if source := requiredModule(n); source != nil {
		return ts.module(source)
	}
	if of := ts.typeOf(function.child("object")); of.state == outside && !of.vendor {
		switch method := function.child("property").text(); {
		case oneOf(method, "get") && len(of.args) == 2:
			return of.args[1]
		case oneOf(method, "values") && len(of.args) == 2:
			return builtin("Array", of.args[1])
		case oneOf(method, "find findLast pop shift at"):
			return of.element()
		case oneOf(method, "filter slice concat sort reverse values") && len(of.args) == 1:
			return of
		}
	}
	callee := ts.typeOf(function)
	if sym := callee.sym; sym != nil && sym.kind == functionKind {
		if returned := soleResult(sym.decl); sym.typed == nil && returned != nil && !sym.decl.has("async", "*") {
			return ts.typeOf(returned)
		}
		callee.instance = false
	}
	return ts.result(callee)
}

// soleResult returns the expression that a function returns, if there is just one.
func soleResult(function *node) *node {
	body := function.child("body")
	if !body.is("statement_block") {
		return body
	}
	if last := body.item(-1); last.is("return_statement") && strings.Count(body.text(), "return") == 1 {
		return last.item(0)
	}
	return nil
}

// this returns the class or the object whose method holds n.
func (ts *typescript) this(n *node) value {
	for ; n != nil; n = n.parent {
		switch {
		case n.is("class_body", "interface_body"):
			return found(declaredBy(n.parent)).instantiated()
		case n.is("method_definition") && n.parent.is("object"):
			return found(n.parent.declares).instantiated()
		case n.is("function_declaration", "function_expression", "generator_function", "generator_function_declaration"):
			if first := n.child("parameters").item(0); first.child("pattern").is("this") {
				return ts.typeOf(first.child("type")).instantiated()
			}
			return value{}
		}
	}
	return value{}
}

// parameterOf returns the declared type of a parameter of a function, or of a class's constructor.
func (ts *typescript) parameterOf(callee value, index int) value {
	if callee.sym != nil && callee.sym.kind == typeKind {
		callee = ts.member(callee, "constructor", fieldSpace)
	}
	if callee.state == outside && (callee.vendor || callee.instance) {
		return callee
	}
	if overloads := signatures(callee.sym); len(overloads) > 0 {
		var types []*node
		for _, signature := range overloads {
			if parameter := signature.child("parameters").item(index); parameter != nil {
				types = append(types, parameter.child("type"))
			}
		}
		return ts.either(types...)
	}
	if callee.sym == nil || callee.sym.kind != functionKind || len(callee.sym.names) > 1 {
		return callee.opaque()
	}
	function := callee.sym.decl
	if typed := function.child("parameters").item(index).child("type"); typed != nil {
		return ts.typeOf(typed).instantiated()
	}
	return ts.passed(function, index)
}

// signatures returns the overloads of a function, or the ways to call an interface.
func signatures(sym *symbol) (list []*node) {
	if sym == nil || sym.kind != functionKind && sym.kind != interfaceKind {
		return nil
	}
	for _, name := range sym.names {
		if name.parent.is("function_signature", "method_signature") && len(sym.names) > 1 {
			list = append(list, name.parent)
		}
		list = append(list, name.parent.first("interface_body").filter(func(k *node) bool { return k.is("call_signature") })...)
	}
	return list
}

// passed returns the type of a parameter that has none written, from where its function stands.
func (ts *typescript) passed(function *node, index int) value {
	if !function.is("arrow_function", "function_expression") {
		return value{}
	}
	if call := function.parent.parent; function.parent.is("arguments") {
		callee := call.child("function")
		of := ts.typeOf(callee.child("object"))
		if of.state == outside && index == 0 && oneOf(callee.child("property").text(), "forEach map flatMap filter find findIndex findLast some every sort then") {
			return of.element()
		}
	}
	wanted := ts.expected(function)
	if wanted.state == unsure && oneOf(wanted.name, "FC FunctionComponent") && index == 0 {
		return nth(wanted.args, 0)
	}
	if wanted.sym == nil || wanted.sym.decl == function {
		return wanted.opaque()
	}
	return ts.parameterOf(wanted, index)
}

// expected returns the type that the place of an expression asks for.
func (ts *typescript) expected(n *node) value {
	parent := n.parent
	switch parent.kind {
	case "parenthesized_expression", "ternary_expression", "binary_expression", "await_expression":
		return ts.expected(parent)
	case "variable_declarator", "public_field_definition", "required_parameter", "optional_parameter":
		return ts.typeOf(parent.child("type"))
	case "as_expression", "satisfies_expression":
		if len(parent.items()) == 1 {
			return ts.expected(parent)
		}
		return ts.typeOf(parent.item(-1))
	case "assignment_expression":
		return ts.typeOf(parent.child("left"))
	case "array":
		return ts.expected(parent).element()
	case "spread_element":
		return ts.expected(parent.parent)
	case "pair":
		return ts.valueOf(ts.member(ts.typeFor(parent.parent.declares), parent.child("key").text(), fieldSpace))
	case "jsx_expression":
		if parent.parent.is("jsx_attribute") {
			return ts.typeOf(parent.parent.item(0))
		}
	case "return_statement", "arrow_function":
		function := parent
		for function != nil && !isFunction(function) {
			function = function.parent
		}
		if typed := function.child("return_type"); typed != nil || !function.is("arrow_function") {
			return awaited(ts.typeOf(typed))
		}
		if wanted := ts.expected(function).sym; wanted != nil && wanted.kind == functionKind {
			return awaited(ts.typeOf(wanted.typed))
		}
	case "arguments":
		callee := parent.parent.item(0)
		if of := ts.typeOf(callee.child("object")); of.state == outside && oneOf(callee.child("property").text(), "push unshift add set") {
			return nth(of.args, len(of.args)-1)
		}
		if v := ts.parameterOf(ts.typeOf(callee), slices.Index(parent.items(), n)); v.state != outside {
			return v
		}
		return value{state: unsure}
	}
	return value{}
}
