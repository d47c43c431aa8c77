package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"stoker/agent/llm"
)

// opaque is what a message keeps for its maker alone, in the order in which it was written.
type opaque struct {
	Format string `json:"format"`
	Parts  []part `json:"parts"`
}

// A part is signed reasoning, or stands for a call or for so many bytes of the message's text.
type part struct {
	Raw   jsontext.Value `json:"raw,omitzero"`
	Call  bool           `json:"call,omitzero"`
	Text  int            `json:"text,omitzero"`
	ID    string         `json:"id,omitzero"`
	Phase string         `json:"phase,omitzero"`

	text string // set by layout
	call llm.Call
}

// layout returns the parts of an assistant message with their text and calls. Without opaque
// parts that still fit the message, those are its text and then its calls.
func layout(m llm.Message, format string) []part {
	var kept opaque
	fits := len(m.Opaque) > 0 && unmarshal(m.Opaque, &kept) == nil && kept.Format == format
	text, calls := len(m.Text), len(m.Calls)
	for _, p := range kept.Parts {
		if text -= p.Text; p.Call {
			calls--
		}
		fits = fits && p.Text >= 0 && text >= 0
	}
	if !fits || text != 0 || calls != 0 {
		kept.Parts = append([]part{{Text: len(m.Text)}}, slices.Repeat([]part{{Call: true}}, len(m.Calls))...)
	}
	var parts []part
	for _, p := range kept.Parts {
		if p.text, m.Text = m.Text[:p.Text], m.Text[p.Text:]; p.Call {
			p.call, m.Calls = m.Calls[0], m.Calls[1:]
		}
		if p.Raw != nil || p.Call || strings.TrimSpace(p.text) != "" {
			parts = append(parts, p)
		}
	}
	// Reasoning that leads to nothing is refused.
	for len(parts) > 0 && parts[len(parts)-1].Raw != nil {
		parts = parts[:len(parts)-1]
	}
	return parts
}

// history returns the messages as this model can take them, whoever made them. What it makes of
// a message depends only on those before it, so that a request only grows at its end.
func (r Request) history() []llm.Message {
	out := make([]llm.Message, 0, len(r.Messages))
	taken, renamed := make(map[string]bool, len(r.Messages)/2), make(map[string]string, len(r.Messages)/2)
	for _, m := range r.Messages {
		if r.Blind && len(m.Images) > 0 {
			m.Text, m.Images = strings.TrimSpace(m.Text+"\n[An image is left out: this model cannot see images.]"), nil
		}
		blank := strings.TrimSpace(m.Text) == "" && len(m.Images) == 0
		switch m.Role {
		case llm.Assistant:
			if blank && len(m.Calls) == 0 {
				continue
			}
			own := m.Maker == r.Maker
			if !own {
				m.Thinking, m.Opaque = "", nil
			}
			calls := make([]llm.Call, len(m.Calls))
			for i, call := range m.Calls {
				id := r.callID(call.ID, taken)
				taken[id], renamed[call.ID] = true, id
				calls[i] = llm.Call{ID: id, Name: toolName(call.Name), Args: objectArgs(call.Args)}
				if own {
					calls[i].Opaque = call.Opaque
				}
			}
			m.Calls = calls
		case llm.Result:
			if m.CallID = cmp.Or(renamed[m.CallID], m.CallID); blank {
				m.Text = "(no output)"
			}
		default:
			if blank {
				m.Text = "(empty)"
			}
		}
		out = append(out, m)
	}
	return out
}

func alphanumeric(c rune) bool {
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}

func nameCharacter(c rune) bool { return alphanumeric(c) || c == '_' || c == '-' }

// callID keeps an id that is new and that the provider accepts, and derives another from any other.
func (r Request) callID(id string, taken map[string]bool) string {
	valid := id != "" && len(id) <= 40 && strings.TrimFunc(id, nameCharacter) == ""
	if r.ShortIDs {
		valid = len(id) == 9 && strings.TrimFunc(id, alphanumeric) == ""
	}
	for salt := len(taken); !valid || taken[id]; valid = true {
		sum := sha256.Sum256(append([]byte(id), byte(salt), byte(salt>>8), byte(salt>>16)))
		id = hex.EncodeToString(sum[:5])[:9]
	}
	return id
}

// toolName mends a name that a model made up: providers refuse a history with an odd one.
func toolName(name string) string {
	name = strings.Map(func(c rune) rune {
		if nameCharacter(c) {
			return c
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), 64)], "unnamed")
}

// objectArgs wraps arguments that are no JSON object, for the same reason.
func objectArgs(args string) string {
	if value := jsontext.Value(args); value.Kind() == '{' && value.IsValid() {
		return args
	}
	wrapped, _ := marshal(object{"invalid_json": args}) // a string always encodes
	return string(wrapped)
}

func dataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

func schema(tool llm.Tool) jsontext.Value {
	if len(tool.Schema) == 0 {
		return jsontext.Value(`{"type":"object","properties":{}}`)
	}
	return jsontext.Value(tool.Schema)
}

// A cacheMark asks the provider to cache the request up to the block that bears it.
type cacheMark struct {
	Type string `json:"type"`
}

func ephemeral() *cacheMark { return &cacheMark{Type: "ephemeral"} }

// cachePoints returns which of n messages to mark: the last, and the last of the request before,
// as a provider looks back only so far for an earlier mark.
func cachePoints(n int, assistant func(int) bool) []int {
	if n == 0 || assistant(n-1) {
		return nil
	}
	for i := n - 2; i > 0; i-- {
		if assistant(i) && !assistant(i-1) {
			return []int{i - 1, n - 1}
		}
	}
	return []int{n - 1}
}
