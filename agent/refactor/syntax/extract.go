package syntax

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/refactor"
	"stoker/agent/refactor/grammar"
)

// A relocation moves some statements from one file to another.
type relocation struct {
	*plan
	sym        *symbol
	from, to   *file
	statements []*node
	standIn    string // what takes the place of the last statement
	whole      bool   // the symbol is a top-level one, not a method
}

// A repairer is a dialect that can mend imports.
type repairer interface {
	// repair gives the moved code what it needs in its new file and, unless a method moves, points all users there.
	repair(r *relocation) error
	// provide imports a top-level symbol for a use in another file.
	provide(p *plan, use *node, sym *symbol) error
}

// A loadChecker is a dialect whose modules run as they are imported.
type loadChecker interface {
	// checkLoading fails if the changed project would use something before it exists.
	checkLoading(r *relocation, next *project) error
}

// Extract implements [refactor.Language].
func (l *language) Extract(ctx context.Context, src refactor.Source, symbol, from, to string) (refactor.Result, error) {
	p, err := l.load(ctx, src, from, to)
	if err != nil {
		return refactor.Result{}, err
	}
	r := &relocation{plan: newPlan(p), whole: true}
	if err := r.prepare(symbol, from, to); err != nil {
		return refactor.Result{}, err
	}
	if mender, ok := p.dialect.(repairer); ok {
		err = cmp.Or(r.hidesNothing(r.sym), mender.repair(r))
	} else {
		r.sayWhatIsLeft()
	}
	if err == nil {
		err = r.transfer()
	}
	if err != nil {
		return refactor.Result{}, err
	}
	return r.conclude(fmt.Sprintf("Move %s from %s to %s", r.sym.name, r.from.name, r.to.name))
}

// conclude returns the change set, unless the modules could no longer load.
func (r *relocation) conclude(title string) (refactor.Result, error) {
	result, err := r.finish(title)
	if loading, ok := r.dialect.(loadChecker); ok && err == nil && r.from != r.to {
		if err := loading.checkLoading(r, r.after(result.Set.Files)); err != nil {
			return refactor.Result{}, err
		}
	}
	return result, err
}

func (r *relocation) prepare(name, from, to string) error {
	switch {
	case from == to:
		return fmt.Errorf("%s is already in %s; name another file", name, r.src.Name(to))
	case !r.Handles(from) || !r.Handles(to):
		return fmt.Errorf("%s and %s must both be %s files", r.src.Name(from), r.src.Name(to), r.title)
	}
	if _, err := r.src.Read(from); err != nil {
		return err
	}
	_, err := r.src.Read(to)
	r.from, r.to = r.file(from), r.file(to)
	r.to.created, r.lineEnd = errors.Is(err, fs.ErrNotExist), change.LineEnd(r.from.text)
	if r.err != nil {
		return r.err
	}
	symbols := slices.DeleteFunc(topLevel(r.from), func(sym *symbol) bool { return sym.name != name })
	if len(symbols) == 0 {
		return fmt.Errorf("%s declares no %s at its top level", r.from.name, name)
	}
	r.sym = symbols[0]
	for _, sym := range symbols {
		r.statements = append(r.statements, statementsOf(sym)...)
	}
	r.statements = slices.Compact(inOrder(r.statements))
	for _, other := range topLevel(r.from) {
		if other.name != name && r.moves(other.names[0]) && !other.decl.is("enumerator") && !other.decl.is("struct_specifier", "enum_specifier", "union_specifier") {
			return fmt.Errorf("%s: %s is declared in one statement with %s; split the two first", other.names[0].where(), other.name, name)
		}
	}
	for _, other := range r.to.top.names[name] {
		if other.space&r.sym.space != 0 && r.follow(other, r.sym.space).sym != r.sym && (other.kind != functionKind || !isPrototype(other)) {
			return fmt.Errorf("%s: %s already has a %s", other.names[0].where(), r.to.name, name)
		}
	}
	for _, statement := range r.statements {
		var broken *node
		statement.walk(func(n *node) {
			if n.is("ERROR") || n.missing {
				broken = n
			}
		})
		if broken != nil {
			return fmt.Errorf("%s: %s has a syntax error, so its end is not certain", broken.where(), name)
		}
	}
	return nil
}

func isPrototype(sym *symbol) bool {
	return !slices.ContainsFunc(sym.names, func(name *node) bool { return name.up("declaration") == nil })
}

// moves reports whether n is part of the moved code.
func (r *relocation) moves(n *node) bool {
	return n.file == r.from && slices.ContainsFunc(r.statements, func(statement *node) bool {
		return statement.holds(n) || n.end <= statement.start && n.up("attribute_item", "decorator") != nil && extent(statement).holds(n)
	})
}

// A need is a name that the moved code takes from the top of its file, or from nowhere that is known.
type need struct {
	name    string
	uses    []*node
	binding *symbol // the declaration or the import in the source file
	meaning value
}

// needs returns what the moved code uses from around it, in order of first use.
func (r *relocation) needs() (needs []*need) {
	byName := map[string]*need{}
	for _, n := range r.from.identifiers() {
		if !r.moves(n) || !r.isFree(n) || r.whole && n.text() == r.sym.name {
			continue
		}
		name := n.text()
		if byName[name] == nil {
			byName[name] = &need{name: name, binding: r.from.top.get(name, anySpace), meaning: r.meaning(n)}
			needs = append(needs, byName[name])
		}
		byName[name].uses = append(byName[name].uses, n)
	}
	return needs
}

// isFree reports whether n is a plain name that no scope below its module declares.
func (p *project) isFree(n *node) bool {
	m := p.meaning(n)
	if n.declares != nil && (n.link == nil || n.declares.kind == importKind || m.sym == n.declares) || n.sibling(-1).is(".", "?.", "::", "optional_chain", "'") ||
		n.is(shorthandKey, "property_identifier", "private_property_identifier", "field_identifier", "statement_identifier") ||
		n.plays("name", "keyword_argument", "interface_declaration") || n.up("import_from_statement", "import_statement") != nil || n.is(quoted) && m.sym == nil {
		return false
	}
	for s := n.scope(); !s.isModule(); s = s.parent {
		if sym := s.visible(n.text(), anySpace, n.start); sym != nil && sym != n.declares && (m.sym == sym || sym.kind == importKind) {
			return false
		}
	}
	return m.sym == nil || !m.sym.isLocal() && (m.sym.owner() == nil || m.sym.kind == variantKind)
}

// remaining returns the uses of a name in the source file that stay there.
func (r *relocation) remaining(name string) []*node {
	return slices.DeleteFunc(inOrder(r.from.names[name]), func(n *node) bool { return r.moves(n) || !r.isFree(n) })
}

// present reports whether the target file already has what a need means. It fails if the name means something else there.
func (r *relocation) present(n *need) (bool, error) {
	theirs := r.to.top.get(n.name, anySpace)
	if theirs == nil {
		return false, r.hidesNothing(n.binding)
	}
	v := r.follow(theirs, anySpace)
	switch {
	case v.sym != nil && v.sym == n.meaning.sym, n.binding != nil && n.binding.kind == importKind && theirs.kind == importKind && origin(theirs) == origin(n.binding):
		return true, nil
	case n.binding == nil && (!n.meaning.decided() || nth(n.uses, 0).up("attribute_item") != nil), n.binding != nil && theirs.space&n.binding.space == 0:
		return false, nil
	}
	return false, fmt.Errorf("%s: %s uses %s, which means something else in %s", theirs.names[0].where(), r.sym.name, n.name, r.to.name)
}

// hidesNothing fails if the target uses the name of one of the source's symbols or imports for something else, such as a built-in.
func (r *relocation) hidesNothing(binding *symbol) error {
	if binding == nil || r.to.top.get(binding.name, binding.space) != nil {
		return nil
	}
	ours := r.follow(binding, anySpace).sym
	for _, use := range r.to.names[binding.name] {
		// A wildcard may well bring the same thing from outside the project.
		m := r.meaning(use)
		if r.isFree(use) && !use.is(quoted) && m.decided() && use.scope().module() == r.to.top && (m.sym != ours || ours == nil && len(r.to.top.globs) == 0) {
			return fmt.Errorf("%s: this %s would come to mean the one of %s", use.where(), binding.name, r.from.name)
		}
	}
	return nil
}

// origin spells out where an import comes from, to compare two of them.
func origin(sym *symbol) string {
	entry := sym.decl
	if entry.up("use_declaration") != nil {
		return strings.Join(segmentTexts(usePathOf(entry)), "::")
	}
	statement := entry.up("import_from_statement", "import_statement")
	if entry.is("dotted_name") && statement.is("import_statement") {
		return sym.name
	}
	return statement.child("module_name").text() + specifier(statement.child("source")) + " " + strings.TrimPrefix(entry.text(), "type ")
}

// transfer cuts the statements and appends them to the target.
func (r *relocation) transfer() error {
	r.writeImports()
	gap := "\n\n"
	if _, ok := r.dialect.(*python); ok {
		gap = "\n\n\n"
	}
	var body string
	for i, statement := range r.statements {
		s := extent(statement)
		text, err := r.take(r.from, s)
		if err != nil {
			return err
		}
		if i > 0 && statement.sibling(-1) == r.statements[i-1] && strings.Count(r.from.text[r.statements[i-1].end:s.start], "\n") == 1 {
			body += "\n"
		} else if i > 0 {
			body += gap
		}
		body += inNamespaces(statement, text)
		if i == len(r.statements)-1 && r.standIn != "" {
			r.replace(r.from, s, r.standIn)
		} else {
			r.remove(r.from, s)
		}
	}
	at := r.appendAt()
	above, err := r.preview(r.to, at)
	if err != nil {
		return err
	}
	if above = strings.TrimPrefix(above, change.BOM); !isBlank(above) {
		body = gap[min(len(gap), len(above)-len(strings.TrimRight(above, "\n"))):] + body
	}
	if body += "\n"; at < len(r.to.text) {
		body += gap[1:]
	}
	r.insert(r.to, at, body)
	return nil
}

// preview returns the start of a file with the edits so far.
func (p *plan) preview(f *file, end int) (string, error) {
	edits := slices.DeleteFunc(joinDeletions(slices.Clone(p.edits[f])), func(e change.Edit) bool { return e.End > end })
	head, err := change.New(f.path, f.text[:end], edits)
	return change.WithLineEnd(head.After(), "\n"), err
}

// appendAt returns where the moved code goes: at the end, but before what must stay last or needs it at once.
func (r *relocation) appendAt() int {
	text := r.to.text
	for _, n := range r.to.root.items() {
		uses := slices.ContainsFunc(r.to.names[r.sym.name], func(use *node) bool {
			return n.holds(use) && use.declares == nil && r.runsOnImport(use) && !n.is("import_statement", "import_from_statement", "export_statement", "use_declaration") ||
				n.holds(use) && n.is("export_statement") && n.child("declaration") != nil && r.runsOnImport(use)
		})
		tests := n.is("mod_item") && strings.Contains(attributesOf(n), "cfg(test)") && n.child("body") != nil
		if uses || tests || n.is("if_statement") && strings.Contains(n.child("condition").text(), "__main__") || strings.HasPrefix(n.text(), "module.exports") {
			return lineStart(text, extent(n).start)
		}
	}
	if guard := r.to.root.item(-1); guard.is("preproc_ifdef") && len(r.to.root.items()) == 1 && isHeader(r.to) {
		return lineStart(text, guard.kids[len(guard.kids)-1].start)
	}
	return len(text)
}

// runsOnImport reports whether a use is evaluated as its module loads.
func (p *project) runsOnImport(use *node) bool {
	switch p.dialect.(type) {
	case *python:
		return deferral(use) == eager
	case *typescript:
		return isEager(use)
	}
	return false
}

// inNamespaces wraps moved text in the C++ namespaces that held it.
func inNamespaces(statement *node, text string) string {
	for n := statement.up("namespace_definition"); n != nil; n = n.up("namespace_definition") {
		text = strings.TrimSpace("namespace "+n.child("name").text()) + " {\n\n" + text + "\n\n}"
	}
	return text
}

// sayWhatIsLeft serves the languages whose imports are not repaired. A new file starts with the source's preamble.
func (r *relocation) sayWhatIsLeft() {
	if r.to.created {
		var preamble string
		if r.uses(grammar.C) && isHeader(r.to) {
			preamble = "#pragma once\n\n"
		}
		for _, n := range r.from.root.items() {
			if n.is("package_declaration") {
				preamble += n.text() + "\n\n"
			} else if n.is("import_declaration", "preproc_include", "using_declaration") && !strings.Contains(n.text(), `"`+r.to.name[strings.LastIndexByte(r.to.name, '/')+1:]) {
				preamble += strings.TrimSpace(n.text()) + "\n"
			}
		}
		r.insert(r.to, 0, preamble)
	}
	var names, users []string
	for _, n := range r.needs() {
		if n.meaning.sym != nil && n.meaning.sym.file() == r.from && !r.moves(n.meaning.sym.names[0]) && !r.seenElsewhere(n.meaning.sym) {
			names = append(names, n.name)
		}
	}
	for _, n := range r.occurrences(r.sym.name) {
		if n.declares == nil && n.file != r.to && !r.moves(n) && !slices.Contains(users, n.file.name) {
			users = append(users, n.file.name)
		}
	}
	r.note("Left to do: imports, includes and build files are not repaired in %s; check those of %s.", r.title, r.to.name)
	if len(names) > 0 {
		r.note("Left to do: %s uses %s from %s; make them visible in %s.", r.sym.name, strings.Join(names, ", "), r.from.name, r.to.name)
	}
	if len(users) > 0 && !r.seenElsewhere(r.sym) {
		r.note("Left to do: make %s visible in %s.", r.sym.name, strings.Join(users, ", "))
	}
}

// seenElsewhere reports whether a symbol of the source stays visible across the two files: in Java through their package, in C through a header.
func (r *relocation) seenElsewhere(sym *symbol) bool {
	if r.uses(grammar.Java) {
		return filepath.Dir(r.from.path) == filepath.Dir(r.to.path)
	}
	return slices.ContainsFunc(r.family(sym).members, func(other *symbol) bool { return other.file() != r.from && isHeader(other.file()) })
}
