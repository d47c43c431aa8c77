//go:build linux

// Race runs stoker in turns with Codex, Crush, pi, gopls and ripgrep, and prints the ratios.
//
//	go run ./cmd/race
//
// It needs npm, micromamba and bubblewrap, and keeps the peers in the user's cache folder.
// The agents run against a scripted model, in a network namespace that has only loopback.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func main() {
	rounds := flag.Int("rounds", 7, "runs of each measure")
	agentsOnly := flag.Bool("agents", false, "leave out gopls and ripgrep")
	inside := flag.Bool("inside", false, "the network namespace has been entered")
	flag.Parse()
	cache, err := os.UserCacheDir()
	if folder := filepath.Join(cache, "stoker-race"); err == nil && *inside {
		err = raceAgents(folder, *rounds)
	} else if err == nil {
		err = raceAll(folder, *rounds, *agentsOnly)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "race:", err)
		os.Exit(1)
	}
}

func run(env []string, argv ...string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", argv[0], err)
	}
	return nil
}

func install(folder string) error {
	for name, argv := range map[string][]string{
		"codex": {"npm", "install", "--silent", "--prefix", filepath.Join(folder, "codex"), "@openai/codex"},
		"pi":    {"npm", "install", "--silent", "--prefix", filepath.Join(folder, "pi"), "@mariozechner/pi-coding-agent"},
		"conda": {"micromamba", "create", "-y", "-q", "-p", filepath.Join(folder, "conda"), "-c", "conda-forge", "crush", "ripgrep"},
		"gopls": {"go", "install", "golang.org/x/tools/gopls@v0.23.0"},
	} {
		if _, err := os.Stat(filepath.Join(folder, name)); err != nil {
			if err := run([]string{"GOBIN=" + filepath.Join(folder, name)}, argv...); err != nil {
				return err
			}
		}
	}
	// A binary that is fresh from the linker takes more memory than an installed copy.
	built := filepath.Join(folder, "built")
	return errors.Join(run(nil, "go", "build", "-ldflags=-s -w", "-o", built, "stoker/cmd/stoker"), run(nil, "install", built, filepath.Join(folder, "stoker")))
}

func raceAll(folder string, rounds int, agentsOnly bool) error {
	self, err := os.Executable()
	if err = errors.Join(err, install(folder)); err != nil {
		return err
	}
	if err := run(nil, "bwrap", "--unshare-net", "--dev-bind", "/", "/", self, "-inside", fmt.Sprint("-rounds=", rounds)); err != nil || agentsOnly {
		return err
	}
	env := []string{
		"STOKER_TEST_BINARY=" + filepath.Join(folder, "stoker"),
		"PATH=" + filepath.Join(folder, "gopls") + ":" + filepath.Join(folder, "conda", "bin") + ":" + os.Getenv("PATH"),
	}
	return errors.Join(
		run(env, "go", "test", "stoker/agent/refactor/golang", "-run=^$", "-bench=BesideGopls", "-benchtime=3x"),
		run(env, "go", "test", "stoker/agent/search", "-run=^$", "-bench=Grep", fmt.Sprintf("-benchtime=%dx", 2*rounds)))
}
