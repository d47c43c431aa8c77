package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"stoker/agent/release"
)

type builder struct{ version, feed, scratch string }

// output runs a program to its end, with more variables.
func output(env []string, argv ...string) ([]byte, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, out)
	}
	return out, nil
}

// archives returns each target's archive, by name.
func (b builder) archives(targets []string) (map[string][]byte, error) {
	// The completions come from a build for this machine, which need not be among the targets.
	host, err := b.program(runtime.GOOS + "/" + runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	extras := map[string][]byte{}
	for shell, name := range map[string]string{"bash": "stoker.bash", "zsh": "_stoker", "fish": "stoker.fish", "powershell": "stoker.ps1"} {
		if extras["completions/"+name], err = output(nil, b.path(host), "completion", shell); err != nil {
			return nil, err
		}
	}
	files := map[string][]byte{}
	for _, target := range targets {
		a := host
		if target != host.OS+"/"+host.Arch {
			if a, err = b.program(target); err != nil {
				return nil, err
			}
		}
		program, err := os.ReadFile(b.path(a))
		if err != nil {
			return nil, err
		}
		if files[a.Name()], err = a.Pack(program, extras); err != nil {
			return nil, err
		}
		fmt.Printf("%-48s %5.1f MiB, %5.1f unpacked\n", a.Name(), float64(len(files[a.Name()]))/(1<<20), float64(len(program))/(1<<20))
	}
	return files, nil
}

func (b builder) path(a release.Archive) string {
	return filepath.Join(b.scratch, a.OS, a.Arch, a.Program())
}

// program builds stoker for a target such as linux/arm64.
func (b builder) program(target string) (release.Archive, error) {
	system, arch, _ := strings.Cut(target, "/")
	a := release.Archive{Version: b.version, OS: system, Arch: arch}
	if system == "" || arch == "" {
		return a, fmt.Errorf("%q is not a target such as linux/arm64", target)
	}
	env := []string{"GOOS=" + system, "GOARCH=" + arch, "CGO_ENABLED=0"}
	link, tags := "-s -w "+release.Stamp(b.version, b.feed), ""
	compiler := compilerFor(a)
	if a.NoCgo = compiler == ""; a.NoCgo {
		fmt.Printf("There is no C compiler for %s, so it is built without cgo. CC_FOR_%s_%s names one.\n", target, system, arch)
	} else if env = append(env, "CGO_ENABLED=1", "CC="+compiler); system == "linux" {
		// Go's own resolver and user lookup leave nothing that would load the C library at run time.
		link, tags = link+" -linkmode=external -extldflags=-static", "netgo,osusergo"
	}
	_, err := output(env, "go", "build", "-trimpath", "-tags="+tags, "-ldflags="+link, "-o", b.path(a), "./cmd/stoker")
	return a, err
}

// compilerFor returns the C compiler for an archive's platform, or "". Apple's builds for both its processors.
func compilerFor(a release.Archive) string {
	if named := os.Getenv("CC_FOR_" + a.OS + "_" + a.Arch); named != "" {
		return named
	}
	if a.OS == runtime.GOOS && (a.Arch == runtime.GOARCH || a.OS == "darwin") {
		native, _ := output(nil, "go", "env", "CC") // if Go does not run, the build says so
		return strings.TrimSpace(string(native))
	}
	return ""
}

// extension returns the .vsix.
func (b builder) extension() ([]byte, error) {
	const folder = "editors/vscode"
	path := filepath.Join(b.scratch, "stoker.vsix")
	if _, err := output(nil, "npm", "ci", "--prefix", folder); err != nil {
		return nil, err
	}
	_, err := output(nil, "npm", "run", "--prefix", folder, "package", "--",
		strings.TrimPrefix(b.version, "v"), "--no-update-package-json", "--no-git-tag-version", "--out", path)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
