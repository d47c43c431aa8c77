package release

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stoker/agent/proc"
	"stoker/agent/workspace"
)

const queryWait = 10 * time.Second

// An Owner is a tool that installed the program, and so has to upgrade it.
type Owner struct {
	Name    string
	Command string

	folder string   // is part of the paths that it installs to
	query  []string // succeeds when it is given such a path
}

func packageManagers() []Owner {
	return []Owner{
		{Name: "Homebrew", Command: "brew upgrade stoker", folder: "/cellar/"},
		{Name: "Homebrew", Command: "brew upgrade stoker", folder: "/caskroom/"},
		{Name: "Nix", Command: "nix profile upgrade stoker", folder: "/nix/store/"},
		{Name: "Snap", Command: "sudo snap refresh stoker", folder: "/snap/stoker/"},
		{Name: "mise", Command: "mise upgrade stoker", folder: "/mise/installs/"},
		{Name: "asdf", Command: "asdf install stoker latest", folder: "/.asdf/installs/"},
		{Name: "Scoop", Command: "scoop update stoker", folder: "/scoop/apps/"},
		{Name: "WinGet", Command: "winget upgrade stoker", folder: "/winget/packages/"},
		{Name: "Chocolatey", Command: "choco upgrade stoker", folder: "/chocolatey/lib/"},
		{Name: "APT", Command: "sudo apt update && sudo apt install --only-upgrade stoker", query: []string{"dpkg-query", "--search"}},
		{Name: "RPM", Command: "sudo dnf upgrade stoker", query: []string{"rpm", "--query", "--file"}},
		{Name: "pacman", Command: "sudo pacman -Syu stoker", query: []string{"pacman", "--query", "--owns"}},
		{Name: "apk", Command: "sudo apk upgrade stoker", query: []string{"apk", "info", "--who-owns"}},
	}
}

// OwnerOf returns the tool that installed the running program, given its path without links.
func OwnerOf(ctx context.Context, runner *proc.Runner, path string) (Owner, bool) {
	if stampedVersion == "" && inGoBin(ctx, runner, path) {
		return Owner{Name: "go install", Command: "git pull && go install ./cmd/stoker    # in your clone of stoker"}, true
	}
	for _, o := range packageManagers() {
		if o.folder != "" && strings.Contains(strings.ToLower(filepath.ToSlash(path)), o.folder) ||
			o.query != nil && runner.Run(ctx, proc.Cmd{Argv: append(o.query, path), Timeout: queryWait}) == nil {
			return o, true
		}
	}
	return Owner{}, false
}

// inGoBin asks Go itself where it installs, as "go env -w" can move that.
func inGoBin(ctx context.Context, runner *proc.Runner, path string) bool {
	out, err := runner.Output(ctx, proc.Cmd{Argv: []string{"go", "env", "GOBIN", "GOPATH"}, Env: []string{"GOTOOLCHAIN=local"}, Timeout: queryWait})
	bin, roots, _ := strings.Cut(out, "\n")
	folders := []string{bin}
	for _, root := range filepath.SplitList(strings.TrimSpace(roots)) {
		folders = append(folders, filepath.Join(root, "bin"))
	}
	return err == nil && slices.ContainsFunc(folders, func(folder string) bool { return workspace.Resolve(folder) == filepath.Dir(path) })
}
