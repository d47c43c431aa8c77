package providers

import (
	"testing"

	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
)

func TestRoundTrip(t *testing.T) {
	server := llmtest.New(t, llmtest.Reply{Text: "héllo", Chunks: 3, Calls: []llm.Call{{Name: "read", Args: `{"path":"a"}`}}})
	p, err := Open(t.Context(), Options{BaseURL: server.URL, Model: "m"})
	if err != nil {
		t.Fatal(err)
	}
	reply, err := p.Stream(t.Context(), llm.Request{System: "s", Messages: []llm.Message{{Role: llm.User, Text: "hi"}}, Tools: []llm.Tool{{Name: "read"}}}, nil)
	sent := server.Requests()[0]
	if err != nil || reply.Message.Text != "héllo" || reply.Message.Calls[0].Args != `{"path":"a"}` || sent.System != "s" || sent.Last().Text != "hi" || sent.Tools[0] != "read" {
		t.Fatalf("%+v, %v, %s", reply, err, sent.Body)
	}
}
