package syntax

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// timing says when a name is looked up, which decides how late it can be imported.
type timing uint8

const (
	eager      timing = iota // as the module loads
	called                   // in a function
	annotation               // by type checkers only
)

func deferral(use *node) timing {
	switch {
	case use.up("string") != nil && use.up("interpolation") == nil && use.up("string").parent.is("expression_statement"):
		return eager // a doctest sees the module's names
	case use.up("type") != nil && (use.up("string") != nil || postponesAnnotations(use.file)) && use.up("function_definition") != nil:
		return annotation
	case runningFunction(use) != nil:
		return called
	}
	return eager
}

// runningFunction returns the body of the outermost function that holds a use, if a statement can be put in it.
func runningFunction(use *node) (body *node) {
	for f := use.up("function_definition"); f != nil; f = f.up("function_definition") {
		if block := f.child("body"); block.holds(use) && block.item(0) != nil && startsLine(block.item(0)) {
			body = block
		}
	}
	return body
}

func postponesAnnotations(f *file) bool {
	return f.root.find(func(n *node) bool { return n.is("future_import_statement") && hasWord(n.text(), "annotations") }) != nil
}

func isDocstring(n *node) bool {
	return n.is("expression_statement") && n.item(0).is("string") && n == n.parent.item(0)
}

func pythonAnchor(list *node) anchor {
	at := importAnchor(list, func(n *node) bool {
		return list.parent == nil && n.is("import_statement", "import_from_statement", "future_import_statement")
	}, isDocstring)
	if at.after != "" {
		at.after = "\n\n"
	}
	return at
}

// pathTo spells a module for an import in a file: relative if that is asked for and possible.
func (py *python) pathTo(from *file, module string, relative bool) string {
	module = strings.TrimSuffix(strings.TrimSuffix(module, filepath.Ext(module)), string(filepath.Separator)+"__init__")
	root := py.rootOf(module + ".py")
	if py.isPackage(module) {
		root = py.rootOf(filepath.Join(module, "__init__.py"))
	} else if own := py.rootOf(from.path); root == filepath.Dir(module) && own != root {
		// A folder without __init__.py is a namespace package below some root.
		for _, candidate := range []string{py.src.Root, filepath.Join(py.src.Root, "src"), own} {
			if strings.HasPrefix(module, candidate+string(filepath.Separator)) {
				root = candidate
			}
		}
	}
	split := func(path string) []string {
		rel, _ := filepath.Rel(root, path)
		return strings.Split(filepath.ToSlash(rel), "/")
	}
	parts, here := split(module), split(filepath.Dir(from.path))
	shared := 0
	for shared < len(parts) && shared < len(here) && parts[shared] == here[shared] {
		shared++
	}
	if !relative || shared == 0 {
		return strings.Join(parts, ".")
	}
	return strings.Repeat(".", 1+len(here)-shared) + strings.Join(parts[shared:], ".")
}

func importsRelatively(f *file) bool {
	return f.root.find(func(n *node) bool { return n.child("module_name").is("relative_import") }) != nil
}

func (py *python) fromHead(in *file, module *file, relative bool) string {
	return "from " + py.pathTo(in, module.path, relative) + " import "
}

func (py *python) provide(p *plan, use *node, sym *symbol) error {
	head := py.fromHead(use.file, sym.file(), importsRelatively(use.file))
	if !py.loads(sym.file(), func(f *file) bool { return f == use.file }, map[*file]bool{}) {
		p.addImport(pythonAnchor(use.file.root), head, sym.name, "")
	} else if !py.importLate(p, use.file, []*node{use}, head, sym.name) {
		return fmt.Errorf("%s: importing %s here would make an import cycle", use.where(), sym.name)
	}
	return nil
}

// loads reports whether importing a file imports one that matches, directly or not.
func (py *python) loads(f *file, match func(*file) bool, seen map[*file]bool) bool {
	if match(f) {
		return true
	}
	seen[f] = true
	for _, n := range f.identifiers() {
		statement := n.up("import_statement", "import_from_statement")
		if statement == nil || n.link == nil || statement.up("function_definition", "string") != nil || isForTypeCheckers(statement) {
			continue
		}
		module := py.linked(n, anySpace)
		if from := statement.child("module_name"); from != nil && !module.isModule() {
			module = py.module(f, from.text())
		} else if n.sibling(1).is(".") || from.holds(n) && !statement.has("wildcard_import") {
			continue
		}
		if m := module.sym; m != nil && m.members != nil && !seen[m.file()] && py.loads(m.file(), match, seen) {
			return true
		}
	}
	return false
}

func isForTypeCheckers(statement *node) bool {
	guard := statement.parent.parent
	return guard.is("if_statement") && statement.parent.field == "consequence" && strings.HasSuffix(guard.child("condition").text(), "TYPE_CHECKING")
}

// onlyForTypeCheckers reports whether n stands anywhere under "if TYPE_CHECKING:".
func onlyForTypeCheckers(n *node) bool {
	for ; n.above().above() != nil; n = n.parent {
		if isForTypeCheckers(n) {
			return true
		}
	}
	return false
}

func canWait(uses []*node) bool {
	return !slices.ContainsFunc(uses, func(use *node) bool { return deferral(use) == eager })
}

// importLate imports a name where it is used, to stay out of a cycle. The uses are, or will be, in file f.
func (py *python) importLate(p *plan, f *file, uses []*node, head, entry string) bool {
	if !canWait(uses) {
		return false
	}
	for _, use := range uses {
		if deferral(use) == called {
			p.addImport(pythonAnchor(runningFunction(use)), head, entry, "")
		} else {
			importForTypeCheckers(p, f, head, entry)
		}
	}
	return true
}

func importForTypeCheckers(p *plan, f *file, head, entry string) {
	at := pythonAnchor(f.root)
	if f.top.get("TYPE_CHECKING", valueSpace) == nil {
		p.addImport(at, "from typing import ", "TYPE_CHECKING", "")
	}
	p.addImport(at, "\nif TYPE_CHECKING:\n    "+head, entry, "")
}
