package main

import (
	"context"
	"os"

	"golang.org/x/term"

	"stoker/agent/app"
	"stoker/agent/ui"
	"stoker/cmd/internal/console"
	"stoker/cmd/internal/repl"
	"stoker/commands/all"
)

// open assembles the App and its console, and resumes the session that the flags name. The caller closes the App.
func (c *commandLine) open(ctx context.Context, chat bool) (*app.App, *console.Console, error) {
	options, err := c.options()
	if err != nil {
		return nil, nil, err
	}
	// The console needs the settings, and the App a front end.
	session := &ui.Late{}
	options.Front, options.OneShot = session, !chat
	a := app.New(options)
	con := console.New(os.Stdin, os.Stdout, os.Stderr, console.Options{
		Theme: a.Config.Get().Theme, ConfigDir: a.Config.Dir, Chat: chat,
		Ask: term.IsTerminal(int(os.Stdin.Fd())) && !a.Config.Get().NonInteractive,
	})
	session.Connect(con)
	if c.latest || c.resume != "" {
		if err := a.Resume(ctx, con, c.resume, c.fork); err != nil {
			a.Close()
			return nil, nil, err
		}
	}
	return a, con, nil
}

func (c *commandLine) chat(ctx context.Context) error {
	a, con, err := c.open(ctx, true)
	if err != nil {
		return err
	}
	defer a.Close()
	return repl.Run(ctx, all.Table(a), con, repl.Options{Stderr: os.Stderr, OfferRecent: !c.fresh && !c.latest && c.resume == ""})
}
