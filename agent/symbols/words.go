package symbols

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"stoker/agent/change"
	"stoker/agent/search"
	"stoker/agent/ui"
)

const maxListed = 25

func isWordRune(c rune) bool {
	return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) || unicode.IsMark(c)
}

func wordAt(text string, offset int) string {
	offset = min(offset, len(text))
	start := len(strings.TrimRightFunc(text[:offset], isWordRune))
	return text[start : len(text)-len(strings.TrimLeftFunc(text[offset:], isWordRune))]
}

// wordOffsets returns where a word stands in a text with no letter, digit or underscore beside it.
func wordOffsets(text, word string) (offsets []int) {
	for at := 0; word != ""; {
		n := strings.Index(text[at:], word)
		if n < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(text[:at+n])
		after, _ := utf8.DecodeRuneInString(text[at+n+len(word):])
		if !isWordRune(before) && !isWordRune(after) {
			offsets = append(offsets, at+n)
		}
		at += n + len(word)
	}
	return offsets
}

// filesWith lists the text files under a path, or under every root, that hold a string. Secret files are left out.
func (e *Engine) filesWith(ctx context.Context, text, under string) (paths []string, err error) {
	w := e.agent.Workspace
	for _, root := range w.Roots() {
		if home, _, _ := w.RootOf(under); under != "" && home != root {
			continue
		}
		matches, _, err := e.tree(root).Grep(ctx, search.Query{Pattern: regexp.QuoteMeta(text), Path: under, Skip: e.agent.Policy.SecretName})
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			paths = append(paths, match.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// RenameText plans the replacement of a whole word, whatever it means, in the files under a path or in all.
func (e *Engine) RenameText(ctx context.Context, old, newName, under string) (Plan, error) {
	if old == "" || newName == "" || old == newName || strings.ContainsAny(old+newName, "\r\n") {
		return Plan{}, errors.New("give two different names, each on one line")
	}
	paths, err := e.filesWith(ctx, old, e.Abs(under))
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{
		Set:   change.Set{Title: fmt.Sprintf("Replace the whole word %s with %s", old, newName)},
		Notes: []string{"This is a text rename: it resolves no symbols, and also changes strings, comments and unrelated things of that name."},
	}
	for _, path := range paths {
		f := change.File{Path: path}
		if f.Before, err = e.agent.Workspace.Read(path); err != nil {
			return Plan{}, err
		}
		for _, at := range wordOffsets(f.Before, old) {
			f.Edits = append(f.Edits, change.Edit{Start: at, End: at + len(old), New: newName})
		}
		if f.Edits != nil {
			plan.Set.Files = append(plan.Set.Files, f)
		}
	}
	if plan.Set.Files == nil {
		return Plan{}, fmt.Errorf("no file has the word %s", old)
	}
	return plan, nil
}

// Leftovers lists where the old name still stands after a rename was applied. Those that are least likely to be other symbols come first.
func (e *Engine) Leftovers(ctx context.Context, plan Plan) (ui.Places, bool) {
	if plan.renamed == "" {
		return ui.Places{}, false
	}
	w, paths := e.agent.Workspace, plan.Set.Paths()
	if !plan.local {
		paths, _ = e.filesWith(ctx, plan.renamed, "") // the rename is made, whatever becomes of this list
	}
	var prose, code []ui.Place
	total := 0
	for _, path := range paths {
		text, _ := w.Read(path) // it was readable a moment ago
		number, parsed := 0, e.Language(path) != nil
		for line := range strings.Lines(text) {
			number++
			offsets := wordOffsets(line, plan.renamed)
			if offsets == nil {
				continue
			}
			list := &prose
			if parsed && !looksLikeProse(line[:offsets[len(offsets)-1]]) {
				list = &code
			}
			if total++; len(*list) < maxListed {
				*list = append(*list, ui.Place{Path: path, Name: w.Name(path), Line: number, Column: offsets[0] + 1, Text: ui.OneLine(line, 160)})
			}
		}
	}
	places := append(prose, code...)[:min(total, maxListed)]
	title := fmt.Sprintf("%s still stands on %s, in strings, comments, other files or as another symbol:", plan.renamed, ui.Count(total, "line"))
	if total > len(places) {
		title = fmt.Sprintf("%s; the first %d:", strings.TrimSuffix(title, ":"), len(places))
	}
	return ui.Places{Title: title, Places: places}, total > 0
}

// looksLikeProse guesses from the start of a line whether what follows is in a string or a comment. It only orders a list.
func looksLikeProse(start string) bool {
	return strings.Contains(start, "//") || strings.Contains(start, "# ") || strings.Contains(start, "{{") ||
		(strings.Count(start, `"`)+strings.Count(start, "'")+strings.Count(start, "`"))%2 == 1
}
