// Package llm holds what stoker says to a model and hears back, in no provider's format.
package llm

import (
	"context"
	"encoding/json"
	"errors"
)

// A Role says who wrote a message.
type Role string

// The roles. The system prompt is a field of the Request.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "tool"
)

// A Message is one item of a conversation. Sessions store it as this JSON.
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"`

	// For Assistant.
	Thinking string          `json:"thinking,omitempty"`
	Calls    []Call          `json:"calls,omitempty"`
	Maker    string          `json:"maker,omitempty"`  // who wrote it; opaque parts go back only to their maker
	Opaque   json.RawMessage `json:"opaque,omitempty"` // signed or encrypted reasoning

	// For Result.
	CallID string `json:"call_id,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// An Image is a picture in a prompt or a tool's result.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// A Call is the model's request to run a tool.
type Call struct {
	ID     string          `json:"id"` // never empty, and unique within its message
	Name   string          `json:"name"`
	Args   string          `json:"args"`             // as the model wrote them, which may not be JSON
	Opaque json.RawMessage `json:"opaque,omitempty"` // a signature for the message's maker
}

// A Tool is what the model is told about one tool.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// A Request is one call to a model.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	Thinking string // a level such as "off" or "high"; empty is the model's default
	Session  string // stable over a conversation, for providers that route their cache by it
}

// A Delta is a piece of a reply as it arrives. One field is set.
type Delta struct {
	Text     string
	Thinking string
	Retry    string // why the reply starts over, and when; the pieces before it are void
}

// A Reply is a model's whole answer to a Request.
type Reply struct {
	Message Message
	Usage   Usage
	// Truncated says that the token limit ended the reply, so its calls must not run.
	Truncated bool
	// Rejected holds the provider's complaint about a call that the model wrote badly.
	Rejected string
}

// Usage counts tokens and money. Input leaves out the tokens in the two cache fields.
type Usage struct {
	Input      int     `json:"input"`
	Output     int     `json:"output"`
	CacheRead  int     `json:"cache_read"`
	CacheWrite int     `json:"cache_write"`
	Cost       float64 `json:"cost"`               // US dollars, of the calls whose price is known
	Unpriced   bool    `json:"unpriced,omitempty"` // some call's price is unknown
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Input: u.Input + v.Input, Output: u.Output + v.Output,
		CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite,
		Cost: u.Cost + v.Cost, Unpriced: u.Unpriced || v.Unpriced,
	}
}

// Tokens is the sum of all four counts; for one call, how much of the window it filled.
func (u Usage) Tokens() int { return u.Input + u.CacheRead + u.CacheWrite + u.Output }

// A Model says which model a Provider talks to.
type Model struct {
	Provider string
	Name     string
	Window   int  // tokens
	NoTools  bool // it cannot call tools
}

func (m Model) String() string { return m.Provider + "/" + m.Name }

// A Provider talks to one model. It is safe for use by several goroutines.
type Provider interface {
	// Model never waits on the network. The window may change once a local server has been asked.
	Model() Model
	// Stream sends the request, retrying what is worth it, and calls onDelta in order on the calling goroutine.
	Stream(ctx context.Context, req Request, onDelta func(Delta)) (Reply, error)
}

// ErrTooLong is wrapped by the error of a request that does not fit the model's window.
var ErrTooLong = errors.New("the conversation does not fit the model's context window")
