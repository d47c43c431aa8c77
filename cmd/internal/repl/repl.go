// Package repl is the terminal's front end: it takes input, and has the command table run it.
package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/console"
	"stoker/commands"
)

// Options say how the REPL starts.
type Options struct {
	Stderr      io.Writer
	OfferRecent bool // no flag has chosen a session
}

// Run takes and runs input until it ends or the user quits.
func Run(ctx context.Context, table *commands.Table, con *console.Console, o Options) error {
	if in, _ := con.Terminal(); in != nil {
		return runTerminal(ctx, table, con, o.OfferRecent)
	}
	for {
		if more, err := runLine(ctx, table, con, o.Stderr); !more {
			return err
		}
	}
}

// runLine serves a pipe or a dumb terminal. Ctrl+C stops a person's turn, and the whole of a script.
func runLine(ctx context.Context, table *commands.Table, con *console.Console, stderr io.Writer) (more bool, _ error) {
	lineCtx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	line, err := con.ReadLine(lineCtx)
	if errors.Is(err, io.EOF) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	more = true
	con.Begin()
	_, err = table.Execute(lineCtx, ui.Redirect(con, func(e ui.Event) {
		switch request, _ := e.(ui.Request); request.Action {
		case ui.Quit:
			more = false
		case ui.EditDraft:
			ui.Notify(con, ui.Warning, "There is no draft to edit here: /editor needs a full terminal.")
		}
		con.Emit(e)
	}), commands.Input{Line: line})
	con.Finish()
	if ctx.Err() != nil || lineCtx.Err() != nil && !con.Attended() {
		return false, context.Canceled
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, ansi.Clean(describe(err).Text))
	}
	return more, nil
}

func describe(err error) ui.Notice {
	if errors.Is(err, context.Canceled) {
		return ui.Notice{Level: ui.Warning, Text: "Interrupted."}
	}
	return ui.Notice{Level: ui.Error, Text: "error: " + err.Error()}
}
