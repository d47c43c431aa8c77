package syntax

import (
	"path/filepath"
	"slices"
	"strings"
)

// cpp reads C too. It does not run the preprocessor: every file sees what is not private to another.
type cpp struct{ *project }

func (c *cpp) bind(n *node) {
	name := n.child("name")
	switch n.kind {
	case "compound_statement":
		if n.parent.is("function_definition") {
			n.opens = n.parent.opens
		}
		open(n)
	case "for_statement", "if_statement", "while_statement", "switch_statement", "catch_clause", "lambda_expression", "template_declaration":
		open(n)
	case "namespace_definition":
		c.bindNamespace(n)
	case "struct_specifier", "class_specifier", "union_specifier", "enum_specifier":
		c.bindType(n)
	case "enumerator":
		s := n.scope()
		s.declare(name, n, constantKind, valueSpace, 0)
	case "function_definition", "declaration", "field_declaration", "type_definition", "parameter_declaration", "optional_parameter_declaration",
		"variadic_parameter_declaration", "for_range_loop":
		c.bindDeclaration(n)
	case "alias_declaration":
		declaring(n).declare(name, n, aliasKind, typeSpace, 0).typed = n.child("type")
	case "type_parameter_declaration", "optional_type_parameter_declaration", "variadic_type_parameter_declaration":
		n.scope().declare(n.first("type_identifier"), n, genericKind, typeSpace, 0)
	case "using_declaration":
		n.scope().globs = append(n.scope().globs, n)
	case "preproc_def", "preproc_function_def":
		n.file.top.declare(name, n, macroKind, anySpace, 0)
		for _, parameter := range n.child("parameters").items() {
			open(n).declare(parameter, parameter, parameterKind, anySpace, 0)
		}
	case "preproc_arg":
		c.bindMacroBody(n)
	}
}

// declaring returns the scope that a declaration adds to: a template's own holds only its parameters.
func declaring(n *node) *scope {
	s := n.parent.scope()
	for s.owner == nil && s.node.is("template_declaration") && !n.parent.is("template_parameter_list") {
		s = s.parent
	}
	if n.parent.is("friend_declaration") {
		return s.module()
	}
	return s
}

func (c *cpp) bindNamespace(n *node) {
	s := n.scope()
	n.child("name").walk(func(name *node) {
		if name.is("namespace_identifier") {
			s = s.declare(name, n, moduleKind, typeSpace, 0).body()
		}
	})
	if body := n.child("body"); body != nil {
		body.opens = s
	}
}

func (c *cpp) bindType(n *node) {
	name, body := n.child("name"), n.child("body")
	if body == nil {
		return
	}
	var sym *symbol
	if name.is("type_identifier") {
		s := declaring(n)
		for !s.isModule() && s.owner != nil && filepath.Ext(n.file.path) == ".c" {
			s = s.parent
		}
		sym = s.declare(name, n, typeKind, typeSpace, 0)
		sym.kind = typeKind
	} else {
		sym = nameless(n, typeKind)
		c.extend(sym, name)
	}
	c.extend(sym, n.first("base_class_clause").filter(func(k *node) bool { return k.named && !k.is("access_specifier") })...)
	switch {
	case n.is("enum_specifier") && !n.has("class", "struct"):
	case name == nil && n.parent.is("field_declaration") && n.parent.child("declarator") == nil:
		// The members of an anonymous union belong to the type around it.
	default:
		body.opens = sym.body()
		body.opens.parent = n.scope()
	}
}

// declarator returns the name in a declarator, and the parameters if it declares a function.
func declarator(n *node) (name, function *node) {
	for n != nil && strings.HasSuffix(n.kind, "_declarator") && !n.is("structured_binding_declarator") {
		if n.is("function_declarator") && !n.child("declarator").is("parenthesized_declarator") {
			function = n
		}
		if inner := n.child("declarator"); inner != nil {
			n = inner
		} else {
			n = n.item(-1)
		}
	}
	return n, function
}

func (c *cpp) bindDeclaration(n *node) {
	if n.is("function_definition", "for_range_loop") {
		open(n)
	}
	s := declaring(n)
	if n.is("for_range_loop") {
		s = n.opens
	} else if list := n.parent; list.is("parameter_list") && !isDefinedBy(list) {
		s = open(list)
	}
	for _, d := range n.children("declarator") {
		name, function := declarator(d)
		k, in, from := variableKind, valueSpace, 0
		switch {
		case n.is("type_definition"):
			k, in = aliasKind, typeSpace
		case function != nil && s.owner == nil && !n.is("function_definition") && filepath.Ext(n.file.path) != ".c":
			// "T x(a);" in a block makes a variable.
			from = n.start
		case function != nil && (s.owner != nil || n.is("declaration")):
			k = functionKind
			if s.owner == nil {
				s = s.module()
			}
		case s.owner == nil:
			from = d.start
		}
		isMember := s.owner != nil && !s.isModule()
		if isMember && k != aliasKind {
			in |= fieldSpace
		}
		names := []*node{name}
		if name.is("structured_binding_declarator") {
			names = name.items()
		}
		for _, name := range names {
			if !name.is("identifier", "field_identifier", "type_identifier") || isMember && name.text() == s.owner.name {
				continue
			}
			sym := s.declare(name, n, k, in, from)
			if typed := n.child("type"); len(names) == 1 && !typed.is("placeholder_type_specifier") {
				sym.typed = typed
			} else if len(names) == 1 && n.is("for_range_loop") {
				sym.values = append(sym.values, func() value { return c.typeOf(n.child("right")).element() })
			} else if len(names) == 1 {
				sym.values = append(sym.values, c.lazily(d.child("value")))
			}
		}
	}
}

// isDefinedBy reports whether a parameter list's names are in scope in a body.
func isDefinedBy(list *node) bool {
	holder := list.up("function_definition", "lambda_expression", "catch_clause", "parameter_list", "declaration", "field_declaration", "type_definition")
	return holder.is("function_definition", "lambda_expression", "catch_clause") && !holder.child("body").holds(list)
}

// bindMacroBody finds the words of a macro's replacement text.
func (c *cpp) bindMacroBody(n *node) {
	text := n.file.text
	code := mask(n.text(), c.lexicon())
	for start, end := range words(text, n.start, n.end) {
		if code[start-n.start] <= stringByte || !isIdentifier(text[start:end]) {
			continue
		}
		before := strings.TrimSpace(text[n.start:start])
		n.part(macroWord, start, end, func(space) value {
			if local := n.parent.opens.get(text[start:end], anySpace); local != nil {
				return found(local)
			}
			if strings.HasSuffix(before, ".") || strings.HasSuffix(before, "->") {
				return value{space: fieldSpace}
			}
			if v := c.lookup(n, text[start:end], anySpace); v.sym != nil {
				return v
			}
			return value{state: loose}
		})
	}
}

// suspects makes a local a doubt in the body of a macro that its function uses.
func (c *cpp) suspects(n *node, m value, sym *symbol) (suspect, judged bool) {
	if sym.isLocal() && n.is(macroWord) && m.state == loose {
		return slices.ContainsFunc(sym.file().names[n.parent.parent.child("name").text()], sym.scope.node.holds), true
	}
	return false, false
}
