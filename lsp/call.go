package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"stoker/agent/ui"
	"stoker/commands"
)

// A call is one executeCommand, and the ui.Frontend of what it runs.
type call struct {
	*server
	id       string
	token    protocol.ProgressToken // the request's
	fromChat bool
	stream   *stream
	copy     *transcript // set if the output goes to the ChatFile too
	cancel   context.CancelFunc

	started chan struct{}
	start   func() // closes started
}

func (s *server) newCall(id string, token protocol.ProgressToken) *call {
	c := &call{server: s, id: id, token: token, stream: &stream{client: s.client, title: "stoker"}, started: make(chan struct{})}
	c.start = sync.OnceFunc(func() { close(c.started) })
	return c
}

// begin opens the progress stream and, for a plain client, the call's part of the chat.
func (c *call) begin(ctx context.Context, in commands.Input) {
	if c.token == nil && c.id != historyID {
		c.token = c.newToken(ctx)
	}
	c.stream.moveTo(c.token, "")
	if !c.plain() || c.id == historyID {
		return
	}
	// The answer to a code action has nowhere else to go. What settles a question or a turn shows in that turn.
	command, _ := c.table.Find(in.Name)
	wanted := command.Actions != nil && command.Needs&commands.Model != 0
	aside := command.Needs&commands.Anytime != 0 && c.app.Busy() || c.standing().number != 0 && !c.fromChat
	if aside || !c.fromChat && !wanted && !c.chat.inUse() {
		return
	}
	if wanted && c.chat.snapshot().Path == "" {
		if err := c.chat.reveal(ctx); err != nil {
			c.show(protocol.MessageTypeWarning, err.Error())
			return
		}
	}
	c.copy = &c.chat.output
	if line := in.Line + strings.Join(in.Words, " "); !c.fromChat {
		if in.Name != "" {
			line = "/" + in.Name + " " + line
		}
		c.copy.paragraph(draftHeading + "\n\n" + strings.TrimSpace(line))
	}
	c.copy.paragraph("## stoker")
}

// end closes the stream. Plain clients drop a command's result, and after an early answer its error too.
func (c *call) end(out result, err error, answered bool) {
	outcome := "done"
	if errors.Is(err, context.Canceled) {
		outcome = "cancelled"
	} else if err != nil {
		outcome = "failed: " + err.Error()
	}
	if c.copy != nil {
		if c.copy.paragraph(""); err != nil {
			c.copy.paragraph("(" + outcome + ")")
		}
	}
	switch {
	case !c.plain(), err != nil && !answered:
	case err != nil:
		c.show(protocol.MessageTypeError, "stoker "+outcome)
	case c.copy != nil && c.chat.snapshot().Path != "":
	case out.Text != "" || answered:
		c.show(protocol.MessageTypeInfo, cmp.Or(strings.TrimSpace(out.Text), "stoker is done."))
	}
	c.stream.moveTo(nil, ui.OneLine(outcome, 120))
	c.marks.touch("")
}

// Emit sends an event on the call's stream, unless it is the session's business.
func (c *call) Emit(e ui.Event) {
	c.start()
	switch e := e.(type) {
	case ui.Status, ui.Diagnostics:
		c.tell(e)
		return
	case ui.Changed:
		c.marks.touch("")
	case ui.Notice:
		if c.plain() && !c.fromChat {
			c.showNotice(e)
		}
	}
	if c.stream.emit(e); c.copy != nil {
		c.copy.emit(e)
	}
}

// Attended is true: an editor has a user.
func (c *call) Attended() bool { return true }

func (c *client) showNotice(n ui.Notice) {
	levels := map[ui.Level]protocol.MessageType{ui.Error: protocol.MessageTypeError, ui.Warning: protocol.MessageTypeWarning}
	c.show(cmp.Or(levels[n.Level], protocol.MessageTypeInfo), n.Text)
}

// plainJSON encodes a command's data by the rules that its author knows, which are encoding/json's.
func plainJSON(data any) protocol.LSPAny {
	encoded, err := json.Marshal(data)
	if err != nil {
		panic(err)
	}
	return encoded
}
