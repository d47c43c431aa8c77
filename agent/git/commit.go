package git

import (
	"context"
	"errors"
	"strings"
)

// ErrNoChanges says that there was nothing to commit or to stash.
var ErrNoChanges = errors.New("there are no changes")

// Commit commits what is staged, and returns the new commit's short hash.
func (r Repo) Commit(ctx context.Context, message string) (string, error) {
	return r.commit(ctx, message)
}

// CommitFiles commits the named files as they are on the disk, new and deleted
// ones too, and leaves out those that git ignores. Whatever else is staged stays
// staged. A commit that fails leaves the index as it was.
func (r Repo) CommitFiles(ctx context.Context, message string, paths []string) (string, error) {
	if len(paths) == 0 {
		return "", ErrNoChanges
	}
	entries, err := r.Status(ctx, paths...)
	if err != nil {
		return "", err
	}
	var changed, fresh []string
	for _, e := range entries {
		changed = append(changed, e.Path)
		if e.From != "" {
			changed = append(changed, e.From)
		}
		if e.Untracked() {
			fresh = append(fresh, e.Path)
		}
	}
	if changed == nil {
		return "", ErrNoChanges
	}
	if fresh != nil {
		if _, err := r.Run(ctx, literally([]string{"add", "--intent-to-add"}, fresh)...); err != nil {
			return "", err
		}
	}
	hash, err := r.commit(ctx, message, literally([]string{"--only"}, changed)...)
	if err != nil && fresh != nil {
		_, undoErr := r.Run(context.WithoutCancel(ctx), literally([]string{"rm", "--cached", "--quiet"}, fresh)...)
		err = errors.Join(err, undoErr)
	}
	return hash, err
}

func (r Repo) commit(ctx context.Context, message string, args ...string) (string, error) {
	if _, err := r.feed(ctx, strings.NewReader(message), append([]string{"commit", "--quiet", "--file=-"}, args...)...); err != nil {
		return "", err
	}
	return r.line(context.WithoutCancel(ctx), "rev-parse", "--short", "HEAD")
}

// Stash moves the uncommitted changes under paths, or all of them, into a new
// stash entry; with untracked, new files too. Ignored files stay.
func (r Repo) Stash(ctx context.Context, message string, untracked bool, paths ...string) error {
	if head, err := r.Head(ctx); head == "" {
		return errors.Join(err, errors.New("git cannot stash before the first commit"))
	}
	entries, err := r.Status(ctx, paths...)
	if err != nil {
		return err
	}
	args := []string{"stash", "push"}
	if message != "" {
		args = append(args, "--message="+message)
	}
	if untracked {
		args = append(args, "--include-untracked")
	}
	for _, e := range entries {
		if untracked || !e.Untracked() {
			_, err = r.Run(ctx, literally(args, paths)...)
			return err
		}
	}
	return ErrNoChanges
}
