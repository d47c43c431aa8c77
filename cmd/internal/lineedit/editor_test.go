package lineedit

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"stoker/agent/theme"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/keyboard"
)

func newEditor() *Editor {
	return &Editor{
		History: func() []string { return []string{"first Test", "second", "third test"} },
		Complete: func(before string) Completion {
			c := Completion{Start: strings.LastIndex(before, " ") + 1}
			for _, word := range []string{"/memory", "/memories", "/help", "@src/"} {
				if strings.HasPrefix(word, before[c.Start:]) {
					c.Items = append(c.Items, Item{Text: word})
				}
			}
			return c
		},
	}
}

// press types a script in which each <name> is a key.
func press(e *Editor, script string) {
	for part := range strings.SplitSeq(script, ">") {
		text, name, named := strings.Cut(part, "<")
		for _, r := range text {
			e.Press(keyboard.Key{Text: string(r)})
		}
		if named {
			e.Press(keyboard.Key{Name: name})
		}
	}
}

func TestKeys(t *testing.T) {
	for script, want := range map[string]string{
		"a👩‍👩‍👧e\u0301<backspace><left>": "a|👩‍👩‍👧",
		"one two<ctrl+w><home><ctrl+y>":  "two|one ",
		"one two<alt+b><ctrl+k>":         "one |",
		"one two<ctrl+u><ctrl+_>":        "one two|",
		"世界<alt+enter>ab<up>":            "世|界\nab",
		"draft<up><up>":                  "second|",
		"draft<up><up><down><down>":      "draft|",
		"<ctrl+r>TEST<ctrl+r><end>!":     "first Test!|",
		"draft<ctrl+r>sec<esc>":          "draft|",
		"/h<tab>":                        "/help |",
		"see @<tab>":                     "see @src/|",
		"/m<tab>":                        "/memor|",
		"/m<tab><tab><tab><enter>":       "/memories |",
	} {
		e := newEditor()
		press(e, script)
		if got := e.text[:e.cursor] + "|" + e.text[e.cursor:]; got != want {
			t.Errorf("%s gave %q, want %q", script, got, want)
		}
	}
}

func TestCursorStaysInView(t *testing.T) {
	moves := strings.Fields("世界 word \u0301 /m <left> <right> <up> <down> <alt+enter> <backspace> <delete> <ctrl+w> <ctrl+y> <ctrl+_> <tab> <ctrl+r> <alt+f> <home> <enter>")
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		e := newEditor()
		for range 80 {
			press(e, moves[random.IntN(len(moves))])
			v := e.View(&theme.Theme{Prompt: "> "}, 14, 6)
			if !utf8.ValidString(e.text[:e.cursor]) || v.Row >= len(v.Rows) || v.Column > ansi.Width(v.Rows[v.Row]) || ansi.Width(v.Rows[v.Row]) > 14 {
				t.Fatalf("%q at %d is shown as %+v", e.text, e.cursor, v)
			}
		}
	}
}
