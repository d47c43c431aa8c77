package wire

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"stoker/agent/llm"
)

// Messages is Anthropic's format.
func Messages(ctx context.Context, to Endpoint, req Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	x := newExchange(ctx, to, messagesBody(req))
	defer x.close()
	post, err := http.NewRequestWithContext(x.ctx, http.MethodPost, to.URL+"/messages", strings.NewReader(`{"stream":true}`))
	if err != nil {
		return llm.Reply{}, err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept", "text/event-stream")
	post.Header.Set("Anthropic-Version", "2023-06-01")
	if to.Key != "" {
		if post.Header.Set("X-Api-Key", to.Key); req.Bearer {
			post.Header.Set("Authorization", "Bearer "+to.Key)
		}
	}
	if _, err := x.Do(post); err != nil { //nolint:bodyclose // the exchange closes it
		return llm.Reply{}, err
	}
	return x.decode(x.events.next, &messagesDecoder{draft: newDraft(req, "messages", onDelta)})
}

// A block is one piece of a message, as sent and as received.
type block struct {
	Type        string         `json:"type,omitzero"`
	Text        string         `json:"text,omitzero"`
	Source      object         `json:"source,omitzero"`
	ID          string         `json:"id,omitzero"`
	Name        string         `json:"name,omitzero"`
	Description string         `json:"description,omitzero"`
	Schema      jsontext.Value `json:"input_schema,omitzero"`
	Input       jsontext.Value `json:"input,omitzero"`
	ToolUseID   string         `json:"tool_use_id,omitzero"`
	Content     any            `json:"content,omitzero"`
	IsError     bool           `json:"is_error,omitzero"`
	Thinking    *string        `json:"thinking,omitzero"`
	Signature   string         `json:"signature,omitzero"`
	Data        string         `json:"data,omitzero"`
	Cache       *cacheMark     `json:"cache_control,omitzero"`
}

type turn struct {
	Role    string `json:"role"`
	Content []any  `json:"content"` // of *block, and of signed thinking as it came
}

func messagesBody(req Request) object {
	turns := messagesTurns(req)
	for _, i := range cachePoints(len(turns), func(i int) bool { return turns[i].Role == "assistant" }) {
		turns[i].Content[len(turns[i].Content)-1].(*block).Cache = ephemeral()
	}
	limit := cmp.Or(req.MaxTokens, 8192)
	body := object{"model": req.Model, "max_tokens": limit, "messages": turns}
	if req.System != "" {
		body["system"] = []block{{Type: "text", Text: req.System, Cache: ephemeral()}}
	}
	if len(req.Tools) > 0 {
		tools := make([]block, len(req.Tools))
		for i, tool := range req.Tools {
			tools[i] = block{Name: tool.Name, Description: tool.Description, Schema: schema(tool)}
		}
		body["tools"] = tools
	}
	switch budget := min(req.Budget, limit*3/4); {
	case req.Effort == EffortOff:
		body["thinking"] = object{"type": "disabled"}
	case req.Budget > 0:
		if budget >= 1024 && !unsignedTurn(turns) {
			body["thinking"] = object{"type": "enabled", "budget_tokens": budget}
		}
	case req.Effort != "":
		body["output_config"] = object{"effort": req.Effort}
		fallthrough
	case req.Adaptive:
		body["thinking"] = object{"type": "adaptive", "display": "summarized"}
	}
	return body
}

// unsignedTurn reports whether the request goes on with calls that began without this model's
// thinking. A budget cannot be switched on in the middle of them.
func unsignedTurn(turns []turn) bool {
	unsigned := false
	for _, t := range slices.Backward(turns) {
		first, plain := t.Content[0].(*block)
		if t.Role == "assistant" {
			unsigned = plain
		} else if first.Type != "tool_result" {
			break
		}
	}
	return unsigned
}

func userBlocks(m llm.Message) []any {
	var blocks []any
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, &block{Type: "text", Text: m.Text})
	}
	for _, image := range m.Images {
		source := object{"type": "base64", "media_type": image.MediaType, "data": base64.StdEncoding.EncodeToString(image.Data)}
		blocks = append(blocks, &block{Type: "image", Source: source})
	}
	return blocks
}

// messagesTurns joins neighbours of one role, as a step's results must share a message.
func messagesTurns(req Request) []turn {
	var turns []turn
	add := func(role string, blocks ...any) {
		if len(turns) == 0 && role == "assistant" {
			turns = append(turns, turn{"user", userBlocks(llm.Message{Text: "(continued)"})})
		}
		if len(turns) == 0 || turns[len(turns)-1].Role != role {
			turns = append(turns, turn{Role: role})
		}
		last := &turns[len(turns)-1]
		last.Content = append(last.Content, blocks...)
	}
	for _, m := range req.history() {
		switch m.Role {
		case llm.Assistant:
			for _, p := range layout(m, "messages") {
				switch {
				case p.Raw != nil:
					add("assistant", p.Raw)
				case p.Call:
					add("assistant", &block{Type: "tool_use", ID: p.call.ID, Name: p.call.Name, Input: jsontext.Value(p.call.Args)})
				default:
					add("assistant", &block{Type: "text", Text: p.text})
				}
			}
		case llm.Result:
			result := &block{Type: "tool_result", ToolUseID: m.CallID, IsError: m.Failed, Content: m.Text}
			if len(m.Images) > 0 {
				result.Content = userBlocks(m)
			}
			add("user", result)
		default:
			add("user", userBlocks(m)...)
		}
	}
	return turns
}
