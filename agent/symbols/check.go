package symbols

import (
	"context"
	"fmt"

	"stoker/agent/change"
	"stoker/agent/refactor"
)

// newSyntaxErrors returns the first syntax errors that each file did not have before.
func (e *Engine) newSyntaxErrors(set change.Set) (added []string) {
	const perFile = 3 // later ones mostly follow from the first
	for _, f := range set.Files {
		language := e.Language(f.Path)
		if language == nil || f.Delete {
			continue
		}
		now := language.SyntaxErrors(f.Path, f.After())
		known := map[string]int{}
		if len(now) > 0 && !f.Create {
			for _, old := range language.SyntaxErrors(f.Path, f.Before) {
				known[old.Text]++
			}
		}
		limit := len(added) + perFile
		for _, place := range now {
			if known[place.Text]--; known[place.Text] < 0 && len(added) < limit {
				added = append(added, fmt.Sprintf("%s:%d:%d: %s", e.agent.Workspace.Name(f.Path), place.Line, place.Column, place.Text))
			}
		}
	}
	return added
}

// Check returns the errors that a change to one file adds: of syntax and, where the language can tell, of types.
func (e *Engine) Check(ctx context.Context, f change.File) ([]string, error) {
	set := change.Set{Files: []change.File{f}}
	if added := e.newSyntaxErrors(set); len(added) > 0 {
		return added, nil
	}
	if verifier, ok := e.Language(f.Path).(refactor.Verifier); ok {
		return verifier.Verify(ctx, e.source(ctx, f.Path), set)
	}
	return nil, nil
}
