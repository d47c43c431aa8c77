package mention

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"stoker/agent"
	"stoker/agent/git"
	"stoker/agent/proc"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// Patch returns a diff as a model may see it: without the content of secret files, and within a size.
func Patch(t *agent.Turn, files []git.File, room int) string {
	files, withheld := git.Withhold(files, t.Agent.Policy.Secret)
	if withheld != nil {
		ui.Notify(t.Front, ui.Info, "Kept from the model, as it may hold secrets: %s", strings.Join(withheld, ", "))
	}
	// Small files leave their share to the large ones, so that one lock file does not push all else out.
	bySize := make([]*git.File, len(files))
	for i := range files {
		bySize[i] = &files[i]
	}
	slices.SortFunc(bySize, func(a, b *git.File) int { return len(a.Diff) - len(b.Diff) })
	left := room
	for i, f := range bySize {
		f.Diff = proc.Shorten(f.Diff, max(left/(len(files)-i), 200))
		left -= len(f.Diff)
	}
	return strings.ToValidUTF8(proc.Shorten(git.Patch(files), room+room/4), "\uFFFD")
}

func (f *Files) addDiff(ctx context.Context) error {
	w := f.turn.Agent.Workspace
	root, _, _ := w.RootOf(f.prompt.Where.Path)
	repo, err := git.Open(ctx, w.Procs, cmp.Or(root, w.Root()))
	if err != nil {
		return fmt.Errorf("@diff was %w: %w", ErrLeftOut, err)
	}
	note, err := w.Gate(ctx, f.turn.Front)
	if err != nil {
		return err
	}
	files, err := repo.Diff(ctx, git.Scope{From: "HEAD", Untracked: true})
	if err != nil {
		return err
	}
	f.attach("diff", cmp.Or(Patch(f.turn, files, f.room), "There are no uncommitted changes.\n")+note, ui.Count(len(files), "file"))
	return nil
}

// addDiagnostics attaches what the editor's other servers say of the open files, and what the last checks found.
func (m *Mentions) addDiagnostics(ctx context.Context, f *Files) error {
	w := m.agent.Workspace
	paths := w.OpenPaths()
	found := make([][]ui.Diagnostic, len(paths), len(paths)+1)
	var group errgroup.Group
	group.SetLimit(16)
	for i, path := range paths {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, w.Patience)
			defer cancel()
			answer, err := w.Editor.Lookup(ctx, workspace.Query{Kind: "diagnostics", Path: path})
			found[i] = answer.Diagnostics
			return err
		})
	}
	_ = group.Wait() // most files have no server, and those have no diagnostics
	if checked := m.problems.Load(); checked != nil {
		found = append(found, *checked)
	}
	var lines []string
	for _, d := range slices.Concat(found...) {
		if !m.agent.Policy.Secret(d.Path) { // a message may quote the file
			lines = append(lines, fmt.Sprintf("%s:%d: %s: %s", d.Name, d.Line, d.Level, d.Text))
		}
	}
	if lines == nil {
		return fmt.Errorf("@diagnostics was %w: neither the editor nor the last /health, /test or /lint reports any", ErrLeftOut)
	}
	f.attach("diagnostics", proc.Shorten(strings.Join(lines, "\n"), min(f.room, 32<<10)), ui.Count(len(lines), "problem"))
	return nil
}
