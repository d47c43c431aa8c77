package lsp

import (
	"context"
	"maps"
	"sync"
	"time"

	"go.lsp.dev/protocol"

	"stoker/agent/ui"
)

// editorSettings joins the initializationOptions with the editor's "stoker" section, which wins.
type editorSettings struct {
	mu      sync.Mutex
	options map[string]any
	section map[string]any
	pending bool          // the section is not in force yet
	fetched chan struct{} // closed once the first section has come, or none will
	once    sync.Once
}

// start takes the initializationOptions, and returns the session that they name.
func (e *editorSettings) start(options any, willPull bool) (session string) {
	e.options, _ = options.(map[string]any)
	if wrapped, ok := e.options["stoker"].(map[string]any); ok {
		e.options = wrapped
	}
	session, _ = e.options["session"].(string)
	delete(e.options, "session")
	if e.fetched = make(chan struct{}); !willPull {
		e.settle()
	}
	return session
}

func (e *editorSettings) settle() { e.once.Do(func() { close(e.fetched) }) }

func (e *editorSettings) merged() map[string]any {
	values := map[string]any{}
	maps.Copy(values, e.options)
	maps.Copy(values, e.section)
	return values
}

func (e *editorSettings) set(section map[string]any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	// Once the section has had a key, taking it out there unsets it.
	maps.DeleteFunc(e.options, func(key string, _ any) bool { return section[key] != nil })
	e.section, e.pending = section, true
}

// applySettings puts the editor's settings in force. It is tried before each command until they are sound.
func (s *server) applySettings() error {
	e := &s.settings
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.pending {
		return nil
	}
	err := s.app.Config.SetEditor(e.merged())
	e.pending = err != nil
	return err
}

// awaitSettings keeps a first command from running before the editor has said which model and mode it wants.
func (s *server) awaitSettings(ctx context.Context) error {
	select {
	case <-s.settings.fetched:
	case <-ctx.Done():
	case <-time.After(pullTime):
		s.settings.settle()
	}
	return s.applySettings()
}

const pullTime = 2 * time.Second

func (s *server) pullSettings(ctx context.Context) {
	defer s.settings.settle()
	ctx, cancel := context.WithTimeout(ctx, pullTime)
	defer cancel()
	var sections []any
	params := protocol.ConfigurationParams{Items: []protocol.ConfigurationItem{{Section: new("stoker")}}}
	if s.Call(ctx, protocol.MethodWorkspaceConfiguration, params, &sections) == nil && len(sections) == 1 {
		section, _ := sections[0].(map[string]any)
		s.settings.set(section)
		s.reportSettings()
	}
}

func (s *server) reportSettings() {
	if err := s.applySettings(); err != nil {
		ui.Notify(s.app.Front, ui.Error, "%v", err)
	}
	s.app.Announce()
}

func (s *server) didChangeConfiguration(p *struct {
	Settings any `json:"settings"`
}) {
	settings, _ := p.Settings.(map[string]any)
	if section, pushed := settings["stoker"]; pushed {
		values, _ := section.(map[string]any)
		s.settings.set(values)
		s.Go(func(context.Context) { s.reportSettings() })
	} else if s.can.Workspace.Configuration {
		s.Go(s.pullSettings)
	}
}
