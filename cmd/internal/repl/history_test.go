package repl

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestHistoryStoresNoSecret(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "history.jsonl")
	h := history{path: path, secrets: func() []string { return []string{"an-odd-looking-value", ""} }}
	kept := []string{"fix the token parser", "two\nlines 世界", "why is token = next() slow?", "!echo $API_KEY", "task-management-system-rewrite"}
	secret := []string{
		" starts with a space", "use an-odd-looking-value here", "try sk-" + strings.Repeat("a", 20), "!DB_PASSWORD=hunter22 make",
		"!psql postgres://me:pw@localhost/db", `set "api_key": "abcdef123"`, "!curl -H 'Authorization: Bearer abcdefghijklmnopq'",
	}
	for _, text := range slices.Concat(kept, secret) {
		if err := h.add(text); err != nil {
			t.Fatal(err)
		}
	}
	if got := h.all(); len(got) != len(kept)+len(secret) {
		t.Errorf("this REPL recalls only %q", got)
	}
	if got := (&history{path: path}).all(); !slices.Equal(got, kept) {
		t.Errorf("the next REPL recalls %q", got)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestHistoryIsBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.jsonl")
	h := history{path: path, secrets: func() []string { return nil }}
	for i := range 40 {
		if err := h.add(fmt.Sprint(i, strings.Repeat(".", 30_000))); err != nil {
			t.Fatal(err)
		}
	}
	got := (&history{path: path}).all()
	if len(got) < 17 || len(got) > 34 || !strings.HasPrefix(got[len(got)-1], "39.") {
		t.Errorf("%d entries are left", len(got))
	}
}
