package symbols

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stoker/agent/change"
	"stoker/agent/refactor"
	"stoker/agent/ui"
)

// A Plan is a refactoring with nothing left to decide but whether to apply it.
type Plan struct {
	Set   change.Set
	Notes []string

	renamed string // the old name, if it should be looked for afterwards
	local   bool
}

// Summary returns the title and the size of the change.
func (p Plan) Summary() string { return p.Set.Title + ", in " + ui.Count(len(p.Set.Files), "file") }

// ErrNotExact says that only the whole-word rename can be offered.
var ErrNotExact = errors.New("stoker cannot resolve it as a symbol")

// Rename plans an exact rename: by our own analysis, or where that cannot be sure, by the editor's language server.
func (e *Engine) Rename(ctx context.Context, front ui.Frontend, target refactor.Target, newName string) (Plan, error) {
	old, err := e.NameOf(target)
	if err != nil {
		return Plan{}, err
	}
	byEditor := func(target refactor.Target) (Plan, bool) {
		found, ok := e.lookup(ctx, "rename", target, newName)
		found.Set.Title = fmt.Sprintf("Rename %s to %s", old, newName)
		return Plan{Set: found.Set, Notes: []string{"The editor's language server worked out this rename."}, renamed: old}, ok
	}
	plan, err := within(ctx, e, front, target, func(m match, target refactor.Target) (Plan, error) {
		result, err := m.language.Rename(ctx, m.src, target, newName)
		if err != nil {
			return Plan{}, err
		}
		if len(m.candidates) == 1 {
			target = m.candidates[0].Target
		}
		if len(result.Doubtful) > 0 && target.Name == "" {
			if plan, ok := byEditor(target); ok {
				return plan, nil
			}
		}
		return e.settle(ctx, front, result, fmt.Sprintf("Rename %s to %s", old, newName))
	})
	if errors.Is(err, errNoLanguage) {
		if plan, ok := byEditor(target); ok {
			return plan, nil
		}
		err = fmt.Errorf("cannot rename %s: %w, as %w", old, ErrNotExact, err)
	}
	plan.renamed = old
	return plan, err
}

// NameOf returns the identifier that a target means.
func (e *Engine) NameOf(target refactor.Target) (string, error) {
	if target.Name != "" {
		return lastName(target.Name), nil
	}
	text, err := e.agent.Workspace.Read(target.Path)
	if err != nil {
		return "", err
	}
	if name := cmp.Or(e.At(target.Path, text, target.Offset).Identifier, wordAt(text, target.Offset)); name != "" {
		return name, nil
	}
	line, column := change.Position(text, min(target.Offset, len(text)))
	return "", fmt.Errorf("%s:%d:%d: there is no identifier here", e.agent.Workspace.Name(target.Path), line, column)
}

func lastName(qualified string) string { return qualified[strings.LastIndexAny(qualified, ".:")+1:] }

// Extract plans the move of a top-level declaration from one file to another.
func (e *Engine) Extract(ctx context.Context, front ui.Frontend, symbol, from, to string) (Plan, error) {
	w := e.agent.Workspace
	from, to = e.Abs(from), e.Abs(to)
	language, src := e.Language(from), e.source(ctx, from)
	if _, err := src.Read(from); err != nil {
		return Plan{}, err
	}
	switch root, _, ok := w.RootOf(to); {
	case language == nil:
		return Plan{}, fmt.Errorf("stoker cannot parse %s, so it cannot tell where %s ends; move it by hand, or ask the model", w.Name(from), symbol)
	case !language.Handles(to):
		return Plan{}, fmt.Errorf("%s is not a file of the same language as %s; give the target's whole name", w.Name(to), w.Name(from))
	case !ok || root != src.Root:
		return Plan{}, fmt.Errorf("%s is outside the project that holds %s", w.Name(to), w.Name(from))
	}
	result, err := language.Extract(ctx, src, symbol, from, to)
	if err != nil {
		return Plan{}, err
	}
	return e.settle(ctx, front, result, fmt.Sprintf("Move %s to %s", symbol, w.Name(to)))
}

// Move plans the move of a method to the type that is written as "Type" or "file::Type".
func (e *Engine) Move(ctx context.Context, front ui.Frontend, method refactor.Target, destination string) (Plan, error) {
	toFile, toType := "", destination
	if file, name, ok := strings.Cut(destination, "::"); ok && e.Language(file) != nil {
		toFile, toType = e.Abs(file), name
	}
	plan, err := within(ctx, e, front, method, func(m match, method refactor.Target) (Plan, error) {
		result, err := m.language.Move(ctx, m.src, method, toFile, toType)
		if err != nil {
			return Plan{}, err
		}
		return e.settle(ctx, front, result, "Move the method to "+toType)
	})
	if errors.Is(err, errNoLanguage) {
		err = fmt.Errorf("cannot move %s: %w; name a method as Type::method", cmp.Or(method.Name, "this"), err)
	}
	return plan, err
}

// settle has the user decide on the doubtful places. It never guesses.
func (e *Engine) settle(ctx context.Context, front ui.Frontend, result refactor.Result, title string) (Plan, error) {
	plan := Plan{Set: result.Set, Notes: result.Notes, local: result.Local}
	plan.Set.Title = cmp.Or(plan.Set.Title, title)
	if len(result.Doubtful) == 0 {
		return plan, nil
	}
	question := ui.Question{Multiple: true, Message: plan.Set.Title + ": these places may mean something else. Choose those that should change too."}
	var list strings.Builder
	for i, doubt := range result.Doubtful {
		doubt.Place.Name = e.agent.Workspace.Name(doubt.Place.Path)
		question.Options = append(question.Options, ui.Option{ID: strconv.Itoa(i + 1), Label: doubt.Place.String()})
		if i < maxListed {
			list.WriteString("\n  " + doubt.Place.String())
		}
	}
	var answer ui.Answer
	if front.Attended() {
		answer, _ = front.Ask(ctx, question) // no answer is a refusal
	}
	if !answer.Agreed() && answer.Chosen == nil {
		return Plan{}, fmt.Errorf("nothing was changed: %s may or may not be this symbol, and only you can tell; run it in an editor or the REPL to choose:%s",
			ui.Count(len(result.Doubtful), "place"), list.String())
	}
	for i, doubt := range result.Doubtful {
		if !slices.Contains(answer.Chosen, question.Options[i].ID) {
			continue
		}
		at := slices.IndexFunc(plan.Set.Files, func(f change.File) bool { return f.Path == doubt.Place.Path })
		if at < 0 {
			at, plan.Set.Files = len(plan.Set.Files), append(plan.Set.Files, change.File{Path: doubt.Place.Path, Before: doubt.Before})
		}
		f := plan.Set.Files[at]
		merged, err := change.New(f.Path, f.Before, append(slices.Clip(f.Edits), doubt.Edit))
		if err != nil {
			return Plan{}, err
		}
		plan.Set.Files[at].Edits = merged.Edits
	}
	return plan, nil
}
