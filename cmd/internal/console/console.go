// Package console shows a call's events in a terminal or on pipes, and asks its questions there.
package console

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
)

// Options configure a Console.
type Options struct {
	Theme string
	Ask   bool // somebody can answer
}

// A Console is a ui.Frontend on the standard streams.
type Console struct {
	opts           Options
	stdin          *bufio.Reader
	stdout, stderr io.Writer
	terminal       bool

	asking  sync.Mutex
	mu      sync.Mutex
	pending []byte
	timer   *time.Timer
	midLine bool
}

// New returns a Console that writes output to stdout, and all else to stderr.
func New(stdin io.Reader, stdout, stderr io.Writer, opts Options) *Console {
	file, ok := stdout.(*os.File)
	return &Console{opts: opts, stdin: bufio.NewReader(stdin), stdout: stdout, stderr: stderr, terminal: ok && term.IsTerminal(int(file.Fd()))}
}

// Emit shows an event.
func (c *Console) Emit(e ui.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e := e.(type) {
	case ui.ToolStart:
		c.remark(e.Name + " " + e.Summary)
	case ui.ToolEnd:
		if e.Failed {
			c.remark("  failed: " + e.Summary)
		}
	case ui.Notice:
		c.remark(e.Text)
	default:
		text := ui.Output(e)
		if c.terminal {
			text = ansi.Clean(text)
		}
		if text == "" {
			return
		}
		c.pending, c.midLine = append(c.pending, text...), !strings.HasSuffix(text, "\n")
		if c.timer == nil {
			c.flush()
			c.timer = time.AfterFunc(16*time.Millisecond, func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				c.timer = nil
				c.flush()
			})
		}
	}
}

func (c *Console) flush() {
	if len(c.pending) > 0 {
		_, _ = c.stdout.Write(c.pending)
		c.pending = c.pending[:0]
	}
}

func (c *Console) remark(text string) {
	c.flush()
	_, _ = fmt.Fprintln(c.stderr, ansi.Clean(text))
}

// Finish ends a call: it writes what is pending and ends the last line.
func (c *Console) Finish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.midLine {
		c.pending, c.midLine = append(c.pending, '\n'), false
	}
	c.flush()
}

// Attended reports whether anybody can answer.
func (c *Console) Attended() bool { return c.opts.Ask }

// Ask shows a question and reads its answer.
func (c *Console) Ask(_ context.Context, q ui.Question) (ui.Answer, error) {
	if !c.opts.Ask {
		return ui.Answer{}, ui.ErrNoAnswer
	}
	c.asking.Lock()
	defer c.asking.Unlock()
	text := ui.Output(ui.Diff{Files: q.Files}) + strings.TrimSpace(q.Message+"\n"+q.Detail)
	for i, o := range q.Options {
		text += fmt.Sprintf("\n  %d. %s", i+1, o.Label)
	}
	c.mu.Lock()
	c.remark(ansi.Reveal(text))
	c.mu.Unlock()
	line, _ := c.stdin.ReadString('\n')
	line = strings.TrimSpace(line)
	if line != "" && len(q.Options) == 0 {
		return ui.Answer{Value: line}, nil
	}
	for i, o := range q.Options {
		if line != "" && (line == strconv.Itoa(i+1) || strings.HasPrefix(o.ID, line)) {
			return ui.Answer{Value: o.ID}, nil
		}
	}
	return ui.Answer{}, ui.ErrNoAnswer
}
