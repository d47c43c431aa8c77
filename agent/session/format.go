package session

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"sync"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"stoker/agent/change"
	"stoker/agent/llm"
	"stoker/agent/ui"
)

const (
	formatName    = "stoker-session"
	formatVersion = 1
	// MaxSize is the size of the largest log that is opened or written.
	MaxSize = 1 << 30
)

// A header is a log's first line. It has the title, so that a listing reads no further.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	ID      string `json:"id"`
	Title   string `json:"title"`
}

// encode writes entries as lines, after a header if id is set.
func encode(id string, entries ...*Entry) ([]byte, error) {
	var out bytes.Buffer
	lines := json.NewEncoder(&out)
	lines.SetEscapeHTML(false)
	if id != "" {
		h := header{Format: formatName, Version: formatVersion, ID: id}
		if i := slices.IndexFunc(entries, (*Entry).IsPrompt); i >= 0 {
			h.Title = ui.OneLine(entries[i].Shown, 80)
		}
		if err := lines.Encode(h); err != nil {
			return nil, err
		}
	}
	for _, e := range entries {
		stored := *e
		if e.Stored != nil {
			stored.Message, stored.Seen = e.Stored, nil
		}
		if err := lines.Encode(stored); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// Export returns the whole log in its stored form.
func (l *Log) Export() ([]byte, error) { return encode(l.id, l.Entries()...) }

// decode reads every good record, and counts the lines that are not.
func decode(name string, data []byte) (entries []*Entry, damaged int, err error) {
	lines := bytes.Split(bytes.TrimPrefix(data, []byte(change.BOM)), []byte("\n"))
	lines = slices.DeleteFunc(lines, func(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 })
	var h header
	if len(lines) > 0 && json.Unmarshal(lines[0], &h) == nil && h.Format == formatName {
		if lines = lines[1:]; h.Version > formatVersion {
			return nil, 0, fmt.Errorf("%s has format version %d, from a newer stoker: upgrade stoker", name, h.Version)
		}
	}
	parsed := make([]Entry, len(lines))
	var workers sync.WaitGroup
	share := len(lines)/runtime.GOMAXPROCS(0) + 1
	for start := 0; start < len(lines); start += share {
		workers.Go(func() {
			for i := start; i < min(start+share, len(lines)); i++ {
				if fastjson.Unmarshal(lines[i], &parsed[i], jsontext.AllowInvalidUTF8(true)) != nil {
					parsed[i].ID = 0
				}
			}
		})
	}
	workers.Wait()
	last := 0
	for i := range parsed {
		if e := &parsed[i]; e.ID > last && e.Parent < e.ID && e.wellFormed() {
			entries, last = append(entries, e), e.ID
		}
	}
	if h.Format != formatName && len(entries) == 0 {
		return nil, 0, fmt.Errorf("%s is not a stoker session; /save writes one", name)
	}
	return entries, len(lines) - len(entries), nil
}

func (e *Entry) wellFormed() bool {
	if e.Cut != nil && slices.ContainsFunc(e.Cut.Head, func(m llm.Message) bool { return m.Role == llm.Result || m.Calls != nil }) {
		return false
	}
	m := e.Message
	return e.Kind != "" && (m == nil || m.Role == llm.Assistant || (m.Role == llm.User || m.Role == llm.Result) && m.Calls == nil)
}
