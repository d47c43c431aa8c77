// Package gittest makes real repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// T is what the helpers need of a test.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Init makes a repository without commits on the branch main, under an empty home.
func Init(t *testing.T) string {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	dir := t.TempDir()
	InitIn(t, dir)
	return dir
}

// InitIn turns a folder into a repository that has an author.
func InitIn(t T, dir string) {
	t.Helper()
	Run(t, dir, "init", "--initial-branch=main")
	Run(t, dir, "config", "user.name", "test")
	Run(t, dir, "config", "user.email", "test@example.com")
}

// Run runs git, and fails the test if git does.
func Run(t T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "core.quotePath=false"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return string(out)
}

// Write writes files, and the folders that they need. One that starts with #! can be run.
func Write(t T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		file, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if len(text) > 2 && text[:2] == "#!" {
			mode = 0o755
		}
		err := os.MkdirAll(filepath.Dir(file), 0o755)
		if err == nil {
			err = os.WriteFile(file, []byte(text), mode)
		}
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
}

// Commit writes files and commits everything.
func Commit(t T, dir, message string, files map[string]string) {
	t.Helper()
	Write(t, dir, files)
	Run(t, dir, "add", ".")
	Run(t, dir, "commit", "--message", message)
}
