package syntax

// typescript reads JavaScript too.
type typescript struct {
	*project
	configs  map[string]*tsconfig
	packages map[string]string // the folder of each package.json, by its name
}

func isFunction(n *node) bool {
	return n.is("function_declaration", "generator_function_declaration", "function_expression", "generator_function", "arrow_function",
		"method_definition", "function_signature", "method_signature", "abstract_method_signature", "function_type", "constructor_type",
		"call_signature", "construct_signature")
}

func isClass(n *node) bool { return n.is("class_declaration", "abstract_class_declaration", "class") }

func (ts *typescript) bind(n *node) {
	switch {
	case !n.named:
		return
	case isFunction(n):
		ts.bindFunction(n)
		return
	case isClass(n):
		ts.bindClass(n)
		return
	}
	name := n.child("name")
	switch n.kind {
	case "statement_block", "for_statement", "switch_body", "conditional_type":
		open(n)
	case "for_in_statement":
		if open(n); n.child("kind") != nil {
			ts.bindPattern(n.child("left"), n, variableKind, func() value { return ts.typeOf(n.child("right")).element() })
		}
	case "catch_clause":
		open(n)
		ts.bindPattern(n.child("parameter"), n, variableKind, func() value { return value{} })
	case "variable_declarator":
		ts.bindVariable(n)
	case "interface_declaration":
		sym := n.scope().declare(name, n, interfaceKind, typeSpace, 0)
		sym.body()
		ts.extend(sym, n.first("extends_type_clause").items()...)
		if source := augmentedModule(n); source != nil && name != nil {
			name.link = func(space) value {
				if v := ts.member(ts.module(source), sym.name, typeSpace); v.decided() {
					return v
				}
				return found(sym)
			}
		}
		open(n)
	case "type_alias_declaration":
		sym := n.scope().declare(name, n, aliasKind, typeSpace, 0)
		if sym.kind == aliasKind {
			sym.typed = n.child("value")
		}
		open(n)
	case "enum_declaration", "internal_module", "module":
		ts.bindNamespace(n)
	case "type_parameter", "infer_type", "mapped_type_clause":
		if n.is("mapped_type_clause") {
			open(n.parent)
		}
		s := n.scope()
		// An inferred type belongs to the conditional type whose pattern holds it.
		for test := n; n.is("infer_type") && test != nil; test = test.parent {
			if test.plays("right", "conditional_type") {
				s = test.parent.opens
				break
			}
		}
		ts.extend(s.declare(n.item(0), n, genericKind, typeSpace, 0), n.child("constraint").item(0))
	case "index_signature":
		open(n).declare(name, n, parameterKind, valueSpace, 0)
	case "object_type":
		nameless(n, interfaceKind)
	case "intersection_type":
		ts.extend(nameless(n, interfaceKind), n.items()...)
	case "object":
		sym := nameless(n, literalKind)
		sym.bases = append(sym.bases, func() value { return ts.typeFor(sym) })
	case "public_field_definition", "property_signature":
		sym := ts.declareMember(n, name, variableKind)
		sym.typed = n.child("type")
		sym.values = append(sym.values, ts.lazily(n.child("value")))
	case "pair":
		sym := ts.declareMember(n, n.child("key"), variableKind)
		sym.values = append(sym.values, ts.lazily(n.child("value")))
	case "shorthand_property_identifier":
		if !isCommonExports(n.parent) {
			sym := ts.declareMember(n, n.split(nil), variableKind)
			sym.values = append(sym.values, ts.lazily(n))
		}
	case "assignment_expression":
		ts.bindAssignment(n)
	case "import_statement":
		ts.bindImport(n)
	case "export_statement":
		ts.bindExport(n)
	case "string_fragment":
		if str := n.parent; str.is("string") && len(str.kids) == 3 && isIdentifier(n.text()) && n.declares == nil {
			var name *node
			name = n.part(quoted, n.start, n.end, func(space) value { return ts.reflected(str, name.text()) })
		}
	case "private_property_identifier":
		trimHash(n)
	}
}

// augmentedModule returns the string of the "declare module './x'" that holds a declaration, or nil.
func augmentedModule(declaration *node) *node {
	if source := declaration.up("module").child("name"); source.is("string") {
		return source
	}
	return nil
}

func trimHash(n *node) {
	if n.is("private_property_identifier") && n.file.text[n.start] == '#' {
		n.start++
	}
}

// keySpace keeps #private names apart from the others.
func keySpace(name *node) space {
	if name.is("private_property_identifier") {
		return methodSpace
	}
	return fieldSpace
}

// declareMember declares a member of the class, interface or object that n stands in.
func (ts *typescript) declareMember(n, name *node, k kind) *symbol {
	owner := n.parent.declares
	if owner == nil {
		owner = declaredBy(n.parent.parent)
	}
	if name.is("string") && len(name.kids) == 3 {
		name = name.kids[1]
		name.kind = "property_identifier"
	}
	if owner == nil || !name.is("property_identifier", "private_property_identifier", shorthandKey) {
		return &symbol{decl: n}
	}
	trimHash(name)
	return owner.body().declare(name, n, k, keySpace(name), 0)
}

// declaredBy returns the symbol of a declaration, with a name or without.
func declaredBy(n *node) *symbol {
	if sym := n.child("name").symbol(); sym != nil {
		return sym
	}
	return n.symbol()
}

func (ts *typescript) bindFunction(n *node) {
	name := n.child("name")
	var sym *symbol
	switch {
	case n.is("method_definition", "method_signature", "abstract_method_signature"):
		k := functionKind
		if n.has("get", "set") {
			k = variableKind
		}
		sym = ts.declareMember(n, name, k)
	case n.is("function_declaration", "generator_function_declaration", "function_signature"):
		sym = n.scope().declare(name, n, functionKind, valueSpace, 0)
	case name != nil:
		sym = open(n).declare(name, n, functionKind, valueSpace, 0)
	default:
		sym = &symbol{kind: functionKind, decl: n}
		n.declares = sym
	}
	if sym.typed == nil {
		sym.typed = n.child("return_type")
	}
	// The name stands outside the function's scope, but the body shares it with the parameters.
	if body := n.child("body"); body.is("statement_block") {
		body.opens = open(n)
	}
	open(n)
	ts.bindPattern(n.child("parameter"), n, parameterKind, func() value { return ts.passed(n, 0) })
	for i, parameter := range n.child("parameters").items() {
		pattern, typed := parameter.child("pattern"), parameter.child("type")
		declared := func() value {
			if typed == nil {
				return ts.passed(n, i)
			}
			return ts.typeOf(typed).instantiated()
		}
		ts.bindPattern(pattern, parameter, parameterKind, declared)
		// "constructor(private x)" declares a field too, and the two keep one name.
		if class := declaredBy(n.parent.parent); class != nil && pattern.symbol() != nil && parameter.has("accessibility_modifier", "readonly") {
			field := class.body().declare(pattern, parameter, variableKind, fieldSpace|valueSpace, 0)
			field.typed = typed
			n.opens.names[field.name] = []*symbol{field}
		}
	}
}

func (ts *typescript) bindClass(n *node) {
	var sym *symbol
	switch name := n.child("name"); {
	case name == nil:
		sym = nameless(n, typeKind)
	case n.is("class"):
		sym = open(n).declare(name, n, typeKind, valueSpace|typeSpace, 0)
	default:
		sym = n.scope().declare(name, n, typeKind, valueSpace|typeSpace, 0)
	}
	sym.body()
	open(n)
	heritage := n.first("class_heritage")
	ts.extend(sym, heritage.first("extends_clause").children("value")...)
	ts.extend(sym, heritage.first("implements_clause").items()...)
}

func (ts *typescript) bindNamespace(n *node) {
	name, body := n.child("name"), n.child("body")
	if !name.is("identifier", "nested_identifier") || body == nil {
		return
	}
	// "namespace a.b" declares one within the other.
	members := n.scope()
	name.walk(func(part *node) {
		if part.is("identifier", "property_identifier") {
			members = members.declare(part, n, typeKind, valueSpace|typeSpace, 0).body()
		}
	})
	if !n.is("enum_declaration") {
		// The names of a namespace are in scope in it, and members from outside.
		body.opens = members
		return
	}
	body.opens = members
	for _, variant := range body.items() {
		name := variant
		if variant.is("enum_assignment") {
			name = variant.child("name")
		}
		if name.is("property_identifier") {
			members.declare(name, variant, constantKind, valueSpace|fieldSpace, 0)
		}
	}
}

func (ts *typescript) bindVariable(n *node) {
	name, typed, init := n.child("name"), n.child("type"), n.child("value")
	if source := requiredModule(init); source != nil && ts.bindRequire(n, source) {
		return
	}
	ts.bindPattern(name, n, variableKind, func() value {
		if typed != nil {
			return ts.typeOf(typed).instantiated()
		}
		return ts.typeOf(init)
	})
}

// bindPattern declares the names in a pattern that receives a value.
func (ts *typescript) bindPattern(pattern, decl *node, k kind, received func() value) {
	if pattern == nil {
		return
	}
	field := func(name *node) func(space) value {
		return func(space) value { return ts.member(received(), name.text(), fieldSpace) }
	}
	switch pattern.kind {
	case "shorthand_property_identifier_pattern":
		key := pattern.split(field(pattern))
		received := func() value { return ts.valueOf(ts.meaning(key)) }
		ts.declareVariable(pattern, decl, k, received)
	case "identifier":
		ts.declareVariable(pattern, decl, k, received)
	case "pair_pattern":
		key := pattern.child("key")
		if key.is("property_identifier") {
			key.link = field(key)
		}
		ts.bindPattern(pattern.child("value"), decl, k, func() value { return ts.valueOf(ts.meaning(key)) })
	case "assignment_pattern", "object_assignment_pattern":
		ts.bindPattern(pattern.child("left"), decl, k, received)
	case "object_pattern", "rest_pattern":
		for _, part := range pattern.items() {
			ts.bindPattern(part, decl, k, received)
		}
	case "array_pattern":
		for _, part := range pattern.items() {
			ts.bindPattern(part, decl, k, func() value { return received().opaque() })
		}
	}
}

func (ts *typescript) declareVariable(name, decl *node, k kind, received func() value) {
	s := name.scope()
	if decl.parent.is("variable_declaration") || decl.child("kind").text() == "var" {
		for s.owner == nil && !isFunction(s.node) {
			s = s.parent
		}
	}
	sym := s.declare(name, decl, k, valueSpace, 0)
	sym.values = append(sym.values, received)
}

// bindAssignment declares what "this.x = y" and CommonJS exports introduce, and notes the fields that a pattern reads.
func (ts *typescript) bindAssignment(n *node) {
	left, right := n.child("left"), n.child("right")
	switch object := left.child("object"); {
	case left.is("object_pattern", "array_pattern"):
		left.walk(func(part *node) {
			field := func(space) value {
				if part.up("object_pattern") != left {
					return value{state: unsure}
				}
				return ts.member(ts.typeOf(right), part.text(), fieldSpace)
			}
			if part.is("shorthand_property_identifier_pattern") {
				part.split(field)
			} else if part.is("property_identifier") && part.plays("key", "pair_pattern") {
				part.link = field
			}
		})
	case left.text() == "module.exports" || oneOf(object.text(), "exports module.exports"):
		ts.bindCommonExport(left, right)
	case object.is("this") && left.is("member_expression") && isJavaScript(n.file):
		if class := ts.this(n).sym; class != nil && class.kind == typeKind {
			trimHash(left.child("property"))
			sym := class.body().declare(left.child("property"), n, variableKind, keySpace(left.child("property")), 0)
			if !right.is("null", "undefined") {
				sym.values = append(sym.values, ts.lazily(right))
			}
		}
	}
}
