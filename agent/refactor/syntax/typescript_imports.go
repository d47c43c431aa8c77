package syntax

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// isEager reports whether a name is evaluated as its module loads.
func isEager(use *node) bool {
	if use.is("type_identifier") || use.up("type_annotation", "type_query", "type_alias_declaration", "interface_declaration", "export_clause") != nil {
		return false
	}
	for n := use.parent; n != nil; n = n.parent {
		if isFunction(n) || n.is("public_field_definition") && !n.has("static") {
			return false
		}
	}
	return true
}

func isTypeOnly(sym *symbol) bool { return sym.space == typeSpace }

func isCommonJS(f *file) bool {
	return !f.root.has("import_statement", "export_statement") && (f.exports != nil || len(f.names["require"]) > 0)
}

func scriptAnchor(f *file) anchor {
	return importAnchor(f.root, func(n *node) bool {
		return n.is("import_statement") || n.is("lexical_declaration", "variable_declaration") && requiredModule(n.item(0).child("value")) != nil
	}, func(n *node) bool {
		return n.is("hash_bang_line") || n.is("expression_statement") && n.item(0).is("string")
	})
}

// A style is how a file writes its imports.
type style struct {
	quote, semicolon string
	open, shut       string // the braces, with their padding
	extension        string // "js" or "ts" if relative imports have one
	common           bool
}

func (ts *typescript) styleOf(files ...*file) style {
	s := style{quote: `"`, semicolon: ";", open: "{ ", shut: " }"}
	seen := false
	for _, f := range slices.Backward(files) {
		s.common = isCommonJS(f) || s.common && !isModuleFile(f)
		for _, n := range f.root.items() {
			source := n.child("source")
			if source == nil {
				source = requiredModule(n.item(0).child("value"))
			}
			if source == nil {
				continue
			}
			s.quote, s.semicolon = source.text()[:1], n.first(";").text()
			if list := n.first("import_clause").first("named_imports").text(); len(list) > 2 && !strings.Contains(list, "\n") && list[1] != ' ' {
				s.open, s.shut = "{", "}"
			}
			if name := specifier(source); strings.HasPrefix(name, ".") && ts.module(source).sym != nil {
				seen, s.extension = true, ""
				for _, extension := range []string{"js", "ts"} {
					if strings.Contains(filepath.Ext(name), extension) && ts.Handles(name) {
						s.extension = extension
					}
				}
			}
		}
	}
	if !seen && !s.common && (ts.config(filepath.Dir(files[0].path)).explicit || isJavaScript(files[0])) {
		s.extension = "js"
	}
	return s
}

// path spells a relative import.
func (s style) path(from, to *file) string {
	rel, _ := filepath.Rel(filepath.Dir(from.path), to.path)
	extension := filepath.Ext(rel)
	rel = strings.TrimSuffix(filepath.ToSlash(strings.TrimSuffix(rel, extension)), ".d")
	switch {
	case s.extension == "ts":
		rel += extension
	case s.extension == "js" || strings.ContainsAny(extension, "mc"):
		rel += strings.Replace(strings.Replace(extension, "tsx", "js", 1), "ts", "js", 1)
	}
	if !strings.HasPrefix(rel, "../") {
		rel = "./" + rel
	}
	return s.quote + rel + s.quote
}

// named adds "import { entry } from path", or the like with another verb.
func (s style) named(p *plan, at anchor, verb, entry, path string) {
	if s.common {
		p.addImport(at, "const "+s.open, entry, s.shut+" = require("+path+")"+s.semicolon)
		return
	}
	p.addImport(at, verb+" "+s.open, entry, s.shut+" from "+path+s.semicolon)
}

func verbFor(verb string, sym *symbol) string {
	if isTypeOnly(sym) {
		return verb + " type"
	}
	return verb
}

// exportName returns the name under which a file exports one of its symbols, or "".
func (ts *typescript) exportName(sym *symbol) string {
	exports := exportsOf(sym.file())
	for _, name := range []string{sym.name, "default"} {
		if ts.follow(exports.get(name, anySpace), anySpace).sym == sym {
			return name
		}
	}
	return ""
}

// offer makes sure that a symbol's file exports it, and returns the entry by which to import it.
func (ts *typescript) offer(p *plan, sym *symbol, s style) (string, error) {
	f := sym.file()
	switch name := ts.exportName(sym); {
	case name == sym.name:
		return name, nil
	case name == "default" && !s.common:
		return "default as " + sym.name, nil
	case f.exports.get(sym.name, anySpace) != nil:
		return "", fmt.Errorf("%s: %s exports something else as %s", sym.names[0].where(), f.name, sym.name)
	case s.common:
		return sym.name, exportCommonly(p, f, sym.name, s)
	}
	for _, statement := range statementsOf(sym) {
		if !statement.is("export_statement") {
			p.insert(f, exportAt(statement), "export ")
		}
	}
	return sym.name, nil
}

// exportAt returns where "export" goes in a declaration: after its decorators.
func exportAt(statement *node) int {
	return statement.find(func(k *node) bool { return !k.is("decorator") && !k.isComment() }).start
}

func exportCommonly(p *plan, f *file, name string, s style) error {
	for _, n := range f.root.items() {
		if assignment := n.item(0); assignment.child("left").text() == "module.exports" {
			object := assignment.child("right")
			if first := object.item(0); !object.is("object") {
				return fmt.Errorf("%s: module.exports is not an object to which %s can be added", n.where(), name)
			} else if first == nil {
				p.insert(f, object.start+1, name+",")
			} else if startsLine(first) {
				p.insert(f, lineStart(f.text, first.start), indentAt(f.text, first.start)+name+",\n")
			} else {
				p.insert(f, first.start, name+", ")
			}
			return nil
		}
	}
	p.trailers[f] += "\nexports." + name + " = " + name + s.semicolon + "\n"
	return nil
}

func (ts *typescript) provide(p *plan, use *node, sym *symbol) error {
	s := ts.styleOf(use.file, sym.file())
	entry, err := ts.offer(p, sym, s)
	s.named(p, scriptAnchor(use.file), verbFor("import", sym), entry, s.path(use.file, sym.file()))
	return err
}
