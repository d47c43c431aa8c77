package syntax

import (
	"bytes"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"stoker/agent/refactor"
	"stoker/agent/refactor/grammar"
	"stoker/agent/ui"
)

// alone parses one text without the project around it.
func (l *language) alone(path, text string) (*project, *file) {
	src := refactor.Source{Root: filepath.Dir(path), Read: func(string) (string, error) { return "", fs.ErrNotExist }}
	p := l.project(context.Background(), src, nil, path)
	p.texts[path] = text
	return p, p.add(path, text)
}

// SyntaxErrors implements [refactor.Language].
func (l *language) SyntaxErrors(path, text string) (places []ui.Place) {
	if len(text) > maxFileSize || !l.Handles(path) {
		return nil
	}
	f := &file{path: path, name: filepath.Base(path), text: text}
	root, clean := parse(grammar.ForFile(path), f, text, 0)
	const most = 20
	report := func(offset int, problem string) {
		if len(places) < most {
			place := f.place(offset)
			place.Text = problem
			places = append(places, place)
		}
	}
	root.walk(func(n *node) {
		switch {
		case n.missing:
			report(n.start, "missing "+n.kind)
		case n.is("ERROR") && !n.has("ERROR"):
			line, _, _ := strings.Cut(n.text(), "\n")
			report(n.start, "cannot parse "+strings.TrimSpace(string([]rune(line)[:min(utf8.RuneCountInString(line), 60)])))
		case l.uses(grammar.Python) && n.is("block") && len(n.items()) == 0:
			report(n.start, "missing an indented block")
		}
	})
	if !clean && len(places) == 0 {
		report(0, "cannot parse this file")
	}
	return places
}

// Declarations implements [refactor.Language].
func (l *language) Declarations(path, text string) (list []refactor.Declaration) {
	if !l.Handles(path) {
		return nil
	}
	_, f := l.alone(path, text)
	for _, sym := range topLevel(f) {
		for _, statement := range statementsOf(sym) {
			s := extent(statement)
			list = append(list, refactor.Declaration{Name: sym.name, Start: s.start, End: s.end})
		}
	}
	slices.SortStableFunc(list, func(a, b refactor.Declaration) int { return a.Start - b.Start })
	return list
}

// topLevel returns the symbols that a file declares at its top, or in a C++ namespace, in order.
func topLevel(f *file) (symbols []*symbol) {
	for _, n := range f.identifiers() {
		sym := n.declares
		if sym == nil || n != sym.names[0] || sym.kind == importKind || sym.kind == variantKind || sym.kind == genericKind || sym.decl.is("namespace_definition") {
			continue
		}
		if sym.scope == f.top || sym.scope.node.is("namespace_definition") {
			symbols = append(symbols, sym)
		}
	}
	return symbols
}

// statementsOf returns the statements that declare a top-level symbol, or a method.
func statementsOf(sym *symbol) (statements []*node) {
	for _, n := range sym.names {
		for n.parent.parent != nil && !holdsDeclarations(n.parent) {
			n = n.parent
		}
		if !slices.Contains(statements, n) {
			statements = append(statements, n)
		}
	}
	return statements
}

func holdsDeclarations(n *node) bool {
	return n.is("declaration_list", "class_body", "interface_body", "enum_body_declarations", "field_declaration_list", "preproc_ifdef", "preproc_if", "preproc_else") ||
		n.is("block") && n.parent.is("class_definition")
}

// At implements [refactor.Language]. It parses only the headings around the offset.
func (l *language) At(path, text string, offset int) (spot refactor.Spot) {
	if offset < 0 || offset > len(text) || len(text) > maxFileSize || !l.Handles(path) {
		return spot
	}
	const reach = 2048 // how much of a heading is looked at, on each side
	code := mask(text[:min(offset+reach, len(text))], l.lexicon())
	word := l.wordAt(text, offset)
	if name := text[word.start:word.end]; name != "" && code[word.start] > stringByte && (name[0] < '0' || name[0] > '9') && !oneOf(name, l.keywords) {
		spot.Identifier = name
	}
	line := lineStart(text, offset)
	line += len(indentAt(text, offset))
	if line >= len(code) || code[line] <= ' ' {
		return spot
	}
	outline := braceOutline
	if l.uses(grammar.Python) {
		outline = indentOutline
	}
	before, heading, after := outline(code, line)
	if heading.end-heading.start > 2*reach || len(before) > 2*reach || heading.end <= line {
		return spot
	}
	_, f := l.alone(path, before+text[heading.start:heading.end]+after)
	at := len(before) + line - heading.start
	for _, n := range f.identifiers() {
		sym := n.declares
		if sym == nil || sym.isLocal() || sym.kind == importKind {
			continue
		}
		if statement := statementsOf(sym)[0]; at < lineStart(f.text, statement.start) || at >= statement.end || n.start < len(before) {
			continue
		}
		if owner := ownerName(sym); owner != "" && sym.kind == functionKind && spot.Method == "" {
			spot.Method = owner + "." + sym.name
		} else if spot.Declaration == "" && slices.Contains(topLevel(f), sym) {
			spot.Declaration = sym.name
		}
	}
	return spot
}

func (l *language) wordAt(text string, offset int) span {
	dollar := l.uses(grammar.TypeScript) || l.uses(grammar.Java)
	other := func(r rune) bool { return !isWordRune(r) && (r != '$' || !dollar) }
	if strings.HasPrefix(text[offset:], "#") && l.uses(grammar.TypeScript) {
		offset++
	}
	start := len(strings.TrimRightFunc(text[:offset], func(r rune) bool { return !other(r) }))
	if length := strings.IndexFunc(text[offset:], other); length >= 0 {
		return span{start, offset + length}
	}
	return span{start, len(text)}
}

// braceOutline returns the heading of the statement at an offset, and text that opens and closes the blocks around it.
func braceOutline(code []byte, offset int) (before string, heading span, after string) {
	var blocks []span
	nesting := 0
	for i, c := range code {
		switch {
		case c == '(' || c == '[':
			nesting++
		case c == ')' || c == ']':
			nesting = max(nesting-1, 0)
		case nesting > 0 || c != '{' && c != '}' && c != ';':
		case i >= offset:
			heading.end = i + 1
			switch c {
			case '{':
				after = "}"
			case '}':
				heading.end = i
			}
		case c == '{':
			blocks, heading.start = append(blocks, span{heading.start, i + 1}), i+1
		case c == '}':
			blocks, heading.start = blocks[:max(len(blocks)-1, 0)], i+1
		default:
			heading.start = i + 1
		}
		if heading.end > 0 {
			break
		}
	}
	if heading.end == 0 {
		heading.end = len(code)
	}
	for heading.start < offset && code[heading.start] <= ' ' {
		heading.start++
	}
	for _, block := range blocks {
		before += string(bytes.Map(unmask, code[block.start:block.end])) + "\n"
		after += "\n};"
	}
	return before, heading, after
}

func unmask(r rune) rune {
	if r == commentByte || r == stringByte {
		return ' '
	}
	return r
}

// indentOutline is braceOutline for Python.
func indentOutline(code []byte, offset int) (before string, heading span, after string) {
	var blocks []span
	indent := func(s span) int { return s.end - s.start - len(bytes.TrimLeft(code[s.start:s.end], " \t")) }
	nesting := 0
	for i := 0; i <= len(code); i++ {
		switch c := nth(code, i); {
		case c == '(' || c == '[' || c == '{':
			nesting++
		case c == ')' || c == ']' || c == '}':
			nesting = max(nesting-1, 0)
		case c == '\n' && nesting == 0 || i == len(code):
			heading.end = i
			line := bytes.TrimRight(code[heading.start:i], " \t\r\x01")
			if len(line) > 0 {
				for len(blocks) > 0 && indent(blocks[len(blocks)-1]) >= indent(heading) {
					blocks = blocks[:len(blocks)-1]
				}
			}
			opens := bytes.HasSuffix(line, []byte(":"))
			if i >= offset && !bytes.HasPrefix(bytes.TrimSpace(line), []byte("@")) || i == len(code) {
				for _, block := range blocks {
					before += string(bytes.Map(unmask, code[block.start:block.end])) + "\n"
				}
				if opens {
					heading.end, after = heading.start+len(line), " pass"
				}
				return before, heading, after
			}
			if opens {
				blocks = append(blocks, heading)
			}
			if i < offset {
				heading.start = i + 1
			}
		}
	}
	return "", span{}, ""
}
