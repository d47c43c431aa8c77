// Package kit has what tests of the whole program share.
package kit

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Need returns the path of a program. Without it the test is skipped or, in CI, fails.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// Missing skips the test for lack of something or, in CI, fails it.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing, and CI has to install it", what)
	}
	t.Skipf("%s is missing", what)
}

// Module returns the folder of the checkout.
func Module() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..", "..")
}

var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("STOKER_TEST_BINARY"); path != "" {
		return path, nil
	}
	// One place per checkout, so that the packages' tests link it once between them.
	sum := sha256.Sum256([]byte(Module()))
	folder := filepath.Join(os.TempDir(), fmt.Sprintf("stoker-test-%d-%x", os.Getuid(), sum[:4]))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(folder + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", folder, "./cmd/stoker")
	cmd.Dir = Module()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(folder, "stoker"))
})

// Binary returns the path of stoker built from this checkout, or the one that STOKER_TEST_BINARY names.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var toolchainHomes = sync.OnceValue(func() []string {
	home, _ := os.UserHomeDir()
	homes := []string{"CARGO_HOME=" + filepath.Join(home, ".cargo"), "RUSTUP_HOME=" + filepath.Join(home, ".rustup")}
	names := []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOENV"}
	if out, err := exec.Command("go", append([]string{"env"}, names...)...).Output(); err == nil {
		for i, value := range strings.Split(strings.TrimSpace(string(out)), "\n") {
			homes = append(homes, names[i]+"="+value)
		}
	}
	return homes
})

// Env returns the environment for a stoker under test: a new home, no keys or settings of the
// person who runs the tests, and the model at modelURL. Toolchains keep their caches.
func Env(t testing.TB, modelURL string) []string {
	home := t.TempDir()
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc([]string{"STOKER_", "XDG_", "GIT_", "_KEY", "_TOKEN", "_BASE_URL", "OLLAMA_"}, func(part string) bool { return strings.Contains(name, part) })
	})
	return slices.Concat(toolchainHomes(), inherited, []string{
		"HOME=" + home, "XDG_CONFIG_HOME=" + filepath.Join(home, "config"), "XDG_STATE_HOME=" + filepath.Join(home, "state"),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
		"STOKER_PROVIDER=custom", "STOKER_MODEL=scripted", "STOKER_BASE_URL=" + modelURL,
		// Local servers are looked for at the test's own, never at their usual ports.
		"OLLAMA_HOST=" + modelURL + "/none", "LLAMACPP_BASE_URL=" + modelURL + "/none", "LMSTUDIO_BASE_URL=" + modelURL + "/none",
	})
}

// Lookup returns a variable's last value in an environment.
func Lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Await fails the test unless the condition comes to hold within a minute.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Write makes a file and its folders.
func Write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// Read returns a file's text.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
