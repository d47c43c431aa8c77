package wire

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"stoker/agent/llm"
)

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func calls(fragments string) string { return delta(`"tool_calls":[` + fragments + `]`) }

const (
	hi   = `{"choices":[{"delta":{"content":"hi"}}]}`
	stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`
)

func describe(reply llm.Reply, err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		kind := strings.Fields("Refused Overloaded Throttled Cut Silent Unreachable Quota BadKey NotFound TooLong BadCall NoTools NoImages")[e.Kind]
		return kind + ": " + e.Message
	} else if err != nil {
		return "untyped: " + err.Error()
	}
	out := reply.Message.Text
	if reply.Message.Thinking != "" {
		out = "(" + reply.Message.Thinking + ")" + out
	}
	for _, call := range reply.Message.Calls {
		out += "|" + call.Name + call.Args
	}
	if u := reply.Usage; u.Tokens() > 0 {
		out += fmt.Sprint(" ", u.Input, u.CacheRead, u.CacheWrite, u.Output, u.Cost)
	}
	if reply.Truncated {
		out += " truncated"
	}
	return out
}

var streams = []struct{ name, format, body, want string }{
	{"finish reason alone", "chat", sse(hi, stop), "hi"},
	{"DONE alone", "chat", sse(hi, "[DONE]"), "hi"},
	{"neither", "chat", sse(hi, calls(`{"id":"a","function":{"name":"f","arguments":"{}"}}`)), "Cut: the stream ended before the reply was complete"},
	{"cut inside an event", "chat", sse(hi) + `data: {"choi`, "Cut: the stream ended before the reply was complete"},
	{"empty", "chat", "", "Cut: the stream ended before the reply was complete"},
	{"no last newline", "chat", sse(hi) + "data: " + stop, "hi"},
	{"CRLF, BOM, no space", "chat", "\ufeffdata:" + hi + "\r\n\r\ndata:[DONE]\r\n\r\n", "hi"},
	{"CR", "chat", "data: " + hi + "\r\rdata: [DONE]\r\r", "hi"},
	{"no blank lines", "chat", "data: " + hi + "\ndata: " + hi + "\ndata: [DONE]\n", "hihi"},
	{"data on several lines", "chat", "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"}\"}}\ndata: ]}\n\n" + sse(stop), "}"},
	{"keep-alives", "chat", strings.Repeat(": wait\n\n", 1000) + "id: 1\nretry: 5\ndata:\n\n" + sse(hi, stop), "hi"},
	{"a page", "chat", "<html>\n<title>Sign in</title>", "NotFound: the answer is not a model's stream: <html> <title>Sign in</title>"},
	{"not streamed", "chat", "{\n\"choices\":[{\"message\":{\"content\":\"hi\",\"tool_calls\":[{\"function\":{\"name\":\"f\",\"arguments\":{\"a\":1}}}]}}\n]}", `hi|f{"a":1}`},
	{"200 with an error", "chat", `{"error":"no such thing"}`, "Refused: no such thing"},
	{"200 with a list of errors", "chat", `[{"error":{"code":503,"message":"busy"}}]`, "Overloaded: busy"},
	{"null error", "chat", sse(`{"error":null,"choices":[{"delta":{"content":"hi"}}]}`, stop), "hi"},
	{"error", "chat", sse(hi, `{"error":{"message":"bad"}}`, "[DONE]"), "Refused: bad"},
	{"error after the finish", "chat", sse(hi, stop, `{"error":{"message":"bad"}}`, "[DONE]"), "Refused: bad"},
	{"transient error", "chat", sse(hi, `{"id":"x","error":{"code":502,"message":"upstream"},"choices":[{"finish_reason":"error"}]}`), "Overloaded: upstream"},
	{"named error", "chat", sse(hi) + "event: error\ndata: {\"error\":{\"code\":\"tool_use_failed\",\"message\":\"no\",\"failed_generation\":\"<f>\"}}\n\n", "BadCall: no: <f>"},
	{"error field", "chat", "error: {\"code\":400,\"message\":\"exceeds the available context size\"}\n\n", "TooLong: exceeds the available context size"},
	{"malformed", "chat", sse(hi, `{"choices":[}`, stop), `Cut: the stream holds a malformed event: { "choices":[}`},
	{"filtered", "chat", sse(`{"choices":[{"finish_reason":"content_filter"}]}`), "Refused: the provider stopped the reply: content_filter"},
	{"limit in a call", "chat", sse(calls(`{"id":"a","function":{"name":"f","arguments":"{\"a\":"}}`), `{"choices":[{"finish_reason":"length"}]}`), `|f{"a": truncated`},
	{"think tags", "chat", sse(delta(`"content":"\n<th"`), delta(`"content":"ink>a<b</"`), delta(`"content":"think>\n\n"`), hi, stop), "(a<b)hi"},
	{"a tag in the answer", "chat", sse(delta(`"content":"<t"`), delta(`"content":"d><think>"`), stop), "<td><think>"},
	{"parts", "chat", sse(delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"hi"}]`), stop), "(hm)hi"},
	{"no index", "chat", sse(calls(`{"id":"a","function":{"name":"f","arguments":"{}"}},{"id":"b","function":{"name":"g"}}`), stop), "|f{}|g{}"},
	{"one index, no ids", "chat", sse(calls(`{"index":0,"function":{"name":"f","arguments":"{\"a\":1}"}}`), calls(`{"index":0,"function":{"name":"f","arguments":"{\"a\":2}"}}`), stop), `|f{"a":1}|f{"a":2}`},
	{"one id", "chat", sse(calls(`{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}`), calls(`{"index":1,"id":"a","function":{"name":"f","arguments":"{}"}}`), stop), "|f{}|f{}"},
	{"interleaved", "chat", sse(calls(`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"a\""}},{"index":1,"id":"b","function":{"name":"g","arguments":"{"}}`),
		calls(`{"index":0,"id":null,"function":{"name":null,"arguments":":1}"}}`), calls(`{"index":1,"id":"b","function":{"name":"g","arguments":"}"}}`), stop), `|f{"a":1}|g{}`},
	{"usage", "chat", sse(`{"choices":[]}`, hi, stop, `{"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":17,"prompt_tokens_details":{"cached_tokens":4},"cost":0.5}}`), "hi 6 4 0 7 0.5"},
	{"DeepSeek's usage", "chat", sse(hi, stop, `{"usage":{"prompt_tokens":10,"completion_tokens":2,"prompt_cache_hit_tokens":8}}`), "hi 2 8 0 2 0"},

	{"cut", "responses", sse(`{"type":"response.output_text.delta","delta":"hi"}`), "Cut: the stream ended before the reply was complete"},
	{"error", "responses", sse(`{"type":"error","code":"insufficient_quota","message":"spent"}`), "Quota: spent"},
	{"failed", "responses", sse(`{"type":"response.failed","response":{"error":{"code":"server_error","message":"oops"}}}`), "Overloaded: oops"},
	{"limit in a call", "responses", sse(`{"type":"response.output_item.added","item":{"type":"function_call","id":"i","call_id":"a","name":"f"}}`,
		`{"type":"response.function_call_arguments.delta","item_id":"i","delta":"{\"a"}`, `{"type":"response.incomplete","response":{}}`), `|f{"a truncated`},
	{"not streamed", "responses", `{"status":"completed","error":null,"output":[{"type":"message","content":[{"text":"hi"}]},{"type":"function_call","call_id":"a","name":"f"},{"type":"function_call","call_id":"b","name":"g"}]}`, "hi|f{}|g{}"},
	{"items only at the end", "responses", sse(`{"type":"response.output_text.delta","delta":"hi"}`,
		`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"hi"}]}],"usage":{"input_tokens":9,"output_tokens":1,"input_tokens_details":{"cached_tokens":5}}}}`), "hi 4 5 0 1 0"},

	{"cut", "messages", sse(`{"type":"content_block_delta","delta":{"text":"hi"}}`), "Cut: the stream ended before the reply was complete"},
	{"overloaded", "messages", "event: error\n" + sse(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`), "Overloaded: Overloaded"},
	{"limit in a call", "messages", sse(`{"type":"content_block_start","content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`,
		`{"type":"content_block_delta","delta":{"partial_json":"{\"a"}}`, `{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`), `|f{"a truncated`},
	{"a server's own tool", "messages", sse(`{"type":"content_block_start","content_block":{"type":"server_tool_use","id":"a","name":"f"}}`,
		`{"type":"content_block_delta","delta":{"partial_json":"{}"}}`, `{"type":"message_stop"}`), ""},
	{"not streamed", "messages", `{"type":"message","content":[{"type":"thinking","thinking":"hm","signature":"s"},{"type":"text","text":"hi"},{"type":"tool_use","name":"f","input":{"a":1}}],` +
		`"usage":{"input_tokens":1,"cache_read_input_tokens":2,"cache_creation_input_tokens":3,"output_tokens":4}}`, `(hm)hi|f{"a":1} 1 2 3 4 0`},
}

func TestStreams(t *testing.T) {
	for _, c := range streams {
		for _, size := range []int{1 << 20, 1, 7} {
			if got := describe(replay(t, c.format, []byte(c.body), size)); got != c.want {
				t.Errorf("%s, %s, in pieces of %d:\n got %s\nwant %s", c.format, c.name, size, got, c.want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	long := sse(delta(`"content":"` + strings.Repeat("x", 1<<20) + `"`))
	for body, want := range map[string]string{
		"data: " + strings.Repeat("x", maxEvent+1): "Refused: the server sent one event of more than 16 MiB",
		strings.Repeat(long, 33):                   "Refused: the server sent one reply of more than 32 MiB",
	} {
		if got := describe(replay(t, "chat", []byte(body), 1<<20)); got != want {
			t.Errorf("got %.80s, want %s", got, want)
		}
	}
}

// Whatever arrives, the outcome does not depend on how it is split, and a reply can be sent back in every format.
func FuzzStream(f *testing.F) {
	for _, c := range streams {
		if len(c.body) < 2000 {
			f.Add([]byte(c.body), uint8(3))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte, size uint8) {
		for format := range formats {
			reply, err := replay(t, format, body, 1<<20)
			whole := describe(reply, err)
			if split := describe(replay(t, format, body, int(size)+1)); whole != split || strings.HasPrefix(whole, "untyped") {
				t.Fatalf("%s: whole %q, split %q", format, whole, split)
			}
			ids := map[string]bool{"": true}
			for _, call := range reply.Message.Calls {
				if ids[call.ID] {
					t.Fatalf("%s: the id %q is empty or repeated", format, call.ID)
				}
				ids[call.ID] = true
			}
			req := Request{Request: llm.Request{Messages: []llm.Message{reply.Message}}, Maker: "p/m", Budget: 2048}
			if _, err := marshal([]any{chatMessages(req), responsesInput(req), messagesBody(req)}); err != nil {
				t.Fatalf("%s: %v", format, err)
			}
		}
	})
}

func TestHTTPErrors(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		status int
		header []string
		body   string
		want   Error
	}{
		{429, []string{"Retry-After", "1"}, `{"error":{"message":"slow"}}`, Error{Kind: Throttled, Message: "slow", Wait: time.Second}},
		{429, []string{"Retry-After", "Tue, 01 Jan 2030 03:00:00 GMT"}, ``, Error{Kind: Throttled, Message: "Too Many Requests", Wait: 3 * time.Hour}},
		{429, []string{"Retry-After-Ms", "250", "Retry-After", "1"}, `x`, Error{Kind: Throttled, Message: "x", Wait: 250 * time.Millisecond}},
		{429, []string{"X-Ratelimit-Reset-Requests", "5h", "X-Ratelimit-Remaining-Requests", "9", "X-Ratelimit-Reset-Tokens", "6s", "X-Ratelimit-Remaining-Tokens", "0"},
			`x`, Error{Kind: Throttled, Message: "x", Wait: 6 * time.Second}},
		{429, []string{"X-Ratelimit-Reset", fmt.Sprint(now.Add(time.Hour).UnixMilli())}, `x`, Error{Kind: Throttled, Message: "x", Wait: time.Hour}},
		{429, nil, `{"error":{"message":"Try again in 1m2.5s."}}`, Error{Kind: Throttled, Message: "Try again in 1m2.5s.", Wait: 62500 * time.Millisecond}},
		{429, nil, `[{"error":{"code":429,"message":"quota","details":[{"retryDelay": "7s"}]}}]`, Error{Kind: Throttled, Message: "quota", Wait: 7 * time.Second}},
		{429, nil, `{"error":{"type":"insufficient_quota","message":"pay"}}`, Error{Kind: Quota, Message: "pay"}},
		{400, nil, `{"error":{"message":"Your credit balance is too low"}}`, Error{Kind: Quota, Message: "Your credit balance is too low"}},
		{400, nil, `{"message":"long","code":"context_length_exceeded"}`, Error{Kind: TooLong, Message: "long"}},
		{400, nil, `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`, Error{Kind: TooLong, Message: "prompt is too long: 9 tokens > 8 maximum", Window: 8}},
		{401, nil, `{"detail":"who?"}`, Error{Kind: BadKey, Message: "who?"}},
		{529, nil, "<h1>\nbusy</h1>", Error{Kind: Overloaded, Message: "<h1> busy</h1>"}},
	} {
		resp := &http.Response{StatusCode: c.status, Header: http.Header{}}
		for i := 0; i < len(c.header); i += 2 {
			resp.Header.Set(c.header[i], c.header[i+1])
		}
		c.want.Status = c.status
		if got := responseError(resp, []byte(c.body), now); !reflect.DeepEqual(*got, c.want) {
			t.Errorf("%d %v %s: got %+v, want %+v", c.status, c.header, c.body, *got, c.want)
		}
	}
}

func BenchmarkLongAnswer(b *testing.B) {
	chunk := `{"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"content":"word "},"finish_reason":null}]}`
	body := []byte(strings.Repeat(sse(chunk), 20000) + sse(stop))
	for b.Loop() {
		if _, err := replay(b, "chat", body, 16<<10); err != nil {
			b.Fatal(err)
		}
	}
}
