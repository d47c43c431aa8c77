package lsptest

import (
	"context"
	"encoding/json"
	"slices"

	"go.lsp.dev/protocol"

	"stoker/agent/ui"
	"stoker/lsp/internal/rpc"
)

// A Question is the params of stoker/ask. In a showMessageRequest, an option's id is its title.
type Question struct {
	Message  string      `json:"message"`
	Detail   string      `json:"detail"`
	Options  []ui.Option `json:"options"`
	Default  string      `json:"default"`
	Multiple bool        `json:"multiple"`
	Files    []struct {
		ui.FileDiff
		Before string `json:"before"`
		After  string `json:"after"`
		Hunks  []struct {
			ID       string `json:"id"`
			OldStart int    `json:"oldStart"`
			Diff     string `json:"diff"`
		} `json:"hunks"`
	} `json:"files"`
}

// An Answer is the result of stoker/ask. The zero value dismisses the question.
type Answer struct {
	Answer string   `json:"answer,omitzero"`
	Chosen []string `json:"chosen,omitzero"`
	Reason string   `json:"reason,omitzero"`
}

// A Lookup is the params of stoker/lookup.
type Lookup struct {
	Kind     string            `json:"kind"`
	URI      string            `json:"uri"`
	Version  int32             `json:"version"`
	Position protocol.Position `json:"position"`
	NewName  string            `json:"newName"`
}

type versioned struct {
	URI     string `json:"uri"`
	Version int32  `json:"version"`
}

type applyParams struct {
	Edit struct {
		DocumentChanges []struct {
			TextDocument versioned           `json:"textDocument"`
			Edits        []protocol.TextEdit `json:"edits"`
		} `json:"documentChanges"`
	} `json:"edit"`
}

type saveParams struct {
	Documents []versioned `json:"documents"`
}

type reloadParams struct {
	URIs    []string `json:"uris"`
	Discard []string `json:"discard"`
}

func serve[P any](e *Editor, method string, handle func(context.Context, *P) any) {
	rpc.OnRequest(e.Conn, method, func(params *P) (rpc.Work, error) {
		return func(ctx context.Context) (any, error) { return handle(ctx, params), nil }, nil
	})
}

func (e *Editor) serveRequests() {
	serve(e, protocol.MethodWindowWorkDoneProgressCreate, func(context.Context, *object) any { return nil })
	serve(e, protocol.MethodWorkspaceApplyEdit, e.applyEdit)
	if !e.NoDialogs {
		serve(e, protocol.MethodWindowShowMessageRequest, e.dialog)
	}
	if e.Plain {
		return
	}
	serve(e, "stoker/ask", func(ctx context.Context, q *Question) any { return e.ask(ctx, *q) })
	serve(e, "stoker/save", e.save)
	serve(e, "stoker/reload", e.reload)
	serve(e, "stoker/lookup", func(ctx context.Context, l *Lookup) any {
		if e.Lookup == nil {
			return nil
		}
		return e.Lookup(ctx, *l)
	})
}

func (e *Editor) ask(ctx context.Context, q Question) Answer {
	e.seen.Lock()
	e.questions = append(e.questions, q)
	e.seen.Unlock()
	if e.Answer == nil {
		return Answer{}
	}
	return e.Answer(ctx, q)
}

func (e *Editor) dialog(ctx context.Context, p *protocol.ShowMessageRequestParams) any {
	q := Question{Message: p.Message}
	for _, action := range p.Actions {
		q.Options = append(q.Options, ui.Option{ID: action.Title, Label: action.Title})
	}
	if answer := e.ask(ctx, q); answer.Answer != "" {
		return protocol.MessageActionItem{Title: answer.Answer}
	}
	return nil
}

func (e *Editor) applyEdit(_ context.Context, p *applyParams) any {
	if e.BeforeEdit != nil {
		e.BeforeEdit()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.flushSoon()
	for i, d := range p.Edit.DocumentChanges {
		b := e.buffers[d.TextDocument.URI]
		if b == nil || e.ReadOnly || (i == 0 || !e.Plain) && b.version != d.TextDocument.Version {
			return object{"applied": e.Plain}
		}
	}
	for _, d := range p.Edit.DocumentChanges {
		for _, edit := range slices.Backward(d.Edits) {
			e.buffers[d.TextDocument.URI].edit(edit)
		}
	}
	return object{"applied": true}
}

func (e *Editor) save(_ context.Context, p *saveParams) any {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.flushSoon()
	var saved []string
	for _, d := range p.Documents {
		if b := e.buffers[d.URI]; b != nil && b.version == d.Version && b.store() == nil {
			saved = append(saved, d.URI)
		}
	}
	return object{"saved": saved}
}

func (e *Editor) reload(_ context.Context, p *reloadParams) any {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.flushSoon()
	for _, document := range p.URIs {
		if b := e.buffers[document]; b != nil && (!b.modified || slices.Contains(p.Discard, document)) {
			b.reload()
		}
	}
	return object{}
}

// An Event is one event of the protocol.
type Event struct {
	Seq  int
	Kind string
	Text string
	JSON json.RawMessage `json:"-"`
}

func parseEvent(raw []byte) Event {
	event := Event{JSON: slices.Clone(raw)}
	_ = json.Unmarshal(raw, &event) // a missing kind shows
	return event
}

// heard is what the server has told the editor.
type heard struct {
	tokens      int
	open        []string // tokens that have begun and not ended
	events      map[string][]Event
	messages    []string
	questions   []Question
	diagnostics map[string][]protocol.Diagnostic
}

func hear[P any](e *Editor, method string, handle func(*P)) {
	rpc.OnNotification(e.Conn, method, func(params *P) {
		e.seen.Lock()
		defer e.seen.Unlock()
		handle(params)
	})
}

type progressParams struct {
	Token string `json:"token"`
	Value struct {
		Kind    string          `json:"kind"`
		Message string          `json:"message"`
		Event   protocol.LSPAny `json:"event"`
	} `json:"value"`
}

func (e *Editor) listen() {
	e.events, e.diagnostics = map[string][]Event{}, map[string][]protocol.Diagnostic{}
	hear(e, protocol.MethodProgress, e.progress)
	hear(e, "stoker/event", func(p *protocol.LSPAny) { e.events[""] = append(e.events[""], parseEvent(*p)) })
	hear(e, protocol.MethodWindowShowMessage, func(p *protocol.ShowMessageParams) { e.messages = append(e.messages, p.Message) })
	hear(e, protocol.MethodTextDocumentPublishDiagnostics, func(p *protocol.PublishDiagnosticsParams) {
		e.diagnostics[string(p.URI)] = p.Diagnostics
	})
}

func (e *Editor) progress(p *progressParams) {
	if open := slices.Contains(e.open, p.Token); open == (p.Value.Kind == "begin") {
		e.t.Errorf("progress %s on token %s, whose being open is %v", p.Value.Kind, p.Token, open)
	}
	switch p.Value.Kind {
	case "begin":
		e.open = append(e.open, p.Token)
	case "end":
		e.open = slices.DeleteFunc(e.open, func(token string) bool { return token == p.Token })
	default:
		event, past := parseEvent(p.Value.Event), e.events[p.Token]
		if event.Kind == "" || p.Value.Message == "" || len(past) > 0 && event.Seq != past[len(past)-1].Seq+1 {
			e.t.Errorf("a report is out of order, or lacks its kind or message: %s", p.Value.Event)
		}
		e.events[p.Token] = append(past, event)
	}
}

func copyOf[T any](e *Editor, list func() []T) []T {
	e.seen.Lock()
	defer e.seen.Unlock()
	return slices.Clone(list())
}

// Events returns the events on a token so far; "" gives those of stoker/event.
func (e *Editor) Events(token string) []Event {
	return copyOf(e, func() []Event { return e.events[token] })
}

// OpenTokens returns the progress tokens that have begun and not ended.
func (e *Editor) OpenTokens() []string { return copyOf(e, func() []string { return e.open }) }

// Messages returns the text of each window/showMessage.
func (e *Editor) Messages() []string { return copyOf(e, func() []string { return e.messages }) }

// Questions returns the questions that were asked.
func (e *Editor) Questions() []Question { return copyOf(e, func() []Question { return e.questions }) }

// Diagnostics returns what was last published for a file.
func (e *Editor) Diagnostics(name string) []protocol.Diagnostic {
	return copyOf(e, func() []protocol.Diagnostic { return e.diagnostics[e.URI(name)] })
}
