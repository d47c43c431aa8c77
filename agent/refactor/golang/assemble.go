package golang

import (
	"slices"
	"strings"

	"stoker/agent/change"
)

// assemble cuts the pieces out, pastes them in, and settles each file's imports.
func (m *moving) assemble(title string) (change.Set, error) {
	for f, plan := range m.imports {
		m.chooseNames(f, plan)
		m.edits[f] = append(m.edits[f], change.Edit{})
	}
	var pasted []string
	for _, p := range m.pieces {
		var inside, outside []change.Edit
		for _, e := range m.edits[p.file] {
			if p.code.holds(e.Start) {
				inside = append(inside, change.Edit{Start: e.Start - p.code.start, End: e.End - p.code.start, New: e.New})
			} else {
				outside = append(outside, e)
			}
		}
		code, err := change.New(p.file.path, p.file.text[p.code.start:p.code.end], inside)
		if err != nil {
			return change.Set{}, err
		}
		pasted, m.edits[p.file] = append(pasted, outdent(code.After(), p.file.text[lineStart(p.file.text, p.code.start):p.code.start])), outside
	}
	m.cut()
	paste := "\n\n" + strings.Join(pasted, "\n\n")
	if m.at == len(m.dest.text) {
		breaks := strings.Count(m.dest.text[len(strings.TrimRight(m.dest.text, "\r\n")):], "\n")
		paste = paste[min(breaks, 2):] + "\n"
	}
	m.edits.add(m.dest, change.Edit{Start: m.at, End: m.at, New: change.WithLineEnd(paste, change.LineEnd(m.dest.text))})

	set := change.Set{Title: title}
	for _, f := range m.edits.files() {
		edited, err := change.New(f.path, f.text, m.edits[f])
		if err != nil {
			return change.Set{}, err
		}
		before, text := f.text, m.settleImports(f, edited.After())
		if f == m.dest {
			before = m.destBefore
		}
		switch {
		case f == m.dest && m.creates:
			set.Files = append(set.Files, change.Creation(f.path, formatLike("", text)))
		case text != before:
			set.Files = append(set.Files, change.Replace(f.path, before, formatLike(before, text)))
		}
	}
	return set, nil
}

// cut removes the pieces. Neighbours go as one, so that the blank lines around them come out right.
func (m *moving) cut() {
	pieces := slices.Clone(m.pieces)
	slices.SortStableFunc(pieces, func(a, b piece) int {
		if a.file != b.file {
			return strings.Compare(a.file.path, b.file.path)
		}
		return a.code.start - b.code.start
	})
	for i := 0; i < len(pieces); i++ {
		f, code := pieces[i].file, pieces[i].code
		for ; i+1 < len(pieces) && pieces[i+1].file == f && strings.Trim(f.text[code.end:pieces[i+1].code.start], " \t\r\n;") == ""; i++ {
			code.end = pieces[i+1].code.end
		}
		m.edits.add(f, removal(f.text, code))
	}
}

// outdent takes a group's indent off the lines of code that leaves it. Raw strings keep theirs.
func outdent(code, indent string) string {
	if indent == "" || strings.TrimSpace(indent) != "" {
		return code
	}
	var out strings.Builder
	from := 0
	for l := (lexer{text: code}); l.next() != endOfText; {
		if l.token() == "\n" && strings.HasPrefix(code[l.at:], indent) {
			out.WriteString(code[from:l.at])
			from = l.at + len(indent)
		}
	}
	return out.String() + code[from:]
}
