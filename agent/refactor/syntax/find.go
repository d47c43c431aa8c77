package syntax

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/refactor"
	"stoker/agent/ui"
)

// Definitions implements [refactor.Language].
func (l *language) Definitions(ctx context.Context, src refactor.Source, target refactor.Target) ([]refactor.Candidate, error) {
	p, err := l.load(ctx, src, target.Path)
	if err != nil {
		return nil, err
	}
	return p.candidates(p.symbols(target)), p.err
}

// References implements [refactor.Language]. Places that may be another symbol are marked.
func (l *language) References(ctx context.Context, src refactor.Source, target refactor.Target) ([]ui.Place, error) {
	p, sym, err := l.target(ctx, src, target)
	if err != nil {
		return nil, err
	}
	certain, doubtful := p.usesOf(p.family(sym))
	var places []ui.Place
	for i, n := range slices.Concat(certain, doubtful) {
		place := n.file.place(n.start)
		if i >= len(certain) {
			place.Text = "(perhaps) " + place.Text
		}
		places = append(places, place)
	}
	return slices.Compact(places), p.err
}

// target loads the project and finds the one symbol that is meant.
func (l *language) target(ctx context.Context, src refactor.Source, target refactor.Target, also ...string) (*project, *symbol, error) {
	p, err := l.load(ctx, src, append(also, target.Path)...)
	if err != nil {
		return nil, nil, err
	}
	sym, err := p.one(target)
	return p, sym, err
}

func (p *project) one(target refactor.Target) (*symbol, error) {
	symbols := p.symbols(target)
	switch {
	case p.err != nil:
		return nil, p.err
	case len(symbols) == 1:
		return symbols[0], nil
	case len(symbols) > 1:
		return nil, &refactor.Ambiguous{Name: symbols[0].name, Candidates: p.candidates(symbols)}
	case target.Name != "":
		return nil, fmt.Errorf("no %s symbol is called %s", p.title, target.Name)
	}
	if n := p.nameAt(target); p.meaning(n).isModule() {
		return nil, fmt.Errorf("%s: %s is a module, which is named after its file", n.where(), n.text())
	} else if n != nil {
		return nil, fmt.Errorf("%s: %s is not declared in this project", n.where(), n.text())
	}
	return nil, fmt.Errorf("%s: there is no name at this position", p.src.Name(target.Path))
}

func (p *project) nameAt(target refactor.Target) *node {
	f := p.file(target.Path)
	if f == nil || target.Offset < 0 || target.Offset > len(f.text) {
		return nil
	}
	word := p.wordAt(f.text, target.Offset)
	var hit *node
	for _, n := range f.names[f.text[word.start:word.end]] {
		if n.start == word.start && (hit == nil || hit.kind == shorthandKey) {
			hit = n
		}
	}
	return hit
}

// symbols returns what a target may mean, one symbol for each family.
func (p *project) symbols(target refactor.Target) []*symbol {
	if target.Name != "" {
		return p.distinct(p.named(target))
	}
	n := p.nameAt(target)
	switch m := p.meaning(n); {
	case m.sym != nil && m.sym.name != "":
		return []*symbol{m.sym}
	case n == nil || m.decided():
		return nil
	default:
		return p.distinct(slices.DeleteFunc(p.declared(n.text()), func(sym *symbol) bool { return !mayMean(m, sym) }))
	}
}

func (p *project) named(target refactor.Target) []*symbol {
	parts := strings.Split(strings.ReplaceAll(target.Name, "::", "."), ".")
	name, qualifiers := strings.TrimPrefix(parts[len(parts)-1], "#"), parts[:len(parts)-1]
	symbols := slices.DeleteFunc(p.declared(name), func(sym *symbol) bool {
		inside, err := filepath.Rel(target.Path, sym.file().path)
		return target.Path != "" && (err != nil || !filepath.IsLocal(inside)) || !p.qualifies(sym, qualifiers)
	})
	// A bare name means a local or a mere key only if nothing more prominent has it.
	prominent := slices.DeleteFunc(slices.Clone(symbols), func(sym *symbol) bool {
		return sym.isLocal() || sym.renamed || sym.owner() != nil && sym.owner().kind == literalKind
	})
	if len(prominent) > 0 {
		return prominent
	}
	return symbols
}

// qualifies reports whether the qualifiers name, in order, things around a symbol.
func (p *project) qualifies(sym *symbol, qualifiers []string) bool {
	around := strings.Split(strings.TrimSuffix(sym.file().name, filepath.Ext(sym.file().name)), "/")
	var inner []string
	for n := sym.decl.parent; n != nil; n = n.parent {
		if name := n.child("name"); name != nil {
			inner = append(inner, name.text())
		}
	}
	slices.Reverse(inner)
	around = append(append(around, inner...), ownerName(sym))
	for _, q := range qualifiers {
		i := slices.Index(around, q)
		if i < 0 && q != "crate" {
			return false
		}
		around = around[i+1:]
	}
	return true
}

// typeOwning returns the type that has a member: for a method in an impl block, the type that the block is for.
func (p *project) typeOwning(sym *symbol) *symbol {
	owner := sym.owner()
	if owner != nil && owner.kind == implKind {
		return p.typeOf(owner.typed).sym
	}
	return owner
}

func ownerName(sym *symbol) string {
	owner := sym.owner()
	switch {
	case owner == nil:
		return ""
	case owner.kind == implKind:
		name, _, _ := strings.Cut(owner.typed.text(), "<")
		return name[strings.LastIndexByte(name, ':')+1:]
	case owner.name == "":
		return owner.decl.parent.child("name").text()
	}
	return owner.name
}

func (p *project) distinct(symbols []*symbol) (heads []*symbol) {
	if len(symbols) < 2 {
		return symbols
	}
	seen := map[*symbol]bool{}
	for _, sym := range symbols {
		if !seen[sym] {
			heads = append(heads, sym)
			for _, member := range p.family(sym).members {
				seen[member] = true
			}
		}
	}
	return heads
}

func (p *project) candidates(symbols []*symbol) (list []refactor.Candidate) {
	for _, sym := range symbols {
		name := sym.names[0]
		place := name.file.place(name.start)
		place.Text = p.describe(sym)
		list = append(list, refactor.Candidate{Place: place, Target: refactor.Target{Path: place.Path, Offset: name.start}})
	}
	return list
}

func (p *project) describe(sym *symbol) string {
	what, name := string(sym.kind), sym.name
	if sym.owner() != nil {
		switch sym.kind {
		case functionKind:
			what = "method"
		case variableKind:
			what = "field"
		}
	}
	if owner := ownerName(sym); owner != "" {
		name = owner + p.separator + name
	}
	return what + " " + name
}

// mayMean reports whether an undecided name could be a symbol.
func mayMean(m value, sym *symbol) bool {
	if m.state == loose {
		return !sym.isLocal()
	}
	return sym.owner() != nil && (m.space == 0 || m.space&sym.space != 0)
}

// A judge is a dialect with undecided names of its own kinds.
type judge interface {
	// suspects reports whether an undecided name may be sym, if that is for the dialect to say.
	suspects(n *node, m value, sym *symbol) (suspect, judged bool)
}

// usesOf sorts the identifiers with a family's name into those that are it and those that may be.
func (p *project) usesOf(f family) (certain, doubtful []*node) {
	sym := f.members[0]
	nodes := inOrder(sym.file().names[sym.name])
	if !sym.isLocal() || sym.space&keywordSpace != 0 {
		nodes = p.occurrences(sym.name)
	}
	// A member of an untyped value is ours if no other type, here or in the standard library, has the name.
	unique := f.alone && !p.isStandard(sym.name) && !slices.ContainsFunc(nodes, func(n *node) bool {
		m := p.meaning(n)
		return m.state == outside && m.vendor && m.instance
	})
	for _, n := range nodes {
		m := p.meaning(n)
		if m.decided() {
			if f.has(m.sym) {
				certain = append(certain, n)
			} else if slices.Contains(f.rivals, m.sym) {
				doubtful = append(doubtful, n)
			}
			continue
		}
		suspect, judged := false, false
		if j, ok := p.dialect.(judge); ok {
			suspect, judged = j.suspects(n, m, sym)
		}
		if !judged {
			suspect = mayMean(m, sym) || n.parent.is("ERROR") && (!sym.isLocal() || sym.scope.node.holds(n))
		}
		switch {
		case suspect && !judged && unique && m.state == untyped:
			certain = append(certain, n)
		case suspect:
			doubtful = append(doubtful, n)
		}
	}
	return certain, doubtful
}
