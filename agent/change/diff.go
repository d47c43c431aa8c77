package change

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// A Hunk is one run of changed lines, which a user can accept or reject.
type Hunk struct {
	OldStart int    // 1-based; for an insertion, the line that it goes before
	NewStart int    // 1-based, in the text with every hunk applied
	Old, New string // whole lines
	edit     Edit
}

// Hunks splits the change into runs of changed lines.
func (f File) Hunks() []Hunk {
	var hunks []Hunk
	at, line, shift := 0, 1, 0
	for _, e := range udiff.Lines(f.Before, f.After()) {
		line += strings.Count(f.Before[at:e.Start], "\n")
		at = e.Start
		old := f.Before[e.Start:e.End]
		hunks = append(hunks, Hunk{OldStart: line, NewStart: line + shift, Old: old, New: e.New, edit: e})
		shift += Lines(e.New) - Lines(old)
	}
	return hunks
}

// Diff returns the hunk's lines, marked with - and +.
func (h Hunk) Diff() string {
	var out strings.Builder
	for _, side := range [][2]string{{"-", h.Old}, {"+", h.New}} {
		for line := range strings.Lines(side[1]) {
			out.WriteString(side[0] + strings.TrimRight(line, "\r\n") + "\n")
		}
	}
	return out.String()
}

// HunkID names hunk number hunk of file number file of a set, both from 0.
func HunkID(file, hunk int) string { return fmt.Sprintf("%d:%d", file, hunk) }

// Split returns the hunks whose HunkID is accepted, and the others.
func (s Set) Split(accept func(id string) bool) (accepted, rejected Set) {
	accepted.Title, rejected.Title = s.Title, s.Title
	for i, f := range s.Files {
		var yes, no []Edit
		for j, h := range f.Hunks() {
			if accept(HunkID(i, j)) {
				yes = append(yes, narrow(f.Before, h.edit))
			} else {
				no = append(no, narrow(f.Before, h.edit))
			}
		}
		switch {
		case no == nil:
			accepted.Files = append(accepted.Files, f)
		case yes == nil:
			rejected.Files = append(rejected.Files, f)
		default:
			accepted.Files = append(accepted.Files, File{Path: f.Path, Before: f.Before, Edits: yes})
			rejected.Files = append(rejected.Files, File{Path: f.Path, Before: f.Before, Edits: no})
		}
	}
	return accepted, rejected
}

// Diff returns the change as a unified diff of the file called name.
func (f File) Diff(name string) string {
	from, to := "a/"+name, "b/"+name
	if f.Create {
		from = "/dev/null"
	}
	if f.Delete {
		to = "/dev/null"
	}
	return udiff.Unified(from, to, f.Before, f.After())
}

// Stat counts the lines that the change adds and removes.
func (f File) Stat() (added, removed int) {
	for _, h := range f.Hunks() {
		added += Lines(h.New)
		removed += Lines(h.Old)
	}
	return added, removed
}
