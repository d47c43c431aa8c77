package syntax

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// bindString finds the code in a string: an annotation, a doctest, or a name that is looked up at run time.
func (py *python) bindString(n *node) {
	content := n.first("string_content")
	if content == nil || len(n.kids) != 3 {
		return
	}
	text := content.text()
	switch {
	case isAnnotation(n):
		if code := n.file.graft("", text, "", content.start).item(0); code.is("expression_statement") {
			n.adopt(code)
		}
	case n.parent.is("expression_statement"):
		if strings.Contains(text, ">>> ") {
			bindDoctest(n, content)
		}
	case isFilledFromAttributes(n):
		for start, end := range words(n.file.text, content.start, content.end) {
			if head := n.file.text[:start]; strings.HasSuffix(head, "{") || strings.HasSuffix(head, "%(") {
				n.part(quoted, start, end, func(space) value { return value{state: unsure} })
			}
		}
	case strings.Contains(text, "{") && (!isTestFile(n.file) || n.up("assert_statement") == nil || n.parent.is("attribute")):
		py.bindTemplate(n, content)
	case !strings.ContainsFunc(text, func(r rune) bool { return !isWordRune(r) && r != '.' && r != ':' }):
		for start, end := range words(n.file.text, content.start, content.end) {
			var name *node
			name = n.part(quoted, start, end, func(space) value { return py.reflected(n, name) })
		}
	case isTestFile(n.file):
		for start, end := range words(n.file.text, content.start, content.end) {
			if word := n.file.text[start:end]; isCapitalised(word) || n.file.text[end] == '=' {
				n.part(quoted, start, end, func(space) value { return py.printed(n, word) })
			}
		}
	}
}

func isTestFile(f *file) bool {
	name := filepath.Base(f.path)
	return strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py")
}

// bindTemplate finds the attributes that str.format reads, as in "{point.x}".
func (py *python) bindTemplate(n, content *node) {
	text := n.file.text
	for start, end := range words(text, content.start, content.end) {
		brace := strings.LastIndexByte(text[content.start:start], '{')
		object := text[content.start+brace+1 : start]
		if brace < 0 || !strings.HasSuffix(object, ".") || strings.ContainsAny(object, "} \n") {
			continue
		}
		n.part(quoted, start, end, func(space) value {
			argument := n.parent.parent.child("arguments").find(func(k *node) bool { return k.child("name").text()+"." == object })
			if v := py.member(py.typeOf(argument.child("value")), text[start:end]); v.decided() {
				return v
			}
			return value{state: unsure}
		})
	}
}

// adopt puts a node from another tree below n.
func (n *node) adopt(kid *node) {
	kid.parent, kid.field = n, ""
	n.kids = inOrder(append(n.kids, kid))
}

func isAnnotation(n *node) bool {
	generic := n.up("subscript", "generic_type").item(0).text()
	generic = generic[strings.LastIndexByte(generic, '.')+1:]
	if oneOf(generic, "Literal Annotated") {
		return false
	}
	called := n.up("call").child("function").text()
	called = called[strings.LastIndexByte(called, '.')+1:]
	return n.up("type") != nil && n.up("type", "call").is("type") ||
		oneOf(generic, "Optional Union List Dict Set Tuple Type Callable Iterable Iterator Sequence Mapping list dict set tuple type") ||
		called == "cast" && n == n.parent.item(0) && n.parent.is("argument_list") ||
		called == "TypeVar" && n.parent.child("name").text() == "bound"
}

// bindDoctest parses the examples of a docstring in place, in a scope of their own below the module's.
func bindDoctest(docstring, content *node) {
	var code strings.Builder
	indent, inExample := "", false
	for line := range strings.Lines(content.text()) {
		rest := strings.TrimLeft(line, " \t")
		inExample = strings.HasPrefix(rest, ">>> ") || inExample && strings.HasPrefix(rest, "... ")
		if !inExample {
			code.WriteString(strings.Repeat(" ", len(line)-1) + "\n")
			continue
		}
		// Each line of code follows a line break, so that all are indented alike.
		indent = strings.Repeat(" ", len(line)-len(rest)+2) + "\n "
		code.WriteString(indent + rest[4:])
	}
	if block := docstring.file.graft("if 1:\n", code.String(), "\n", content.start).item(0).child("consequence"); block != nil {
		docstring.adopt(block)
		block.opens = &scope{node: block, parent: docstring.file.top}
	}
}

// reflected resolves a name in a string by how the string is used.
func (py *python) reflected(str, name *node) value {
	text := str.first("string_content").text()
	call := str.parent.parent
	called := call.child("function").text()
	called = called[strings.LastIndexByte(called, '.')+1:]
	holder := str.up("assignment").child("left").text()
	switch before := strings.TrimRight(name.file.text[str.first("string_content").start:name.start], ".:"); {
	case isInAll(name):
		return py.exported(name.file.top.owner, name.text())
	case before != "":
		// A dotted path, as mock.patch and entry points take.
		parts := strings.FieldsFunc(before, func(r rune) bool { return r == '.' || r == ':' })
		v := py.module(name.file, nth(parts, 0))
		if !v.isModule() {
			break
		}
		for _, part := range parts[1:] {
			v = py.valueOf(py.member(v, part))
		}
		if v = py.member(v, name.text()); str.parent.is("argument_list") && oneOf(called, "patch setattr delattr") {
			return v
		} else if v.sym != nil && v.sym.name != "" {
			return value{state: loose}
		}
	case text != name.text():
	case oneOf(holder, "__slots__ __match_args__"):
		return py.member(found(str.up("class_definition").child("name").symbol()), text)
	case oneOf(called, "getattr setattr hasattr delattr object __setattr__ __getattribute__ __delattr__") && str == str.parent.item(1):
		if v := py.member(py.typeOf(str.parent.item(0)), text); v.decided() {
			return v
		}
		return value{state: unsure}
	case oneOf(called, "TypeVar ParamSpec TypeVarTuple NewType") && str == str.parent.item(0) && holder == text:
		return py.meaning(str.up("assignment").child("left"))
	case str.plays("subscript", "subscript") && py.isClass(str.parent.child("value")):
		// An enum finds its members by name.
		return py.member(py.typeOf(str.parent.child("value")), text)
	case str.plays("subscript", "subscript") && strings.HasSuffix(str.parent.child("value").child("function").text(), "asdict"),
		str.plays("subscript", "subscript") && str.parent.child("value").child("function").text() == "vars" && str.parent.child("value").child("arguments").item(0) != nil,
		oneOf(called, "attrgetter methodcaller __setattr__ __getattribute__ __delattr__"), strings.HasSuffix(str.parent.child("value").text(), "__dict__"):
		return value{state: unsure}
	case oneOf(str.parent.child("value").text(), "globals() vars()"):
		return py.lookup(name.file.root, text, valueSpace)
	case str.plays("subscript", "subscript") && py.isFiledByName(text):
		return value{state: loose}
	case str.plays("key", "pair"), str.plays("subscript", "subscript"), oneOf(called, "setdefault"):
		return value{state: unsure, space: keywordSpace, name: "**"}
	case str.parent.is("tuple", "list", "set", "argument_list") && called != "print" && !strings.HasSuffix(str.up("call").child("function").text(), "namedtuple") && readsAttributesByVariable(name.file):
		return value{state: unsure}
	}
	return py.printed(str, name.text())
}

func (py *python) isClass(n *node) bool {
	v := py.typeOf(n)
	return v.sym != nil && v.sym.kind == typeKind && !v.instance
}

func readsAttributesByVariable(f *file) bool {
	return slices.ContainsFunc(slices.Concat(f.names["getattr"], f.names["setattr"], f.names["hasattr"]), func(n *node) bool {
		return n.parent.child("arguments").item(1).is("identifier")
	})
}

func (py *python) suspects(n *node, m value, sym *symbol) (suspect, judged bool) {
	if m.space != keywordSpace {
		// A module may be passed around like any value.
		if sym.scope.isModule() && m.state != loose {
			return n.plays("attribute", "attribute") && !py.isStandard(sym.name) && m.state == untyped && py.typeOf(n.receiver()).sym == nil &&
				!slices.ContainsFunc(py.declared(sym.name), func(s *symbol) bool { return s.owner() != nil }), true
		}
		return false, false
	}
	// The names by which the symbol's function, or its class, can be called.
	var callee string
	switch function := sym.scope.node; {
	case sym.owner() != nil && sym.kind == variableKind && py.takesAttributesByName(sym.owner()):
		return true, true
	case sym.space&keywordSpace != 0 && function.child("name").text() == "__init_subclass__":
		return true, true
	case sym.space&keywordSpace != 0:
		callee = function.child("name").text()
		if class := methodClass(function); class != nil && oneOf(callee, "__init__ __new__") {
			callee = class.name
		}
	case sym.owner() != nil && sym.decl.child("type") != nil && sym.space&valueSpace != 0:
		if n.is(quoted) && py.becomesDictionary(sym.owner()) {
			return true, true
		}
		callee = sym.owner().name
	default:
		return false, true
	}
	if m.name != "" && m.name != "**" {
		return m.name == callee, true
	}
	// The argument reaches the function only if that is called with ** or passed on as a value.
	return callee == "" || callee == "__call__" || slices.ContainsFunc(py.occurrences(callee), func(use *node) bool {
		if use.plays("attribute", "attribute") {
			use = use.parent
		}
		if use.plays("function", "call") {
			return use.parent.child("arguments").has("dictionary_splat")
		}
		return (m.name == "" || use.parent.parent.is("class_definition")) && use.declares == nil && !use.is(quoted) && use.up("type", "import_from_statement") == nil
	}) || slices.ContainsFunc(sym.file().names["cls"], func(use *node) bool {
		return use.plays("function", "call") && use.parent.child("arguments").has("dictionary_splat") && isCapitalised(callee)
	}), true
}

func (py *python) kin(a, b *symbol) kinship {
	stubs := strings.TrimSuffix(a.file().path, "i") == strings.TrimSuffix(b.file().path, "i") && a.file() != b.file()
	switch {
	case a.space&b.space&keywordSpace != 0:
		// Callers name a parameter alike for a method and for those that override it.
		first, second := a.scope.node.child("name").symbol(), b.scope.node.child("name").symbol()
		if first != nil && second != nil && first.name == second.name && (first == second || first.name != "__init__" && py.family(first).has(second)) {
			return same
		}
	case a.isLocal() || b.isLocal():
	case stubs && ownerName(a) == ownerName(b):
		return same
	case a.owner() != nil && b.owner() != nil && (py.conforms(a.owner(), b.owner()) || py.conforms(b.owner(), a.owner())):
		return lookalike
	}
	return unrelated
}

// conforms reports whether a class has all the members of a protocol.
func (py *python) conforms(class, protocol *symbol) bool {
	if !hasWord(protocol.decl.child("superclasses").text(), "Protocol") {
		return false
	}
	for name := range protocol.members.names {
		if py.member(found(class), name).sym == nil {
			return false
		}
	}
	return true
}

func (py *python) pinned(sym *symbol) string {
	function := sym.scope.node
	switch {
	case strings.HasPrefix(sym.name, "__") && strings.HasSuffix(sym.name, "__"):
		return "Python gives this name a meaning"
	case strings.HasPrefix(sym.name, "pytest_") && sym.scope.isModule():
		return "pytest finds its hooks by name"
	case sym.kind == functionKind && isDecorated(sym.decl, "fixture"):
		return "pytest finds fixtures by name"
	case sym.kind == parameterKind && function.is("function_definition") && receiverClass(function.child("body").asName(sym)) == nil &&
		(strings.HasPrefix(function.child("name").text(), "test") || isDecorated(function, "fixture")):
		return "pytest passes this argument by name"
	case sym.kind == parameterKind && function.is("function_definition") && isDecorated(function, "option argument"):
		return "a decorator passes this argument by name"
	case sym.isLocal():
		for _, reader := range []string{"locals", "eval", "exec"} {
			if i := slices.IndexFunc(sym.file().names[reader], func(n *node) bool { return n.plays("function", "call") && n.scope() == sym.scope }); i >= 0 {
				return reader + "() at " + sym.file().names[reader][i].where() + " reads it by name"
			}
		}
		return ""
	case sym.owner() != nil && hasWord(sym.owner().decl.child("superclasses").text(), "TypedDict"):
		return "it is the key of a dictionary"
	}
	if at := py.mangledUse(sym); at != nil {
		return "it is part of the name " + at.text() + " at " + at.where()
	}
	if at := py.formattedByName(sym); at != nil {
		return "a template reads it by name through " + at.text() + "() at " + at.where()
	}
	if at := cmp.Or(py.computedName(sym), computedGlobal(sym)); at != nil {
		return "its name may be computed or read at " + at.where()
	}
	return py.overridesLibrary(sym, sym.kind == functionKind && isDecorated(sym.decl, "override"))
}

// mangledUse finds a private member that is spelled _Class__name, where the symbol is that class or that member.
func (py *python) mangledUse(sym *symbol) *node {
	class, names := sym.owner(), []string{sym.name}
	if sym.kind == typeKind && sym.members != nil {
		class, names = sym, slices.Sorted(maps.Keys(sym.members.names))
	}
	for _, name := range names {
		if class != nil && strings.HasPrefix(name, "__") && !strings.HasSuffix(name, "__") {
			if uses := py.occurrences("_" + strings.TrimLeft(class.name, "_") + name); len(uses) > 0 {
				return uses[0]
			}
		}
	}
	return nil
}

// formattedByName finds the call that hands a module's names to a template that has the symbol's, as in "{name}".format(**globals()).
func (py *python) formattedByName(sym *symbol) *node {
	f := sym.file()
	if sym.scope != f.top || !strings.Contains(f.text, "{"+sym.name) && !strings.Contains(f.text, "%("+sym.name+")") {
		return nil
	}
	calls := slices.Concat(f.names["globals"], f.names["locals"], f.names["vars"])
	return nth(calls, slices.IndexFunc(calls, func(n *node) bool {
		return n.plays("function", "call") && (n.text() == "globals" || n.scope() == f.top)
	}))
}

// asName returns a use of sym at n.
func (n *node) asName(sym *symbol) *node {
	return &node{kind: "identifier", start: sym.names[0].start, end: sym.names[0].end, parent: n, file: sym.file()}
}

// computedName finds a getattr whose argument is built from a prefix, as visitors do, and that may spell
// the name of a function, or take that of a class to find its handler.
func (py *python) computedName(sym *symbol) (at *node) {
	owner := sym.owner()
	if sym.kind != functionKind && sym.kind != typeKind {
		return nil
	}
	if owner != nil && strings.HasPrefix(sym.name, "visit_") && strings.Contains(owner.decl.child("superclasses").text(), "ast.") {
		return owner.decl
	}
	for _, call := range py.occurrences("getattr") {
		around, arguments := call.up("function_definition"), call.parent.child("arguments")
		if around == nil || arguments.item(1).is("string") && !arguments.item(1).has("interpolation") {
			continue
		}
		around.walk(func(n *node) {
			prefix, _, _ := strings.Cut(strings.ReplaceAll(n.text(), "%", "{"), "{")
			switch {
			case !n.is("string_content") || len(prefix) <= 2:
			case sym.kind == typeKind:
				if hasWord(around.text(), "__name__") && len(py.declared(prefix+sym.name))+len(py.declared(prefix+strings.ToLower(sym.name))) > 0 {
					at = n
				}
			case prefix != sym.name && strings.HasPrefix(sym.name, prefix):
				if class := py.typeOf(arguments.item(0)).sym; class == nil || class.kind != typeKind || py.relatives(class)[owner] {
					at = n
				}
			}
		})
	}
	return at
}
