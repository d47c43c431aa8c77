package lsp

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/protocol"

	"stoker/agent/ui"
)

const (
	// A burst is merged for this long, which is about one frame of a screen.
	mergeTime = 16 * time.Millisecond
	mergeSize = 32 << 10
)

// A stream sends one call's events as work-done progress. Its writes wait for
// the client, so a tool that prints without end is slowed down and not buffered.
type stream struct {
	client *client
	title  string

	mu    sync.Mutex
	token protocol.ProgressToken // nil while there is none, and after the end
	seq   int
	held  ui.Event // the start of a burst, without its text
	text  []byte
	timer *time.Timer // set while bursts are merged
	line  string      // the end of the answer, which is the message of its next piece too
	spoke bool        // some of the answer has gone out
}

type report struct {
	Kind       string          `json:"kind"`
	Message    string          `json:"message"`
	Percentage *int64          `json:"percentage,omitzero"`
	Event      protocol.LSPAny `json:"event"`
}

// newToken has the client accept a token of ours. It returns nil if the client shows no progress.
func (c *client) newToken(ctx context.Context) protocol.ProgressToken {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	token := protocol.String("stoker-" + rand.Text()[:10])
	if !c.can.Window.WorkDoneProgress || c.Call(ctx, protocol.MethodWindowWorkDoneProgressCreate, protocol.WorkDoneProgressCreateParams{Token: token}, nil) != nil {
		return nil
	}
	return token
}

// moveTo ends the current token, if any, and begins the next, if any.
func (s *stream) moveTo(token protocol.ProgressToken, outcome string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
	s.notify(protocol.WorkDoneProgressEnd{Kind: "end", Message: &outcome})
	s.token = token
	s.notify(protocol.WorkDoneProgressBegin{Kind: "begin", Title: s.title, Cancellable: new(true)})
}

func (s *stream) has(token protocol.ProgressToken) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return token != nil && s.token == token
}

func (s *stream) emit(e ui.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	burst, text := split(e)
	if burst == nil || burst != s.held {
		s.flush()
	}
	if burst == nil {
		s.send(e)
		return
	}
	s.held, s.text = burst, append(s.text, text...)
	_, answer := e.(ui.Text)
	if s.timer == nil || len(s.text) >= mergeSize || answer && !s.spoke {
		s.flush()
	}
	if s.spoke = s.spoke || answer; s.timer == nil {
		s.timer = time.AfterFunc(mergeTime, s.tick)
	}
}

// sync sends what is held back, so that it comes before a question.
func (s *stream) sync() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
}

func (s *stream) tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		s.timer = nil
		return
	}
	s.flush()
	s.timer.Reset(mergeTime)
}

// split parts an event that can be merged into its text and all the rest. For other events, burst is nil.
func split(e ui.Event) (burst ui.Event, text string) {
	switch e := e.(type) {
	case ui.Text:
		return ui.Text{Plain: e.Plain}, e.Text
	case ui.Thinking:
		return ui.Thinking{}, e.Text
	case ui.ToolOutput:
		return ui.ToolOutput{ID: e.ID}, e.Text
	}
	return nil, ""
}

func (s *stream) flush() {
	switch e := s.held.(type) {
	case ui.Text:
		s.send(ui.Text{Text: string(s.text), Plain: e.Plain})
	case ui.Thinking:
		s.send(ui.Thinking{Text: string(s.text)})
	case ui.ToolOutput:
		s.send(ui.ToolOutput{ID: e.ID, Text: string(s.text)})
	}
	s.held, s.text = nil, s.text[:0]
}

func (s *stream) send(e ui.Event) {
	if s.token == nil {
		return
	}
	s.seq++
	r := report{Kind: "report", Message: headline(e), Event: s.client.encode(s.seq, e)}
	if piece, ok := e.(ui.Text); ok {
		s.line += piece.Text
		s.line = strings.ToValidUTF8(s.line[max(0, len(s.line)-120):], "")
		r.Message = headline(ui.Text{Text: s.line})
	} else {
		s.line = ""
	}
	if p, ok := e.(ui.Progress); ok && p.Total > 0 {
		r.Percentage = new(min(100, 100*p.Done/p.Total))
	}
	s.notify(r)
}

func (s *stream) notify(value any) {
	if s.token != nil {
		s.client.Notify(protocol.MethodProgress, protocol.ProgressParams{Token: s.token, Value: mustMarshal(value)})
	}
}
