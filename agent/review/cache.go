package review

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stoker/agent/store"
)

// A cache is a folder with a file for each chunk that was reviewed. Its results go by
// piece and not by chunk, so a change to one file never makes its neighbours be sent again.
type cache string

// A verdict is what the model said of one piece.
type verdict struct {
	First  int     `json:"first"` // the piece's first line at the time
	Claims []claim `json:"claims,omitempty"`
}

type cacheEntry struct {
	Pieces map[string]verdict `json:"pieces"`
}

const cacheLife = 30 * 24 * time.Hour // since an entry was last used

func (c cache) file(name string) store.File[cacheEntry] {
	return store.File[cacheEntry]{Path: filepath.Join(string(c), name), Version: 1}
}

// load returns the latest verdicts on the pieces, by key. What cannot be read is simply asked for again.
func (c cache) load(pieces []piece) map[string]verdict {
	wanted, found := map[string]bool{}, map[string]verdict{}
	for _, p := range pieces {
		wanted[p.key] = true
	}
	entries, _ := os.ReadDir(string(c))
	for _, e := range slices.Backward(entries) {
		if !strings.HasSuffix(e.Name(), ".json") {
			continue
		}
		file, used := c.file(e.Name()), false
		entry, _ := file.Load()
		for key, v := range entry.Pieces {
			if wanted[key] {
				found[key], wanted[key], used = v, false, true
			}
		}
		if info, err := e.Info(); used {
			_ = os.Chtimes(file.Path, time.Time{}, time.Now())
		} else if err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.Remove(file.Path)
		}
	}
	return found
}

func (c cache) save(verdicts map[string]verdict) error {
	return c.file(time.Now().UTC().Format("20060102T150405.000-") + rand.Text()[:6] + ".json").Save(cacheEntry{verdicts})
}
