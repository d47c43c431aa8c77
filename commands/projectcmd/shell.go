package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/proc"
	"stoker/agent/ui"
	"stoker/commands"
)

func shellCommands() []commands.Command {
	line := []commands.Param{{Name: "command", Rest: true, Question: "Run which command?", Complete: CompletePath}}
	job := commands.Param{Name: "job", Complete: completeJob}
	anyJob := job
	anyJob.Optional = true
	return []commands.Command{
		{
			Name: "run", Prefix: "!!", Summary: "Run a shell command, and tell the model nothing", Params: line,
			Help: "`!!CMD` is short for it.", Run: func(ctx context.Context, c *commands.Call) error { return runLine(ctx, c, io.Discard) },
		},
		{
			Name: "shell", Prefix: "!", Summary: "Run a shell command, and add its output to the conversation", Params: line, Needs: commands.Idle,
			Help: "`!CMD` is short for it. The model sees the output with your next prompt; with `bang_replies = true` it answers at once.", Run: shell,
		},
		{
			Name: "jobs", Summary: "List the background jobs, or show one's output", Params: []commands.Param{anyJob}, Run: jobs,
			Subs: []commands.Command{{Name: "stop", Summary: "End a job and all that it started", Params: []commands.Param{job}, Run: stopJob}},
		},
	}
}

// stream returns a writer whose text joins the call's output as it comes, and a function that ends its last line.
func stream(c *commands.Call) (live io.Writer, end func()) {
	midLine := false
	live = ui.NewLive(func(text string) {
		midLine = !strings.HasSuffix(text, "\n")
		c.Front.Emit(ui.Text{Text: text, Plain: true})
	})
	return live, func() {
		if midLine {
			c.Print("")
		}
	}
}

func runLine(ctx context.Context, c *commands.Call, also io.Writer) error {
	live, end := stream(c)
	note, err := c.Workspace.Run(ctx, c.Front, proc.Cmd{Argv: proc.Shell(c.Arg("command")), Stdout: io.MultiWriter(live, also)})
	end()
	c.NoteUnsaved(note)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		exit.Program = ui.OneLine(c.Arg("command"), 60)
	}
	return err
}

func shell(ctx context.Context, c *commands.Call) error {
	turn := c.SizedTurn(ctx)
	output := proc.NewExcerpt(turn.ResultLimit())
	err := runLine(ctx, c, output)
	status := 0
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		status = exit.Code
	} else if err != nil {
		return err
	}
	prompt := agent.Prompt{Typed: "!" + c.Arg("command"), Text: fmt.Sprintf("I ran this, and its exit status was %d:\n%s", status, c.Arg("command"))}
	prompt.Secret = c.Policy.NamesSecret(ctx, c.Arg("command"))
	prompt.Attach("output", strings.ToValidUTF8(strings.TrimRight(output.String(), "\n"), "\uFFFD"))
	if c.Config.Get().BangReplies {
		return turn.Run(ctx, prompt)
	}
	return errors.Join(err, turn.Add(prompt))
}

func completeJob(_ context.Context, a *app.App, word string) (items []commands.Completion) {
	for _, job := range a.Workspace.Procs.Jobs() {
		items = append(items, commands.Completion{Text: strconv.Itoa(job.ID), Detail: ui.OneLine(job.Line, 60)})
	}
	return commands.Starting(word, items)
}

func namedJob(c *commands.Call) (*proc.Job, error) {
	id, err := strconv.Atoi(c.Arg("job"))
	if err != nil {
		return nil, app.Misuse("%q is not a job's number; /jobs lists them", c.Arg("job"))
	}
	return c.Workspace.Procs.Job(id)
}

func jobs(_ context.Context, c *commands.Call) error {
	if c.Has("job") {
		job, err := namedJob(c)
		if err == nil {
			c.Print("%s\n[job %d: %s]", strings.TrimRight(job.Output(), "\n"), job.ID, job.State())
		}
		return err
	}
	table := ui.Table{Columns: []string{"job", "state", "started", "command"}}
	for _, job := range c.Workspace.Procs.Jobs() {
		table.Rows = append(table.Rows, []string{strconv.Itoa(job.ID), job.State(), job.Started.Format(time.TimeOnly), ui.OneLine(job.Line, 100)})
	}
	if table.Rows == nil {
		c.Print("There are no background jobs.")
	} else {
		c.Front.Emit(table)
	}
	return nil
}

func stopJob(_ context.Context, c *commands.Call) error {
	job, err := namedJob(c)
	if err == nil {
		job.Stop()
		c.Print("Job %d: %s.", job.ID, job.State())
	}
	return err
}
