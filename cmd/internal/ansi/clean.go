// Package ansi makes text safe for a terminal, and measures, styles and wraps it.
package ansi

import (
	"strings"
	"unicode/utf8"
)

// Clean removes all that could drive a terminal. Newlines and tabs stay.
// Colour codes go whole. Of any other sequence only the control characters go,
// so a sequence can neither act nor hide the text that follows it.
func Clean(text string) string {
	if plain(text) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for i := 0; i < len(text); {
		if n := colourCode(text[i:]); n > 0 {
			i += n
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if !control(r) {
			out.WriteRune(r)
		}
		i += size
	}
	return out.String()
}

// CleanKeepingCRLF is Clean for text that may be saved to a file.
func CleanKeepingCRLF(text string) string {
	if plain(text) {
		return text
	}
	lines := strings.Split(text, "\r\n")
	for i, line := range lines {
		lines[i] = Clean(line)
	}
	return strings.Join(lines, "\r\n")
}

// Reveal is Clean for text that the user must judge, such as a command to
// approve: it shows each control character as a sign instead of dropping it.
func Reveal(text string) string {
	if plain(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case !control(r):
			return r
		case r < ' ':
			return '␀' + r
		}
		return utf8.RuneError
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// control includes the overrides that make a terminal reorder a line.
func control(r rune) bool {
	return r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r <= 0x9f ||
		r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069
}

func plain(text string) bool {
	for _, r := range text {
		if control(r) || r == utf8.RuneError {
			return false
		}
	}
	return true
}

// colourCode returns the length of the colour or erase-line code that text starts with, or 0.
func colourCode(text string) int {
	if !strings.HasPrefix(text, "\x1b[") {
		return 0
	}
	for i := 2; i < len(text); i++ {
		switch c := text[i]; {
		case c == 'm' || c == 'K':
			return i + 1
		case c < '0' || c > ';':
			return 0
		}
	}
	return 0
}
