package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/change"
	"stoker/agent/git"
	"stoker/agent/ui"
	"stoker/agent/undo"
	"stoker/commands"
)

func undoCommands() []commands.Command {
	return []commands.Command{
		{
			Name: "undo", Summary: "Take back the file edits of the agent's last turns or refactorings", Needs: commands.Idle, Run: undoLast,
			Help:   "Your own edits stay, also later ones in the same file. A conflict changes nothing, and is shown. What shell commands did is not taken back.",
			Params: optional("n"),
			Flags: []commands.Flag{
				{Name: "all", Help: "move every uncommitted change, yours too, into a git stash"},
				{Name: "skip", Help: "keep those edits and forget them, to get past a conflict"},
			},
		},
		{Name: "redo", Summary: "Restore what the last /undo took back", Needs: commands.Idle, Run: redo},
		{Name: "changes", Summary: "Keep or revert the last turn's edits, hunk by hunk", Needs: commands.Idle, Run: reviewChanges},
	}
}

const nothingRecorded = "there are no edits of the agent's to take back; what a shell command changed is not recorded"

func undoLast(ctx context.Context, c *commands.Call) error {
	if c.Has("all") {
		return stashAll(ctx, c)
	}
	n, err := strconv.Atoi(cmp.Or(c.Arg("n"), "1"))
	if err != nil || n < 1 {
		return app.Misuse("%q is not a number of turns, such as 2", c.Arg("n"))
	}
	edits := agent.Find[*undo.History](c.Agent)
	records, err := edits.Latest(n)
	switch {
	case err != nil:
		return err
	case len(records) == 0:
		c.Print("Nothing to undo: %s.", nothingRecorded)
		return nil
	case c.Has("skip"):
		c.Print("Kept, and forgot, the edits of %s.", titles(records))
		return edits.Forget(records)
	}
	made, err := takeBack(ctx, c, records)
	if err != nil {
		return err
	}
	return tellModel(c, "The user has undone your edits to %s.", made)
}

func stashAll(ctx context.Context, c *commands.Call) error {
	w := c.Workspace
	if err := w.RequireSaved(ctx, c.Front); err != nil {
		return err
	}
	repo, err := git.Open(ctx, w.Procs, w.Root())
	if err != nil {
		return err
	}
	entries, err := repo.Status(ctx)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		c.Print("There are no uncommitted changes.")
		return nil
	}
	defer w.ReloadStale(ctx, c.Front)
	if err := repo.Stash(ctx, "stoker /undo --all", true); err != nil {
		return err
	}
	for _, entry := range entries {
		c.Print("%s %s", entry.Code, entry.Name)
	}
	c.Print("Moved the changes in %s into a git stash. /git stash pop brings them back.", ui.Count(len(entries), "file"))
	return nil
}

func titles(records []*undo.Record) string {
	var all []string
	for _, r := range records {
		all = append(all, strconv.Quote(r.Title))
	}
	return strings.Join(all, ", ")
}

func names(c *commands.Call, set change.Set) string {
	paths := set.Paths()
	for i, path := range paths {
		paths[i] = c.Workspace.Name(path)
	}
	return cmp.Or(strings.Join(paths, ", "), "no file (they were as before)")
}

func takeBack(ctx context.Context, c *commands.Call, records []*undo.Record) (change.Set, error) {
	made, err := agent.Find[*undo.History](c.Agent).Undo(ctx, c.Front, records)
	if err != nil {
		return made, showConflict(c, err, "Mend that place by hand, or keep the edit with /undo --skip")
	}
	c.Print("Undid %s in %s. /redo restores it.", titles(records), names(c, made))
	if slices.ContainsFunc(records, func(r *undo.Record) bool { return r.Shell }) {
		c.Print("A shell command ran in that turn. It may have changed other files, and that was not undone.")
	}
	return made, nil
}

func showConflict(c *commands.Call, err error, advice string) error {
	conflict, ok := errors.AsType[*undo.Conflict](err)
	if !ok {
		return err
	}
	c.Front.Emit(ui.Diff{Title: "The edit in conflict:", Files: []ui.FileDiff{ui.NewFileDiff(conflict.Place.Name, conflict.Edit)}})
	return fmt.Errorf("%w. %s", err, advice)
}

// tellModel keeps the conversation true to the files.
func tellModel(c *commands.Call, format string, made change.Set, more ...any) error {
	if len(made.Files) == 0 || len(c.Log().Context().Messages) == 0 {
		return nil
	}
	return c.NewTurn(c.Front).Add(agent.Prompt{Text: fmt.Sprintf(format, append([]any{names(c, made)}, more...)...)})
}

func redo(ctx context.Context, c *commands.Call) error {
	record, made, err := agent.Find[*undo.History](c.Agent).Redo(ctx, c.Front)
	if err != nil {
		return showConflict(c, err, "Mend that place by hand")
	}
	if record == nil {
		c.Print("Nothing to redo.")
		return nil
	}
	c.Print("Redid %q in %s.", record.Title, names(c, made))
	return tellModel(c, "The user has restored your edits to %s.", made)
}

func reviewChanges(ctx context.Context, c *commands.Call) error {
	edits := agent.Find[*undo.History](c.Agent)
	records, err := edits.Latest(1)
	if err != nil {
		return err
	}
	set, err := edits.Opposite(records)
	if err != nil {
		return showConflict(c, err, "/diff shows all uncommitted changes")
	}
	if len(set.Files) == 0 {
		c.Print("No changes: %s.", nothingRecorded)
		return nil
	}
	for i, f := range set.Files {
		set.Files[i] = f.Invert()
	}
	files := ui.Diffs(set, c.Workspace.Name)
	if !c.Front.Attended() {
		c.Front.Emit(ui.Diff{Title: "The edits of " + titles(records) + ":", Files: files})
		return nil
	}
	answer, err := c.Front.Ask(ctx, ui.Question{
		Message: "Keep the edits of " + titles(records) + "?", Files: files,
		Options: []ui.Option{{ID: ui.Yes, Label: "Keep"}, {ID: ui.No, Label: "Revert all"}},
	})
	dismissed := err != nil
	made, err := edits.KeepOnly(ctx, c.Front, records[0], set, func(hunk string) bool {
		return dismissed || answer.Agreed() && (answer.Chosen == nil || slices.Contains(answer.Chosen, hunk))
	})
	if err != nil {
		return err
	}
	if dismissed {
		c.Front.Emit(ui.Text{Text: ui.Output(ui.Diff{Title: "Kept:", Files: files}), Plain: true})
		return nil
	}
	if len(made.Files) == 0 {
		c.Print("Kept the edits to %s.", names(c, set))
		return nil
	}
	c.Print("Reverted the rejected hunks in %s. /redo restores them.", names(c, made))
	if answer.Reason != "" {
		return tellModel(c, "The user has reverted some of your edits to %s. Their reason: %s", made, answer.Reason)
	}
	return tellModel(c, "The user has reverted some of your edits to %s.", made)
}
