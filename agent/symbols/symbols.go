// Package symbols is the path that every refactoring takes: it picks the
// language, settles what only the user can, and gives the model its tools.
package symbols

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/refactor"
	"stoker/agent/refactor/golang"
	"stoker/agent/refactor/syntax"
	"stoker/agent/search"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// An Engine works out refactorings. It never applies one.
type Engine struct {
	agent     *agent.Agent
	languages func() []refactor.Language
	// last spares the work of At, which each command's code actions ask for in turn.
	last atomic.Pointer[answer]
}

type answer struct {
	path, text string
	offset     int
	spot       refactor.Spot
}

// New returns the feature, whose Handle is an *Engine.
func New(a *agent.Agent) agent.Feature {
	e := &Engine{agent: a, languages: sync.OnceValue(func() []refactor.Language {
		return append([]refactor.Language{golang.Language{}}, syntax.Languages()...)
	})}
	return agent.Feature{Handle: e, Tools: e.tools(), Hooks: agent.Hooks{Tool: e.reportSyntax}}
}

// Language returns the language of a file, or nil.
func (e *Engine) Language(path string) refactor.Language {
	for _, language := range e.languages() {
		if language.Handles(path) {
			return language
		}
	}
	return nil
}

// At says what can be refactored at an offset. Where no language is known, any word can be renamed.
func (e *Engine) At(path, text string, offset int) refactor.Spot {
	offset = min(max(offset, 0), len(text))
	language := e.Language(path)
	if language == nil {
		return refactor.Spot{Identifier: wordAt(text, offset)}
	}
	last := e.last.Load()
	if last == nil || last.offset != offset || last.path != path || last.text != text {
		last = &answer{path, text, offset, language.At(path, text, offset)}
		e.last.Store(last)
	}
	return last.spot
}

func (e *Engine) tree(root string) search.Tree {
	w := e.agent.Workspace
	return search.Tree{Root: root, Unsaved: w.Unsaved(), Runner: w.Procs}
}

// source returns a snapshot of the root that holds a path: each file is read once.
func (e *Engine) source(ctx context.Context, path string) refactor.Source {
	w := e.agent.Workspace
	root, _, ok := w.RootOf(path)
	if !ok {
		root = w.Root()
	}
	tree := e.tree(root)
	files := sync.OnceValues(func() ([]string, error) { return tree.Files(ctx) })
	var texts sync.Map
	src := refactor.Source{
		Root: root, Procs: w.Procs,
		Files: func(context.Context) ([]string, error) {
			paths, err := files()
			return slices.Clone(paths), err
		},
		Read: func(path string) (string, error) {
			read, _ := texts.LoadOrStore(path, sync.OnceValues(func() (string, error) { return w.Read(path) }))
			return read.(func() (string, error))()
		},
	}
	for path := range tree.Unsaved {
		src.Unsaved = append(src.Unsaved, path)
	}
	return src
}

// Abs returns a path as it is spelled under its root, whatever links led to it.
func (e *Engine) Abs(path string) string {
	if path == "" {
		return ""
	}
	path = e.agent.Workspace.Abs(path)
	if _, spelled, ok := e.agent.Workspace.RootOf(path); ok {
		return spelled
	}
	return path
}

// Target reads "Name", "Type.Method", "pkg.Name" or "file:line:column". The path, if any, narrows a name.
func (e *Engine) Target(written, path string) (refactor.Target, error) {
	if written == "" {
		return refactor.Target{}, errors.New("the symbol's name is empty")
	}
	parts := regexp.MustCompile(`^(.+):(\d+):(\d+)$`).FindStringSubmatch(written)
	if parts == nil {
		return refactor.Target{Name: written, Path: e.Abs(path)}, nil
	}
	path = e.Abs(parts[1])
	text, err := e.agent.Workspace.Read(path)
	line, _ := strconv.Atoi(parts[2]) // one that is too large is past the end, like any other
	column, _ := strconv.Atoi(parts[3])
	if err == nil && line > change.Lines(text) {
		err = fmt.Errorf("%s has only %s", parts[1], ui.Count(change.Lines(text), "line"))
	}
	return refactor.Target{Path: path, Offset: change.Offset(text, line, column)}, err
}

// A match is a language that knows a target, in one root.
type match struct {
	language   refactor.Language
	src        refactor.Source
	candidates []refactor.Candidate
}

func (e *Engine) roots(target refactor.Target) []string {
	if target.Path != "" {
		return []string{target.Path}
	}
	return e.agent.Workspace.Roots()
}

// matches returns the languages that declare a name, or the one of a position's file.
func (e *Engine) matches(ctx context.Context, target refactor.Target) (found []match, err error) {
	for _, root := range e.roots(target) {
		src := e.source(ctx, root)
		if target.Name == "" {
			if language := e.Language(target.Path); language != nil {
				found = append(found, match{language: language, src: src})
			}
			break
		}
		files, err := src.Files(ctx)
		if err != nil {
			return nil, err
		}
		for _, language := range e.languages() {
			if !slices.ContainsFunc(files, language.Handles) && !language.Handles(target.Path) {
				continue
			}
			candidates, err := language.Definitions(ctx, src, target)
			if err != nil {
				return nil, err
			}
			if len(candidates) > 0 {
				found = append(found, match{language, src, candidates})
			}
		}
	}
	return found, nil
}

var errNoLanguage = errors.New("no language that stoker analyses declares it")

// within runs a job in the language of a target. Where a name is ambiguous, it asks which symbol is meant.
func within[R any](ctx context.Context, e *Engine, front ui.Frontend, target refactor.Target, job func(match, refactor.Target) (R, error)) (result R, err error) {
	found, err := e.matches(ctx, target)
	switch {
	case err != nil:
		return result, err
	case len(found) == 0:
		return result, errNoLanguage
	case len(found) == 1:
		result, err = job(found[0], target)
	default:
		ambiguous := &refactor.Ambiguous{Name: target.Name}
		for _, m := range found {
			ambiguous.Candidates = append(ambiguous.Candidates, m.candidates...)
		}
		err = ambiguous
	}
	ambiguous, ok := errors.AsType[*refactor.Ambiguous](err)
	if !ok {
		return result, err
	}
	question := ui.Question{Message: fmt.Sprintf("Which %s?", ambiguous.Name)}
	for i := range ambiguous.Candidates {
		place := &ambiguous.Candidates[i].Place
		place.Name = e.agent.Workspace.Name(place.Path)
		question.Options = append(question.Options, ui.Option{ID: strconv.Itoa(i + 1), Label: place.String()})
	}
	if !front.Attended() {
		return result, err
	}
	answer, _ := front.Ask(ctx, question) // with no answer, the error lists the candidates
	if i := slices.IndexFunc(question.Options, func(o ui.Option) bool { return o.ID == answer.Value }); i >= 0 {
		return within(ctx, e, front, ambiguous.Candidates[i].Target, job)
	}
	return result, err
}

// Declares reports whether any symbol has a name.
func (e *Engine) Declares(ctx context.Context, name string) bool {
	found, _ := e.matches(ctx, refactor.Target{Name: name}) // the refactoring itself reports a failure
	return len(found) > 0
}

// lookup asks the editor's own language servers about a target. A name needs a file, in which its first mention counts.
func (e *Engine) lookup(ctx context.Context, kind string, target refactor.Target, newName string) (workspace.Found, bool) {
	w := e.agent.Workspace
	path, open := w.OpenPath(target.Path)
	if w.Editor == nil || !open {
		return workspace.Found{}, false
	}
	if target.Name != "" {
		text, _ := w.Read(path) // an unreadable file mentions nothing
		mentions := wordOffsets(text, lastName(target.Name))
		if len(mentions) == 0 {
			return workspace.Found{}, false
		}
		target.Offset = mentions[0]
	}
	found, err := w.Editor.Lookup(ctx, workspace.Query{Kind: kind, Path: path, Offset: target.Offset, NewName: newName})
	return found, err == nil && len(found.Places)+len(found.Set.Files) > 0
}

// Find returns where a symbol is declared and, if there is just one, where it is used.
func (e *Engine) Find(ctx context.Context, target refactor.Target) (definitions, references []ui.Place, err error) {
	references, err = within(ctx, e, ui.Listener(nil), target, func(m match, target refactor.Target) ([]ui.Place, error) {
		if m.candidates == nil {
			if m.candidates, err = m.language.Definitions(ctx, m.src, target); err != nil {
				return nil, err
			}
		}
		for _, c := range m.candidates {
			definitions = append(definitions, c.Place)
		}
		return m.language.References(ctx, m.src, target)
	})
	if errors.Is(err, errNoLanguage) {
		declared, known := e.lookup(ctx, "definition", target, "")
		if used, ok := e.lookup(ctx, "references", target, ""); ok || known {
			return declared.Places, used.Places, nil
		}
	}
	return definitions, references, err
}
