package wire

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	openai "github.com/sashabaranov/go-openai"

	"stoker/agent/llm"
)

// Responses is OpenAI's Responses format. The server stores nothing, so reasoning goes back encrypted.
func Responses(ctx context.Context, to Endpoint, req Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	envelope := openai.CreateResponseRequest{Model: req.Model, Store: new(false)}
	if req.Reasons || req.Effort != "" {
		envelope.Reasoning = &openai.ResponseReasoning{Effort: req.Effort}
		if req.Effort != EffortOff {
			envelope.Reasoning.Summary, envelope.Include = "auto", []openai.ResponseInclude{"reasoning.encrypted_content"}
		}
	}
	if req.CacheKey {
		envelope.PromptCacheKey = req.Session
	}
	// The long members go in as a patch, which spares go-openai's three passes over them.
	patch := object{"input": responsesInput(req)}
	if req.System != "" {
		patch["instructions"] = req.System
	}
	if len(req.Tools) > 0 {
		patch["tools"] = responsesTools(req.Tools)
	}

	x := newExchange(ctx, to, patch)
	defer x.close()
	stream, err := x.openAI().CreateResponseStream(x.ctx, envelope)
	if err != nil {
		return llm.Reply{}, err
	}
	return x.decode(stream.RecvRaw, &responsesDecoder{draft: newDraft(req, "responses", onDelta)})
}

type responsesTool struct {
	Type        string         `json:"type"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Parameters  jsontext.Value `json:"parameters"`
	Strict      bool           `json:"strict"` // left out, it would make every argument compulsory
}

func responsesTools(tools []llm.Tool) []responsesTool {
	out := make([]responsesTool, len(tools))
	for i, tool := range tools {
		out[i] = responsesTool{Type: "function", Name: tool.Name, Description: tool.Description, Parameters: schema(tool)}
	}
	return out
}

// An item is one piece of a conversation, as sent and as received.
type item struct {
	Type      string        `json:"type"`
	ID        string        `json:"id,omitzero"`
	Role      string        `json:"role,omitzero"`
	Status    string        `json:"status,omitzero"`
	Phase     string        `json:"phase,omitzero"`
	Content   []itemContent `json:"content,omitzero"`
	Summary   []itemContent `json:"summary,omitzero"`
	Encrypted string        `json:"encrypted_content,omitzero"`
	CallID    string        `json:"call_id,omitzero"`
	Name      string        `json:"name,omitzero"`
	Arguments loose         `json:"arguments,omitzero"`
	Output    any           `json:"output,omitzero"`
}

type itemContent struct {
	Type        string `json:"type"`
	Text        string `json:"text,omitzero"`
	Refusal     string `json:"refusal,omitzero"`
	ImageURL    string `json:"image_url,omitzero"`
	Annotations []any  `json:"annotations,omitzero"`
}

func inputContent(m llm.Message) []itemContent {
	var content []itemContent
	if m.Text != "" {
		content = append(content, itemContent{Type: "input_text", Text: m.Text})
	}
	for _, image := range m.Images {
		content = append(content, itemContent{Type: "input_image", ImageURL: dataURL(image)})
	}
	return content
}

func responsesInput(req Request) []any {
	var input []any
	for _, m := range req.history() {
		switch m.Role {
		case llm.Assistant:
			for _, p := range layout(m, "responses") {
				switch {
				case p.Raw != nil:
					input = append(input, p.Raw)
				case p.Call:
					input = append(input, item{Type: "function_call", ID: p.ID, CallID: p.call.ID, Name: p.call.Name, Arguments: loose(p.call.Args)})
				default:
					content := []itemContent{{Type: "output_text", Text: p.text, Annotations: []any{}}}
					input = append(input, item{Type: "message", ID: p.ID, Role: "assistant", Status: "completed", Phase: p.Phase, Content: content})
				}
			}
		case llm.Result:
			result := item{Type: "function_call_output", CallID: m.CallID, Output: m.Text}
			if len(m.Images) > 0 {
				result.Output = inputContent(m)
			}
			input = append(input, result)
		default:
			input = append(input, item{Type: "message", Role: "user", Content: inputContent(m)})
		}
	}
	return input
}

type responsesEvent struct {
	response        // of a reply that is not streamed
	Type     string `json:"type"`
	Index    int    `json:"output_index"`
	ItemID   string `json:"item_id"`
	Delta    loose  `json:"delta"`
	// The arguments of a call, whole.
	Arguments loose     `json:"arguments"`
	Item      *item     `json:"item"`
	Response  *response `json:"response"`
}

type response struct {
	Status     string         `json:"status"`
	Error      jsontext.Value `json:"error"`
	Output     []item         `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage *struct {
		Input   int            `json:"input_tokens"`
		Output  int            `json:"output_tokens"`
		Details cacheDetails   `json:"input_tokens_details"`
		Cost    jsontext.Value `json:"cost"`
	} `json:"usage"`
}

type responsesDecoder struct {
	draft
	textDone     int // bytes that belong to finished items
	thinkingDone int
	itemIDs      []string // of each call
	unlinked     bool     // some reasoning cannot go back
}

func (d *responsesDecoder) event(data []byte) error {
	var e responsesEvent
	if unmarshal(data, &e) != nil {
		return malformed(data)
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		d.addText(string(e.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.addThinking(string(e.Delta))
	case "response.reasoning_summary_part.added":
		if d.thinking.Len() > 0 {
			d.addThinking("\n\n")
		}
	case "response.output_item.added":
		if e.Item != nil && e.Item.Type == "function_call" {
			d.addArgs(d.newCall(e.Index, *e.Item), string(e.Item.Arguments))
		}
	case "response.function_call_arguments.delta", "response.function_call_arguments.done":
		if call := d.findCall(e.Index, e.ItemID); call != nil {
			if e.Arguments != "" {
				call.args.Reset()
			}
			d.addArgs(call, string(cmp.Or(e.Arguments, e.Delta)))
		}
	case "response.output_item.done":
		if e.Item != nil {
			return d.itemDone(e.Index, *e.Item)
		}
	case "response.completed", "response.incomplete", "response.failed", "response.done":
		if e.Response == nil {
			return malformed(data)
		}
		if e.Type != "response.done" {
			e.Response.Status = e.Type[len("response."):]
		}
		return d.end(e.Response)
	case "error", "response.error":
		return parseError(0, data)
	case "":
		if e.Status != "" || present(e.Error) {
			return d.end(&e.response)
		}
	}
	return nil
}

func (d *responsesDecoder) newCall(index int, it item) *draftCall {
	d.itemIDs = append(d.itemIDs, it.ID)
	return d.addCall(index, it.CallID, it.Name)
}

// findCall prefers the item's id, as some servers send no index, and then the index, as some change the id.
func (d *responsesDecoder) findCall(index int, itemID string) *draftCall {
	if i := slices.Index(d.itemIDs, itemID); i >= 0 && itemID != "" {
		return d.calls[i]
	}
	for _, call := range slices.Backward(d.calls) {
		if call.index == index {
			return call
		}
	}
	return nil
}

func (d *responsesDecoder) itemDone(index int, it item) error {
	d.size += maxReply / maxCalls
	switch it.Type {
	case "message":
		if d.text.Len() == d.textDone {
			for _, c := range it.Content {
				d.addText(c.Text + c.Refusal)
			}
		}
		d.kept.Parts = append(d.kept.Parts, part{Text: d.text.Len() - d.textDone, ID: it.ID, Phase: it.Phase})
		d.textDone = d.text.Len()
	case "function_call":
		i := slices.IndexFunc(d.calls, func(c *draftCall) bool { return !c.done && (c.ID == it.CallID || it.CallID == "") })
		var call *draftCall
		if i >= 0 {
			call = d.calls[i]
		} else if call = d.findCall(index, it.ID); call == nil || call.done {
			call = d.newCall(index, it)
		}
		if call.ID, call.Name, call.done = cmp.Or(it.CallID, call.ID), cmp.Or(it.Name, call.Name), true; it.Arguments != "" {
			call.args.Reset()
			d.addArgs(call, string(it.Arguments))
		}
		d.kept.Parts = append(d.kept.Parts, part{Call: true, ID: it.ID})
	case "reasoning":
		if d.thinking.Len() == d.thinkingDone {
			for _, c := range slices.Concat(it.Summary, it.Content) {
				d.addThinking(c.Text)
			}
		}
		d.thinkingDone = d.thinking.Len()
		if it.Encrypted == "" {
			// Without this item, the ids of those after it would be refused.
			d.unlinked = true
			return nil
		}
		d.size += len(it.Encrypted)
		raw, err := marshal(item{Type: it.Type, ID: it.ID, Summary: append([]itemContent{}, it.Summary...), Encrypted: it.Encrypted})
		d.kept.Parts = append(d.kept.Parts, part{Raw: raw})
		return err
	}
	return nil
}

func (d *responsesDecoder) end(r *response) error {
	if present(r.Error) {
		return parseError(0, r.Error)
	}
	switch {
	case r.Status == "incomplete" && r.Incomplete.Reason == "content_filter":
		d.refusal = r.Incomplete.Reason
	case r.Status == "incomplete":
		d.truncated = true
	case r.Status != "completed" && r.Status != "":
		return &Error{Kind: Refused, Message: "the reply ended as " + excerpt([]byte(r.Status))}
	}
	if len(d.kept.Parts) == 0 {
		for i, it := range r.Output {
			if err := d.itemDone(i, it); err != nil {
				return err
			}
		}
	}
	if u := r.Usage; u != nil {
		d.usage = u.Details.usage(u.Input, u.Output, u.Cost)
	}
	d.complete, d.closed = true, true
	return nil
}

func (d *responsesDecoder) finish() {
	if d.unlinked {
		for i := range d.kept.Parts {
			d.kept.Parts[i].ID = ""
		}
	}
}
