// Package handshake has a model prove that it can call tools, by a call that must carry a fresh code.
package handshake

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"sync/atomic"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/session"
	"stoker/agent/ui"
)

//go:embed handshake.md
var page string

const tries = 5

// A Check remembers the state in which the model last passed.
type Check struct{ passed atomic.Value }

// New returns the feature.
func New(a *agent.Agent) agent.Feature {
	c := &Check{}
	on := func() bool { return a.Config.Get().Steering.Handshake }
	return agent.Feature{Handle: c, Status: agent.Badge("handshake", on), Hooks: agent.Hooks{
		Request: func(ctx context.Context, t *agent.Turn, req llm.Request, next agent.Send) (llm.Reply, error) {
			if on() && t.Depth == 0 && c.passed.Load() != state(ctx, t) {
				if err := c.Verify(ctx, t); err != nil {
					return llm.Reply{}, err
				}
			}
			return next(ctx, req)
		},
	}}
}

// state changes with each switch, resume and compaction.
func state(ctx context.Context, t *agent.Turn) string {
	model, err := t.Agent.Model(ctx)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%s %p %p", model.Model(), t.Log, t.Log.Latest(session.KindCut))
}

type args struct{ Code string }

// Verify runs the handshake beside the conversation.
func (c *Check) Verify(ctx context.Context, t *agent.Turn) error {
	tool := agent.NewTool[args](page, agent.Traits{}, nil).Tool
	for try := 1; try <= tries; try++ {
		code := rand.Text()[:8]
		ask := llm.Message{Role: llm.User, Text: "Call the handshake tool with the code " + code + " now. Write no text."}
		reply, err := t.Consult(ctx, llm.Request{System: "You call tools when you are asked to.", Messages: []llm.Message{ask}, Tools: []llm.Tool{tool}})
		if err != nil {
			return fmt.Errorf("the handshake failed: %w", err)
		}
		for _, call := range reply.Message.Calls {
			if given := (args{}); call.Name == tool.Name && json.Unmarshal([]byte(call.Args), &given) == nil && given.Code == code {
				c.passed.Store(state(ctx, t))
				ui.Notify(t.Front, ui.Info, "Handshake passed, on try %d.", try)
				return nil
			}
		}
	}
	return fmt.Errorf("the handshake failed: in %d tries the model made no tool call with the right code. Choose another with /model, or use /handshake off", tries)
}
