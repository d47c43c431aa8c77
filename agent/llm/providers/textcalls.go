package providers

import (
	"encoding/json"
	"slices"
	"strings"

	"stoker/agent/llm"
	"stoker/agent/llm/wire"
)

// textCalls recovers the call of a local model whose whole reply is that call as JSON. It holds the
// text back while the reply may still be one. JSON with any prose around it stays text.
type textCalls struct {
	tools    []llm.Tool
	several  bool // the prompt asked for calls in a list, so one may have several
	onDelta  func(llm.Delta)
	held     strings.Builder
	released bool
}

// wrappers lists what models put around a call, each opening with its closing.
func wrappers() [][2]string {
	return [][2]string{{"```json", "```"}, {"```", "```"}, {"<tool_call>", "</tool_call>"}, {"<tools>", "</tools>"}, {"[TOOL_CALLS]", ""}, {"<|python_tag|>", ""}, {"", ""}}
}

func (t *textCalls) watch(d llm.Delta) {
	const decided = 64 // bytes, after which the opening has been seen
	if d.Text == "" || t.released {
		t.onDelta(d)
		return
	}
	before := t.held.Len()
	if t.held.WriteString(d.Text); before < decided && !mayBeCall(t.held.String()) {
		t.release()
	}
}

func (t *textCalls) release() {
	if !t.released && t.held.Len() > 0 {
		t.onDelta(llm.Delta{Text: t.held.String()})
	}
	t.released = true
}

func mayBeCall(text string) bool {
	text = strings.Join(strings.Fields(text), "")
	for _, w := range wrappers() {
		for _, start := range []string{w[0] + `{"`, w[0] + `[{"`} {
			if strings.HasPrefix(start, text) || strings.HasPrefix(text, start) {
				return true
			}
		}
	}
	return false
}

// settle turns the held text into the reply's call, or passes it on.
func (t *textCalls) settle(reply *llm.Reply) {
	if m := &reply.Message; !t.released && !reply.Truncated && len(m.Calls) == 0 {
		if calls := parseCalls(m.Text, t.tools); len(calls) == 1 || len(calls) > 1 && t.several {
			m.Text, m.Calls, m.Opaque = "", calls, nil
			return
		}
	}
	t.release()
}

type textCall struct {
	Type       string          `json:"type"`
	ID         string          `json:"id"`
	Name       string          `json:"name"`
	Arguments  json.RawMessage `json:"arguments"`
	Parameters json.RawMessage `json:"parameters"`
	Function   *textCall       `json:"function"`
}

// parseCalls returns the calls that text consists of, or none if it has anything else.
func parseCalls(text string, tools []llm.Tool) []llm.Call {
	text = strings.TrimSpace(text)
	for _, w := range wrappers() {
		if inner, found := strings.CutPrefix(text, w[0]); found {
			text = strings.TrimSpace(strings.TrimSuffix(inner, w[1]))
			break
		}
	}
	if !strings.HasPrefix(text, "[") {
		text = "[" + text + "]"
	}
	var written []textCall
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields() // a tool's definition, with its description, is no call
	if decoder.Decode(&written) != nil || int(decoder.InputOffset()) != len(text) {
		return nil
	}
	var calls []llm.Call
	for _, call := range written {
		if call.Function != nil {
			call = *call.Function
		}
		raw := call.Arguments
		if raw == nil {
			raw = call.Parameters
		}
		args := string(raw)
		_ = json.Unmarshal(raw, &args) // the arguments may come as a string of JSON
		offered := slices.ContainsFunc(tools, func(tool llm.Tool) bool { return tool.Name == call.Name })
		if !offered || !strings.HasPrefix(args, "{") || !json.Valid([]byte(args)) {
			return nil
		}
		calls = append(calls, llm.Call{ID: wire.NewCallID(), Name: call.Name, Args: args})
	}
	return calls
}
