package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stoker/agent/git/gittest"
	"stoker/agent/proc"
)

type files = map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, dir string) Repo { return must(Open(t.Context(), new(proc.Runner), dir)) }

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func stat(t *testing.T, r Repo, s Scope) string {
	var parts []string
	for _, f := range must(r.Diff(t.Context(), s)) {
		parts = append(parts, fmt.Sprintf("%s +%d -%d", f.Name, f.Added, f.Removed))
	}
	return strings.Join(parts, ", ")
}

func TestOutsideARepository(t *testing.T) {
	if _, err := Open(t.Context(), new(proc.Runner), t.TempDir()); !errors.Is(err, ErrNoRepository) {
		t.Fatal(err)
	}
}

func TestBeforeTheFirstCommit(t *testing.T) {
	dir := gittest.Init(t)
	gittest.Write(t, dir, files{"a": "1\n", "b": "1\n2\n"})
	gittest.Run(t, dir, "add", "a")
	r := open(t, dir)
	equal(t, must(r.Where(t.Context()))+must(r.Head(t.Context()))+must(r.Log(t.Context(), "HEAD", 5)), "main")
	equal(t, stat(t, r, Scope{Staged: true}), "a +1 -0")
	equal(t, stat(t, r, Scope{From: "HEAD", Untracked: true}), "a +1 -0, b +2 -0")
	hash := must(r.CommitFiles(t.Context(), "first", []string{filepath.Join(dir, "b")}))
	equal(t, must(r.Log(t.Context(), "HEAD", 5)), hash+" first\n")
	equal(t, gittest.Run(t, dir, "status", "--short"), "A  a\n")
}

func TestOddNamesAndBothSides(t *testing.T) {
	dir := gittest.Init(t)
	long := strings.Repeat("same\n", 20)
	gittest.Commit(t, dir, "first", files{"sub/日本 語": "old\n", "q\"\tb/x": "-- a\n", "was": long, "gone": "x\n", "bin": "\x00a"})
	gittest.Write(t, dir, files{"sub/日本 語": "new\ndiff --git a/x b/x\n", "q\"\tb/x": "++ b\n", "bin": "\x00b"})
	gittest.Run(t, dir, "mv", "was", "is é")
	gittest.Run(t, dir, "rm", "gone")
	for _, setting := range []string{"diff.noprefix", "diff.relative", "diff.external"} {
		gittest.Run(t, dir, "config", setting, "true")
	}
	r := open(t, filepath.Join(dir, "sub"))
	equal(t, stat(t, r, Scope{From: "HEAD"}), "../bin +0 -0, ../gone +0 -1, ../is é +0 -0, ../q\"\tb/x +1 -1, 日本 語 +2 -1")
	all := must(r.Diff(t.Context(), Scope{From: "HEAD"}))
	equal(t, all[2].From, filepath.Join(dir, "was"))
	shown := r.Show(t.Context(), all, true)
	equal(t, shown[4].Change.Before+shown[4].Change.After(), "old\nnew\ndiff --git a/x b/x\n")
	if !shown[1].Change.Delete || shown[0].Change != nil {
		t.Errorf("sides: %+v", shown)
	}
	equal(t, fmt.Sprint(must(r.Status(t.Context()))[2]), fmt.Sprint(Entry{filepath.Join(dir, "is é"), "../is é", all[2].From, "R "}))
}

func TestWorktreeAndDetachedHead(t *testing.T) {
	dir, second := gittest.Init(t), filepath.Join(t.TempDir(), "second")
	gittest.Commit(t, dir, "first", files{"a": "1\n"})
	gittest.Run(t, dir, "worktree", "add", "--detach", second)
	gittest.Commit(t, dir, "on main", files{"b": "1\n"})
	gittest.Commit(t, second, "detached", files{"c": "1\n"})
	r := open(t, second)
	equal(t, must(r.Where(t.Context())), "detached at "+must(r.Head(t.Context()))[:7])
	equal(t, stat(t, r, Scope{From: "main", To: "HEAD", Fork: true}), "c +1 -0")
	if _, err := r.Diff(t.Context(), Scope{From: "--output=x"}); err == nil || !strings.Contains(err.Error(), "knows no commit") {
		t.Errorf("an option as a ref: %v", err)
	}
}

func TestCommitFilesTakesOnlyThose(t *testing.T) {
	dir := gittest.Init(t)
	gittest.Commit(t, dir, "first", files{"a": "1", "*": "1", "staged": "1", "gone": "1", ".gitignore": "*.log"})
	gittest.Write(t, dir, files{"a": "2", "*": "2", "staged": "2", "new": "2", "x.log": "", ".git/hooks/pre-commit": "#!/bin/sh\necho not today; exit 1"})
	gittest.Run(t, dir, "add", "staged")
	must(0, os.Remove(filepath.Join(dir, "gone")))
	r, named, before := open(t, dir), []string{"*", "new", "gone", "x.log"}, gittest.Run(t, dir, "status", "--short")
	if _, err := r.CommitFiles(t.Context(), "second", named); err == nil || !strings.Contains(err.Error(), "not today") {
		t.Fatalf("the hook was not heard: %v", err)
	}
	equal(t, gittest.Run(t, dir, "status", "--short"), before)
	must(0, os.Remove(filepath.Join(dir, ".git/hooks/pre-commit")))
	must(r.CommitFiles(t.Context(), "second", named))
	equal(t, gittest.Run(t, dir, "status", "--short"), " M a\nM  staged\n")

	must(0, r.Stash(t.Context(), "mine", true))
	if err := r.Stash(t.Context(), "", true); !errors.Is(err, ErrNoChanges) {
		t.Errorf("a second stash: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("diff --git \"a/\\t\" \"b/\\t\"\nindex 0..1\n@@ -1 +1 @@\n-a\n+b\n* Unmerged path c\ndiff --cc d\n")
	f.Fuzz(func(t *testing.T, patch string) { equal(t, Patch(Repo{}.Parse(patch)), patch) })
}
