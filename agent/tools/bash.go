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
	exit, exited := errors.AsType[*proc.ExitError](err)
	switch {
	case errors.Is(context.Cause(ctx), errStalled):
		err = errStalled
	case exited:
		err = fmt.Errorf("exit status %d", exit.Code)
	case errors.Is(err, proc.ErrTimeout):
		err = fmt.Errorf("the command timed out after %v and was ended; give a longer timeout if it needs one", timeout)
	case err == nil:
		return agent.Result{Text: text, Summary: ui.OneLine(text[strings.LastIndexByte(text, '\n')+1:], 200)}, nil
	}
	if text != "" {
		err = fmt.Errorf("%w\n%s", err, text)
	}
	return agent.Result{}, err
}
