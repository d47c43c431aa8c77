package providers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"stoker/agent/config"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
)

var wires = []string{"chat", "responses", "messages"}

// watch returns a reply, the text that stands once retries have voided theirs, and the retries.
func watch(ctx context.Context, c *Client, req llm.Request) (reply llm.Reply, shown string, retries []string, err error) {
	reply, err = c.Stream(ctx, req, func(d llm.Delta) {
		if shown += d.Text; d.Retry != "" {
			shown, retries = "", append(retries, d.Retry)
		}
	})
	return reply, shown, retries, err
}

func TestCutStreamIsRetriedWithinBounds(t *testing.T) {
	cut := llmtest.Reply{Text: "half", Calls: []llm.Call{{Name: "read", Args: `{}`}}, Cut: true}
	for _, wire := range wires {
		server := llmtest.New(t, cut, llmtest.Reply{Text: "whole"}, cut, cut, cut, cut)
		c := open(t, Options{BaseURL: server.URL, Wire: wire})
		if reply, shown, retries, err := watch(t.Context(), c, hello()); err != nil || shown != "whole" || len(retries) != 1 || len(reply.Message.Calls) > 0 {
			t.Errorf("%s: %+v, %q, %q, %v", wire, reply, shown, retries, err)
		}
		if reply, _, _, err := watch(t.Context(), c, hello()); err == nil || len(reply.Message.Calls) > 0 || server.Pending() != 1 {
			t.Errorf("%s: %+v, %v, %d replies left", wire, reply, err, server.Pending())
		}
	}
}

func TestErrorInAStreamIsRetriedOnlyIfTransient(t *testing.T) {
	for kind, want := range map[string]int{"overloaded_error": 2, "invalid_request_error": 0} {
		address := front(t, llmtest.New(t), func(string) string {
			return `data: {"error":{"type":"` + kind + `","message":"why"}}` + "\n\ndata: [DONE]\n\n"
		})
		for _, wire := range wires {
			if _, _, retries, err := watch(t.Context(), open(t, Options{BaseURL: address, Wire: wire}), hello()); !strings.Contains(fmt.Sprint(err), "why") || len(retries) != want {
				t.Errorf("%s, %s: %q, %v", kind, wire, retries, err)
			}
		}
	}
}

func TestTokenLimitInsideACall(t *testing.T) {
	for _, wire := range wires {
		server := llmtest.New(t, llmtest.Reply{Calls: []llm.Call{{Name: "read", Args: `{"path":"a`}}, Truncated: true})
		if reply, _, _, err := watch(t.Context(), open(t, Options{BaseURL: server.URL, Wire: wire}), hello()); err != nil || !reply.Truncated || reply.Message.Calls[0].Args != `{"path":"a` {
			t.Errorf("%s: %+v, %v", wire, reply, err)
		}
	}
}

func TestWholeReplyJSONCall(t *testing.T) {
	const call = `{"name": "read", "arguments": {"path":"a"}}`
	for text, recovered := range map[string]bool{
		call: true, "\n```json\n" + call + "\n```\n": true, "<tool_call>[" + call + "]</tool_call>": true,
		`{"type":"function","name":"read","parameters":{"path":"a"}}`:    true,
		`{"function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`:    true,
		`{"name":"read","description":"Reads","parameters":{"path":{}}}`: false,
		`{"name":"remove","arguments":{}}`:                               false,
		"Call it so: " + call:                                            false, call + " is how": false, "```json\n" + call + "\n```\nis how": false, call[:len(call)-1]: false, call + "]": false, "[" + call + "," + call + "]": false,
		`{"name":"read"}`: false, "```go\nx\n```": false, "[a](b)": false,
	} {
		for _, chunks := range []int{1, 100} {
			server := llmtest.New(t, llmtest.Reply{Text: text, Chunks: chunks})
			reply, shown, _, err := watch(t.Context(), open(t, Options{BaseURL: server.URL, Model: "m"}), hello())
			m := reply.Message
			if recovered && (len(m.Calls) != 1 || m.Calls[0].Args != `{"path":"a"}` || m.Text+shown != "") || !recovered && (m.Calls != nil || m.Text != text || shown != text) || err != nil {
				t.Errorf("%q: %+v, shown %q, %v", text, m, shown, err)
			}
		}
	}
}

func FuzzParseCalls(f *testing.F) {
	f.Add("```json\n{\"name\":\"read\",\"arguments\":{}}```")
	f.Fuzz(func(t *testing.T, text string) {
		if parseCalls("Like this: "+text, hello().Tools) != nil {
			t.Error("prose became a call")
		}
		for _, call := range parseCalls(text, hello().Tools) {
			if call.Name != "read" || call.Args[0] != '{' {
				t.Errorf("%+v", call)
			}
		}
	})
}

// clocked runs a test in fake time, against a handler that is reached without a socket.
func clocked(t *testing.T, handler http.HandlerFunc, test func(*testing.T, *Client)) {
	c := open(t, Options{BaseURL: "https://model.invalid/v1", Model: "m", Retry: func() Retry { return Retry{Times: 2, Delay: time.Minute, Idle: time.Minute} }})
	c.http.Transport = pipeTransport(handler)
	synctest.Test(t, func(t *testing.T) { test(t, c) })
}

func TestRetryAfter(t *testing.T) {
	var waits []string
	handler := func(w http.ResponseWriter, _ *http.Request) {
		if len(waits) == 0 {
			_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
			return
		}
		w.Header().Set("Retry-After", waits[0])
		w.WriteHeader(http.StatusTooManyRequests)
		waits = waits[1:]
	}
	clocked(t, handler, func(t *testing.T, c *Client) {
		start := time.Now()
		waits = []string{"1"}
		if _, _, retries, err := watch(t.Context(), c, hello()); err != nil || time.Since(start) != time.Second || !strings.HasSuffix(retries[0], "retry 1 of 2 in 1s") {
			t.Errorf("after %v: %q, %v", time.Since(start), retries, err)
		}

		start, waits = time.Now(), []string{"30"}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := c.Stream(ctx, hello(), nil); !errors.Is(err, context.Canceled) || time.Since(start) != time.Second {
			t.Errorf("a cancel, after %v: %v", time.Since(start), err)
		}

		start, waits = time.Now(), []string{"10800"}
		if _, err := c.Stream(t.Context(), hello(), nil); time.Since(start) != 0 || !strings.Contains(fmt.Sprint(err), start.Add(3*time.Hour).Format("15:04")) {
			t.Errorf("a reset hours away, after %v: %v", time.Since(start), err)
		}
	})
}

func TestSilenceTimesOutAndLengthDoesNot(t *testing.T) {
	gap := 59 * time.Second
	handler := func(w http.ResponseWriter, r *http.Request) {
		for range 100 {
			_, _ = fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"x"}}]}`+"\n\n")
			select {
			case <-time.After(gap):
			case <-r.Context().Done():
				return
			}
		}
		_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
	}
	clocked(t, handler, func(t *testing.T, c *Client) {
		if _, shown, retries, err := watch(t.Context(), c, hello()); err != nil || len(shown) != 100 || retries != nil {
			t.Errorf("a slow stream: %q, %q, %v", shown, retries, err)
		}
		gap = time.Hour
		if _, _, retries, err := watch(t.Context(), c, hello()); !strings.Contains(fmt.Sprint(err), "nothing arrived for 1m0s") || len(retries) != 1 {
			t.Errorf("a silent stream: %q, %v", retries, err)
		}
	})
}

func TestErrorsAdviseAndHideTheKey(t *testing.T) {
	const key = "sk-0123456789abcdef"
	for _, c := range []struct {
		status     int
		text, want string
	}{
		{401, "Incorrect API key " + key, "Check the key in OPENAI_API_KEY"},
		{429, "insufficient_quota", "a retry will not help"},
		{404, "no such model", "Check the model's name"},
		{400, "This model's maximum context length is 4096 tokens", "/compact"},
	} {
		server := llmtest.New(t, llmtest.Reply{Status: c.status, Text: c.text})
		client := open(t, Options{Model: "openai/m", BaseURL: server.URL, Getenv: env(t, "OPENAI_API_KEY="+key)})
		_, _, retries, err := watch(t.Context(), client, hello())
		if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, key) || retries != nil {
			t.Errorf("%d: %q, %v", c.status, retries, err)
		}
		if tooLong := c.status == 400; errors.Is(err, llm.ErrTooLong) != tooLong || tooLong && client.Model().Window != 4096 {
			t.Errorf("%d: %v, with a window of %d", c.status, err, client.Model().Window)
		}
	}
}

func TestKeyDoesNotFollowARedirect(t *testing.T) {
	other := llmtest.New(t, llmtest.Reply{Text: "ok"})
	server := httptest.NewServer(http.RedirectHandler(other.URL+"/messages", http.StatusTemporaryRedirect))
	defer server.Close()
	_, err := open(t, Options{Provider: "anthropic", BaseURL: server.URL, APIKey: "k"}).Stream(t.Context(), hello(), nil)
	if !strings.Contains(fmt.Sprint(err), "redirected to") || len(other.Requests()) > 0 {
		t.Errorf("%v, and %d requests to the other host", err, len(other.Requests()))
	}
}

func TestRefusalsAreLearnedFrom(t *testing.T) {
	server := llmtest.New(t,
		llmtest.Reply{Status: 404}, llmtest.Reply{Status: 400, Text: "m does not support tools"}, llmtest.Reply{Status: 500, Text: "image input is not supported"},
		llmtest.Reply{Text: "ok"}, llmtest.Reply{Status: 400, Text: "tool_use_failed: <function>"})
	c, req := open(t, Options{Model: "openai/gpt-5.5", BaseURL: server.URL}), hello()
	req.Messages[0].Images = []llm.Image{{MediaType: "image/png"}}
	_, shown, retries, err := watch(t.Context(), c, req)
	if err != nil {
		t.Fatal(err)
	}
	if last := server.Requests()[3]; shown != "ok" || len(retries) != 3 || last.Path != "/v1/chat/completions" || last.Tools != nil || last.Last().Images != nil {
		t.Errorf("%q, %v, %s", retries, err, last.Body)
	}
	if reply, err := c.Stream(t.Context(), req, nil); err != nil || !strings.Contains(reply.Rejected, "<function>") {
		t.Errorf("%+v, %v", reply, err)
	}
}

func TestTemplateWithoutTools(t *testing.T) {
	const call = `<tool_call>[{"name": "read", "arguments": {"path":"a"}}]</tool_call>`
	server := llmtest.New(t, llmtest.Reply{Text: call}, llmtest.Reply{Text: `[{"name":"read","arguments":{}},{"name":"read","arguments":{}}]`})
	props := map[string]string{"/props": `{"default_generation_settings":{"n_ctx":8192},"chat_template_caps":{"supports_tools":false}}`}
	c, req := open(t, Options{BaseURL: front(t, server, func(path string) string { return props[path] }), Model: "m"}), hello()
	reply, err := c.Stream(t.Context(), req, nil)
	if err != nil || len(reply.Message.Calls) != 1 {
		t.Fatalf("%+v, %v", reply, err)
	}
	req.Messages = append(req.Messages, reply.Message, llm.Message{Role: llm.Result, CallID: reply.Message.Calls[0].ID, Text: "its text"})
	reply, err = c.Stream(t.Context(), req, nil)
	sent := server.Requests()[1]
	if err != nil || len(reply.Message.Calls) != 2 || !strings.Contains(string(sent.Body), `"temperature":0.2`) ||
		sent.Tools != nil || !strings.Contains(sent.System, `{"name": "read"`) || sent.Messages[1].Text != call ||
		sent.Last().Role != llm.User || !strings.Contains(sent.Last().Text, "its text") {
		t.Errorf("%s, %v", sent.Body, err)
	}
	for _, complains := range []bool{true, false} {
		server.Add(llmtest.Reply{Text: "Now run " + call})
		if reply, err = c.Stream(t.Context(), req, nil); err != nil || reply.Message.Calls != nil || (reply.Rejected != "") != complains {
			t.Errorf("a call in prose: %+v, %v", reply, err)
		}
		req.Messages = append(req.Messages, reply.Message, llm.Message{Role: llm.User, Text: reply.Rejected})
	}
}

func TestFallback(t *testing.T) {
	down := llmtest.Reply{Status: 529, Text: "overloaded"}
	first, second := llmtest.New(t, llmtest.Reply{Status: 400}, down, down, down), llmtest.New(t, llmtest.Reply{Text: "one"}, llmtest.Reply{Text: "two"})
	c := open(t, Options{
		Provider: "anthropic", BaseURL: first.URL, APIKey: "first", Wire: "messages", Fallback: "spare/m",
		Providers: map[string]config.Provider{"spare": {BaseURL: second.URL}},
	})
	if _, err := c.Stream(t.Context(), hello(), nil); err == nil {
		t.Error("a bad request went to the fallback")
	}
	if reply, _, retries, err := watch(t.Context(), c, hello()); err != nil || reply.Message.Maker != "spare/m" || !strings.HasSuffix(retries[2], "falling back to spare/m") {
		t.Fatalf("%+v, %q, %v", reply, retries, err)
	}
	if _, shown, retries, _ := watch(t.Context(), c, hello()); shown != "two" || retries != nil || c.Model().Provider != "spare" {
		t.Errorf("the next step: %q, %q", shown, retries)
	}
	if sent := second.Requests()[0]; sent.Path != "/v1/chat/completions" || strings.Contains(fmt.Sprint(sent.Header), "first") {
		t.Errorf("the fallback got %s %v", sent.Path, sent.Header)
	}
}
