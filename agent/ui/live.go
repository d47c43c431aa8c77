package ui

import (
	"strings"

	"stoker/agent/proc"
)

// maxLive is how much of one child's output is shown as it comes.
const maxLive = 1 << 20

// A Live is a writer that passes a child's output on in whole characters, up to a limit.
type Live struct {
	show    func(string)
	partial string
	shown   int
}

// NewLive returns a Live that calls show.
func NewLive(show func(text string)) *Live { return &Live{show: show} }

func (l *Live) Write(data []byte) (int, error) {
	if l.shown >= maxLive {
		return len(data), nil
	}
	text := l.partial + string(data)
	whole := proc.WholeCharacters(text)
	text, l.partial = strings.ToValidUTF8(text[:whole], "\uFFFD"), text[whole:]
	if l.shown += len(data); l.shown >= maxLive {
		text += "\n[the rest of the output is not shown]\n"
	}
	if text != "" {
		l.show(text)
	}
	return len(data), nil
}
