// Package mcp is the client of Model Context Protocol servers: their tools go to the model,
// their resources are mentions, and their prompts are commands.
package mcp

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/ui"
)

// A State says how a server is doing.
type State string

// The states.
const (
	Idle     State = "not started"
	Starting State = "starting"
	Ready    State = "ready"
	Failed   State = "failed"
	Disabled State = "disabled"
)

// A Server is what is known of one server at a moment.
type Server struct {
	Name      string
	Target    string // its command or address
	State     State
	Problem   string // why it failed, with the end of its output
	Tools     []Tool
	Prompts   []Prompt
	Resources []string // URIs
	LeftOut   []string // what it offers that cannot be used, and why

	instructions string
}

// Summary returns the state, with what the server offers or the first line of its problem.
func (s Server) Summary() string {
	switch s.State {
	case Ready:
		return fmt.Sprintf("ready: %s, %s, %s", ui.Count(len(s.Tools), "tool"), ui.Count(len(s.Prompts), "prompt"), ui.Count(len(s.Resources), "resource"))
	case Failed:
		return "failed: " + ui.OneLine(strings.ReplaceAll(s.Problem, "\n", " "), 200)
	}
	return string(s.State)
}

// A Tool is one of a server's tools, as the model is told of it.
type Tool struct {
	llm.Tool
	Own string // the server's name for it
}

// A Prompt is one of a server's prompts.
type Prompt struct {
	Name, Description string
	Arguments         []Argument
}

// An Argument is a Prompt's parameter.
type Argument struct {
	Name, Description string
	Required          bool
}

// Servers is the feature's handle. It follows the settings and the project's trust.
type Servers struct {
	agent   *agent.Agent
	version string
	lazy    bool

	mu      sync.Mutex
	servers map[string]*server
	closed  bool
}

// New returns the feature. If it is lazy, a server starts only when something is wanted of it.
func New(a *agent.Agent, version string, lazy bool) agent.Feature {
	m := &Servers{agent: a, version: version, lazy: lazy, servers: map[string]*server{}}
	return agent.Feature{
		Handle: m, Tools: m.tools, Hooks: agent.Hooks{Request: m.instruct}, Status: m.badge, Close: m.close,
		Start: func() {
			a.Config.Watch(m.follow)
			m.follow()
		},
	}
}

// follow ends the servers whose settings have changed or gone, and takes up the new ones.
func (m *Servers) follow() {
	m.mu.Lock()
	defer m.mu.Unlock()
	wanted := specs(m.agent.Config, m.agent.Workspace.Root())
	for name, s := range m.servers {
		if now, ok := wanted[name]; !ok || !reflect.DeepEqual(now, s.spec) {
			s.stop()
			delete(m.servers, name)
		}
	}
	for name, spec := range wanted {
		if m.servers[name] == nil && !m.closed {
			if m.servers[name] = newServer(m.agent, m.version, name, spec); !m.lazy {
				m.servers[name].start()
			}
		}
	}
}

func (m *Servers) close() {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	var closing sync.WaitGroup
	for _, s := range m.all() {
		closing.Go(s.close)
	}
	closing.Wait()
}

func (m *Servers) all() []*server {
	m.mu.Lock()
	defer m.mu.Unlock()
	var list []*server
	for _, name := range slices.Sorted(maps.Keys(m.servers)) {
		list = append(list, m.servers[name])
	}
	return list
}

func (m *Servers) find(name string) (*server, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch s := m.servers[name]; {
	case s == nil:
		return nil, fmt.Errorf("there is no MCP server %q; /mcp lists them", name)
	case s.spec.Disabled:
		return nil, fmt.Errorf("the MCP server %s is disabled; take that out of its settings, and /reload", name)
	default:
		return s, nil
	}
}

// List returns each server as it is now.
func (m *Servers) List() []Server {
	var list []Server
	for _, s := range m.all() {
		list = append(list, s.snapshot())
	}
	return list
}

// Settled is List once the servers have started, or mcp.wait has passed.
func (m *Servers) Settled(ctx context.Context) []Server {
	m.settled(ctx)
	return m.List()
}

func (m *Servers) settled(ctx context.Context) []*server {
	servers := m.all()
	for _, s := range servers {
		s.start()
	}
	for _, s := range servers {
		s.settle(ctx)
	}
	return servers
}

// Await does the same for one server.
func (m *Servers) Await(ctx context.Context, name string) {
	if s, err := m.find(name); err == nil {
		s.settle(ctx)
	}
}

// Restart ends a server and starts it again. It does not wait for the start.
func (m *Servers) Restart(name string) error {
	old, err := m.find(name)
	if err != nil {
		return err
	}
	old.close()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.servers[name] == old && !m.closed {
		m.servers[name] = newServer(m.agent, m.version, name, old.spec)
		m.servers[name].start()
	}
	return nil
}

func (m *Servers) badge(status *ui.Status) {
	ready, enabled := 0, 0
	for _, s := range m.List() {
		if s.State == Ready {
			ready++
		}
		if s.State != Disabled && s.State != Idle {
			enabled++
		}
	}
	if enabled > 0 {
		status.Badges = append(status.Badges, fmt.Sprintf("mcp %d/%d", ready, enabled))
	}
}
