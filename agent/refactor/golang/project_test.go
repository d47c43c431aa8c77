package golang

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"stoker/agent/change"
	"stoker/agent/proc"
	"stoker/agent/refactor"
	"stoker/agent/search"
)

func sourceOf(root string) refactor.Source {
	return refactor.Source{
		Root: root,
		Read: func(path string) (string, error) {
			data, err := os.ReadFile(path)
			return string(data), err
		},
		Files: func(ctx context.Context) ([]string, error) { return search.Tree{Root: root}.Files(ctx) },
		Procs: &proc.Runner{},
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write makes a change on the disk, and returns what takes it back.
func write(t testing.TB, set change.Set) (undo func()) {
	for _, f := range set.Files {
		must(t, os.MkdirAll(filepath.Dir(f.Path), 0o755))
		must(t, os.WriteFile(f.Path, []byte(f.After()), 0o644))
	}
	return func() {
		for _, f := range set.Files {
			if f.Create {
				must(t, os.Remove(f.Path))
			} else {
				must(t, os.WriteFile(f.Path, []byte(f.Before), 0o644))
			}
		}
	}
}

func goCommand(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}
