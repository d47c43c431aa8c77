// Package consent is the turn's side of the permission policy: it tells the model of the sandbox, and readies it.
package consent

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/config"
	"stoker/agent/llm"
)

//go:embed sandbox.md
var sandboxNote string

// New returns the feature.
func New(a *agent.Agent) agent.Feature {
	return agent.Feature{Hooks: agent.Hooks{Prompt: tellOfSandbox}, Close: a.Policy.Close}
}

// tellOfSandbox adds to the prompt and not to the system prompt, so that a change of mode keeps the provider's cache.
func tellOfSandbox(ctx context.Context, t *agent.Turn, p *agent.Prompt) error {
	if cmp.Or(t.Mode, t.Agent.Config.Get().Mode) != config.WorkspaceWrite || t.ReadOnly {
		return nil
	}
	if _, err := t.Agent.Policy.Sandbox(ctx); err != nil {
		return nil // each command's question says why
	}
	go t.Agent.Policy.Prepare()
	note := "(" + strings.TrimSpace(sandboxNote) + ")"
	if !slices.ContainsFunc(t.Log.Context().Messages, func(m llm.Message) bool { return strings.Contains(m.Text, note) }) {
		p.Text += "\n\n" + note
	}
	return nil
}
