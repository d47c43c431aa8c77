package search

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"stoker/agent/change"
	"stoker/agent/ui"
)

// A Query says what to look for, and where.
type Query struct {
	Pattern    string // a regular expression, matched against each line
	IgnoreCase bool
	Path       string                 // a file or folder, absolute or from the root; empty is the root
	Glob       string                 // of names, or of paths from the root or from Path if it has a slash
	Limit      int                    // of the matches returned; 0 is none
	Skip       func(path string) bool // is called from several goroutines
}

// Grep returns the first matching lines in path order, and how many there are in all. It skips binary files and links.
func (t Tree) Grep(ctx context.Context, q Query) (matches []ui.Place, total int, err error) {
	if q.IgnoreCase {
		q.Pattern = "(?i)" + q.Pattern
	}
	re, err := regexp.Compile(q.Pattern)
	if err != nil {
		return nil, 0, err
	}
	if !doublestar.ValidatePattern(q.Glob) {
		return nil, 0, fmt.Errorf("%q is not a valid glob", q.Glob)
	}
	top := resolve(t.Root, q.Path)
	var mu sync.Mutex
	visit := func(files []string) {
		for _, file := range files {
			if q.Glob != "" && !MatchGlob(q.Glob, t.Name(file)) && !MatchGlob(q.Glob, Tree{Root: top}.Name(file)) || q.Skip != nil && q.Skip(file) {
				continue
			}
			text, ok := t.Unsaved[file]
			data := []byte(text)
			if info, err := os.Lstat(file); !ok && err == nil && (info.Mode().IsRegular() || file == top) {
				data, _ = os.ReadFile(file)
			}
			if bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 {
				continue
			}
			number := 0
			for line := range bytes.Lines(bytes.TrimPrefix(data, []byte(change.BOM))) {
				number++
				line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
				if at := re.FindIndex(line); at != nil {
					mu.Lock()
					matches = append(matches, ui.Place{Path: file, Name: t.Name(file), Line: number, Column: at[0] + 1, Text: ui.OneLine(string(line), 300)})
					mu.Unlock()
				}
			}
		}
	}
	if _, open := t.Unsaved[top]; open || isFile(top) {
		visit([]string{top})
	} else if err := t.walk(ctx, top, visit); err != nil {
		return nil, 0, err
	}
	slices.SortFunc(matches, func(a, b ui.Place) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	total = len(matches)
	if q.Limit > 0 {
		matches = matches[:min(total, q.Limit)]
	}
	return matches, total, nil
}

// MatchGlob matches a slash-separated path. A glob without a slash matches the name in any folder.
func MatchGlob(glob, name string) bool {
	if !strings.Contains(glob, "/") {
		name = path.Base(name)
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "./"), name)
}
