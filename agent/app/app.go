// Package app assembles one agent from its features, for every front end.
package app

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"stoker/agent"
	"stoker/agent/config"
	"stoker/agent/permission"
	"stoker/agent/proc"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// Options say how a front end wants its App.
type Options struct {
	Roots          []string // absolute; at least one
	Getenv         func(string) string
	Flags          map[string]any // settings by key
	Editor         workspace.Editor
	EditorSettings map[string]any
	Front          ui.Frontend // lasts as long as the session
	System         string      // opens the system prompt
	Yes            bool        // previews count as confirmed
	OneShot        bool        // it runs one input, so nothing is started ahead of need
	Version        string
}

// An App is the agent with what front ends and commands need around it. It is safe for use by several goroutines.
type App struct {
	*agent.Agent
	Yes     bool // previews count as confirmed
	Version string

	model     modelSlot
	work      work
	questions questions
	offered   sync.Map // the digests of the project settings that the user has been told of

	mu     sync.Mutex
	broken error // a mistake in the settings
}

// New assembles an App with an empty session. The App is usable whatever the settings hold: see Ready.
func New(o Options) *App {
	cfg, err := config.Load(config.Inputs{Root: o.Roots[0], Getenv: o.Getenv, Editor: o.EditorSettings, Flags: o.Flags})
	a := &App{Yes: o.Yes, Version: o.Version, broken: err}
	a.questions.turnstile = make(chan struct{}, 1)
	procs := &proc.Runner{Secret: keyVariables(cfg)}
	w := workspace.New(cfg, procs, o.Editor, o.Roots)
	a.Agent = &agent.Agent{
		Workspace: w, Config: cfg, Policy: &permission.Policy{Config: cfg, Workspace: w},
		Model: a.openModel, Front: o.Front,
		Announce: func() { o.Front.Emit(a.Status()) },
	}
	a.SetLog(a.Sessions().New())
	a.Features = features(a.Agent, o)
	if err := w.Recover(); err != nil {
		ui.Notify(o.Front, ui.Warning, "%v", err)
	}
	for _, f := range a.Features {
		if f.Start != nil {
			f.Start()
		}
	}
	return a
}

// Ready returns the mistake in the settings, if there still is one. Nothing may run
// until it is mended, since the defaults would drop the user's rules.
func (a *App) Ready() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	read := a.Config.Refresh
	if a.broken != nil {
		read = a.Config.Reload
	}
	if a.broken = read(); a.broken != nil {
		return errors.Join(a.broken, errors.New("mend that setting, and try again"))
	}
	return nil
}

// Status returns what a status line shows.
func (a *App) Status() ui.Status {
	log := a.Log()
	context := log.Context()
	status := ui.Status{
		Session: log.ID(), Mode: string(a.Config.Get().Mode), Busy: a.Busy(),
		Usage: log.Usage(), Context: max(context.Counted, context.Estimate), Todos: a.Todos(),
	}
	if model, ok := a.CurrentModel(); ok {
		status.Model, status.Window = model.String(), model.Window
	}
	for _, f := range a.Features {
		if f.Status != nil {
			f.Status(&status)
		}
	}
	return status
}

// Close cancels what is running, and ends every child process.
func (a *App) Close() {
	a.Cancel()
	for _, f := range slices.Backward(a.Features) {
		if f.Close != nil {
			f.Close()
		}
	}
	a.Workspace.Procs.Close()
	a.work.awaitCalls()
	a.Log().Close()
}

// A UsageError says that a command or a flag was used wrongly.
type UsageError struct{ error }

// Misuse returns a UsageError.
func Misuse(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }
