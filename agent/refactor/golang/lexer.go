package golang

import "strings"

// The kinds of token. Any other byte is punctuation, and its own kind.
const (
	endOfText = 0
	word      = 'w'
	literal   = '"'
	comment   = 'c'
	newline   = '\n'
)

// A lexer finds words, literals and comments many times faster than
// go/scanner, as it checks nothing and records no lines.
type lexer struct {
	text      string
	start, at int // of the last token
	// recovering makes a declaration at the start of a line close all open brackets.
	recovering bool
}

func isWordByte(c byte) bool {
	return c|0x20-'a' < 26 || c-'0' < 10 || c == '_' || c >= 0x80
}

func (l *lexer) token() string { return l.text[l.start:l.at] }

func (l *lexer) next() byte {
	text, at := l.text, l.at
	for at < len(text) && (text[at] == ' ' || text[at] == '\t' || text[at] == '\r' || text[at] == 0) {
		at++
	}
	l.start, l.at = at, at
	if at == len(text) {
		return endOfText
	}
	c := text[at]
	switch {
	case isWordByte(c):
		for at < len(text) && isWordByte(text[at]) {
			at++
		}
		l.at = at
		if c-'0' < 10 {
			return literal
		}
		return word
	case c == '"' || c == '\'' || c == '`':
		l.at = literalEnd(text, at)
		return literal
	case c == '/':
		if l.at = commentEnd(text, at); l.at > at+1 {
			return comment
		}
	}
	l.at = at + 1
	return c
}

// code returns the next token that is neither a comment nor a line end.
func (l *lexer) code() byte {
	for {
		if kind := l.next(); kind != comment && kind != newline {
			return kind
		}
	}
}

// peek returns the kind of the next token that code would return.
func (l *lexer) peek() byte {
	ahead := *l
	return ahead.code()
}

// skip moves past the bracket that closes the one just read, and returns how many are left open.
func (l *lexer) skip() (open int) {
	text, at := l.text, l.at
	for open = 1; open > 0 && at < len(text); {
		switch text[at] {
		case '(', '[', '{':
			open++
		case ')', ']', '}':
			open--
		case '"', '\'', '`':
			at = literalEnd(text, at) - 1
		case '/':
			at = commentEnd(text, at) - 1
		case '\n':
			if l.recovering && startsDeclaration(text[at+1:]) {
				l.at = at
				return open
			}
		}
		at++
	}
	l.at = at
	return open
}

func startsDeclaration(line string) bool {
	return strings.HasPrefix(line, "func ") || strings.HasPrefix(line, "type ") ||
		strings.HasPrefix(line, "var ") || strings.HasPrefix(line, "const ")
}

func literalEnd(text string, at int) int {
	quote := text[at]
	if quote == '`' {
		return after(text, at+1, "`")
	}
	for at++; at < len(text) && text[at] != '\n'; at++ {
		switch text[at] {
		case quote:
			return at + 1
		case '\\':
			at++
		}
	}
	return min(at, len(text))
}

// commentEnd returns the end of the comment at a slash, or of the slash if it starts none.
func commentEnd(text string, at int) int {
	switch {
	case strings.HasPrefix(text[at:], "//"):
		if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
			return at + n
		}
		return len(text)
	case strings.HasPrefix(text[at:], "/*"):
		return after(text, at+2, "*/")
	}
	return at + 1
}

// after returns the offset past the next mark, or the end of the text.
func after(text string, at int, mark string) int {
	if n := strings.Index(text[at:], mark); n >= 0 {
		return at + n + len(mark)
	}
	return len(text)
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// spells reports whether name stands in text as a whole word, be it in a comment or a string.
func spells(text, name string) bool {
	for at := 0; name != ""; {
		n := strings.Index(text[at:], name)
		if n < 0 {
			break
		}
		start := at + n
		at = start + len(name)
		if (start == 0 || !isWordByte(text[start-1])) && (at == len(text) || !isWordByte(text[at])) {
			return true
		}
	}
	return false
}
