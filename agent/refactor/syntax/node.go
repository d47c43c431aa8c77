package syntax

import (
	"slices"
	"strings"
)

// maxDepth bounds how deeply the nodes of a tree nest.
const maxDepth = 2000

// A node is a piece of syntax. Its methods accept nil, so that lookups chain.
type node struct {
	kind       string
	field      string // its role in the parent
	start, end int
	named      bool // false for punctuation and keywords
	missing    bool // made up by the parser to recover from an error
	parent     *node
	kids       []*node
	file       *file

	opens    *scope            // the scope that covers this node
	declares *symbol           // the symbol that this name, or nameless type, introduces
	link     func(space) value // what this name stands for, where the binder knows how to find out
	twin     *node             // the other half of a shorthand such as {x}
}

// The kinds of the nodes that binders add.
const (
	shorthandKey = "shorthand_key" // the field half of {x}
	quoted       = "quoted"        // a name inside a string
	macroWord    = "macro_word"    // a name in the body of a C macro
)

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return n.file.text[n.start:n.end]
}

func (n *node) is(kinds ...string) bool { return n != nil && slices.Contains(kinds, n.kind) }

// plays reports whether n has a role in a parent of one of the kinds.
func (n *node) plays(field string, kinds ...string) bool {
	return n != nil && n.field == field && n.parent.is(kinds...)
}

func (n *node) isComment() bool { return n != nil && strings.HasSuffix(n.kind, "comment") }

func (n *node) holds(inner *node) bool {
	return n != nil && n.file == inner.file && n.start <= inner.start && inner.end <= n.end
}

func (n *node) above() *node {
	if n == nil {
		return nil
	}
	return n.parent
}

func (n *node) filter(keep func(*node) bool) (kids []*node) {
	if n == nil {
		return nil
	}
	for _, k := range n.kids {
		if keep(k) {
			kids = append(kids, k)
		}
	}
	return kids
}

func (n *node) find(match func(*node) bool) *node {
	if n == nil {
		return nil
	}
	return nth(n.kids, slices.IndexFunc(n.kids, match))
}

// child returns the first child with a role.
func (n *node) child(field string) *node {
	return n.find(func(k *node) bool { return k.field == field })
}

func (n *node) children(field string) []*node {
	return n.filter(func(k *node) bool { return k.field == field && k.named })
}

// first returns the first child of one of the kinds.
func (n *node) first(kinds ...string) *node {
	return n.find(func(k *node) bool { return k.is(kinds...) })
}

func (n *node) has(kinds ...string) bool { return n.first(kinds...) != nil }

// items returns the children that are neither punctuation nor comments.
func (n *node) items() []*node {
	return n.filter(func(k *node) bool { return k.named && !k.isComment() })
}

// item returns one of the items; a negative index counts from the end.
func (n *node) item(i int) *node {
	items := n.items()
	if i < 0 {
		i += len(items)
	}
	return nth(items, i)
}

// sibling returns the node that stands some steps after n, or before it.
func (n *node) sibling(steps int) *node {
	if n.above() == nil {
		return nil
	}
	kids := n.parent.kids
	i, _ := slices.BinarySearchFunc(kids, n.start, func(k *node, start int) int { return k.start - start })
	for i < len(kids) && kids[i] != n {
		i++
	}
	if i == len(kids) {
		return nil
	}
	return nth(kids, i+steps)
}

// up returns the nearest ancestor of one of the kinds.
func (n *node) up(kinds ...string) *node {
	for n = n.above(); n != nil && !n.is(kinds...); {
		n = n.parent
	}
	return n
}

// statement returns the top-level node that holds n.
func (n *node) statement() *node {
	for n.above().above() != nil {
		n = n.parent
	}
	return n
}

// walk visits n and all below it, parents first. A visit may replace its node's children.
func (n *node) walk(visit func(*node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, k := range n.kids {
		k.walk(visit)
	}
}

// scope returns the innermost scope that covers n.
func (n *node) scope() *scope {
	for ; n != nil; n = n.parent {
		if n.opens != nil {
			return n.opens
		}
	}
	return nil
}

// part makes a name out of some of n's bytes.
func (n *node) part(kind string, start, end int, link func(space) value) *node {
	name := &node{kind: kind, named: true, start: start, end: end, parent: n, file: n.file, link: link}
	n.file.index(name)
	return name
}

// split gives a shorthand its second meaning.
func (n *node) split(link func(space) value) *node {
	n.twin = n.parent.part(shorthandKey, n.start, n.end, link)
	n.twin.twin = n
	return n.twin
}

func nth[T any](list []T, i int) (item T) {
	if i >= 0 && i < len(list) {
		return list[i]
	}
	return item
}

// oneOf reports whether word is in a list that is separated by spaces.
func oneOf(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}
