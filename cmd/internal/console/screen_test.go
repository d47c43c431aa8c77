//go:build unix

package console

import (
	"strings"
	"testing"

	"github.com/creack/pty"

	"stoker/agent/llm"
	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/lineedit"
)

func TestFinalAndLiveRows(t *testing.T) {
	t.Setenv("TERM", "xterm")
	outer, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer outer.Close()
	defer tty.Close()
	c := New(tty, tty, tty, Options{Chat: true})
	c.Hold(true) // so that the rows can be read before they are written
	c.ShowDraft(&Draft{View: lineedit.View{Rows: []string{"> "}}, Folder: "shop", ModelName: "abbreviate"})
	c.Begin()
	defer c.Finish()
	for _, e := range []ui.Event{
		ui.Status{
			Model: "openai/gpt", Mode: "ask", Context: 500, Window: 1000, Usage: llm.Usage{Cost: 1.5, Unpriced: true},
			Todos: []ui.Todo{{Text: "plan", State: "done"}, {Text: "build", State: "active"}}, Badges: []string{"goal"},
		},
		ui.ToolStart{ID: "1", Name: "sub_agent", Summary: "look"},
		ui.ToolStart{ID: "2", Parent: "1", Name: "read", Summary: "a.go"}, ui.ToolEnd{ID: "2", Summary: "3 lines"},
		ui.ToolEnd{ID: "1", Summary: "found"},
		ui.Places{Title: "Matches", Places: []ui.Place{{Name: "a.go", Line: 2, Text: "x\x1b"}}},
		ui.ToolStart{ID: "3", Name: "bash", Summary: "make"}, ui.ToolOutput{ID: "3", Text: "one\n10%\r20%"},
		ui.Progress{Label: "Fetching", Done: 1, Total: 4},
	} {
		c.Emit(e)
	}
	c.mu.Lock()
	got := ansi.Clean(string(c.screen.final) + strings.Join(c.view().Rows, "\n") + "\n" + c.title())
	c.mu.Unlock()
	for _, want := range []string{
		"  ✓ plan\n  ▸ build\n• sub_agent look\n  ✓ read a.go · 3 lines\n  ✓ sub_agent · found\nMatches\na.go:2: x␛\n• bash make\n  │ one\n  │ 20%\n",
		"Fetching █████░░░░░░░░░░░░░░░ 25%",
		"> \ngpt · ask · context 50% of 1.0k · $1.50+ · todos 1/2 · goal\nWorking ",
		"25% · stoker · shop",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}
