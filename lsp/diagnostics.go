package lsp

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"stoker/agent/change"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// source marks stoker's diagnostics.
const source = "stoker"

// marks publishes diagnostics, and keeps each on its code as the file is edited.
type marks struct {
	client *client

	publishing sync.Mutex         // keeps publications in order
	shown      map[string]uri.URI // under which each file's marks were published, by resolved path

	mu    sync.Mutex
	files map[string]map[string]markedText // by resolved path, then by set
	due   map[string]bool
}

// A markedText is a file as it was when it was diagnosed. Marks are always
// moved from there, so an undo brings back the ones that had vanished.
type markedText struct {
	path, text string
	marks      []mark
}

type mark struct {
	ui.Diagnostic
	start, end int
}

type placedMark struct {
	wire  protocol.Diagnostic
	fixes []ui.Fix
}

func newMarks(c *client) *marks {
	return &marks{client: c, shown: map[string]uri.URI{}, files: map[string]map[string]markedText{}, due: map[string]bool{}}
}

// replace takes the new diagnostics of one set, and publishes them before it returns.
func (m *marks) replace(set ui.Diagnostics) {
	fresh, files := map[string]markedText{}, m.client.shelf()
	for _, d := range set.Items {
		if d.Path == "" {
			continue
		}
		file, key := files.get(d.Path), workspace.Resolve(d.Path)
		start, end := file.line(d.Line)
		if d.Column > 0 {
			start = file.offset(d.Line, d.Column)
		}
		if d.EndColumn > 0 {
			end = file.offset(max(d.EndLine, d.Line), d.EndColumn)
		} else if d.EndLine > d.Line {
			_, end = file.line(d.EndLine)
		}
		fresh[key] = markedText{d.Path, file.text, append(fresh[key].marks, mark{d, start, max(start, end)})}
	}
	m.mu.Lock()
	for key, sets := range m.files {
		if _, had := sets[set.Set]; had {
			m.due[key] = true
		}
		if delete(sets, set.Set); len(sets) == 0 {
			delete(m.files, key)
		}
	}
	for key, marked := range fresh {
		if m.files[key] == nil {
			m.files[key] = map[string]markedText{}
		}
		m.files[key][set.Set], m.due[key] = marked, true
	}
	m.mu.Unlock()
	m.publish()
}

// touch says that a file may have changed; "" stands for every file. It does not wait.
func (m *marks) touch(path string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.files) == 0 {
		return
	}
	waiting := len(m.due) > 0
	if path == "" {
		for key := range m.files {
			m.due[key] = true
		}
	} else if key := workspace.Resolve(path); m.files[key] != nil {
		m.due[key] = true
	}
	if !waiting && len(m.due) > 0 {
		time.AfterFunc(50*time.Millisecond, func() { m.client.Go(func(context.Context) { m.publish() }) })
	}
}

func (m *marks) publish() {
	m.publishing.Lock()
	defer m.publishing.Unlock()
	m.mu.Lock()
	due := m.due
	m.due = map[string]bool{}
	m.mu.Unlock()
	for key := range due {
		document, placed := m.current(key)
		// A file that is opened through a link goes by another URI than when it is closed.
		if old := m.shown[key]; old != "" && old != document {
			m.send(old, nil)
		}
		if m.shown[key] = document; document != "" {
			m.send(document, placed)
		}
	}
}

func (m *marks) send(document uri.URI, placed []placedMark) {
	params := protocol.PublishDiagnosticsParams{URI: document, Diagnostics: []protocol.Diagnostic{}}
	for _, p := range placed {
		params.Diagnostics = append(params.Diagnostics, p.wire)
	}
	m.client.Notify(protocol.MethodTextDocumentPublishDiagnostics, params)
}

// current returns a file's marks where they stand now.
func (m *marks) current(path string) (document uri.URI, placed []placedMark) {
	m.mu.Lock()
	sets := maps.Clone(m.files[workspace.Resolve(path)])
	m.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		was := sets[name]
		document = m.client.uriOf(was.path)
		file, err := m.client.shown(was.path)
		if err != nil {
			continue
		}
		edits := byWords(change.Replace(path, was.text, file.text))
		for _, mark := range was.marks {
			if start, end, there := follow(edits, file.text, mark.start, mark.end); there {
				placed = append(placed, placedMark{mark.wire(file.rangeOf(start, end)), mark.Fixes})
			}
		}
	}
	return document, placed
}

func (m mark) wire(at protocol.Range) protocol.Diagnostic {
	d := protocol.Diagnostic{Range: at, Severity: protocol.DiagnosticSeverityInformation, Source: protocol.NewOptional(source), Message: protocol.String(m.Text)}
	switch m.Level {
	case ui.Error:
		d.Severity = protocol.DiagnosticSeverityError
	case ui.Warning:
		d.Severity = protocol.DiagnosticSeverityWarning
	}
	if m.Code != "" {
		d.Code = protocol.String(m.Code)
	}
	return d
}

// byWords splits each edit at the words that it keeps, so that a mark among changed lines can be told from them.
func byWords(f change.File) change.File {
	fine := change.File{Before: f.Before}
	for _, e := range f.Edits {
		old, oldAt := words(f.Before[e.Start:e.End])
		fresh, freshAt := words(e.New)
		for _, d := range lcs.DiffLines(old, fresh) {
			fine.Edits = append(fine.Edits, change.Edit{Start: e.Start + oldAt[d.Start], End: e.Start + oldAt[d.End], New: e.New[freshAt[d.ReplStart]:freshAt[d.ReplEnd]]})
		}
	}
	return fine
}

// words cuts text into words and single other characters. The offsets have one more entry, for the end.
func words(text string) (list []string, offsets []int) {
	at := 0
	for at < len(text) {
		size := len(text[at:]) - len(strings.TrimLeftFunc(text[at:], func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }))
		if size == 0 {
			_, size = utf8.DecodeRuneInString(text[at:])
		}
		list, offsets, at = append(list, text[at:at+size]), append(offsets, at), at+size
	}
	return list, append(offsets, at)
}

// follow returns where the bytes [start, end) stand in after, the text once f is made.
// They are gone when half of them are, unless they were moved as a whole.
func follow(f change.File, after string, start, end int) (newStart, newEnd int, there bool) {
	newStart, newEnd = start, end
	lost, shift := 0, 0
	code := change.WithLineEnd(f.Before[start:end], change.LineEnd(after))
	for _, e := range f.Edits {
		growth := len(e.New) - (e.End - e.Start)
		switch {
		case e.End <= start:
			newStart, newEnd = newStart+growth, newEnd+growth
		case e.Start >= end:
		default:
			lost += min(e.End, end) - max(e.Start, start)
			newStart = min(newStart, e.Start+shift)
			newEnd = max(end, e.End) + shift + growth
		}
		shift += growth
	}
	if lost == 0 || 2*lost < end-start {
		return newStart, newEnd, true
	}
	if code != "" && strings.Count(after, code) == 1 && strings.Count(f.Before, f.Before[start:end]) == 1 {
		newStart = strings.Index(after, code)
		return newStart, newStart + len(code), true
	}
	return 0, 0, false
}
