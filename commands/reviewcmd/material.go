package reviewcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"stoker/agent/git"
	"stoker/agent/review"
	"stoker/agent/workspace"
	"stoker/commands"
)

func collector(c *commands.Call) review.Collector {
	return review.Collector{Agent: c.Agent, Root: c.Root(), Wrote: c.Wrote}
}

func wholeProject(ctx context.Context, c *commands.Call) (review.Material, error) {
	return collector(c).Folder(ctx, c.Root())
}

// uncommitted collects the staged changes, or else the unstaged ones. Outside git it takes the editor's file.
func uncommitted(ctx context.Context, c *commands.Call) (review.Material, error) {
	repo, err := git.Open(ctx, c.Workspace.Procs, c.Root())
	switch {
	case errors.Is(err, git.ErrNoRepository) && c.Where.Path != "":
		return collector(c).File(c.Where.Path)
	case errors.Is(err, git.ErrNoRepository):
		return review.Material{}, errors.New("this is not a git repository, so there are no changes to review; use /review PATH or /review --all")
	case err != nil:
		return review.Material{}, err
	}
	m, err := collector(c).Diff(ctx, repo, git.Scope{Staged: true}, "the staged changes")
	if err != nil || !m.Empty() || m.LeftOut != nil {
		return m, err
	}
	return collector(c).Diff(ctx, repo, git.Scope{Untracked: true}, "the unstaged changes")
}

func sinceRef(ctx context.Context, c *commands.Call, ref string) (review.Material, error) {
	repo, err := git.Open(ctx, c.Workspace.Procs, c.Root())
	if err != nil {
		return review.Material{}, err
	}
	return collector(c).Diff(ctx, repo, git.Scope{From: ref, Untracked: true}, "the changes since "+ref)
}

// named collects a file, a folder, or the changes since a ref. Where a name
// is both, it is the ref for "stoker review" and the path for /review.
func named(ctx context.Context, c *commands.Call, target string) (review.Material, error) {
	path := c.Workspace.Abs(target)
	_, readErr := c.Workspace.Read(path)
	if missing := errors.Is(readErr, fs.ErrNotExist); missing || c.CLI {
		repo, err := git.Open(ctx, c.Workspace.Procs, c.Root())
		if err == nil {
			_, err = repo.Resolve(ctx, target)
		}
		if err == nil {
			return sinceRef(ctx, c, target)
		} else if missing {
			return review.Material{}, fmt.Errorf("there is no file or folder called %q, and %w", target, err)
		}
	}
	if errors.Is(readErr, workspace.ErrFolder) {
		return collector(c).Folder(ctx, path)
	}
	return collector(c).File(path)
}
