package syntax

import (
	"strings"
	"unicode/utf8"

	"stoker/agent/refactor/grammar"
)

// What mask puts in place of the bytes that are not code.
const (
	commentByte = 1
	stringByte  = 2
)

// A lexicon says how a language writes comments and strings.
type lexicon struct {
	comments  bool   // as in C; otherwise they start with #
	quotes    string // the characters that start a string
	multiline string // those whose strings may span lines
	rust      bool   // lifetimes and raw strings
	regexes   bool
}

func (l *language) lexicon() lexicon {
	switch l.grammars[0] {
	case grammar.Python:
		return lexicon{quotes: `"'`}
	case grammar.Rust:
		return lexicon{comments: true, quotes: `"'`, multiline: `"`, rust: true}
	case grammar.TypeScript:
		return lexicon{comments: true, quotes: "\"'`", multiline: "`", regexes: true}
	}
	return lexicon{comments: true, quotes: `"'`}
}

// mask returns text with its comments and strings overwritten.
func mask(text string, lex lexicon) []byte {
	code := []byte(text)
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c != '/' && c != '#' && c != '"' && c != '\'' && c != '`' {
			continue
		}
		end, fill := i, byte(commentByte)
		switch rest := text[i:]; {
		case lex.comments && strings.HasPrefix(rest, "//"), !lex.comments && c == '#':
			end = i + len(strings.TrimRight(text[i:lineEnd(text, i)], "\n"))
		case lex.comments && strings.HasPrefix(rest, "/*"):
			end = through(text, i+2, "*/")
		case c == '/' && lex.regexes && strings.ContainsAny(lastMark(text[:i]), "(,=:[!&|?;"):
			end, fill = lex.stringEnd(text, i), stringByte
		case strings.IndexByte(lex.quotes, c) >= 0:
			end, fill = lex.stringEnd(text, i), stringByte
		}
		for j := i; j < end; j++ {
			code[j] = fill
		}
		i = max(i, end-1)
	}
	return code
}

func lastMark(text string) string {
	text = strings.TrimRight(text, " \t")
	return text[max(len(text)-1, 0):]
}

// through returns the offset after the next closer, or the end of the text.
func through(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

// stringEnd returns the end of the string that starts at an offset.
func (lex lexicon) stringEnd(text string, start int) int {
	quote := text[start : start+1]
	if lex.rust {
		head := strings.TrimRight(text[:start], "#")
		if _, size := utf8.DecodeRuneInString(text[start+1:]); quote == "'" && !strings.HasPrefix(text[start+1:], `\`) && !strings.HasPrefix(text[start+1+size:], "'") {
			return start
		} else if quote == `"` && strings.HasSuffix(head, "r") {
			return through(text, start+1, quote+text[len(head):start])
		}
	}
	spans := strings.Contains(lex.multiline, quote)
	if triple := strings.Repeat(quote, 3); !spans && strings.HasPrefix(text[start:], triple) {
		quote, spans = triple, true
	}
	for i := start + len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == quote[0] && strings.HasPrefix(text[i:], quote):
			return i + len(quote)
		case text[i] == '\n' && !spans:
			return i
		}
	}
	return len(text)
}
