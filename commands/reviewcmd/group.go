// Package reviewcmd has the commands that review code, and those that act on the findings.
package reviewcmd

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/review"
	"stoker/commands"
)

const defaultMaxChunks = 80

// Group returns the commands.
func Group() commands.Group {
	const needs = commands.Idle | commands.Model
	calls := []commands.Flag{
		{Name: "max-chunks", Value: "N", Help: "fail before any call if there are more chunks to send (default 80)"},
		{Name: "jobs", Value: "N", Help: "calls at once (default 16, and 2 for a local model)"},
		{Name: "no-cache", Help: "send unchanged files again"},
	}
	reports := slices.Concat([]commands.Flag{
		{Name: "out", Value: "FILE", Help: "write the report to this file"},
		{Name: "format", Value: "FORMAT", Values: []string{"markdown", "sarif", "json"}, Help: "markdown, sarif or json; by default as the file's name ends"},
		{Name: "fail-on", Value: "SEVERITY", Values: review.Severities(), Help: "fail if a finding is this severe, or worse"},
	}, calls)
	focus := []commands.Param{{Name: "focus", Optional: true, Rest: true}}
	id := []commands.Param{{Name: "id", Question: "Which finding?", Complete: completeID}}
	return commands.Group{Name: "Review", Commands: []commands.Command{
		{
			Name: "review", Summary: "Review your changes, a file, or the whole project", Needs: needs, CLI: true, Run: runReview,
			Help: "Bare `/review` takes the staged changes, or else the unstaged ones. TARGET is a file, a folder, or a git ref to compare with. " +
				"`stoker review` looks at maintainability, takes the whole project when bare, and writes `REVIEW.md`.",
			Params: []commands.Param{{Name: "target", Optional: true}},
			Flags: slices.Concat([]commands.Flag{
				{Name: "all", Help: "the whole project, for maintainability, to REVIEW.md"},
				{Name: "focus", Value: "TEXT", Help: "what to look at most"},
			}, reports),
		},
		{
			Name: "audit", Summary: "Audit the whole project for security faults and bugs", Needs: needs, CLI: true, Run: runAudit,
			Help:   "The model gets no tools. The report goes to `ISSUES.md`, or `ISSUES.sarif` or `ISSUES.json`. A rerun sends only the files that have changed.",
			Params: focus, Flags: reports,
		},
		{
			Name: "enhance", Summary: "Audit, review, then fix the findings that you choose, one commit each", Needs: needs, CLI: true, Run: runEnhance,
			Help:   "It needs a clean work tree. A fix that makes the project's checks worse is taken back. After an interruption, run it again to resume.",
			Params: focus,
			Flags: slices.Concat([]commands.Flag{
				{Name: "review-target", Value: "REF", Help: "review the changes since this git ref, and not the whole project"},
				{Name: "mode", Value: "MODE", Help: "the permission mode of the fixes; auto also chooses every finding"},
				{Name: "restart", Help: "drop an interrupted run, and start afresh"},
			}, calls),
		},
		{
			Name: "findings", Summary: "List the open findings of reviews and audits", Run: listFindings,
			Subs: []commands.Command{
				{Name: "fix", Summary: "Have the agent fix a finding, then run the project's checks", Params: id, Needs: needs, Run: fixFinding},
				{Name: "dismiss", Summary: "Drop a finding, from later reviews too", Params: id, Run: dismissFinding},
				{Name: "clear", Summary: "Drop all findings until the next review", Run: clearFindings},
				{Name: "restore", Summary: "Forget which findings were dismissed", Run: restoreFindings},
			},
		},
	}}
}

func board(a *app.App) *review.Board { return agent.Find[*review.Board](a.Agent) }

func completeID(_ context.Context, a *app.App, word string) (ids []commands.Completion) {
	findings, _ := board(a).Open() // the command itself says what is wrong
	for _, f := range findings {
		if strings.HasPrefix(f.ID, word) {
			ids = append(ids, commands.Completion{Text: f.ID, Detail: f.Title})
		}
	}
	return ids
}

// focusOf returns the focus, without the quotes that a shell would have taken.
func focusOf(c *commands.Call) string {
	if words := commands.Words(c.Arg("focus")); len(words) == 1 {
		return words[0]
	}
	return c.Arg("focus")
}

// count returns a flag's positive number, or 0 if it was not given.
func count(c *commands.Call, flag string) (int, error) {
	n, err := strconv.Atoi(c.Arg(flag))
	if c.Has(flag) && (err != nil || n < 1) {
		return 0, app.Misuse("--%s needs a whole number from 1 up, not %q", flag, c.Arg(flag))
	}
	return n, nil
}
