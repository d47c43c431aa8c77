package mention_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/apptest/kit"
	"stoker/agent/mention"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// editor has a server that complains of every file.
type editor struct{ workspace.Editor }

func (editor) Lookup(_ context.Context, q workspace.Query) (workspace.Found, error) {
	place := ui.Place{Path: q.Path, Name: filepath.Base(q.Path), Line: 1, Text: "odd"}
	return workspace.Found{Diagnostics: []ui.Diagnostic{{Place: place, Level: ui.Warning}}}, nil
}

type wiki struct{}

func (wiki) Mentionable() []string { return []string{"wiki:home"} }

func (wiki) Mention(_ context.Context, _ *agent.Turn, p *agent.Prompt, name string) (bool, error) {
	if name == "wiki:home" {
		p.Attach(name, "welcome")
	}
	return name == "wiki:home", nil
}

func TestBuffersDiagnosticsAndOtherSources(t *testing.T) {
	root, env := t.TempDir(), kit.Env(t, "")
	kit.Write(t, filepath.Join(root, "wide open.txt"), "on the disk")
	a := app.New(app.Options{Roots: []string{root}, Editor: editor{}, Front: ui.Listener(nil), Getenv: func(name string) string { return kit.Lookup(env, name) }})
	defer a.Close()
	a.Features = append(a.Features, agent.Feature{Handle: wiki{}})
	a.Workspace.Opened(filepath.Join(root, ".env"), 1, "KEY=1")
	a.Workspace.Opened(filepath.Join(root, "wide open.txt"), 1, "on the disk")
	a.Workspace.Changed(filepath.Join(root, "wide open.txt"), 2, "unsaved")

	if got := fmt.Sprint(agent.Find[*mention.Mentions](a.Agent).Complete(t.Context(), "@wi")); got != `[@wiki:home @"wide open.txt"]` {
		t.Errorf("completed %s", got)
	}
	turn := a.NewTurn(ui.Listener(nil))
	if err := turn.Accept(t.Context(), agent.Prompt{Typed: `@"wide open.txt" @diagnostics @wiki:home.`}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{">\nunsaved\n<", ">\nwide open.txt:1: warning: odd\n<", ">\nwelcome\n<"} {
		if !strings.Contains(turn.Prompt.Text, want) {
			t.Errorf("no %q in:\n%s", want, turn.Prompt.Text)
		}
	}
}
