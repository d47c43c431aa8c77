package markdown

import (
	"strings"

	"stoker/agent/theme"
)

// inline renders code spans, emphasis and links. A mark that is not closed stays as it is.
func inline(text string, style theme.Style, styles *theme.Styles) string {
	var out strings.Builder
	done := 0
	for i := 0; i < len(text); {
		shown, size := "", 0
		rest := text[i:min(len(text), i+2*longProse)]
		switch text[i] {
		case '\\':
			if len(rest) > 1 && strings.Contains("*_`[]#|~<>", rest[1:2]) {
				shown, size = style.Paint(rest[1:2]), 2
			}
		case '`':
			mark := run(rest)
			code, _, closed := strings.Cut(rest[len(mark):], mark)
			if !closed {
				i += len(mark)
				continue
			}
			shown, size = style.With(styles.Code).Paint(code), len(code)+2*len(mark)
		case '*', '_', '~':
			if shown, size = emphasis(rest, i > 0 && isWord(text[i-1]) && text[i-1] < 0x80, style, styles); size == 0 {
				i += len(run(rest))
				continue
			}
		case '[':
			label, after, _ := strings.Cut(rest[1:], "]")
			if target, _, closed := strings.Cut(after, ")"); closed && after[0] == '(' && !strings.Contains(target, " ") && (i == 0 || !isWord(text[i-1]) || text[i-1] >= 0x80) {
				shown, size = inline(label, style.With(styles.Link), styles), len(label)+len(target)+3
				if target[1:] != label { // the reader always sees where a link leads
					shown += styles.Muted.Paint(" " + target + ")")
				}
			}
		}
		if size == 0 {
			i++
			continue
		}
		out.WriteString(style.Paint(text[done:i]) + shown)
		i += size
		done = i
	}
	return out.String() + style.Paint(text[done:])
}

// run returns the first character of text with its repeats.
func run(text string) string { return text[:len(text)-len(strings.TrimLeft(text, text[:1]))] }

// emphasis renders the span that text starts with, and returns its length or 0.
// It leaves a*b*c, snake_case and __init__ alone, as they are code more often than not.
func emphasis(text string, inWord bool, style theme.Style, styles *theme.Styles) (string, int) {
	mark := run(text)
	switch mark {
	case "*", "_":
		style = style.With(styles.Italic)
	case "**":
		style = style.With(styles.Strong)
	case "***":
		style = style.With(styles.Strong).With(styles.Italic)
	case "~~":
		style = style.With(styles.Struck)
	default:
		return "", 0
	}
	body := text[len(mark):]
	if inWord || body == "" || strings.Contains(" /,)", body[:1]) || mark == "*" && body[0] == '.' {
		return "", 0
	}
	for i := 1; i < len(body); i++ {
		if body[i] == '`' || body[i-1] == '`' && i == 1 {
			i += strings.IndexByte(body[i+1:], '`') + 1
		} else if body[i] == mark[0] {
			end := i + len(run(body[i:]))
			closes := end-i == len(mark) || end-i == 3
			if closes && body[i-1] != ' ' && (end == len(body) || !isWord(body[end]) || body[end] >= 0x80) {
				return inline(body[:end-len(mark)], style, styles), len(mark) + end
			}
			i = end - 1
		}
	}
	return "", 0
}

func isWord(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80
}
