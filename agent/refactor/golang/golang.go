// Package golang refactors Go exactly, on go/types.
//
// It loads no whole packages. A project splits files into declarations with a
// quick lexer; a world groups them into packages for one platform; a slice
// keeps the declarations that spell a name and those that they need; a view
// type-checks that slice. A refactoring is then proved by checking its result.
package golang

import (
	"errors"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"stoker/agent/refactor"
	"stoker/agent/ui"
)

// Language is Go.
type Language struct{}

// Handles reports whether a file is Go.
func (Language) Handles(path string) bool { return isGo(path) }

// At says what can be refactored at an offset.
func (Language) At(path, text string, offset int) (spot refactor.Spot) {
	f := newFile(path, text)
	if name := f.identifierAt(offset); name.end > 0 {
		spot.Identifier = text[name.start:name.end]
	}
	for _, d := range f.decls() {
		if offset < lineStart(text, d.start) || offset > d.end || len(d.names) == 0 {
			continue
		}
		heading := offset <= max(d.body, after(text, d.start, "\n")-1)
		switch {
		case d.receiver != "" && heading:
			spot.Method = d.receiver + "." + d.names[0]
		case d.receiver != "":
		case slices.Contains(d.names, spot.Identifier) && (heading || d.keyword != "func" && len(d.names) > 1):
			spot.Declaration = spot.Identifier
		case heading && d.names[0] != "_":
			spot.Declaration = d.names[0]
		}
	}
	return spot
}

// identifierAt returns the identifier that holds an offset or ends at it, or an empty span.
func (f *file) identifierAt(offset int) span {
	l := newLexer(f.text)
	if d := f.declAt(offset); d != nil {
		l.at = d.start
	}
	for kind := l.next(); kind != endOfText && l.start <= offset; kind = l.next() {
		if kind == word && offset <= l.at && token.IsIdentifier(l.token()) && l.token() != "_" {
			return span{l.start, l.at}
		}
	}
	return span{}
}

// Declarations lists a file's top-level declarations.
func (Language) Declarations(path, text string) (all []refactor.Declaration) {
	f := newFile(path, text)
	for _, d := range f.decls() {
		for _, name := range d.names {
			if d.receiver != "" {
				name = d.receiver + "." + name
			}
			all = append(all, refactor.Declaration{Name: name, Start: docStart(text, d.start, d.floor()), End: d.end})
		}
	}
	return all
}

// SyntaxErrors returns the first error of each line.
func (Language) SyntaxErrors(path, text string) (places []ui.Place) {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, path, text, parser.SkipObjectResolution)
	list, _ := errors.AsType[scanner.ErrorList](err)
	for _, e := range list {
		at := fset.PositionFor(tree.FileStart+token.Pos(min(e.Pos.Offset, len(text))), false) // whatever //line says
		places = append(places, ui.Place{Path: path, Line: at.Line, Column: at.Column, Text: strings.TrimSpace(e.Msg)})
	}
	return places
}
