// Package git runs git with argument lists, never through a shell. It reads the
// disk, so callers pass the workspace's gate first. The user's hooks and signing apply.
package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"stoker/agent/proc"
	"stoker/agent/workspace"
)

// ErrNoRepository says that a folder is not under git.
var ErrNoRepository = errors.New("this is not a git repository; `git init` makes one")

// A Repo is a work tree, as seen from one of its folders.
type Repo struct {
	Top    string // the top of the work tree
	Dir    string // where git runs, and what names are relative to
	runner *proc.Runner
}

// Open finds the work tree that holds dir.
func Open(ctx context.Context, runner *proc.Runner, dir string) (Repo, error) {
	r := Repo{Dir: dir, runner: runner}
	out, err := r.run(ctx, proc.Cmd{Env: []string{"LC_ALL=C"}}, "rev-parse", "--show-toplevel", "--show-cdup")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return r, errors.New("git is not installed, or not on PATH")
	case err != nil && strings.Contains(err.Error(), "not a git repository"):
		return r, ErrNoRepository
	case err != nil:
		return r, err
	}
	real, up, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	// git resolves links; keep the caller's spelling where it means the same.
	if r.Top = filepath.Join(dir, up); workspace.Resolve(r.Top) != filepath.Clean(real) {
		r.Top = filepath.Clean(real)
	}
	return r, nil
}

// Run returns what git prints. Its error carries git's own words.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.run(ctx, proc.Cmd{}, args...)
}

func (r Repo) run(ctx context.Context, cmd proc.Cmd, args ...string) (string, error) {
	// A file monitor is a command that the repository's own settings could name.
	cmd.Argv = append([]string{"git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "color.ui=never"}, args...)
	cmd.Dir, cmd.Tidy = r.Dir, true // a git that is killed outright leaves its locks behind
	out, err := r.runner.Output(ctx, cmd)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		// Conflicts and refusals to commit are explained on stdout.
		exit.Stderr = strings.TrimSpace(proc.Shorten(out, 4<<10) + exit.Stderr)
	}
	return out, err
}

func (r Repo) feed(ctx context.Context, input io.Reader, args ...string) (string, error) {
	return r.run(ctx, proc.Cmd{Stdin: input}, args...)
}

func (r Repo) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Run(ctx, args...)
	return strings.TrimSpace(out), err
}

// optional is line for a question that git answers "there is none" with exit status 1.
func (r Repo) optional(ctx context.Context, args ...string) (string, error) {
	out, err := r.line(ctx, args...)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == 1 {
		return "", nil
	}
	return out, err
}

// Branch returns the current branch, which may have no commits yet. It is empty on a detached head.
func (r Repo) Branch(ctx context.Context) (string, error) {
	ref, err := r.optional(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// Head returns the current commit. It is empty before the first one.
func (r Repo) Head(ctx context.Context) (string, error) {
	return r.optional(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
}

// Where describes the head for a user: "main", or "detached at 1a2b3c4".
func (r Repo) Where(ctx context.Context) (string, error) {
	if branch, err := r.Branch(ctx); branch != "" || err != nil {
		return branch, err
	}
	head, err := r.line(ctx, "rev-parse", "--short", "HEAD")
	return "detached at " + head, err
}

// Resolve returns the commit that a user's ref names. No ref is ever taken for an option.
func (r Repo) Resolve(ctx context.Context, ref string) (string, error) {
	commit, err := r.optional(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", ref+"^{commit}")
	if commit == "" && err == nil {
		err = fmt.Errorf("git knows no commit, branch or tag called %q", ref)
	}
	return commit, err
}

// Log returns the last commits of a revision or range, a line each. Before the first commit there are none.
func (r Repo) Log(ctx context.Context, revisions string, n int) (string, error) {
	if head, err := r.Head(ctx); head == "" {
		return "", err
	}
	return r.Run(ctx, "log", "--oneline", "--no-decorate", "--no-show-signature", fmt.Sprint("-", n), "--end-of-options", revisions, "--")
}

// path returns the absolute form of a name that git printed from the top.
func (r Repo) path(name string) string { return filepath.Join(r.Top, filepath.FromSlash(name)) }

func (r Repo) name(path string) string {
	if name, err := filepath.Rel(r.Dir, path); err == nil {
		return filepath.ToSlash(name)
	}
	return path
}

// literally ends an argument list with paths in which git sees no pattern.
func literally(args, paths []string) []string {
	args = append(args, "--")
	for _, path := range paths {
		args = append(args, ":(literal)"+path)
	}
	return args
}
