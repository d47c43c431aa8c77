package syntax

import (
	"slices"
	"strings"
)

// bindMacro parses a macro's arguments as expressions or as statements, where they read as such.
func (rs *rust) bindMacro(n *node) {
	tokens := n.first("token_tree")
	if tokens == nil || len(tokens.kids) < 3 {
		return
	}
	start := tokens.start + 1
	body := n.file.text[start : tokens.end-1]
	statement := func(root *node) *node { return root.item(0).child("body").item(0) }
	var code *node
	if comma := tokens.first(","); comma != nil && strings.HasSuffix(n.child("macro").text(), "matches") {
		arms := body[:comma.start-start] + "{" + strings.TrimRight(body[comma.end-start:], ", \t\r\n")
		code = statement(n.file.graft("fn f(){match ", arms, "\n=>0}}", start))
	}
	if lastSegment(n.child("macro")).text() == "cfg_if" {
		body = withoutBranches(tokens)
	}
	if code == nil {
		code = statement(n.file.graft("fn f(){[", body, "\n]}", start))
	}
	if code == nil {
		// Items that a macro is given may be declared in any way, so only their bodies can be trusted.
		if code = n.file.graft("fn f(){", body, "\n}", start).item(0).child("body"); code == nil {
			return
		}
		for _, item := range code.items() {
			if strings.HasSuffix(item.kind, "_item") && !n.parent.is("block", "expression_statement") || item.is("static_item") {
				code.opens = n.scope()
			}
		}
	}
	code.parent, code.start, code.end = n, tokens.start, tokens.end
	n.kids[len(n.kids)-1] = code
	for _, argument := range code.items() {
		// In format!("{x}", x = 1), x is the macro's own.
		if name := argument.child("left"); argument.is("assignment_expression") && name.is("identifier") && code.has("string_literal", "raw_string_literal") {
			name.link = func(space) value { return value{state: outside} }
		}
	}
}

// withoutBranches returns the body of a cfg_if! with all blanked out but the code in its branches.
func withoutBranches(tokens *node) string {
	start := tokens.start + 1
	body := []byte(strings.Repeat(" ", tokens.end-1-start))
	for _, branch := range tokens.items() {
		if strings.HasPrefix(branch.text(), "{") && branch.end-branch.start > 2 {
			copy(body[branch.start+1-start:], branch.file.text[branch.start+1:branch.end-1])
		}
	}
	return string(body)
}

// bindString finds the names in a format string, and in the paths that attributes quote.
func (rs *rust) bindString(n *node) {
	text := n.file.text
	if n.up("attribute") != nil {
		if key := n.sibling(-2).text(); n.sibling(-1).is("=") && (strings.HasSuffix(key, "with") || oneOf(key, "default skip_serializing_if from into try_from bound")) {
			for start, end := range words(text, n.start, n.end) {
				n.part(quoted, start, end, func(space) value { return value{state: loose} })
			}
		}
		return
	}
	if !isFormatString(n) {
		return
	}
	for start, end := range words(text, n.start, n.end) {
		head := text[n.start:start]
		braces := len(head) - len(strings.TrimRight(head, "{"))
		inPlaceholder := strings.LastIndexByte(head, '{') > strings.LastIndexByte(head, '}')
		argument := braces%2 == 1 && strings.ContainsAny(text[end:end+1], ":}") && !strings.HasSuffix(head, `\u{`)
		if width := inPlaceholder && text[end] == '$'; !argument && !width {
			continue
		}
		name := text[start:end]
		if n.parent.find(func(k *node) bool { return k.child("left").text() == name || k.text() == name && k.sibling(1).is("=") }) == nil {
			n.part(quoted, start, end, func(space) value { return rs.lookup(n, name, valueSpace) })
		}
	}
}

// isFormatString reports whether a string stands where a macro takes its template.
func isFormatString(n *node) bool {
	macro := lastSegment(n.parent.parent.child("macro")).text()
	if n.parent.is("token_tree") && n.parent.sibling(-1).is("!") {
		macro = n.parent.sibling(-2).text()
	}
	commas := len(n.parent.filter(func(k *node) bool { return k.is(",") && k.start < n.start }))
	switch {
	case oneOf(macro, "assert_eq assert_ne debug_assert_eq debug_assert_ne"):
		return commas == 2
	case oneOf(macro, "write writeln assert debug_assert ensure"):
		return commas == 1
	}
	return macro != "" && !oneOf(macro, "vec concat stringify json env include_str matches dbg") && n.parent.first("string_literal", "raw_string_literal") == n
}

// token resolves a name among tokens that could not be parsed, from its neighbours.
func (rs *rust) token(n *node) value {
	name, before, after := n.text(), n.sibling(-1), n.sibling(1)
	called := after.is("token_tree") && after.kids[0].is("(")
	in := valueSpace | typeSpace
	switch {
	case n.up("attribute") != nil:
		// Attributes have words of their own, but some take an expression after "=".
		if before.is("=") || before.is("::") {
			return value{state: loose}
		}
		return value{state: outside}
	case before.is("'"):
		return value{state: outside}
	case after.is("!"):
		in = macroSpace
	case after.is("::"):
		in = typeSpace
	}
	switch receiver := n.sibling(-2); {
	case before.is("."):
		if in = fieldSpace; called || after.is("::") {
			in = methodSpace
		}
		if receiver.is("identifier") || receiver.is("self") && n.up("macro_definition") == nil {
			return rs.member(rs.typeOf(receiver), name, in)
		}
		return value{space: in}
	case before.is("::"):
		if of := rs.typeOf(receiver); of.decided() {
			return rs.associated(of, name, in)
		}
		return value{state: loose}
	case before.is("fn", "struct", "enum", "const", "static", "type", "trait", "mod") && !before.sibling(-1).is("*", "'"):
		if v := rs.inherited(rs.implementedAround(n), name, methodSpace|typeSpace); v.decided() {
			return v
		}
		return value{state: loose}
	case after.is(":") && n.parent.kids[0].is("{") && !before.is("let", "mut"):
		if literal := n.parent.sibling(-1); literal.is("identifier") {
			if v := rs.member(rs.typeOf(literal), name, fieldSpace); v.sym != nil {
				return v
			}
		}
		return value{state: unsure, space: fieldSpace}
	case n.parent.kids[0].is("{") && before.is("{", ",") && after.is("}", ",") && isCapitalised(n.parent.sibling(-1).text()) && !isCapitalised(name):
		return value{state: loose}
	}
	v := rs.lookup(n, name, in)
	rebound := n.up("macro_definition", "macro_invocation")
	for _, other := range n.file.names[name] {
		if rebound.holds(other) && other.parent.is("token_tree", "token_repetition") && bindsVariable(other) {
			if v.sym == nil || !v.sym.isLocal() {
				return value{state: outside}
			}
		}
	}
	// A macro's body means what its names mean where it is used.
	if v.sym == nil && (n.up("macro_definition") != nil || rs.takesNames(rebound)) {
		return value{state: loose}
	}
	return v
}

// takesNames reports whether a call is of one of the project's macros that may put a bare name anywhere.
func (rs *rust) takesNames(call *node) bool {
	macro := rs.meaning(lastSegment(call.child("macro"))).sym
	return macro != nil && strings.Contains(macro.decl.text(), ":ident")
}

// declaredByMacro finds the token by which a call of a macro at the top of a file seems to declare a name that nothing else does.
func (rs *rust) declaredByMacro(f *file, name string) *node {
	for _, n := range f.names[name] {
		call := n.up("macro_invocation")
		if call == nil || n.up("function_item", "impl_item", "mod_item", "macro_definition") != nil || rs.lookup(f.root, name, anySpace).sym != nil {
			continue
		}
		if n.sibling(-1).is("struct", "enum", "trait", "type", "static", "const", "fn") && n.parent.parent == call || n.sibling(-1).text() == "ref" ||
			n == n.parent.item(0) && n.parent.parent == call && rs.takesNames(call) && rs.declaresItsArgument(call) && !oneOf(name, "String Vec Option Box Result") {
			return n
		}
	}
	return nil
}

func (rs *rust) declaresItsArgument(call *node) bool {
	body := rs.meaning(lastSegment(call.child("macro"))).sym.decl.text()
	return slices.ContainsFunc(strings.Fields("struct enum trait type static const fn"), func(keyword string) bool { return strings.Contains(body, keyword+" $") })
}

// implementedAround returns the trait in whose impl block a token stands, or in whose impl blocks alone its macro is called.
func (rs *rust) implementedAround(token *node) value {
	block, macro := token.up("token_tree"), token.up("macro_definition").child("name")
	if block.plays("right", "macro_rule") && macro != nil {
		var traits []value
		for _, call := range rs.occurrences(macro.text()) {
			if call.sibling(1).is("!") {
				traits = append(traits, rs.typeOf(call.up("impl_item", "function_item").child("trait")))
			}
		}
		return agree(traits)
	}
	for n := block.sibling(-1); n != nil && !n.is("impl", ";") && !strings.HasPrefix(n.text(), "{"); n = n.sibling(-1) {
		if n.is("for") && n.sibling(-1).is("identifier") && !n.sibling(1).is("<") {
			return rs.typeOf(n.sibling(-1))
		}
	}
	return value{}
}

// bindsVariable reports whether a token stands where a variable is declared, unlike those of "&mut x", "impl T for X" and "a | b()".
func bindsVariable(token *node) bool {
	before := token.sibling(-1)
	return !isCapitalised(token.text()) && (before.is("let") || before.is("mut") && !before.sibling(-1).is("&", "*") ||
		before.is("for") && token.sibling(1).text() == "in" || before.is("|") && token.sibling(1).is("|", ",", ":"))
}

// suspects makes a local a doubt in tokens that may be a struct's shorthand.
func (rs *rust) suspects(n *node, m value, sym *symbol) (suspect, judged bool) {
	if sym.isLocal() && m.state == loose && n.parent.is("token_tree") {
		return rs.lookup(n, sym.name, valueSpace).sym == sym, true
	}
	return false, false
}
