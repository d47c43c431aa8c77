package search

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"stoker/agent/proc"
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

// Grep returns the first matching lines in path order, and how many there are in all.
// It skips binary files, and links other than the one that Path names.
func (t Tree) Grep(ctx context.Context, q Query) (matches []ui.Place, total int, err error) {
	e, err := compile(q.Pattern, q.IgnoreCase)
	if err != nil {
		return nil, 0, err
	}
	if !doublestar.ValidatePattern(q.Glob) {
		return nil, 0, fmt.Errorf("%q is not a valid glob", q.Glob)
	}
	top := resolve(t.Root, q.Path)
	found := &findings{limit: cmp.Or(q.Limit, math.MaxInt/2)}
	scanners := sync.Pool{New: func() any { return e.scanner() }}
	visit := func(files []string) {
		s := scanners.Get().(*scanner)
		defer scanners.Put(s)
		folder, err := enter(filepath.Dir(files[0]))
		if err == nil { // without it, its unsaved files can still be read
			defer folder.Close()
		}
		for _, file := range files {
			if q.Glob != "" && !MatchGlob(q.Glob, t.Name(file)) && !MatchGlob(q.Glob, Tree{Root: top}.Name(file)) || q.Skip != nil && q.Skip(file) {
				continue
			}
			if text, err := t.open(folder, file, file == top); err == nil {
				found.search(s, file, interruptible{ctx, text})
				_ = text.Close() // it was only read
			}
		}
	}
	if _, open := t.Unsaved[top]; open || isFile(top) {
		visit([]string{top})
	} else if err := t.walk(ctx, top, visit); err != nil {
		return nil, 0, err
	}
	found.trim()
	for i, m := range found.first {
		at := e.re.FindStringIndex(m.Text)[0]
		found.first[i] = ui.Place{Path: m.Path, Name: t.Name(m.Path), Line: m.Line, Column: at + 1, Text: excerpt(m.Text, at)}
	}
	return found.first, found.total, ctx.Err()
}

func (t Tree) open(folder openFolder, file string, followLink bool) (io.ReadCloser, error) {
	if text, ok := t.Unsaved[file]; ok {
		return io.NopCloser(strings.NewReader(text)), nil
	}
	if followLink {
		return os.Open(file)
	}
	return folder.open(filepath.Base(file))
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(into []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(into)
}

// findings keeps the first matches in path order, however the files arrive.
type findings struct {
	limit int

	mu     sync.Mutex
	first  []ui.Place
	total  int
	cutoff string // no file after it can be among the first
}

func (f *findings) search(s *scanner, file string, text io.Reader) {
	var lines []ui.Place
	count := s.scan(text, func(number int, line []byte) bool {
		if lines == nil && f.tooLate(file) {
			return false
		}
		lines = append(lines, ui.Place{Path: file, Line: number, Text: string(line)})
		return len(lines) < f.limit
	})
	if count == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.total += count
	if f.first = append(f.first, lines...); len(f.first) >= 2*f.limit {
		f.trim()
		f.cutoff = f.first[f.limit-1].Path
	}
}

func (f *findings) tooLate(file string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cutoff != "" && file > f.cutoff
}

func (f *findings) trim() {
	slices.SortFunc(f.first, func(a, b ui.Place) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	f.first = f.first[:min(len(f.first), f.limit)]
}

// excerpt shortens a line, and keeps the match that starts at an offset in view.
func excerpt(line string, at int) string {
	const width, lead = 300, 100
	if start := at - lead; start > lead && len(line) > width {
		line = "…" + line[proc.WholeCharacters(line[:start]):]
	}
	return ui.OneLine(line, width)
}

// MatchGlob matches a slash-separated path. A glob without a slash matches the name in any folder.
func MatchGlob(glob, name string) bool {
	if !strings.Contains(glob, "/") {
		name = path.Base(name)
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "./"), name)
}
