package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// within gives up on a job when ctx ends. The SDK does not while it writes to a server that has stopped reading.
func within[T any](ctx context.Context, job func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if problem := recover(); problem != nil {
				err = fmt.Errorf("its answer cannot be understood: %v", problem)
			}
			done <- err
		}()
		value, err = job()
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// request makes one request, within mcp.call_timeout. Its error names the server, and says so if that was its end.
func request[T any](ctx context.Context, s *server, send func(context.Context, *sdk.ClientSession) (T, error)) (value T, err error) {
	if limit := s.agent.Config.Get().MCP.CallTimeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the MCP server %s gave no answer within %v (mcp.call_timeout)", s.snapshot().Name, limit))
		defer cancel()
	}
	s.wanted.Store(true)
	defer s.wanted.Store(true)
	var session *sdk.ClientSession
	var mask *strings.Replacer
	for range 2 { // a server that has forgotten the session did nothing, so the request can go again
		last := session
		if !s.await(ctx, func() bool {
			session, mask = s.session, s.mask
			return s.now.State == Failed || s.now.State == Ready && session != last
		}) || session == nil {
			break
		}
		if value, err = within(ctx, func() (T, error) { return send(ctx, session) }); err == nil {
			return value, nil
		} else if !errors.Is(err, sdk.ErrSessionMissing) {
			break
		}
	}
	if ctx.Err() != nil {
		return value, context.Cause(ctx)
	}
	if _, answered := errors.AsType[*jsonrpc.Error](err); !answered {
		soon, cancel := context.WithTimeout(ctx, 5*farewell)
		defer cancel()
		s.await(soon, func() bool { return s.now.State == Failed })
	}
	now := s.snapshot()
	if now.State == Failed {
		return value, fmt.Errorf("the MCP server %s is lost until /mcp restart %[1]s: %s", now.Name, now.Problem)
	}
	return value, fmt.Errorf("the MCP server %s: %s", now.Name, mask.Replace(err.Error()))
}
