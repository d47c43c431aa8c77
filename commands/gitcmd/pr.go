package gitcmd

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"stoker/agent/app"
	"stoker/agent/git"
	"stoker/agent/proc"
	"stoker/commands"
)

//go:embed pr.md
var pullRequestPrompt string

func pullRequestCommand() commands.Command {
	return commands.Command{
		Name: "pr", Summary: "List, show, comment on, check out or create pull requests", Run: inRepo(pullRequest),
		Help: "It needs GitHub's `gh`, signed in. Bare, it lists the last 10 open ones.",
		Params: []commands.Param{
			{Name: "number", Optional: true},
			{Name: "action", Optional: true, Values: []string{"diff", "comment", "checkout"}},
			{Name: "text", Optional: true, Rest: true},
		},
		Subs: []commands.Command{{
			Name: "create", Summary: "Describe this branch, push it and open a pull request, once you agree", Run: inRepo(createPullRequest),
			Flags: []commands.Flag{{Name: "draft", Help: "open it as a draft"}, {Name: "base", Value: "BRANCH", Help: "the branch to merge into"}},
		}},
	}
}

func (c call) gh(ctx context.Context, args ...string) (string, error) {
	out, err := c.Workspace.Procs.Output(ctx, proc.Cmd{Argv: append([]string{"gh", "pr"}, args...), Dir: c.repo.Dir, Env: []string{"GH_NO_UPDATE_NOTIFIER=1"}})
	if errors.Is(err, exec.ErrNotFound) {
		err = errors.New("gh is not installed, or not on PATH; get it from https://cli.github.com, then run `gh auth login`")
	}
	return out, err
}

func pullRequest(ctx context.Context, c call) error {
	number, action := strings.TrimPrefix(c.Arg("number"), "#"), cmp.Or(c.Arg("action"), "view")
	args, nothing := []string{action, number}, "Done."
	switch _, err := strconv.ParseUint(number, 10, 32); {
	case !c.Has("number"):
		args, nothing = []string{"list", "--limit", "10"}, "There are no open pull requests."
	case err != nil || c.Has("text") != (action == "comment"):
		return app.Misuse("usage: /pr, /pr NUMBER [diff|comment TEXT|checkout], or /pr create [--draft]")
	case action == "comment":
		args = append(args, "--body", c.Arg("text"))
	case action == "checkout":
		if c.Busy() {
			return app.ErrBusy
		}
		if err := c.Workspace.RequireSaved(ctx, c.Front); err != nil {
			return err
		}
		nothing = "Checked out pull request " + number + "."
	}
	out, err := c.gh(ctx, args...)
	if err == nil && strings.HasPrefix(out, "diff --git") {
		c.showDiff(ctx, c.repo.Parse(out), false)
		return nil
	}
	return c.relay(out, err, nothing)
}

func createPullRequest(ctx context.Context, c call) error {
	branch, err := c.repo.Branch(ctx)
	if branch == "" {
		return cmp.Or(err, errors.New("the head is detached; make a branch with `git switch -c NAME` first"))
	}
	remote := c.pushRemote(ctx, branch)
	base, err := c.base(ctx, remote)
	if err != nil {
		return err
	}
	commits, err := c.repo.Log(ctx, base+"..HEAD", 100)
	if commits == "" {
		return cmp.Or(err, fmt.Errorf("%s has no commits that %s lacks; commit on a branch of its own first", branch, base))
	}
	files, err := c.repo.Diff(ctx, git.Scope{From: base, To: "HEAD", Fork: true})
	if err != nil {
		return err
	}
	text, err := c.draft(ctx, pullRequestPrompt, "Commits:\n"+commits+"\n", files)
	if err != nil {
		return err
	}
	if text == "" {
		_, subject, _ := strings.Cut(commits, " ")
		subject, _, _ = strings.Cut(subject, "\n")
		text = subject + "\n\n" + commits
	}
	pushed, _ := c.repo.Resolve(ctx, "refs/remotes/"+remote+"/"+branch) // empty if it never was
	head, _ := c.repo.Head(ctx)                                         // the log has shown that there is one
	question, push := "Open this pull request?", remote != "" && pushed != head
	if base == remote+"/"+branch {
		return fmt.Errorf("%s is the branch that pull requests go into; move your commits to a branch of their own first", branch)
	} else if push {
		question = fmt.Sprintf("Push %s to %s, and open this pull request?", branch, remote)
	}
	if text, err = c.approve(ctx, question, text); err != nil {
		return err
	}
	if push {
		if _, err := c.repo.Run(ctx, "push", "--set-upstream", "--", remote, "HEAD"); err != nil {
			return fmt.Errorf("no pull request was opened, as the push failed: %w", err)
		}
	}
	title, body, _ := strings.Cut(text, "\n")
	args := []string{"create", "--title", strings.TrimSpace(strings.TrimPrefix(title, "# ")), "--body", strings.TrimSpace(body)}
	if c.Has("base") {
		args = append(args, "--base", c.Arg("base"))
	}
	if c.Has("draft") {
		args = append(args, "--draft")
	}
	out, err := c.gh(ctx, args...)
	return c.relay(out, err, "Done.")
}

// pushRemote returns where git would push a branch, or "" if there is no remote.
func (c call) pushRemote(ctx context.Context, branch string) string {
	for _, args := range [][]string{
		{"for-each-ref", "--format=%(push:remotename)", "refs/heads/" + branch},
		{"remote"},
	} {
		out, _ := c.repo.Run(ctx, args...) // no answer means no remote
		if names := strings.Fields(out); strings.Contains("\n"+out, "\norigin\n") {
			return "origin"
		} else if len(names) > 0 && names[0] != "." {
			return names[0]
		}
	}
	return ""
}

// base returns the ref that a pull request is compared with.
func (c call) base(ctx context.Context, remote string) (string, error) {
	candidates := []string{remote + "/" + c.Arg("base"), c.Arg("base")}
	if !c.Has("base") {
		named, _ := c.repo.Run(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/"+remote+"/HEAD") // only a clone has it
		candidates = []string{strings.TrimSpace(named), remote + "/main", remote + "/master", "main", "master"}
	}
	for _, ref := range candidates {
		if _, err := c.repo.Resolve(ctx, ref); err == nil {
			return ref, nil
		}
	}
	return "", errors.New("the branch to merge into was not found; name it with --base")
}
