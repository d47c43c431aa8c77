package syntax

import (
	"slices"
	"strings"
)

// printed leaves open whether a word in a test's string is a name that Python prints: that of a class, of an enum's member or of a dataclass's field.
func (py *python) printed(str *node, word string) value {
	test := str.up("function_definition", "module").text()
	if !isTestFile(str.file) || !strings.Contains(test, "assert") {
		return value{state: outside}
	}
	for _, sym := range py.declared(word) {
		switch owner := sym.owner(); {
		case sym.kind == typeKind && (hasWord(test, "repr") || len(py.classNameReads()) > 0 || strings.Contains(str.text(), word+"(") || strings.Contains(str.text(), word+".")):
			return value{state: loose}
		case owner == nil || sym.kind != variableKind:
		case py.isEnum(owner) && (strings.Contains(str.text(), owner.name+"."+word) || strings.Contains(test, ".name") || hasWord(test, "repr")),
			sym.decl.child("type") != nil && strings.Contains(str.text(), word+"=") && slices.ContainsFunc(py.heirNames(owner), func(name string) bool { return strings.Contains(test, name+"(") }):
			return value{state: unsure}
		}
	}
	return value{state: outside}
}

func (py *python) heirNames(class *symbol) (names []string) {
	for relative := range py.relatives(class) {
		names = append(names, relative.name)
	}
	return names
}

func (py *python) isEnum(class *symbol) bool {
	_, foreign := py.ancestry(class)
	return slices.ContainsFunc(foreign, func(base value) bool { return oneOf(base.name, "Enum IntEnum StrEnum Flag IntFlag") })
}

// classNameReads returns each "x.__name__".
func (py *python) classNameReads() []*node {
	return slices.DeleteFunc(py.occurrences("__name__"), func(n *node) bool { return !n.plays("attribute", "attribute") })
}

// isFiledByName reports whether a key may be the name of a class or a function, as in registry[cls.__name__].
func (py *python) isFiledByName(key string) bool {
	return slices.ContainsFunc(py.declared(key), func(sym *symbol) bool { return sym.kind == typeKind || sym.decl.parent.is("decorated_definition") }) &&
		slices.ContainsFunc(py.classNameReads(), func(n *node) bool { return n.parent.plays("subscript", "subscript") })
}

// becomesDictionary reports whether the fields of a class may turn into keys.
func (py *python) becomesDictionary(class *symbol) bool {
	return slices.ContainsFunc(slices.Concat(py.occurrences("asdict"), py.occurrences("_asdict")), func(n *node) bool {
		object := n.receiver()
		if n.text() == "asdict" {
			object = n.up("call").child("arguments").item(0)
		}
		of := py.typeOf(object)
		return object != nil && (!of.decided() || py.relatives(class)[of.sym])
	})
}

// takesAttributesByName reports whether a class copies keywords or keys to its attributes.
func (py *python) takesAttributesByName(class *symbol) bool {
	types, _ := py.ancestry(class)
	return slices.ContainsFunc(types, func(t *symbol) bool {
		text := t.decl.text()
		return strings.Contains(text, "self.__dict__.update(") || strings.Contains(text, "vars(self).update(") ||
			strings.Contains(text, "setattr(self, ") && strings.Contains(text, "**") && strings.Contains(text, ".items()")
	})
}

// computedGlobal finds a globals()[key] whose key is computed, and may be the name of a symbol.
func computedGlobal(sym *symbol) *node {
	for _, n := range sym.file().names["globals"] {
		read := n.parent.parent
		key := read.child("subscript")
		if read.child("attribute").text() == "get" {
			key = read.parent.child("arguments").item(0)
		}
		if sym.scope != sym.file().top || key == nil || read.plays("left", "assignment") || key.is("string") && !key.has("interpolation") {
			continue
		}
		var prefix string
		if at := strings.IndexAny(key.text(), `"'`); at >= 0 && at < 2 {
			prefix = key.text()[at+1:]
			prefix = prefix[:strings.IndexAny(prefix+"{", `{%"'`)]
		}
		if strings.HasPrefix(sym.name, prefix) && (prefix != "" || sym.kind != variableKind) {
			return n
		}
	}
	return nil
}

// followsPath reports whether a name in a string comes after the dotted path of a module, as in "shop.cart.Cart".
func (py *python) followsPath(n *node, module *file) bool {
	if !n.is(quoted) || !strings.ContainsAny(n.file.text[n.start-1:n.start], ".:") {
		return false
	}
	head := n.file.text[:n.start-1]
	return head[len(strings.TrimRightFunc(head, func(r rune) bool { return r == '.' || isWordRune(r) })):] == py.pathTo(n.file, module.path, false)
}

// isFilledFromAttributes reports whether a template takes its values from an object's dictionary, as in "{x}".format(**vars(point)).
func isFilledFromAttributes(template *node) bool {
	var values string
	if template.plays("left", "binary_operator") {
		values = template.parent.child("right").text()
	} else if template.plays("object", "attribute") {
		values = template.parent.parent.child("arguments").text()
	}
	return strings.Contains(values, ".__dict__") || strings.Contains(values, "vars(") || strings.Contains(values, "asdict(")
}
