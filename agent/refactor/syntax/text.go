package syntax

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"stoker/agent/change"
)

func isWordRune(r rune) bool {
	return r == '_' || r != utf8.RuneError && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || unicode.Is(unicode.Nl, r))
}

func isIdentifier(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return word != "" && !unicode.IsDigit(first) && !unicode.IsMark(first) && !strings.ContainsFunc(word, func(r rune) bool { return !isWordRune(r) })
}

func isCapitalised(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

func hasWord(text, word string) bool {
	for at := 0; word != ""; at++ {
		i := strings.Index(text[at:], word)
		if i < 0 {
			break
		}
		at += i
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(word):])
		if !isWordRune(before) && !isWordRune(after) {
			return true
		}
	}
	return false
}

// words yields the start and end of each word in text[from:to].
func words(text string, from, to int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start := -1
		for i, r := range text[from:to] + " " {
			if isWordRune(r) && start < 0 {
				start = from + i
			} else if !isWordRune(r) && start >= 0 {
				if !yield(start, from+i) {
					return
				}
				start = -1
			}
		}
	}
}

// lineStart returns where the line of an offset starts, after a byte-order mark.
func lineStart(text string, offset int) int {
	start := strings.LastIndexByte(text[:offset], '\n') + 1
	if start == 0 && strings.HasPrefix(text[:offset], change.BOM) {
		return len(change.BOM)
	}
	return start
}

// lineEnd returns where the line after an offset starts.
func lineEnd(text string, offset int) int {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func startsLine(n *node) bool { return isBlank(n.file.text[lineStart(n.file.text, n.start):n.start]) }

func indentAt(text string, offset int) string {
	line := text[lineStart(text, offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// A span is some bytes of a file.
type span struct{ start, end int }

// extent returns the bytes of a declaration with the comments and attributes that belong to it.
func extent(n *node) span {
	text := n.file.text
	s := span{n.start, n.end}
	if next := n.sibling(1); next.is(";") {
		n, s.end = next, next.end
	}
	if next := n.sibling(1); next.isComment() && !strings.Contains(text[s.end:next.start], "\n") {
		s.end = next.end
	}
	s.end = s.start + len(strings.TrimRight(text[s.start:s.end], " \t\r\n"))
	if n.is(";") {
		n = n.sibling(-1)
	}
	// Python's grammar puts a comment above a block's first statement outside the block.
	if n.sibling(-1) == nil && n.parent.is("block") {
		n = n.parent
	}
	for before := n.sibling(-1); before != nil; before = before.sibling(-1) {
		bound := before.is("attribute_item", "decorator") || before.has("outer_doc_comment_marker") ||
			before.isComment() && before.sibling(-1).is("attribute_item", "decorator")
		gap := text[before.start+len(strings.TrimRight(before.text(), "\r\n")) : s.start]
		if !bound && (!before.isComment() || !startsLine(before) || strings.Count(gap, "\n") > 1 || isFileHeader(before)) {
			break
		}
		s.start = before.start
	}
	return s
}

// isFileHeader reports whether a comment speaks of the whole file.
func isFileHeader(comment *node) bool {
	text := comment.text()
	if comment.has("inner_doc_comment_marker") || strings.HasPrefix(text, "#!") || strings.HasPrefix(text, "/// <") {
		return true
	}
	for before := comment; before != nil; before = before.sibling(-1) {
		if !before.isComment() {
			return false
		}
	}
	for _, sign := range []string{"Copyright", "SPDX-", "coding:", "coding=", "@license", "@ts-nocheck"} {
		if strings.Contains(text, sign) {
			return true
		}
	}
	return false
}

// lines widens a span to whole lines, if nothing else stands on them.
func (s span) lines(text string) span {
	start, end := lineStart(text, s.start), lineEnd(text, s.end)
	if isBlank(text[start:s.start]) && isBlank(text[s.end:end]) {
		return span{start, end}
	}
	return s
}

func (s span) holds(n *node) bool { return s.start <= n.start && n.end <= s.end }
