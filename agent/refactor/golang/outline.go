package golang

import (
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"stoker/agent/change"
)

// A span is the bytes [start, end) of a text.
type span struct{ start, end int }

func (s span) holds(offset int) bool { return s.start <= offset && offset < s.end }

// A file is a Go file, split into its declarations without being parsed.
type file struct {
	path, text string
	own        bool // it is part of the project, and may be changed
	unreadable bool
	pkg        string // the name in the package clause
	header     span   // the package clause and the imports
	imports    []importSpec
	decls      func() []*decl
}

type importSpec struct {
	name, path string // name is empty unless it is written
	span
}

// A decl is a top-level declaration, from its keyword on. A group is one decl.
type decl struct {
	file *file
	span
	keyword  string
	names    []string
	receiver string // the name of a method's type
	body     int    // the offset of a function's opening brace, or 0
	alias    bool   // it declares a type alias
	unclosed int    // brackets left open by a syntax error
}

func (d *decl) text() string { return d.file.text[d.start:d.end] }

func (f *file) dir() string { return filepath.Dir(f.path) }

func (f *file) isTest() bool { return strings.HasSuffix(f.path, "_test.go") }

// declAt returns the declaration that holds an offset, or nil.
func (f *file) declAt(offset int) *decl {
	for _, d := range f.decls() {
		if d.start <= offset && offset <= d.end {
			return d
		}
	}
	return nil
}

func newLexer(text string) lexer {
	return lexer{text: text, at: len(text) - len(strings.TrimPrefix(text, change.BOM))}
}

// newFile reads the header at once, and the declarations when they are asked for.
func newFile(path, text string) *file {
	f := &file{path: path, text: text}
	f.decls = sync.OnceValue(func() []*decl {
		decls, balanced := f.split(false)
		if !balanced {
			decls, _ = f.split(true)
		}
		return decls
	})
	l := newLexer(text)
	f.header = span{l.at, l.at}
	if l.code() != word || l.token() != "package" {
		return f
	}
	start := l.start
	if l.code() != word {
		return f
	}
	f.pkg, f.header = l.token(), span{start, l.at}
	for kind := l.code(); kind == ';' || l.token() == "import"; kind = l.code() {
		if kind != ';' {
			f.readImports(&l)
			f.header.end = l.at
		}
	}
	return f
}

func (f *file) readImports(l *lexer) {
	grouped := l.peek() == '('
	var spec importSpec
	for {
		before := l.at
		switch kind := l.code(); {
		case kind == word && startsDeclaration(l.text[l.start:]):
			l.at = before
			return
		case kind == word || kind == '.':
			spec.name, spec.start = l.token(), l.start
		case kind == literal:
			if spec.name == "" {
				spec.start = l.start
			}
			spec.path, _ = strconv.Unquote(l.token()) // the parser reports a bad path
			spec.end = l.at
			f.imports, spec = append(f.imports, spec), importSpec{}
			if !grouped {
				return
			}
		case kind != '(' && kind != ';':
			return
		}
	}
}

func (f *file) split(recovering bool) (decls []*decl, balanced bool) {
	l := lexer{text: f.text, at: f.header.end, recovering: recovering}
	balanced = true
	for kind := l.code(); kind != endOfText; kind = l.code() {
		if kind == ';' {
			continue
		}
		d := &decl{file: f, span: span{l.start, l.at}, keyword: l.token()}
		switch d.keyword {
		case "func":
			d.readFunc(&l)
		case "var", "const", "type":
			d.readSpecs(&l)
		default: // stray text, which the parser will report
			l.at = l.start
			d.readRest(&l, 0)
			d.end = max(d.end, d.start+1)
			l.at = max(l.at, d.end)
		}
		balanced = balanced && d.unclosed == 0
		decls = append(decls, d)
	}
	return decls, balanced
}

func (d *decl) readFunc(l *lexer) {
	if l.peek() == '(' {
		l.code()
		receiver := *l
		d.unclosed += l.skip()
		for kind := receiver.code(); kind != '[' && receiver.at < l.at; kind = receiver.code() {
			if kind == word {
				d.receiver = receiver.token()
			}
		}
		d.end = l.at
	}
	if d.unclosed == 0 && l.peek() == word {
		l.code()
		d.names, d.end = []string{l.token()}, l.at
	}
	d.readRest(l, word)
}

func (d *decl) readSpecs(l *lexer) {
	if l.peek() != '(' {
		d.readSpec(l)
		return
	}
	l.code()
	for {
		ahead := *l
		switch kind := ahead.code(); {
		case kind == endOfText || kind == word && startsDeclaration(l.text[ahead.start:]):
			d.unclosed++
			return
		case kind == ')':
			l.at, d.end = ahead.at, ahead.at
			return
		case kind == word:
			d.readSpec(l)
		default:
			l.at, d.end = ahead.at, ahead.at
		}
	}
}

func (d *decl) readSpec(l *lexer) {
	for l.peek() == word {
		l.code()
		d.names, d.end = append(d.names, l.token()), l.at
		if l.peek() != ',' {
			break
		}
		l.code()
	}
	d.alias = d.alias || d.keyword == "type" && l.peek() == '='
	d.readRest(l, word)
}

// readRest reads up to where Go puts a semicolon, or to a closing bracket that is not its own.
func (d *decl) readRest(l *lexer, last byte) {
	for previous := ""; ; {
		kind := l.next()
		switch kind {
		case endOfText, ';':
			return
		case ')':
			l.at = l.start
			return
		case newline, comment:
			ends := last == word || last == literal || last == ')' || last == '}'
			if strings.Contains(l.token(), "\n") && (ends || startsDeclaration(l.text[l.at:])) {
				return
			}
			continue
		case '(', '[', '{':
			if kind == '{' && d.keyword == "func" && d.body == 0 && previous != "struct" && previous != "interface" {
				d.body = l.start
			}
			d.unclosed += l.skip()
			kind = ')'
		}
		last, previous, d.end = kind, l.token(), l.at
	}
}
