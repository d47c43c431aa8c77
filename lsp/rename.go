package lsp

import (
	"context"
	"errors"
	"strings"

	"go.lsp.dev/protocol"

	"stoker/agent"
	"stoker/agent/refactor"
	"stoker/agent/symbols"
	"stoker/agent/ui"
	"stoker/lsp/internal/rpc"
)

type renameParams struct {
	Document document          `json:"textDocument"`
	Position protocol.Position `json:"position"`
	NewName  string            `json:"newName"`
}

// rename serves the editor's own rename. The editor applies the answer, so there is no preview, and a doubt is a refusal.
func (s *server) rename(p *renameParams) (rpc.Work, error) {
	if !s.app.Config.Get().ServeRename {
		return nil, errors.New("stoker serves this only with serve_rename = true; use /rename or the code action")
	}
	at, _ := s.locate(p.Document.URI, &protocol.Range{Start: p.Position, End: p.Position})
	return func(ctx context.Context) (any, error) {
		engine := agent.Find[*symbols.Engine](s.app.Agent)
		plan, err := engine.Rename(ctx, ui.Listener(nil), refactor.Target{Path: engine.Abs(at.Path), Offset: at.Start}, p.NewName)
		if err != nil {
			return nil, err
		}
		var edit protocol.WorkspaceEdit
		for _, f := range plan.Set.Files {
			file, err := s.shown(f.Path)
			if now, _ := s.files.Read(f.Path); err != nil || now != f.Before {
				return nil, errors.New(s.files.Name(f.Path) + " has changed meanwhile; rename again")
			}
			one := &protocol.TextDocumentEdit{}
			one.TextDocument.URI = s.uriOf(f.Path)
			if open, ok := s.files.OpenPath(f.Path); ok {
				_, version, _ := s.files.Buffer(open)
				one.TextDocument.Version = &version
			}
			for _, e := range f.Edits {
				one.Edits = append(one.Edits, &protocol.TextEdit{Range: file.rangeOf(e.Start, e.End), NewText: e.New})
			}
			edit.DocumentChanges = append(edit.DocumentChanges, one)
		}
		if len(plan.Notes) > 0 {
			s.show(protocol.MessageTypeInfo, strings.Join(plan.Notes, "\n"))
		}
		return edit, nil
	}, nil
}
