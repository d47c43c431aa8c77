package syntax

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/refactor"
	"stoker/agent/refactor/grammar"
)

// A plan collects the edits of one refactoring.
type plan struct {
	*project
	edits    map[*file][]change.Edit
	dropped  map[*node]bool // imported names that go
	imports  map[anchor][]imported
	anchors  []anchor
	widened  map[*node]bool   // Rust items that become pub(crate)
	trailers map[*file]string // text for the very end
	notes    []string
	lineEnd  string // for new files
}

// An anchor is a place for new import statements.
type anchor struct {
	file          *file
	offset        int
	indent        string
	before, after string // text around the statements
}

// An imported is an import statement: head, names with commas between them, tail.
type imported struct {
	head, tail string
	names      []string
}

func newPlan(p *project) *plan {
	return &plan{project: p, edits: map[*file][]change.Edit{}, dropped: map[*node]bool{}, imports: map[anchor][]imported{}, trailers: map[*file]string{}, widened: map[*node]bool{}, lineEnd: "\n"}
}

func (p *plan) replace(f *file, s span, text string) {
	end := p.lineEnd
	if strings.Contains(f.text, "\n") {
		end = change.LineEnd(f.text)
	}
	edit := change.Edit{Start: s.start, End: s.end, New: change.WithLineEnd(text, end)}
	p.edits[f] = append(p.edits[f], edit)
}

func (p *plan) rewrite(n *node, text string) { p.replace(n.file, span{n.start, n.end}, text) }

// insert adds text at an offset, once.
func (p *plan) insert(f *file, offset int, text string) {
	p.replace(f, span{offset, offset}, text)
	if last := len(p.edits[f]) - 1; slices.Contains(p.edits[f][:last], p.edits[f][last]) {
		p.edits[f] = p.edits[f][:last]
	}
}

func (p *plan) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.notes, note) {
		p.notes = append(p.notes, note)
	}
}

// addImport adds a name to the statement with this head and tail, which is made if need be.
func (p *plan) addImport(at anchor, head, name, tail string) {
	list, ok := p.imports[at]
	if !ok {
		p.anchors = append(p.anchors, at)
	}
	i := slices.IndexFunc(list, func(s imported) bool { return s.head == head && s.tail == tail })
	if i < 0 {
		i, list = len(list), append(list, imported{head: head, tail: tail})
	}
	if !slices.Contains(list[i].names, name) {
		list[i].names = append(list[i].names, name)
	}
	p.imports[at] = list
}

// importAnchor returns the place after the imports that open a list of statements.
// Without any, it is after those that must come first.
func importAnchor(list *node, isImport, leads func(*node) bool) anchor {
	text := list.file.text
	var last *node
	next, imports := (*node)(nil), false
	for _, n := range list.items() {
		if n.is("attribute_item") {
			continue
		}
		if !isImport(n) && !leads(n) {
			next = n
			break
		}
		last, imports = n, imports || isImport(n)
	}
	at := anchor{file: list.file}
	switch {
	case last != nil && (next == nil || next.start >= lineEnd(text, last.end)) && (list.parent == nil || list.end >= lineEnd(text, last.end)-2):
		at.offset, at.indent = lineEnd(text, max(last.end-1, 0)), indentAt(text, last.start)
		if !strings.HasSuffix(text[:at.offset], "\n") {
			at.before = "\n"
		}
		if !imports && list.parent == nil {
			at.before += "\n"
		}
	case next != nil:
		at.offset = extent(next).start
		if start := lineStart(text, at.offset); isBlank(text[start:at.offset]) {
			at.offset, at.indent = start, text[start:at.offset]
		}
		if list.parent == nil {
			at.after = "\n"
		}
	case list.parent != nil:
		at.offset = list.end - 1
	default:
		at.offset = len(text)
		if !isBlank(strings.TrimPrefix(text, change.BOM)) {
			at.before = "\n"
		}
	}
	return at
}

// writeImports turns the collected imports into edits.
func (p *plan) writeImports() {
	for _, at := range p.anchors {
		text := at.before
		// Guarded imports, which start with a blank line, come last.
		slices.SortStableFunc(p.imports[at], func(a, b imported) int { return strings.Count(a.head[:1], "\n") - strings.Count(b.head[:1], "\n") })
		for _, s := range p.imports[at] {
			slices.Sort(s.names)
			if len(s.names) == 1 && strings.HasSuffix(s.head, "::{") {
				s.head, s.tail = strings.TrimSuffix(s.head, "{"), strings.TrimPrefix(s.tail, "}")
			}
			statements := []string{strings.Join(s.names, ", ")}
			if s.head == "import " && s.tail == "" {
				statements = s.names
			}
			for _, names := range statements {
				text += at.indent + strings.ReplaceAll(s.head+names+s.tail, "\n", "\n"+at.indent) + "\n"
			}
		}
		p.insert(at.file, at.offset, text+at.after)
	}
	p.anchors = nil
	p.writeDrops()
}

// listed returns the entries of a list of imports, or nil for any other node.
func listed(n *node) []*node {
	switch {
	case n.is("use_list", "named_imports", "export_clause", "import_clause", "object_pattern", "object", "lexical_declaration", "variable_declaration"):
		return n.items()
	case n.is("scoped_use_list"):
		return n.children("list")
	case n.is("use_declaration"):
		return n.children("argument")
	case n.is("variable_declarator", "import_from_statement"), n.is("import_statement") && n.child("name") != nil:
		return n.children("name")
	case n.is("import_statement", "export_statement"):
		return n.filter(func(k *node) bool { return k.is("import_clause", "export_clause", "import_require_clause") })
	}
	return nil
}

// drop removes an entry from its list of imports, and the list once it is empty.
func (p *plan) drop(entry *node) {
	p.dropped[entry] = true
	entries := listed(entry.parent)
	if len(entries) > 0 && !entry.parent.is("object") && !slices.ContainsFunc(entries, func(e *node) bool { return !p.dropped[e] }) {
		for _, e := range entries {
			delete(p.dropped, e)
		}
		p.drop(entry.parent)
	}
}

// unwrap turns Rust's "a::{b}" into "a::b" where b is all that stays of a list, and reports whether that is so.
func (p *plan) unwrap(list *node, done map[*node]bool) bool {
	kept := slices.DeleteFunc(listed(list), func(e *node) bool { return p.dropped[e] })
	if !list.is("use_list") || len(kept) != 1 || strings.HasPrefix(kept[0].text(), "self") || list.find((*node).isComment) != nil {
		return false
	}
	if !done[list] {
		done[list] = true
		p.replace(list.file, span{list.start, kept[0].start}, "")
		p.replace(list.file, span{kept[0].end, list.end}, "")
	}
	return true
}

func (p *plan) writeDrops() {
	unwrapped := map[*node]bool{}
	for _, entry := range inOrder(slices.Collect(maps.Keys(p.dropped))) {
		f, entries := entry.file, listed(entry.parent)
		s := span{entry.start, entry.end}
		if len(entries) == 0 {
			p.dropStatement(entry)
			continue
		}
		if p.unwrap(entry.parent, unwrapped) {
			continue
		}
		comma := entry.sibling(1)
		if comma.is(",") {
			s.end = comma.end
		}
		i := slices.Index(entries, entry)
		switch whole := s.lines(f.text); {
		case whole != s:
			s = whole
		case slices.ContainsFunc(entries[i:], func(e *node) bool { return !p.dropped[e] }):
			s.end = entries[i+1].start
		case i > 0 && !startsLine(entry):
			s = span{entries[i-1].end, entry.end}
		}
		p.replace(f, s, "")
	}
	clear(p.dropped)
}

func (p *plan) dropStatement(n *node) {
	s := extent(n)
	if !n.sibling(-1).is("attribute_item") && !n.sibling(-1).has("outer_doc_comment_marker") {
		s.start = n.start
	}
	text := n.file.text
	replaced := slices.ContainsFunc(p.edits[n.file], func(e change.Edit) bool { return e.Start == e.End && e.Start == lineStart(text, n.start) })
	emptied := !slices.ContainsFunc(n.parent.items(), func(k *node) bool { return !p.dropped[k] })
	if p.uses(grammar.Python) && n.parent.is("block") && emptied && !replaced {
		p.replace(n.file, s, "pass")
		return
	}
	p.replace(n.file, s.lines(text), "")
}

// take returns the text of a span with its edits made, and forgets them.
func (p *plan) take(f *file, s span) (string, error) {
	var inside []change.Edit
	p.edits[f] = slices.DeleteFunc(p.edits[f], func(e change.Edit) bool {
		above := e.End == s.start && strings.HasSuffix(e.New, "\n")
		within := s.start <= e.Start && e.End <= s.end && e.Start < s.end && !above
		if within {
			inside = append(inside, change.Edit{Start: e.Start - s.start, End: e.End - s.start, New: e.New})
		}
		return within
	})
	part, err := change.New(f.path, f.text[s.start:s.end], inside)
	return change.WithLineEnd(part.After(), "\n"), err
}

// remove deletes a declaration's lines, with the blank lines on one side of it.
func (p *plan) remove(f *file, s span) {
	text := f.text
	whole := s.lines(text)
	if whole == s && (s.start != lineStart(text, s.start) || s.end != len(text)) {
		p.replace(f, s, "")
		return
	}
	above, below := whole.start, whole.end
	for above > 0 && text[above-1] == '\n' && isBlank(text[lineStart(text, above-1):above]) {
		above = lineStart(text, above-1)
	}
	for below < len(text) && isBlank(text[below:lineEnd(text, below)]) {
		below = lineEnd(text, below)
	}
	rest := strings.TrimSpace(text[below:lineEnd(text, below)])
	head := strings.TrimSpace(strings.TrimPrefix(text[:above], change.BOM))
	opening := head == "" || strings.HasSuffix(head, "{") || strings.HasSuffix(head, ":")
	if rest == "" || rest[0] == '}' || !opening && whole.start-above <= below-whole.end {
		whole.start = above
	} else {
		whole.end = below
	}
	p.replace(f, whole, "")
}

// finish returns the change set, unless it would break the syntax of a file.
func (p *plan) finish(title string) (refactor.Result, error) {
	result := refactor.Result{Set: change.Set{Title: title}}
	for f, text := range p.trailers {
		p.insert(f, len(f.text), text)
	}
	for _, f := range slices.SortedFunc(maps.Keys(p.edits), func(a, b *file) int { return strings.Compare(a.path, b.path) }) {
		changed, err := change.New(f.path, f.text, joinDeletions(p.edits[f]))
		if err != nil {
			return refactor.Result{}, err
		}
		if f.created {
			changed = change.Creation(f.path, changed.After())
		}
		if f.broken {
			p.note("%s has syntax errors; check the change there.", f.name)
		} else if errs := p.SyntaxErrors(f.path, changed.After()); len(errs) > 0 {
			return refactor.Result{}, fmt.Errorf("%s:%d: the change would leave a syntax error (%s); make it by hand", f.name, errs[0].Line, errs[0].Text)
		}
		if len(changed.Edits) > 0 {
			result.Set.Files = append(result.Set.Files, changed)
		}
	}
	result.Notes = p.notes
	return result, p.err
}

// joinDeletions trims deletions that overlap, and moves insertions out of them.
func joinDeletions(edits []change.Edit) []change.Edit {
	// A word such as "export " stays next to its declaration, below any lines that are added there.
	rank := func(e change.Edit) int { return len(e.New) - len(strings.TrimSuffix(e.New, " ")) }
	slices.SortStableFunc(edits, func(a, b change.Edit) int {
		if a.Start != b.Start {
			return a.Start - b.Start
		}
		if a.End != b.End {
			return a.End - b.End
		}
		return rank(a) - rank(b)
	})
	deleted := 0
	for i, e := range edits {
		if e.Start < deleted && (e.New == "" || e.Start == e.End) {
			edits[i].Start, edits[i].End = deleted, max(e.End, deleted)
		}
		if e.New == "" {
			deleted = max(deleted, e.End)
		}
	}
	return edits
}
