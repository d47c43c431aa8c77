// Package judge has read-only judges review a turn's result, and the model revise what they reject.
package judge

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

var (
	//go:embed judge.md
	brief string
	//go:embed roster.md
	rosterPrompt string
)

const (
	maxRevisions  = 2
	maxWritten    = 3
	stepsPerJudge = 10
)

// New returns the feature.
func New(a *agent.Agent) agent.Feature {
	return agent.Feature{Hooks: agent.Hooks{Tool: noteChange, Stop: review}, Status: agent.Badge("judges", func() bool { return enabled(a) })}
}

func enabled(a *agent.Agent) bool {
	s := a.Config.Get().Steering
	return s.AutoJudges || len(s.Judges) > 0
}

// A trial is one turn before its judges.
type trial struct {
	mu        sync.Mutex
	diff      strings.Builder
	roster    map[string]string
	revisions int
}

func noteChange(ctx context.Context, t *agent.Turn, call llm.Call, next agent.Invoke) agent.Result {
	result := next(ctx, call)
	if enabled(t.Agent) && !result.Secret {
		s := agent.State[trial](t)
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, f := range result.Changed.Files {
			s.diff.WriteString(f.Diff(t.Agent.Workspace.Name(f.Path)))
		}
	}
	return result
}

func review(ctx context.Context, t *agent.Turn) (string, error) {
	if t.Depth > 0 || !enabled(t.Agent) {
		return "", nil
	}
	s := agent.State[trial](t)
	if s.roster == nil {
		s.roster = roster(ctx, t)
	}
	limit := t.ResultLimit()
	evidence := fmt.Sprintf("The request:\n%s\n\nThe answer:\n%s\n\nThe edits:\n%s",
		proc.Shorten(t.Prompt.Typed, limit), proc.Shorten(t.Answer, limit), proc.Shorten(s.diff.String(), limit))
	names := slices.Sorted(maps.Keys(s.roster))
	objections, failures := make([]string, len(names)), make([]error, len(names))
	var judges sync.WaitGroup
	for i, name := range names {
		judges.Go(func() { objections[i], failures[i] = hear(ctx, t, name, s.roster[name], evidence) })
	}
	if judges.Wait(); ctx.Err() != nil {
		return "", ctx.Err()
	}
	var rejections []string
	for i, name := range names {
		switch {
		case failures[i] != nil:
			ui.Notify(t.Front, ui.Warning, "Judge %s gave no verdict, which is no approval: %v", name, failures[i])
		case objections[i] != "":
			ui.Notify(t.Front, ui.Warning, "Judge %s rejects: %s", name, objections[i])
			rejections = append(rejections, name+": "+objections[i])
		default:
			ui.Notify(t.Front, ui.Info, "Judge %s approves.", name)
		}
	}
	if rejections == nil {
		return "", nil
	}
	if s.revisions++; s.revisions > maxRevisions {
		ui.Notify(t.Front, ui.Warning, "The result is still rejected after %d revisions.", maxRevisions)
		return "", nil
	}
	return "Judges rejected your result. Revise it, or say why they are wrong.\n\n" + strings.Join(rejections, "\n\n"), nil
}

func roster(ctx context.Context, t *agent.Turn) map[string]string {
	settings, all := t.Agent.Config.Get().Steering, map[string]string{}
	if settings.AutoJudges {
		var written map[string]string
		reply, err := t.Query(ctx, rosterPrompt, t.Prompt.Typed)
		if err == nil {
			err = json.NewDecoder(strings.NewReader(reply[max(strings.IndexByte(reply, '{'), 0):])).Decode(&written)
		}
		if (err != nil || len(written) == 0) && ctx.Err() == nil {
			ui.Notify(t.Front, ui.Warning, "The model wrote no judges that could be read, so none of its own sits on this turn.")
		}
		for _, name := range slices.Sorted(maps.Keys(written))[:min(len(written), maxWritten)] {
			all[ui.OneLine(name, 40)] = written[name]
		}
	}
	maps.Copy(all, settings.Judges)
	return all
}

// hear returns a judge's objection, which is empty for an approval.
func hear(ctx context.Context, t *agent.Turn, name, criteria, evidence string) (objection string, err error) {
	id := rand.Text()
	t.Front.Emit(ui.ToolStart{ID: id, Name: "judge", Summary: name})
	defer func() {
		outcome := "approved"
		if err != nil {
			outcome = "gave no verdict"
		} else if objection != "" {
			outcome = "rejected"
		}
		t.Front.Emit(ui.ToolEnd{ID: id, Failed: err != nil, Summary: name + " " + outcome})
	}()
	sub := t.Sub(ui.Nested(t.Front, id))
	sub.ReadOnly, sub.Budget = true, &agent.Budget{Limit: stepsPerJudge, Within: t.Budget}
	if err := sub.Run(ctx, agent.Prompt{Typed: name, Text: brief + "\nYour criteria: " + criteria + "\n\n" + evidence, Final: true}); err != nil {
		if errors.Is(err, agent.ErrStepLimit) {
			err = errors.New("it ran out of steps")
		}
		return "", err
	}
	return verdict(sub.Answer)
}

// verdict reads the last line that gives one.
func verdict(answer string) (objection string, err error) {
	lines := strings.Split(answer, "\n")
	for i, line := range slices.Backward(lines) {
		word, ok := strings.CutPrefix(strings.ToUpper(strings.TrimLeft(line, " *#`")), "VERDICT")
		switch word = strings.TrimLeft(word, " *:`"); {
		case ok && strings.HasPrefix(word, "APPROVE") && !strings.Contains(word, "REJECT"):
			return "", nil
		case ok && strings.HasPrefix(word, "REJECT"):
			if reasons := strings.TrimSpace(strings.Join(slices.Delete(lines, i, i+1), "\n")); reasons != "" {
				return proc.Shorten(reasons, 4000), nil
			}
			return line, nil
		}
	}
	return "", fmt.Errorf("it only said %q", ui.OneLine(answer, 100))
}
