package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stoker/agent"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

// handshakeVersion is the last protocol version that opens with "initialize". It is tried first,
// because many older servers exit or fall silent at any other first message.
const handshakeVersion = "2025-11-25"

// farewell is how long a server gets to report its exit, or to take note of ours.
const farewell = 300 * time.Millisecond

// A server is one run of a spec, from its start to its failure or the end of stoker.
type server struct {
	agent   *agent.Agent
	version string
	spec    spec

	ctx    context.Context
	stop   context.CancelFunc
	once   sync.Once
	ended  chan struct{}
	stale  chan struct{} // a list has changed
	warned atomic.Bool   // the user knows that it is slow to start
	wanted atomic.Bool   // it is new or has been used since its session was last renewed, so renewing cannot spin
	calls  sync.Map      // a func(string) for each progress token

	mu       sync.Mutex
	now      Server
	session  *sdk.ClientSession
	mask     *strings.Replacer
	patience time.Time     // until when a prompt waits for the start or the new lists
	moved    chan struct{} // closed and replaced at each change
}

func newServer(a *agent.Agent, version, name string, s spec) *server {
	server := &server{
		agent: a, version: version, spec: s, now: Server{Name: name, Target: s.target(), State: Idle},
		ended: make(chan struct{}), stale: make(chan struct{}, 1), moved: make(chan struct{}),
	}
	server.wanted.Store(true)
	server.ctx, server.stop = context.WithCancel(context.Background())
	if s.Disabled {
		server.now.State = Disabled
	}
	return server
}

func (s *server) snapshot() Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

func (s *server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.moved)
	s.moved = make(chan struct{})
}

// await waits until a condition on the guarded fields holds, or ctx ends.
func (s *server) await(ctx context.Context, holds func() bool) bool {
	for {
		s.mu.Lock()
		done, moved := holds(), s.moved
		s.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return false
		}
	}
}

func (s *server) bePatient() { s.patience = time.Now().Add(s.agent.Config.Get().MCP.Wait) }

// settle starts the server if need be, and waits for its lists while the patience lasts.
func (s *server) settle(ctx context.Context) Server {
	s.start()
	s.mu.Lock()
	ctx, cancel := context.WithDeadline(ctx, s.patience)
	s.mu.Unlock()
	defer cancel()
	s.await(ctx, func() bool { return s.patience.IsZero() })
	return s.snapshot()
}

func (s *server) start() {
	if s.spec.Disabled {
		return
	}
	s.once.Do(func() {
		s.update(func() { s.now.State = Starting; s.bePatient() })
		go s.run()
	})
}

// close ends the server, and waits briefly for that.
func (s *server) close() {
	s.once.Do(func() { close(s.ended) })
	s.stop()
	select {
	case <-s.ended:
	case <-time.After(farewell):
	}
}

func (s *server) run() {
	defer close(s.ended)
	version := handshakeVersion
	for {
		err := s.serve(version)
		_, rejected := errors.AsType[*jsonrpc.Error](err)
		switch wasReady := s.snapshot().State == Ready; {
		case s.ctx.Err() != nil:
			s.fail("it was stopped")
			return
		case rejected && !wasReady && version != "":
			version = "" // the SDK's latest
		case errors.Is(err, sdk.ErrSessionMissing) && wasReady && s.wanted.Swap(false):
			s.update(func() { s.now.State = Starting; s.bePatient() })
		default:
			problem, name := s.mask.Replace(err.Error()), s.snapshot().Name
			ui.Notify(s.agent.Front, ui.Warning, "The MCP server %s failed: %s\n/mcp restart %s tries again.", name, problem, name)
			s.fail(problem)
			s.announce()
			return
		}
	}
}

func (s *server) fail(problem string) {
	s.update(func() {
		s.now = Server{Name: s.now.Name, Target: s.now.Target, State: Failed, Problem: problem}
		s.session, s.patience = nil, time.Time{}
	})
}

func (s *server) announce() {
	s.agent.Announce()
	s.agent.Front.Emit(ui.Request{Action: ui.Reload})
}

// serve holds one connection until it ends, and says why it did.
func (s *server) serve(version string) error {
	settings, mask, err := s.spec.resolve(s.agent.Config.Getenv)
	if s.update(func() { s.mask = mask }); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(s.ctx)
	defer end(nil)
	if settings.URL != "" {
		var refusal atomic.Pointer[string]
		err := s.converse(ctx, end, remote(settings, func(status string) { refusal.Store(&status) }), version)
		if status := refusal.Load(); status != nil && !errors.Is(err, sdk.ErrSessionMissing) {
			return fmt.Errorf("it answers %s; give it a valid token in headers, as there is no browser sign-in", *status)
		}
		return err
	}
	log := proc.NewExcerpt(8 << 10)
	transport, child, err := startChild(ctx, s.agent.Workspace, settings, log)
	if err != nil {
		return err
	}
	err = s.converse(ctx, end, transport, version)
	if _, answered := errors.AsType[*jsonrpc.Error](err); !answered && ctx.Err() == nil {
		select {
		case <-child.Done():
			err = errors.New("it exited")
			if exit, ok := errors.AsType[*proc.ExitError](child.Wait()); ok {
				err = fmt.Errorf("it exited with status %d", exit.Code)
			}
		case <-time.After(3 * farewell):
		}
	}
	if tail := lastLines(mask.Replace(log.String())); tail != "" {
		return fmt.Errorf("%w. Its last output:\n%s", err, tail)
	}
	return err
}

func lastLines(text string) string {
	const most = 12
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")), "\n")
	return proc.Shorten(strings.Join(lines[max(0, len(lines)-most):], "\n"), 2<<10)
}

// converse opens a session and keeps its lists fresh. It returns the reason for its end.
func (s *server) converse(ctx context.Context, end context.CancelCauseFunc, transport sdk.Transport, version string) error {
	inTime := func() bool { return true }
	if limit := s.agent.Config.Get().MCP.StartTimeout; limit > 0 {
		inTime = time.AfterFunc(limit, func() { end(fmt.Errorf("it gave no answer within %v (mcp.start_timeout)", limit)) }).Stop
		defer inTime()
	}
	session, err := within(ctx, func() (*sdk.ClientSession, error) {
		return s.client().Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer func() {
		parting, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		_, _ = within(parting, func() (any, error) { return nil, session.Close() }) // the reason for the end is known
	}()
	closed := make(chan error, 1)
	go func() { closed <- cmp.Or(session.Wait(), errors.New("it closed the connection")) }()
	for first := true; ; first = false {
		lists, err := s.list(ctx, session)
		if err != nil && first {
			return cmp.Or(context.Cause(ctx), err)
		}
		inTime()
		s.update(func() {
			if s.session = session; err == nil {
				s.now = lists
			}
			if len(s.stale) == 0 {
				s.patience = time.Time{}
			}
		})
		s.announce()
		select {
		case <-s.stale:
		case err := <-closed:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// client offers the server nothing: no sampling, no questions, and no roots, which some servers would put in place of the folders that the user gave them.
func (s *server) client() *sdk.Client {
	changed := func() {
		s.update(func() {
			if s.patience.IsZero() {
				s.bePatient()
			}
			select {
			case s.stale <- struct{}{}:
			default:
			}
		})
	}
	return sdk.NewClient(&sdk.Implementation{Name: "stoker", Version: s.version}, &sdk.ClientOptions{
		Capabilities:               &sdk.ClientCapabilities{},
		ToolListChangedHandler:     func(context.Context, *sdk.ToolListChangedRequest) { changed() },
		PromptListChangedHandler:   func(context.Context, *sdk.PromptListChangedRequest) { changed() },
		ResourceListChangedHandler: func(context.Context, *sdk.ResourceListChangedRequest) { changed() },
		ProgressNotificationHandler: func(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
			if show, ok := s.calls.Load(fmt.Sprint(req.Params.ProgressToken)); ok {
				show.(func(string))(progress(req.Params))
			}
		},
	})
}

func progress(p *sdk.ProgressNotificationParams) string {
	if p.Message == "" && p.Total > 0 {
		return fmt.Sprintf("%v of %v", p.Progress, p.Total)
	}
	return cmp.Or(p.Message, fmt.Sprint(p.Progress))
}
