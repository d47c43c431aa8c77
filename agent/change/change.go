// Package change describes edits to files as values. One value serves the
// preview, the write and the undo.
package change

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// An Edit replaces the bytes [Start, End) with New.
type Edit = udiff.Edit

// A File is a change to one file. Its texts are raw bytes: they may hold a
// byte-order mark, CRLF line ends and invalid UTF-8.
type File struct {
	Path   string // absolute, or the URI of a buffer that has no file
	Before string // the text that Edits were computed from
	Edits  []Edit // in order, not overlapping
	Create bool   // the file does not exist yet
	Delete bool   // the file goes; Edits remove all of its text
}

// A Set is a change to several files that is applied whole or not at all.
type Set struct {
	Title string
	Files []File
}

// ErrOverlap reports two edits that claim the same bytes.
var ErrOverlap = errors.New("two edits overlap")

// New returns the change that makes edits to before. It orders them and drops repeats.
func New(path, before string, edits []Edit) (File, error) {
	edits = slices.Clone(edits)
	udiff.SortEdits(edits)
	edits = slices.Compact(edits)
	end := 0
	for _, e := range edits {
		if e.Start > e.End || e.Start < 0 || e.End > len(before) {
			return File{}, fmt.Errorf("%s: an edit lies outside the text", path)
		}
		if e.Start < end {
			return File{}, fmt.Errorf("%s: %w", path, ErrOverlap)
		}
		end = e.End
	}
	return File{Path: path, Before: before, Edits: edits}, nil
}

// Replace returns a small change that turns before into after.
func Replace(path, before, after string) File {
	return File{Path: path, Before: before, Edits: between(before, after)}
}

// Creation returns the change that makes a new file.
func Creation(path, text string) File {
	return File{Path: path, Create: true, Edits: []Edit{{New: text}}}
}

// After returns the text once the edits are made.
func (f File) After() string {
	size := len(f.Before)
	for _, e := range f.Edits {
		size += len(e.New) - (e.End - e.Start)
	}
	var text strings.Builder
	text.Grow(size)
	at := 0
	for _, e := range f.Edits {
		text.WriteString(f.Before[at:e.Start])
		text.WriteString(e.New)
		at = e.End
	}
	text.WriteString(f.Before[at:])
	return text.String()
}

// Invert returns the change that takes f back.
func (f File) Invert() File {
	back := File{Path: f.Path, Before: f.After(), Create: f.Delete, Delete: f.Create}
	shift := 0
	for _, e := range f.Edits {
		start := e.Start + shift
		back.Edits = append(back.Edits, Edit{Start: start, End: start + len(e.New), New: f.Before[e.Start:e.End]})
		shift += len(e.New) - (e.End - e.Start)
	}
	return back
}

// Paths lists the files that the set touches.
func (s Set) Paths() []string {
	paths := make([]string, len(s.Files))
	for i, f := range s.Files {
		paths[i] = f.Path
	}
	return paths
}

// between compares by lines, then narrows each edit to the bytes that differ.
func between(before, after string) []Edit {
	edits := udiff.Lines(before, after)
	for i, e := range edits {
		edits[i] = narrow(before, e)
	}
	return edits
}

// narrow drops what an edit keeps at both ends. It cuts neither a character nor a CRLF.
func narrow(text string, e Edit) Edit {
	old := text[e.Start:e.End]
	head := 0
	for head < len(old) && head < len(e.New) && old[head] == e.New[head] {
		head++
	}
	for head > 0 && (!cuttable(old, head) || !cuttable(e.New, head)) {
		head--
	}
	tail := 0
	for tail < len(old)-head && tail < len(e.New)-head && old[len(old)-1-tail] == e.New[len(e.New)-1-tail] {
		tail++
	}
	for tail > 0 && (!cuttable(old, len(old)-tail) || !cuttable(e.New, len(e.New)-tail)) {
		tail--
	}
	return Edit{Start: e.Start + head, End: e.End - tail, New: e.New[head : len(e.New)-tail]}
}

func cuttable(s string, at int) bool {
	return at == 0 || at == len(s) || utf8.RuneStart(s[at]) && s[at-1:at+1] != "\r\n"
}
