package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"

	"stoker/agent/change"
	"stoker/agent/session"
)

// seenTexts keeps recent files as the model saw them, to show it what has changed since.
type seenTexts struct {
	mu     sync.Mutex
	byPath map[string]string
	size   int
}

func fingerprint(text string) string {
	sum := sha256.Sum256([]byte(change.Plain(text)))
	return hex.EncodeToString(sum[:8])
}

// Sight notes that the model is shown the lines [from, to) of a file's raw text. It counts once it is in a logged Result or Prompt.
func (a *Agent) Sight(path, text string, from, to int) session.Sight {
	const room = 4 << 20
	s := &a.texts
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byPath == nil || s.size > room {
		s.byPath, s.size = map[string]string{}, 0
	}
	if len(text) < room {
		s.size += len(text) - len(s.byPath[path])
		s.byPath[path] = text
	}
	return session.Sight{Path: path, Hash: fingerprint(text), From: from, To: to}
}

// SightOfAll is Sight for a whole file.
func (a *Agent) SightOfAll(path, text string) session.Sight {
	return a.Sight(path, text, 0, change.Lines(text))
}

func (t *Turn) sights(path string) []session.Sight {
	var sights []session.Sight
	for _, e := range t.Log.Context().Entries {
		for _, s := range e.Seen {
			if s.Path == path {
				sights = append(sights, s)
			}
		}
	}
	return sights
}

// Knows reports whether every line of this text of a file is in the model's context.
func (t *Turn) Knows(path, text string) bool {
	sights, hash, known := t.sights(path), fingerprint(text), 0
	slices.SortFunc(sights, func(a, b session.Sight) int { return a.From - b.From })
	for _, s := range sights {
		if s.Hash == hash && s.From <= known {
			known = max(known, s.To)
		}
	}
	return known >= change.Lines(text)
}

// Outdated reports whether the model last saw another text of a file than now, and returns that text if it is still at hand.
func (t *Turn) Outdated(path, now string) (then string, outdated bool) {
	sights := t.sights(path)
	if len(sights) == 0 || sights[len(sights)-1].Hash == fingerprint(now) {
		return "", false
	}
	t.Agent.texts.mu.Lock()
	defer t.Agent.texts.mu.Unlock()
	if then = t.Agent.texts.byPath[path]; fingerprint(then) != sights[len(sights)-1].Hash {
		then = ""
	}
	return then, true
}
