package gitcmd

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"stoker/agent/git"
	"stoker/agent/mention"
	"stoker/agent/ui"
)

//go:embed commit.md
var commitPrompt string

func commit(ctx context.Context, c call) error {
	files, err := c.repo.Diff(ctx, git.Scope{Staged: true})
	if err != nil {
		return err
	}
	if _, notMerging := c.repo.Resolve(ctx, "MERGE_HEAD"); len(files) == 0 && notMerging != nil {
		return errors.New("nothing is staged; stage files with /git add PATH first")
	}
	message := c.Arg("message")
	if message == "" {
		if message, err = c.draft(ctx, commitPrompt, "", files); err != nil {
			return err
		}
		if message, err = c.approve(ctx, "Commit with this message?", cmp.Or(message, plainMessage(files))); err != nil {
			return err
		}
	}
	hash, err := c.repo.Commit(ctx, message)
	if err != nil {
		return fmt.Errorf("nothing was committed: %w\nThe message was: %s", err, message)
	}
	where, err := c.repo.Where(ctx)
	c.Print("Committed %s (%s): %s\n%s", hash, where, ui.OneLine(message, 200), size(files))
	return err
}

// draft has the model describe a diff. With no model set up it returns "".
func (c call) draft(ctx context.Context, instructions, background string, files []git.File) (string, error) {
	if _, err := c.Model(ctx); err != nil {
		return "", nil
	}
	turn := c.SizedTurn(ctx)
	text, err := turn.Query(ctx, instructions, background+mention.Patch(turn, files, 2*turn.ResultLimit()))
	if fenced, ok := strings.CutPrefix(text, "```"); ok {
		_, text, _ = strings.Cut(strings.TrimSuffix(fenced, "```"), "\n")
	}
	return strings.TrimSpace(text), err
}

// approve lets the user accept, edit or cancel a text.
func (c call) approve(ctx context.Context, question, text string) (string, error) {
	if c.Yes {
		return text, nil
	}
	const edit = "edit"
	answer, err := c.Front.Ask(ctx, ui.Question{
		Message: question, Detail: text, Options: []ui.Option{{ID: ui.Yes, Label: "Yes"}, {ID: edit, Label: "Edit"}, {ID: ui.No, Label: "No"}},
	})
	if answer.Agreed() {
		return text, nil
	}
	if answer.Value == edit {
		if answer, err = c.Front.Ask(ctx, ui.Question{Message: "Edit the text", Default: text}); err == nil && strings.TrimSpace(answer.Value) != "" {
			return strings.TrimSpace(answer.Value), nil
		}
	}
	if err != nil {
		c.Print("%s", text)
		return "", fmt.Errorf("nothing was done, as %w; --yes accepts the text unasked", err)
	}
	return "", errors.New("cancelled; nothing was done")
}

// plainMessage makes a conventional message from the files' names alone.
func plainMessage(files []git.File) string {
	if len(files) == 0 {
		return "chore: merge"
	}
	all := func(is func(git.File) bool) bool {
		return !slices.ContainsFunc(files, func(f git.File) bool { return !is(f) })
	}
	kind, verb, what := "chore", "update", ui.Count(len(files), "file")
	if all(func(f git.File) bool { return strings.Contains(f.Diff, "\nnew file mode") }) {
		kind, verb = "feat", "add"
	} else if all(func(f git.File) bool { return strings.Contains(f.Diff, "\ndeleted file mode") }) {
		verb = "remove"
	}
	if all(func(f git.File) bool { return path.Ext(f.Name) == ".md" }) {
		kind = "docs"
	} else if all(func(f git.File) bool { return strings.Contains(f.Name, "test") }) {
		kind = "test"
	}
	if len(files) == 1 {
		what = path.Base(files[0].Name)
	}
	if folder := path.Dir(files[0].Name); folder != "." && all(func(f git.File) bool { return path.Dir(f.Name) == folder }) {
		kind += "(" + path.Base(folder) + ")"
	}
	return kind + ": " + verb + " " + what
}
