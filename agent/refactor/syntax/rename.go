package syntax

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/refactor"
	"stoker/agent/refactor/grammar"
)

// Rename implements [refactor.Language].
func (l *language) Rename(ctx context.Context, src refactor.Source, target refactor.Target, newName string) (refactor.Result, error) {
	p, sym, err := l.target(ctx, src, target)
	if err != nil {
		return refactor.Result{}, err
	}
	if l.uses(grammar.TypeScript) && sym.names[0].is("private_property_identifier") {
		newName = strings.TrimPrefix(newName, "#")
	}
	r := renaming{plan: newPlan(p), family: p.family(sym), old: sym.name, name: newName}
	if err := r.allowed(); err != nil {
		return refactor.Result{}, err
	}
	var doubtful []*node
	r.certain, doubtful = p.usesOf(r.family)
	if err := r.edit(); err != nil {
		return refactor.Result{}, err
	}
	moves, err := r.namesakes()
	if err != nil {
		return refactor.Result{}, err
	}
	// The edit for a doubt needs its file to stay where it is.
	if slices.ContainsFunc(doubtful, func(n *node) bool { return moves[n.file.path] != "" }) {
		return refactor.Result{}, fmt.Errorf("%s: this may or may not be %s, whose file would move; rename it by hand", doubtful[0].where(), r.old)
	}
	result, err := r.finish(fmt.Sprintf("Rename %s to %s", r.old, newName))
	if err == nil {
		err = r.moveFiles(&result.Set, moves)
	}
	if err == nil {
		err = r.verify(p.after(result.Set.Files))
	}
	if err != nil {
		return refactor.Result{}, err
	}
	for _, n := range doubtful {
		if !r.edited[n.twin] && (!n.is(shorthandKey) || !slices.Contains(doubtful, n.twin)) {
			edit, _ := r.respell(n)
			result.Doubtful = append(result.Doubtful, refactor.Doubt{Place: n.file.place(n.start), Before: n.file.text, Edit: edit})
		}
	}
	return result, nil
}

type renaming struct {
	*plan
	family    family
	old, name string
	certain   []*node
	edited    map[*node]bool
	landed    map[position]*node // where each edited name ends up
}

type position struct {
	path   string
	offset int
	key    bool // the field half of a shorthand
}

func (r *renaming) allowed() error {
	sym := r.family.members[0]
	spelled := r.name
	if r.uses(grammar.TypeScript) || r.uses(grammar.Java) {
		spelled = strings.ReplaceAll(spelled, "$", "_")
	}
	anyWord := r.uses(grammar.TypeScript) && sym.owner() != nil
	switch {
	case !isIdentifier(spelled):
		return fmt.Errorf("%q is not a name in %s", r.name, r.title)
	case oneOf(r.name, r.keywords) && !anyWord:
		return fmt.Errorf("%s is a keyword in %s; choose another name", r.name, r.title)
	case r.name == r.old:
		return fmt.Errorf("%s already has that name", r.describe(sym))
	}
	for _, member := range r.family.members {
		if reason := r.pinned(member); reason != "" {
			return fmt.Errorf("%s: %s cannot be renamed: %s", member.names[0].where(), r.describe(member), reason)
		}
		if other := member.scope.get(r.name, member.space); other != nil {
			return r.clash(other.names[0])
		}
	}
	return nil
}

func (r *renaming) clash(with *node) error {
	return fmt.Errorf("%s: %s is already declared here, and would clash with the renamed %s", with.where(), r.name, r.old)
}

// respell returns the edit for one name, and how far into it the new name stands.
func (r *renaming) respell(n *node) (change.Edit, int) {
	edit := change.Edit{Start: n.start, End: n.end, New: r.name}
	switch {
	case n.twin == nil || r.edited[n] && r.edited[n.twin]:
		return edit, 0
	case n.is(shorthandKey):
		// The field goes before Rust's "ref" and "mut".
		if n.parent.is("field_pattern") {
			edit.Start = n.parent.start
		}
		edit.New = r.name + ": " + n.file.text[edit.Start:n.end]
		return edit, 0
	case n.parent.is("field_pattern"):
		edit.Start = n.parent.start
	}
	lead := r.old + ": " + n.file.text[edit.Start:n.start]
	edit.New = lead + r.name
	return edit, len(lead)
}

func (r *renaming) edit() error {
	r.edited, r.landed = map[*node]bool{}, map[position]*node{}
	for _, n := range r.certain {
		r.edited[n] = true
	}
	shift := map[*file]int{}
	for _, n := range r.certain {
		if n.declares != nil {
			if i := slices.IndexFunc(n.declares.names, func(name *node) bool { return !r.edited[name] }); i >= 0 {
				return fmt.Errorf("%s: %s is also bound to something else here; give one of the two an alias first", n.declares.names[i].where(), r.old)
			}
		}
		if n.is(shorthandKey) && r.edited[n.twin] {
			continue
		}
		edit, lead := r.respell(n)
		r.replace(n.file, span{edit.Start, edit.End}, edit.New)
		r.landed[position{path: n.file.path, offset: edit.Start + shift[n.file] + lead}] = n
		if r.edited[n.twin] {
			r.landed[position{n.file.path, edit.Start + shift[n.file], true}] = n.twin
		}
		shift[n.file] += len(edit.New) - (edit.End - edit.Start)
	}
	return nil
}

// verify resolves every name again in the changed project: the renamed ones, and no others, must mean the symbol.
func (r *renaming) verify(next *project) error {
	origin := func(n *node) *node { return r.landed[position{n.file.path, n.start, n.is(shorthandKey)}] }
	ours := func(sym *symbol) bool {
		return sym != nil && slices.ContainsFunc(sym.names, func(name *node) bool {
			return origin(name) != nil && r.family.has(origin(name).declares)
		})
	}
	seen, checked := 0, false
	var captured error
	for _, n := range next.occurrences(r.name) {
		before, m := origin(n), next.meaning(n)
		if before == nil {
			if n.declares != nil && slices.ContainsFunc(n.declares.names, func(name *node) bool { return origin(name) != nil }) {
				return r.clash(n)
			}
			if ours(m.sym) && captured == nil && !n.is(shorthandKey) {
				captured = fmt.Errorf("%s: this %s would come to mean the renamed %s", n.where(), r.name, r.old)
			}
			continue
		}
		seen++
		if n.declares != nil {
			for _, other := range n.declares.scope.names[r.name] {
				if origin(other.names[0]) == nil && other.space&n.declares.space != 0 && other.from == n.declares.from {
					return r.clash(other.names[0])
				}
			}
		}
		switch {
		case ours(m.sym) && !checked:
			checked = true
			for _, member := range next.family(m.sym).members {
				if !ours(member) {
					return r.clash(member.names[0])
				}
				if reason := next.pinned(member); reason != "" && member.owner() != nil && member.owner().kind != literalKind {
					return fmt.Errorf("%s: %s cannot be called %s: %s", before.where(), r.old, r.name, reason)
				}
			}
		case ours(m.sym) || captured != nil || !m.decided() && !r.meaning(before).decided():
		case m.sym != nil && len(m.sym.names) > 0:
			captured = fmt.Errorf("%s: this use of %s would be shadowed by the %s at %s", before.where(), r.old, next.describe(m.sym), m.sym.names[0].where())
		default:
			captured = fmt.Errorf("%s: this use of %s would mean something else as %s", before.where(), r.old, r.name)
		}
	}
	if captured == nil && seen < len(r.landed) {
		return fmt.Errorf("%s has a meaning of its own in %s; choose another name", r.name, r.title)
	}
	if captured != nil {
		return captured
	}
	return next.err
}
