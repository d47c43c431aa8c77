package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"stoker/agent/change"
	"stoker/agent/workspace"
	"stoker/lsp/internal/position"
	"stoker/lsp/internal/rpc"
)

// capabilities is the part of a client's capabilities that stoker reads.
type capabilities struct {
	Workspace struct {
		Configuration bool `json:"configuration"`
	} `json:"workspace"`
	Window struct {
		WorkDoneProgress bool `json:"workDoneProgress"`
		ShowDocument     struct {
			Support bool `json:"support"`
		} `json:"showDocument"`
	} `json:"window"`
	Experimental struct {
		Stoker extensions `json:"stoker"`
	} `json:"experimental"`
}

// parseCapabilities keeps what it can read: a Lua client writes an empty object as a list.
func parseCapabilities(raw []byte) (can capabilities) {
	_ = json.Unmarshal(raw, &can)
	return can
}

type extensions struct {
	Ask    bool `json:"ask"`
	Save   bool `json:"save"`
	Reload bool `json:"reload"`
	Lookup bool `json:"lookup"`
}

// A client is the editor at the other end. It is the workspace's Editor.
type client struct {
	*rpc.Conn
	name  string
	can   capabilities
	ext   extensions
	files *workspace.Workspace
	uris  sync.Map // each open path's URI as the editor spells it, which is what some compare
}

// plain reports whether the client has none of stoker's extensions.
func (c *client) plain() bool { return c.ext == extensions{} }

func (c *client) isEglot() bool { return c.name == "Eglot" }

func (c *client) isHelix() bool { return c.name == "helix" }

// pathOf returns the workspace's name for a document: its path, or its URI if it has no file.
func pathOf(document string) string {
	if parsed, err := uri.Parse(document); err == nil && parsed.IsFile() && strings.HasPrefix(document, "file:") {
		return filepath.Clean(parsed.FsPath())
	}
	return document
}

func (c *client) uriOf(path string) uri.URI {
	if open, ok := c.files.OpenPath(path); ok {
		path = open
	}
	if spelled, ok := c.uris.Load(path); ok {
		return uri.URI(spelled.(string))
	}
	if filepath.IsAbs(path) {
		return uri.File(path)
	}
	return uri.URI(path)
}

// A document names a text document, and in some messages its version or text too.
type document struct {
	URI     string `json:"uri"`
	Version int32  `json:"version"`
	Text    string `json:"text,omitzero"`
}

func (c *client) show(level protocol.MessageType, message string) {
	if c.isHelix() { // it has one line, and drops line ends
		message = strings.ReplaceAll(message, "\n", "  ")
	}
	c.Notify(protocol.MethodWindowShowMessage, protocol.ShowMessageParams{Type: level, Message: message})
}

// ApplyEdits sends versioned edits. Stock Neovim checks the version of only the
// first document, so a plain client gets one at a time.
func (c *client) ApplyEdits(ctx context.Context, edits []workspace.BufferEdit) error {
	if !c.plain() {
		return c.applyEdit(ctx, edits...)
	}
	var failure error
	for _, e := range edits {
		// Nor does it check version 0. An empty edit moves the version on, which has the real one sent again.
		if c.name == "Neovim" && e.Version == 0 {
			e.Edits, failure = []change.Edit{{}}, workspace.ErrDeclined
		}
		if err := c.applyEdit(ctx, e); err != nil {
			return err
		}
	}
	return failure
}

func (c *client) applyEdit(ctx context.Context, edits ...workspace.BufferEdit) error {
	params := protocol.ApplyWorkspaceEditParams{Label: new("stoker")}
	for _, e := range edits {
		one := &protocol.TextDocumentEdit{}
		one.TextDocument.URI, one.TextDocument.Version = c.uriOf(e.Path), &e.Version
		for _, edit := range position.Edits(e.File) {
			one.Edits = append(one.Edits, &edit)
		}
		params.Edit.DocumentChanges = append(params.Edit.DocumentChanges, one)
	}
	var result struct {
		Applied bool   `json:"applied"`
		Reason  string `json:"failureReason"`
	}
	err := c.Call(ctx, protocol.MethodWorkspaceApplyEdit, params, &result)
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok { // Eglot's answer to a stale version
		err, result.Reason = nil, refusal.Message
	}
	switch {
	case err != nil || result.Applied:
		return err
	case result.Reason != "":
		return fmt.Errorf("%w: %s", workspace.ErrDeclined, result.Reason)
	}
	return workspace.ErrDeclined
}

// Save sends stoker/save.
func (c *client) Save(ctx context.Context, versions []workspace.Version) ([]string, error) {
	if !c.ext.Save {
		return nil, errors.ErrUnsupported
	}
	var documents []document
	for _, v := range versions {
		documents = append(documents, document{URI: string(c.uriOf(v.Path)), Version: v.Version})
	}
	var result struct {
		Saved []string `json:"saved"`
	}
	err := c.Call(ctx, "stoker/save", map[string]any{"documents": documents}, &result)
	for i, saved := range result.Saved {
		result.Saved[i] = pathOf(saved)
	}
	return result.Saved, err
}

// Reload sends stoker/reload.
func (c *client) Reload(ctx context.Context, paths []string, discard bool) error {
	if !c.ext.Reload {
		return errors.ErrUnsupported
	}
	var uris []uri.URI
	for _, path := range paths {
		uris = append(uris, c.uriOf(path))
	}
	params := map[string]any{"uris": uris}
	if discard {
		params["discard"] = uris
	}
	return c.Call(ctx, "stoker/reload", params, nil)
}

// A shownFile maps between the text that the workspace reads and the positions
// that the editor shows, where a byte-order mark on the disk takes no room.
type shownFile struct {
	text   string
	hidden int
	mapper *position.Mapper
}

func (c *client) shown(path string) (shownFile, error) {
	text, err := c.files.Read(path)
	return c.shownAs(path, text), err
}

func (c *client) shownAs(path, text string) shownFile {
	f := shownFile{text: text}
	open, _ := c.files.OpenPath(path)
	if buffer, _, _ := c.files.Buffer(open); strings.HasPrefix(text, change.BOM) && !strings.HasPrefix(buffer, change.BOM) {
		f.hidden = len(change.BOM)
	}
	f.mapper = position.In(text[f.hidden:])
	return f
}

func (f shownFile) span(r protocol.Range) (start, end int) {
	start, end = f.mapper.Span(r)
	return start + f.hidden, end + f.hidden
}

func (f shownFile) rangeOf(start, end int) protocol.Range {
	return f.mapper.Range(max(start-f.hidden, 0), max(end-f.hidden, 0))
}

// column returns the 1-based line and byte column of a position.
func (f shownFile) column(p protocol.Position) (line, column int) {
	if line, column = f.mapper.Column(p); line == 1 {
		column += f.hidden
	}
	return line, column
}

// offset returns the offset of a 1-based line and byte column.
func (f shownFile) offset(line, column int) int {
	if line <= 1 {
		column -= f.hidden
	}
	return f.mapper.AtColumn(line, column) + f.hidden
}

// line returns the offsets of a 1-based line, without the space around it.
func (f shownFile) line(line int) (start, end int) {
	start, end = f.offset(line, 1), f.offset(line, len(f.text)+1)
	end = start + len(strings.TrimRight(f.text[start:end], " \t"))
	return end - len(strings.TrimLeft(f.text[start:end], " \t")), end
}

// A shelf reads each file once while many positions are converted.
type shelf struct {
	client *client
	files  map[string]shownFile
}

func (c *client) shelf() shelf { return shelf{c, map[string]shownFile{}} }

// get returns an empty text for a file that cannot be read.
func (s shelf) get(path string) shownFile {
	f, known := s.files[path]
	if !known {
		f, _ = s.client.shown(path)
		s.files[path] = f
	}
	return f
}
