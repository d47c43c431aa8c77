package wire

import "strings"

// thinkTags takes a leading <think> block out of the answer, however the chunks cut its tags.
type thinkTags struct {
	draft *draft
	state int
	held  string
}

const (
	beforeText = iota
	inThought
	afterThought
	inAnswer
)

func (t *thinkTags) write(text string) {
	const opening, closing, space = "<think>", "</think>", " \t\r\n"
	text, t.held = t.held+text, ""
	switch t.state {
	case beforeText:
		start := strings.TrimLeft(text, space)
		if rest, found := strings.CutPrefix(start, opening); found {
			t.state = inThought
			t.write(rest)
		} else if strings.HasPrefix(opening, start) && len(text) < 64 {
			t.held = text
		} else {
			t.state = inAnswer
			t.draft.addText(text)
		}
	case inThought:
		thought, rest, found := strings.Cut(text, closing)
		if i := strings.LastIndexByte(text, '<'); !found && i >= 0 && strings.HasPrefix(closing, text[i:]) {
			thought, t.held = text[:i], text[i:]
		}
		if t.draft.addThinking(thought); found {
			t.state = afterThought
			t.write(rest)
		}
	case afterThought:
		if text = strings.TrimLeft(text, space); text != "" {
			t.state = inAnswer
			t.draft.addText(text)
		}
	default:
		t.draft.addText(text)
	}
}

func (t *thinkTags) flush() {
	if t.state == inThought {
		t.draft.addThinking(t.held)
	} else {
		t.draft.addText(t.held)
	}
}
