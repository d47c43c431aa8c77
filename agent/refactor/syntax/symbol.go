package syntax

import "slices"

// A space is a set of namespaces: names in different ones do not meet.
type space uint8

const (
	valueSpace space = 1 << iota
	typeSpace
	macroSpace
	fieldSpace
	methodSpace
	keywordSpace // Python's parameters, as calls name them

	memberSpace = fieldSpace | methodSpace
	anySpace    = valueSpace | typeSpace | macroSpace | memberSpace
)

type kind string

const (
	variableKind  kind = "variable"
	constantKind  kind = "constant"
	parameterKind kind = "parameter"
	functionKind  kind = "function"
	typeKind      kind = "type"
	interfaceKind kind = "interface"
	aliasKind     kind = "type alias"
	genericKind   kind = "type parameter"
	variantKind   kind = "variant"
	moduleKind    kind = "module"
	macroKind     kind = "macro"
	importKind    kind = "import"
	implKind      kind = "impl"
	unionKind     kind = "union"
	literalKind   kind = "object"
)

// A symbol is something that has been declared.
type symbol struct {
	name    string // empty for a file's module, an impl block or a nameless type
	kind    kind
	space   space
	names   []*node // each place that declares it
	decl    *node   // the first declaration
	scope   *scope  // where it is declared
	members *scope
	from    int  // the offset from which it is visible
	renamed bool // an import under a name of its own
	folder  string

	typed  *node          // a variable's declared type, a function's result, or what an alias stands for
	values []func() value // what is assigned to a variable
	bases  []func() value // what a type extends or implements
}

// A scope holds declarations.
type scope struct {
	node   *node
	parent *scope
	owner  *symbol // the type or module whose members these are
	names  map[string][]*symbol
	globs  []*node // imports of everything
}

// open starts a scope that covers n.
func open(n *node) *scope {
	if n.opens == nil {
		n.opens = &scope{node: n, parent: n.parent.scope()}
	}
	return n.opens
}

// body returns the scope of a symbol's members.
func (s *symbol) body() *scope {
	if s.members == nil {
		s.members = &scope{node: s.decl, parent: s.scope, owner: s}
		if s.kind != moduleKind {
			s.decl.file.types = append(s.decl.file.types, s)
		}
	}
	return s.members
}

// nameless declares a type that has no name.
func nameless(n *node, k kind) *symbol {
	n.declares = &symbol{kind: k, decl: n, scope: n.scope()}
	n.declares.body()
	return n.declares
}

// declare adds a name to the scope. Declarations of one name that cannot be
// told apart, such as overloads and reassignments, make one symbol.
func (s *scope) declare(name, decl *node, k kind, in space, from int) *symbol {
	if name == nil || s == nil {
		return &symbol{kind: k, decl: decl, scope: s}
	}
	text := name.text()
	i := slices.IndexFunc(s.names[text], func(old *symbol) bool {
		return name.file.language.oneSymbolPerName || old.space&in != 0 && old.from == from && (k == importKind) == (old.kind == importKind)
	})
	sym := nth(s.names[text], i)
	if sym == nil {
		sym = &symbol{name: text, kind: k, decl: decl, scope: s, from: from}
		if s.names == nil {
			s.names = map[string][]*symbol{}
		}
		s.names[text] = append(s.names[text], sym)
	}
	sym.space |= in
	sym.names = append(sym.names, name)
	name.declares = sym
	return sym
}

// visible returns the latest declaration of a name that can be seen at an offset.
func (s *scope) visible(name string, in space, offset int) *symbol {
	if s == nil {
		return nil
	}
	for _, sym := range slices.Backward(s.names[name]) {
		if sym.space&in != 0 && sym.from <= offset {
			return sym
		}
	}
	return nil
}

func (s *scope) get(name string, in space) *symbol { return s.visible(name, in, maxFileSize) }

func (s *scope) isModule() bool { return s.owner != nil && s.owner.kind == moduleKind }

// module returns the innermost module around s.
func (s *scope) module() *scope {
	for !s.isModule() {
		s = s.parent
	}
	return s
}

func (s *symbol) file() *file { return s.decl.file }

// owner returns the type of which s is a member, or nil.
func (s *symbol) owner() *symbol {
	if s.scope == nil || s.scope.isModule() {
		return nil
	}
	return s.scope.owner
}

func (s *symbol) isLocal() bool { return s.scope != nil && s.scope.owner == nil }

// certainty says how much is known about a name or about the type of a value.
type certainty uint8

const (
	untyped certainty = iota // a value of unknown type, or a member of one
	known                    // the project's
	outside                  // not the project's
	unsure                   // like untyped, but it may well belong to a library
	loose                    // a word that could be any symbol
)

// A value is what a name means, or what an expression's type is.
type value struct {
	state    certainty
	sym      *symbol
	instance bool    // a value of the type, not the type itself
	vendor   bool    // from a library other than the standard one
	name     string  // of an outside type; for a keyword argument, of the function called
	args     []value // type arguments
	space    space   // for an undecided name, where it may lie; none means among members
}

func found(sym *symbol) value {
	if sym == nil {
		return value{}
	}
	return value{state: known, sym: sym}
}

func builtin(name string, args ...value) value {
	return value{state: outside, name: name, args: args, instance: true}
}

func (v value) decided() bool { return v.state == known || v.state == outside }

func (v value) instantiated() value {
	v.instance = true
	return v
}

func (v value) isModule() bool { return v.sym != nil && v.sym.kind == moduleKind }

// opaque returns the type of something that comes out of v in an unknown way.
func (v value) opaque() value {
	if v.vendor || v.state == unsure {
		return value{state: unsure}
	}
	return value{}
}

// element returns what a standard container of one type holds.
func (v value) element() value {
	if v.state == outside && !v.vendor && len(v.args) == 1 {
		return v.args[0]
	}
	return v.opaque()
}

// agree returns the one type that all values have, if they have one.
func agree(values []value) value {
	first := nth(values, 0)
	for _, v := range values {
		if v.state != first.state || v.sym != first.sym {
			if slices.ContainsFunc(values, func(v value) bool { return v.opaque().state == unsure }) {
				return value{state: unsure}
			}
			return value{}
		}
		if v.name != first.name || nth(v.args, 0).sym != nth(first.args, 0).sym {
			first.args = nil
		}
	}
	return first
}
