// Package repl is the terminal's front end: it reads lines, and has the command table run them.
package repl

import (
	"context"
	"errors"
	"fmt"
	"io"

	"stoker/agent/ui"
	"stoker/cmd/internal/console"
	"stoker/commands"
)

// Options say how the REPL starts.
type Options struct {
	Stderr      io.Writer
	OfferRecent bool // no flag has chosen a session
}

// Run reads and runs lines until the input ends or the user quits.
func Run(ctx context.Context, table *commands.Table, con *console.Console, o Options) error {
	for quit := false; !quit; {
		line, err := con.ReadLine(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		con.Begin()
		_, err = table.Execute(ctx, ui.Redirect(con, func(e ui.Event) {
			if request, ok := e.(ui.Request); ok && request.Action == ui.Quit {
				quit = true
			}
			con.Emit(e)
		}), commands.Input{Line: line})
		con.Finish()
		if err != nil {
			fmt.Fprintln(o.Stderr, "error:", err)
		}
	}
	return nil
}
