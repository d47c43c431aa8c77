package markdown

import (
	"strings"

	"stoker/agent/refactor/grammar"
	"stoker/agent/theme"
)

// A language is as much of a syntax as colouring needs. A parser would want the
// whole block, and each line here is printed before the next has arrived.
type language struct {
	keywords string // with a space on each side of each
	comment  string
	quotes   string   // of strings that end with their line
	blocks   []string // the marks that open a comment or string of several lines
	anyCase  bool
	diff     bool
}

func languageOf(name string) language {
	const (
		shared = " break continue else false for if return true "
		cLike  = shared + "case catch class const default do enum new static switch this throw try void while "
		types  = "char double float int long private protected public short volatile "
	)
	slashes := language{comment: "//", quotes: `"'`, blocks: []string{"/*"}}
	with := func(keywords string, blocks ...string) language {
		slashes.keywords, slashes.blocks = keywords, append(slashes.blocks, blocks...)
		return slashes
	}
	switch grammar.ForName(name) {
	case grammar.Rust:
		slashes.quotes = `"` // an apostrophe starts a lifetime
		return with(shared + "as async await const crate dyn enum extern fn impl in let loop match mod move mut pub ref self Self static struct super trait type unsafe use where while ")
	case grammar.Python:
		return language{comment: "#", quotes: `"'`, blocks: []string{`"""`, `'''`},
			keywords: " and as assert async await break class continue def del elif else except False finally for from global if import in is lambda None nonlocal not or pass raise return True try while with yield "}
	case grammar.TypeScript, grammar.TSX:
		return with(cLike+"as async await delete export extends finally from function implements import in instanceof interface let null of private public readonly super type typeof undefined var yield ", "`")
	case grammar.Java:
		return with(cLike+types+"abstract boolean byte extends final finally implements import instanceof interface null package record super synchronized throws var ", `"""`)
	case grammar.C, grammar.CPP:
		return with(cLike + types + "auto bool constexpr define delete endif extern goto ifdef ifndef include inline namespace NULL nullptr override signed sizeof struct template typedef typename union unsigned using virtual ")
	}
	switch strings.ToLower(name) {
	case "go", "golang":
		return with(shared+"case chan const default defer fallthrough func go goto import interface iota map nil package range select struct switch type var ", "`")
	case "json", "jsonc", "jsonl":
		return with(" true false null ")
	case "cs", "csharp", "kotlin", "kt", "swift", "scala", "dart", "php", "zig":
		return with(cLike + types + "fn fun func function import in let namespace null struct using val var ")
	case "sh", "bash", "zsh", "shell":
		return language{comment: "#", quotes: `"'`, keywords: " case do done elif else esac export fi for function if in local return then until while "}
	case "toml", "yaml", "yml", "ini", "make", "makefile", "dockerfile":
		return language{comment: "#", quotes: `"'`, keywords: " true false null "}
	case "ruby", "rb":
		return language{comment: "#", quotes: `"'`, keywords: shared + "begin class def do elsif end module nil require rescue self unless when while yield "}
	case "lua":
		return language{comment: "--", quotes: `"'`, keywords: shared + "and do elseif end function in local nil not or repeat then until while "}
	case "sql":
		return language{comment: "--", quotes: `'`, blocks: []string{"/*"}, anyCase: true,
			keywords: " alter and as by create delete drop from group having in index insert into is join left limit not null on or order select set table update values where with "}
	case "diff", "patch":
		return language{diff: true}
	}
	return language{}
}

// A highlighter colours a block of code, line by line.
type highlighter struct {
	language
	closer string // what ends the comment or string that is open
}

func (h *highlighter) line(line string, styles *theme.Styles) string {
	if h.diff {
		return DiffStyle(line, styles).Paint(line)
	}
	if h.keywords == "" {
		return styles.Text.Paint(line)
	}
	var out strings.Builder
	done := 0
	for i := 0; i < len(line); {
		size, style := h.token(line[i:], i == 0 || line[i-1] == ' ' || line[i-1] == '\t', styles)
		if style != "" {
			out.WriteString(styles.Text.Paint(line[done:i]) + style.Paint(line[i:i+size]))
			done = i + size
		}
		i += size
	}
	return out.String() + styles.Text.Paint(line[done:])
}

// token returns the length and the style of what text starts with.
func (h *highlighter) token(text string, afterSpace bool, styles *theme.Styles) (int, theme.Style) {
	size := 0
	for _, opener := range h.blocks {
		if h.closer == "" && strings.HasPrefix(text, opener) {
			h.closer, size = strings.Replace(opener, "/*", "*/", 1), len(opener)
		}
	}
	switch c := text[0]; {
	case h.closer != "":
		style := styles.String
		if h.closer == "*/" {
			style = styles.Comment
		}
		end := strings.Index(text[size:], h.closer)
		if end < 0 {
			return len(text), style
		}
		size, h.closer = size+end+len(h.closer), ""
		return size, style
	case strings.HasPrefix(text, h.comment) && (afterSpace || c != '#'):
		return len(text), styles.Comment
	case strings.IndexByte(h.quotes, c) >= 0:
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case c:
				return i + 1, styles.String
			}
		}
	case isWord(c):
		for size < len(text) && isWord(text[size]) {
			size++
		}
		word := text[:size]
		if h.anyCase {
			word = strings.ToLower(word)
		}
		if c >= '0' && c <= '9' {
			return size, styles.Number
		} else if strings.Contains(h.keywords, " "+word+" ") {
			return size, styles.Keyword
		}
		return size, ""
	}
	return 1, ""
}

// DiffStyle returns the style of one line of a unified diff.
func DiffStyle(line string, styles *theme.Styles) theme.Style {
	switch {
	case strings.HasPrefix(line, "+"):
		return styles.Added
	case strings.HasPrefix(line, "-"):
		return styles.Removed
	case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, `\`):
		return styles.Muted
	}
	return styles.Text
}
