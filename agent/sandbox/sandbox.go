// Package sandbox confines a child with the system's own sandbox: bubblewrap on Linux, Seatbelt on macOS.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"stoker/agent/proc"
	"stoker/agent/workspace"
)

// A Box says what a child may do. It may read all else, and has no network. Paths exist, and hold no links.
type Box struct {
	Writable []string
	ReadOnly []string // though they lie in Writable
	Hidden   []string // files and folders
	Needed   []string // readable even where they lie in a folder that the child gets its own of, such as /tmp
}

// A Sandbox starts with no work done, and is safe for use by several goroutines.
type Sandbox struct {
	mu      sync.Mutex
	program string
	temp    string // the children's own temporary folder, which lasts from one to the next
}

// Ready returns why no child can be confined, if none can. A program under one of the roots is not taken.
func (s *Sandbox) Ready(ctx context.Context, runner *proc.Runner, roots []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.program != "" {
		return os.MkdirAll(s.temp, 0o700) // a cleaner of old files may have taken it
	}
	program, err := find(roots)
	if err != nil {
		return err
	}
	if s.temp == "" {
		if s.temp, err = os.MkdirTemp("", "stoker-sandbox-"); err != nil {
			return err
		}
		s.temp = workspace.Resolve(s.temp)
	}
	trial := proc.Cmd{Argv: []string{"/bin/sh", "-c", ":"}, Dir: "/", Timeout: 20 * time.Second}
	if _, err := runner.Output(ctx, wrap(program, s.temp, Box{}, trial)); err != nil {
		return fmt.Errorf("the sandbox does not start (%w); on Linux it needs unprivileged user namespaces, which containers often forbid", err)
	}
	s.program = program
	return nil
}

func find(roots []string) (string, error) {
	switch runtime.GOOS {
	case "darwin":
		return "/usr/bin/sandbox-exec", nil
	case "linux":
		program, err := exec.LookPath("bwrap")
		if err != nil {
			return "", errors.New("bwrap is not on PATH; install bubblewrap")
		}
		if within(roots, workspace.Resolve(program)) && !slices.Contains(roots, "/") {
			return "", fmt.Errorf("%s lies in the project, where a command could replace it; install bubblewrap elsewhere", program)
		}
		return program, nil
	}
	return "", fmt.Errorf("stoker has no sandbox for %s", runtime.GOOS)
}

// Program returns what confines children, once Ready has passed.
func (s *Sandbox) Program() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.program
}

// Confine returns a command that runs c in a box. Before Ready has passed, that command cannot start.
func (s *Sandbox) Confine(box Box, c proc.Cmd) proc.Cmd {
	s.mu.Lock()
	defer s.mu.Unlock()
	return wrap(s.program, s.temp, box, c)
}

func wrap(program, temp string, box Box, c proc.Cmd) proc.Cmd {
	args, inner := bubblewrap, "/tmp"
	if runtime.GOOS == "darwin" {
		args, inner = seatbelt, temp
	}
	c.Argv = slices.Concat([]string{program}, args(box, temp, workspace.Resolve(c.Dir)), []string{"--"}, c.Argv)
	c.Env = append(slices.Clip(c.Env), "TMPDIR="+inner, "GOTMPDIR="+inner)
	return c
}

// Close removes the children's temporary folder.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.temp != "" {
		_ = os.RemoveAll(s.temp) // what stays is the system's to clean
	}
}

func within(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, inside := workspace.Within(folder, path)
		return inside
	})
}

// Caches returns the folders in which build tools keep what they can make again. Not all exist.
func Caches(getenv func(string) string) []string {
	home := getenv("HOME")
	under := func(variable string, fallback ...string) string {
		if value := getenv(variable); filepath.IsAbs(value) {
			return value
		}
		return filepath.Join(fallback...)
	}
	cache := under("XDG_CACHE_HOME", home, ".cache")
	if runtime.GOOS == "darwin" {
		cache = filepath.Join(home, "Library", "Caches")
	}
	goCache, cargo := under("GOCACHE", cache, "go-build"), under("CARGO_HOME", home, ".cargo")
	if _, err := os.Stat(goCache); err != nil && filepath.IsAbs(goCache) {
		if _, err := exec.LookPath("go"); err == nil {
			_ = os.MkdirAll(goCache, 0o755) // go does not run without it, and cannot make it from within
		}
	}
	folders := []string{
		goCache, filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"), under("CARGO_TARGET_DIR"), under("npm_config_cache", home, ".npm"),
		filepath.Join(under("GRADLE_USER_HOME", home, ".gradle"), "caches"), filepath.Join(home, ".m2", "repository"), under("CCACHE_DIR", cache, "ccache"),
	}
	for _, name := range []string{"pip", "uv", "yarn", "sccache", "golangci-lint", "staticcheck", "deno", "zig"} {
		folders = append(folders, filepath.Join(cache, name))
	}
	return folders
}

// Blocked reports whether a command's output reads as if the sandbox had stood in its way.
// Of a command that passed, as one piped into tail does, only the plainest signs count.
func Blocked(output string, failed bool) bool {
	signs := []string{
		"read-only file system", "network is unreachable", "enetunreach", "could not resolve host", "couldn't resolve host",
		"failure in name resolution", "eai_again", ":53: connect", ":53: read", "unsupported file type",
	}
	if failed {
		signs = append(signs, "permission denied", "operation not permitted", "device or resource busy", "no new privileges",
			"connection refused", "econnrefused", "couldn't connect", "could not connect", "failed to connect", "cannot connect", "error connecting",
			"name or service not known", "no such host", "unable to resolve host", "bwrap: ", "sandbox-exec: ")
	}
	output = strings.ToLower(output)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}
