// Package problems tells the model, after an edit, of the new errors that the editor's own language servers report.
package problems

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

const (
	patience  = 3 * time.Second // our clients give their servers a little less
	maxFiles  = 8
	maxErrors = 20
)

// New returns the hook. Outside an editor it does nothing.
func New(*agent.Agent) agent.Feature { return agent.Feature{Hooks: agent.Hooks{Tool: around}} }

func around(ctx context.Context, t *agent.Turn, call llm.Call, next agent.Invoke) agent.Result {
	w := t.Agent.Workspace
	if tool, _ := t.Tool(call.Name); w.Editor == nil || tool.Access != agent.Writes {
		return next(ctx, call)
	}
	var args struct{ Path string }
	var old []ui.Diagnostic
	if json.Unmarshal([]byte(call.Args), &args) == nil && args.Path != "" {
		if path, open := w.OpenPath(w.Abs(args.Path)); open {
			old = errorsIn(ctx, w, []string{path})
		}
	}
	result := next(ctx, call)
	paths := result.Changed.Paths()
	found := without(errorsIn(ctx, w, paths[:min(len(paths), maxFiles)]), old)
	if len(found) == 0 {
		return result
	}
	lines := []string{result.Text, "", "After this edit, the editor's language server reports:"}
	for _, d := range found[:min(len(found), maxErrors)] {
		lines = append(lines, fmt.Sprintf("%s:%d:%d: %s", d.Name, d.Line, d.Column, ui.OneLine(d.Text, 300)))
	}
	if len(found) > maxErrors {
		lines = append(lines, fmt.Sprintf("and %d more", len(found)-maxErrors))
	}
	if result.Summary == "" {
		result.Summary = ui.OneLine(lines[0], 200)
	}
	result.Summary += "; " + ui.Count(len(found), "new error")
	result.Text = strings.Join(lines, "\n")
	return result
}

// errorsIn returns what the editor reports in time.
func errorsIn(ctx context.Context, w *workspace.Workspace, paths []string) []ui.Diagnostic {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answers := make([][]ui.Diagnostic, len(paths))
	var lookups sync.WaitGroup
	for i, path := range paths {
		lookups.Go(func() {
			found, _ := w.Editor.Lookup(ctx, workspace.Query{Kind: "diagnostics", Path: path}) // no answer is no news
			answers[i] = found.Diagnostics
		})
	}
	lookups.Wait()
	return slices.DeleteFunc(slices.Concat(answers...), func(d ui.Diagnostic) bool { return d.Level != ui.Error })
}

// without drops one error for each like it in old. An edit moves lines, so places are not compared.
func without(found, old []ui.Diagnostic) []ui.Diagnostic {
	known := map[[2]string]int{}
	for _, d := range old {
		known[[2]string{d.Path, d.Text}]++
	}
	return slices.DeleteFunc(found, func(d ui.Diagnostic) bool {
		key := [2]string{d.Path, d.Text}
		known[key]--
		return known[key] >= 0
	})
}
