// Package tools gives the model its basic tools: read, edit, write, bash, job, search and ask_user.
package tools

import (
	"context"
	_ "embed"
	"errors"
	"slices"

	"stoker/agent"
	"stoker/agent/ui"
)

var (
	//go:embed read.md
	readPage string
	//go:embed edit.md
	editPage string
	//go:embed write.md
	writePage string
	//go:embed bash.md
	bashPage string
	//go:embed search.md
	searchPage string
	//go:embed ask_user.md
	askPage string
)

// New returns the feature.
func New(a *agent.Agent) agent.Feature {
	always := []agent.Tool{
		agent.NewTool(readPage, agent.Traits{Kind: "file", Parallel: true, Lean: true}, prepareRead),
		agent.NewTool(editPage, agent.Traits{Access: agent.Writes, Lean: true}, prepareEdit),
		agent.NewTool(writePage, agent.Traits{Access: agent.Writes, Lean: true}, prepareWrite),
		agent.NewTool(bashPage, agent.Traits{Access: agent.Runs, Kind: "bash", Lean: true}, prepareBash),
		agent.NewTool(searchPage, agent.Traits{Kind: "code", Parallel: true}, prepareSearch),
		agent.NewTool(jobPage, agent.Traits{Access: agent.Runs}, prepareJob),
	}
	askUser := agent.NewTool(askPage, agent.Traits{}, prepareAsk)
	return agent.Feature{Status: jobBadge(a), Tools: func(_ context.Context, t *agent.Turn, tools []agent.Tool) []agent.Tool {
		if tools = slices.Concat(tools, always); t.Front.Attended() && t.Depth == 0 {
			tools = append(tools, askUser)
		}
		return tools
	}}
}

type askArgs struct{ Question string }

func prepareAsk(_ context.Context, _ *agent.Turn, args askArgs) (agent.Action, error) {
	return agent.Action{Summary: args.Question, Do: func(ctx context.Context, job agent.Job) (agent.Result, error) {
		answer, err := job.Front.Ask(ctx, ui.Question{Message: args.Question})
		if err != nil {
			return agent.Result{}, errors.New("the user gave no answer. Use your judgement, and say what you assumed")
		}
		return agent.Result{Text: answer.Value}, nil
	}}, nil
}
