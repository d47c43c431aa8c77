package syntax

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/change"
)

func (ts *typescript) repair(r *relocation) error {
	s := ts.styleOf(r.from, r.to)
	switch {
	case !isJavaScript(r.from) && isJavaScript(r.to):
		return fmt.Errorf("%s cannot hold TypeScript; name a .ts file", r.to.name)
	case !isModuleFile(r.from):
		if len(r.remaining(r.sym.name)) > 0 || len(r.needs()) > 0 {
			r.note("Left to do: %s is a script, not a module, so no imports were added; load %s with it.", r.from.name, r.to.name)
		}
		return nil
	}
	for _, n := range ts.occurrences(r.sym.name) {
		if n.declares != nil && augmentedModule(n) != nil && ts.meaning(n).sym == r.sym && n.declares.kind == interfaceKind {
			return fmt.Errorf("%s: this adds to %s through the path of %s; move it by hand", n.where(), r.sym.name, r.from.name)
		}
	}
	if r.whole && (r.sym.kind == functionKind || isFunction(r.sym.decl.child("value"))) {
		r.statements = inOrder(append(r.statements, r.from.root.filter(func(n *node) bool { return addsProperty(n, r.sym.name) })...))
	}
	var jsx *node
	for _, statement := range r.statements {
		statement.walk(func(n *node) {
			if strings.HasPrefix(n.kind, "jsx_") {
				jsx = n
			} else if source := requiredModule(n); source != nil {
				r.rewrite(source, ts.respelled(r, source, s))
			}
		})
	}
	if jsx != nil && strings.HasSuffix(r.to.path, "ts") {
		return fmt.Errorf("%s: %s holds JSX; name a .tsx file", jsx.where(), r.sym.name)
	}
	needs := r.needs()
	if react := r.from.top.get("React", valueSpace); jsx != nil && react != nil {
		needs = append(needs, &need{name: "React", binding: react, meaning: ts.follow(react, anySpace)})
	}
	usesSource := false
	for _, n := range needs {
		if err := ts.carry(r, n, s); err != nil {
			return err
		}
		usesSource = usesSource || n.binding != nil && n.binding.kind != importKind && slices.ContainsFunc(n.uses, isValueUse)
	}
	if !r.whole {
		return nil
	}
	back := slices.DeleteFunc(r.remaining(r.sym.name), onlyExports)
	if i := slices.IndexFunc(back, isAssigned); i >= 0 {
		return fmt.Errorf("%s: %s is assigned here, which an importer cannot do", back[i].where(), r.sym.name)
	}
	if slices.ContainsFunc(back, isValueUse) && usesSource {
		r.note("%s and %s now import each other.", r.from.name, r.to.name)
	}
	return ts.redirect(r, back, s)
}

// addsProperty reports whether a statement is "f.x = y", which declares x only in the file of the function f.
func addsProperty(statement *node, function string) bool {
	return !isJavaScript(statement.file) && statement.is("expression_statement") && statement.item(0).is("assignment_expression") &&
		statement.item(0).child("left").child("object").text() == function
}

func isValueUse(n *node) bool {
	return !n.is("type_identifier") && n.up("type_query", "nested_type_identifier") == nil
}

func isAssigned(n *node) bool {
	if !isValueUse(n) || n.up("assignment_pattern", "object_assignment_pattern").child("right").holds(n) {
		return false
	}
	return n.plays("left", "assignment_expression", "augmented_assignment_expression") || n.parent.is("update_expression") ||
		n.up("assignment_expression").child("left").is("object_pattern", "array_pattern") && n.up("assignment_expression").child("left").holds(n)
}

// onlyExports reports whether a use in the source only exports the symbol, under its own name.
func onlyExports(n *node) bool {
	return n.parent.is("export_specifier") && n.parent.child("alias") == nil || n.is("shorthand_property_identifier") && isCommonExports(n.parent)
}

// respelled returns the string of one of the source's imports as the target must write it.
func (ts *typescript) respelled(r *relocation, source *node, s style) string {
	name := specifier(source)
	if !strings.HasPrefix(name, ".") || filepath.Dir(r.from.path) == filepath.Dir(r.to.path) {
		return source.text()
	}
	rel, _ := filepath.Rel(filepath.Dir(r.to.path), filepath.Join(filepath.Dir(r.from.path), name))
	if rel = filepath.ToSlash(rel); rel != "." && rel != ".." && !strings.HasPrefix(rel, "../") {
		rel = "./" + rel
	}
	return s.quote + rel + s.quote
}

// carry gives the target one name that the moved code uses.
func (ts *typescript) carry(r *relocation, n *need, s style) error {
	present, err := r.present(n)
	if err != nil || n.binding == nil {
		return err
	}
	at, entry := scriptAnchor(r.to), n.binding.decl
	if n.binding.kind != importKind {
		if i := slices.IndexFunc(n.uses, isAssigned); i >= 0 {
			return fmt.Errorf("%s: %s assigns to %s, which an importer cannot do", n.uses[i].where(), r.sym.name, n.name)
		}
		if !present {
			name, err := ts.offer(r.plan, n.binding, s)
			verb := "import"
			if !isJavaScript(r.to) && !slices.ContainsFunc(n.uses, isValueUse) {
				verb = "import type"
			}
			s.named(r.plan, at, verb, name, s.path(r.to, r.from))
			return err
		}
		return nil
	}
	statement := entry.statement()
	source := statement.child("source")
	if source == nil {
		source = statement.first("import_require_clause").child("source")
	}
	if source == nil {
		source = requiredModule(entry.up("variable_declarator").child("value"))
	}
	if source == nil {
		source = requiredModule(entry.child("value"))
	}
	verb, path := strings.TrimSpace("import "+statement.first("type").text()), ts.respelled(r, source, s)
	switch {
	case present && (r.to.top.get(n.name, anySpace).decl.statement().has("type") && slices.ContainsFunc(n.uses, isValueUse)):
		return fmt.Errorf("%s imports %s only as a type, but %s uses its value", r.to.name, n.name, r.sym.name)
	case present:
	case entry.is("variable_declarator"):
		r.addImport(at, "const ", n.name, " = require("+path+")"+s.semicolon)
	case entry.is("import_require_clause"):
		r.addImport(at, "import ", n.name, " = require("+path+")"+s.semicolon)
	case entry.is("identifier", "namespace_import"):
		r.addImport(at, verb+" ", entry.text(), " from "+path+s.semicolon)
	default:
		s.common = !statement.is("import_statement")
		s.named(r.plan, at, verb, entry.text(), path)
	}
	if len(r.remaining(n.name)) == 0 && (n.name != "React" || !r.keepsJSX()) {
		r.drop(entry)
	}
	return nil
}

func (r *relocation) keepsJSX() (keeps bool) {
	r.from.root.walk(func(n *node) { keeps = keeps || strings.HasPrefix(n.kind, "jsx_") && !r.moves(n) })
	return keeps
}

// redirect exports the symbol from the target and points its users there.
func (ts *typescript) redirect(r *relocation, back []*node, s style) error {
	name, exported := r.sym.name, ts.exportName(r.sym)
	inline := r.statements[0].has("default")
	for _, statement := range r.statements {
		switch {
		case s.common, addsProperty(statement, name):
		case statement.has("default"):
			r.replace(r.from, span{statement.first("default").start, statement.first("default").sibling(1).start}, "")
		case !statement.is("export_statement"):
			r.insert(r.from, exportAt(statement), "export ")
		}
	}
	if s.common {
		if err := exportCommonly(r.plan, r.to, name, s); err != nil {
			return err
		}
	}
	// Users outside the project reach a package through its entry point, and "import * as" hides what is used.
	keep := exported == name && (ts.isEntryPoint(r.from) || ts.isUsedWhole(r))
	for _, n := range r.remaining(name) {
		if onlyExports(n) && keep {
			back, keep = append(back, n), false
		} else if n.parent.is("export_specifier") && onlyExports(n) {
			r.drop(n.parent)
		} else if onlyExports(n) {
			r.drop(n)
		}
	}
	at, path := scriptAnchor(r.from), s.path(r.from, r.to)
	if len(back) > 0 {
		s.named(r.plan, at, verbFor("import", r.sym), name, path)
	}
	if keep && !s.common {
		s.named(r.plan, at, verbFor("export", r.sym), name, path)
	}
	if inline {
		s.named(r.plan, at, verbFor("export", r.sym), name+" as default", path)
	}
	if len(back) == 0 && !keep && !inline && !s.common && !r.staysModule() {
		r.trailers[r.from] += "export {}" + s.semicolon + "\n"
	}
	for _, n := range r.to.names[name] {
		if n.parent.is("export_specifier") && onlyExports(n) && n.up("export_statement").child("source") == nil {
			r.drop(n.parent)
		}
	}
	if exported != name {
		if own := r.to.top.get(name, anySpace); own != nil {
			r.drop(own.decl)
		}
		return nil
	}
	for _, n := range ts.occurrences(name) {
		if err := ts.repoint(r, n); err != nil {
			return err
		}
	}
	for _, f := range ts.importersOf(r.from) {
		for _, glob := range exportsOf(f).globs {
			if !keep && f != r.to && ts.module(glob).sym == r.from.top.owner && !slices.ContainsFunc(f.exports.globs, func(g *node) bool { return ts.module(g).sym == r.to.top.owner }) {
				own := ts.styleOf(f, r.from)
				own.named(r.plan, anchorAfter(glob.parent), verbFor("export", r.sym), name, own.path(f, r.to))
			}
		}
	}
	return nil
}

// staysModule reports whether an import or an export is left in the source.
func (r *relocation) staysModule() bool {
	return slices.ContainsFunc(r.edits[r.from], func(e change.Edit) bool {
		return e.New == "export " && !r.moves(&node{file: r.from, start: e.Start, end: e.End + 1})
	}) ||
		r.from.root.find(func(n *node) bool {
			return n.is("import_statement", "export_statement") && !r.moves(n) && !r.dropped[n]
		}) != nil
}

func anchorAfter(statement *node) anchor {
	text := statement.file.text
	at := anchor{file: statement.file, offset: lineEnd(text, statement.end), indent: indentAt(text, statement.start)}
	if !strings.HasSuffix(text[:at.offset], "\n") {
		at.before = "\n"
	}
	return at
}

// repoint makes one import of the symbol, or re-export, name the target.
func (ts *typescript) repoint(r *relocation, n *node) error {
	entry, f := n, n.file
	if n.parent.is("import_specifier", "export_specifier", "pair_pattern") {
		entry = n.parent
	}
	statement := entry.up("import_statement", "export_statement", "lexical_declaration", "variable_declaration")
	source := statement.child("source")
	if entry.parent.is("object_pattern") {
		source = requiredModule(entry.parent.parent.child("value"))
	}
	if source == nil || n.link == nil || n.field == "alias" || n.field == "value" || entry.parent.is("import_clause", "namespace_import") || ts.module(source).sym != r.from.top.owner {
		return nil
	}
	s := ts.styleOf(f, r.from)
	switch {
	case f == r.to && entry.text() != r.sym.name && entry.text() != "type "+r.sym.name:
		return fmt.Errorf("%s: %s has %s under another name; rename that first", n.where(), f.name, r.sym.name)
	case f == r.to:
		r.drop(entry)
	case len(listed(entry.parent)) == 1 && len(listed(entry.parent.parent)) == 1:
		r.rewrite(source, s.path(f, r.to))
	default:
		r.drop(entry)
		s.common = entry.parent.is("object_pattern")
		s.named(r.plan, anchorAfter(statement), strings.TrimSpace(statement.kids[0].text()+" "+statement.first("type").text()), entry.text(), s.path(f, r.to))
	}
	return nil
}

// importersOf returns the files that may import a module.
func (ts *typescript) importersOf(module *file) (files []*file) {
	stem, _, _ := strings.Cut(filepath.Base(module.path), ".")
	for _, path := range ts.paths {
		if text := ts.read(path); strings.Contains(text, stem) || stem == "index" && strings.Contains(text, "* ") {
			files = append(files, ts.file(path))
		}
	}
	return files
}

// isUsedWhole reports whether the symbol is reached through an object for the source's whole module.
func (ts *typescript) isUsedWhole(r *relocation) bool {
	return slices.ContainsFunc(ts.occurrences(r.sym.name), func(n *node) bool {
		m := ts.meaning(n)
		if n.file == r.from {
			return false
		}
		if n.sibling(-1).is(".", "optional_chain") && m.sym == r.sym {
			return ts.typeOf(n.receiver()).sym == r.from.top.owner
		}
		return m.state == loose || m.sym == r.sym && (n.is(shorthandKey, quoted) || n.parent.is("pair_pattern") && n.parent.child("value").link == nil)
	}) || slices.ContainsFunc(ts.importersOf(r.from), func(f *file) bool {
		return f.root.find(func(n *node) bool {
			return n.has("namespace_export") && ts.module(n.child("source")).sym == r.from.top.owner
		}) != nil
	})
}

func (ts *typescript) isEntryPoint(f *file) bool {
	stem, _, _ := strings.Cut(filepath.Base(f.path), ".")
	ts.packageFolders()
	for _, folder := range ts.packages {
		if dir := filepath.Dir(f.path); (dir == folder || filepath.Dir(dir) == folder) && (stem == "index" || strings.Contains(ts.read(filepath.Join(folder, "package.json")), "/"+stem+".")) {
			return true
		}
	}
	return false
}
