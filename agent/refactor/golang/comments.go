package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"stoker/agent/change"
)

// floor returns the end of what stands before a declaration.
func (d *decl) floor() int {
	decls := d.file.decls()
	if i, _ := slices.BinarySearchFunc(decls, d.start, func(other *decl, start int) int { return other.start - start }); i > 0 {
		return decls[i-1].end
	}
	return d.file.header.end
}

// docStart returns the start of the comments directly above an offset, or the offset. It looks from floor, which is in code.
func docStart(text string, offset, floor int) int {
	l := newLexer(text[:offset])
	l.at = max(l.at, floor)
	start, breaks, shared := offset, 0, floor > 0 // shared: code stands before it on its line
	for kind := l.next(); kind != endOfText; kind = l.next() {
		switch {
		case kind == newline:
			if breaks, shared = breaks+1, false; breaks > 1 {
				start = offset
			}
		case kind == comment && !shared:
			start, breaks = min(start, l.start), 0
		default:
			start, breaks, shared = offset, 0, true
		}
	}
	return start
}

// renameComments edits the symbol's own doc comment, and the doc links to it.
func (r *renaming) renameComments(v *view, mentions []mention, targets map[token.Pos]bool) {
	for _, m := range mentions {
		variable, _ := m.object.(*types.Var)
		parameter := variable != nil && slices.Contains([]types.VarKind{types.RecvVar, types.ParamVar, types.ResultVar}, variable.Kind())
		at := m.spot()
		if holder := at.file.declAt(at.offset); holder != nil && targets[m.ident.Pos()] && !parameter {
			r.renameInDoc(at, holder.floor())
		}
	}
	if r.isLocal() {
		return
	}
	for _, t := range v.ownTrees() {
		text := t.file.text
		if !strings.Contains(text, r.name+"]") && !strings.Contains(text, r.name+".") {
			continue
		}
		l := newLexer(text)
		for kind := l.next(); kind != endOfText; kind = l.next() {
			if kind == comment && spells(l.token(), r.name) {
				r.renameLinks(v, t, span{l.start, l.at}, targets)
			}
		}
	}
}

// renameInDoc edits the name where it starts the comment above a declaration.
// A name that cannot be a word of prose is edited throughout that comment.
func (r *renaming) renameInDoc(at spot, floor int) {
	text := at.file.text
	end := max(lineStart(text, at.offset), floor)
	doc := lexer{text: text[:end], at: docStart(text, end, floor)}
	coined := strings.ContainsFunc(r.name[1:], func(c rune) bool { return unicode.IsUpper(c) || c == '_' || unicode.IsDigit(c) })
	for first := true; doc.at < end; {
		if !isWordByte(text[doc.at]) {
			doc.at++
			continue
		}
		doc.next()
		if doc.token() == r.name && (first || coined && !strings.ContainsRune(`.["/`, rune(text[doc.start-1]))) {
			r.extra.add(at.file, r.edit(spot{at.file, doc.start}))
		}
		first = first && doc.token() != r.name && slices.Contains([]string{"A", "An", "The", "Package"}, doc.token())
	}
}

// renameLinks edits [Name], [Type.Member], [pkg.Name] and [*pkg.Type.Member] in a comment.
func (r *renaming) renameLinks(v *view, t *tree, in span, targets map[token.Pos]bool) {
	text := t.file.text[:in.end]
	for at := after(text, in.start, "["); at < in.end; at = after(text, at, "[") {
		link, rest, closed := strings.Cut(text[at:], "]")
		if !closed || isWordByte(text[at-2]) || rest != "" && isWordByte(rest[0]) || strings.ContainsAny(link, " [\n") {
			continue
		}
		start := at + len(link) - len(strings.TrimPrefix(link, "*"))
		path := strings.LastIndexByte(text[start:at+len(link)], '/') + 1
		parts := strings.Split(text[start+path:at+len(link)], ".")
		parts[0] = text[start:start+path] + parts[0]
		pkg, owner := v.packages[t.unit].pkg, types.Object(nil)
		for i, part := range parts {
			var object types.Object
			if owner != nil {
				object, _, _ = types.LookupFieldOrMethod(owner.Type(), true, pkg, part)
			} else if object = pkg.Scope().Lookup(part); object == nil && i == 0 {
				pkg = v.linkedPackage(t.unit, part)
			}
			if object != nil && targets[object.Pos()] && part == r.name {
				r.extra.add(t.file, r.edit(spot{t.file, start}))
			}
			if pkg == nil || object == nil && i > 0 {
				break
			}
			owner, start = object, start+len(part)+1
		}
	}
}

// linkedPackage returns the package that a doc link names: by its path, or as any file of the unit imports it.
func (v *view) linkedPackage(from *unit, name string) *types.Package {
	to := v.ownImport(from, name)
	if name == from.name {
		to = from
	}
	for _, f := range from.files {
		for _, spec := range f.imports {
			if imported := v.ownImport(from, spec.path); imported != nil && v.localName(from, spec) == name {
				to = imported
			}
		}
	}
	if c := v.packages[to]; c != nil {
		return c.pkg
	}
	return nil
}

// renameExamples keeps example functions attached to their symbol; go test fails on one that names nothing.
func (r *renaming) renameExamples(v *view, targets map[token.Pos]bool) {
	if r.isLocal() || !ast.IsExported(r.name) || !ast.IsExported(r.to) {
		return
	}
	for _, f := range r.allFiles {
		if !r.homes[f.dir()] || !f.isTest() || !strings.Contains(f.text, "Example") {
			continue
		}
		units := v.unitsIn(f.dir(), "", nil)
		if len(units) == 0 || v.packages[units[0]] == nil {
			continue
		}
		pkg := v.packages[units[0]].pkg
		for _, d := range f.decls() {
			if d.keyword != "func" || d.receiver != "" || len(d.names) == 0 || !strings.HasPrefix(d.names[0], "Example") {
				continue
			}
			parts := strings.Split(d.names[0][len("Example"):], "_")
			start := after(f.text, d.start, "Example")
			object := pkg.Scope().Lookup(parts[0])
			if object != nil && !targets[object.Pos()] && len(parts) > 1 {
				object, _, _ = types.LookupFieldOrMethod(object.Type(), true, pkg, parts[1])
				start += len(parts[0]) + 1
			}
			if object != nil && targets[object.Pos()] {
				r.extra.add(f, change.Edit{Start: start, End: start + len(r.name), New: r.to})
			}
		}
	}
}
