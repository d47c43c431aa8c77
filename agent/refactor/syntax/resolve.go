package syntax

import "slices"

// A dialect knows the scopes and types of one language.
type dialect interface {
	// bind declares what one node introduces. It sees parents first, and no other file.
	bind(n *node)
	// lookup finds a plain name from a place.
	lookup(at *node, name string, in space) value
	// resolve finds what an identifier refers to that declares nothing.
	resolve(n *node) value
	// infer finds the type of an expression, or the type that a type expression names.
	infer(n *node) value
	// kin says how two symbols of one name are tied, other than by inheritance.
	kin(a, b *symbol) kinship
	// pinned says why a symbol must keep its name, or returns "".
	pinned(sym *symbol) string
}

type kinship uint8

const (
	unrelated kinship = iota
	same              // they must have one name
	lookalike         // a value of one type may pass for the other
)

// remember computes a value once. A question that leads back to itself has no answer.
func remember[K comparable](memo map[K]value, key K, compute func() value) value {
	v, ok := memo[key]
	if !ok {
		memo[key] = value{}
		v = compute()
		memo[key] = v
	}
	return v
}

// meaning returns what an identifier refers to, seeing through imports that keep the name.
func (p *project) meaning(n *node) value {
	if n == nil {
		return value{}
	}
	return remember(p.meant, n, func() value {
		switch sym := n.declares; {
		case sym != nil && n.link != nil:
			return p.through(n, anySpace)
		case sym != nil:
			return p.follow(sym, anySpace)
		case n.link != nil:
			return n.link(anySpace)
		case n.parent.is("ERROR"):
			return value{state: loose}
		}
		return p.resolve(n)
	})
}

// follow returns what a declared name means: for an import, the original.
func (p *project) follow(sym *symbol, in space) value {
	if sym == nil {
		return value{}
	}
	for _, name := range sym.names {
		if name.link != nil {
			return p.through(name, in)
		}
	}
	return found(sym)
}

func (p *project) through(name *node, in space) value {
	v := p.linked(name, in)
	if sym := name.declares; sym.renamed && (v.sym == nil || v.sym.name != sym.name) {
		return found(sym)
	}
	return v
}

// linked asks a name's link, which may lead round in a circle.
func (p *project) linked(name *node, in space) value {
	link := name.link
	name.link = func(space) value { return value{} }
	defer func() { name.link = link }()
	return link(in)
}

func (p *project) typeOf(n *node) value {
	if n == nil {
		return value{}
	}
	return remember(p.typed, n, func() value { return p.infer(n) })
}

func (p *project) typesOf(nodes []*node) (types []value) {
	for _, n := range nodes {
		types = append(types, p.typeOf(n).instantiated())
	}
	return types
}

// lazily defers typeOf, which needs the other files.
func (p *project) lazily(n *node) func() value { return func() value { return p.typeOf(n) } }

func (p *project) extend(sym *symbol, bases ...*node) {
	for _, base := range bases {
		if base != nil {
			sym.bases = append(sym.bases, p.lazily(base))
		}
	}
}

// valueOf returns the type that a name has when it is used.
func (p *project) valueOf(m value) value {
	sym := m.sym
	if sym == nil {
		if m.state == loose || m.state == outside && m.instance {
			return m.opaque()
		}
		return m
	}
	return remember(p.held, sym, func() value {
		switch {
		case sym.renamed && sym.names[0].link != nil:
			return p.valueOf(p.linked(sym.names[0], anySpace))
		case sym.kind == aliasKind:
			v := p.typeOf(sym.typed)
			v.instance = false
			return v
		case !slices.Contains([]kind{variableKind, constantKind, parameterKind}, sym.kind):
			return m
		case sym.typed != nil:
			return p.typeOf(sym.typed).instantiated()
		}
		var types []value
		for _, assigned := range sym.values {
			types = append(types, assigned())
		}
		return agree(types)
	})
}

// result returns the type of a call.
func (p *project) result(callee value) value {
	switch sym := callee.sym; {
	case sym == nil || callee.instance:
		return callee.opaque()
	case sym.kind == functionKind:
		return p.typeOf(sym.typed).instantiated()
	case sym.kind == variantKind:
		return found(sym.owner()).instantiated()
	}
	return callee.instantiated()
}

// ancestry returns a type and all that it inherits from, nearest first, and those bases that are not the project's.
func (p *project) ancestry(sym *symbol) (types []*symbol, foreign []value) {
	types = []*symbol{sym}
	for i := 0; i < len(types); i++ {
		for _, base := range types[i].bases {
			if v := base(); v.sym == nil {
				foreign = append(foreign, v)
			} else if !slices.Contains(types, v.sym) {
				types = append(types, v.sym)
			}
		}
	}
	return types, foreign
}

// inherited finds a member of a type or of its bases.
func (p *project) inherited(of value, name string, in space) value {
	if of.state == outside {
		return value{state: outside, vendor: of.vendor, instance: of.instance, name: name}
	}
	missing := of.opaque()
	if of.sym != nil {
		if member := of.sym.members.get(name, in); member != nil {
			return p.follow(member, in)
		}
		types, foreign := p.ancestry(of.sym)
		for _, t := range types {
			if member := t.members.get(name, in); member != nil {
				return p.follow(member, in)
			}
		}
		if slices.ContainsFunc(foreign, func(v value) bool { return v.vendor }) {
			missing.state = unsure
		}
	}
	missing.space = in
	return missing
}

// A family is the symbols that must keep one name: a method with those that it overrides, say.
type family struct {
	members []*symbol
	rivals  []*symbol // those that may have to follow
	alone   bool      // no other type has a member of this name
}

func (f family) has(sym *symbol) bool { return sym != nil && slices.Contains(f.members, sym) }

func (p *project) family(sym *symbol) family {
	f := family{members: []*symbol{sym}, alone: true}
	if sym.isLocal() && sym.space&keywordSpace == 0 {
		return f
	}
	others := slices.DeleteFunc(p.declared(sym.name), func(s *symbol) bool { return s == sym || s.space&sym.space == 0 })
	for i := 0; i < len(f.members) && len(others) > 0; i++ {
		related := p.relatives(f.members[i].owner())
		others = slices.DeleteFunc(others, func(other *symbol) bool {
			joins := related[other.owner()] || p.kin(f.members[i], other) == same
			if joins {
				f.members = append(f.members, other)
			}
			return joins
		})
	}
	for _, other := range others {
		f.alone = f.alone && other.owner() == nil
		if slices.ContainsFunc(f.members, func(m *symbol) bool { return p.kin(m, other) == lookalike }) {
			f.rivals = append(f.rivals, other)
		}
	}
	return f
}

// relatives returns the types that share a descendant with t, which counts as its own.
func (p *project) relatives(t *symbol) map[*symbol]bool {
	related := map[*symbol]bool{}
	if t == nil {
		return related
	}
	if t.name != "" {
		p.mentioning(t.name)
	}
	heirs := []*symbol{t}
	for _, path := range p.paths {
		if f := p.files[path]; f != nil {
			heirs = append(heirs, f.types...)
		}
	}
	for _, heir := range heirs {
		if types, _ := p.ancestry(heir); slices.Contains(types, t) {
			for _, ancestor := range types {
				related[ancestor] = true
			}
		}
	}
	return related
}

// overridesLibrary says why a member may be one that a library's base type calls, or returns "".
func (p *project) overridesLibrary(sym *symbol, marked bool) string {
	if sym.owner() == nil {
		return ""
	}
	types, foreign := p.ancestry(sym.owner())
	foreign = slices.DeleteFunc(foreign, func(base value) bool { return oneOf(base.name, "object Generic Protocol ABC Enum IntEnum NamedTuple") })
	if len(foreign) == 0 {
		return ""
	}
	inherited := slices.ContainsFunc(types[1:], func(t *symbol) bool { return t.members.get(sym.name, sym.space) != nil })
	if marked && !inherited {
		return "it overrides a member of a type outside the project"
	}
	uncalled := (sym.kind == functionKind || sym.space&valueSpace != 0) && !slices.ContainsFunc(p.occurrences(sym.name), func(n *node) bool { return n.declares == nil })
	for _, base := range foreign {
		if members, ok := p.standardType(base); ok {
			if oneOf(sym.name, members) {
				return "it overrides a member of " + base.name
			}
		} else if p.isStandard(sym.name) || uncalled && (base.vendor || base.state != outside) {
			return "it may override a member of a base type outside the project"
		}
	}
	return ""
}
