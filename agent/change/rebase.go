package change

import (
	"fmt"
	"strings"
)

// A Conflict says that someone else changed the place that an edit wants.
type Conflict struct {
	Path string
	Line int // 1-based, in the current text
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("%s has changed at line %d since this edit was made", c.Path, c.Line)
}

// Rebase moves f onto the current text of its file by a three-way merge. It
// keeps everything that others wrote since f.Before, or returns a *Conflict.
func (f File) Rebase(current string) (File, error) {
	if current == f.Before {
		return f, nil
	}
	theirs := between(f.Before, current)
	conflict := func(offset int) (File, error) {
		return File{}, &Conflict{Path: f.Path, Line: 1 + strings.Count(current[:offset], "\n")}
	}
	if f.Create || f.Delete {
		return conflict(theirs[0].Start)
	}
	moved := File{Path: f.Path, Before: current}
	shift := 0
	for _, ours := range f.Edits {
		ours = narrow(f.Before, ours)
		for len(theirs) > 0 && precedes(theirs[0], ours) {
			shift += len(theirs[0].New) - (theirs[0].End - theirs[0].Start)
			theirs = theirs[1:]
		}
		if len(theirs) > 0 && !precedes(ours, theirs[0]) {
			return conflict(theirs[0].Start + shift)
		}
		moved.Edits = append(moved.Edits, Edit{Start: ours.Start + shift, End: ours.End + shift, New: ours.New})
	}
	return moved, nil
}

// precedes reports whether a lies wholly before b. Edits that touch are in
// order only when whole lines meet: within a line they may share a word.
func precedes(a, b Edit) bool {
	if a.End != b.Start {
		return a.End < b.Start
	}
	if a.Start == b.End {
		return false
	}
	return strings.HasSuffix(a.New, "\n") || b.Start == b.End && strings.HasSuffix(b.New, "\n")
}
