package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type messagesEvent struct {
	message                // of a reply that is not streamed; also holds the usage of a message_delta
	Type    string         `json:"type"`
	Index   int            `json:"index"`
	Error   jsontext.Value `json:"error"`
	Message *message       `json:"message"`
	Block   *block         `json:"content_block"`
	Delta   struct {
		Text      string `json:"text"`
		Thinking  string `json:"thinking"`
		Signature string `json:"signature"`
		JSON      string `json:"partial_json"`
		Stop      string `json:"stop_reason"`
	} `json:"delta"`
}

type message struct {
	Content []block `json:"content"`
	Stop    string  `json:"stop_reason"`
	Usage   struct {
		Input      int `json:"input_tokens"`
		Output     int `json:"output_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
	} `json:"usage"`
}

type messagesDecoder struct {
	draft
	blocks []*openBlock
}

type openBlock struct {
	block
	index    int
	size     int // of its text
	thinking strings.Builder
	call     *draftCall
}

func (d *messagesDecoder) event(data []byte) error {
	var e messagesEvent
	if err := unmarshal(data, &e); e.Type == "error" || present(e.Error) {
		return parseError(0, data)
	} else if err != nil {
		return malformed(data)
	}
	switch e.Type {
	case "message_start":
		if e.Message != nil {
			d.take(e.Message)
		}
	case "content_block_start":
		if e.Block != nil {
			d.open(e.Index, *e.Block)
		}
	case "content_block_delta":
		b := d.find(e.Index)
		d.addText(e.Delta.Text)
		d.addThinking(e.Delta.Thinking)
		b.size += len(e.Delta.Text)
		b.thinking.WriteString(e.Delta.Thinking)
		if e.Delta.Signature != "" {
			b.Signature = e.Delta.Signature
		}
		if b.call != nil {
			d.addArgs(b.call, e.Delta.JSON)
		}
	case "message_delta":
		e.Stop = e.Delta.Stop
		d.take(&e.message)
	case "message":
		d.take(&e.message)
		fallthrough
	case "message_stop":
		d.complete, d.closed = true, true
	}
	return nil
}

// take reads what a message states. Its counts are totals so far, and any may be left out.
func (d *messagesDecoder) take(m *message) {
	for i, b := range m.Content {
		d.open(-1-i, b)
	}
	u := &d.usage
	u.Input, u.Output = max(0, cmp.Or(m.Usage.Input, u.Input)), max(0, cmp.Or(m.Usage.Output, u.Output))
	u.CacheRead, u.CacheWrite = max(m.Usage.CacheRead, u.CacheRead), max(m.Usage.CacheWrite, u.CacheWrite)
	switch d.complete = d.complete || m.Stop != ""; m.Stop {
	case "max_tokens", "model_context_window_exceeded":
		d.truncated = true
	case "refusal":
		d.refusal = m.Stop
	}
}

func (d *messagesDecoder) open(index int, start block) *openBlock {
	b := &openBlock{block: start, index: index, size: len(start.Text)}
	d.blocks = append(d.blocks, b)
	d.size += maxReply/maxCalls + len(start.Data) + len(start.Input)
	if d.addText(start.Text); start.Thinking != nil {
		d.addThinking(*start.Thinking)
		b.thinking.WriteString(*start.Thinking)
	}
	if start.Type == "tool_use" {
		b.call = d.addCall(index, start.ID, start.Name)
	}
	return b
}

func (d *messagesDecoder) find(index int) *openBlock {
	for _, b := range slices.Backward(d.blocks) {
		if b.index == index {
			return b
		}
	}
	return d.open(index, block{Type: "text"})
}

func (d *messagesDecoder) finish() {
	var parts []part
	for _, b := range d.blocks {
		var signed *block
		switch {
		case b.call != nil:
			if parts = append(parts, part{Call: true}); b.call.args.Len() == 0 && present(b.Input) {
				d.addArgs(b.call, string(b.Input))
			}
		case b.Type == "thinking" && b.Signature != "":
			signed = &block{Type: b.Type, Thinking: new(b.thinking.String()), Signature: b.Signature}
		case b.Type == "redacted_thinking":
			signed = &block{Type: b.Type, Data: b.Data}
		case b.size > 0:
			parts = append(parts, part{Text: b.size})
		}
		if signed != nil {
			raw, _ := marshal(signed) // strings always encode
			parts = append(parts, part{Raw: raw})
		}
	}
	if slices.ContainsFunc(parts, func(p part) bool { return p.Raw != nil }) {
		d.kept.Parts = parts
	}
}
