package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func sample() Command {
	return Command{
		Name: "x", Params: []Param{{Name: "a"}, {Name: "note", Rest: true}},
		Flags: []Flag{{Name: "out", Value: "FILE"}, {Name: "strict", Short: "s"}},
		Subs:  []Command{{Name: "add", Params: []Param{{Name: "kind", Values: []string{"big", "small"}}, {Name: "paths", Many: true}}}},
	}
}

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		`"two words" as  "typed" C:\dir`: `map[a:[two words] note:[as  "typed" C:\dir]]`,
		`C:\dir\ it's`:                   `map[a:[C:\dir\] note:[it's]]`,
		`-s --out="a b" p n`:             `map[a:[p] note:[n] out:[a b] strict:[]]`,
		`p look  here --out f -x`:        `map[a:[p] note:[look  here -x] out:[f]]`,
		`-- -s`:                          `map[a:[-s]]`,
		`"add" 'unclosed`:                `map[a:[add] note:['unclosed]]`,
		`add big '' 日本`:                  `map[kind:[big] paths:[ 日本]]`,
		`add huge`:                       `"huge" is not one of big, small`,
		`--nope`:                         `there is no flag --nope`,
	} {
		p, err := parse(sample(), line, split(line))
		got := fmt.Sprint(p.values)
		if err != nil {
			got = err.Error()
		} else if note := p.values["note"]; len(note) > 1 {
			p.values["note"] = []string{strings.Join(note, " ")}
			got = fmt.Sprint(p.values)
		}
		if got != want {
			t.Errorf("%s\ngot  %s\nwant %s", line, got, want)
		}
	}
}

func TestComplete(t *testing.T) {
	table := NewTable(nil, []Group{{Commands: []Command{sample()}}})
	for line, want := range map[string]string{"/": "/x", "/x a": "add", "/x add ": "big small", "/x --o": "--out", "/x add big ": "", "words ": ""} {
		_, items := table.Complete(context.Background(), line)
		var got []string
		for _, item := range items {
			got = append(got, item.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`add "big" --out='a b' -s rest "of it`)
	f.Add("p \u00a0 n --out f -- x")
	f.Fuzz(func(t *testing.T, line string) {
		words := split(line)
		_, _ = parse(sample(), line, words)
		if !slices.IsSortedFunc(words, func(a, b word) int { return a.start - b.end }) {
			t.Errorf("words overlap: %v", words)
		}
		if strings.Contains(line, `"`) && strings.Contains(line, "'") {
			return // no quoting holds both
		}
		if again := split(Quote(line)); len(again) != 1 || again[0].text != line {
			t.Errorf("Quote(%q) reads as %v", line, again)
		}
	})
}
