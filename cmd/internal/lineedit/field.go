// Package lineedit edits a draft of one or more lines. It does no input or
// output: keys go in and rows come out, so a draft can stand below a streaming answer.
package lineedit

import (
	"strings"
	"unicode"

	"stoker/cmd/internal/ansi"
	"stoker/cmd/internal/keyboard"
)

// A Field is text with a cursor, and the usual keys of a shell. The zero value is empty.
type Field struct {
	spot
	killed string
	undo   []spot
	typing bool // the last key was a letter, so the next is undone with it
}

type spot struct {
	text   string
	cursor int
}

// Text returns the draft.
func (f *Field) Text() string { return f.text }

// Cursor returns the cursor's byte offset.
func (f *Field) Cursor() int { return f.cursor }

// Set replaces the draft, with the cursor at its end.
func (f *Field) Set(text string) { f.Replace(0, len(f.text), text) }

// Replace puts text in the place of some bytes, and the cursor after it.
func (f *Field) Replace(from, to int, text string) {
	const undoSteps = 100
	if !f.typing {
		f.undo = append(f.undo[max(len(f.undo)-undoSteps, 0):], f.spot)
	}
	text = ansi.Clean(text)
	f.spot, f.typing = spot{f.text[:from] + text + f.text[to:], from + len(text)}, false
}

// Press applies a key, and reports whether it meant anything here. Up on the first line does not, nor Down on the last.
func (f *Field) Press(key keyboard.Key) bool {
	if key.Name == "" {
		f.Replace(f.cursor, f.cursor, key.Text)
		f.typing = key.Text != " "
		return true
	}
	f.typing = false
	start, end := f.lineAt(f.cursor)
	switch key.Name {
	case keyboard.Paste:
		f.Replace(f.cursor, f.cursor, key.Text)
	case "alt+enter", "shift+enter", "ctrl+enter", "ctrl+j":
		f.Replace(f.cursor, f.cursor, "\n")
	case "left", "ctrl+b":
		f.cursor = f.previous()
	case "right", "ctrl+f":
		f.cursor = f.next()
	case "alt+left", "ctrl+left", "alt+b":
		f.cursor = f.wordStart(inWord)
	case "alt+right", "ctrl+right", "alt+f":
		f.cursor = f.wordEnd()
	case "home", "ctrl+a":
		f.cursor = start
	case "end", "ctrl+e":
		f.cursor = end
	case "up", "ctrl+p":
		return start > 0 && f.moveToLine(start-1)
	case "down", "ctrl+n":
		return end < len(f.text) && f.moveToLine(end+1)
	case "backspace":
		f.Replace(f.previous(), f.cursor, "")
	case "delete", "ctrl+d":
		f.Replace(f.cursor, f.next(), "")
	case "ctrl+w":
		f.kill(f.wordStart(func(r rune) bool { return !unicode.IsSpace(r) }), f.cursor)
	case "alt+backspace", "ctrl+backspace":
		f.kill(f.wordStart(inWord), f.cursor)
	case "alt+d":
		f.kill(f.cursor, f.wordEnd())
	case "ctrl+u":
		f.kill(min(start, f.previous()), f.cursor)
	case "ctrl+k":
		f.kill(f.cursor, max(end, f.next()))
	case "ctrl+y":
		f.Replace(f.cursor, f.cursor, f.killed)
	case "ctrl+_", "ctrl+/", "ctrl+-", "ctrl+shift+-":
		if last := len(f.undo) - 1; last >= 0 {
			f.spot, f.undo = f.undo[last], f.undo[:last]
		}
	default:
		return false
	}
	return true
}

func (f *Field) kill(from, to int) {
	if from < to {
		f.killed = f.text[from:to]
		f.Replace(from, to, "")
	}
}

func (f *Field) lineAt(at int) (start, end int) {
	line, _, _ := strings.Cut(f.text[at:], "\n")
	return strings.LastIndexByte(f.text[:at], '\n') + 1, at + len(line)
}

func (f *Field) moveToLine(at int) bool {
	start, _ := f.lineAt(f.cursor)
	column := ansi.Width(f.text[start:f.cursor])
	start, end := f.lineAt(at)
	f.cursor = start
	for cell, width := range ansi.Cells(f.text[start:end]) {
		if column -= width; column < 0 {
			break
		}
		f.cursor += len(cell)
	}
	return true
}

func (f *Field) previous() int {
	last := ""
	for cell := range ansi.Cells(ansi.Tail(f.text[:f.cursor], 256)) {
		last = cell
	}
	return f.cursor - len(last)
}

func (f *Field) next() int {
	for cell := range ansi.Cells(f.text[f.cursor:]) {
		return f.cursor + len(cell)
	}
	return f.cursor
}

func inWord(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

func (f *Field) wordStart(in func(rune) bool) int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(f.text[:f.cursor], func(r rune) bool { return !in(r) }), in))
}

func (f *Field) wordEnd() int {
	return len(f.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(f.text[f.cursor:], func(r rune) bool { return !inWord(r) }), inWord))
}

// A View is rows to draw, with the cursor's place among them.
type View struct {
	Rows        []string
	Row, Column int
}

// View lays out the draft after a prompt. Of a long one it gives the rows around the cursor.
func (f *Field) View(prompt string, width, height int) View {
	indent := ansi.Width(prompt)
	reach := 4 * width * height
	before := ansi.Tail(f.text[:f.cursor], reach)
	shown := before + strings.ToValidUTF8(f.text[f.cursor:min(f.cursor+reach, len(f.text))], "")
	var v View
	row, column, at := prompt, indent, 0
	breakRow := func() {
		v.Rows, row, column = append(v.Rows, row), strings.Repeat(" ", indent), indent
	}
	for cell, w := range ansi.Cells(shown + "\n") {
		size := len(cell)
		if cell == "\t" {
			cell, w = ansi.Untab(cell), 4
		}
		if cell != "\n" && column+w > width && column > indent {
			breakRow()
		}
		if at <= len(before) {
			v.Row, v.Column = len(v.Rows), column
		}
		if at += size; cell == "\n" {
			breakRow()
		} else {
			row, column = row+cell, column+w
		}
	}
	first := max(min(v.Row-height/2, len(v.Rows)-height), 0)
	v.Rows, v.Row = v.Rows[first:min(first+height, len(v.Rows))], v.Row-first
	return v
}
