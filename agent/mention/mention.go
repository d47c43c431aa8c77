// Package mention attaches what a prompt names with @: files, ranges, globs, images, the diff and the diagnostics.
// It also offers the files and commands that a prompt quotes.
package mention

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"stoker/agent"
	"stoker/agent/search"
	"stoker/agent/ui"
)

// A Source offers more names to mention, such as a server's resources. Any feature whose Handle has these methods is one.
type Source interface {
	// Mention attaches the thing with that name, or reports that it knows none.
	Mention(ctx context.Context, t *agent.Turn, p *agent.Prompt, name string) (known bool, err error)
	// Mentionable lists names for completion, and must not wait.
	Mentionable() []string
}

// Mentions is the feature's handle.
type Mentions struct {
	agent    *agent.Agent
	caches   sync.Map // a *search.Cache for each root
	problems atomic.Pointer[[]ui.Diagnostic]
}

// New returns the feature.
func New(a *agent.Agent) agent.Feature {
	m := &Mentions{agent: a}
	return agent.Feature{Handle: m, Hooks: agent.Hooks{Prompt: m.expand}}
}

// SetProblems records what the last checks found, for @diagnostics.
func (m *Mentions) SetProblems(problems []ui.Diagnostic) { m.problems.Store(&problems) }

func (m *Mentions) sources() []Source {
	var sources []Source
	for _, f := range m.agent.Features {
		if source, ok := f.Handle.(Source); ok {
			sources = append(sources, source)
		}
	}
	return sources
}

func (m *Mentions) expand(ctx context.Context, t *agent.Turn, p *agent.Prompt) error {
	// A sub-agent's prompt may be a model's words, and in a shell line @ means something else.
	if t.Depth > 0 || strings.HasPrefix(p.Typed, "!") {
		return nil
	}
	var files *Files
	done := map[string]bool{}
	for _, readings := range scan(p.Typed) {
		if files == nil {
			files = NewFiles(ctx, t, p)
			files.inProse = true
		}
		err := fs.ErrNotExist
		for _, name := range readings {
			if err = nil; !done[name] {
				err = m.attach(ctx, files, name)
			}
			if !errors.Is(err, fs.ErrNotExist) {
				done[name] = true
				break
			}
		}
		switch name := readings[len(readings)-1]; {
		case errors.Is(err, fs.ErrNotExist):
			if strings.ContainsAny(name, "./") { // others are decorators and people
				ui.Notify(t.Front, ui.Info, "@%s names no file of the project, so it was sent as text.", name)
			}
		case errors.Is(err, ErrLeftOut):
			ui.Notify(t.Front, ui.Warning, "%v.", err)
		case err != nil:
			return err
		}
	}
	return offerQuoted(ctx, t, p, files)
}

func (m *Mentions) attach(ctx context.Context, files *Files, name string) error {
	switch name {
	case "diff":
		return files.addDiff(ctx)
	case "diagnostics":
		return m.addDiagnostics(ctx, files)
	}
	err := files.Add(ctx, name)
	for _, source := range m.sources() {
		if errors.Is(err, fs.ErrNotExist) {
			if known, err := source.Mention(ctx, files.turn, files.prompt, name); known || err != nil {
				return err
			}
		}
	}
	return err
}

// scan finds the mentions in a prompt, outside code fences. Each comes as the names
// that it may be, the longest first, as a sentence may go on without a space.
func scan(text string) (mentions [][]string) {
	const most = 200
	fenced := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		for at := 0; at < len(line) && !fenced && len(mentions) < most; at++ {
			if line[at] != '@' || at > 0 && line[at-1] < utf8.RuneSelf && !strings.ContainsRune(" \t([{,;", rune(line[at-1])) {
				continue
			}
			if names := readings(line[at+1 : min(len(line), at+1024)]); names != nil {
				mentions = append(mentions, names)
			}
		}
	}
	return mentions
}

func readings(text string) (names []string) {
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		if name, rest, closed := strings.Cut(quoted, `"`); closed && name != "" {
			return []string{name + strings.TrimRight(rest[:len(rest)-len(strings.TrimLeft(rest, ":0123456789-"))], ":-")}
		}
	}
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		text = text[:end]
	}
	for end, r := range text + " " {
		ends := end == len(text) || strings.ContainsRune(`,;!?)]}'"`, r) || strings.Trim(text[end:], `.:!?)"'`) == "" ||
			r >= utf8.RuneSelf && (unicode.IsPunct(r) || strings.Contains(text[:end], ".") && text[end-1] < utf8.RuneSelf)
		if ends && end > 0 && (end == len(text) || strings.Trim(text[:end], ".") != "") {
			names = append(names, text[:end])
		}
	}
	slices.Reverse(names)
	return names
}

// Paths returns the project's paths that match a word best.
func (m *Mentions) Paths(ctx context.Context, word string) []string {
	const most = 50
	w := m.agent.Workspace
	word = strings.TrimPrefix(word, "./")
	var paths []string
	if slash := strings.LastIndexByte(word, '/') + 1; slash > 0 && strings.ContainsAny(word[:1], "/~") || strings.HasPrefix(word, "../") {
		names, _ := w.List(w.Abs(word[:slash])) // a folder that cannot be read has nothing to complete
		for _, name := range names {
			if strings.HasPrefix(name, word[slash:]) && len(paths) < most {
				paths = append(paths, word[:slash]+name)
			}
		}
		return paths
	}
	for i, root := range w.Roots() {
		cache, _ := m.caches.LoadOrStore(root, new(search.Cache))
		best, _ := cache.(*search.Cache).Names(ctx, search.Tree{Root: root, Unsaved: w.Unsaved(), Runner: w.Procs}).Rank(word, most, true)
		for _, name := range best {
			if i > 0 {
				name = root + "/" + name
			}
			paths = append(paths, name)
		}
	}
	return paths
}

// Complete returns the mentions that a word which starts with @ may become.
func (m *Mentions) Complete(ctx context.Context, word string) []string {
	word = strings.Trim(word[1:], `"`)
	names := []string{"diff", "diagnostics"}
	for _, source := range m.sources() {
		names = append(names, source.Mentionable()...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, word) })
	names = append(names, m.Paths(ctx, word)...)
	for i, name := range names {
		if strings.ContainsFunc(name, unicode.IsSpace) {
			name = `"` + name + `"`
		}
		names[i] = "@" + name
	}
	return names
}
