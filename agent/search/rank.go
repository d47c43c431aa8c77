package search

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Names is a list of slash-separated paths, ready to be ranked. A folder's ends in a slash.
type Names struct {
	shown, lower []string
}

// Names lists the tree's files, and with folders also the folders that hold them.
func (t Tree) Names(ctx context.Context, folders bool) (Names, error) {
	files, err := t.Files(ctx)
	var names Names
	root, previous := asFolder(t.Root), ""
	for _, file := range files {
		name := strings.TrimPrefix(filepath.ToSlash(file), root)
		// In a sorted list, a folder is new if the file before was not in it.
		for end := 1; folders && end < len(name); end++ {
			if name[end-1] == '/' && !strings.HasPrefix(previous, name[:end]) {
				names.add(name[:end])
			}
		}
		names.add(name)
		previous = name
	}
	return names, err
}

func (n *Names) add(name string) {
	n.shown, n.lower = append(n.shown, name), append(n.lower, strings.ToLower(name))
}

// How well a name matches, from the best.
const (
	inFolder = iota // the query is a path, and the name continues it within one folder
	wholeName
	startOfName
	withinName
	withinPath
	scatteredInName
	scatteredInPath
	noMatch
)

// Rank returns the best matches for a query, without regard to case, and how many
// match in all. Letters that are merely in the right order count only where scattered
// is set, or when nothing holds the query whole.
func (n Names) Rank(query string, limit int, scattered bool) (best []string, total int) {
	type hit struct{ grade, length, index int }
	order := func(a, b hit) int { return cmp.Or(a.grade-b.grade, a.length-b.length, a.index-b.index) }
	query = strings.ToLower(query)
	var hits []hit
	var counts [noMatch + 1]int
	for i, name := range n.lower {
		h := hit{grade(name, query), len(name), i}
		if counts[h.grade]++; h.grade == noMatch || len(hits) == limit && order(h, hits[limit-1]) > 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(hits, h, order)
		hits = slices.Insert(hits, at, h)
		hits = hits[:min(len(hits), limit)]
	}
	worst := scatteredInPath
	if !scattered && len(hits) > 0 && hits[0].grade <= withinPath {
		worst = withinPath
	}
	for _, h := range hits {
		if h.grade <= worst {
			best = append(best, n.shown[h.index])
		}
	}
	for _, count := range counts[:worst+1] {
		total += count
	}
	return best, total
}

func grade(path, query string) int {
	if !inOrder(path, query) || path == query && strings.HasSuffix(path, "/") {
		return noMatch
	}
	start := strings.LastIndexByte(path[:len(path)-1], '/') + 1
	name := path[start:]
	rest, prefixed := strings.CutPrefix(name, query)
	switch {
	case start > 0 && start <= len(query) && strings.HasPrefix(path, query), query == "" && start == 0:
		return inFolder
	case prefixed && query != "" && (rest == "" || rest[0] == '.' || rest == "/"):
		return wholeName
	case prefixed:
		return startOfName
	case strings.Contains(name, query):
		return withinName
	case strings.Contains(path, query):
		return withinPath
	case inOrder(name, query):
		return scatteredInName
	}
	return scatteredInPath
}

func inOrder(text, letters string) bool {
	for _, letter := range letters {
		at := strings.IndexRune(text, letter)
		if at < 0 {
			return false
		}
		text = text[at+1:]
	}
	return true
}

// A Cache keeps a tree's Names between the keystrokes of a completion. The zero value is ready.
type Cache struct {
	mu      sync.Mutex
	names   *Names
	expires time.Time
	listed  chan struct{} // non-nil while a listing runs, and closed at its end
}

// Names returns the list. When it is old a new one is made, but only the first is waited for at length.
func (c *Cache) Names(ctx context.Context, t Tree) Names {
	c.mu.Lock()
	var impatient <-chan time.Time
	if c.listed == nil && !time.Now().Before(c.expires) {
		c.listed = make(chan struct{})
		go c.list(context.WithoutCancel(ctx), t)
		if c.names != nil {
			impatient = time.After(15 * time.Millisecond)
		}
	}
	listed, wait := c.listed, impatient != nil || c.names == nil
	c.mu.Unlock()
	if wait {
		select {
		case <-listed:
		case <-impatient:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return *cmp.Or(c.names, &Names{})
}

func (c *Cache) list(ctx context.Context, t Tree) {
	start := time.Now()
	names, _ := t.Names(ctx, true) // a root that cannot be read has nothing to complete
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.listed)
	// A big tree is listed more seldom, so that listing takes a small share of the time.
	c.names, c.listed, c.expires = &names, nil, time.Now().Add(20*time.Since(start))
}
