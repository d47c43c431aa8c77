//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// A model answers from a script and times the gaps between requests. It parses
// nothing while the clock runs, so that no agent pays for a larger request twice.
type model struct {
	mu sync.Mutex
	script
}

// A script is one run's replies, and what was measured during it.
type script struct {
	tool   string
	args   []string // one call each, before the answer
	chunks int      // of the answer
	atEnd  func()   // is called before the answer

	first, last []byte // requests
	firstAt     time.Time
	repliedAt   time.Time
	gaps        []float64 // milliseconds from a reply to the next request
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	arrived := time.Now()
	if err != nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	write := chat
	if strings.HasSuffix(r.URL.Path, "/responses") {
		write = responses
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if !bytes.Contains(body, []byte(`"tools":[{`)) {
		_, _ = w.Write(write(0, "", "", 1)) // a request for a title
		return
	}
	if m.last = body; m.first == nil {
		m.first, m.firstAt = body, arrived
	} else {
		m.gaps = append(m.gaps, arrived.Sub(m.repliedAt).Seconds()*1000)
	}
	var reply []byte
	if step := len(m.gaps); step < len(m.args) {
		reply = write(step, m.tool, m.args[step], 0)
	} else {
		m.atEnd()
		reply = write(step, "", "", m.chunks)
	}
	m.repliedAt = time.Now()
	_, _ = w.Write(reply) // an agent that has gone fails its run
}

func word(i int) string {
	if i%12 == 11 {
		return fmt.Sprintf(`word%d.\n\n`, i)
	}
	return fmt.Sprintf("word%d ", i)
}

func chat(step int, tool, args string, chunks int) []byte {
	var out []byte
	chunk := func(delta, finish, usage string) {
		out = fmt.Appendf(out, `data: {"id":"c","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":%s,"finish_reason":%s}]%s}`+"\n\n", delta, finish, usage)
	}
	finish := `"stop"`
	if tool != "" {
		chunk(fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,"arguments":%q}}]}`, step, tool, args), "null", "")
		finish = `"tool_calls"`
	}
	for i := range chunks {
		chunk(`{"content":"`+word(i)+`"}`, "null", "")
	}
	chunk("{}", finish, `,"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":110}`)
	return append(out, "data: [DONE]\n\n"...)
}

func responses(step int, tool, args string, chunks int) []byte {
	var out []byte
	event := func(kind, fields string) {
		out = fmt.Appendf(out, "event: response.%s\ndata: {\"type\":\"response.%[1]s\",%s}\n\n", kind, fields)
	}
	event("created", `"response":{"id":"r"}`)
	if tool != "" {
		event("output_item.done", fmt.Sprintf(`"output_index":0,"item":{"type":"function_call","id":"fc_%d","call_id":"call_%[1]d","name":%q,"arguments":%q}`, step, tool, args))
	} else {
		const message = `"output_index":0,"item":{"type":"message","id":"msg","role":"assistant","content":[{"type":"output_text","text":"%s"}]}`
		event("output_item.added", fmt.Sprintf(message, ""))
		var whole strings.Builder
		for i := range chunks {
			whole.WriteString(word(i))
			event("output_text.delta", `"output_index":0,"item_id":"msg","delta":"`+word(i)+`"`)
		}
		event("output_item.done", fmt.Sprintf(message, whole.String()))
	}
	event("completed", `"response":{"id":"r","usage":{"input_tokens":100,"output_tokens":10,"total_tokens":110}}`)
	return out
}
