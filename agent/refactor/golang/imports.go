package golang

import (
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"stoker/agent/change"
)

// withComments widens code to the comments above it and the one after it on its last line.
func withComments(text string, code span, floor int) span {
	code.start = docStart(text, code.start, floor)
	if l := (lexer{text: text, at: code.end}); l.next() == comment {
		code.end = len(strings.TrimSuffix(text[:l.at], "\r"))
	}
	return code
}

// removal returns the edit that takes code out, and leaves no gap where its lines were.
func removal(text string, code span) change.Edit {
	blank := func(s string) bool { return strings.TrimSpace(s) == "" }
	start, end := lineStart(text, code.start), after(text, code.end, "\n")
	if !blank(text[start:code.start]) || !blank(text[code.end:end]) {
		rest := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(text[code.end:], " \t"), ";"), " \t")
		return change.Edit{Start: code.start, End: len(text) - len(rest)}
	}
	aboveStart, belowEnd := lineStart(text, max(start-1, 0)), after(text, end, "\n")
	above, below := strings.TrimSpace(text[aboveStart:start]), strings.TrimSpace(text[end:belowEnd])
	switch {
	case below == "" && end < len(text) && (above == "" || strings.HasSuffix(above, "(")):
		end = belowEnd
	case above == "" && (end == len(text) || below == ")"):
		start = aboveStart
	}
	return change.Edit{Start: start, End: end}
}

func apply(text string, e change.Edit) string { return text[:e.Start] + e.New + text[e.End:] }

// importDecls returns the import declarations of a text. A position in them is its offset plus one.
func importDecls(text string) (decls []*ast.GenDecl) {
	tree, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly|parser.SkipObjectResolution) // a partial tree serves
	for _, d := range tree.Decls {
		if imports, ok := d.(*ast.GenDecl); ok {
			decls = append(decls, imports)
		}
	}
	return decls
}

func nodeSpan(n ast.Node) span { return span{int(n.Pos()) - 1, int(n.End()) - 1} }

func specOf(spec ast.Spec) (s importSpec) {
	imported := spec.(*ast.ImportSpec)
	s.path, _ = strconv.Unquote(imported.Path.Value) // the parser has checked it
	if s.span = nodeSpan(spec); imported.Name != nil {
		s.name = imported.Name.Name
	}
	return s
}

func (s importSpec) String() string { return strings.TrimSpace(s.name + " " + strconv.Quote(s.path)) }

func dropImport(text string, gone importSpec) string {
	for _, d := range importDecls(text) {
		for _, spec := range d.Specs {
			s := specOf(spec)
			switch {
			case s.name != gone.name || s.path != gone.path:
			case len(d.Specs) == 1:
				return apply(text, removal(text, withComments(text, nodeSpan(d), nodeSpan(d).start)))
			default:
				return apply(text, removal(text, withComments(text, s.span, nodeSpan(d).start)))
			}
		}
	}
	return text
}

// addImport puts an import in order among those of its kind; standard ones come first, in a block of their own.
func addImport(text string, added importSpec, standard func(path string) bool) string {
	insert := func(at int, lines string) string {
		return text[:at] + change.WithLineEnd(lines, change.LineEnd(text)) + text[at:]
	}
	decls := slices.DeleteFunc(importDecls(text), func(d *ast.GenDecl) bool { return len(d.Specs) == 0 || specOf(d.Specs[0]).path == "C" })
	if len(decls) == 0 {
		end := newFile("", text).header.end
		return insert(withComments(text, span{end, end}, end).end, "\n\nimport "+added.String())
	}
	d := decls[0]
	first, last := specOf(d.Specs[0]), specOf(d.Specs[len(d.Specs)-1])
	switch {
	case !d.Lparen.IsValid():
		text = insert(withComments(text, first.span, first.start).end, "\n)")
		return addImport(insert(first.start, "(\n\t"), added, standard)
	case lineStart(text, first.start) < int(d.Lparen) || after(text, last.end, "\n") >= int(d.Rparen):
		return insert(nodeSpan(d).end, "\nimport "+added.String())
	}
	above := func(s importSpec) int { return lineStart(text, docStart(text, s.start, nodeSpan(d).start)) }
	line, at, closest := "\t"+added.String()+"\n", -1, -1
	for _, spec := range d.Specs {
		s := specOf(spec)
		shared := 0
		for shared < min(len(s.path), len(added.path)) && s.path[shared] == added.path[shared] {
			shared++
		}
		if standard(s.path) != standard(added.path) || shared < closest {
			continue
		}
		if s.path < added.path {
			at = after(text, s.end, "\n")
		} else if shared > closest {
			at = above(s)
		}
		closest = shared
	}
	switch {
	case at >= 0:
		return insert(at, line)
	case standard(added.path):
		return insert(above(first), line+"\n")
	}
	return insert(after(text, last.end, "\n"), "\n"+line)
}

// formatLike runs gofmt on a file's new text, if its old text was formatted.
func formatLike(before, text string) string {
	if before != "" {
		formatted, err := format.Source([]byte(change.Plain(before)))
		if err != nil || change.Like(before, string(formatted)) != before {
			return text
		}
	}
	formatted, err := format.Source([]byte(change.Plain(text)))
	if err != nil {
		return text
	}
	return change.Like(text, string(formatted))
}
