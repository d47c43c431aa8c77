package providers

import (
	_ "embed"
	"fmt"
	"strings"

	"stoker/agent/llm"
)

//go:embed prompted.md
var promptedTools string

// promptedTemperature keeps a small model to the format. At Ollama's default of 1 it drifts into prose, and invents results.
const promptedTemperature = 0.2

// reminder follows each message, as a small model forgets the system prompt once it has read a result.
const reminder = "Reply with one <tool_call>, or in words if the work is done."

// prompted puts a request's tools, calls and results into its text, for a model whose chat template
// has no place for them. llama-server would drop them without a word. textCalls reads the reply.
func prompted(req llm.Request) llm.Request {
	if len(req.Tools) > 0 {
		var system strings.Builder
		fmt.Fprintf(&system, "%s\n\nYou have these tools:\n<tools>\n", req.System)
		for _, tool := range req.Tools {
			fmt.Fprintf(&system, "{\"name\": %q, \"description\": %q, \"parameters\": %s}\n", tool.Name, tool.Description, tool.Schema)
		}
		req.System = system.String() + "</tools>\n\n" + strings.TrimSpace(promptedTools)
	}
	messages := make([]llm.Message, 0, len(req.Messages))
	for _, m := range req.Messages {
		for _, call := range m.Calls {
			m.Text = strings.TrimSpace(fmt.Sprintf("%s\n<tool_call>[{\"name\": %q, \"arguments\": %s}]</tool_call>", m.Text, call.Name, call.Args))
		}
		if m.Calls, m.Opaque = nil, nil; m.Role == llm.Result {
			m.Role, m.Text = llm.User, "<tool_result>\n"+m.Text+"\n</tool_result>"
		}
		// Such templates often insist that the roles alternate.
		if last := len(messages) - 1; last >= 0 && messages[last].Role == m.Role && m.Images == nil {
			messages[last].Text += "\n\n" + m.Text
		} else {
			messages = append(messages, m)
		}
	}
	for i, m := range messages {
		if m.Role == llm.User && len(req.Tools) > 0 {
			messages[i].Text += "\n\n" + reminder
		}
	}
	req.Messages, req.Tools = messages, nil
	return req
}

// strayCall returns a complaint about a call that stands in prose or cannot be read, and so does not run.
// A model that has just had that complaint is left to end its turn.
func strayCall(req llm.Request, reply llm.Reply) string {
	const complaint = "a <tool_call> must be the whole reply, and hold valid JSON that names one of the tools"
	told := len(req.Messages) > 0 && strings.Contains(req.Messages[len(req.Messages)-1].Text, complaint)
	if told || reply.Truncated || !strings.Contains(reply.Message.Text, "<tool_call>") {
		return ""
	}
	return complaint
}
