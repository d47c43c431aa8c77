package repl

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"stoker/agent/config"
	"stoker/agent/theme"
	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/console"
	"stoker/cmd/internal/keyboard"
	"stoker/cmd/internal/lineedit"
	"stoker/commands"
)

// A terminal is the REPL with a draft that can be edited, also while a turn runs.
// One goroutine owns it; the others hand it work through later.
type terminal struct {
	table   *commands.Table
	console *console.Console
	board   *keyboard.Keyboard
	editor  lineedit.Editor
	history history
	inputs  inputs
	picker  picker
	jobs    chan func()
	ended   chan struct{}

	settings *config.Settings // that look was made from
	look     theme.Theme
	session  string // whose conversation is on the screen
	leaving  bool   // the last key was Ctrl+C with nothing to stop
	quit     bool
	failure  error

	stopSuggesting context.CancelFunc
}

func runTerminal(ctx context.Context, table *commands.Table, con *console.Console, offer bool) error {
	a := table.App
	t := &terminal{table: table, console: con, jobs: make(chan func(), 64), ended: make(chan struct{}), stopSuggesting: func() {}}
	t.history = history{path: filepath.Join(a.Config.ProjectDir, "history.jsonl"), secrets: func() []string { return secrets(a) }}
	t.editor.History = t.history.all
	t.editor.Complete = func(before string) lineedit.Completion { return t.complete(ctx, before) }
	if t.takeKeyboard(); t.failure != nil {
		return t.failure
	}
	defer t.close()
	interrupts := make(chan os.Signal, 1) // Ctrl+C is a signal while another program has the terminal
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	ui.Notify(con, ui.Info, "stoker %s · /help lists the commands", a.Version)
	if err := a.Ready(); err != nil {
		con.Emit(describe(err))
	} else if _, named := a.CurrentModel(); !named {
		if _, err := a.Client(ctx); err != nil {
			ui.Notify(con, ui.Warning, "%v.", err)
		}
	}
	t.refresh()
	if offer {
		go t.offerSessions()
	}
	for !t.quit && t.failure == nil {
		t.dispatch(ctx)
		t.draw()
		select {
		case keys, open := <-t.board.Keys:
			t.quit = !open
			t.pressAll(ctx, keys)
		case <-t.board.Resized:
		case <-interrupts:
			t.inputs.cancel()
		case job := <-t.jobs:
			job()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return t.failure
}

// later runs a job in the terminal's goroutine.
func (t *terminal) later(job func()) {
	select {
	case t.jobs <- job:
	case <-t.ended:
	}
}

func (t *terminal) takeKeyboard() {
	in, out := t.console.Terminal()
	t.board, t.failure = keyboard.Open(in, out, false)
}

// lend gives the terminal to another program for a while.
func (t *terminal) lend(use func()) {
	t.board.Close()
	t.console.Hold(true)
	use()
	t.takeKeyboard()
	t.console.Hold(false)
}

func (t *terminal) close() {
	close(t.ended)
	t.stopSuggesting()
	t.inputs.stop()
	t.console.Finish()
	t.console.ShowDraft(nil)
	if t.board != nil {
		t.board.Close()
	}
}

// refresh catches up with what a command may have changed.
func (t *terminal) refresh() {
	a := t.table.App
	if settings := a.Config.Get(); settings != t.settings {
		t.settings, t.look = settings, t.console.SetTheme(settings.Theme)
	}
	status := a.Status()
	if status.Session != t.session {
		t.session = status.Session
		replay(t.console, a.History())
	}
	t.console.Emit(status)
}

func (t *terminal) draw() {
	width, height := t.console.Size()
	v := t.editor.View(&t.look, width, height)
	var above []string
	for _, text := range t.inputs.unseen() {
		above = append(above, t.look.Muted.Paint("queued: "+ansi.Line(ui.OneLine(text, width))))
	}
	v.Rows, v.Row = append(append(above, v.Rows...), t.picker.rows(&t.look, width)...), v.Row+len(above)
	if t.leaving {
		v.Rows = append(v.Rows, t.look.Muted.Paint("Press Ctrl+C again, or Ctrl+D, to leave."))
	}
	t.console.ShowDraft(&console.Draft{
		View: v, Empty: t.editor.Text() == "",
		Folder: filepath.Base(t.table.App.Workspace.Root()), ModelName: t.settings.ModelName,
	})
}

func (t *terminal) pressAll(ctx context.Context, keys []keyboard.Key) {
	t.stopSuggesting()
	edited := false
	for _, key := range keys {
		for _, key := range t.console.Offer(key) {
			if t.quit || t.failure != nil {
				return
			}
			t.press(ctx, key)
			edited = key.Name == "" || key.Name == "backspace"
		}
	}
	if edited {
		t.suggest(ctx)
	}
}

func (t *terminal) press(ctx context.Context, key keyboard.Key) {
	leaving, empty := t.leaving, t.editor.Text() == ""
	t.leaving = false
	if line, taken := t.picker.press(key); taken {
		t.inputs.add(line)
		return
	}
	if key.Name == "ctrl+d" && empty {
		t.quit = true
		return
	}
	if t.editor.Press(key) {
		return
	}
	switch key.Name {
	case "enter":
		if text := t.editor.Take(); strings.TrimSpace(text) != "" {
			t.inputs.add(text)
			t.dispatch(ctx)
			if err := t.history.add(text); err != nil {
				ui.Notify(t.console, ui.Warning, "The history was not saved: %v", err)
			}
		}
	case "ctrl+c":
		if !t.inputs.cancel() {
			t.editor.Take()
			t.quit, t.leaving = leaving, empty
		}
	case "esc":
		t.inputs.cancel()
	case "ctrl+g":
		t.editDraft(ctx, t.editor.Text())
	case "ctrl+l":
		t.console.ClearScreen()
	case "ctrl+z":
		t.lend(keyboard.Suspend)
	}
}

func (t *terminal) complete(ctx context.Context, before string) lineedit.Completion {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	end, items := t.table.Complete(ctx, before)
	c := lineedit.Completion{Start: len(before) - len(end)}
	for _, item := range items {
		c.Items = append(c.Items, lineedit.Item(item))
	}
	return c
}

// suggest opens the menu unasked for a command's name and for an @path. Other completions may ask a server, so they wait for Tab.
func (t *terminal) suggest(ctx context.Context) {
	before := t.editor.Text()[:t.editor.Cursor()]
	word := before[strings.LastIndexAny(before, " \n\t")+1:]
	if !strings.HasPrefix(word, "@") && (word != before || !strings.HasPrefix(word, "/")) {
		return
	}
	ctx, t.stopSuggesting = context.WithCancel(ctx)
	go func() {
		c := t.complete(ctx, before)
		t.later(func() {
			if ctx.Err() == nil {
				t.editor.Suggest(c)
			}
		})
	}()
}

func (t *terminal) editDraft(ctx context.Context, text string) {
	t.lend(func() {
		in, out := t.console.Terminal()
		edited, err := editOutside(ctx, t.table.App, text, in, out)
		if t.editor.Set(edited); err != nil {
			ui.Notify(t.console, ui.Error, "%v", err)
		}
	})
}
