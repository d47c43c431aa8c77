//go:build cgo

package syntax

import (
	"regexp"

	sitter "github.com/tree-sitter/go-tree-sitter"

	"stoker/agent/refactor/grammar"
)

const canParse = true

// parse copies the tree of text into Go's memory, where walking it is cheap.
// Positions are moved by shift. It also reports whether the text was free of errors.
func parse(g grammar.Grammar, f *file, text string, shift int) (*node, bool) {
	tree := g.Parse(text)
	if g == grammar.TypeScript && tree.RootNode().HasError() {
		// The grammar inserts no semicolon before a call signature that starts with "<".
		mended := g.Parse(regexp.MustCompile(`(?m)^([ \t]*)[ \t]<`).ReplaceAllString(text, "$1;<"))
		if !mended.RootNode().HasError() {
			tree, mended = mended, tree
		}
		mended.Close()
	}
	defer tree.Close()
	cursor := tree.Walk()
	defer cursor.Close()
	c := copier{cursor: cursor, file: f, shift: shift, kinds: map[uint16]kindName{}, fields: map[uint16]string{}}
	return c.copy(nil, 0), !tree.RootNode().HasError()
}

type kindName struct {
	name  string
	named bool
}

type copier struct {
	cursor *sitter.TreeCursor
	file   *file
	shift  int
	kinds  map[uint16]kindName
	fields map[uint16]string
}

func (c *copier) copy(parent *node, depth int) *node {
	from := c.cursor.Node()
	kindID, fieldID := from.KindId(), c.cursor.FieldId()
	kind, ok := c.kinds[kindID]
	if !ok {
		kind = kindName{from.Kind(), from.IsNamed()}
		c.kinds[kindID] = kind
	}
	field, ok := c.fields[fieldID]
	if !ok {
		field = c.cursor.FieldName()
		c.fields[fieldID] = field
	}
	place := func(offset uint) int { return min(max(int(offset)+c.shift, 0), len(c.file.text)) }
	start, end := from.ByteRange()
	n := &node{kind: kind.name, named: kind.named, field: field, start: place(start), end: place(end), parent: parent, file: c.file}
	n.missing = start == end && from.IsMissing()
	if depth == maxDepth {
		c.file.tooDeep = true
	} else if c.cursor.GotoFirstChild() {
		for more := true; more; more = c.cursor.GotoNextSibling() {
			n.kids = append(n.kids, c.copy(n, depth+1))
		}
		c.cursor.GotoParent()
	}
	return n
}
