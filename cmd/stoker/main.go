// Stoker is a coding agent that runs as a language server, a terminal REPL and a one-shot command.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/cmd/internal/ansi"
)

func main() {
	// SIGPIPE is caught so that children end too when the reader of stdout has gone.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	line := &commandLine{}
	err := line.root().ExecuteContext(ctx)
	stop()
	if err != nil && !line.started {
		err = app.Misuse("%s; see stoker --help", oneLine(err))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", ansi.Clean(describe(err)))
	}
	os.Exit(exitStatus(err))
}

// oneLine flattens cobra's errors, whose suggestions take several lines.
func oneLine(err error) string {
	mistake, guesses, found := strings.Cut(err.Error(), "\n\nDid you mean this?")
	if !found {
		return mistake
	}
	return mistake + " (did you mean " + strings.Join(strings.Fields(guesses), " or ") + "?)"
}

func describe(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	return err.Error()
}

func exitStatus(err error) int {
	_, misuse := errors.AsType[app.UsageError](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, agent.ErrCheckpoint):
		return 2
	case misuse:
		return 64
	case errors.Is(err, context.Canceled):
		return 130
	}
	return 1
}
