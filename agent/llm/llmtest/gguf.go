package llmtest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
)

// A Script is what a GGUF model says. Each reply is picked by a word in the conversation's last message.
type Script []Line

// A Line is one reply: a tool call, if it has a Name, or else Text.
type Line struct {
	After      string // the first line whose After is in the last message is said; "" always is
	Name, Args string
	Text       string
}

// GGUF returns a model file of a few hundred kilobytes that llama.cpp runs as it does any other.
//
// Its attention and feed-forward weights are zero, so the next token depends on the last alone. The
// chat template ends each prompt with a control byte that names a line, and the weights lead from
// that byte through the line's tokens to the end of the text.
func GGUF(window int, script Script) []byte {
	const (
		width     = 64 // dimensions: one for each token that has a successor
		endOfText = 2
		firstByte = 3
		firstCue  = 0x0e
	)
	tokens, kinds := []string{"<unk>", "<s>", "</s>"}, []int32{2, 3, 3}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, 6)
	}
	var steps [][2]int // a token and its successor
	cues := "{%- if false %}"
	for i, line := range script {
		pieces := []string{line.Text}
		if line.Name != "" {
			pieces = []string{"<tool_call>\n{\"name\": \"" + line.Name + `", `, `"arguments": ` + line.Args + "}\n</tool_call>"}
		}
		last := firstByte + firstCue + i
		for _, piece := range pieces {
			steps, last = append(steps, [2]int{last, len(tokens)}), len(tokens)
			tokens, kinds = append(tokens, strings.ReplaceAll(piece, " ", "▁")), append(kinds, 1)
		}
		steps = append(steps, [2]int{last, endOfText})
		cues += fmt.Sprintf("{%%- elif %q in last %%}%c", line.After, firstCue+i)
	}
	embedding, output := make([]float32, len(tokens)*width), make([]float32, len(tokens)*width)
	for token := range tokens {
		embedding[token*width] = 1
	}
	output[endOfText*width] = 10
	for i, step := range steps {
		embedding[step[0]*width], embedding[step[0]*width+1+i], output[step[1]*width+1+i] = 0, 1, 10
	}
	ones := make([]float32, width)
	for i := range ones {
		ones[i] = 1
	}

	var f ggufFile
	f.set("general.architecture", "llama")
	f.set("llama.context_length", uint32(window))
	f.set("llama.embedding_length", uint32(width))
	f.set("llama.feed_forward_length", uint32(width))
	f.set("llama.block_count", uint32(1))
	f.set("llama.attention.head_count", uint32(1))
	f.set("llama.attention.head_count_kv", uint32(1))
	f.set("llama.attention.layer_norm_rms_epsilon", float32(1e-5))
	f.set("tokenizer.ggml.model", "llama")
	f.set("tokenizer.ggml.tokens", tokens)
	f.set("tokenizer.ggml.token_type", kinds)
	f.set("tokenizer.chat_template", chatTemplate+cues+"{%- endif %}{%- endif %}")
	f.tensor("token_embd", width, embedding)
	f.tensor("output", width, output)
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		f.tensor(name, width, ones)
	}
	for _, name := range strings.Fields("attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down") {
		f.tensor("blk.0."+name, width, make([]float32, width*width))
	}
	return f.bytes()
}

// chatTemplate is ChatML with calls in <tool_call> tags, by which llama.cpp knows how to parse the replies.
const chatTemplate = `{%- for tool in tools or [] %}{{ tool | tojson }}
{% endfor %}
{%- for m in messages %}<|im_start|>{{ m.role }}
{{ m.content or "" }}
{%- for call in m.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% set last = messages[-1].content or "" %}`

// A ggufFile gathers the three sections of the format's version 3.
type ggufFile struct {
	keys, tensors           uint64
	metadata, index, floats bytes.Buffer
}

func put(to *bytes.Buffer, values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			put(to, uint64(len(text)), []byte(text))
		} else if err := binary.Write(to, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func (f *ggufFile) set(key string, value any) {
	const typeUint, typeInt, typeFloat, typeString, typeArray = uint32(4), uint32(5), uint32(6), uint32(8), uint32(9)
	f.keys++
	switch value := value.(type) {
	case uint32:
		put(&f.metadata, key, typeUint, value)
	case float32:
		put(&f.metadata, key, typeFloat, value)
	case string:
		put(&f.metadata, key, typeString, value)
	case []int32:
		put(&f.metadata, key, typeArray, typeInt, uint64(len(value)), value)
	case []string:
		put(&f.metadata, key, typeArray, typeString, uint64(len(value)))
		for _, text := range value {
			put(&f.metadata, text)
		}
	}
}

func (f *ggufFile) tensor(name string, width int, values []float32) {
	const typeFloat = uint32(0)
	f.tensors++
	put(&f.index, name+".weight", uint32(2), uint64(width), uint64(len(values)/width), typeFloat, uint64(f.floats.Len()))
	put(&f.floats, values)
}

func (f *ggufFile) bytes() []byte {
	const alignment = 32
	var out bytes.Buffer
	put(&out, []byte("GGUF"), uint32(3), f.tensors, f.keys, f.metadata.Bytes(), f.index.Bytes())
	put(&out, make([]byte, -out.Len()&(alignment-1)), f.floats.Bytes())
	return out.Bytes()
}
