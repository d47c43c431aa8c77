package goal

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/ui"
)

//go:embed task.md
var page string

const (
	stepsPerTask = 25
	// Fruitless steps in a row before the task is restated. One more drops the failing tools, and another fails it.
	patience = 3
)

// New returns the feature.
func New(a *agent.Agent) agent.Feature {
	task := agent.NewTool(page, agent.Traits{Lean: true}, prepareEnd)
	return agent.Feature{
		Hooks: agent.Hooks{Prompt: onPrompt, Request: onStep, Tool: onCall, Stop: onStop},
		Tools: func(_ context.Context, t *agent.Turn, tools []agent.Tool) []agent.Tool {
			if !steered(t) {
				return tools
			}
			return append(slices.DeleteFunc(tools, func(tool agent.Tool) bool { return tool.Name == "todo" }), task)
		},
		Status: func(s *ui.Status) {
			if _, tasks, cursor := Current(a); cursor >= 0 {
				s.Badges = append(s.Badges, fmt.Sprintf("goal %d/%d", cursor+1, len(tasks)))
			} else if a.Config.Get().Steering.Goal {
				s.Badges = append(s.Badges, "goal")
			}
		},
	}
}

func steered(t *agent.Turn) bool {
	_, _, cursor := Current(t.Agent)
	return cursor >= 0 && t.Depth == 0 && !t.ReadOnly
}

func onPrompt(ctx context.Context, t *agent.Turn, p *agent.Prompt) error {
	if !steered(t) && t.Agent.Config.Get().Steering.Goal && t.Depth == 0 && !t.ReadOnly && t.Running() {
		if model, err := t.Agent.Model(ctx); err != nil || model.Model().NoTools {
			return err
		}
		if err := Plan(ctx, t, p.Text); err != nil {
			return err
		}
	}
	if steered(t) {
		p.Text += "\n\n" + directive(t.Agent)
	}
	return nil
}

// An effort is the work on one task.
type effort struct {
	mu sync.Mutex
	tally
}

type tally struct {
	task             string
	steps, fruitless int
	fruitful         bool // the last step had a success that was new
	seed             maphash.Seed
	seen             map[uint64]bool
	failing          []string
}

func onStep(ctx context.Context, t *agent.Turn, req llm.Request, next agent.Send) (llm.Reply, error) {
	if !steered(t) {
		return next(ctx, req)
	}
	e := agent.State[effort](t)
	if task := directive(t.Agent); e.task != task {
		e.tally = tally{task: task, fruitful: true, seed: maphash.MakeSeed(), seen: map[uint64]bool{}}
	}
	if e.fruitless++; e.fruitful {
		e.fruitless = 0
	}
	e.steps, e.fruitful = e.steps+1, false
	news, failure := "", ""
	switch {
	case e.steps > stepsPerTask:
		failure = fmt.Sprintf("it took more than %d steps", stepsPerTask)
	case e.fruitless > patience+1:
		failure = fmt.Sprintf("%d steps in a row brought nothing new", e.fruitless)
	case e.fruitless == patience+1 && len(e.failing) > 0:
		req.Tools = slices.DeleteFunc(slices.Clone(req.Tools), func(tool llm.Tool) bool { return slices.Contains(e.failing, tool.Name) })
		news = "These tools keep failing, and are withdrawn: " + strings.Join(e.failing, ", ") + ". Take another way, or end the task as failed."
	case e.fruitless >= patience:
		news = "Your last steps brought nothing new. Change your approach."
	}
	if failure != "" {
		if err := End(t.Agent, t.Front, "failed", failure); err != nil {
			return llm.Reply{}, err
		}
		news = "That task has failed: " + failure + "."
	}
	if news != "" {
		if err := t.Interject(&req, news+"\n"+directive(t.Agent)); err != nil {
			return llm.Reply{}, err
		}
	}
	return next(ctx, req)
}

func onCall(ctx context.Context, t *agent.Turn, call llm.Call, next agent.Invoke) agent.Result {
	result := next(ctx, call)
	e := agent.State[effort](t)
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.seen == nil:
	case !result.Failed:
		key := maphash.String(e.seed, call.Name+call.Args+result.Text)
		e.fruitful, e.seen[key] = e.fruitful || !e.seen[key], true
	case call.Name != "task" && !slices.Contains(e.failing, call.Name):
		e.failing = append(e.failing, call.Name)
	}
	return result
}

func onStop(_ context.Context, t *agent.Turn) (string, error) {
	if !steered(t) {
		return "", nil
	}
	return "The task is still open.\n" + directive(t.Agent), nil
}

type endArgs struct {
	Number           int
	Status, Evidence string
}

func prepareEnd(_ context.Context, t *agent.Turn, args endArgs) (agent.Action, error) {
	action := agent.Action{Summary: fmt.Sprint(args.Number, " ", args.Status)}
	state := map[string]string{"complete": "done", "failed": "failed"}[args.Status]
	switch _, _, cursor := Current(t.Agent); {
	case args.Number != cursor+1:
		return action, fmt.Errorf("task %d is not the open one.\n%s", args.Number, directive(t.Agent))
	case state == "":
		return action, errors.New("the status must be complete or failed")
	case strings.TrimSpace(args.Evidence) == "":
		return action, errors.New("the evidence is empty; say what shows the outcome, such as a test's result")
	}
	action.Do = func(context.Context, agent.Job) (agent.Result, error) {
		err := End(t.Agent, t.Front, state, args.Evidence)
		return agent.Result{Text: directive(t.Agent), Summary: "noted"}, err
	}
	return action, nil
}
