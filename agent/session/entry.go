// Package session is the conversation log: an append-only tree of entries in
// one JSONL file. What the model sees is a pure function of the path to the last entry.
package session

import (
	"encoding/json"

	"stoker/agent/llm"
)

// An Entry is one line of a log.
type Entry struct {
	ID     int    `json:"id"`     // counts from 1
	Parent int    `json:"parent"` // 0 starts a conversation
	Time   int64  `json:"time"`   // Unix milliseconds
	Kind   string `json:"kind"`   // one of the kinds below, or a feature's own

	Message  *llm.Message `json:"message,omitempty"`
	Usage    *llm.Usage   `json:"usage,omitempty"`
	Shown    string       `json:"shown,omitempty"`    // a prompt as it was typed, or a call's one-line summary
	Attached []string     `json:"attached,omitempty"` // names of what went with a prompt
	Seen     []Sight      `json:"seen,omitempty"`
	Cut      *Cut         `json:"cut,omitempty"`

	Data json.RawMessage `json:"data,omitempty"` // a feature's state

	// Stored takes the place of Message on the disk, where that holds a secret file's text.
	Stored *llm.Message `json:"-"`
}

// The kinds of entry that the log itself knows.
const (
	KindMessage = "message"
	KindUsage   = "usage" // a model call outside the conversation
	KindJump    = "jump"  // goes on from its parent; with parent 0, a clear
	KindMark    = "mark"  // Shown is its name
	KindCut     = "compaction"
)

// IsPrompt reports whether the user typed this entry.
func (e *Entry) IsPrompt() bool {
	return e.Message != nil && e.Message.Role == llm.User && e.Shown != ""
}

// A Sight says that a message showed the model the lines [From, To) of a file, counted from 0.
type Sight struct {
	Path string `json:"path"`
	Hash string `json:"hash"` // of the whole text
	From int    `json:"from"`
	To   int    `json:"to"`
}

// A Cut makes the context smaller. Its numbers are entry IDs.
type Cut struct {
	Head  []llm.Message `json:"head,omitempty"`  // stands in for the messages that go
	Keep  int           `json:"keep,omitempty"`  // messages before this one go
	Trim  int           `json:"trim,omitempty"`  // results before this one lose their text
	Limit int           `json:"limit,omitempty"` // the other results, and the calls' arguments, shrink to this many bytes
}

// Estimate guesses a message's tokens, for when no provider has counted them.
func Estimate(m llm.Message) int {
	const bytesPerToken, framing, image = 4, 80, 1500
	size := framing + len(m.Text) + len(m.Thinking)
	for _, call := range m.Calls {
		size += framing + len(call.Args)
	}
	return size/bytesPerToken + image*len(m.Images)
}
