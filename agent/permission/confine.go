package permission

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/proc"
	"stoker/agent/sandbox"
	"stoker/agent/workspace"
)

// maxMounts keeps bubblewrap within its limit on arguments.
const maxMounts = 2000

// Sandbox returns the program that confines commands, or why there is none.
func (p *Policy) Sandbox(ctx context.Context) (string, error) {
	err := p.sandbox.Ready(ctx, p.Workspace.Procs, p.realRoots())
	return p.sandbox.Program(), err
}

// Prepare does the slow part of the first sandboxed command, so that it can be done while the model thinks.
func (p *Policy) Prepare() {
	p.survey.doubt()
	p.survey.of(p, p.rootPlaces(math.MaxInt))
}

// Close removes what sandboxed commands left in their temporary folder, and stops watching the project.
func (p *Policy) Close() {
	p.sandbox.Close()
	p.survey.close()
}

func (p *Policy) realRoots() []string { return existing(p.Workspace.Roots()) }

func (p *Policy) rootPlaces(depth int) (places []place) {
	for _, root := range p.realRoots() {
		places = append(places, place{root, depth})
	}
	return places
}

// existing returns the paths that exist, with their links resolved.
func existing(paths []string) (real []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(target) && !slices.Contains(real, target) {
			real = append(real, target)
		}
	}
	return real
}

// readingBox lets a command read the whole project, and change nothing.
func (p *Policy) readingBox() sandbox.Box {
	needed := append(filepath.SplitList(p.Config.Getenv("PATH")), p.Config.Getenv("HOME"))
	for _, name := range []string{"GOROOT", "GOPATH", "GOMODCACHE", "CARGO_HOME", "RUSTUP_HOME", "VIRTUAL_ENV"} {
		needed = append(needed, p.Config.Getenv(name))
	}
	for _, root := range p.realRoots() {
		needed = append(needed, repository(root)...)
	}
	box := sandbox.Box{ReadOnly: p.realRoots(), Needed: existing(needed)}
	if isFile("/etc/NIXOS") { // where PATH leads through this link
		box.Needed = append(box.Needed, "/run/current-system")
	}
	return box
}

// repository returns the top of the work tree around a root and, for a linked work tree, the repository that it belongs to.
func repository(root string) []string {
	for top := root; top != filepath.Dir(top); top = filepath.Dir(top) {
		marker := filepath.Join(top, ".git")
		if isFile(marker) {
			text, _ := os.ReadFile(marker) // if it cannot be read, git cannot follow it either
			target, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:")), "/worktrees/")
			if !filepath.IsAbs(target) {
				target = filepath.Join(top, target)
			}
			return []string{top, target}
		} else if _, err := os.Stat(marker); err == nil {
			return []string{top}
		}
	}
	return nil
}

// workingBox is the sandbox of the mode workspace-write. It hides some more files than those it finds.
func (p *Policy) workingBox(more []string) (sandbox.Box, error) {
	box, home := p.readingBox(), p.Config.Getenv("HOME")
	roots := box.ReadOnly
	outside := sandbox.Caches(p.Config.Getenv)
	for _, path := range p.Config.Get().Sandbox.Writable {
		outside = append(outside, p.Workspace.Abs(path))
	}
	// A command could replace a folder in the project with a link to anywhere.
	outside = slices.DeleteFunc(outside, func(path string) bool {
		_, inside := p.Workspace.Relative(filepath.Clean(path))
		return inside
	})
	box.Writable = existing(slices.Concat(roots, outside))
	if slices.ContainsFunc(box.Writable, func(folder string) bool { return within(folder, workspace.Resolve(p.Config.Dir)) }) {
		if err := os.MkdirAll(p.Config.Dir, 0o700); err != nil {
			return box, err
		}
	}
	near := []place{{workspace.Resolve(home), 0}}
	for folder := filepath.Dir(workspace.Resolve(p.Workspace.Root())); !slices.Contains([]string{"/", "/tmp", filepath.Dir(folder)}, folder); folder = filepath.Dir(folder) {
		near = append(near, place{folder, 0})
	}
	inside := p.survey.of(p, p.rootPlaces(math.MaxInt))
	p.vault.learnFiles(inside.secrets...)
	box.ReadOnly = existing(append(inside.guarded, p.Config.Dir))
	rules := p.Config.Get().Permissions
	for _, pattern := range rules.Secret {
		if strings.HasPrefix(pattern, "~/") {
			matches, _ := filepath.Glob(p.Workspace.Abs(pattern)) // a bad pattern matches nothing
			more = append(more, matches...)
		}
	}
	box.Hidden = slices.Concat(inside.secrets, p.survey.of(p, near).secrets, existing(slices.Concat(more, p.secretPlaces(), []string{p.Config.StateDir})))
	if n := len(box.Hidden) + len(box.ReadOnly); n > maxMounts {
		return box, fmt.Errorf("%d secret files and repositories are too many to protect; list those that hold no secret in permissions.not_secret", n)
	}
	return box, nil
}

func within(folder, path string) bool {
	_, inside := workspace.Within(folder, path)
	return inside
}

func (p *Policy) confine(box sandbox.Box) func(proc.Cmd) proc.Cmd {
	return func(c proc.Cmd) proc.Cmd {
		for _, entry := range p.Workspace.Procs.Environ() {
			if name, _, _ := strings.Cut(entry, "="); SecretVariable(name) {
				c.Env = append(slices.Clip(c.Env), name+"=")
			}
		}
		return p.sandbox.Confine(box, c)
	}
}
