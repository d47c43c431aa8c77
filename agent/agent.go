// Package agent is the turn loop. It names no feature: tools, prompt sections and hooks plug into it.
package agent

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"stoker/agent/config"
	"stoker/agent/llm"
	"stoker/agent/permission"
	"stoker/agent/session"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// An Agent is what all turns share. Its fields do not change once it is assembled.
type Agent struct {
	Workspace *workspace.Workspace
	Config    *config.Config
	Policy    *permission.Policy
	// Model returns the model in use, or says how to set one up.
	Model func(context.Context) (llm.Provider, error)
	// Front lasts as long as the session, and gets what happens between calls.
	Front ui.Frontend
	// Announce tells the front end that the status has changed.
	Announce func()
	Features []Feature

	log   atomic.Pointer[session.Log]
	texts seenTexts

	mu     sync.Mutex
	system string
}

// A Feature plugs into the agent. Every field is optional, and making one does no work.
type Feature struct {
	// Handle is the feature's own object, which commands get with Find.
	Handle any
	// Tools is called before each step, with the tools of the features before it, and returns the new list.
	Tools func(ctx context.Context, t *Turn, tools []Tool) []Tool
	// Sections does the same for the system prompt, which is kept until Refresh.
	Sections func(sections []Section) []Section
	Hooks
	Status func(*ui.Status)
	Start  func() // once the agent is assembled; it must not block
	Close  func()
}

// Hooks steer a turn. They run in the order of the features, the first outermost, and also in sub-agents' turns.
type Hooks struct {
	// Prompt may rewrite a prompt or attach to it before it joins the conversation.
	Prompt func(context.Context, *Turn, *Prompt) error
	// Request stands around each step's model call.
	Request func(ctx context.Context, t *Turn, req llm.Request, next Send) (llm.Reply, error)
	// Tool stands around each call, possibly on several goroutines at once. The permission check is inside next.
	Tool func(ctx context.Context, t *Turn, call llm.Call, next Invoke) Result
	// Stop is called when the model has answered. The turn goes on with the text that it returns, if any.
	Stop func(context.Context, *Turn) (string, error)
}

// Send makes a model call.
type Send func(context.Context, llm.Request) (llm.Reply, error)

// Invoke makes a tool call.
type Invoke func(context.Context, llm.Call) Result

// A Section is a named part of the system prompt.
type Section struct {
	Name, Text string
	Off        bool // it is left out
}

// Badge returns a Feature.Status that shows a word while a feature is on.
func Badge(word string, on func() bool) func(*ui.Status) {
	return func(s *ui.Status) {
		if on() {
			s.Badges = append(s.Badges, word)
		}
	}
}

// Offer returns a Feature.Tools that adds fixed tools.
func Offer(tools ...Tool) func(context.Context, *Turn, []Tool) []Tool {
	return func(_ context.Context, _ *Turn, list []Tool) []Tool { return append(list, tools...) }
}

// Find returns the Handle of type T. It panics if no feature has one.
func Find[T any](a *Agent) T {
	for _, f := range a.Features {
		if handle, ok := f.Handle.(T); ok {
			return handle
		}
	}
	panic("no feature has this handle")
}

// Log returns the current session.
func (a *Agent) Log() *session.Log { return a.log.Load() }

// SetLog replaces the session, and closes the one before.
func (a *Agent) SetLog(l *session.Log) {
	if old := a.log.Swap(l); old != nil {
		old.Close()
	}
	a.Refresh()
}

// Sections builds the parts of the system prompt afresh.
func (a *Agent) Sections() []Section {
	var sections []Section
	for _, f := range a.Features {
		if f.Sections != nil {
			sections = f.Sections(sections)
		}
	}
	return sections
}

// System returns the system prompt. It stays the same until Refresh, so that the provider's cache keeps hitting.
func (a *Agent) System() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.system == "" {
		var parts []string
		for _, section := range a.Sections() {
			if text := strings.TrimSpace(section.Text); text != "" && !section.Off {
				parts = append(parts, text)
			}
		}
		a.system = strings.Join(parts, "\n\n")
	}
	return a.system
}

// Refresh has the system prompt built again for the next request.
func (a *Agent) Refresh() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.system = ""
}

// Todos returns the conversation's task list.
func (a *Agent) Todos() []ui.Todo { return session.State[[]ui.Todo](a.Log(), "todos") }

// SetTodos replaces the task list.
func (a *Agent) SetTodos(todos []ui.Todo) error {
	defer a.Announce()
	return a.Log().Record("todos", todos)
}
