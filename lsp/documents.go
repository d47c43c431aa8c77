package lsp

import (
	"path/filepath"

	"stoker/lsp/internal/position"
)

type documentParams struct {
	Document document          `json:"textDocument"`
	Changes  []position.Change `json:"contentChanges"`
}

func (s *server) didOpen(p *documentParams) {
	d := p.Document
	path := pathOf(d.URI)
	if d.URI == "" || filepath.IsAbs(path) && filepath.Dir(path) == path {
		return // Neovim calls every unnamed buffer "file://"
	}
	s.uris.Store(path, d.URI)
	if isChat(path) {
		s.chat.track(path, d.Version, d.Text)
		s.Go(s.chat.welcome)
		return
	}
	s.files.Opened(path, d.Version, d.Text)
	s.marks.touch(path)
}

func (s *server) didChange(p *documentParams) {
	path := pathOf(p.Document.URI)
	if chat := s.chat.snapshot(); chat.Path == path {
		s.chat.track(path, p.Document.Version, position.Apply(chat.Before, p.Changes))
	} else if text, _, open := s.files.Buffer(path); open {
		s.files.Changed(path, p.Document.Version, position.Apply(text, p.Changes))
		s.marks.touch(path)
	}
}

func (s *server) didSave(p *documentParams) { s.files.Saved(pathOf(p.Document.URI)) }

func (s *server) didClose(p *documentParams) {
	path := pathOf(p.Document.URI)
	if s.chat.snapshot().Path == path {
		s.chat.track("", 0, "")
	}
	s.files.Closed(path)
	s.uris.Delete(path)
	s.marks.touch(path)
}

func (s *server) bufferState(p *struct {
	URI      string `json:"uri"`
	Version  int32  `json:"version"`
	Modified bool   `json:"modified"`
	Encoding string `json:"encoding"`
}) {
	s.files.Modified(pathOf(p.URI), p.Version, p.Modified, p.Encoding)
}
