package syntax

import (
	"slices"
	"strconv"
	"strings"
)

// self returns what Self means at n.
func (rs *rust) self(n *node) value {
	holder := n.up("impl_item", "trait_item", "struct_item", "enum_item")
	if holder.is("impl_item") {
		return rs.typeOf(holder.child("type"))
	}
	return found(declaredBy(holder))
}

// associated resolves what follows "::".
func (rs *rust) associated(of value, name string, in space) value {
	switch {
	case of.isModule():
		if v := rs.inScope(rs.contents(of.sym), name, in, map[*scope]bool{}); v.decided() {
			return v
		}
		if in&macroSpace != 0 {
			if v := rs.macro(of.sym.decl, name); v.sym != nil {
				return v
			}
		}
		// Unless the module has it as something else, a macro may declare it.
		if name == "super" {
			return rs.superOf(rs.contents(of.sym))
		} else if in != anySpace && rs.inScope(rs.contents(of.sym), name, anySpace, map[*scope]bool{}).sym != nil {
			return value{}
		}
		return value{state: outside, vendor: true, name: name}
	case of.state == outside && (in&valueSpace == 0 || in == anySpace || !rs.hasExtension(name)):
		return value{state: outside, vendor: of.vendor, name: name}
	case in&valueSpace != 0:
		in |= methodSpace
	}
	return rs.member(of, name, in)
}

func (rs *rust) superOf(module *scope) value {
	if module == nil || rs.super(module) == nil {
		return value{}
	}
	return found(rs.super(module).owner)
}

// hasExtension reports whether a type that seems foreign may have a method of the project's: from a trait, or as a macro declares the type.
func (rs *rust) hasExtension(name string) bool {
	return slices.ContainsFunc(rs.occurrences(name), func(n *node) bool {
		if n.declares == nil || n.declares.owner() == nil || n.declares.kind == aliasKind {
			return false
		}
		owner := n.declares.owner()
		return owner.kind == interfaceKind || owner.kind == implKind && len(owner.bases) == 0 && rs.typeOf(owner.typed).sym == nil
	})
}

func (rs *rust) member(of value, name string, in space) value {
	for of.state == outside && oneOf(of.name, "Box Rc Arc Cow Pin Ref RefMut MutexGuard RwLockReadGuard RwLockWriteGuard ManuallyDrop LazyLock") && of.instance {
		of = nth(of.args, 0)
	}
	if of.state == outside && (of.vendor && len(of.args) > 0 || in&methodSpace != 0 && rs.hasExtension(name)) {
		of = of.opaque()
	}
	v := rs.inherited(of, name, in)
	if v.decided() || of.sym == nil || in == fieldSpace {
		return v
	}
	var ofTraits []value
	for _, n := range rs.occurrences(name) {
		sym := n.declares
		if sym == nil || sym.space&in == 0 || sym.owner() == nil || sym.owner().kind != implKind || rs.typeOwning(sym) != of.sym {
			continue
		}
		if len(sym.owner().bases) == 0 {
			return found(sym)
		}
		if trait := sym.owner().bases[0](); trait.sym != nil {
			ofTraits = append(ofTraits, rs.inherited(trait, name, in))
		} else {
			ofTraits = append(ofTraits, found(sym))
		}
	}
	if len(ofTraits) == 0 && of.sym.name != "" {
		ofTraits = rs.provided(of.sym, name, in)
	}
	if agreed := agree(ofTraits); agreed.decided() {
		return agreed
	}
	return v
}

// provided returns the methods with a name that a type has from the traits that it implements.
func (rs *rust) provided(t *symbol, name string, in space) (methods []value) {
	if !rs.hasExtension(name) {
		return nil
	}
	for _, f := range rs.mentioning(t.name) {
		for _, impl := range f.types {
			if impl.kind == implKind && len(impl.bases) > 0 && rs.typeOf(impl.typed).sym == t {
				if v := rs.inherited(impl.bases[0](), name, in); v.sym != nil {
					methods = append(methods, v)
				}
			}
		}
	}
	return methods
}

// positional returns the type of a field of a tuple struct or variant.
func (rs *rust) positional(of value, index int, skips bool) value {
	if of.sym == nil || skips {
		return of.opaque()
	}
	return rs.typeOf(nth(of.sym.decl.child("body").children("type"), index)).instantiated()
}

// passed returns the type of a closure's parameter.
func (rs *rust) passed(closure *node) value {
	method := closure.parent.parent.child("function")
	of := rs.typeOf(method.child("value"))
	if closure.parent.is("arguments") && len(closure.child("parameters").items()) == 1 &&
		oneOf(method.child("field").text(), "map filter for_each any all find position and_then filter_map flat_map map_or retain is_some_and take_while") {
		return of.element()
	}
	return of.opaque()
}

func (rs *rust) infer(n *node) value {
	switch n.kind {
	case "identifier", "type_identifier", "field_identifier":
		if n.text() == "Self" {
			return rs.self(n)
		}
		v := rs.valueOf(rs.meaning(n))
		// A macro may declare a variable or a static of any type.
		if v.state == outside && !v.instance && (n.sibling(1).is(".") || n.field == "value" || n.parent.is("unary_expression")) {
			return value{}
		}
		return v
	case "scoped_identifier", "scoped_type_identifier":
		if n.child("name").is("super") {
			return rs.associated(rs.typeOf(n.child("path")), "super", typeSpace)
		}
		return rs.typeOf(n.child("name"))
	case "self":
		if n.field == "path" || n.up("use_declaration") != nil || n.sibling(1).is("::") {
			return found(n.scope().module().owner)
		}
		return rs.self(n).instantiated()
	case "super":
		return rs.superOf(n.scope().module())
	case "crate", "metavariable":
		if oneOf(n.text(), "crate $crate") {
			return found(rs.crateOf(n.scope()).owner)
		}
	case "field_expression":
		if index, err := strconv.Atoi(n.child("field").text()); err == nil {
			return rs.positional(rs.typeOf(n.child("value")), index, false)
		}
		return rs.typeOf(n.child("field"))
	case "generic_type", "generic_type_with_turbofish":
		v := rs.typeOf(n.child("type"))
		if arguments := n.child("type_arguments").filter(func(k *node) bool { return k.named && !k.is("lifetime") }); len(arguments) > 0 {
			// The arguments of an alias need not be those of the type that it stands for.
			if alias := rs.meaning(lastSegment(n.child("type"))).sym; alias == nil || v.name == "Result" {
				v.args = rs.typesOf(arguments)
			}
		}
		return v
	case "reference_type", "pointer_type", "dynamic_type", "abstract_type", "bracketed_type", "qualified_type", "reference_expression",
		"parenthesized_expression", "unsafe_block", "block", "type_binding":
		return rs.typeOf(n.item(-1))
	case "generic_function", "await_expression", "bounded_type":
		return rs.typeOf(n.item(0))
	case "unary_expression":
		if v := rs.typeOf(n.item(0)); n.has("*") && v.sym != nil && !rs.implementsDeref(v.sym) {
			return v
		}
	case "type_cast_expression":
		return rs.typeOf(n.child("type")).instantiated()
	case "array_type":
		return builtin("slice", rs.typeOf(n.child("element")).instantiated())
	case "struct_expression":
		return rs.result(rs.typeOf(n.child("name")))
	case "try_expression":
		if v := rs.typeOf(n.item(0)); v.state == outside && oneOf(v.name, "Option Result") {
			return nth(v.args, 0)
		} else {
			return v.opaque()
		}
	case "index_expression":
		if v := rs.typeOf(n.item(0)); n.item(1).is("range_expression") && v.state == outside {
			return v
		} else if n.item(1).is("integer_literal", "identifier", "binary_expression", "field_expression") {
			return v.element()
		}
	case "call_expression":
		return rs.inferCall(n)
	case "macro_invocation":
		if name := n.child("macro").text(); oneOf(name, "vec format") {
			return builtin(name)
		}
	case "primitive_type":
		return value{state: outside, name: n.text()}
	case "string_literal", "raw_string_literal", "integer_literal", "float_literal", "char_literal", "array_expression", "range_expression":
		return builtin(n.kind)
	}
	return value{}
}

func (rs *rust) implementsDeref(t *symbol) bool {
	return slices.ContainsFunc(rs.mentioning("Deref"), func(f *file) bool { return strings.Contains(f.text, "Deref for "+t.name) })
}

func (rs *rust) inferCall(n *node) value {
	function := n.child("function")
	if function.is("generic_function") {
		function = function.child("function")
	}
	callee := rs.typeOf(function)
	if callee.sym != nil {
		return rs.result(callee)
	}
	method := function.item(-1).text()
	if path := function.child("path"); path != nil {
		t := rs.typeOf(path)
		switch {
		case t.sym != nil && method == "default":
			return t.instantiated()
		case t.state == outside && isCapitalised(t.name) && oneOf(method, "new with_capacity from") && !t.vendor:
			if oneOf(t.name, "Box Rc Arc RefCell Mutex") && method == "new" {
				t.args = []value{rs.typeOf(n.child("arguments").item(0))}
			}
			return t.instantiated()
		}
		return callee.opaque()
	}
	of := rs.typeOf(function.child("value"))
	switch {
	case method == "clone" && of.decided():
		return of
	case of.state != outside || of.vendor:
	case oneOf(method, "unwrap expect unwrap_or unwrap_or_else unwrap_or_default") && oneOf(of.name, "Option Result"):
		return nth(of.args, 0)
	case oneOf(method, "borrow borrow_mut") && of.name == "RefCell":
		return of.element()
	case oneOf(method, "as_ref as_mut take map_err") && oneOf(of.name, "Option Result"):
		return of
	case oneOf(method, "first last first_mut last_mut pop next peek find get get_mut") && len(of.args) == 1 && oneOf(of.name, "Vec VecDeque slice Iterator"):
		return builtin("Option", of.args...)
	case oneOf(method, "iter iter_mut into_iter rev filter skip peekable cloned copied drain") && len(of.args) == 1 && oneOf(of.name, "Vec VecDeque slice Iterator"):
		return builtin("Iterator", of.args...)
	case oneOf(method, "values values_mut into_values") && len(of.args) == 2 && oneOf(of.name, "HashMap BTreeMap"):
		return builtin("Iterator", of.args[1])
	case oneOf(method, "get get_mut remove") && len(of.args) == 2 && oneOf(of.name, "HashMap BTreeMap"):
		return builtin("Option", of.args[1])
	case oneOf(method, "len to_string as_bytes as_str trim chars bytes to_vec"):
		return builtin(method)
	}
	return callee.opaque()
}
