package console

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	"stoker/agent/ui"
	"stoker/cmd/internal/keyboard"
)

// A lineReader reads whole lines, where there are no keys to be had.
type lineReader struct {
	source  *bufio.Reader
	reading chan string // of a read that a cancelled caller left behind
	early   []string    // typed before a question, so no answer to it
}

func (r *lineReader) next(ctx context.Context) (string, error) {
	if r.reading == nil {
		r.reading = make(chan string, 1)
		go func(result chan<- string) {
			line, _ := r.source.ReadString('\n') // any error ends the input
			result <- line
		}(r.reading)
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line := <-r.reading:
		if r.reading = nil; line == "" {
			return "", io.EOF
		}
		return strings.TrimRight(line, "\r\n"), nil
	}
}

// ReadLine returns the next line of input, or io.EOF. A person at a terminal is prompted for it.
func (c *Console) ReadLine(ctx context.Context) (string, error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	if early := c.lines.early; len(early) > 0 {
		c.lines.early = early[1:]
		return strings.TrimRight(early[0], "\r\n"), nil
	}
	if c.in != nil {
		_, _ = io.WriteString(c.stderr, c.theme.Prompt)
	}
	return c.lines.next(ctx)
}

// askByLine asks again until a person has answered; a script has one try.
func (c *Console) askByLine(ctx context.Context, f *form) (ui.Answer, error) {
	if c.in != nil && c.lines.reading == nil {
		c.lines.early = slices.AppendSeq(c.lines.early, strings.Lines(keyboard.Drain(c.in)))
	}
	for {
		c.mu.Lock()
		for i := range f.Options {
			c.remark("  " + f.label(i))
		}
		if c.in != nil {
			c.remark(f.hint(false))
		}
		c.mu.Unlock()
		line, err := c.lines.next(ctx)
		if ctx.Err() != nil {
			return ui.Answer{}, ctx.Err()
		}
		if line == "" && len(f.Options) == 0 {
			line = f.Default
		}
		if answer, ok := f.parse(line); ok && err == nil {
			return answer, nil
		} else if err != nil || c.in == nil || len(f.Options) == 0 {
			return ui.Answer{}, ui.ErrNoAnswer
		}
	}
}
