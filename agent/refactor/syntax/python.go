package syntax

import (
	"slices"
	"strings"
)

type python struct {
	*project
	escapes map[*scope]map[string]string // "global" or "nonlocal", for the names that are declared so
	roots   []string                     // where absolute imports start
	folders map[string]*symbol           // those that hold Python files, as namespace packages
}

func isComprehension(n *node) bool {
	return n.is("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
}

func (py *python) bind(n *node) {
	switch n.kind {
	case "function_definition":
		if sym := py.assign(n.child("name"), n, functionKind); sym.typed == nil {
			sym.typed = n.child("return_type")
		}
		py.bindGenerics(n)
		py.bindParameters(n)
	case "lambda":
		py.bindParameters(n)
	case "class_definition":
		sym := py.assign(n.child("name"), n, typeKind)
		py.bindGenerics(n)
		py.extend(sym, n.child("superclasses").filter(func(k *node) bool { return k.named && !k.isComment() && !k.is("keyword_argument") })...)
		if body := n.child("body"); body != nil {
			body.opens = sym.body()
			body.opens.parent = n.scope()
		}
	case "assignment":
		py.bindAssignment(n)
	case "augmented_assignment":
		if left := n.child("left"); left.is("identifier") {
			py.assign(left, n, variableKind)
		}
	case "for_statement", "for_in_clause":
		py.bindTarget(n.child("left"), n, func() value { return py.typeOf(n.child("right")).element() })
	case "named_expression":
		py.bindTarget(n.child("name"), n, py.lazily(n.child("value")))
	case "as_pattern":
		py.bindAs(n)
	case "except_clause":
		py.bindTarget(n.child("alias"), n, func() value { return py.caught(n.child("value")) })
	case "dotted_name":
		if len(n.kids) == 1 && n.parent.is("case_pattern", "keyword_pattern", "union_pattern") {
			py.bindTarget(n.kids[0], n, nil)
		}
	case "splat_pattern":
		py.bindTarget(n.item(0), n, nil)
	case "type_alias_statement":
		name := n.child("left").item(0)
		if name.is("generic_type") {
			name = name.item(0)
		}
		py.assign(name, n, aliasKind).typed = n.child("right")
	case "global_statement", "nonlocal_statement":
		for _, name := range n.items() {
			py.escape(n.scope(), name.text(), n.kids[0].kind)
		}
	case "import_statement", "import_from_statement":
		py.bindImport(n)
	case "string":
		py.bindString(n)
	default:
		if isComprehension(n) {
			// The first iterable is evaluated outside.
			if first := n.first("for_in_clause").child("right"); first != nil && !isComprehension(first) {
				first.opens = n.parent.scope()
			}
			open(n)
		}
	}
}

func (py *python) escape(s *scope, name, how string) {
	if py.escapes == nil {
		py.escapes = map[*scope]map[string]string{}
	}
	if py.escapes[s] == nil {
		py.escapes[s] = map[string]string{}
	}
	py.escapes[s][name] = how
}

// assign declares a name where Python binds it.
func (py *python) assign(name, decl *node, k kind) *symbol {
	s := decl.parent.scope()
	for decl.is("named_expression") && isComprehension(s.node) {
		s = s.parent
	}
	switch py.escapes[s][name.text()] {
	case "global":
		s = decl.file.top
	case "nonlocal":
		return &symbol{decl: decl}
	}
	if s.owner == nil || s.isModule() {
		return s.declare(name, decl, k, valueSpace, 0)
	}
	// A class body sees its own names only once they are bound.
	bound := s.get(name.text(), valueSpace) != nil
	sym := s.declare(name, decl, k, valueSpace|fieldSpace, decl.end)
	if !bound {
		sym.from = decl.end
	}
	return sym
}

func (py *python) bindGenerics(n *node) {
	for _, generic := range n.child("type_parameters").items() {
		name := generic
		for len(name.items()) > 0 {
			name = name.item(0)
		}
		open(n).declare(name, generic, genericKind, valueSpace, 0)
	}
}

func (py *python) bindParameters(function *node) {
	body := function.child("body")
	if body == nil {
		return
	}
	body.opens = &scope{node: function, parent: function.scope()}
	for i, parameter := range function.child("parameters").items() {
		name, in, typed := parameter, valueSpace|keywordSpace, parameter.child("type")
		for name != nil && !name.is("identifier") {
			if name.is("list_splat_pattern", "dictionary_splat_pattern") {
				in, typed = valueSpace, nil
			}
			name = name.item(0)
		}
		sym := body.opens.declare(name, parameter, parameterKind, in, 0)
		sym.typed = typed
		self := value{}
		if class := methodClass(function); i == 0 && class != nil && in != valueSpace && !isDecorated(function, "staticmethod") {
			self, sym.typed = found(class), nil
			self.instance = !isDecorated(function, "classmethod") && function.child("name").text() != "__new__"
		}
		sym.values = append(sym.values, func() value { return self })
	}
}

// methodClass returns the class in which a function is declared, or nil.
func methodClass(function *node) *symbol {
	if name := function.child("name"); name != nil && name.declares != nil {
		return name.declares.owner()
	}
	return nil
}

func isDecorated(definition *node, names string) bool {
	return definition.parent.is("decorated_definition") && definition.parent.find(func(d *node) bool {
		name, _, _ := strings.Cut(d.text(), "(")
		return d.is("decorator") && oneOf(strings.TrimSpace(name[strings.LastIndexAny(name, "@.")+1:]), names)
	}) != nil
}

func (py *python) bindAssignment(n *node) {
	right := n.child("right")
	for right.is("assignment") {
		right = right.child("right")
	}
	sym := py.bindTarget(n.child("left"), n, py.lazily(right))
	if sym == nil {
		return
	}
	if right == nil || right.is("none") {
		sym.values = sym.values[:len(sym.values)-1]
	}
	if typed := n.child("type"); typed != nil && sym.typed == nil && !oneOf(typed.text(), "TypeAlias Final") {
		sym.typed = typed
	}
}

func (py *python) bindAs(n *node) {
	target := n.item(-1)
	if target.is("as_pattern_target") {
		if len(target.kids) == 0 {
			target.kind = "identifier"
		} else {
			target = target.item(0)
		}
	}
	py.bindTarget(target, n, func() value {
		v := py.typeOf(n.item(0))
		if n.parent.is("except_clause") {
			return py.caught(n.item(0))
		}
		if enter := py.inherited(v, "__enter__", fieldSpace).sym; enter != nil && hasWord(enter.decl.text(), "return self") {
			return v
		}
		return v.opaque()
	})
}

// bindTarget declares the names on the left of an assignment. It returns the symbol if there is just one.
func (py *python) bindTarget(target, decl *node, assigned func() value) (sym *symbol) {
	if assigned == nil {
		assigned = func() value { return value{} }
	}
	switch {
	case target.is("identifier"):
		sym = py.assign(target, decl, variableKind)
	case target.is("attribute"):
		class := receiverClass(target.child("object"))
		if class == nil {
			return nil
		}
		sym = class.body().declare(target.child("attribute"), decl, variableKind, fieldSpace, 0)
	case target.is("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "tuple", "list", "parenthesized_expression", "list_splat"):
		for _, part := range target.items() {
			py.bindTarget(part, decl, func() value { return assigned().opaque() })
		}
		return nil
	default:
		return nil
	}
	sym.values = append(sym.values, assigned)
	return sym
}

// receiverClass returns the class of a method whose first parameter n names.
func receiverClass(n *node) *symbol {
	for s := n.scope(); s != nil && n.is("identifier"); s = s.parent {
		if sym := s.get(n.text(), valueSpace); sym != nil {
			if s.node.child("parameters").item(0) != sym.decl || isDecorated(s.node, "staticmethod") {
				return nil
			}
			return methodClass(s.node)
		}
	}
	return nil
}

func (py *python) lookup(at *node, name string, _ space) value {
	inner := at.scope()
	for s := inner; s != nil; s = s.parent {
		if py.escapes[s][name] == "global" {
			s = at.file.top
		}
		switch {
		case s.isModule():
			if v := py.global(s, name, map[*scope]bool{}); v.decided() {
				return v
			}
		case s.owner != nil && s != inner && (inner.parent != s || inner.node.opens != inner || isComprehension(inner.node)):
			// Functions do not see the names of the class around them.
		default:
			if sym := s.visible(name, valueSpace, at.start); sym != nil {
				return py.follow(sym, anySpace)
			}
		}
	}
	return value{state: outside, name: name}
}

func (py *python) resolve(n *node) value {
	switch parent := n.parent; {
	case n.plays("attribute", "attribute"):
		return py.narrowed(n, py.member(py.typeOf(n.receiver()), n.text()), testedByIsinstance)
	case parent.is("member_type"), parent.is("dotted_name") && n != parent.kids[0]:
		return py.member(py.typeOf(n.receiver()), n.text())
	case n.plays("name", "keyword_argument"):
		return py.keyword(n)
	case parent.is("keyword_pattern"):
		return py.member(py.typeOf(n.up("class_pattern").item(0)), n.text())
	case parent.is("dotted_name") && parent.parent.is("future_import_statement"):
		return value{state: outside}
	}
	return py.lookup(n, n.text(), valueSpace)
}

// receiver returns what stands before the dot or arrow that precedes n.
func (n *node) receiver() *node {
	before := n.sibling(-1)
	for before != nil && (!before.named || before.isComment() || before.is("optional_chain", "line_continuation", "type_arguments")) {
		before = before.sibling(-1)
	}
	return before
}

func (py *python) member(of value, name string) value {
	if of.isModule() {
		return py.exported(of.sym, name)
	}
	return py.inherited(of, name, fieldSpace)
}

// keyword resolves the name of a keyword argument.
func (py *python) keyword(n *node) value {
	function := n.parent.parent.parent.child("function")
	undecided := value{state: unsure, space: keywordSpace}
	callee := py.typeOf(function)
	called := function.child("attribute").text()
	switch {
	case function == nil:
		return undecided
	case called == "_replace" && callee.sym == nil:
		if v := py.member(py.typeOf(function.child("object")), n.text()); v.decided() {
			return v
		}
		return value{state: unsure}
	case callee.state == outside && oneOf(callee.name, "partial partialmethod replace evolve"):
		if first := py.typeOf(n.parent.parent.item(0)); first.sym != nil {
			callee = first
			callee.instance = false
			break
		}
		return undecided
	case callee.state == outside && callee.name == "dict":
		undecided.name = "**"
		return undecided
	case callee.state == outside:
		return callee
	case callee.sym == nil:
		if py.meaning(function.child("attribute")).sym == nil {
			undecided.name = called
		}
		return undecided
	}
	target := callee.sym
	if target.kind != functionKind {
		special := "__init__"
		if callee.instance {
			special = "__call__"
		}
		if target = py.member(callee, special).sym; target == nil {
			if target = py.member(callee, "__new__").sym; target == nil {
				return py.member(callee, n.text())
			}
		}
	}
	for _, name := range slices.Backward(target.names) {
		if body := name.parent.child("body"); body != nil {
			if parameter := body.opens.get(n.text(), keywordSpace); parameter != nil {
				return found(parameter)
			}
		}
	}
	return undecided
}
