package repl

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"stoker/agent/app"
	"stoker/agent/permission"
	"stoker/agent/store"
)

// The history keeps its newest entries, up to half of historyBytes, when it outgrows historyBytes.
const (
	historyBytes = 1 << 20
	longestEntry = 64 << 10
)

// A history is the inputs of this project's REPLs, a JSON object on each line. It is read when it is first needed.
type history struct {
	path    string
	secrets func() []string // the values of the keys that stoker knows
	entries []string
	loaded  bool
}

type historyEntry struct {
	Version int    `json:"version"`
	Text    string `json:"text"`
}

func (h *history) all() []string {
	if !h.loaded {
		data, _ := os.ReadFile(h.path) // no file, no history
		for line := range bytes.Lines(data) {
			var entry historyEntry
			if json.Unmarshal(line, &entry) == nil && entry.Version == 1 {
				h.entries = append(h.entries, entry.Text)
			}
		}
		h.entries, h.loaded = slices.Compact(h.entries), true
	}
	return h.entries
}

// add remembers an input. One that starts with a space or seems to hold a secret is not written down.
func (h *history) add(text string) error {
	if entries := h.all(); len(entries) > 0 && entries[len(entries)-1] == text {
		return nil
	}
	h.entries = append(h.entries, text)
	known := func(secret string) bool { return len(secret) >= 8 && strings.Contains(text, secret) }
	if strings.HasPrefix(text, " ") || len(text) > longestEntry || slices.ContainsFunc(h.secrets(), known) || secretPattern().MatchString(text) {
		return nil
	}
	if err := store.MakeFolder(h.path, store.Private); err != nil {
		return err
	}
	lock := flock.New(h.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	file, err := os.OpenFile(h.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, store.Private)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(historyEntry{1, text}), file.Close()); err != nil {
		return err
	}
	return h.trim()
}

func (h *history) trim() error {
	if info, err := os.Stat(h.path); err != nil || info.Size() <= historyBytes {
		return err
	}
	data, err := os.ReadFile(h.path)
	if err != nil {
		return err
	}
	_, newest, _ := bytes.Cut(data[max(len(data)-historyBytes/2, 0):], []byte("\n"))
	return store.Write(h.path, newest, store.Private)
}

// secrets returns the keys in the settings and the environment.
func secrets(a *app.App) []string {
	values := []string{a.Config.Get().APIKey}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if a.Workspace.Procs.Secret(name) || permission.SecretVariable(name) {
			values = append(values, value)
		}
	}
	return values
}

var secretPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`\b(sk-|sk_live_|gsk_|xai-|hf_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|AKIA|ASIA|npm_|eyJ)[\w-]{16}`,
		`PRIVATE KEY-----`,
		`://[^\s/:]+:[^\s/@]+@`,
		`(?i:(api[_-]?key|_key|secret|token|passw(or)?d)["']?(=|\s*[=:]\s*)["']?[^\s"'$(]{6,}["']?(\s|,|$))`,
		`(?i:--(api-key|token|password) \S)`,
		`(?i:\bbearer [\w.~+/-]{16})`,
	}, "|"))
})
