package providers

import (
	_ "embed"
	"fmt"
	"strings"

	"stoker/agent/llm"
)

//go:embed prompted.md
var promptedTools string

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
	req.Messages, req.Tools = messages, nil
	return req
}
