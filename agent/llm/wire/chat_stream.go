package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"stoker/agent/llm"
)

type chatChunk struct {
	Error   jsontext.Value `json:"error"`
	Object  string         `json:"object"`
	Choices []chatChoice   `json:"choices"`
	Usage   *chatUsage     `json:"usage"`
	Groq    struct {
		Usage *chatUsage     `json:"usage"`
		Error jsontext.Value `json:"error"`
	} `json:"x_groq"`
}

type chatChoice struct {
	Delta   chatDelta      `json:"delta"`
	Message *chatDelta     `json:"message"` // of a reply that is not streamed
	Finish  string         `json:"finish_reason"`
	Usage   *chatUsage     `json:"usage"`
	Error   jsontext.Value `json:"error"`
}

type chatDelta struct {
	Content          jsontext.Value `json:"content"` // a string, or Mistral's parts
	Refusal          string         `json:"refusal"`
	ReasoningContent string         `json:"reasoning_content"`
	Reasoning        loose          `json:"reasoning"`
	ReasoningText    string         `json:"reasoning_text"`
	ReasoningOpaque  string         `json:"reasoning_opaque"`
	ReasoningDetails []object       `json:"reasoning_details"`
	ToolCalls        []callFragment `json:"tool_calls"`
}

type callFragment struct {
	Index    *int  `json:"index"`
	ID       loose `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments loose  `json:"arguments"`
	} `json:"function"`
	ExtraContent jsontext.Value `json:"extra_content"`
}

type chatUsage struct {
	Prompt     int            `json:"prompt_tokens"`
	Completion int            `json:"completion_tokens"`
	Total      int            `json:"total_tokens"`
	CacheHit   int            `json:"prompt_cache_hit_tokens"`
	Details    cacheDetails   `json:"prompt_tokens_details"`
	Cost       jsontext.Value `json:"cost"`
}

type cacheDetails struct {
	Read  int `json:"cached_tokens"`
	Write int `json:"cache_write_tokens"`
}

// usage splits the cached tokens from the input that includes them.
func (c cacheDetails) usage(input, output int, cost jsontext.Value) llm.Usage {
	u := llm.Usage{Input: max(0, input-c.Read-c.Write), Output: max(0, output), CacheRead: max(0, c.Read), CacheWrite: max(0, c.Write)}
	u.Unpriced = cost.Kind() != '0' || unmarshal(cost, &u.Cost) != nil
	return u
}

type chatDecoder struct {
	draft
	chunk   chatChunk // reused, as a long answer has many
	tags    thinkTags
	details []*detail
}

// A detail is one of OpenRouter's reasoning_details, joined from its fragments.
type detail struct {
	fields object
	key    string // the field that streams
	text   strings.Builder
}

func newChatDecoder(req Request, onDelta func(llm.Delta)) *chatDecoder {
	d := &chatDecoder{draft: newDraft(req, "chat", onDelta)}
	d.doneEnds, d.tags.draft = true, &d.draft
	return d
}

func (d *chatDecoder) event(data []byte) error {
	clear(d.chunk.Choices)
	d.chunk = chatChunk{Choices: d.chunk.Choices[:0]}
	c := &d.chunk
	if unmarshal(data, c) != nil {
		return malformed(data)
	}
	if present(c.Error) || c.Object == "error" {
		return parseError(0, data)
	} else if present(c.Groq.Error) {
		return parseError(0, c.Groq.Error)
	}
	for i := range c.Choices {
		if err := d.choice(&c.Choices[i]); err != nil {
			return err
		}
	}
	d.count(cmp.Or(c.Usage, c.Groq.Usage))
	return nil
}

func (d *chatDecoder) count(u *chatUsage) {
	if u != nil && u.Prompt+u.Completion > 0 {
		u.Details.Read = max(u.Details.Read, u.CacheHit)
		// xAI and Google leave reasoning out of the completion, but not out of the total.
		d.usage = u.Details.usage(u.Prompt, max(u.Completion, u.Total-u.Prompt), u.Cost)
	}
}

func (d *chatDecoder) choice(c *chatChoice) error {
	if present(c.Error) {
		return parseError(0, c.Error)
	}
	delta := &c.Delta
	if c.Message != nil && d.size == 0 && delta.Content == nil {
		delta, d.complete = c.Message, true
	}
	thinking := cmp.Or(delta.ReasoningContent, string(delta.Reasoning), delta.ReasoningText)
	d.addThinking(thinking)
	for _, fields := range delta.ReasoningDetails {
		if text := d.addDetail(fields); thinking == "" {
			d.addThinking(text)
		}
	}
	if delta.ReasoningOpaque != "" {
		d.kept.Parts = []part{{ID: delta.ReasoningOpaque}}
	}
	if err := content(delta.Content, d.tags.write, d.addThinking); err != nil {
		return malformed(delta.Content)
	}
	d.addText(delta.Refusal)
	for i, fragment := range delta.ToolCalls {
		d.fragment(fragment, i > 0)
	}
	d.count(c.Usage)

	switch reason := strings.ToLower(c.Finish); {
	case reason == "":
		return nil
	case reason == "length", reason == "max_tokens", reason == "model_length":
		d.truncated = true
	case strings.Contains(reason, "malformed_function_call"):
		return &Error{Kind: BadCall, Message: "the call was malformed"}
	case strings.HasPrefix(reason, "content_filter"):
		d.refusal = c.Finish
	case reason == "error", reason == "network_error", reason == "insufficient_system_resource":
		return &Error{Kind: Overloaded, Message: "the reply ended with the reason " + c.Finish}
	}
	d.complete = true
	return nil
}

// content passes on a string, or each of a list of parts.
func content(value jsontext.Value, text, thinking func(string)) error {
	switch value.Kind() {
	case '"':
		// Broken UTF-8 is replaced and reported; the syntax has been checked already.
		plain, _ := jsontext.AppendUnquote(nil, value)
		text(string(plain))
	case '[':
		var parts []struct {
			Text     string         `json:"text"`
			Thinking jsontext.Value `json:"thinking"`
		}
		if err := unmarshal(value, &parts); err != nil {
			return err
		}
		for _, p := range parts {
			if err := content(p.Thinking, thinking, thinking); err != nil {
				return err
			}
			text(p.Text)
		}
	}
	return nil
}

// fragment adds to the call that f continues. An index alone cannot tell: some servers send none,
// and some give every call the same one.
func (d *chatDecoder) fragment(f callFragment, sibling bool) {
	id, name, args := string(f.ID), f.Function.Name, string(f.Function.Arguments)
	index := -1
	if f.Index != nil {
		index = *f.Index
	}
	var call *draftCall
	for _, c := range slices.Backward(d.calls) {
		if sameIndex := index < 0 || c.index == index; sameIndex && id != "" && c.ID == id {
			call = c
			break
		} else if sameIndex && call == nil {
			call = c
		}
	}
	if call != nil && name != "" && call.Name != "" {
		otherID := id != "" && call.ID != "" && id != call.ID
		again := (sibling || strings.HasPrefix(args, "{") || name != call.Name) && wholeArgs(call)
		if otherID && (name != call.Name || call.args.Len() == 0 && args == "" || wholeArgs(call) || strings.HasPrefix(args, "{")) || again {
			call = nil
		}
	}
	if call == nil {
		call = d.addCall(index, id, name)
	}
	call.ID, call.Name = cmp.Or(call.ID, id), cmp.Or(call.Name, name)
	if call.args.String() == "{}" && args != "" {
		call.args.Reset() // a placeholder before the real arguments
	}
	d.addArgs(call, args)
	if present(f.ExtraContent) {
		d.size += len(f.ExtraContent)
		call.Opaque = slices.Clone([]byte(f.ExtraContent))
	}
}

func wholeArgs(call *draftCall) bool {
	args := strings.TrimSpace(call.args.String())
	return strings.HasSuffix(args, "}") && wholeObject([]byte(args))
}

// addDetail joins a fragment to the detail before it, or starts one, and returns its readable text.
func (d *chatDecoder) addDetail(fields object) string {
	kind, _ := fields["type"].(string)
	key := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[kind]
	index, _ := fields["index"].(float64)
	var last *detail
	if len(d.details) > 0 {
		last = d.details[len(d.details)-1]
		if at, _ := last.fields["index"].(float64); key == "" || last.key != key || at != index || last.fields["signature"] != nil {
			last = nil
		}
	}
	if last == nil {
		d.size += maxReply / maxCalls
		last = &detail{fields: object{}, key: key}
		d.details = append(d.details, last)
	}
	for name, value := range fields {
		if text, isText := value.(string); value != nil && (!isText || text != "") {
			d.size += len(text)
			last.fields[name] = value
		}
	}
	text, _ := fields[key].(string)
	last.text.WriteString(text)
	return text
}

func (d *chatDecoder) finish() {
	d.tags.flush()
	for _, detail := range d.details {
		if detail.key != "" {
			detail.fields[detail.key] = detail.text.String()
		}
		if raw, err := marshal(detail.fields); err == nil {
			d.kept.Parts = append(d.kept.Parts, part{Raw: raw})
		}
	}
}
