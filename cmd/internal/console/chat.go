package console

import (
	"os"

	"stoker/cmd/internal/lineedit"
)

// A Draft is the REPL's part of the live rows.
type Draft struct {
	lineedit.View
	Empty     bool
	Folder    string // for the terminal's title
	ModelName string // the user's choice of how the status line names the model
}

// Terminal returns the two ends of the terminal, or nils where a draft cannot be edited.
func (c *Console) Terminal() (in, out *os.File) {
	if c.screen == nil || c.in == nil {
		return nil, nil
	}
	return c.in, c.screen.out
}

// Size returns the columns and rows that a Draft may take.
func (c *Console) Size() (width, height int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.measure(), c.screen.height
}

// ShowDraft draws the draft and the status line. Nil erases the live rows and gives the title back.
func (c *Console) ShowDraft(draft *Draft) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draft = draft
	c.draw()
}

// Echo prints what the user sent, as it was typed.
func (c *Console) Echo(input string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.screen != nil {
		c.settle()
		c.screen.gap()
	}
	c.paragraph(c.theme.Accent.Paint(c.theme.Prompt), c.theme.Strong, input)
}

// ClearScreen leaves the live rows alone at the top.
func (c *Console) ClearScreen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.screen.draw(lineedit.View{}, c.screen.title)
	c.screen.write([]byte("\x1b[H\x1b[2J"))
	c.screen.afterText = false
}

// Hold erases the live rows and keeps all output back, while another program has the terminal.
func (c *Console) Hold(held bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held = held; held {
		c.screen.draw(lineedit.View{}, "")
	}
}
