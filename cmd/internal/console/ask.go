package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stoker/agent/change"
	"stoker/agent/ui"
	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/keyboard"
)

// The answers that the console adds to a question about a change.
const (
	byHunk  = "hunks"
	allRest = "all"
	noRest  = "quit"
)

// Attended reports whether anybody can answer.
func (c *Console) Attended() bool { return c.opts.Ask }

// Ask shows a question and reads its answer.
func (c *Console) Ask(ctx context.Context, q ui.Question) (ui.Answer, error) {
	if !c.opts.Ask {
		return ui.Answer{}, ui.ErrNoAnswer
	}
	c.asking.Lock()
	defer c.asking.Unlock()
	if ctx.Err() != nil {
		return ui.Answer{}, ctx.Err()
	}
	hunks := hunksOf(q)
	if len(hunks) > 1 {
		q.Options = append(slices.Clone(q.Options), ui.Option{ID: byHunk, Label: "Choose hunk by hunk"})
	}
	answer, err := c.ask(ctx, q)
	if answer.Value == byHunk && len(hunks) > 1 {
		answer, err = c.askByHunk(ctx, hunks)
	}
	if answer.Agreed() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, f := range q.Files {
			c.approved = append(c.approved, f.Path)
		}
	}
	return answer, err
}

type hunk struct {
	id   string
	diff ui.FileDiff
}

func hunksOf(q ui.Question) []hunk {
	var hunks []hunk
	for i, f := range q.Files {
		if q.Whole || f.Change == nil {
			return nil
		}
		for j, h := range f.Change.Hunks() {
			diff := fmt.Sprintf("@@ line %d\n%s", h.OldStart, h.Diff())
			hunks = append(hunks, hunk{change.HunkID(i, j), ui.FileDiff{Name: f.Name, Added: change.Lines(h.New), Removed: change.Lines(h.Old), Diff: diff}})
		}
	}
	return hunks
}

func (c *Console) askByHunk(ctx context.Context, hunks []hunk) (ui.Answer, error) {
	var chosen, reasons []string
	var last ui.Answer
	options := append(ui.YesNo(""), ui.Option{ID: allRest, Label: "Yes to all that are left"}, ui.Option{ID: noRest, Label: "No to all that are left"})
	for i, h := range hunks {
		if last.Value != allRest && last.Value != noRest {
			var err error
			last, err = c.ask(ctx, ui.Question{Message: fmt.Sprintf("Take hunk %d of %d?", i+1, len(hunks)), Files: []ui.FileDiff{h.diff}, Options: options})
			if err != nil {
				return ui.Answer{}, err
			}
			if last.Reason != "" {
				reasons = append(reasons, last.Reason)
			}
		}
		if last.Value == ui.Yes || last.Value == allRest {
			chosen = append(chosen, h.id)
		}
	}
	answer := ui.Answer{Value: ui.Yes, Chosen: chosen, Reason: strings.Join(reasons, "; ")}
	if chosen == nil {
		answer.Value = ui.No
	}
	return answer, nil
}

func (c *Console) ask(ctx context.Context, q ui.Question) (ui.Answer, error) {
	f := newForm(q)
	c.mu.Lock()
	inREPL := c.draft != nil
	c.mu.Unlock()
	in, out := c.Terminal()
	if in == nil || !c.screen.sharedWithErrors {
		c.pose(f, false)
		return c.askByLine(ctx, f)
	}
	if inREPL { // which has the keyboard, and calls Offer
		return c.await(ctx, f, nil)
	}
	board, err := keyboard.Open(in, out, true)
	if err != nil {
		return ui.Answer{}, fmt.Errorf("%w: %w", ui.ErrNoAnswer, err)
	}
	answer, err := c.await(ctx, f, board.Keys)
	if board.Close(); errors.Is(err, errCtrlC) {
		keyboard.Interrupt()
		select { // so that the turn takes no further step before the signal arrives
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
		return ui.Answer{}, context.Canceled
	}
	return answer, err
}

var errCtrlC = errors.New("interrupted")

func (c *Console) await(ctx context.Context, f *form, keys <-chan []keyboard.Key) (ui.Answer, error) {
	c.pose(f, true)
	defer c.withdraw(f)
	for {
		select {
		case batch, open := <-keys:
			if !open || slices.Contains(batch, keyboard.Key{Name: "ctrl+c"}) {
				return ui.Answer{}, errCtrlC
			}
			for _, key := range batch {
				c.Offer(key)
			}
		case <-ctx.Done():
			return ui.Answer{}, ctx.Err()
		case answer := <-f.answered:
			if answer == nil {
				return ui.Answer{}, ui.ErrNoAnswer
			}
			return *answer, nil
		}
	}
}

// pose prints what is asked. What the user must judge is shown whole, with its control characters made visible.
func (c *Console) pose(f *form, byKeys bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.screen != nil {
		c.endText()
		c.screen.gap()
	}
	for _, file := range f.Files {
		c.remark(c.fileHeading(file))
		for _, line := range c.diffLines(file.Diff) {
			c.remark(line)
		}
	}
	c.paragraph(c.theme.Warning.Paint("? "), c.theme.Strong, ansi.Reveal(f.Message))
	c.paragraph("  ", c.theme.Code, ansi.Reveal(f.Detail))
	if byKeys {
		f.interrupted = c.draft != nil && !c.draft.Empty
		f.shown, c.question = time.Now(), f
	}
	c.draw()
}

func (c *Console) withdraw(f *form) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resolve(f, nil)
}

func (c *Console) resolve(f *form, answer *ui.Answer) {
	if c.question != f {
		return
	}
	c.paragraph(c.theme.Muted.Paint("  → "), c.theme.Muted, f.describe(answer))
	c.question = nil
	c.draw()
	f.answered <- answer
}

// stillTyping reports whether the question came up in the middle of a sentence that is not over.
func (c *Console) stillTyping() bool {
	const pause = 800 * time.Millisecond
	c.question.interrupted = c.question.interrupted && time.Since(c.lastKey) < pause
	return c.question.interrupted
}

// Offer gives a key to the open question, and returns the keys that are the draft's instead.
func (c *Console) Offer(key keyboard.Key) []keyboard.Key {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := c.question
	typing := f != nil && c.stillTyping()
	c.lastKey = time.Now()
	switch {
	case f == nil || key.Name == "ctrl+c" || key.Name == "ctrl+z" || key.Name == "ctrl+l":
		return []keyboard.Key{key}
	case typing && key.Name == "enter":
		f.interrupted = false
	case typing:
		return []keyboard.Key{key}
	case key.Name == "esc" || key.Name == "ctrl+d" && f.field.Text() == "":
		c.resolve(f, nil)
	case key.Name != "enter":
		f.press(key)
	default:
		if answer, ok := f.submit(); ok {
			c.resolve(f, &answer)
		} else if stray := f.field.Text(); len(f.Options) > 0 && stray != "" {
			f.field.Set("")
			if c.draft != nil && !c.draft.Empty {
				stray = " " + stray
			}
			return []keyboard.Key{{Name: keyboard.Paste, Text: stray}}
		}
	}
	if c.draft == nil {
		c.draw()
	}
	return nil
}
