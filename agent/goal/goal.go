// Package goal splits a prompt into tasks, and holds the model to one at a time. The tasks are the conversation's todos.
package goal

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/session"
	"stoker/agent/ui"
)

//go:embed plan.md
var planning string

const (
	entryKind = "goal"
	maxTasks  = 20
)

// A Goal is what the log holds beside the task list.
type Goal struct {
	Text     string   `json:"text"`
	Evidence []string `json:"evidence,omitempty"` // for each task that has ended
}

// Current returns the goal, its tasks, and the index of the open one, which is -1 when the goal has ended or there is none.
func Current(a *agent.Agent) (g Goal, tasks []ui.Todo, cursor int) {
	if g = session.State[Goal](a.Log(), entryKind); g.Text == "" {
		return g, nil, -1
	}
	if tasks = a.Todos(); len(g.Evidence) >= len(tasks) || tasks[len(g.Evidence)].State != "active" {
		return g, tasks, -1
	}
	return g, tasks, len(g.Evidence)
}

// Plan replaces the goal. A plan that does not parse becomes a single task.
func Plan(ctx context.Context, t *agent.Turn, text string) error {
	reply, err := t.Query(ctx, planning, text)
	if ctx.Err() != nil || errors.Is(err, agent.ErrStepLimit) {
		return err
	}
	var tasks []ui.Todo
	for _, task := range parsePlan(reply) {
		if task = ui.OneLine(task, 300); task != "" && len(tasks) < maxTasks {
			tasks = append(tasks, ui.Todo{Text: task, State: "pending"})
		}
	}
	if tasks == nil {
		ui.Notify(t.Front, ui.Warning, "The model gave no plan that could be read, so the goal is one task.")
		tasks = []ui.Todo{{Text: ui.OneLine(text, 300)}}
	}
	tasks[0].State = "active"
	return store(t.Agent, Goal{Text: text}, tasks)
}

// parsePlan takes the first JSON array of strings in a reply.
func parsePlan(reply string) []string {
	for range 10 {
		start := strings.IndexByte(reply, '[')
		if start < 0 {
			break
		}
		var tasks []string
		if json.NewDecoder(strings.NewReader(reply[start:])).Decode(&tasks) == nil && len(tasks) > 0 {
			return tasks
		}
		reply = reply[start+1:]
	}
	return nil
}

func store(a *agent.Agent, g Goal, tasks []ui.Todo) error {
	if err := a.Log().Record(entryKind, g); err != nil {
		return err
	}
	return a.SetTodos(tasks)
}

// Clear drops the goal and its tasks, if there is one.
func Clear(a *agent.Agent) error {
	if g, _, _ := Current(a); g.Text == "" {
		return nil
	}
	return store(a, Goal{}, nil)
}

// ErrNone says that no task is open.
var ErrNone = errors.New("no goal has an open task; /goal new TEXT plans one")

// End ends the open task as done or failed, and moves the cursor on. It never moves back.
func End(a *agent.Agent, front ui.Frontend, state, evidence string) error {
	g, tasks, cursor := Current(a)
	if cursor < 0 {
		return ErrNone
	}
	g.Evidence, tasks[cursor].State = append(g.Evidence, ui.OneLine(evidence, 300)), state
	if cursor+1 < len(tasks) {
		tasks[cursor+1].State = "active"
	}
	level := ui.Info
	if state == "failed" {
		level = ui.Warning
	}
	ui.Notify(front, level, "Task %d of %d %s: %s", cursor+1, len(tasks), state, g.Evidence[cursor])
	front.Emit(ui.Progress{Label: "Goal", Done: int64(cursor + 1), Total: int64(len(tasks))})
	return store(a, g, tasks)
}

// directive tells the model what to do now.
func directive(a *agent.Agent) string {
	g, tasks, cursor := Current(a)
	if cursor >= 0 {
		return fmt.Sprintf("The goal: %s\nWork only on task %d of %d: %s\nThen call the task tool with its number, the status and your evidence.",
			ui.OneLine(g.Text, 300), cursor+1, len(tasks), tasks[cursor].Text)
	}
	if slices.ContainsFunc(tasks, func(task ui.Todo) bool { return task.State == "failed" }) {
		return "All tasks have ended. Answer the user now, and say plainly which failed."
	}
	return "All tasks are complete. Answer the user now."
}
