// Package memory keeps what lasts across sessions: the user's numbered notes, and the model's keyed entries.
package memory

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stoker/agent"
	"stoker/agent/store"
	"stoker/agent/ui"
)

const maxValue = 16 << 10

// An Entry is one thing remembered. A note has no key.
type Entry struct {
	Key     string    `json:"key,omitempty"`
	Type    string    `json:"type,omitempty"`
	Text    string    `json:"text"`
	Links   []string  `json:"links,omitempty"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated,omitzero"`
}

type contents struct {
	Entries []Entry `json:"entries"` // oldest change first
}

// A Shelf is one file of entries.
type Shelf struct{ file store.File[contents] }

// Memory has both faces.
type Memory struct {
	Notes   Shelf // the user's, which a team may share
	Entries Shelf // the model's, where they cannot be committed
	agent   *agent.Agent
}

// New returns the feature.
func New(a *agent.Agent) agent.Feature {
	m := &Memory{
		Notes: Shelf{store.File[contents]{
			Path: filepath.Join(a.Workspace.Root(), ".stoker", "memory.json"), Version: 1,
			Mode: store.Shared, Lock: filepath.Join(a.Config.ProjectDir, "notes.lock"),
		}},
		Entries: Shelf{store.File[contents]{Path: filepath.Join(a.Config.ProjectDir, "memory.json"), Version: 1}},
		agent:   a,
	}
	return agent.Feature{Handle: m, Sections: m.section, Tools: agent.Offer(agent.NewTool(page, agent.Traits{Access: agent.Runs}, m.prepare))}
}

// List returns the entries, the latest change last.
func (s Shelf) List() ([]Entry, error) {
	all, err := s.file.Load()
	return all.Entries, err
}

// Save adds an entry, or replaces the one with its key. It returns the entry's number.
func (s Shelf) Save(e Entry) (number int, err error) {
	if e.Text = strings.TrimSpace(e.Text); e.Text == "" {
		return 0, errors.New("there is no value to remember")
	}
	if len(e.Text) > maxValue {
		return 0, fmt.Errorf("that is over the limit of %d KiB; keep it in a file, and remember the file's name", maxValue>>10)
	}
	e.Created = time.Now().UTC().Truncate(time.Second)
	err = s.file.Update(func(all *contents) error {
		if i := slices.IndexFunc(all.Entries, func(old Entry) bool { return e.Key != "" && old.Key == e.Key }); i >= 0 {
			e.Created, e.Updated = all.Entries[i].Created, e.Created
			all.Entries = slices.Delete(all.Entries, i, i+1)
		}
		all.Entries = append(all.Entries, e)
		number = len(all.Entries)
		return nil
	})
	return number, err
}

// ErrUnknown says that no entry has the given key or number.
var ErrUnknown = errors.New("there is no such memory")

// Remove deletes the first entry that is picks, given its number from 1.
func (s Shelf) Remove(is func(number int, e Entry) bool) (gone Entry, err error) {
	err = s.file.Update(func(all *contents) error {
		for i, e := range all.Entries {
			if is(i+1, e) {
				gone, all.Entries = e, slices.Delete(all.Entries, i, i+1)
				return nil
			}
		}
		return ErrUnknown
	})
	return gone, err
}

// Matches reports whether every word of a query is in the entry, whatever its case.
func (e Entry) Matches(query string) bool {
	text := strings.ToLower(e.String())
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) })
}

func (e Entry) String() string {
	if e.Key == "" {
		return e.Text
	}
	text := fmt.Sprintf("%s (%s): %s", e.Key, e.Type, e.Text)
	if len(e.Links) > 0 {
		text += " [see " + strings.Join(e.Links, ", ") + "]"
	}
	return text
}

// section fills the token budget with the user's notes first, and then the model's entries; of each the newest.
func (m *Memory) section(sections []agent.Section) []agent.Section {
	budget := int(m.agent.Config.Get().Limits.Memory) * 4
	limited := budget > 0
	var text strings.Builder
	for i, shelf := range []Shelf{m.Notes, m.Entries} {
		entries, err := shelf.List()
		if err != nil {
			ui.Notify(m.agent.Front, ui.Warning, "%v", err)
		}
		var lines []string
		for _, e := range slices.Backward(entries) {
			if line := "- " + e.String() + "\n"; !limited || len(line) <= budget {
				lines, budget = append(lines, line), budget-len(line)
			}
		}
		slices.Reverse(lines)
		if len(entries) > 0 {
			text.WriteString([]string{"The user's notes on this project:\n", "What you saved in earlier sessions:\n"}[i] + strings.Join(lines, ""))
		}
		if left := len(entries) - len(lines); left > 0 {
			fmt.Fprintf(&text, "(%d more; search memory for them)\n", left)
		}
	}
	return append(sections, agent.Section{Name: "memory", Text: text.String()})
}
