// Package subagent runs a task in a fresh context, with the same permissions.
package subagent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"strings"

	"stoker/agent"
	"stoker/agent/ui"
)

var (
	//go:embed sub_agent.md
	page string
	//go:embed brief.md
	brief string
)

const maxDepth = 2

// New returns the feature.
func New(*agent.Agent) agent.Feature {
	tool := agent.NewTool(page, agent.Traits{Parallel: true}, prepare)
	return agent.Feature{Tools: func(_ context.Context, t *agent.Turn, tools []agent.Tool) []agent.Tool {
		if t.Depth >= maxDepth {
			return tools
		}
		return append(tools, tool)
	}}
}

type args struct{ Task string }

func prepare(_ context.Context, _ *agent.Turn, a args) (agent.Action, error) {
	if strings.TrimSpace(a.Task) == "" {
		return agent.Action{}, errors.New("the task is empty; describe it in full")
	}
	return agent.Action{Summary: a.Task, Do: func(ctx context.Context, job agent.Job) (agent.Result, error) {
		summary, err := Run(ctx, job.Turn, job.ID, a.Task)
		return agent.Result{Text: summary}, err
	}}, nil
}

// Run has a sub-agent do a task, and returns its summary. Its activity shows within the tool call of that ID.
func Run(ctx context.Context, parent *agent.Turn, id, task string) (string, error) {
	sub := parent.Sub(ui.Nested(parent.Front, id))
	err := sub.Run(ctx, agent.Prompt{Typed: task, Text: task + "\n\n" + strings.TrimSpace(brief), Final: true})
	return cmp.Or(sub.Answer, "The sub-agent gave no summary."), err
}
