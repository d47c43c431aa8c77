package wire

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"
	openai "github.com/sashabaranov/go-openai"

	"stoker/agent/llm"
)

// Chat is the Chat Completions format.
func Chat(ctx context.Context, to Endpoint, req Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	// go-openai's types have no room for signatures and cache marks, so the messages go in as a patch.
	envelope := openai.ChatCompletionRequest{Model: req.Model}
	patch := object{"messages": chatMessages(req)}
	if len(req.Tools) > 0 {
		patch["tools"] = chatTools(req.Tools)
	}
	if req.Temperature > 0 {
		patch["temperature"] = req.Temperature // go-openai would refuse it for any model named like one of OpenAI's
	}
	if !req.UsageUnasked {
		envelope.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	if req.CacheKey && req.Session != "" {
		patch["prompt_cache_key"] = req.Session
	}
	setEffort(req, patch)

	x := newExchange(ctx, to, patch)
	defer x.close()
	stream, err := x.openAI().CreateChatCompletionStream(x.ctx, envelope)
	if err != nil {
		return llm.Reply{}, err
	}
	return x.decode(stream.RecvRaw, newChatDecoder(req, onDelta))
}

func setEffort(req Request, patch object) {
	on := req.Effort != EffortOff
	switch {
	case req.Effort == "":
		return
	case req.EffortStyle == EffortObject:
		patch["reasoning"] = object{"effort": req.Effort}
		return
	case req.EffortStyle == EffortSwitch && on:
		patch["thinking"] = object{"type": "enabled"}
	case req.EffortStyle == EffortSwitch:
		patch["thinking"] = object{"type": "disabled"}
	case req.EffortStyle == EffortTemplate:
		patch["chat_template_kwargs"] = object{"enable_thinking": on}
	}
	if on || req.EffortStyle == EffortField {
		patch["reasoning_effort"] = req.Effort
	}
}

type chatTool struct {
	Type     openai.ToolType `json:"type"`
	Function function        `json:"function"`
}

type function struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Parameters  jsontext.Value `json:"parameters"`
}

func chatTools(tools []llm.Tool) []chatTool {
	out := make([]chatTool, len(tools))
	for i, tool := range tools {
		out[i] = chatTool{openai.ToolTypeFunction, function{tool.Name, tool.Description, schema(tool)}}
	}
	return out
}

type chatMessage struct {
	Role             string           `json:"role"`
	Content          any              `json:"content"` // a string or []chatPart
	ReasoningContent *string          `json:"reasoning_content,omitzero"`
	Reasoning        *string          `json:"reasoning,omitzero"`
	ReasoningText    string           `json:"reasoning_text,omitzero"`
	ReasoningOpaque  string           `json:"reasoning_opaque,omitzero"`
	ReasoningDetails []jsontext.Value `json:"reasoning_details,omitzero"`
	ToolCalls        []chatCall       `json:"tool_calls,omitzero"`
	ToolCallID       string           `json:"tool_call_id,omitzero"`
}

type chatPart struct {
	Type     string                      `json:"type"`
	Text     string                      `json:"text,omitzero"`
	ImageURL *openai.ChatMessageImageURL `json:"image_url,omitzero"`
	Cache    *cacheMark                  `json:"cache_control,omitzero"`
}

type chatCall struct {
	ID           string              `json:"id"`
	Type         openai.ToolType     `json:"type"`
	Function     openai.FunctionCall `json:"function"`
	ExtraContent jsontext.Value      `json:"extra_content,omitzero"`
}

// unsigned is what Google documents for a call that another model made.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func chatMessages(req Request) []chatMessage {
	out := make([]chatMessage, 0, len(req.Messages)+1)
	add := func(role, text string, images []llm.Image, callID string) {
		if role == "user" && req.Alternates && len(out) > 0 && out[len(out)-1].Role == "tool" {
			out = append(out, chatMessage{Role: "assistant", Content: "Done."})
		}
		out = append(out, chatMessage{Role: role, Content: chatContent(text, images, req.CacheMarks), ToolCallID: callID})
	}
	if req.System != "" {
		add("system", req.System, nil, "")
	}
	// A result can hold only text, so its images follow the last result of the step.
	var images []llm.Image
	history := req.history()
	for i, m := range history {
		switch m.Role {
		case llm.Assistant:
			out = append(out, chatAssistant(req, m))
		case llm.Result:
			add("tool", cmp.Or(m.Text, "(the image follows)"), nil, m.CallID)
			images = append(images, m.Images...)
			if len(images) > 0 && (i+1 == len(history) || history[i+1].Role != llm.Result) {
				add("user", "The images from the results above:", images, "")
				images = nil
			}
		default:
			add("user", m.Text, m.Images, "")
		}
	}
	if req.CacheMarks && len(out) > 0 {
		for _, i := range append(cachePoints(len(out), func(i int) bool { return out[i].Role == "assistant" }), 0) {
			if parts, ok := out[i].Content.([]chatPart); ok {
				parts[len(parts)-1].Cache = ephemeral()
			}
		}
	}
	return out
}

func chatContent(text string, images []llm.Image, asParts bool) any {
	if len(images) == 0 && !asParts {
		return text
	}
	var parts []chatPart
	if text != "" || len(images) == 0 {
		parts = append(parts, chatPart{Type: "text", Text: text})
	}
	for _, image := range images {
		parts = append(parts, chatPart{Type: "image_url", ImageURL: &openai.ChatMessageImageURL{URL: dataURL(image)}})
	}
	return parts
}

func chatAssistant(req Request, m llm.Message) chatMessage {
	out := chatMessage{Role: "assistant", Content: m.Text}
	if m.Text == "" && req.CacheMarks {
		out.Content = nil // Claude refuses an empty text block
	}
	var kept opaque
	if len(m.Opaque) > 0 && unmarshal(m.Opaque, &kept) == nil && kept.Format == "chat" {
		for _, p := range kept.Parts {
			if p.Raw != nil {
				out.ReasoningDetails = append(out.ReasoningDetails, p.Raw)
			} else {
				out.ReasoningText, out.ReasoningOpaque = m.Thinking, p.ID
			}
		}
	}
	if m.Thinking != "" || req.NeedsReasoning {
		switch req.ReasoningField {
		case "reasoning_content":
			out.ReasoningContent = &m.Thinking
		case "reasoning":
			out.Reasoning = &m.Thinking
		}
	}
	for i, call := range m.Calls {
		extra := jsontext.Value(call.Opaque)
		if extra == nil && i == 0 && req.SignedCalls {
			extra = jsontext.Value(unsigned)
		}
		out.ToolCalls = append(out.ToolCalls,
			chatCall{call.ID, openai.ToolTypeFunction, openai.FunctionCall{Name: call.Name, Arguments: call.Args}, extra})
	}
	return out
}
