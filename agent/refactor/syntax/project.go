package syntax

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/refactor"
	"stoker/agent/refactor/grammar"
	"stoker/agent/ui"
)

// maxFileSize is the size of the largest file that is parsed.
const maxFileSize = 4 << 20

// A file is a parsed text with its declarations.
type file struct {
	path, text string
	name       string // as shown to the user
	language   *language
	root       *node
	top        *scope
	names      map[string][]*node // every identifier, by its text
	types      []*symbol
	exports    *scope // in TypeScript, what other modules can import
	created    bool   // it does not exist yet
	broken     bool
	tooDeep    bool
}

func (f *file) index(name *node) { f.names[name.text()] = append(f.names[name.text()], name) }

// identifiers returns all of a file's names, in order.
func (f *file) identifiers() []*node {
	return inOrder(slices.Concat(slices.Collect(maps.Values(f.names))...))
}

// graft parses code that the grammar took for plain text. Its body stands at start in the file.
func (f *file) graft(prefix, body, suffix string, start int) *node {
	if root, clean := parse(grammar.ForFile(f.path), f, prefix+body+suffix, start-len(prefix)); clean {
		return root
	}
	return nil
}

func (f *file) place(offset int) ui.Place {
	place := refactor.Source{}.Place(f.path, f.text, offset, "")
	place.Name = f.name
	return place
}

// where returns a node's position for a message.
func (n *node) where() string {
	p := n.file.place(n.start)
	return fmt.Sprintf("%s:%d:%d", p.Name, p.Line, p.Column)
}

// A project is the files of one language, parsed as they are needed. It serves one request.
type project struct {
	*language
	dialect
	ctx     context.Context
	src     refactor.Source
	all     []string // every file of the project
	paths   []string // those in this language
	listed  map[string]bool
	texts   map[string]string
	files   map[string]*file
	holding map[string][]*file
	meant   map[*node]value
	typed   map[*node]value
	held    map[*symbol]value
	err     error // the first failure to read; what was computed since is incomplete
}

func (l *language) project(ctx context.Context, src refactor.Source, all []string, also ...string) *project {
	p := &project{
		language: l, ctx: ctx, src: src, all: all, listed: map[string]bool{}, texts: map[string]string{}, files: map[string]*file{},
		holding: map[string][]*file{}, meant: map[*node]value{}, typed: map[*node]value{}, held: map[*symbol]value{},
	}
	for _, path := range slices.Concat(all, also) {
		if l.Handles(path) && !p.listed[path] {
			p.listed[path] = true
			p.paths = append(p.paths, path)
		}
	}
	p.dialect = l.dialect(p)
	return p
}

// load starts on a project. The named files belong to it even if they are ignored.
func (l *language) load(ctx context.Context, src refactor.Source, also ...string) (*project, error) {
	all, err := src.Files(ctx)
	if err != nil {
		return nil, err
	}
	return l.project(ctx, src, all, also...), nil
}

// after returns the project as it would be once files are changed.
func (p *project) after(files []change.File) *project {
	all := slices.Concat(p.all, p.paths, change.Set{Files: files}.Paths())
	for _, f := range files {
		if f.Delete {
			all = slices.DeleteFunc(all, func(path string) bool { return path == f.Path })
		}
	}
	next := p.project(p.ctx, p.src, all)
	for path, text := range p.texts {
		next.texts[path] = text
	}
	for _, f := range files {
		next.texts[f.Path] = f.After()
	}
	return next
}

func (p *project) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *project) read(path string) string {
	text, ok := p.texts[path]
	if !ok {
		var err error
		if text, err = p.src.Read(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			p.fail(err)
		}
		p.texts[path] = text
	}
	return text
}

// file returns a file of the project, or nil.
func (p *project) file(path string) *file {
	if f := p.files[path]; f != nil || !p.listed[path] {
		return f
	}
	return p.add(path, p.read(path))
}

func (p *project) add(path, text string) *file {
	f := &file{path: path, name: p.src.Name(path), text: text, language: p.language, names: map[string][]*node{}}
	p.files[path] = f
	if len(text) > maxFileSize {
		p.fail(fmt.Errorf("%s is larger than %d MiB; if it is generated, add it to .gitignore", f.name, maxFileSize>>20))
	}
	if p.fail(p.ctx.Err()); p.err != nil {
		text = ""
	}
	root, clean := parse(grammar.ForFile(path), f, text, 0)
	if f.tooDeep {
		p.fail(fmt.Errorf("%s nests more than %d levels deep", f.name, maxDepth))
	}
	f.root, f.broken, f.top = root, !clean, open(root)
	f.top.owner = &symbol{kind: moduleKind, decl: root, members: f.top}
	root.walk(func(n *node) {
		p.bind(n)
		if n.named && len(n.kids) == 0 && strings.Contains(n.kind, "identifier") && n.end > n.start {
			f.index(n)
		}
	})
	return f
}

// mentioning returns the files in which a word occurs.
func (p *project) mentioning(word string) []*file {
	files, ok := p.holding[word]
	if !ok {
		for _, path := range p.paths {
			if hasWord(p.read(path), word) {
				files = append(files, p.file(path))
			}
		}
		p.holding[word] = files
	}
	return files
}

// occurrences returns every identifier that is spelled name, in order.
func (p *project) occurrences(name string) (nodes []*node) {
	for _, f := range p.mentioning(name) {
		nodes = append(nodes, inOrder(f.names[name])...)
	}
	return nodes
}

func inOrder(nodes []*node) []*node {
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b *node) int { return a.start - b.start })
}

// declared returns the symbols with a name, but for imports.
func (p *project) declared(name string) (symbols []*symbol) {
	for _, n := range p.occurrences(name) {
		if sym := n.declares; sym != nil && n == nth(sym.names, 0) && p.meaning(n).sym == sym {
			symbols = append(symbols, sym)
		}
	}
	return symbols
}
