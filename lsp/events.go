package lsp

import (
	"fmt"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"stoker/agent/change"
	"stoker/agent/ui"
)

type wireFile struct {
	ui.FileDiff
	URI    uri.URI    `json:"uri"`
	Before *string    `json:"before,omitzero"`
	After  *string    `json:"after,omitzero"`
	Hunks  []wireHunk `json:"hunks,omitzero"`
}

type wireHunk struct {
	ID       string `json:"id"`
	OldStart int    `json:"oldStart"`
	OldLines int    `json:"oldLines"`
	NewStart int    `json:"newStart"`
	NewLines int    `json:"newLines"`
	Diff     string `json:"diff"`
}

type wirePlace struct {
	ui.Place
	URI   uri.URI        `json:"uri"`
	Range protocol.Range `json:"range"`
}

// encode returns an event as docs/protocol.md gives it.
func (c *client) encode(seq int, e ui.Event) protocol.LSPAny {
	var fields any = e
	switch e := e.(type) {
	case ui.Changed:
		fields = map[string]any{"files": c.wireFiles(e.Files, false)}
	case ui.Diff:
		fields = map[string]any{"title": e.Title, "files": c.wireFiles(e.Files, true)}
	case ui.Places:
		fields = map[string]any{"title": e.Title, "places": c.wirePlaces(e.Places)}
	}
	head, rest := fmt.Appendf(nil, `{"seq":%d,"kind":%q`, seq, e.Kind()), mustMarshal(fields)[1:]
	if len(rest) > 1 {
		head = append(head, ',')
	}
	return append(head, rest...)
}

// mustMarshal encodes one of our own types, which can fail only through a mistake in that type.
func mustMarshal(value any) protocol.LSPAny {
	data, err := protocol.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func (c *client) wireFiles(files []ui.FileDiff, sides bool) []wireFile {
	out := make([]wireFile, len(files))
	for i, f := range files {
		if out[i] = (wireFile{FileDiff: f, URI: c.uriOf(f.Path)}); sides && f.Change != nil {
			out[i].Before = new(strings.TrimPrefix(f.Change.Before, change.BOM))
			out[i].After = new(strings.TrimPrefix(f.Change.After(), change.BOM))
		}
	}
	return out
}

// proposal returns the files of a question, with their hunks.
func (c *client) proposal(files []ui.FileDiff) []wireFile {
	out := c.wireFiles(files, true)
	for i, f := range files {
		if out[i].Hunks = []wireHunk{}; f.Change == nil {
			continue
		}
		for j, h := range f.Change.Hunks() {
			out[i].Hunks = append(out[i].Hunks, wireHunk{change.HunkID(i, j), h.OldStart, change.Lines(h.Old), h.NewStart, change.Lines(h.New), h.Diff()})
		}
	}
	return out
}

func (c *client) wirePlaces(places []ui.Place) []wirePlace {
	out, files := make([]wirePlace, len(places)), c.shelf()
	for i, p := range places {
		at := protocol.Position{Line: uint32(max(p.Line-1, 0))}
		if p.Column > 1 {
			file := files.get(p.Path)
			offset := file.offset(p.Line, p.Column)
			at.Character = file.rangeOf(offset, offset).Start.Character
		}
		out[i] = wirePlace{p, c.uriOf(p.Path), protocol.Range{Start: at, End: at}}
	}
	return out
}

// headline returns an event as one line, for a client that shows only a report's message.
func headline(e ui.Event) string {
	var text string
	switch e := e.(type) {
	case ui.Prompt:
		text = e.Text
	case ui.Text:
		text = lastLine(e.Text)
	case ui.ToolOutput:
		text = lastLine(e.Text)
	case ui.ToolStart:
		text = e.Name + " " + e.Summary
	case ui.ToolEnd:
		text = e.Summary
	case ui.Changed:
		text = "changed " + ui.Count(len(e.Files), "file")
	case ui.Notice:
		text = e.Text
	case ui.Progress:
		text = e.Label
	default:
		text = ui.Output(e)
	}
	if text = ui.OneLine(strings.ReplaceAll(text, "\r", "\n"), 120); text == "" {
		return e.Kind()
	}
	return text
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexAny(text, "\r\n")+1:]
}
