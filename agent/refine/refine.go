// Package refine has the model rewrite a prompt before the turn.
package refine

import (
	"context"
	_ "embed"
	"errors"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/ui"
)

//go:embed refine.md
var instructions string

// New returns the feature. It has to come before those that attach to a prompt.
func New(a *agent.Agent) agent.Feature {
	return agent.Feature{Hooks: agent.Hooks{Prompt: rewrite}, Status: agent.Badge("refine", func() bool { return a.Config.Get().Steering.Refine })}
}

func rewrite(ctx context.Context, t *agent.Turn, p *agent.Prompt) error {
	if !t.Agent.Config.Get().Steering.Refine || t.Depth > 0 || p.Text != p.Typed {
		return nil
	}
	reply, err := t.Consult(ctx, llm.Request{System: instructions, Messages: []llm.Message{{Role: llm.User, Text: p.Text}}})
	if err == nil && (reply.Truncated || ui.OneLine(reply.Message.Text, 10) == "") {
		err = errors.New("the rewrite was empty or cut off")
	}
	if err != nil {
		if ctx.Err() == nil {
			ui.Notify(t.Front, ui.Warning, "Could not refine the prompt (%v), so it goes as you typed it.", err)
		}
		return ctx.Err()
	}
	p.Text = reply.Message.Text
	ui.Notify(t.Front, ui.Info, "Refined: %s", p.Text)
	return nil
}
