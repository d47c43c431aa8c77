package console

import (
	"context"
	"io"
	"reflect"
	"strings"
	"testing"

	"stoker/agent/ui"
	"stoker/cmd/internal/keyboard"
)

func TestTypedAnswers(t *testing.T) {
	yesNo := ui.Question{Options: ui.YesNo("Always")}
	several := ui.Question{Multiple: true, Options: []ui.Option{{ID: "p", Label: "P"}, {ID: "q", Label: "Q"}, {ID: "r", Label: "R"}}}
	for _, c := range []struct {
		q    ui.Question
		line string
		want ui.Answer
	}{
		{yesNo, "Y\r\n", ui.Answer{Value: ui.Yes}},
		{yesNo, "2\n", ui.Answer{Value: ui.Always}},
		{yesNo, "no, use make\n", ui.Answer{Value: ui.No, Reason: "use make"}},
		{yesNo, "\n", ui.Answer{}},
		{yesNo, "a test would help\n", ui.Answer{}},
		{yesNo, "yes but wait\n", ui.Answer{}},
		{several, "3, 1\n", ui.Answer{Value: ui.Yes, Chosen: []string{"p", "r"}}},
		{several, "1 4\n", ui.Answer{}},
		{ui.Question{Default: "name"}, "\n", ui.Answer{Value: "name"}},
		{ui.Question{Default: "name"}, "", ui.Answer{}},
	} {
		got, err := New(strings.NewReader(c.line), io.Discard, io.Discard, Options{Ask: true}).Ask(context.Background(), c.q)
		if !reflect.DeepEqual(got, c.want) || (err == nil) != (c.want.Value != "") {
			t.Errorf("%q gave %+v, %v", c.line, got, err)
		}
	}
	f := newForm(several)
	for _, key := range []keyboard.Key{{Name: "up"}, {Text: " "}, {Name: "up"}, {Text: " "}} {
		f.press(key)
	}
	if got, _ := f.submit(); !reflect.DeepEqual(got.Chosen, []string{"q", "r"}) {
		t.Errorf("ticking gave %+v", got)
	}
}

func TestPipesKeepOutputAndActivityApart(t *testing.T) {
	var stdout, stderr strings.Builder
	c := New(strings.NewReader(""), &stdout, &stderr, Options{})
	for _, e := range []ui.Event{
		ui.ToolStart{ID: "1", Name: "sub_agent", Summary: "look"}, ui.ToolStart{ID: "2", Parent: "1", Name: "read", Summary: "a\nb"},
		ui.ToolEnd{ID: "2", Failed: true, Summary: "gone"}, ui.Text{Text: "**as** \x1b[31mis\r\n"}, ui.Text{Text: "end"},
	} {
		c.Emit(e)
	}
	c.Finish()
	if stdout.String() != "**as** is\r\nend\n" || stderr.String() != "sub_agent look\n  read a b\n    failed: gone\n" {
		t.Errorf("stdout %q, stderr %q", &stdout, &stderr)
	}
}
