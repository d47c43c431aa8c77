// Package todo lets the model keep the conversation's task list.
package todo

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"stoker/agent"
	"stoker/agent/ui"
)

//go:embed todo.md
var page string

const maxItems = 100

// New returns the feature.
func New(*agent.Agent) agent.Feature {
	tool := agent.NewTool(page, agent.Traits{}, prepare)
	return agent.Feature{Tools: func(_ context.Context, t *agent.Turn, tools []agent.Tool) []agent.Tool {
		if t.Depth > 0 {
			return tools
		}
		return append(tools, tool)
	}}
}

type args struct{ Items []ui.Todo }

func prepare(_ context.Context, t *agent.Turn, a args) (agent.Action, error) {
	if len(a.Items) > maxItems {
		return agent.Action{}, fmt.Errorf("a list has at most %d items; join some", maxItems)
	}
	done := 0
	for i, item := range a.Items {
		item = ui.Todo{Text: ui.OneLine(item.Text, 200), State: cmp.Or(item.State, "pending")}
		if item.Text == "" || !slices.Contains([]string{"pending", "active", "done", "failed"}, item.State) {
			return agent.Action{}, errors.New("each item needs a text, and a state of pending, active, done or failed")
		}
		if a.Items[i] = item; item.State == "done" {
			done++
		}
	}
	summary := fmt.Sprintf("%d of %d done", done, len(a.Items))
	return agent.Action{Summary: summary, Do: func(context.Context, agent.Job) (agent.Result, error) {
		return agent.Result{Text: "Noted: " + summary + "."}, t.Agent.SetTodos(a.Items)
	}}, nil
}
