package llmtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"stoker/agent/llm"
)

// A Request is what the server was sent, the same in every wire format.
type Request struct {
	Arrived  time.Time // before its body was read
	Path     string
	Header   http.Header
	Body     []byte
	Model    string
	System   string
	Messages []llm.Message // an image has no data
	Tools    []string      // their names
}

// Last returns the last message.
func (r Request) Last() llm.Message {
	if len(r.Messages) == 0 {
		return llm.Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// A node is a message, an item, a block or a tool of any format.
type node struct {
	Type, Role, Text, ID, Name, Arguments string
	Content, Output                       content
	Input                                 json.RawMessage
	Function                              *node
	ToolCalls                             []node `json:"tool_calls"`
	ToolCallID                            string `json:"tool_call_id"`
	ToolUseID                             string `json:"tool_use_id"`
	CallID                                string `json:"call_id"`
}

type content []node

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]node)(c))
}

func (c content) message(role llm.Role, callID string) llm.Message {
	m := llm.Message{Role: role, CallID: callID}
	for _, part := range c {
		m.Text += part.Text
		if strings.Contains(part.Type, "image") {
			m.Images = append(m.Images, llm.Image{})
		} else if part.Type == "tool_use" {
			m.Calls = append(m.Calls, llm.Call{ID: part.ID, Name: part.Name, Args: string(part.Input)})
		}
	}
	return m
}

func decode(r *http.Request, body []byte) Request {
	var sent struct {
		Model, Instructions    string
		System                 content
		Messages, Input, Tools []node
	}
	_ = json.Unmarshal(body, &sent) // a test of a bad body reads Body
	req := Request{Path: r.URL.Path, Header: r.Header, Body: body, Model: sent.Model}
	req.System = sent.Instructions + sent.System.message("", "").Text
	for _, tool := range sent.Tools {
		req.Tools = append(req.Tools, cmp.Or(tool.Function, &tool).Name)
	}
	for _, n := range append(sent.Messages, sent.Input...) {
		req.add(n)
	}
	return req
}

func (r *Request) add(n node) {
	switch n.Type {
	case "reasoning":
		return
	case "function_call":
		if r.Last().Role != llm.Assistant {
			r.Messages = append(r.Messages, llm.Message{Role: llm.Assistant})
		}
		last := &r.Messages[len(r.Messages)-1]
		last.Calls = append(last.Calls, llm.Call{ID: n.CallID, Name: n.Name, Args: n.Arguments})
		return
	case "function_call_output":
		r.Messages = append(r.Messages, n.Output.message(llm.Result, n.CallID))
		return
	}
	results := 0
	for _, part := range n.Content {
		if part.Type == "tool_result" {
			results++
			r.Messages = append(r.Messages, part.Content.message(llm.Result, part.ToolUseID))
		}
	}
	m := n.Content.message(llm.Role(n.Role), n.ToolCallID)
	for _, call := range n.ToolCalls {
		m.Calls = append(m.Calls, llm.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	if n.Role == "system" {
		r.System += m.Text
	} else if results == 0 || results < len(n.Content) {
		r.Messages = append(r.Messages, m)
	}
}
