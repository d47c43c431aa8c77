// Package selection tells the model which file the user is in, and what they have selected.
package selection

import (
	"context"
	"fmt"
	"strings"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

const maxSelection = 64 << 10

// New returns the feature.
func New(*agent.Agent) agent.Feature { return agent.Feature{Hooks: agent.Hooks{Prompt: attach}} }

func attach(ctx context.Context, t *agent.Turn, p *agent.Prompt) error {
	w, at := t.Agent.Workspace, p.Where
	if at.Path == "" {
		return nil
	}
	text, err := w.Read(at.Path)
	if err != nil {
		return nil // the user is in something that is no file, which does not spoil the prompt
	}
	name := w.Name(at.Path)
	start, end := min(at.Start, len(text)), min(at.End, len(text))
	first, _ := change.Position(text, start)
	if start < end && t.Agent.Policy.Secret(at.Path) {
		if p.Secret = t.Agent.Policy.ShareSecret(ctx, t.Front, at.Path) == nil; !p.Secret {
			ui.Notify(t.Front, ui.Info, "The selection in %s was left out.", name)
			end = start
		}
	}
	if start >= end {
		p.Text += fmt.Sprintf("\n\n(The user is at %s:%d.)", name, first)
		p.Attached = append(p.Attached, name)
		return nil
	}
	last, _ := change.Position(text, end-1)
	selected := strings.ToValidUTF8(change.Plain(text[start:end]), "\uFFFD")
	p.Text += "\n\nThe user has selected this:"
	name += fmt.Sprintf(":%d", first)
	if last > first {
		name += fmt.Sprintf("-%d", last)
	}
	p.Attach(name, proc.Shorten(selected, maxSelection))
	return nil
}
