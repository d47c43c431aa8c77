package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"stoker/agent/llm"
)

var formats = map[string]Format{"chat": Chat, "responses": Responses, "messages": Messages}

// splitBody answers every request with its data, in pieces of at most size bytes.
type splitBody struct {
	data   []byte
	size   int
	random *rand.Rand
}

func (b *splitBody) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(b)}, nil
}

func (b *splitBody) Read(p []byte) (int, error) {
	if len(b.data) == 0 {
		return 0, io.EOF
	}
	n := copy(p, b.data[:min(len(b.data), 1+b.random.IntN(b.size))])
	b.data = b.data[n:]
	return n, nil
}

// replay decodes a body, and checks that the deltas add up to the reply.
func replay(t testing.TB, format string, data []byte, size int) (llm.Reply, error) {
	t.Helper()
	body := &splitBody{data, size, rand.New(rand.NewPCG(uint64(size), uint64(len(data))))}
	var text, thinking strings.Builder
	to := Endpoint{Client: &http.Client{Transport: body}, URL: "http://model.invalid"}
	reply, err := formats[format](context.Background(), to, Request{Model: "m", Maker: "p/m"}, func(d llm.Delta) {
		text.WriteString(d.Text)
		thinking.WriteString(d.Thinking)
	})
	if m := reply.Message; err == nil && (m.Text != text.String() || m.Thinking != thinking.String()) {
		t.Errorf("the deltas give %q and %q, the reply %q and %q", &text, &thinking, m.Text, m.Thinking)
	}
	return reply, err
}

type recordedCall struct {
	Name      string
	Arguments any
}

func TestRecordedStreams(t *testing.T) {
	dir := os.Getenv("STOKER_STREAMS")
	if dir == "" {
		t.Skip("STOKER_STREAMS names no folder of recordings")
	}
	var expected map[string]struct {
		Wire, Text string
		Error      bool
		Calls      []recordedCall
	}
	index, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil || json.Unmarshal(index, &expected) != nil || len(expected) == 0 {
		t.Fatalf("cannot read expected.json: %v", err)
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			for _, size := range []int{1 << 20, 300, 17, 2} {
				reply, err := replay(t, want.Wire, data, size)
				if want.Error != (err != nil) {
					t.Fatalf("error: %v", err)
				} else if want.Error {
					continue
				}
				calls := []recordedCall{}
				for _, call := range reply.Message.Calls {
					calls = append(calls, recordedCall{Name: call.Name})
					if err := json.Unmarshal([]byte(call.Args), &calls[len(calls)-1].Arguments); err != nil {
						t.Errorf("arguments %q: %v", call.Args, err)
					}
				}
				if reply.Message.Text != want.Text || !reflect.DeepEqual(calls, want.Calls) {
					t.Fatalf("in pieces of %d: got %q %v, want %q %v", size, reply.Message.Text, calls, want.Text, want.Calls)
				}
				if bytes.Contains(data, []byte(`"usage":{`)) && (reply.Usage.Output == 0 || reply.Usage.Tokens() == reply.Usage.Output) {
					t.Errorf("usage %+v", reply.Usage)
				}
			}
			if _, err := replay(t, want.Wire, data[:len(data)/8], 300); err == nil {
				t.Error("the first eighth of the stream passed for a whole reply")
			}
		})
	}
}
