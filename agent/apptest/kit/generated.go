package kit

import (
	"bytes"
	"os"
	"testing"
)

// KeepFresh fails unless a generated file holds want. With update, it writes the file instead.
func KeepFresh(t testing.TB, update bool, path string, want []byte) {
	t.Helper()
	if update {
		Write(t, path, string(want))
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is stale; run: go generate ./commands/all ./editors/vscode", path)
	}
}
