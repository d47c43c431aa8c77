// Package wire speaks Chat Completions, Responses and Anthropic Messages. Each format makes
// one attempt at one request; choosing a provider and retrying are the caller's.
package wire

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"stoker/agent/llm"
)

// A Format sends a request once and decodes the reply. A failure that the provider reports is an *Error.
// The reply's cost is set only where the provider states it, and Unpriced otherwise.
type Format func(ctx context.Context, to Endpoint, req Request, onDelta func(llm.Delta)) (llm.Reply, error)

// An Endpoint says where a request goes.
type Endpoint struct {
	Client  *http.Client
	URL     string // the base, without a final slash
	Key     string
	Header  http.Header
	Options map[string]jsontext.Value // members that the user adds to each body
	Idle    time.Duration             // the longest silence; 0 waits for ever
	Warmup  time.Duration             // added to Idle until the reply begins
	Sent    func([]byte)              // if set, is shown each request's body
}

// A Request is an llm.Request made ready for one model.
type Request struct {
	llm.Request
	Dialect
	Model       string
	Maker       string  // marks the reply, and picks the opaque parts that go back
	Effort      string  // the model's own word for how long to reason; empty for its default
	Budget      int     // tokens of reasoning, for a model that has no effort levels
	Adaptive    bool    // in Messages, the model is asked to choose when to reason
	Reasons     bool    // the model is known to reason
	Temperature float32 // for Chat Completions; 0 leaves it to the server
	MaxTokens   int     // only Messages needs it
	Blind       bool    // the model takes no images
}

// EffortOff is the Effort that switches reasoning off.
const EffortOff = "none"

// A Dialect holds the ways in which a provider departs from its format.
type Dialect struct {
	ReasoningField string      // where Chat Completions takes the model's own reasoning back
	NeedsReasoning bool        // every assistant message must have that field
	EffortStyle    EffortStyle // how Chat Completions is told the effort
	ShortIDs       bool        // a call's id is exactly nine letters or digits
	Alternates     bool        // no user message may follow a tool's result
	UsageUnasked   bool        // stream_options is refused
	SignedCalls    bool        // a call without a thought signature is refused
	CacheMarks     bool        // Chat Completions caches only up to a cache_control mark
	CacheKey       bool        // prompt_cache_key routes the cache
	Bearer         bool        // Messages takes the key as a bearer token too
}

// An EffortStyle is a spelling of the effort in Chat Completions.
type EffortStyle int

// The styles.
const (
	EffortField    EffortStyle = iota // reasoning_effort
	EffortObject                      // reasoning.effort
	EffortSwitch                      // thinking.type, beside reasoning_effort
	EffortTemplate                    // chat_template_kwargs.enable_thinking, beside reasoning_effort
)

type object = map[string]any

// Providers and tools send broken UTF-8 and repeated keys, and neither is a reason to fail.
func marshal(value any) ([]byte, error) {
	return json.Marshal(value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
}

func unmarshal(data []byte, into any) error {
	return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// present reports whether a raw field was sent with a value.
func present(v jsontext.Value) bool { return len(v) > 0 && v.Kind() != 'n' }

// A loose string also takes any other JSON value, as its text.
type loose string

func (s *loose) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return unmarshal(data, (*string)(s))
	case 'n':
		*s = ""
	default:
		*s = loose(data)
	}
	return nil
}
