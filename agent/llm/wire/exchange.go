package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	openai "github.com/sashabaranov/go-openai"

	"stoker/agent/llm"
)

// After a reply is complete, these bound the wait for its usage and for the end of the body,
// which frees the connection for the next request.
const (
	usageWait = 3 * time.Second
	drainWait = 50 * time.Millisecond
)

// An exchange is one HTTP request and its stream. It is go-openai's HTTPDoer.
type exchange struct {
	Endpoint
	patch  object // replaces members of the request's body
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	body   io.ReadCloser
	events *events
}

func newExchange(ctx context.Context, to Endpoint, patch object) *exchange {
	x := &exchange{Endpoint: to, patch: patch}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	x.timer = time.AfterFunc(time.Hour, func() {
		x.cancel(&Error{Kind: Silent, Message: fmt.Sprintf("nothing arrived for %v or more", to.Idle)})
	})
	x.heard()
	return x
}

func (x *exchange) heard() {
	if x.Idle > 0 {
		x.timer.Reset(x.Idle + x.Warmup)
	} else {
		x.timer.Stop()
	}
}

func (x *exchange) openAI() *openai.Client {
	config := openai.DefaultConfig(x.Key)
	config.BaseURL, config.HTTPClient = x.URL, x
	return openai.NewClientWithConfig(config)
}

// Do sends a request with its body patched, and turns a failure into an *Error.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	body, err := x.patched(req.Body)
	if err != nil {
		return nil, &Error{Kind: Refused, Message: "the request cannot be encoded: " + err.Error()}
	}
	if x.Sent != nil {
		x.Sent(body)
	}
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req.Body, _ = req.GetBody()
	req.ContentLength = int64(len(body))
	maps.Copy(req.Header, x.Header)
	resp, err := x.Client.Do(req)
	if err != nil {
		return nil, x.broken(err)
	}
	x.body = resp.Body
	if resp.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
		return nil, responseError(resp, text, time.Now())
	}
	x.events = newEvents(x)
	framed := *resp
	framed.Body = io.NopCloser(x.events)
	return &framed, nil
}

func (x *exchange) patched(envelope io.Reader) ([]byte, error) {
	var members map[string]jsontext.Value
	data, err := io.ReadAll(envelope)
	if err == nil {
		err = unmarshal(data, &members)
	}
	if err != nil {
		return nil, err
	}
	for name, value := range members {
		if _, replaced := x.patch[name]; !replaced {
			x.patch[name] = value
		}
	}
	for name, value := range x.Options {
		x.patch[name] = value
	}
	return marshal(x.patch)
}

func (x *exchange) Read(p []byte) (int, error) {
	// Only time spent waiting counts as silence, not the time that a slow consumer takes.
	x.heard()
	n, err := x.body.Read(p)
	x.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = x.broken(err)
	}
	return n, err
}

func (x *exchange) broken(err error) error {
	if cause := context.Cause(x.ctx); cause != nil {
		return cause
	}
	return networkError(err)
}

func (x *exchange) close() {
	x.timer.Stop()
	x.cancel(nil)
	if x.body != nil {
		_ = x.body.Close()
	}
}

// A decoder builds a reply from the events of one format.
type decoder interface {
	event(data []byte) error
	state() *draft
	finish()
}

// decode feeds the events that next returns to d, up to the end of the reply.
func (x *exchange) decode(next func() ([]byte, error), d decoder) (llm.Reply, error) {
	draft, seen := d.state(), false
	for !draft.closed {
		data, err := next()
		if err == nil {
			seen = true
			if err = d.event(data); err == nil && draft.size > maxReply {
				err = errTooLarge("reply", maxReply)
			}
		}
		if err == nil {
			if draft.size > 0 {
				x.Warmup = 0
			}
			if draft.complete {
				x.Idle, x.Warmup = usageWait, 0
			}
			continue
		}
		failure, _ := errors.AsType[*Error](err)
		ended := errors.Is(err, io.EOF)
		if ended && x.events.done && draft.doneEnds || draft.complete && (ended || failure != nil && failure.lost()) {
			break
		}
		if ended && !seen && len(x.events.other) > 0 {
			err = &Error{Kind: NotFound, Message: "the answer is not a model's stream: " + excerpt(x.events.other)}
		} else if ended {
			err = &Error{Kind: Cut, Message: "the stream ended before the reply was complete"}
		}
		return llm.Reply{}, err
	}
	x.timer.Reset(drainWait)
	_, _ = io.CopyN(io.Discard, x.body, 64<<10)
	d.finish()
	return draft.reply()
}
