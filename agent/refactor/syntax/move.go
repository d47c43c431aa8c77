package syntax

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stoker/agent/refactor"
	"stoker/agent/refactor/grammar"
)

// A methodMove takes a method from one type to another.
type methodMove struct {
	relocation
	source, target *symbol
	body           *node // where the method goes; nil if a Rust type has no impl block yet
}

// Move implements [refactor.Language].
func (l *language) Move(ctx context.Context, src refactor.Source, method refactor.Target, toFile, toType string) (refactor.Result, error) {
	p, err := l.load(ctx, src, method.Path, toFile)
	if err != nil {
		return refactor.Result{}, err
	}
	m := &methodMove{relocation: relocation{plan: newPlan(p)}}
	if err := m.find(method, refactor.Target{Name: toType, Path: toFile}); err != nil {
		return refactor.Result{}, err
	}
	if mender, ok := p.dialect.(repairer); ok && m.from != m.to {
		err = mender.repair(&m.relocation)
	} else if m.from != m.to {
		m.note("Left to do: imports and includes are not repaired in %s; check those of %s.", l.title, m.to.name)
	}
	if err == nil {
		m.nameUnserved()
		m.nameWholeUses()
		err = m.updateCalls()
	}
	if err == nil {
		err = m.transplant()
	}
	if err != nil {
		return refactor.Result{}, err
	}
	return m.conclude(fmt.Sprintf("Move %s%s%s to %s", m.source.name, l.separator, m.sym.name, m.target.name))
}

func (m *methodMove) find(method, to refactor.Target) (err error) {
	if m.sym, err = m.one(method); err != nil {
		return err
	}
	if m.target, err = m.one(to); err != nil {
		return err
	}
	m.source = m.typeOwning(m.sym)
	at := m.sym.names[0].where()
	isMethod := m.sym.kind == functionKind || m.sym.decl.is("method_definition") || m.sym.decl.child("value").is("arrow_function")
	switch {
	case m.source == nil || m.source.name == "" || !isMethod:
		return fmt.Errorf("%s: %s is not a method of one of the project's types", at, m.describe(m.sym))
	case m.target.kind != typeKind || m.target.decl.is("enum_declaration", "internal_module") && m.uses(grammar.TypeScript):
		return fmt.Errorf("%s: %s cannot have methods", m.target.names[0].where(), m.describe(m.target))
	case m.target == m.source:
		return fmt.Errorf("%s is already a method of %s", m.sym.name, m.target.name)
	case m.sym.owner().kind == implKind && len(m.sym.owner().bases) > 0, m.sym.owner().kind == interfaceKind:
		return fmt.Errorf("%s: %s is part of a trait or an interface, which would be incomplete without it", at, m.sym.name)
	case oneOf(m.sym.name, "constructor __init__"):
		return fmt.Errorf("%s: a constructor belongs to its class", at)
	}
	for _, other := range m.declared(m.sym.name) {
		if m.typeOwning(other) == m.target && other.space&m.sym.space != 0 {
			return fmt.Errorf("%s: %s already has a %s", other.names[0].where(), m.target.name, m.sym.name)
		}
	}
	for _, other := range m.family(m.sym).members[1:] {
		m.note("%s: %s overrides it or is overridden by it; check that it still fits.", other.names[0].where(), m.describe(other))
	}
	m.from, m.to, m.body = m.sym.file(), m.target.file(), m.target.decl.child("body")
	if m.uses(grammar.Rust) {
		m.body = nil
		for _, f := range slices.Concat([]*file{m.to}, m.mentioning(m.target.name)) {
			for _, impl := range f.types {
				if m.body == nil && impl.kind == implKind && len(impl.bases) == 0 && conditions(impl.decl) == "" && m.typeOf(impl.typed).sym == m.target {
					m.to, m.body = f, impl.decl.child("body")
				}
			}
		}
		if generics := m.target.decl.child("type_parameters"); m.body == nil && generics != nil {
			return fmt.Errorf("%s: %s is generic and has no impl block; add one first", generics.where(), m.target.name)
		}
	} else if m.target.members != nil && m.body == nil {
		m.body = m.target.members.node.child("body")
	}
	if m.body == nil && !m.uses(grammar.Rust) {
		return fmt.Errorf("%s: %s has no body to put a method in", m.target.names[0].where(), m.target.name)
	}
	m.statements = statementsOf(m.sym)
	return nil
}

// nameUnserved lists the members that the method takes from its own object and the new type lacks.
func (m *methodMove) nameUnserved() {
	names := slices.DeleteFunc(m.from.identifiers(), func(n *node) bool { return !m.moves(n) })
	for _, n := range m.occurrences(m.sym.name) {
		// A C++ method may be defined outside its class.
		if definition := n.up("function_definition"); m.uses(grammar.C) && n.declares == nil && m.meaning(n).sym == m.sym && definition.child("declarator").holds(n) {
			names = append(names, slices.DeleteFunc(n.file.identifiers(), func(name *node) bool { return !definition.child("body").holds(name) })...)
		}
	}
	for _, n := range names {
		if n.text() == m.sym.name {
			continue
		}
		member, receiver := m.meaning(n).sym, n.receiver()
		selected := n.sibling(-1).is(".", "::", "->", "optional_chain")
		own := selected && (oneOf(receiver.text(), "self Self this cls super super()") && !m.typeOf(receiver).isModule() || receiverClass(receiver) == m.source)
		implicit := !selected && n.declares == nil && member != nil && member.owner() != nil && (m.uses(grammar.Java) || m.uses(grammar.C)) &&
			!n.is("field_identifier") && m.inherited(found(m.source), n.text(), member.space).sym == member
		if member != nil && member.kind == genericKind && !m.moves(member.names[0]) {
			m.note("%s: %s is a type parameter of %s.", n.where(), n.text(), m.source.name)
		}
		if !own && !implicit || m.serves(n.text()) {
			continue
		}
		use := n.text()
		if own {
			use = n.file.text[receiver.start:n.end]
		}
		m.note("%s: %s has nothing for %s.", n.where(), m.target.name, use)
	}
}

// nameWholeUses lists where the method passes on, returns or builds its own object, whose type changes.
func (m *methodMove) nameWholeUses() {
	for _, statement := range m.statements {
		statement.walk(func(n *node) {
			if len(n.kids) == 0 && n.named && oneOf(n.text(), "self Self this cls") && n.declares == nil && !n.isComment() && !strings.Contains(n.kind, "string") &&
				!n.sibling(1).is(".", "::", "->", "optional_chain") && !n.parent.is("self_parameter") {
				m.note("%s: %s will stand for %s instead of %s.", n.where(), n.text(), m.target.name, m.source.name)
			}
		})
	}
}

func (m *methodMove) serves(name string) bool {
	return m.inherited(found(m.target), name, anySpace).sym != nil ||
		slices.ContainsFunc(m.declared(name), func(sym *symbol) bool { return sym.owner() != nil && m.typeOwning(sym) == m.target })
}

// updateCalls rewrites the calls that name the old type, and lists those that are made on a value.
func (m *methodMove) updateCalls() error {
	certain, doubtful := m.usesOf(family{members: []*symbol{m.sym}})
	for _, n := range slices.Concat(certain, doubtful) {
		selected, receiver := n.sibling(-1).is(".", "::", "->", "optional_chain"), n.receiver()
		of := m.typeOf(receiver)
		static := m.sym.decl.find(func(k *node) bool { return hasWord(k.text(), "static") && k.field == "" }) != nil || isDecorated(m.sym.decl, "staticmethod classmethod")
		switch {
		case n.declares != nil:
		case n.up("import_declaration") != nil:
			m.rewrite(receiver, javaName(m.target))
		case m.uses(grammar.Java) && !selected && importsStatically(n):
		case m.moves(n) && (!selected || oneOf(receiver.text(), "self Self this cls")):
		case selected && of.sym != nil && (!of.instance || static && oneOf(receiver.text(), "self this")) && slices.Contains(certain, n):
			if err := m.nameTarget(n, span{receiver.start, receiver.end}, ""); err != nil {
				return err
			}
		case !selected && static && !n.is(quoted, shorthandKey):
			if err := m.nameTarget(n, span{n.start, n.start}, m.separator); err != nil {
				return err
			}
		case slices.Contains(certain, n):
			if ancestors, _ := m.ancestry(m.source); !slices.Contains(ancestors, m.target) && of.sym != m.target {
				m.note("Left to do: %s calls %s on a %s.", n.where(), m.sym.name, m.source.name)
			}
		default:
			m.note("Left to do: %s may call %s on a %s.", n.where(), m.sym.name, m.source.name)
		}
	}
	return nil
}

// nameTarget writes the new type's name before a call, and imports it if need be.
func (m *methodMove) nameTarget(call *node, s span, separator string) error {
	old := call.receiver()
	// In a macro a path is just tokens, and imports do not reach where it is expanded.
	if rs, ok := m.dialect.(*rust); ok && call.parent.is("token_tree", "token_repetition") && old.sibling(-1).is("::") {
		for old.sibling(-1).is("::") && old.sibling(-2) != nil {
			old = old.sibling(-2)
		}
		home := m.target.scope.module()
		path := rs.reach(m.plan, home, call.scope().module())
		if old.text() == "$crate" || rs.crateOf(call.scope()) != rs.crateOf(home) {
			path = old.text() + strings.TrimPrefix(path, "crate")
		}
		rs.expose(m.plan, m.target, call.scope().module())
		m.replace(call.file, span{old.start, s.end}, path+"::"+m.target.name)
		return nil
	}
	m.replace(call.file, s, m.target.name+separator)
	if binding := call.file.top.get(old.text(), anySpace); binding != nil && binding.kind == importKind && !m.moves(call) && visibility(itemOf(binding.decl)) == "" &&
		!slices.ContainsFunc(call.file.names[old.text()], func(n *node) bool { return n.declares != binding && n.sibling(2).text() != m.sym.name }) {
		if m.uses(grammar.Rust) {
			m.drop(useEntries(binding)[0])
		} else if !isPackageFile(call.file) {
			m.drop(binding.decl)
		}
	}
	v := m.lookup(call, m.target.name, m.target.space)
	mender, ok := m.dialect.(repairer)
	switch {
	case m.moves(call) || v.sym == m.target:
	case v.sym != nil:
		return fmt.Errorf("%s: %s means something else here, so this call cannot follow the method", call.where(), m.target.name)
	case ok && m.target.scope.isModule():
		return mender.provide(m.plan, call, m.target)
	default:
		m.note("Left to do: make %s visible at %s.", m.target.name, call.where())
	}
	return nil
}

// transplant cuts the method and puts it at the end of its new body.
func (m *methodMove) transplant() error {
	m.writeImports()
	to := m.to.text
	unit := indentAt(m.from.text, m.statements[0].start)
	unit = strings.TrimPrefix(unit, indentAt(m.from.text, m.sym.owner().decl.start))
	if unit == "" {
		unit = "    "
	}
	outer, ownUnit := indentAt(to, m.target.decl.start), unit
	last := m.body.filter(func(k *node) bool { return k.named && !k.is("access_specifier") })
	if m.body != nil {
		outer = indentAt(to, m.body.parent.start)
	}
	if len(last) > 0 && startsLine(last[0]) && len(indentAt(to, last[0].start)) > len(outer) {
		ownUnit = indentAt(to, last[0].start)[len(outer):]
	}
	var methods []string
	for _, statement := range m.statements {
		s := extent(statement)
		old := indentAt(m.from.text, s.start)
		m.reindent(statement, s, func(indent string) string {
			rest := strings.TrimPrefix(indent, old)
			levels := 0
			for ; strings.HasPrefix(rest, unit); levels++ {
				rest = rest[len(unit):]
			}
			return outer + strings.Repeat(ownUnit, 1+levels) + rest
		})
		text, err := m.take(m.from, s)
		if err != nil {
			return err
		}
		methods = append(methods, outer+ownUnit+text)
		if body := statement.parent; m.uses(grammar.Python) && len(body.items()) == len(m.statements) && len(methods) == 1 {
			m.replace(m.from, s, "pass")
		} else {
			m.remove(m.from, s)
		}
	}
	m.place(strings.Join(methods, "\n\n"), outer, ownUnit)
	return nil
}

// reindent changes the indentation of a statement's lines after the first, but not inside its strings.
func (m *methodMove) reindent(statement *node, s span, convert func(string) string) {
	var literals []span
	statement.walk(func(n *node) {
		if n.is("string", "template_string", "string_literal", "raw_string_literal") && !isDocstring(n.parent) {
			literals = append(literals, span{n.start, n.end})
		}
	})
	text := m.from.text
	for at := lineEnd(text, s.start); at < s.end; at = lineEnd(text, at) {
		if indent := indentAt(text, at); !isBlank(text[at:lineEnd(text, at)]) && !slices.ContainsFunc(literals, func(l span) bool { return l.start < at && at < l.end }) {
			m.replace(m.from, span{at, at + len(indent)}, convert(indent))
		}
	}
}

func (m *methodMove) place(text, outer, unit string) {
	to := m.to.text
	switch {
	case m.body == nil:
		m.insert(m.to, extent(m.target.decl).end, "\n\n"+outer+"impl "+m.target.name+" {\n"+text+"\n"+outer+"}")
	case m.uses(grammar.Python):
		first, end := m.body.item(0), m.body.start+len(strings.TrimRight(m.body.text(), " \t\r\n"))
		colon := m.body.parent.first(":")
		if len(m.body.items()) == 1 && oneOf(first.text(), "pass ...") && isBlank(to[colon.end:first.start]) {
			m.replace(m.to, span{colon.end, first.end}, "\n"+text)
			return
		}
		if !startsLine(first) {
			m.replace(m.to, span{colon.end, first.start}, "\n"+outer+unit)
		}
		m.insert(m.to, len(strings.TrimRight(to[:lineEnd(to, end)], "\r\n")), "\n\n"+text)
	default:
		brace := m.body.end - 1
		end := len(strings.TrimRight(to[:brace], " \t\r\n"))
		lead := "\n\n"
		if end == m.body.start+1 {
			lead = "\n"
		}
		if m.body.is("enum_body") && !m.body.has("enum_body_declarations") {
			lead = ";" + lead
		}
		if wanted := accessOf(m.statements[0].parent, m.statements[0].start); m.uses(grammar.C) && wanted != accessOf(m.body, brace) {
			lead += outer + wanted + ":\n"
		}
		m.replace(m.to, span{end, brace}, lead+text+"\n"+outer)
	}
}

// accessOf returns whether a C++ member at an offset is public, protected or private.
func accessOf(body *node, offset int) string {
	access := "public"
	if body.parent.is("class_specifier") {
		access = "private"
	}
	for _, n := range body.kids {
		if n.is("access_specifier") && n.start < offset {
			access = n.text()
		}
	}
	return access
}
