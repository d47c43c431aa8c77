package undo

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"stoker/agent/change"
	"stoker/agent/llm"
)

// watchShell notes the files that a shell call may change, and returns the function that records what it did.
// The user may save a file while it runs, so a change counts only if the line says that it
// writes that file, or if it merely reformats a file that the batch has edited.
func (h *History) watchShell(ctx context.Context, call llm.Call) (record func()) {
	w := h.agent.Workspace
	var args struct{ Command string }
	_ = json.Unmarshal([]byte(call.Args), &args) // the tool reports bad arguments
	named, before := map[string]bool{}, map[string]state{}
	read := func(path string) (state, bool) {
		text, err := w.Read(path)
		return state{text, err == nil}, err == nil || errors.Is(err, fs.ErrNotExist)
	}
	for _, name := range outputsOf(args.Command) {
		if _, path, inside := w.RootOf(w.Abs(name)); inside {
			named[path] = true
		}
	}
	paths := slices.Collect(maps.Keys(named))
	records, _ := h.OfBatch(ctx) // without them, a formatter's work is left to the user
	for _, r := range records {
		paths = append(paths, change.Set{Files: r.Files}.Paths()...)
	}
	for _, path := range paths {
		if s, ok := read(path); ok {
			before[path] = s
		}
	}
	return func() {
		var set change.Set
		for _, path := range slices.Sorted(maps.Keys(before)) {
			from := before[path]
			if to, ok := read(path); ok && to != from && (named[path] || change.Squeeze(from.text) == change.Squeeze(to.text)) {
				set.Files = append(set.Files, from.changeTo(path, to))
			}
		}
		h.record(ctx, set)
	}
}

// outputsOf returns the words of a shell line that may name files which it writes.
func outputsOf(line string) (names []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	spell := func(word *syntax.Word) string {
		return strings.Trim(line[word.Pos().Offset():word.End().Offset()], `"'`)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			if slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, node.Op) {
				names = append(names, spell(node.Word))
			}
		case *syntax.CallExpr:
			var words []string
			for _, word := range node.Args {
				words = append(words, spell(word))
			}
			if rewrites(words) {
				names = append(names, words[1:]...)
			}
		}
		return true
	})
	return names
}

// rewrites reports whether a command changes the files among its arguments.
func rewrites(words []string) bool {
	has := func(among []string, wanted ...string) bool {
		return slices.ContainsFunc(among, func(word string) bool { return slices.Contains(wanted, word) })
	}
	return len(words) > 1 && (has(words[:2], "mv", "cp", "rm", "touch", "tee", "rustfmt", "black", "format") ||
		has(words, "-i", "-pi", "--in-place", "-w", "--write", "--fix"))
}
