// Package gitcmd has the commands for git and for GitHub's pull requests.
package gitcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"stoker/agent/app"
	"stoker/agent/git"
	"stoker/agent/ui"
	"stoker/commands"
	"stoker/commands/projectcmd"
)

// Group returns the commands.
func Group() commands.Group {
	entry := []commands.Param{{Name: "n", Optional: true}}
	return commands.Group{Name: "Project", Commands: []commands.Command{
		{Name: "git", Summary: "Show the status or the log, stage files, or stash", Run: onDisk(status), Subs: []commands.Command{
			{Name: "status", Summary: "List the changed files", Run: onDisk(status)},
			{Name: "log", Summary: "Show the last N commits, or 5", Params: entry, Run: inRepo(showLog)},
			{Name: "add", Summary: "Stage files", Params: []commands.Param{{Name: "path", Many: true, Complete: projectcmd.CompletePath}}, Run: onDisk(add)},
			{Name: "stash", Summary: "Put the changes to tracked files aside", Needs: commands.Saved | commands.Idle, Run: inRepo(stash), Subs: []commands.Command{
				{Name: "pop", Summary: "Bring an entry back, by default the latest", Params: entry, Needs: commands.Saved | commands.Idle, Run: onEntry("pop")},
				{Name: "list", Summary: "List the entries", Run: inRepo(listStash)},
				{Name: "show", Summary: "Show an entry's diff", Params: entry, Run: inRepo(showStash)},
				{Name: "drop", Summary: "Delete an entry", Params: entry, Run: onEntry("drop")},
			}},
		}},
		{
			Name: "diff", Summary: "Show the uncommitted changes, new files too", Run: onDisk(diff),
			Params: []commands.Param{{Name: "path", Optional: true, Many: true, Complete: projectcmd.CompletePath}},
			Flags:  []commands.Flag{{Name: "staged", Help: "only what is staged"}, {Name: "from", Value: "REF", Help: "compare with this commit or branch"}},
		},
		{
			Name: "commit", Summary: "Commit what is staged", Run: onDisk(commit),
			Help:   "Without a message, a conventional one is proposed for you to accept, edit or cancel. Your hooks and signing apply.",
			Params: []commands.Param{{Name: "message", Optional: true, Rest: true}},
		},
		pullRequestCommand(),
	}}
}

// A call is a command's call within the repository that the user is in.
type call struct {
	*commands.Call
	repo git.Repo
}

func inRepo(run func(context.Context, call) error) func(context.Context, *commands.Call) error {
	return func(ctx context.Context, c *commands.Call) error {
		repo, err := git.Open(ctx, c.Workspace.Procs, c.Root())
		if err != nil {
			return err
		}
		defer c.Workspace.ReloadStale(ctx, c.Front) // a stash, a checkout or a hook may rewrite files
		return run(ctx, call{c, repo})
	}
}

// onDisk is inRepo for a command that reads the work tree.
func onDisk(run func(context.Context, call) error) func(context.Context, *commands.Call) error {
	return inRepo(func(ctx context.Context, c call) error {
		note, err := c.Workspace.Gate(ctx, c.Front)
		if err != nil {
			return err
		}
		c.NoteUnsaved(note)
		return run(ctx, c)
	})
}

// relay shows what a program printed, or says that it was nothing.
func (c call) relay(out string, err error, nothing string) error {
	if err == nil {
		c.Print("%s", cmp.Or(strings.TrimRight(out, "\n"), nothing))
	}
	return err
}

func (c call) number(otherwise int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(c.Arg("n"), strconv.Itoa(otherwise)))
	if err != nil || n < 0 {
		return 0, app.Misuse("%q is not a number", c.Arg("n"))
	}
	return n, nil
}

func status(ctx context.Context, c call) error {
	out, err := c.repo.Run(ctx, "status", "--short", "--branch")
	if strings.Count(out, "\n") == 1 {
		out += "Nothing to commit; the work tree is clean."
	}
	return c.relay(out, err, "")
}

func showLog(ctx context.Context, c call) error {
	n, err := c.number(5)
	if err != nil {
		return err
	}
	out, err := c.repo.Log(ctx, "HEAD", n)
	return c.relay(out, err, "There are no commits yet.")
}

func add(ctx context.Context, c call) error {
	args := []string{"add", "--verbose", "--"}
	for _, path := range c.Args("path") {
		args = append(args, c.Workspace.Abs(path))
	}
	out, err := c.repo.Run(ctx, args...)
	return c.relay(out, err, "There was nothing new to stage.")
}

func stash(ctx context.Context, c call) error {
	err := c.repo.Stash(ctx, "", false)
	if errors.Is(err, git.ErrNoChanges) {
		return c.relay("", nil, "There are no changes to stash.")
	}
	return c.relay("", err, "Stashed the changes; /git stash pop brings them back.")
}

func listStash(ctx context.Context, c call) error {
	out, err := c.repo.Run(ctx, "stash", "list")
	return c.relay(out, err, "The stash is empty.")
}

func (c call) entry(ctx context.Context) (string, error) {
	n, err := c.number(0)
	if err != nil {
		return "", err
	}
	entry := fmt.Sprintf("stash@{%d}", n)
	if _, err := c.repo.Resolve(ctx, entry); err != nil {
		return "", fmt.Errorf("the stash has no entry %d; /git stash list shows what it holds", n)
	}
	return entry, nil
}

func onEntry(verb string) func(context.Context, *commands.Call) error {
	return inRepo(func(ctx context.Context, c call) error {
		entry, err := c.entry(ctx)
		if err != nil {
			return err
		}
		out, err := c.repo.Run(ctx, "-c", "advice.statusHints=false", "stash", verb, entry)
		return c.relay(out, err, "Done.")
	})
}

func showStash(ctx context.Context, c call) error {
	entry, err := c.entry(ctx)
	if err != nil {
		return err
	}
	files, err := c.repo.Diff(ctx, git.Scope{From: entry + "^", To: entry})
	if err != nil {
		return err
	}
	// An entry's third parent holds its untracked files, if it has any.
	if patch, err := c.repo.Run(ctx, "diff-tree", "--root", "--no-commit-id", "--patch", entry+"^3", "--"); err == nil {
		files = append(files, c.repo.Parse(patch)...)
	}
	c.showDiff(ctx, files, false)
	return nil
}

func diff(ctx context.Context, c call) error {
	scope := git.Scope{Staged: c.Has("staged"), From: cmp.Or(c.Arg("from"), "HEAD"), Untracked: !c.Has("staged")}
	for _, path := range c.Args("path") {
		scope.Paths = append(scope.Paths, c.Workspace.Abs(path))
	}
	files, err := c.repo.Diff(ctx, scope)
	if err == nil {
		c.showDiff(ctx, files, !scope.Staged)
	}
	return err
}

func (c call) showDiff(ctx context.Context, files []git.File, disk bool) {
	if len(files) == 0 {
		c.Print("There are no changes.")
		return
	}
	var table ui.Table
	for _, f := range files {
		size := fmt.Sprintf("+%d -%d", f.Added, f.Removed)
		if f.Binary {
			size = "binary or large"
		}
		table.Rows = append(table.Rows, []string{f.Name, size})
	}
	c.Front.Emit(table)
	c.Front.Emit(ui.Diff{Title: size(files), Files: c.repo.Show(ctx, files, disk)})
}

func size(files []git.File) string {
	added, removed := 0, 0
	for _, f := range files {
		added, removed = added+f.Added, removed+f.Removed
	}
	return fmt.Sprintf("%s changed, +%d -%d", ui.Count(len(files), "file"), added, removed)
}
