package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"stoker/agent/llm"
	"stoker/agent/session"
	"stoker/agent/ui"
)

// Sessions returns this project's stored sessions.
func (a *App) Sessions() session.Folder {
	return session.Folder(filepath.Join(a.Config.ProjectDir, "sessions"))
}

// Resume goes on with the session that ref names; an empty ref means the latest, if there is one.
// With fork, or with the user's consent when another process has it, it goes on in a copy.
func (a *App) Resume(ctx context.Context, front ui.Frontend, ref string, fork bool) error {
	folder := a.Sessions()
	if ref == "" {
		recent, err := folder.List(0)
		if err != nil || len(recent) == 0 {
			return err
		}
		ref = recent[0].ID
	}
	id, err := folder.Find(ref)
	if err != nil || id == a.Log().ID() && !fork {
		return err
	}
	open := folder.Open
	if fork {
		open = folder.Fork
	}
	log, damaged, err := open(id)
	if errors.Is(err, session.ErrInUse) {
		if !front.Attended() || !ui.Confirm(ctx, front, "Session "+id+" is open in another stoker process. Fork it, and go on in a copy?", "") {
			return fmt.Errorf("%w; close it there, or add --fork to go on in a copy", err)
		}
		log, damaged, err = folder.Fork(id)
	}
	if err != nil {
		return err
	}
	a.Switch(front, log, damaged)
	return nil
}

// Switch makes log the current session, and reports its damaged lines.
func (a *App) Switch(front ui.Frontend, log *session.Log, damaged int) {
	a.SetLog(log)
	if damaged > 0 {
		ui.Notify(front, ui.Warning, "Skipped %s of session %s; the rest is loaded, and the file is kept.", ui.Count(damaged, "damaged line"), log.ID())
	}
	a.Announce()
}

// History returns the current conversation as events, from which a front end redraws it.
func (a *App) History() []ui.Event {
	var events []ui.Event
	calls := map[string]llm.Call{}
	for _, e := range a.Log().Path() {
		switch m := e.Message; {
		case e.Cut != nil && e.Cut.Keep > 0:
			events = append(events, ui.Notice{Level: ui.Info, Text: "The conversation was compacted here."})
		case m == nil:
		case e.IsPrompt():
			events = append(events, ui.Prompt{Text: e.Shown, Attached: e.Attached})
		case m.Role == llm.Assistant:
			if m.Thinking != "" {
				events = append(events, ui.Thinking{Text: m.Thinking})
			}
			if m.Text != "" {
				events = append(events, ui.Text{Text: m.Text})
			}
			for _, call := range m.Calls {
				calls[call.ID] = call
			}
		case m.Role == llm.Result:
			id, call := fmt.Sprint("entry-", e.ID), calls[m.CallID]
			events = append(events,
				ui.ToolStart{ID: id, Name: call.Name, Summary: cmp.Or(e.Shown, ui.OneLine(call.Args, 200))},
				ui.ToolEnd{ID: id, Failed: m.Failed, Summary: ui.OneLine(strings.TrimPrefix(m.Text, "TOOL_ERROR: "), 200)})
		}
	}
	return events
}
