package commands

import (
	"context"
	"slices"
	"strings"
)

// Complete returns the end of a draft that a candidate replaces, and the candidates.
func (t *Table) Complete(ctx context.Context, line string) (end string, items []Completion) {
	words := split(line)
	if n := len(words); n > 0 && words[n-1].end == len(line) {
		end, words = line[words[n-1].start:], words[:n-1]
	}
	if len(words) == 0 && strings.HasPrefix(end, "/") {
		for _, c := range append(t.Fixed(), t.Dynamic()...) {
			if !c.Hidden {
				items = append(items, Completion{"/" + c.Name, c.Summary})
			}
		}
		return end, Starting(end, items)
	}
	if len(words) > 0 && strings.HasPrefix(words[0].text, "/") && !strings.HasPrefix(end, "@") {
		if c, err := t.Find(words[0].text[1:]); err == nil {
			p, _ := parse(c, line, words[1:]) // a draft may be wrong, and still be completed
			return end, t.completeArgument(ctx, p, end)
		}
	}
	for _, g := range t.groups {
		if g.Complete != nil {
			items = append(items, g.Complete(ctx, t.App, end)...)
		}
	}
	return end, items
}

func (t *Table) completeArgument(ctx context.Context, p parsed, end string) []Completion {
	if p.open != nil {
		return Starting(end, Completions(p.open.Values...))
	}
	var items []Completion
	if strings.HasPrefix(end, "-") {
		for _, f := range p.Flags {
			items = append(items, Completion{"--" + f.Name, f.Help})
		}
		return Starting(end, items)
	}
	if len(p.values) == 0 {
		for _, sub := range p.Subs {
			items = append(items, Completion{sub.Name, sub.Summary})
		}
	}
	if p.filled == len(p.Params) {
		return Starting(end, items)
	}
	param := p.Params[p.filled]
	items = Starting(end, append(items, Completions(param.Values...)...))
	if param.Complete != nil {
		for _, item := range param.Complete(ctx, t.App, strings.TrimLeft(end, `"'`)) {
			if !param.Rest {
				item.Text = Quote(item.Text)
			}
			items = append(items, item)
		}
	}
	return items
}

// Completions makes candidates of plain words.
func Completions(texts ...string) []Completion {
	var items []Completion
	for _, text := range texts {
		items = append(items, Completion{Text: text})
	}
	return items
}

// Starting keeps the candidates that start with word.
func Starting(word string, items []Completion) []Completion {
	return slices.DeleteFunc(items, func(c Completion) bool { return !strings.HasPrefix(c.Text, word) })
}
