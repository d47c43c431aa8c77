package wire

import (
	"crypto/rand"
	"strings"

	"stoker/agent/llm"
)

// maxCalls bounds the calls, blocks or items of one reply.
const maxCalls = 4096

// A draft is a reply as far as it has arrived, in any format.
type draft struct {
	onDelta  func(llm.Delta)
	text     strings.Builder
	thinking strings.Builder
	calls    []*draftCall
	kept     opaque
	usage    llm.Usage
	size     int

	complete  bool // the model has finished; the usage may yet follow
	closed    bool // nothing follows
	doneEnds  bool // [DONE] alone completes the reply
	truncated bool
	refusal   string // why the provider stopped the reply
	maker     string
}

type draftCall struct {
	llm.Call
	index int
	args  strings.Builder
	done  bool
}

func newDraft(req Request, format string, onDelta func(llm.Delta)) draft {
	return draft{onDelta: onDelta, maker: req.Maker, kept: opaque{Format: format}, usage: llm.Usage{Unpriced: true}}
}

func (d *draft) state() *draft { return d }

func (d *draft) addText(text string) {
	if text != "" {
		d.size += len(text)
		d.text.WriteString(text)
		d.onDelta(llm.Delta{Text: text})
	}
}

func (d *draft) addThinking(text string) {
	if text != "" {
		d.size += len(text)
		d.thinking.WriteString(text)
		d.onDelta(llm.Delta{Thinking: text})
	}
}

func (d *draft) addCall(index int, id, name string) *draftCall {
	d.size += maxReply / maxCalls
	call := &draftCall{Call: llm.Call{ID: id, Name: name}, index: index}
	d.calls = append(d.calls, call)
	return call
}

func (d *draft) addArgs(call *draftCall, text string) {
	d.size += len(text)
	call.args.WriteString(text)
}

func (d *draft) reply() (llm.Reply, error) {
	if d.refusal != "" {
		return llm.Reply{}, &Error{Kind: Refused, Message: "the provider stopped the reply: " + d.refusal}
	}
	m := llm.Message{Role: llm.Assistant, Text: d.text.String(), Thinking: d.thinking.String(), Maker: d.maker}
	taken := map[string]bool{"": true}
	for _, call := range d.calls {
		if call.Args = call.args.String(); strings.TrimSpace(call.Args) == "" {
			if call.Name == "" {
				continue
			}
			call.Args = "{}"
		}
		if taken[call.ID] {
			call.ID = NewCallID()
		}
		taken[call.ID] = true
		m.Calls = append(m.Calls, call.Call)
	}
	var err error
	if len(d.kept.Parts) > 0 {
		m.Opaque, err = marshal(d.kept)
	}
	return llm.Reply{Message: m, Usage: d.usage, Truncated: d.truncated}, err
}

// NewCallID names a call that came without an id, in a way that every provider accepts.
func NewCallID() string { return rand.Text()[:9] }
