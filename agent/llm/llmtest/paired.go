package llmtest

import (
	"fmt"
	"slices"

	"stoker/agent/llm"
)

// Paired returns an error unless each call of a history has exactly one result, before any other message.
func Paired(messages []llm.Message) error {
	var open []llm.Call
	for i, m := range append(slices.Clip(messages), llm.Message{Role: llm.User}) {
		at := slices.IndexFunc(open, func(call llm.Call) bool { return call.ID == m.CallID })
		switch {
		case m.Role == llm.Result && at < 0:
			return fmt.Errorf("message %d is a result without a call", i)
		case m.Role == llm.Result:
			open = slices.Delete(open, at, at+1)
		case len(open) > 0:
			return fmt.Errorf("call %s has no result before message %d", open[0].ID, i)
		default:
			open = slices.Clone(m.Calls)
		}
	}
	return nil
}
