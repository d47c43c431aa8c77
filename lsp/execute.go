package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"stoker/agent"
	"stoker/commands"
	"stoker/lsp/internal/rpc"
)

// The commands that only the language server has. The last two serve the ChatFile.
const (
	prefix     = "stoker."
	chatID     = prefix + "chat"
	historyID  = prefix + "history"
	sendID     = prefix + "send"
	openChatID = prefix + "open"
)

func (s *server) commandIDs() []string {
	ids := []string{chatID, historyID}
	if s.plain() {
		ids = append(ids, sendID, openChatID)
	}
	for _, c := range s.table.Fixed() {
		for _, name := range append([]string{c.Name}, c.Aliases...) {
			ids = append(ids, prefix+name)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// arguments is the object form of a command's arguments.
type arguments struct {
	Args     string          `json:"args,omitzero"`
	URI      string          `json:"uri,omitzero"`
	Range    *protocol.Range `json:"range,omitzero"`
	Question int             `json:"question,omitzero"` // the only one that this may answer
}

type result struct {
	Text string `json:"text"`
	Data any    `json:"data"`
}

func parseArguments(given []protocol.LSPAny) (object arguments, words []string, err error) {
	for _, value := range given {
		word := string(value) // Helix sends a typed 3 or true as JSON
		switch kind := value.Kind(); {
		case kind == 'n', word == "[]":
			continue
		case kind == '{' && len(given) == 1:
			err = protocol.Unmarshal(value, &object)
			return object, nil, err
		case kind == '{', kind == '[':
			return object, nil, errors.New("give either strings or one object")
		case kind == '"':
			err = errors.Join(err, protocol.Unmarshal(value, &word))
		}
		words = append(words, word)
	}
	return object, words, err
}

// locate turns a place into offsets. It runs on the reader, so a buffer is as the sender saw it.
func (s *server) locate(document string, r *protocol.Range) (agent.Location, shownFile) {
	if document == "" || isChat(pathOf(document)) {
		return agent.Location{}, shownFile{}
	}
	at := agent.Location{Path: pathOf(document)}
	file, _ := s.shown(at.Path) // the command that needs the file says what is wrong with it
	if r != nil {
		at.Start, at.End = file.span(*r)
	}
	if _, size := utf8.DecodeRuneInString(file.text[at.Start:]); s.isHelix() && at.End-at.Start == size {
		at.End = at.Start // its cursor is a selection of one character
	}
	return at, file
}

func (s *server) executeCommand(p *protocol.ExecuteCommandParams) (rpc.Work, error) {
	name, ours := strings.CutPrefix(p.Command, prefix)
	object, words, err := parseArguments(p.Arguments)
	switch {
	case !ours || name == "":
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "there is no command %q; stoker's start with %q", p.Command, prefix)
	case err != nil:
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "the arguments of %s: %v", p.Command, err)
	case object.Question != 0 && s.standing().number != object.Question:
		return nil, errors.New("that question is no longer waiting")
	}
	in := commands.Input{Name: name, Line: object.Args, Words: words}
	in.Where, _ = s.locate(object.URI, object.Range)
	c := s.newCall(p.Command, p.WorkDoneToken)
	switch p.Command {
	case openChatID:
		return func(ctx context.Context) (any, error) { return result{Text: ChatFile}, s.chat.reveal(ctx) }, nil
	case sendID:
		if in, err = s.fromChat(); err != nil {
			return nil, err
		}
		c.fromChat = true
	case chatID:
		in.Name, in.Line, in.Words = "", in.Line+strings.Join(words, " "), nil
	}

	// Commands start in the order in which they were sent.
	previous := s.lastCall
	s.lastCall = c.started
	return func(request context.Context) (any, error) {
		if previous != nil {
			<-previous
		}
		return c.serve(request, in)
	}, nil
}

// fromChat takes the chat's draft.
func (s *server) fromChat() (commands.Input, error) {
	s.chat.output.paragraph("") // a code block must end above the draft
	draft := s.chat.draft(true)
	if draft == "" {
		return commands.Input{}, fmt.Errorf("there is nothing to send: write under the last heading of %s", ChatFile)
	}
	return commands.Input{Line: s.standing().answerIn(draft)}, nil
}

// serve runs the call and answers the request. A plain client may give up on
// a request, so it gets its answer in time, and the call goes on without one.
func (c *call) serve(request context.Context, in commands.Input) (any, error) {
	ctx, cancel := context.WithCancel(c.Context())
	c.cancel = cancel
	defer c.start() // also after a panic
	c.calls.Store(c, nil)
	unlink := context.AfterFunc(request, cancel)
	defer unlink()

	var late <-chan time.Time
	if limit := c.opts.ReplyWithin; c.plain() {
		if c.fromChat || c.isEglot() { // Emacs stands still until it has the answer
			limit = min(limit, time.Second/2)
		}
		late = time.After(limit)
	}
	c.begin(ctx, in)
	var out result
	var err error
	done := make(chan struct{})
	c.Go(func(context.Context) {
		defer close(done)
		defer cancel()
		defer c.calls.Delete(c)
		err = c.Guard(func() (err error) { out, err = c.execute(ctx, in); return err })
	})
	select {
	case <-done:
		if c.end(out, err, false); err != nil {
			return nil, failure(err, out)
		}
		return out, nil
	case <-late:
	}
	unlink()
	c.stream.moveTo(c.newToken(c.Context()), "goes on")
	c.Go(func(context.Context) {
		<-done
		c.end(out, err, true)
	})
	return result{"Still running. stoker.cancel stops it, and stoker.history has the conversation.", map[string]bool{"running": true}}, nil
}

// failure keeps a failed command's output, such as that of a test, in the error's data.
func failure(err error, out result) error {
	if errors.Is(err, context.Canceled) || out.Text == "" {
		return err
	}
	return &jsonrpc2.Error{Code: rpc.RequestFailed, Message: err.Error(), Data: jsonrpc2.RawMessage(mustMarshal(out))}
}

func (c *call) execute(ctx context.Context, in commands.Input) (result, error) {
	defer c.start()
	command, unknown := c.table.Find(in.Name)
	if err := c.awaitSettings(ctx); err != nil && command.Needs&commands.Anytime == 0 {
		return result{}, err
	}
	defer time.AfterFunc(100*time.Millisecond, c.start).Stop() // a silent command must not hold up the next
	var r commands.Result
	var err error
	if c.id != historyID || unknown == nil {
		r, err = c.table.Execute(ctx, c, in)
	}
	switch {
	case c.id == historyID:
		events := []protocol.LSPAny{}
		for i, e := range c.app.History() {
			events = append(events, c.encode(i+1, e))
		}
		return result{r.Text, events}, nil
	case r.Queued:
		return result{"Queued for the running turn.", map[string]bool{"queued": true}}, err
	}
	return result{r.Text, plainJSON(r.Data)}, err
}

func (s *server) cancelProgress(p *protocol.WorkDoneProgressCancelParams) {
	for running := range s.calls.Range {
		// The stream's lock may be held by a write, for which the reader must not wait.
		s.Go(func(context.Context) {
			if c := running.(*call); c.stream.has(p.Token) {
				c.cancel()
			}
		})
	}
}
