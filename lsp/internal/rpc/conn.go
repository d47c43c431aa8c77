// Package rpc is a JSON-RPC connection on which notifications apply in order,
// requests run side by side, and a bad message or a panic costs only itself.
package rpc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// RequestFailed is LSP's error code for a sound request that did not succeed.
const RequestFailed jsonrpc2.Code = -32803

// Work is the part of a request that may wait. It runs beside the reader.
type Work func(context.Context) (any, error)

// A Conn is one end of a connection. Register its handlers, then call Run.
type Conn struct {
	// Admit, if set, can refuse a message before its handler sees it.
	Admit func(method string) error

	wire          jsonrpc2.Conn
	log           *log.Logger
	requests      map[string]func(params []byte) (Work, error)
	notifications map[string]func(params []byte) error

	life    context.Context // ends with the input
	end     context.CancelFunc
	serving atomic.Int64 // requests and work under way; unlike a WaitGroup, it may rise while drain waits
	cancels sync.Map     // of context.CancelFunc, by jsonrpc2.ID
}

// New returns a connection that logs what it drops.
func New(in io.Reader, out io.Writer, logger *log.Logger) *Conn {
	c := &Conn{log: logger, requests: map[string]func([]byte) (Work, error){}, notifications: map[string]func([]byte) error{}}
	c.life, c.end = context.WithCancel(context.Background())
	writer := jsonrpc2.NewHeaderStream(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(nil), out})
	c.wire = jsonrpc2.NewConn(&frames{writer, bufio.NewReaderSize(in, 32<<10), c}, jsonrpc2.WithCodec(codec{}))
	OnNotification(c, protocol.MethodCancelRequest, func(p *struct {
		ID protocol.LSPAny `json:"id"`
	}) {
		if cancel, running := c.cancels.Load(parseID(p.ID)); running {
			cancel.(context.CancelFunc)()
		}
	})
	return c
}

// OnNotification registers a handler. It runs on the reader, so it must neither wait nor write.
func OnNotification[P any](c *Conn, method string, handle func(*P)) {
	c.notifications[method] = func(raw []byte) error {
		params, err := decode[P](raw)
		if err == nil {
			handle(params)
		}
		return err
	}
}

// OnRequest registers a handler in two parts. The first runs in order with the
// notifications and under their rules, so it sees documents as the sender did.
func OnRequest[P any](c *Conn, method string, begin func(*P) (Work, error)) {
	c.requests[method] = func(raw []byte) (Work, error) {
		params, err := decode[P](raw)
		if err != nil {
			return nil, err
		}
		return begin(params)
	}
}

// Result is the Work of a request whose first part has found the answer.
func Result(value any) Work { return func(context.Context) (any, error) { return value, nil } }

func decode[P any](raw []byte) (*P, error) {
	params := new(P)
	if len(raw) == 0 || string(raw) == "[]" { // Lua cannot tell an empty object from an empty list
		return params, nil
	}
	if err := protocol.Unmarshal(raw, params); err != nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "invalid params: %v", err)
	}
	return params, nil
}

// Run serves until ctx or the input ends, or Close is called. It then cancels
// the running requests and waits briefly for their answers.
func (c *Conn) Run(ctx context.Context) {
	c.wire.Go(context.Background(), c.handle)
	select {
	case <-ctx.Done():
	case <-c.life.Done():
	}
	c.drain()
}

// Close makes Run return.
func (c *Conn) Close() { c.end() }

// Context returns a context that ends with the connection.
func (c *Conn) Context() context.Context { return c.life }

// Go runs work that outlives a handler. Run waits for it like for a request.
func (c *Conn) Go(work func(context.Context)) {
	c.serving.Add(1)
	go func() {
		defer c.serving.Add(-1)
		_ = c.Guard(func() error { work(c.life); return nil }) // Guard logs it
	}()
}

func (c *Conn) drain() {
	c.end()
	for deadline := time.Now().Add(3 * time.Second); c.serving.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

func (c *Conn) handle(pooled context.Context, req *jsonrpc2.Request) (result any, err error) {
	method := req.Method()
	if c.Admit != nil {
		err = c.Admit(method)
	}
	if !req.IsCall() {
		if notify := c.notifications[method]; notify != nil && err == nil {
			if err := c.Guard(func() error { return notify(req.Params()) }); err != nil {
				c.log.Printf("dropped %s: %v", method, err)
			}
		}
		return nil, nil
	}

	ctx, cancel := context.WithCancel(c.life)
	defer cancel()
	c.cancels.Store(req.ID(), cancel)
	defer c.cancels.Delete(req.ID())
	var work Work
	if begin := c.requests[method]; begin == nil && err == nil {
		err = jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "there is no method %q", method)
	} else if err == nil {
		err = c.Guard(func() (err error) { work, err = begin(req.Params()); return err })
	}

	// After Async the context is no longer pooled, and it ends once the response is written.
	c.serving.Add(1)
	jsonrpc2.Async(pooled)
	context.AfterFunc(pooled, func() { c.serving.Add(-1) })
	if err == nil {
		err = c.Guard(func() (err error) { result, err = work(ctx); return err })
	}
	return result, coded(ctx, err)
}

// Guard turns a panic in f into an error, and logs its stack.
func (c *Conn) Guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.log.Printf("panic: %v\n%s", cause, debug.Stack())
			err = jsonrpc2.Errorf(jsonrpc2.InternalError, "internal error: %v; the server's log has the stack", cause)
		}
	}()
	return f()
}

func coded(ctx context.Context, err error) error {
	// An error that merely wraps a code got it from a call of ours, and it means nothing to the caller.
	switch _, hasCode := err.(*jsonrpc2.Error); {
	case err == nil, hasCode:
		return err
	case ctx.Err() != nil, errors.Is(err, context.Canceled):
		return jsonrpc2.NewError(protocol.CodeRequestCancelled, "cancelled")
	}
	return jsonrpc2.NewError(RequestFailed, err.Error())
}

// Call sends a request and waits for its result; if ctx ends first, the request is
// withdrawn. A method that the peer lacks gives errors.ErrUnsupported.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	if err := ctx.Err(); err != nil {
		return err
	}
	err := protocol.Call(ctx, c.wire, method, params, result)
	if errors.Is(err, jsonrpc2.ErrMethodNotFound) {
		return errors.ErrUnsupported
	}
	return err
}

// Notify sends a notification. It fails only once the peer is gone, when nobody is left to tell.
func (c *Conn) Notify(method string, params any) {
	if err := c.wire.Notify(context.Background(), method, params); err != nil && c.life.Err() == nil {
		c.log.Printf("cannot send %s: %v", method, err)
	}
}

// codec is the protocol's own, which alone knows its unions and optional fields.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return protocol.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return protocol.Unmarshal(data, v) }
