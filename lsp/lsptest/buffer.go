package lsptest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// A buffer keeps UTF-16 units, and shares no arithmetic with the server.
type buffer struct {
	uri, path string
	units     []uint16
	version   int32
	modified  bool
	bom       bool
	encoding  string
	unsent    []protocol.TextEdit
	told      *bool // the last value of modified that the server was told
}

func (b *buffer) text() string { return string(utf16.Decode(b.units)) }

// load reads the file as editors do: it hides a byte-order mark, and takes invalid UTF-8 for Latin-1.
func (b *buffer) load() string {
	data, _ := os.ReadFile(b.path) // a missing file is an empty buffer
	text, bom := strings.CutPrefix(string(data), "\ufeff")
	if b.bom, b.encoding = bom, "utf-8"; utf8.ValidString(text) {
		return text
	}
	b.encoding = "latin1"
	var runes []rune
	for _, c := range data {
		runes = append(runes, rune(c))
	}
	return string(runes)
}

func (b *buffer) store() error {
	data := []byte(b.text())
	if b.bom {
		data = append([]byte("\ufeff"), data...)
	}
	if b.encoding == "latin1" {
		data = nil
		for _, unit := range b.units {
			data = append(data, byte(unit))
		}
	}
	b.modified = false
	return os.WriteFile(b.path, data, 0o666)
}

func (b *buffer) index(p protocol.Position) int {
	at := 0
	for ; p.Line > 0 && at < len(b.units); at++ {
		if b.units[at] == '\n' {
			p.Line--
		}
	}
	return min(at+int(p.Character), len(b.units))
}

func endOf(text string) protocol.Position {
	last := text[strings.LastIndexByte(text, '\n')+1:]
	return protocol.Position{Line: uint32(strings.Count(text, "\n")), Character: uint32(len(utf16.Encode([]rune(last))))}
}

func (b *buffer) edit(e protocol.TextEdit) {
	b.units = slices.Replace(b.units, b.index(e.Range.Start), b.index(e.Range.End), utf16.Encode([]rune(e.NewText))...)
	b.version, b.modified, b.unsent = b.version+1, true, append(b.unsent, e)
}

func (b *buffer) reload() {
	b.edit(protocol.TextEdit{Range: protocol.Range{End: endOf(b.text())}, NewText: b.load()})
	b.modified = false
}

// URI returns the URI of a file in the first root. An absolute path or an untitled: name stands for itself.
func (e *Editor) URI(name string) string {
	switch {
	case strings.HasPrefix(name, "untitled:"):
		return name
	case !filepath.IsAbs(name):
		name = filepath.Join(e.Roots[0], name)
	}
	return string(uri.File(name))
}

// with runs f on an open buffer.
func (e *Editor) with(name string, f func(*buffer)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if b := e.buffers[e.URI(name)]; b != nil {
		f(b)
	} else {
		e.t.Errorf("%s is not open", name)
	}
}

// Open opens a file, which need not exist.
func (e *Editor) Open(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	b := &buffer{uri: e.URI(name), version: 1}
	if uri.URI(b.uri).IsFile() {
		b.path = uri.URI(b.uri).FsPath()
	}
	b.units = utf16.Encode([]rune(b.load()))
	e.buffers[b.uri] = b
	e.Notify(protocol.MethodTextDocumentDidOpen, object{"textDocument": object{"uri": b.uri, "languageId": "", "version": b.version, "text": b.text()}})
	e.flush()
}

// Close closes a buffer, and drops its unsaved changes.
func (e *Editor) Close(name string) {
	e.with(name, func(b *buffer) {
		delete(e.buffers, b.uri)
		e.Notify(protocol.MethodTextDocumentDidClose, object{"textDocument": object{"uri": b.uri}})
	})
}

// Range returns the range of the first place where a buffer holds text.
func (e *Editor) Range(name, text string) (r protocol.Range) {
	e.with(name, func(b *buffer) { r = e.find(b, text) })
	return r
}

func (e *Editor) find(b *buffer, text string) protocol.Range {
	before, _, found := strings.Cut(b.text(), text)
	if !found {
		e.t.Errorf("%s does not hold %q", b.uri, text)
	}
	return protocol.Range{Start: endOf(before), End: endOf(before + text)}
}

// Type replaces the first old in a buffer. The server hears of it late, or before the next request.
func (e *Editor) Type(name, old, typed string) {
	e.with(name, func(b *buffer) { b.edit(protocol.TextEdit{Range: e.find(b, old), NewText: typed}) })
	e.flushSoon()
}

// Append types at the end of a buffer.
func (e *Editor) Append(name, typed string) {
	e.with(name, func(b *buffer) {
		b.edit(protocol.TextEdit{Range: protocol.Range{Start: endOf(b.text()), End: endOf(b.text())}, NewText: typed})
	})
	e.flushSoon()
}

// Save saves a buffer as its user does.
func (e *Editor) Save(name string) {
	e.with(name, func(b *buffer) {
		if e.flush(); b.store() != nil {
			e.t.Errorf("cannot save %s", name)
		}
		e.Notify(protocol.MethodTextDocumentDidSave, object{"textDocument": object{"uri": b.uri}})
		e.flush()
	})
}

// Reload rereads a buffer as its user does.
func (e *Editor) Reload(name string) {
	e.with(name, (*buffer).reload)
	e.flushSoon()
}

// Text returns a buffer's text.
func (e *Editor) Text(name string) (text string) {
	e.with(name, func(b *buffer) { text = b.text() })
	return text
}

// Modified reports whether a buffer has unsaved changes.
func (e *Editor) Modified(name string) (modified bool) {
	e.with(name, func(b *buffer) { modified = b.modified })
	return modified
}
