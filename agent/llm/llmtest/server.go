// Package llmtest is a scripted model on loopback. It speaks all three wire formats.
package llmtest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"stoker/agent/llm"
)

// A Reply is what the server answers to one request.
type Reply struct {
	Text      string
	Thinking  string
	Calls     []llm.Call      // a missing ID is made up
	Usage     llm.Usage       // zero: a token for every four bytes of the request and of the reply
	Status    int             // an HTTP error, with Text as its message
	Header    http.Header     // added to the response
	Hang      bool            // send Text, then stall until the client leaves
	Cut       bool            // close the stream before it is complete
	Truncated bool            // end as the token limit does
	Gate      <-chan struct{} // wait for it after the first chunk
	Chunks    int             // the pieces that Text comes in
	Pace      time.Duration   // the time from one piece to the next
}

// A Server answers each request with the next of its replies.
type Server struct {
	URL string // a base_url
	// Respond answers once the replies have run out. Set it before the first request.
	// Without it, such a request gets a 400.
	Respond func(Request) Reply

	mu       sync.Mutex
	replies  []Reply
	requests []Request
	served   llm.Usage
	calls    int
	closing  chan struct{}
}

// New starts a server that lasts as long as the test.
func New(t testing.TB, replies ...Reply) *Server {
	s := &Server{replies: slices.Clone(replies), closing: make(chan struct{})}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.handler(chat{}))
	mux.Handle("POST /v1/responses", s.handler(responses{}))
	mux.Handle("POST /v1/messages", s.handler(messages{}))
	server := httptest.NewServer(mux)
	s.URL = server.URL + "/v1"
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// Add appends replies to the script.
func (s *Server) Add(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, replies...)
}

// Requests returns the requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Forget drops the requests so far, which a long test could not hold.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

// Served returns the total usage of the complete replies.
func (s *Server) Served() llm.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.served
}

// Pending returns how many replies are left.
func (s *Server) Pending() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.replies)
}

func (s *Server) next(req Request) Reply {
	s.mu.Lock()
	s.requests = append(s.requests, req)
	reply, scripted := Reply{Status: http.StatusBadRequest, Text: "the script has no reply left"}, len(s.replies) > 0
	if scripted {
		reply, s.replies = s.replies[0], s.replies[1:]
	}
	s.mu.Unlock()
	if !scripted && s.Respond != nil {
		reply = s.Respond(req)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	reply.Calls = slices.Clone(reply.Calls)
	size := len(reply.Text) + len(reply.Thinking)
	for i := range reply.Calls {
		s.calls++
		if size += len(reply.Calls[i].Args); reply.Calls[i].ID == "" {
			reply.Calls[i].ID = fmt.Sprint("call_", s.calls)
		}
	}
	if reply.Usage == (llm.Usage{}) {
		reply.Usage = llm.Usage{Input: len(req.Body) / 4, Output: size/4 + 1}
	}
	return reply
}

type object = map[string]any

// A format spells the parts of a reply as events.
type format interface {
	begin(Reply) []object
	text(piece string) object
	calls(Reply) []object
	end(Reply) []object
}

func (s *Server) handler(f format) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		arrived := time.Now()
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		request := decode(r, body)
		request.Arrived = arrived
		reply := s.next(request)
		maps.Copy(w.Header(), reply.Header)
		if reply.Status != 0 {
			w.WriteHeader(reply.Status)
			_ = json.NewEncoder(w).Encode(object{"error": object{"message": reply.Text}})
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(events ...object) {
			for _, event := range events {
				data, _ := json.Marshal(event)
				_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
			}
		}
		wait := func(gate <-chan struct{}) bool {
			_ = http.NewResponseController(w).Flush()
			select {
			case <-gate:
				return true
			case <-r.Context().Done():
			case <-s.closing:
			}
			return false
		}
		send(f.begin(reply)...)
		start := time.Now()
		for i, piece := range split(reply.Text, reply.Chunks) {
			if early := time.Until(start.Add(time.Duration(i) * reply.Pace)); early > 0 {
				_ = http.NewResponseController(w).Flush()
				time.Sleep(early)
			}
			send(f.text(piece))
			if i == 0 && reply.Gate != nil && !wait(reply.Gate) {
				return
			}
		}
		if reply.Hang && !wait(nil) {
			return
		}
		if send(f.calls(reply)...); reply.Cut {
			return
		}
		s.mu.Lock()
		s.served = s.served.Add(reply.Usage)
		s.mu.Unlock()
		send(f.end(reply)...)
		if f == (chat{}) {
			_, _ = io.WriteString(w, "data: [DONE]\n\n")
		}
	}
}

// split cuts text into n pieces, at least one, between characters.
func split(text string, n int) []string {
	runes := []rune(text)
	pieces := make([]string, max(1, min(n, len(runes))))
	for i := range pieces {
		pieces[i] = string(runes[i*len(runes)/len(pieces) : (i+1)*len(runes)/len(pieces)])
	}
	return pieces
}
