// Package console shows a call's events in a terminal or on pipes, and asks its questions there.
package console

import (
	"bufio"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"stoker/agent/theme"
	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/keyboard"
	"stoker/cmd/internal/markdown"
)

// Options configure a Console.
type Options struct {
	Theme     string
	ConfigDir string // where the user's themes are
	Ask       bool   // somebody can answer
	Chat      bool   // for the REPL, which brings the keys and calls Begin for each input
}

// Output is written at once after a pause, and at most this often in a burst.
const (
	frame = 25 * time.Millisecond
	tick  = 100 * time.Millisecond // of the spinner
)

// A Console is a ui.Frontend on the standard streams.
type Console struct {
	opts           Options
	in             *os.File // stdin, if it is a terminal
	stdout, stderr io.Writer
	screen         *screen // nil for plain text
	colour         bool
	asking         sync.Mutex
	lines          lineReader

	mu       sync.Mutex
	pending  []byte // for stdout, in plain text
	midLine  bool
	timer    *time.Timer // of the next frame
	dirty    bool        // an event waits for that frame
	drawn    time.Time
	began    time.Time // zero between calls
	theme    theme.Theme
	badTheme string // has been warned of
	text     markdown.Stream
	live
}

// New returns a Console that writes output to stdout, and all else to stderr.
func New(stdin io.Reader, stdout, stderr io.Writer, opts Options) *Console {
	c := &Console{opts: opts, in: terminal(stdin), stdout: stdout, stderr: stderr, colour: os.Getenv("NO_COLOR") == ""}
	c.lines.source = bufio.NewReader(stdin)
	if out := terminal(stdout); out != nil && keyboard.UnderstandsCodes(out) && (opts.Chat && c.in != nil || !opts.Chat && c.colour) {
		c.screen = &screen{out: out, sharedWithErrors: opts.Chat || terminal(stderr) != nil}
		c.text.Width = c.screen.measure()
	}
	c.SetTheme(opts.Theme)
	if !opts.Chat {
		c.Begin()
	}
	return c
}

func terminal(stream any) *os.File {
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// SetTheme changes the look of what follows, and returns it.
func (c *Console) SetTheme(name string) theme.Theme {
	look, err := theme.Load(c.opts.ConfigDir, name)
	if c.screen == nil || !c.colour {
		look.Styles = theme.Styles{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.theme, c.text.Styles = look, look.Styles
	if err != nil && c.screen != nil && name != c.badTheme {
		c.badTheme = name
		c.show(ui.Notice{Level: ui.Warning, Text: err.Error()})
	}
	return look
}

// Begin starts a call, and its spinner.
func (c *Console) Begin() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.began = time.Now(); c.screen != nil {
		c.drawIn(tick)
	}
}

// Emit shows an event.
func (c *Console) Emit(e ui.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.screen == nil {
		c.plain(e)
	} else {
		c.show(e)
	}
	const backlog = 64 << 10
	wait := frame - time.Since(c.drawn)
	if wait <= 0 || c.began.IsZero() || len(c.pending) > backlog || c.screen != nil && len(c.screen.final) > backlog {
		c.draw()
	} else if !c.dirty {
		c.dirty = true
		c.drawIn(wait)
	}
}

// Finish ends a call: it writes what is pending and ends the last line.
func (c *Console) Finish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLine()
	if c.screen != nil {
		c.settle()
	}
	c.began, c.tools, c.thought, c.progress, c.approved = time.Time{}, nil, "", ui.Progress{}, nil
	c.draw()
}

func (c *Console) drawIn(wait time.Duration) {
	if c.timer != nil {
		c.timer.Stop()
	}
	c.timer = time.AfterFunc(wait, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.draw()
	})
}

func (c *Console) draw() {
	if c.timer != nil {
		c.timer.Stop()
	}
	c.dirty = false
	if c.screen != nil {
		c.text.Width = c.screen.measure()
		if !c.held {
			c.screen.draw(c.view(), c.title())
		}
		c.drawn = time.Now()
		if !c.began.IsZero() {
			c.drawIn(tick)
		}
	} else if len(c.pending) > 0 {
		_, _ = c.stdout.Write(c.pending) // with no reader left, the work still counts
		c.pending, c.drawn = c.pending[:0], time.Now()
	}
}

// plain writes an event without any escape code.
func (c *Console) plain(e ui.Event) {
	switch e := e.(type) {
	case ui.ToolStart:
		c.remark(strings.Repeat("  ", c.startTool(e).depth) + ansi.Line(e.Name+" "+e.Summary))
	case ui.ToolEnd:
		if t := c.takeTool(e.ID); e.Failed {
			c.remark(strings.Repeat("  ", t.depth) + "  failed: " + ansi.Line(e.Summary))
		}
	case ui.Changed:
		for _, f := range e.Files {
			c.remark("changed " + c.fileHeading(f))
		}
	case ui.Notice:
		c.remark(ansi.Clean(e.Text))
	case ui.Progress:
		if e.Label != c.progress.Label && e.Label != "" {
			c.remark(ansi.Line(e.Label))
		}
		c.progress = e
	case ui.Retract:
		if e.Text != "" {
			c.endLine()
			c.remark(startingOver)
		}
	default:
		text := ui.Output(e)
		if _, patch := e.(ui.Diff); text == "" {
			return
		} else if !patch || terminal(c.stdout) != nil { // a patch in a pipe must still apply
			text = ansi.CleanKeepingCRLF(text)
		}
		if _, piece := e.(ui.Text); !piece {
			c.endLine()
		}
		if text != "" {
			c.pending, c.midLine = append(c.pending, text...), !strings.HasSuffix(text, "\n")
		}
	}
}

func (c *Console) endLine() {
	if c.midLine {
		c.pending, c.midLine = append(c.pending, '\n'), false
	}
}

// intermixed reports whether remarks may land amid the output, as in a terminal or after 2>&1.
func (c *Console) intermixed() bool {
	return terminal(c.stdout) != nil || os.SameFile(stat(c.stdout), stat(c.stderr))
}

func stat(stream io.Writer) (info os.FileInfo) {
	if file, ok := stream.(*os.File); ok {
		info, _ = file.Stat() // nil is the same as no file
	}
	return info
}

// remark writes a line that is no part of the output.
func (c *Console) remark(line string) {
	if c.screen != nil && c.screen.sharedWithErrors {
		c.screen.print(line)
		return
	}
	if c.screen != nil {
		line = ansi.Clean(line)
	} else {
		if c.midLine && c.intermixed() {
			c.endLine()
		}
		c.draw()
	}
	_, _ = io.WriteString(c.stderr, line+"\n")
}
