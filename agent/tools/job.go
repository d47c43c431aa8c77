package tools

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"stoker/agent"
	"stoker/agent/config"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

//go:embed job.md
var jobPage string

// startJob leaves a command running. It waits a moment, so that one which fails at once says so.
func startJob(ctx context.Context, call agent.Job, line string) (agent.Result, error) {
	w := call.Agent.Workspace
	note, err := w.Gate(ctx, call.Front)
	if err != nil {
		return agent.Result{}, err
	}
	job, err := w.Procs.StartJob(line, call.Grant.Confine(proc.Cmd{Argv: proc.Shell(line), Dir: w.Root()}))
	if err != nil {
		return agent.Result{}, err
	}
	go func() {
		<-job.Done()
		call.Agent.Announce()
	}()
	result := reportJob(ctx, call, job, 500*time.Millisecond)
	if result.Text += note; job.Ended() && job.Wait() != nil {
		again, why := afterSandbox(ctx, call, result.Text, true)
		if again != nil {
			call.Grant = *again
			return startJob(ctx, call, line)
		}
		return agent.Result{Secret: call.Grant.Secret}, fmt.Errorf("it did not keep running: %s%s", result.Text, why)
	}
	result.Secret = call.Grant.Secret
	return result, nil
}

func reportJob(ctx context.Context, call agent.Job, job *proc.Job, wait time.Duration) agent.Result {
	select {
	case <-job.Done():
	case <-ctx.Done():
	case <-time.After(wait):
	}
	state := fmt.Sprintf("job %d: %s", job.ID, job.State())
	news := job.News()
	if cmp.Or(call.Mode, call.Agent.Config.Get().Mode) != config.Auto {
		news = call.Agent.Policy.Redact(news)
	}
	return agent.Result{Text: state + "\n" + news, Summary: state}
}

type jobArgs struct {
	ID   int
	Wait float64
	Stop bool
}

func prepareJob(_ context.Context, t *agent.Turn, args jobArgs) (agent.Action, error) {
	procs := t.Agent.Workspace.Procs
	if args.ID == 0 {
		return agent.Action{Summary: "list", Do: func(context.Context, agent.Job) (agent.Result, error) {
			var lines []string
			for _, job := range procs.Jobs() {
				lines = append(lines, fmt.Sprintf("job %d: %s: %s", job.ID, job.State(), ui.OneLine(job.Line, 200)))
			}
			return agent.Result{Text: cmp.Or(strings.Join(lines, "\n"), "There are no jobs.")}, nil
		}}, nil
	}
	job, err := procs.Job(args.ID)
	if err != nil {
		return agent.Action{}, err
	}
	return agent.Action{Summary: job.Line, Do: func(ctx context.Context, call agent.Job) (agent.Result, error) {
		if args.Stop {
			job.Stop()
		}
		return reportJob(ctx, call, job, time.Duration(min(args.Wait, defaultTimeout.Seconds())*float64(time.Second))), nil
	}}, nil
}

// jobBadge keeps running jobs in the user's sight.
func jobBadge(a *agent.Agent) func(*ui.Status) {
	return func(status *ui.Status) {
		if running := len(a.Workspace.Procs.RunningJobs()); running > 0 {
			status.Badges = append(status.Badges, ui.Count(running, "job"))
		}
	}
}
