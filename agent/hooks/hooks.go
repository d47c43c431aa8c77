// Package hooks runs the user's commands before and after a tool call, and at the end of a turn.
package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/ui"
)

const (
	sendBack     = exitStatus(2) // with this a turn_end hook has the model go on
	maxSendBacks = 3
)

// New returns the feature.
func New(*agent.Agent) agent.Feature {
	return agent.Feature{Hooks: agent.Hooks{Tool: aroundCall, Stop: atEnd}}
}

// A trail is what a turn and its sub-agents have done.
type trail struct {
	mu        sync.Mutex
	changed   []string
	sendBacks int
}

type trailKey struct{}

func (tr *trail) add(paths []string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.changed = slices.Compact(slices.Sorted(slices.Values(append(tr.changed, paths...))))
}

func aroundCall(ctx context.Context, t *agent.Turn, call llm.Call, next agent.Invoke) agent.Result {
	if _, offered := t.Tool(call.Name); !offered {
		return next(ctx, call)
	}
	tr, nested := ctx.Value(trailKey{}).(*trail)
	if !nested {
		tr = agent.State[trail](t)
		ctx = context.WithValue(ctx, trailKey{}, tr)
	}
	hooks := t.Agent.Config.Get().Hooks
	before := event{Event: "before_tool", Tool: call.Name, Args: arguments(call), Files: named(t, call)}
	for _, hook := range hooks.BeforeTool {
		if err := run(ctx, t, hook, before); err != nil {
			blocked := agent.Failure(fmt.Errorf("the call was blocked, as %w\nNothing was done. Do as the hook says, or take another way", err))
			blocked.Summary = ui.OneLine(strings.ReplaceAll(err.Error(), "\n", " "), 300)
			return blocked
		}
	}
	result := next(ctx, call)
	tr.add(result.Changed.Paths())
	if len(hooks.AfterTool) == 0 || ctx.Err() != nil {
		return result
	}
	after := before
	after.Event, after.Files, after.Result = "after_tool", result.Changed.Paths(), &outcome{Failed: result.Failed}
	if !result.Secret {
		after.Result.Text = result.Text
	}
	result.Summary = cmp.Or(result.Summary, ui.OneLine(result.Text, 200))
	for _, hook := range hooks.AfterTool {
		rewritten, err := runAndRecord(ctx, t, hook, after)
		if len(rewritten) > 0 {
			result.Text += "\n\nThe user's hook then rewrote " + strings.Join(rewritten, ", ") + "; read it again before you edit it."
		}
		if err != nil && ctx.Err() == nil {
			ui.Notify(t.Front, ui.Warning, "After %s, %v", call.Name, err)
			result.Text += fmt.Sprintf("\n\nAfter this call, %v", err)
		}
	}
	return result
}

func arguments(call llm.Call) json.RawMessage {
	if text := cmp.Or(strings.TrimSpace(call.Args), "{}"); json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(call.Args) // a string always encodes
	return quoted
}

// named returns the file that a call's arguments name, if any.
func named(t *agent.Turn, call llm.Call) []string {
	var args struct{ Path string }
	if json.Unmarshal([]byte(call.Args), &args) != nil || args.Path == "" {
		return nil
	}
	return []string{t.Agent.Workspace.Abs(args.Path)}
}

func atEnd(ctx context.Context, t *agent.Turn) (string, error) {
	if t.Depth > 0 {
		return "", nil
	}
	tr := agent.State[trail](t)
	var complaints []string
	for _, hook := range t.Agent.Config.Get().Hooks.TurnEnd {
		_, err := runAndRecord(ctx, t, hook, event{Event: "turn_end", Files: tr.changed, Prompt: t.Prompt.Typed, Answer: t.Answer})
		if err == nil || ctx.Err() != nil {
			continue
		}
		ui.Notify(t.Front, ui.Warning, "At the end of the turn, %v", err)
		if errors.Is(err, sendBack) && tr.sendBacks < maxSendBacks {
			complaints = append(complaints, err.Error())
		}
	}
	if complaints == nil {
		return "", ctx.Err()
	}
	tr.sendBacks++
	return "You are not done: " + strings.Join(complaints, "\n\n"), ctx.Err()
}
