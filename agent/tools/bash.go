package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"stoker/agent"
	"stoker/agent/permission"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

const defaultTimeout = 300 * time.Second

type bashArgs struct {
	Command    string
	Timeout    float64
	Background bool
}

func prepareBash(_ context.Context, _ *agent.Turn, args bashArgs) (agent.Action, error) {
	if strings.TrimSpace(args.Command) == "" {
		return agent.Action{}, errors.New("the command is empty; give a shell line")
	}
	return agent.Action{
		Summary: args.Command,
		Needs:   permission.Request{Command: args.Command},
		Do:      func(ctx context.Context, job agent.Job) (agent.Result, error) { return runShell(ctx, job, args) },
	}, nil
}

func runShell(ctx context.Context, job agent.Job, args bashArgs) (agent.Result, error) {
	if args.Background {
		return startJob(ctx, job, args.Command)
	}
	output, err := runCommand(ctx, job, args)
	_, exited := errors.AsType[*proc.ExitError](err)
	if err == nil || exited {
		again, note := afterSandbox(ctx, job, output, exited)
		if output += note; again != nil {
			job.Grant = *again
			output, err = runCommand(ctx, job, args)
		}
	}
	result := agent.Result{Secret: job.Grant.Secret}
	if job.Grant.Screened {
		output = job.Agent.Policy.Redact(output)
	}
	if err == nil {
		result.Text, result.Summary = output, ui.OneLine(output[strings.LastIndexByte(output, '\n')+1:], 200)
		return result, nil
	}
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		err = fmt.Errorf("exit status %d", exit.Code)
	}
	if output != "" {
		err = fmt.Errorf("%w\n%s", err, output)
	}
	return result, err
}

// afterSandbox returns the grant to run a blocked command again outside the sandbox, or a line to add to its output.
func afterSandbox(ctx context.Context, job agent.Job, output string, failed bool) (again *permission.Grant, note string) {
	if job.Grant.After != nil {
		again, note = job.Grant.After(ctx, output, failed)
	}
	if note != "" {
		note = "\n[" + note + "]"
	}
	return again, note
}

func runCommand(ctx context.Context, job agent.Job, args bashArgs) (string, error) {
	timeout := defaultTimeout
	if args.Timeout > 0 {
		timeout = time.Duration(min(args.Timeout, 24*60*60) * float64(time.Second))
	}
	w, output := job.Agent.Workspace, proc.NewExcerpt(job.ResultLimit())
	live := ui.NewLive(func(text string) { job.Front.Emit(ui.ToolOutput{ID: job.ID, Text: text}) })
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	alive := make(pulse, 1)
	go watchStall(ctx, job, args.Command, alive, end)
	cmd := proc.Cmd{Argv: proc.Shell(args.Command), Dir: w.Root(), Stdout: io.MultiWriter(output, live, alive), Timeout: timeout}
	note, err := w.Run(ctx, job.Front, job.Grant.Confine(cmd))
	text := strings.TrimRight(output.String(), "\n")
	if note != "" {
		text += "\n[" + note + "]"
	}
	switch {
	case errors.Is(context.Cause(ctx), errStalled):
		err = errStalled
	case errors.Is(err, proc.ErrTimeout):
		err = fmt.Errorf("the command timed out after %v and was ended; give a longer timeout if it needs one", timeout)
	}
	return text, err
}
