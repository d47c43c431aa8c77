package syntax

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A pythonImport is what the target must import.
type pythonImport struct {
	head, entry string
	module      *file // nil outside the project
	uses        []*node
	forCheckers bool
}

func (py *python) repair(r *relocation) error {
	if err := py.movable(r); err != nil {
		return err
	}
	if postponesAnnotations(r.from) && !postponesAnnotations(r.to) {
		r.addImport(importAnchor(r.to.root, func(*node) bool { return false }, isDocstring), "from __future__ import ", "annotations", "")
	}
	wanted, err := py.wanted(r)
	if err != nil {
		return err
	}
	var back []*node // what the source still needs the symbol for
	importers := map[*file]bool{r.to: true}
	inPlace := false
	if r.whole {
		back = r.remaining(r.sym.name)
		inPlace = !canWait(back) && r.to.created && py.loadsBefore(r.from, r.to) &&
			slices.ContainsFunc(wanted, func(w pythonImport) bool { return w.module == r.from && !canWait(w.uses) })
		if decorator := py.registrar(r); decorator != nil {
			if !r.to.created || hasWord(r.from.text, "__main__") {
				return fmt.Errorf("%s: only this decorator uses %s, and it would no longer run as %s loads", decorator.where(), r.sym.name, r.from.name)
			}
			inPlace, back = true, []*node{decorator}
		}
		if err := py.redirect(r, importers, inPlace); err != nil {
			return err
		}
		for _, path := range py.paths {
			if f := py.files[path]; importers[f] && f != r.to && py.loads(r.to, func(other *file) bool { return other == f }, map[*file]bool{}) {
				return fmt.Errorf("%s uses %s, so it and %s would import each other as they load", f.name, r.sym.name, r.to.name)
			}
		}
	}
	cyclic := func(w pythonImport) bool {
		return w.module != nil && !w.forCheckers && py.loads(w.module, func(f *file) bool { return importers[f] }, map[*file]bool{})
	}
	// The source imports the target at its top, unless only importing it late avoids a cycle.
	importers[r.from] = len(back) > 0
	stuck := func(w pythonImport) bool { return cyclic(w) && !canWait(w.uses) }
	backLate := slices.ContainsFunc(wanted, stuck) || py.stillLoadsSource(r)
	if head := py.fromHead(r.from, r.to, importsRelatively(r.from)); inPlace {
		r.standIn = head + r.sym.name
		r.note("%s imports %s where it stood, so that all still runs in the same order.", r.from.name, r.sym.name)
	} else if len(back) > 0 && !backLate {
		r.addImport(pythonAnchor(r.from.root), head, r.sym.name, "")
	} else if py.importLate(r.plan, r.from, back, head, r.sym.name) {
		importers[r.from] = false
	} else if !slices.ContainsFunc(wanted, stuck) {
		return fmt.Errorf("%s: %s and %s would import each other as they load", back[0].where(), r.from.name, r.to.name)
	}
	for _, w := range wanted {
		own := r.from.top.get(w.entry, anySpace)
		below := own != nil && own.names[0].start > r.statements[0].start
		switch {
		case w.forCheckers:
			importForTypeCheckers(r.plan, r.to, w.head, w.entry)
		case !cyclic(w), inPlace && stuck(w) && !below:
			r.addImport(pythonAnchor(r.to.root), w.head, w.entry, "")
		case py.importLate(r.plan, r.to, w.uses, w.head, w.entry):
			r.note("%s is imported where it is used, to avoid an import cycle with %s.", w.entry, w.module.name)
		default:
			return fmt.Errorf("%s: %s needs %s as it loads, so %s and %s would import each other; move %s first",
				w.uses[0].where(), r.sym.name, w.entry, r.to.name, w.module.name, w.entry)
		}
	}
	return nil
}

// registrar returns the decorator that may be all that keeps a declaration in use, as with a route or a fixture.
func (py *python) registrar(r *relocation) *node {
	if slices.ContainsFunc(py.occurrences(r.sym.name), func(n *node) bool { return !r.moves(n) && !n.is(quoted) && py.meaning(n).sym == r.sym }) {
		return nil
	}
	return r.statements[0].find(func(decorator *node) bool {
		root := decorator.item(0)
		for len(root.items()) > 0 {
			root = root.item(0)
		}
		return decorator.is("decorator") && (py.meaning(root).sym != nil || hasWord(decorator.text(), "fixture"))
	})
}

// loadsBefore reports whether importing one file always starts another first, through the packages around it.
func (py *python) loadsBefore(first, second *file) bool {
	for folder := filepath.Dir(second.path); py.isPackage(folder); folder = filepath.Dir(folder) {
		if py.loads(py.moduleAt(folder).file(), func(f *file) bool { return f == first }, map[*file]bool{}) {
			return true
		}
	}
	return false
}

func (py *python) topPackage(f *file) string {
	top, _, _ := strings.Cut(py.pathTo(f, f.path, false), ".")
	return top
}

// stillLoadsSource reports whether the target will import the source for reasons of its own.
func (py *python) stillLoadsSource(r *relocation) bool {
	for _, statement := range r.to.root.items() {
		if r.dropped[statement] && py.module(r.to, statement.child("module_name").text()).sym == r.from.top.owner {
			return false
		}
	}
	return py.loads(r.to, func(f *file) bool { return f == r.from }, map[*file]bool{})
}

// movable refuses code that depends on the module it stands in.
func (py *python) movable(r *relocation) error {
	if name := strings.TrimSuffix(filepath.Base(r.to.path), filepath.Ext(r.to.path)); !isIdentifier(name) || oneOf(name, py.keywords) {
		return fmt.Errorf("%s cannot be imported, as %s is not a name in Python", r.to.name, name)
	}
	if r.whole && strings.HasPrefix(r.sym.name, "__") && strings.HasSuffix(r.sym.name, "__") {
		return fmt.Errorf("%s belongs to its module", r.sym.name)
	}
	for _, statement := range r.statements {
		if r.whole && !statement.is("function_definition", "class_definition", "decorated_definition", "expression_statement", "type_alias_statement") {
			return fmt.Errorf("%s: %s is bound inside another statement", statement.where(), r.sym.name)
		}
	}
	if at := py.formattedByName(r.sym); at != nil {
		return fmt.Errorf("%s: a template reads %s by name through %s()", at.where(), r.sym.name, at.text())
	}
	if at := computedGlobal(r.sym); at != nil {
		return fmt.Errorf("%s: globals() may be asked for %s here", at.where(), r.sym.name)
	}
	used := []string{r.sym.name}
	for _, n := range r.needs() {
		if n.binding != nil && n.binding.kind == variableKind && !canWait(n.uses) {
			if last := n.binding.names[len(n.binding.names)-1]; last.start > r.statements[0].end {
				return fmt.Errorf("%s: %s gets another value here, after %s has used it", last.where(), n.name, r.sym.name)
			}
		}
		used = append(used, n.name)
		if oneOf(n.name, "__name__ __file__ __package__") {
			r.note("%s: %s will now be that of %s.", n.uses[0].where(), n.name, r.to.name)
		} else if n.name == "globals" {
			return fmt.Errorf("%s: globals() would be those of another module", n.uses[0].where())
		}
	}
	for _, name := range used {
		for _, n := range r.from.names[name] {
			if n.parent.is("global_statement") {
				return fmt.Errorf("%s: %s is assigned through \"global\", which another module would not see", n.where(), name)
			}
			if (n.parent.is("delete_statement") || n.parent.parent.is("delete_statement") && n.parent.is("expression_list")) && n.scope() == r.from.top && name != r.sym.name {
				return fmt.Errorf("%s: %s is deleted here, so another module could not import it", n.where(), name)
			}
		}
		for _, n := range py.occurrences(name) {
			if py.rebinds(n, r.from) && name != r.sym.name {
				return fmt.Errorf("%s: this replaces %s in %s, which %s would no longer see", n.where(), name, r.from.name, r.sym.name)
			} else if py.rebinds(n, r.from) {
				return fmt.Errorf("%s: this replaces %s in %s; change it by hand first", n.where(), name, r.from.name)
			}
		}
	}
	return nil
}

// rebinds reports whether n assigns to or patches a name in a module.
func (py *python) rebinds(n *node, module *file) bool {
	if n.is(quoted) {
		call := n.parent.parent.parent.child("function").text()
		path := strings.TrimSuffix(strings.Trim(n.parent.text(), `"'`), "."+n.text())
		return (strings.HasSuffix(call, "patch") || strings.HasSuffix(call, "setattr") || strings.HasSuffix(call, "patch.object")) &&
			(py.module(n.file, path).sym == module.top.owner || py.typeOf(n.parent.parent.item(0)).sym == module.top.owner)
	}
	return n.plays("attribute", "attribute") && n.parent.plays("left", "assignment", "augmented_assignment") && py.typeOf(n.receiver()).sym == module.top.owner
}

// wanted lists the imports that the moved code needs, and drops those that the source needs no more.
func (py *python) wanted(r *relocation) (list []pythonImport, err error) {
	relative := importsRelatively(r.from)
	for _, n := range r.from.identifiers() {
		if path := n.up("relative_import"); path != nil && r.moves(n) && filepath.Dir(r.from.path) != filepath.Dir(r.to.path) {
			r.rewrite(path, py.respelled(r, path))
		}
	}
	for _, n := range r.needs() {
		present, err := r.present(n)
		switch {
		case err != nil:
			return nil, err
		case present && !slices.ContainsFunc(r.to.top.get(n.name, anySpace).names, func(name *node) bool { return !onlyForTypeCheckers(name) }) &&
			n.binding != nil && !onlyForTypeCheckers(n.binding.names[0]) && slices.ContainsFunc(n.uses, func(use *node) bool { return deferral(use) != annotation }):
			return nil, fmt.Errorf("%s imports %s only for type checkers, but %s uses it as it runs; name another file", r.to.name, n.name, r.sym.name)
		case n.binding == nil && n.meaning.sym != nil && !present:
			list = append(list, pythonImport{head: py.fromHead(r.to, r.from, relative), entry: n.name, module: r.from, uses: n.uses})
		case n.binding == nil && !inList("python-builtins", n.name):
			for _, glob := range r.from.top.globs {
				if py.module(r.from, glob.text()).sym == nil {
					list = append(list, pythonImport{head: "from " + glob.text() + " import ", entry: "*"})
				}
			}
		case n.binding == nil:
		case slices.ContainsFunc(n.binding.names, func(name *node) bool { return !isPlainImport(name) }):
			if !present {
				unreal := !slices.ContainsFunc(n.binding.names, func(name *node) bool { return !onlyForTypeCheckers(name) })
				list = append(list, pythonImport{head: py.fromHead(r.to, r.from, relative), entry: n.name, module: r.from, uses: n.uses, forCheckers: unreal})
			}
		default:
			for _, name := range n.binding.names {
				entry := importEntry(name)
				if !present || strings.Contains(entry.text(), ".") && !hasWord(r.to.text, "import "+entry.text()) {
					list = append(list, py.copied(r, entry, n.uses))
				}
				if !py.stillWanted(r, n.name) {
					r.drop(entry)
				}
			}
		}
	}
	return list, nil
}

func importEntry(name *node) *node {
	for name != nil && !name.parent.is("import_statement", "import_from_statement") {
		name = name.parent
	}
	return name
}

// isPlainImport reports whether a name is bound by an import that can be repeated in another file.
func isPlainImport(name *node) bool {
	entry := importEntry(name)
	return entry != nil && (entry.parent.parent.parent == nil || isForTypeCheckers(entry.parent))
}

func (py *python) copied(r *relocation, entry *node, uses []*node) pythonImport {
	w := pythonImport{head: "import ", entry: entry.text(), uses: uses, forCheckers: isForTypeCheckers(entry.parent)}
	path := entry
	if entry.is("aliased_import") {
		path = entry.child("name")
	}
	module := py.linked(path.item(-1), anySpace)
	if from := entry.parent.child("module_name"); from != nil {
		w.head = "from " + py.respelled(r, from) + " import "
		if !module.isModule() {
			module = py.module(r.from, from.text())
		}
	}
	if module.sym != nil && module.sym.members != nil {
		w.module = module.sym.file()
	}
	return w
}

// respelled returns a module path of the source as the target must write it.
func (py *python) respelled(r *relocation, path *node) string {
	module := py.module(r.from, path.text()).sym
	switch {
	case !path.is("relative_import") || module == nil || filepath.Dir(r.from.path) == filepath.Dir(r.to.path):
		return path.text()
	case module.members == nil:
		return py.pathTo(r.to, module.folder+".py", true)
	}
	return py.pathTo(r.to, module.file().path, true)
}

// stillWanted reports whether the source, or a module that imports from it, still uses an imported name.
func (py *python) stillWanted(r *relocation, name string) bool {
	if len(r.remaining(name)) > 0 || isPackageFile(r.from) {
		return true
	}
	return slices.ContainsFunc(py.occurrences(name), func(n *node) bool {
		return n.file != r.from && (n.is(quoted) && py.meaning(n).state != outside || py.followsPath(n, r.from) || py.providerOf(n) == r.from.top.owner ||
			slices.ContainsFunc(n.file.top.globs, func(glob *node) bool { return py.module(n.file, glob.text()).sym == r.from.top.owner }))
	})
}

// providerOf returns the module from which a name is imported or selected, or nil.
func (py *python) providerOf(n *node) *symbol {
	if statement := n.up("import_from_statement"); statement != nil && !statement.child("module_name").holds(n) && n.field != "alias" {
		return py.module(n.file, statement.child("module_name").text()).sym
	}
	if n.plays("attribute", "attribute") || n.parent.is("member_type") {
		return py.typeOf(n.receiver()).sym
	}
	return nil
}

// redirect points the users of the symbol at the target, and notes those that will load it.
// If the source must load first, the users in its own package go on importing from it.
func (py *python) redirect(r *relocation, importers map[*file]bool, sourceFirst bool) error {
	source, name := r.from.top.owner, r.sym.name
	for _, n := range py.occurrences(name) {
		if py.followsPath(n, r.from) {
			r.replace(n.file, span{n.start - 1 - len(py.pathTo(n.file, r.from.path, false)), n.start - 1}, py.pathTo(n.file, r.to.path, false))
		}
		if py.providerOf(n) != source || sourceFirst && py.topPackage(n.file) == py.topPackage(r.to) {
			continue
		}
		f := n.file
		if entry := importEntry(n); entry != nil {
			statement := entry.parent
			head := py.fromHead(f, r.to, statement.child("module_name").is("relative_import"))
			switch {
			case f == r.to && entry.is("aliased_import"):
				return fmt.Errorf("%s: %s imports %s under another name; rename that first", n.where(), f.name, name)
			case f == r.to:
				r.drop(entry)
			case len(listed(statement)) == 1:
				r.rewrite(statement.child("module_name"), strings.Fields(head)[1])
			default:
				r.drop(entry)
				lead := f.text[lineStart(f.text, statement.start):statement.start]
				if !isBlank(lead) && statement.up("string") == nil {
					r.insert(f, statement.start, head+entry.text()+"; ")
				} else {
					r.insert(f, statement.start, head+entry.text()+"\n"+lead)
				}
			}
			importers[f] = importers[f] || statement.up("function_definition", "string") == nil && !isForTypeCheckers(statement)
			continue
		}
		// "module.name" becomes a plain name.
		if v := py.lookup(n, name, valueSpace); v.sym != nil && v.sym != r.sym {
			return fmt.Errorf("%s: %s means something else here, so this use cannot follow it", n.where(), name)
		}
		r.rewrite(n.parent, name)
		if f != r.to && f.top.get(name, valueSpace) == nil {
			head := py.fromHead(f, r.to, importsRelatively(f))
			// Using a module by its name is how cycles are often kept harmless.
			if inCycle := py.loads(r.from, func(other *file) bool { return other == f }, map[*file]bool{}); !inCycle || !py.importLate(r.plan, f, []*node{n}, head, name) {
				r.addImport(pythonAnchor(f.root), head, name, "")
				importers[f] = true
			}
		}
	}
	for _, path := range py.paths {
		if !strings.Contains(py.read(path), "import *") || path == r.to.path || !starExports(r.from, name) || len(r.remaining(name)) > 0 && !canWait(r.remaining(name)) {
			continue
		}
		f := py.file(path)
		for _, glob := range f.top.globs {
			if py.module(f, glob.text()).sym == source && (isPackageFile(f) || len(f.names[name]) > 0) {
				r.insert(f, glob.parent.end, "\n"+indentAt(f.text, glob.start)+py.fromHead(f, r.to, glob.is("relative_import"))+name)
				importers[f] = true
			}
		}
	}
	return nil
}
