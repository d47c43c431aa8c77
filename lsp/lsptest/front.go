package lsptest

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"

	"stoker/agent/apptest/scenario"
	"stoker/agent/ui"
)

// Process serves with a command such as "stoker lsp".
func Process(cmd *exec.Cmd) func(io.Reader, io.Writer) error {
	return func(in io.Reader, out io.Writer) error {
		stdin, err := cmd.StdinPipe()
		if err != nil {
			return err
		}
		go func() {
			_, _ = io.Copy(stdin, in)
			_ = stdin.Close()
		}()
		cmd.Stdout, cmd.Stderr = out, cmp.Or[io.Writer](cmd.Stderr, os.Stderr)
		return cmd.Run()
	}
}

// Front runs scenarios through "stoker lsp", in an editor with every extension and no open file.
func Front() scenario.Front {
	return scenario.Front{Name: "lsp", Attended: true, Start: func(t testing.TB, s scenario.Setup) scenario.Driver {
		d := &driver{}
		d.editor = Start(t, Process(s.Command("lsp")), Options{Roots: []string{s.Dir}, Answer: d.ask})
		return d
	}}
}

type driver struct {
	editor *Editor
	answer atomic.Value
	told   int // how many of the session's events have been reported
}

func (d *driver) ask(_ context.Context, q Question) Answer {
	question := ui.Question{Message: q.Message, Detail: q.Detail, Options: q.Options, Multiple: q.Multiple, Default: q.Default}
	for _, f := range q.Files {
		question.Files = append(question.Files, f.FileDiff)
	}
	answer, _ := d.answer.Load().(func(ui.Question) (ui.Answer, bool))(question)
	return Answer{answer.Value, answer.Chosen, answer.Reason}
}

func (d *driver) Send(line string, answer func(ui.Question) (ui.Answer, bool)) scenario.Outcome {
	d.answer.Store(answer)
	result := d.editor.Chat(line)
	outcome := scenario.Outcome{Failed: result.Err != nil}
	session := d.editor.Events("")[d.told:]
	d.told += len(session)
	for _, e := range append(session, result.Events...) {
		outcome.Out, outcome.Err = shown(e, outcome.Out, outcome.Err)
	}
	if result.Err != nil {
		outcome.Err += "error: " + result.Err.Error() + "\n"
	} else if result.Text != outcome.Out {
		d.editor.t.Errorf("the events join to %q, but the result is %q", outcome.Out, result.Text)
	}
	return outcome
}

func (d *driver) Close() { d.editor.Quit() }

// As decodes an event.
func As[T any](e Event) (value T) {
	_ = json.Unmarshal(e.JSON, &value) // what is missing shows
	return value
}

// shown adds an event to a call's output or to its activity, as a terminal would.
func shown(e Event, output, activity string) (string, string) {
	switch e.Kind {
	case "text":
		output += e.Text
	case "retract":
		output = output[:max(0, len(output)-len(e.Text))]
	case "table":
		output += ui.Output(As[ui.Table](e))
	case "places":
		output += ui.Output(As[ui.Places](e))
	case "diff":
		output += ui.Output(As[ui.Diff](e))
	case "toolStart":
		activity += As[ui.ToolStart](e).Name + " " + As[ui.ToolStart](e).Summary + "\n"
	case "toolEnd":
		if As[ui.ToolEnd](e).Failed {
			activity += "  failed:"
		}
		activity += " " + As[ui.ToolEnd](e).Summary + "\n"
	case "changed":
		activity += ui.Output(As[ui.Diff](e))
	case "progress":
		activity += As[ui.Progress](e).Label + "\n"
	case "notice":
		activity += e.Text + "\n"
	case "toolOutput", "thinking":
		activity += e.Text
	}
	return output, activity
}
