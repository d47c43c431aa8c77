package session

import (
	"slices"

	"stoker/agent/llm"
	"stoker/agent/proc"
)

// A Context is what the model sees at one point of a log.
type Context struct {
	Messages []llm.Message
	// Entries holds each message's entry. One that the log made up has the ID 0.
	Entries  []*Entry
	Estimate int // tokens, by size
	Counted  int // tokens of the last request and reply by the provider's count, plus the estimate since; or 0

	pending []llm.Call // of the last reply, still without a result
}

const (
	lostResult    = "TOOL_ERROR: stoker stopped before this call's result was stored. It may or may not have run; check before you repeat it."
	droppedResult = "[old output dropped to save space]"
)

func interrupted(call llm.Call) *llm.Message {
	return &llm.Message{Role: llm.Result, CallID: call.ID, Text: lostResult, Failed: true}
}

// follow moves the context past one entry. Whatever a damaged log has lost, each call keeps exactly one result.
func (c *Context) follow(e *Entry) {
	switch m := e.Message; {
	case e.Cut != nil:
		*c = c.After(*e.Cut)
	case m == nil:
	case m.Role == llm.Result:
		if i := slices.IndexFunc(c.pending, func(call llm.Call) bool { return call.ID == m.CallID }); i >= 0 {
			c.pending = slices.Delete(slices.Clone(c.pending), i, i+1)
			c.add(e, *m)
		}
	default:
		c.closeCalls()
		c.add(e, *m)
		c.pending = m.Calls
		if e.Usage != nil {
			c.Counted = e.Usage.Tokens()
		}
	}
}

func (c *Context) closeCalls() {
	for _, call := range c.pending {
		c.add(&Entry{}, *interrupted(call))
	}
	c.pending = nil
}

func (c *Context) add(e *Entry, m llm.Message) {
	c.Messages, c.Entries = append(c.Messages, m), append(c.Entries, e)
	tokens := Estimate(m)
	if c.Estimate += tokens; c.Counted > 0 {
		c.Counted += tokens
	}
}

// After returns the context as a cut would leave it.
func (c Context) After(cut Cut) Context {
	c.Messages, c.Entries = slices.Clip(c.Messages), slices.Clip(c.Entries)
	c.closeCalls()
	var next Context
	for _, m := range cut.Head {
		next.add(&Entry{}, m)
	}
	start := slices.IndexFunc(c.Entries, func(e *Entry) bool { return e.ID >= cut.Keep && (e.ID == 0 || e.Message.Role != llm.Result) })
	for i := start; i >= 0 && i < len(c.Messages); i++ {
		e, m := c.Entries[i], c.Messages[i]
		if smaller := cut.shrink(e.ID, m); Estimate(smaller) < Estimate(m) {
			blind := *e
			blind.Seen = nil
			e, m = &blind, smaller
		}
		next.add(e, m)
	}
	return next
}

func (cut Cut) shrink(id int, m llm.Message) llm.Message {
	switch {
	case m.Role == llm.Result && id < cut.Trim:
		m.Text, m.Images = droppedResult, nil
	case m.Role == llm.Result && cut.Limit > 0:
		m.Text, m.Images = proc.Shorten(m.Text, cut.Limit), nil
	case cut.Limit > 0:
		m.Calls = slices.Clone(m.Calls)
		for i, call := range m.Calls {
			if len(call.Args) > cut.Limit {
				m.Calls[i].Args = `{"note":"long arguments dropped to save space"}`
			}
		}
	}
	return m
}
