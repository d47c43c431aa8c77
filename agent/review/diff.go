package review

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"stoker/agent/change"
	"stoker/agent/git"
)

// contextLines is more than git shows, as the model cannot look at the rest of the file.
const contextLines = 12

// changedLines returns a file's hunks with their marks, numbered as in the later text.
func changedLines(f git.File) []line {
	patch := change.Plain(f.Diff)
	if f.Change != nil {
		before, after := change.Plain(f.Change.Before), change.Plain(f.Change.After())
		patch, _ = udiff.ToUnified("a", "b", before, udiff.Lines(before, after), contextLines) // the edits are its own
	}
	var lines []line
	next := -1 // before the first hunk
	for text := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(text, "@@"):
			_, later, _ := strings.Cut(text, " +")
			_, _ = fmt.Sscanf(later, "%d", &next) // a header always has it
		case next >= 0 && text[0] != '\\':
			if lines = append(lines, line{next, strings.TrimSuffix(text, "\n")}); text[0] != '-' {
				next++
			}
		}
	}
	return lines
}
