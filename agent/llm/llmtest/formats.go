package llmtest

import "fmt"

// Signature is what the server signs reasoning with.
const Signature = "scripted-signature"

type chat struct{}

func chunk(delta object, finish any) object {
	return object{
		"id": "scripted", "object": "chat.completion.chunk", "created": 1, "model": "scripted",
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
	}
}

func (chat) begin(r Reply) []object {
	if r.Thinking == "" {
		return nil
	}
	return []object{chunk(object{"reasoning_content": r.Thinking}, nil)}
}

func (chat) text(piece string) object { return chunk(object{"content": piece}, nil) }

func (chat) calls(r Reply) (events []object) {
	for i, c := range r.Calls {
		call := object{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Args}}
		events = append(events, chunk(object{"tool_calls": []object{call}}, nil))
	}
	return events
}

func (chat) end(r Reply) []object {
	finish, u := "stop", r.Usage
	if r.Truncated {
		finish = "length"
	} else if len(r.Calls) > 0 {
		finish = "tool_calls"
	}
	usage := object{
		"prompt_tokens": u.Input + u.CacheRead + u.CacheWrite, "completion_tokens": u.Output,
		"prompt_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
	}
	if u.Cost != 0 {
		usage["cost"] = u.Cost
	}
	return []object{chunk(object{}, finish), {"choices": []object{}, "usage": usage}}
}

type responses struct{}

func itemDone(index int, item object) object {
	return object{"type": "response.output_item.done", "output_index": index, "item": item}
}

func (responses) begin(r Reply) []object {
	if r.Thinking == "" {
		return nil
	}
	return []object{
		{"type": "response.reasoning_summary_text.delta", "output_index": 0, "delta": r.Thinking},
		itemDone(0, object{
			"type": "reasoning", "id": "rs_1", "encrypted_content": Signature,
			"summary": []object{{"type": "summary_text", "text": r.Thinking}},
		}),
	}
}

func (responses) text(piece string) object {
	return object{"type": "response.output_text.delta", "output_index": 1, "delta": piece}
}

func (responses) calls(r Reply) []object {
	events := []object{itemDone(1, object{"type": "message", "id": "msg_1", "content": []object{{"type": "output_text", "text": r.Text}}})}
	for i, c := range r.Calls {
		events = append(events, itemDone(2+i, object{
			"type": "function_call", "id": fmt.Sprint("fc_", i), "call_id": c.ID, "name": c.Name, "arguments": c.Args,
		}))
	}
	return events
}

func (responses) end(r Reply) []object {
	u := r.Usage
	response := object{"status": "completed", "usage": object{
		"input_tokens": u.Input + u.CacheRead + u.CacheWrite, "output_tokens": u.Output,
		"input_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
	}}
	if r.Truncated {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	return []object{{"type": fmt.Sprint("response.", response["status"]), "response": response}}
}

type messages struct{}

func blockStart(index int, block object) object {
	return object{"type": "content_block_start", "index": index, "content_block": block}
}

func blockDelta(index int, delta object) object {
	return object{"type": "content_block_delta", "index": index, "delta": delta}
}

func (messages) begin(r Reply) []object {
	events := []object{{"type": "message_start", "message": object{"usage": object{
		"input_tokens": r.Usage.Input, "cache_read_input_tokens": r.Usage.CacheRead, "cache_creation_input_tokens": r.Usage.CacheWrite,
	}}}}
	if r.Thinking != "" {
		events = append(events, blockStart(0, object{"type": "thinking"}),
			blockDelta(0, object{"type": "thinking_delta", "thinking": r.Thinking}),
			blockDelta(0, object{"type": "signature_delta", "signature": Signature}))
	}
	return append(events, blockStart(1, object{"type": "text"}))
}

func (messages) text(piece string) object {
	return blockDelta(1, object{"type": "text_delta", "text": piece})
}

func (messages) calls(r Reply) (events []object) {
	for i, c := range r.Calls {
		events = append(events, blockStart(2+i, object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": object{}}),
			blockDelta(2+i, object{"type": "input_json_delta", "partial_json": c.Args}))
	}
	return events
}

func (messages) end(r Reply) []object {
	stop := "end_turn"
	if r.Truncated {
		stop = "max_tokens"
	} else if len(r.Calls) > 0 {
		stop = "tool_use"
	}
	return []object{
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": r.Usage.Output}},
		{"type": "message_stop"},
	}
}
