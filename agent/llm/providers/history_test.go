package providers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
)

// everyModel has each provider's default, and the models that take another route.
func everyModel() []string {
	models := []string{"anthropic/claude-haiku-4-5", "openai/gpt-4.1", "bedrock/openai.gpt-oss-120b", "copilot/gpt-5.5", "opencode/minimax-m3"}
	for _, e := range builtIn() {
		if e.Name != Managed {
			models = append(models, e.Name+"/"+cmp.Or(e.Model, "m"))
		}
	}
	return models
}

// signedChat is a reply with every kind of signature that Chat Completions has.
const signedChat = `data: {"choices":[{"delta":{"reasoning_content":"own thought","reasoning_details":[{"type":"reasoning.text","text":"own ","index":0}]}}]}
data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"","signature":"scripted-signature","index":0}]}}]}
data: {"choices":[{"delta":{"tool_calls":[{"id":"call_0","function":{"name":"read","arguments":"{}"},"extra_content":{"google":{"thought_signature":"scripted-signature"}}},` +
	`{"id":"functions.read:1","function":{"name":"a.b","arguments":"{oops"}}]}}]}
data: [DONE]
`

// historyUnder makes two steps with reasoning and the same odd calls, stored and loaded as a session does it.
func historyUnder(t *testing.T, model string) llm.Request {
	calls := []llm.Call{{ID: "call_0", Name: "read", Args: "{}"}, {ID: "functions.read:1", Name: "a.b", Args: "{oops"}}
	server := llmtest.New(t)
	server.Respond = func(llmtest.Request) llmtest.Reply { return llmtest.Reply{Thinking: "own thought", Calls: calls} }
	c := open(t, Options{Model: model, BaseURL: front(t, server, func(path string) string {
		return map[bool]string{true: signedChat}[strings.HasSuffix(path, "/completions")]
	})})
	req := hello()
	req.Thinking = "high"
	for range 2 {
		reply, err := c.Stream(t.Context(), req, nil)
		if err != nil || reply.Message.Thinking != "own thought" {
			t.Fatalf("%s: %+v, %v", model, reply, err)
		}
		req.Messages = append(req.Messages, reply.Message,
			llm.Message{Role: llm.Result, CallID: calls[0].ID, Images: []llm.Image{{MediaType: "image/png", Data: []byte("png")}}},
			llm.Message{Role: llm.Result, CallID: calls[1].ID, Failed: true})
	}
	req.Messages = append(req.Messages, llm.Message{Role: llm.User, Text: "and then?"})
	stored, _ := json.Marshal(req.Messages)
	if req.Messages = nil; json.Unmarshal(stored, &req.Messages) != nil {
		t.Fatal("the history cannot be loaded")
	}
	return req
}

type object = map[string]any

func objects(value any) (list []object) {
	items, _ := value.([]any)
	for _, item := range items {
		list = append(list, item.(object))
	}
	return list
}

func TestHistoryFitsEveryOtherProvider(t *testing.T) {
	targets := map[string]*Client{}
	for _, model := range everyModel() {
		targets[model] = open(t, Options{Model: model, BaseURL: llmtest.New(t).URL})
	}
	for _, from := range everyModel() {
		req := historyUnder(t, from)
		for to, client := range targets {
			raw := string(client.Body(req))
			var body object
			if err := json.Unmarshal([]byte(raw), &body); err != nil {
				t.Fatal(err)
			}
			r := &rules{provider: client.entry.Name, own: from == to, used: map[string]bool{}}
			r.need(strings.Contains(raw, llmtest.Signature) == r.own, "signatures go back to their maker alone")
			r.need(r.own || !strings.Contains(raw, "own thought"), "reasoning stays with its maker")
			r.need(strings.Contains(raw, "cG5n") != client.known.Blind, "images go to a model that can see")
			map[string]func(object){"chat": r.chat, "responses": r.responses, "messages": r.messages}[client.known.wire](body)
			if r.need(len(r.used) == 4 && len(r.open) == 0, "each call has its result"); r.broken != nil {
				t.Fatalf("%s to %s: %q\n%s", from, to, r.broken, raw)
			}
		}
	}
}

// rules are what providers demand of a request, written apart from the code that meets them.
type rules struct {
	provider string
	own      bool
	used     map[string]bool
	open     []string // calls without a result so far
	broken   []string
}

var plainName, nineCharacters = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,40}$`), regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

func (r *rules) need(holds bool, rule string) {
	if !holds {
		r.broken = append(r.broken, rule)
	}
}

func (r *rules) call(id, name, args any) {
	text := id.(string)
	r.need(!r.used[text] && plainName.MatchString(text) && plainName.MatchString(name.(string)), "ids are unique, and ids and names plain")
	r.need(r.provider != "mistral" || nineCharacters.MatchString(text), "ids have nine characters")
	if encoded, ok := args.(string); ok {
		_ = json.Unmarshal([]byte(encoded), &args)
	}
	_, isObject := args.(object)
	r.need(isObject, "arguments are an object")
	r.used[text], r.open = true, append(r.open, text)
}

func (r *rules) result(id, content any) {
	r.need(len(r.open) > 0 && r.open[0] == id && content != nil && content != "", "a result answers the next call, and has content")
	r.open = r.open[min(1, len(r.open)):]
}

func (r *rules) only(o object, fields string) {
	for name := range o {
		r.need(slices.Contains(strings.Fields(fields), name), "no field "+name)
	}
}

func (r *rules) chat(body object) {
	var before any
	for _, m := range objects(body["messages"]) {
		if m["role"] == "tool" {
			r.result(m["tool_call_id"], m["content"])
			r.need(!strings.Contains(fmt.Sprint(m["content"]), "image_url"), "a result holds no image")
		} else {
			r.need(len(r.open) == 0, "results follow their calls at once")
		}
		for i, call := range objects(m["tool_calls"]) {
			function := call["function"].(object)
			r.call(call["id"], function["name"], function["arguments"])
			r.need(r.provider != "google" || i > 0 || call["extra_content"] != nil, "a step's first call is signed")
			r.need(r.provider == "google" || r.own || call["extra_content"] == nil, "no extra_content")
		}
		_, reasoning := m["reasoning_content"]
		r.need(r.provider != "deepseek" || m["role"] != "assistant" || reasoning, "reasoning_content is there")
		r.need(!reasoning || !slices.Contains([]string{"mistral", "cerebras", "groq", "openai"}, r.provider), "no reasoning_content")
		if r.provider == "mistral" {
			r.need(before != "tool" || m["role"] != "user", "no user message straight after a result")
			if !r.own { // the scripted reply has more signatures than Mistral sends
				r.only(m, "role content tool_calls tool_call_id")
			}
		}
		before = m["role"]
	}
	if r.provider == "mistral" {
		r.only(body, "model messages tools stream reasoning_effort")
	}
	r.need(strings.Contains(fmt.Sprint(body), "cache_control") == (r.provider == "openrouter"), "Claude on OpenRouter alone has cache marks")
}

func (r *rules) responses(body object) {
	r.need(body["store"] == false && fmt.Sprint(body["include"]) == "[reasoning.encrypted_content]", "nothing is stored, and reasoning comes encrypted")
	for _, item := range objects(body["input"]) {
		r.need(r.own || item["id"] == nil, "no ids of another's items")
		switch item["type"] {
		case "function_call":
			r.call(item["call_id"], item["name"], item["arguments"])
		case "function_call_output":
			r.result(item["call_id"], item["output"])
		case "reasoning":
			r.need(item["summary"] != nil && item["encrypted_content"] != nil, "reasoning is whole")
		}
	}
}

func (r *rules) messages(body object) {
	thinking, _ := body["thinking"].(object)
	for i, m := range objects(body["messages"]) {
		blocks := objects(m["content"])
		r.need(m["role"] == []string{"user", "assistant"}[i%2], "roles alternate")
		r.need(m["role"] == "user" || thinking["type"] != "enabled" || blocks[0]["type"] == "thinking", "with a budget, a turn of calls starts with thinking")
		for _, b := range blocks {
			switch b["type"] {
			case "tool_use":
				r.call(b["id"], b["name"], b["input"])
			case "tool_result":
				r.result(b["tool_use_id"], b["content"])
			case "text":
				r.need(b["text"] != nil && (m["role"] == "assistant" || len(r.open) == 0), "text is not empty, and follows the results")
			case "thinking":
				r.need(reflect.DeepEqual(b, object{"type": "thinking", "thinking": "own thought", "signature": llmtest.Signature}), "thinking is unchanged")
			}
		}
	}
	marks := strings.Count(fmt.Sprint(body), "cache_control")
	r.need(marks >= 2 && marks <= 4 && body["max_tokens"] != nil, "two to four cache marks, and max_tokens")
}

func TestRequestsOnlyGrow(t *testing.T) {
	cacheMark := regexp.MustCompile(`,"cache_control":\{"type":"ephemeral"\}`)
	for _, model := range everyModel() {
		server := llmtest.New(t)
		server.Respond = func(r llmtest.Request) llmtest.Reply {
			return llmtest.Reply{Thinking: "hm", Text: strings.Repeat("so", len(r.Messages)%2), Calls: []llm.Call{{ID: "call_0", Name: "read", Args: `{"b":1, "a":2}`}}}
		}
		var bodies [][]byte
		c := open(t, Options{
			Model: model, BaseURL: front(t, server, func(string) string { return "" }),
			Sent: func(_ llm.Request, body []byte) { bodies = append(bodies, cacheMark.ReplaceAll(body, nil)) },
		})
		req := hello()
		req.Thinking = "low"
		var before map[string]json.RawMessage
		for step := range 30 {
			reply, err := c.Stream(t.Context(), req, nil)
			var now map[string]json.RawMessage
			if err != nil || json.Unmarshal(bodies[step], &now) != nil || before != nil && len(now) != len(before) {
				t.Fatalf("%s, step %d: %v", model, step, err)
			}
			for name, was := range before {
				if grows := name == "messages" || name == "input"; grows && !strings.HasPrefix(string(now[name]), strings.TrimSuffix(string(was), "]")+",") || !grows && string(now[name]) != string(was) {
					t.Fatalf("%s, step %d: %s was\n%s\nand is\n%s", model, step, name, was, now[name])
				}
			}
			before = now
			result := llm.Message{Role: llm.Result, CallID: "call_0", Text: fmt.Sprint(step), Images: make([]llm.Image, step%3/2)}
			if req.Messages = append(req.Messages, reply.Message, result); step%7 == 3 {
				req.Messages = append(req.Messages, llm.Message{Role: llm.User, Text: "also this"})
			}
		}
	}
}
