package search

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"stoker/agent/git/gittest"
)

var write, git = gittest.Write, gittest.Run

func names(t rapid.TB, tree Tree) []string {
	t.Helper()
	files, err := tree.Files(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range files {
		files[i] = tree.Name(file)
	}
	return files
}

func agreeWithGit(t rapid.TB, dir string) {
	t.Helper()
	want := strings.FieldsFunc(git(t, dir, "ls-files", "-zco", "--exclude-standard"), func(r rune) bool { return r == 0 })
	slices.Sort(want)
	if got := names(t, Tree{Root: dir}); !slices.Equal(got, want) {
		t.Fatalf("listed %q\ngit lists %q", got, want)
	}
}

func TestEverySourceOfRules(t *testing.T) {
	root := gittest.Init(t)
	home := os.Getenv("HOME")
	write(t, home, map[string]string{".config/git/ignore": "*.default\n", "mine": "*.mine\n"})
	write(t, root, map[string]string{
		".gitignore": "\xef\xbb\xbf*.log\r\nbuild/\r\n", ".git/info/exclude": "*.local\n", "sub/.gitignore": "!keep.log\n/only\n",
		"a.log": "", "tracked.log": "", "build/tracked": "", "build/out": "", "sub/keep.log": "", "sub/only": "", "sub/deep/only": "",
		"a.local": "", "a.default": "", "a.mine": "", "sub/b.log": "", "日本 語.txt": "", "B.LOG": "",
	})
	git(t, root, "add", "-f", "tracked.log", "build/tracked", ".gitignore")
	git(t, root, "commit", "-m", "first")
	agreeWithGit(t, root)
	agreeWithGit(t, filepath.Join(root, "sub"))

	git(t, root, "config", "--global", "core.excludesFile", "~/mine")
	git(t, root, "config", "core.ignoreCase", "true")
	agreeWithGit(t, root)

	worktree := filepath.Join(t.TempDir(), "second")
	git(t, root, "worktree", "add", worktree)
	write(t, worktree, map[string]string{"b.local": "", "b.txt": ""})
	agreeWithGit(t, worktree)
}

func TestRandomRulesAgreeWithGit(t *testing.T) {
	root := gittest.Init(t)
	for _, folder := range []string{"", "a/", "a/b/", "a/b/a/", "b/", "b/ab/"} {
		for _, name := range []string{"c", "a.c", "abc", "c1", "é", "c ", "#c", "!c", "[c]", "{c}"} {
			write(t, root, map[string]string{folder + name: ""})
		}
	}
	atom := rapid.SampledFrom([]string{"a", "b", "c", "c", "*", "?", ".c", "[ab]", "[!a]", "[a-c]", "[[:digit:]]", `\ `, " ", `\#`, `\!`, `\[`, "[", "]", "{c}", "é"})
	join := func(sep string) func([]string) string {
		return func(parts []string) string { return strings.Join(parts, sep) }
	}
	name := rapid.Map(rapid.SliceOfN(atom, 1, 2), join(""))
	line := rapid.Custom(func(t *rapid.T) string {
		segments := rapid.SliceOfN(rapid.OneOf(name, rapid.SampledFrom([]string{"**", "*", "a", "b"})), 1, 3).Draw(t, "segments")
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/", "#"}).Draw(t, "start") + join("/")(segments) + rapid.SampledFrom([]string{"", "", "/"}).Draw(t, "end")
	})
	file := rapid.Map(rapid.SliceOfN(line, 0, 5), join("\n"))
	rapid.Check(t, func(t *rapid.T) {
		write(t, root, map[string]string{".gitignore": file.Draw(t, "top"), "a/.gitignore": file.Draw(t, "nested")})
		agreeWithGit(t, root)
	})
}

func TestOutsideGit(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{".gitignore": "*.o", "a.c": "", "a.o": "", "node_modules/x/index.js": "", "src/target/T.java": ""})
	tree := Tree{Root: root, Unsaved: map[string]string{filepath.Join(root, "new.c"): "", filepath.Join(root, "a.c"): "", "untitled:1": ""}}
	if got, want := names(t, tree), []string{".gitignore", "a.c", "new.c", "src/target/T.java"}; !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}
