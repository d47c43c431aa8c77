package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"stoker/agent/change"
	"stoker/agent/config"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

// What needs an editor is tested in package lsp, through a fake one.

func project(t *testing.T, files map[string]string) *Workspace {
	root, home := t.TempDir(), t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	cfg, err := config.Load(config.Inputs{Root: root, Getenv: func(name string) string { return map[string]string{"HOME": home}[name] }})
	must(t, err)
	return New(cfg, &proc.Runner{}, nil, []string{root})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func apply(w *Workspace, files ...change.File) error {
	_, err := w.Apply(context.Background(), ui.Listener(nil), change.Set{Files: files})
	return err
}

func wantOnDisk(t *testing.T, w *Workspace, name, want string) {
	t.Helper()
	if got := stateOnDisk(w.Abs(name)).text; got != want {
		t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestAWriteKeepsModeAndLinks(t *testing.T) {
	w := project(t, map[string]string{"script": "old\n", "twin": "a longer old text\n"})
	must(t, errors.Join(os.Chmod(w.Abs("script"), 0o755), os.Symlink("script", w.Abs("link")), os.Link(w.Abs("twin"), w.Abs("other"))))
	must(t, apply(w, change.Replace(w.Abs("link"), "old\n", "new\n"), change.Replace(w.Abs("twin"), "a longer old text\n", "new\n")))
	wantOnDisk(t, w, "script", "new\n")
	wantOnDisk(t, w, "other", "new\n")
	if info, _ := os.Stat(w.Abs("script")); info.Mode() != 0o755 {
		t.Errorf("the mode is %v", info.Mode())
	}
	if names, _ := w.List(w.Root()); len(names) != 4 {
		t.Errorf("the folder holds %q", names)
	}
	if target, _ := os.Readlink(w.Abs("link")); target != "script" {
		t.Error("the link was replaced")
	}
}

func TestAChangeIsMadeWholeOrNotAtAll(t *testing.T) {
	for name, second := range map[string]func(w *Workspace) change.File{
		"conflict":         func(w *Workspace) change.File { return change.Replace(w.Abs("b"), "earlier\n", "new\n") },
		"file is gone":     func(w *Workspace) change.File { return change.Replace(w.Abs("gone"), "b\n", "new\n") },
		"file has come":    func(w *Workspace) change.File { return change.Creation(w.Abs("b"), "new\n") },
		"parent is a file": func(w *Workspace) change.File { return change.Creation(w.Abs("b/c"), "new\n") },
		"same file twice":  func(w *Workspace) change.File { return change.Replace(w.Abs("a"), "a\n", "other\n") },
	} {
		t.Run(name, func(t *testing.T) {
			w := project(t, map[string]string{"a": "a\n", "b": "b\n"})
			if apply(w, change.Replace(w.Abs("a"), "a\n", "new\n"), second(w)) == nil {
				t.Error("it was accepted")
			}
			wantOnDisk(t, w, "a", "a\n")
			wantOnDisk(t, w, "b", "b\n")
		})
	}
}

func TestAnEditKeepsEveryOtherByte(t *testing.T) {
	// The change was computed from a buffer, which has since been closed.
	w := project(t, map[string]string{"a": change.BOM + "one\r\ntwo\nthree\r\nfour\r\n"})
	must(t, apply(w, change.Replace(w.Abs("a"), "one\ntwo\nthree\nfour\n", "one\ntwo\nthree\n4\n5\n")))
	wantOnDisk(t, w, "a", change.BOM+"one\r\ntwo\nthree\r\n4\r\n5\r\n")
}

func TestRecoverRestoresAHalfWrittenFileButNotALaterEdit(t *testing.T) {
	for left, want := range map[string]string{"NEW text": "old text", "NEW TEXT!": "NEW TEXT!", "the user's": "the user's"} {
		w := project(t, map[string]string{"a": left, ".stoker-x.tmp": "staged"})
		entry, _ := json.Marshal(journalEntry{1, []pending{
			{Target: w.Abs("a"), InPlace: true, Before: []byte("old text"), After: []byte("NEW TEXT!")}, {Temp: w.Abs(".stoker-x.tmp")},
		}})
		must(t, errors.Join(os.MkdirAll(w.journalFolder(), 0o700), os.WriteFile(filepath.Join(w.journalFolder(), "x.json"), entry, 0o600), w.Recover()))
		wantOnDisk(t, w, "a", want)
		wantOnDisk(t, w, ".stoker-x.tmp", "")
	}
}

func TestSameTextSeesThroughWhatEditorsDo(t *testing.T) {
	for raw, text := range map[string]string{
		change.BOM + "a\r\nb": "a\nb\n", "caf\xe9\n": "café\n", "bad \xff\n": "bad \uFFFD\n", "\xff\xfeh\x00\xe9\x00": "hé", "\xfe\xff\x00h\x00\xe9": "hé",
	} {
		if !sameText(raw, text) || sameText(raw, "x"+text) {
			t.Errorf("%q against %q", raw, text)
		}
	}
}

// Code repeats its lines, so a diff cannot always tell where an edit went.
func TestHoldsTellsAnEditFromTypingElsewhere(t *testing.T) {
	lines := func(t *rapid.T, most int) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"}\n", "\n", "return nil\n", "x++\n"}), 0, most).Draw(t, "lines"), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		head, tail := "package p\n\nfunc f() {\n"+lines(t, 4), lines(t, 4)+"// end\n"
		f := change.Replace("f", head+lines(t, 2)+tail, head+lines(t, 2)+tail)
		typed := func(text string) string { return strings.Replace(text, "package p", "package typed", 1) }
		if len(f.Edits) > 0 && (holds(typed(f.Before), f) || !holds(typed(f.After()), f)) {
			t.Fatalf("wrong about %q to %q", f.Before, f.After())
		}
	})
}
