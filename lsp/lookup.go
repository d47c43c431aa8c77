package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"stoker/agent/change"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// Lookup sends stoker/lookup.
func (c *client) Lookup(ctx context.Context, q workspace.Query) (found workspace.Found, err error) {
	if !c.ext.Lookup {
		return found, errors.ErrUnsupported
	}
	file, err := c.shown(q.Path)
	if err != nil {
		return found, err
	}
	offset := min(q.Offset, len(file.text))
	params := map[string]any{"kind": q.Kind, "uri": c.uriOf(q.Path), "position": file.rangeOf(offset, offset).Start}
	if open, ok := c.files.OpenPath(q.Path); ok {
		_, params["version"], _ = c.files.Buffer(open)
	}
	switch q.Kind {
	case "diagnostics":
		var items []foreignDiagnostic
		items, err = lookup[[]foreignDiagnostic](ctx, c, params)
		for _, d := range items {
			if d.Source != source {
				found.Diagnostics = append(found.Diagnostics, d.in(file, q.Path, c.files.Name(q.Path)))
			}
		}
	case "rename":
		params["newName"] = q.NewName
		var edit workspaceEdit
		if edit, err = lookup[workspaceEdit](ctx, c, params); err == nil {
			found.Set, err = c.changeSet(edit)
		}
	default:
		var locations []location
		locations, err = lookup[[]location](ctx, c, params)
		found.Places = c.places(locations)
	}
	return found, err
}

func lookup[T any](ctx context.Context, c *client, params map[string]any) (none T, err error) {
	var result *T
	if err = c.Call(ctx, "stoker/lookup", params, &result); err != nil || result == nil {
		return none, cmp.Or(err, errors.ErrUnsupported)
	}
	return *result, nil
}

// A foreignDiagnostic is one that the editor reports, from any of its servers.
type foreignDiagnostic struct {
	Range    protocol.Range              `json:"range"`
	Severity protocol.DiagnosticSeverity `json:"severity"`
	Source   string                      `json:"source"`
	Message  any                         `json:"message"` // a string, or markup
}

func (d foreignDiagnostic) text() string {
	message := d.Message
	if markup, ok := message.(map[string]any); ok {
		message = markup["value"]
	}
	return fmt.Sprint(message)
}

func (d foreignDiagnostic) in(file shownFile, path, name string) ui.Diagnostic {
	out := ui.Diagnostic{Place: ui.Place{Path: path, Name: name, Text: d.text()}, Level: ui.Info, Code: d.Source}
	out.Line, out.Column = file.column(d.Range.Start)
	out.EndLine, out.EndColumn = file.column(d.Range.End)
	switch d.Severity {
	case 0, protocol.DiagnosticSeverityError:
		out.Level = ui.Error
	case protocol.DiagnosticSeverityWarning:
		out.Level = ui.Warning
	}
	return out
}

type location struct {
	URI   string         `json:"uri"`
	Range protocol.Range `json:"range"`
}

func (c *client) places(locations []location) []ui.Place {
	var places []ui.Place
	files := c.shelf()
	for _, l := range locations {
		path := pathOf(l.URI)
		p, file := ui.Place{Path: path, Name: c.files.Name(path), Line: int(l.Range.Start.Line) + 1}, files.get(path)
		_, p.Column = file.column(l.Range.Start)
		start, end := file.line(p.Line)
		p.Text = ui.OneLine(file.text[start:end], 200)
		places = append(places, p)
	}
	return places
}

type workspaceEdit struct {
	Changes         map[string][]protocol.TextEdit `json:"changes"`
	DocumentChanges []struct {
		Kind         string              `json:"kind"`
		TextDocument document            `json:"textDocument"`
		Edits        []protocol.TextEdit `json:"edits"`
	} `json:"documentChanges"`
}

// changeSet turns another server's edit into a change. Its versions are that server's, so they are ignored.
func (c *client) changeSet(edit workspaceEdit) (set change.Set, err error) {
	byPath := map[string][]protocol.TextEdit{}
	for _, d := range edit.DocumentChanges {
		if d.Kind != "" {
			return set, fmt.Errorf("the editor's language server wants to %s a file as well; use the editor's own rename", d.Kind)
		}
		path := pathOf(d.TextDocument.URI)
		byPath[path] = append(byPath[path], d.Edits...)
	}
	if len(byPath) == 0 {
		for document, edits := range edit.Changes {
			byPath[pathOf(document)] = edits
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		file, err := c.shown(path)
		if err != nil {
			return change.Set{}, err
		}
		var edits []change.Edit
		for _, e := range byPath[path] {
			start, end := file.span(e.Range)
			if strings.Contains(e.NewText, "\n") {
				e.NewText = change.WithLineEnd(e.NewText, change.LineEnd(file.text))
			}
			edits = append(edits, change.Edit{Start: start, End: end, New: e.NewText})
		}
		f, err := change.New(path, file.text, edits)
		if err != nil {
			return change.Set{}, err
		}
		set.Files = append(set.Files, f)
	}
	return set, nil
}
