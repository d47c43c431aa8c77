package agent

import (
	"cmp"
	"encoding/json"
	"slices"

	"stoker/agent/llm"
	"stoker/agent/session"
)

const notStored = "[the content of a secret file is not stored]"

// store adds a message to the log. Its stored form loses the values of secret files, which a model or a command may repeat.
func (t *Turn) store(e session.Entry) error {
	m, changed := *cmp.Or(e.Stored, e.Message), false
	redact := func(text *string) bool {
		before := *text
		*text = t.Agent.Policy.Redact(before)
		changed = changed || *text != before
		return *text != before
	}
	redact(&m.Text)
	if redact(&m.Thinking) { // the signed form holds the same words
		m.Opaque = nil
	}
	m.Calls = slices.Clone(m.Calls)
	for i := range m.Calls {
		redact(&m.Calls[i].Args)
	}
	if e.Shown = t.Agent.Policy.Redact(e.Shown); changed {
		e.Stored = &m
	}
	return t.Log.Append(e)
}

// withoutSecrets returns the form in which a reply is stored, if its calls write to a secret file.
func (t *Turn) withoutSecrets(m llm.Message) *llm.Message {
	var stored *llm.Message
	for i, call := range m.Calls {
		var args struct {
			Path string `json:"path"`
		}
		if tool, _ := t.Tool(call.Name); tool.Access != Writes || json.Unmarshal([]byte(call.Args), &args) != nil {
			continue
		}
		if args.Path != "" && t.Agent.Policy.Secret(t.Agent.Workspace.Abs(args.Path)) {
			if stored == nil {
				stored, m.Calls = &m, slices.Clone(m.Calls)
			}
			bare, _ := json.Marshal(args) // a string always encodes
			m.Calls[i].Args = string(bare)
		}
	}
	return stored
}
