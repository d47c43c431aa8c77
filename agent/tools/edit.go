package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/permission"
	"stoker/agent/workspace"
)

type replacement struct{ Old, New *string }

type editArgs struct {
	Path  string
	Edits []replacement
}

type writeArgs struct{ Path, Content string }

func prepareEdit(_ context.Context, t *agent.Turn, args editArgs) (agent.Action, error) {
	if len(args.Edits) == 0 || slices.ContainsFunc(args.Edits, func(r replacement) bool { return r.Old == nil || r.New == nil }) {
		return agent.Action{Summary: args.Path}, errors.New(`edits must hold at least one {"old": ..., "new": ...}, each with both keys`)
	}
	return prepareChange(t, args.Path, func(path, raw string, exists bool) (change.File, error) {
		if !exists {
			return change.File{}, fmt.Errorf("%w, or use write to create it", explain(t.Agent.Workspace, path, fs.ErrNotExist))
		}
		edits, err := replaceAll(view(raw), args.Edits)
		if err != nil {
			return change.File{}, fmt.Errorf("%s was not changed: %w", t.Agent.Workspace.Name(path), err)
		}
		return ontoRaw(path, raw, edits), nil
	})
}

func prepareWrite(_ context.Context, t *agent.Turn, args writeArgs) (agent.Action, error) {
	return prepareChange(t, args.Path, func(path, raw string, exists bool) (change.File, error) {
		if !exists {
			return change.Creation(path, args.Content), nil
		}
		if !t.Knows(path, raw) {
			return change.File{}, unknownText(t, path, raw)
		}
		return ontoRaw(path, raw, change.Replace(path, view(raw), view(args.Content)).Edits), nil
	})
}

func unknownText(t *agent.Turn, path, raw string) error {
	name := t.Agent.Workspace.Name(path)
	then, outdated := t.Outdated(path, raw)
	if !outdated {
		return fmt.Errorf("%s exists and you have not read all of it, so it was not overwritten. Read the whole file first, or use edit", name)
	}
	news := "It now reads:\n" + view(raw)
	if then != "" {
		news = "What changed:\n" + change.Replace(path, view(then), view(raw)).Diff(name)
	}
	return fmt.Errorf("your copy of %s is stale: it has changed since you read it, so it was not overwritten. Keep those changes: use edit, or read it again. %s", name, news)
}

// prepareChange reads a file and works out its change. A complaint may quote the file, so it has to pass as a read.
func prepareChange(t *agent.Turn, given string, compute func(path, raw string, exists bool) (change.File, error)) (agent.Action, error) {
	w := t.Agent.Workspace
	path := w.Abs(given)
	action := agent.Action{Summary: w.Name(path)}
	raw, err := w.Read(path)
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return action, err
	}
	if workspace.Binary(raw) {
		return action, errors.New("this file is not UTF-8 text; use a shell command on it")
	}
	file, err := compute(path, raw, exists)
	if exists && (err != nil || t.Agent.Policy.Secret(path)) {
		action.Needs = permission.Request{Reads: []string{path}}
	}
	if err != nil {
		action.Do = func(context.Context, agent.Job) (agent.Result, error) { return agent.Result{}, err }
	} else if file.Create || len(file.Edits) > 0 {
		action.Needs.Change = change.Set{Files: []change.File{file}}
	}
	return action, nil
}

// replaceAll finds each old text in the file as it is. Failing that, each may build on the one before.
func replaceAll(text string, replacements []replacement) ([]change.Edit, error) {
	edits, err := replaceTogether(text, replacements)
	if err == nil || len(replacements) == 1 {
		return edits, err
	}
	after := text
	for _, r := range replacements {
		step, failed := replaceTogether(after, []replacement{r})
		if failed != nil {
			return nil, err
		}
		after = change.File{Before: after, Edits: step}.After()
	}
	return change.Replace("", text, after).Edits, nil
}

func replaceTogether(text string, replacements []replacement) ([]change.Edit, error) {
	var spans []change.Edit
	for i, r := range replacements {
		span, err := locate(text, view(*r.Old), view(*r.New))
		if err != nil {
			return nil, fmt.Errorf("edit %d: %w", i+1, err)
		}
		spans = append(spans, span)
	}
	slices.SortFunc(spans, func(a, b change.Edit) int { return cmp.Compare(a.Start, b.Start) })
	var edits []change.Edit
	for i, span := range spans {
		if i > 0 && span.Start < spans[i-1].End {
			return nil, errors.New("two edits overlap; join them into one")
		}
		for _, e := range change.Replace("", text[span.Start:span.End], span.New).Edits {
			edits = append(edits, change.Edit{Start: span.Start + e.Start, End: span.Start + e.End, New: e.New})
		}
	}
	return edits, nil
}

// locate finds the one place that old means.
func locate(text, old, replacement string) (change.Edit, error) {
	if old == "" && text != "" {
		return change.Edit{}, errors.New("old is empty. To insert, give a neighbouring line as old and repeat it in new")
	}
	start := strings.Index(text, old)
	if start < 0 {
		return locateLoosely(text, old, replacement)
	}
	if next := strings.Index(text[min(start+1, len(text)):], old); old != "" && next >= 0 {
		first, _ := change.Position(text, start)
		second, _ := change.Position(text, start+1+next)
		return change.Edit{}, ambiguous(first, second)
	}
	return change.Edit{Start: start, End: start + len(old), New: replacement}, nil
}

func ambiguous(first, second int) error {
	return fmt.Errorf("old matches more than one place, first at lines %d and %d. Add neighbouring lines until it matches one", first, second)
}
