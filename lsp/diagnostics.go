package lsp

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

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
	files map[string]map[string][]mark // by resolved path, then by set
	due   map[string]bool
}

// A mark is a diagnostic in its file as that was when it was diagnosed. Marks are
// always moved from there, so an undo brings back the ones that had vanished.
type mark struct {
	ui.Diagnostic
	text string
	span change.Span
}

type placedMark struct {
	wire  protocol.Diagnostic
	fixes []ui.Fix
}

func newMarks(c *client) *marks {
	return &marks{client: c, shown: map[string]uri.URI{}, files: map[string]map[string][]mark{}, due: map[string]bool{}}
}

// replace takes the new diagnostics of one set, and publishes them before it returns.
func (m *marks) replace(set ui.Diagnostics) {
	fresh, files := map[string][]mark{}, m.client.shelf()
	for _, d := range set.Items {
		if d.Path == "" {
			continue
		}
		file, key := files.get(d.Path), workspace.Resolve(d.Path)
		if d.Evidence != "" {
			file = m.client.shownAs(d.Path, d.Evidence)
		}
		start, end := file.line(d.Line)
		if d.Column > 0 {
			start = file.offset(d.Line, d.Column)
		}
		if d.EndColumn > 0 {
			end = file.offset(max(d.EndLine, d.Line), d.EndColumn)
		} else if d.EndLine > d.Line {
			_, end = file.line(d.EndLine)
		}
		fresh[key] = append(fresh[key], mark{d, file.text, change.Span{Start: start, End: max(start, end)}})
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
			m.files[key] = map[string][]mark{}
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
	trackers := map[string]change.Tracker{} // by the text that was diagnosed
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		spelled := sets[name][0].Path
		document = m.client.uriOf(spelled)
		file, err := m.client.shown(spelled)
		if err != nil {
			continue
		}
		for _, mark := range sets[name] {
			if _, known := trackers[mark.text]; !known {
				trackers[mark.text] = change.Track(mark.text, file.text)
			}
			follow := trackers[mark.text].Loosely
			if mark.Evidence != "" {
				follow = trackers[mark.text].Exactly
			}
			if now, there := follow(mark.span); there {
				placed = append(placed, placedMark{mark.wire(file.rangeOf(now.Start, now.End)), mark.Fixes})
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
