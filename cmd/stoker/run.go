package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"

	"stoker/agent/app"
	"stoker/agent/llm"
	"stoker/agent/session"
	"stoker/agent/store"
	"stoker/agent/ui"
	"stoker/commands"
	"stoker/commands/all"
)

const maxInput = 16 << 20

// runWords runs the words as one input. With none, or in place of a last "-", it reads stdin.
func (c *commandLine) runWords(ctx context.Context, words []string) error {
	if len(words) > 0 && words[len(words)-1] != "-" {
		return c.runOnce(ctx, commands.Input{Line: strings.Join(words, " ")})
	}
	input, err := io.ReadAll(io.LimitReader(os.Stdin, maxInput+1))
	if err != nil {
		return err
	}
	if len(input) > maxInput {
		return fmt.Errorf("the input is over the limit of %d MiB; put it in a file and name that in the prompt", maxInput>>20)
	}
	line := string(store.Decode(input))
	if len(words) > 1 {
		line = strings.Join(words[:len(words)-1], " ") + "\n\n" + line
	}
	return c.runOnce(ctx, commands.Input{Line: line})
}

// A report is what --json prints.
type report struct {
	Text    string    `json:"text"`
	Model   string    `json:"model"`
	Usage   llm.Usage `json:"usage"` // of this run
	Cost    *float64  `json:"cost"`  // null when a price is unknown
	Changed []string  `json:"changed"`
	Session string    `json:"session"`
	Error   *string   `json:"error"`
	Data    any       `json:"data,omitempty"`
}

func (c *commandLine) runOnce(ctx context.Context, in commands.Input) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	r := report{Changed: []string{}}
	err := c.execute(ctx, in, &r)
	if !c.json {
		return err
	}
	if err != nil {
		r.Error = new(describe(err))
	}
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	return errors.Join(err, out.Encode(r))
}

func (c *commandLine) execute(ctx context.Context, in commands.Input, r *report) error {
	a, con, err := c.open(ctx, false)
	if err != nil {
		return err
	}
	defer a.Close()
	defer con.Finish()
	if in.Name == "" && strings.TrimSpace(in.Line) == "" {
		if cut := a.Log().Latest(session.KindCut); cut == nil || cut.ID != a.Log().Leaf() {
			return app.Misuse("there is no input: give a prompt or a slash command, such as stoker run /help")
		}
		in.Line = "Go on." // from a checkpoint
	}
	front := &oneShot{Frontend: con, silent: c.json}
	var out *app.Output
	if c.out != "" {
		if out, err = a.Output(ctx, front, c.out); err != nil {
			return err
		}
	}
	log := a.Log()
	earlier := len(log.Entries())
	result, err := all.Table(a).Execute(ctx, front, in)
	if out != nil && (err == nil || result.Text != "") {
		err = errors.Join(err, out.Write(context.WithoutCancel(ctx), strings.TrimRight(result.Text, "\n")+"\n"))
	}
	if question := front.unanswered.Load(); err == nil && question != nil {
		err = fmt.Errorf("nobody could answer %q, so the answer was no. Run it in a terminal, or allow it with --mode or --yes", *question)
	}
	if c.json {
		for _, e := range log.Entries()[earlier:] {
			if e.Usage != nil {
				r.Usage = r.Usage.Add(*e.Usage)
			}
		}
		if !r.Usage.Unpriced {
			r.Cost = &r.Usage.Cost
		}
		status := a.Status()
		r.Text, r.Data, r.Changed, r.Model, r.Session = result.Text, result.Data, append(r.Changed, result.Changed...), status.Model, status.Session
	}
	return err
}

// oneShot is the front end of "run". It notes a question that nobody could answer.
type oneShot struct {
	ui.Frontend
	silent     bool // the output is printed at the end, as JSON
	unanswered atomic.Pointer[string]
}

func (f *oneShot) Emit(e ui.Event) {
	if _, retract := e.(ui.Retract); !f.silent || !retract && ui.Output(e) == "" {
		f.Frontend.Emit(e)
	}
}

func (f *oneShot) Ask(ctx context.Context, q ui.Question) (ui.Answer, error) {
	if !f.Attended() {
		f.unanswered.CompareAndSwap(nil, &q.Message)
	}
	return f.Frontend.Ask(ctx, q)
}
