// Package project finds out what kind of project a folder holds, runs its checks,
// and places their failures in the code.
package project

import (
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/config"
	"stoker/agent/proc"
	"stoker/agent/workspace"
)

// A Kind is a language or a build system.
type Kind string

// The kinds.
const (
	Go     Kind = "Go"
	Rust   Kind = "Rust"
	Node   Kind = "Node"
	Python Kind = "Python"
	Make   Kind = "Make"
)

// Markers names the files by which a project is known.
const Markers = "go.mod, Cargo.toml, package.json, pyproject.toml, setup.py, setup.cfg, requirements.txt or a Makefile"

// A Stage is what a check is for.
type Stage string

// The stages.
const (
	Build Stage = "build"
	Test  Stage = "test"
	Lint  Stage = "lint"
	Style Stage = "style" // formatting and types, which only a full run checks
)

// A Check is one command that passes or fails.
type Check struct {
	Stage Stage
	Line  string // as a user would type it
	Dir   string

	argv   []string
	env    []string
	tool   string   // what to report as missing
	probe  []string // fails if the tool is missing, where a launcher hides that
	absent bool     // the tool is known to be missing
	idle   int      // the exit status that means there was nothing to check
}

// A Project is what was found in a root.
type Project struct {
	Name   string
	Kinds  []Kind
	Checks []Check
}

// Detect looks at a root, or failing that at the folders directly in it. It runs nothing.
// A configured command replaces the detected checks of its stage.
func Detect(ws *workspace.Workspace, root string, configured config.Checks) Project {
	var p Project
	if !p.look(folder{ws, root}) {
		names, _ := ws.List(root) // an unreadable root holds no project
		for _, name := range names {
			if strings.HasSuffix(name, "/") && name[0] != '.' && name != "node_modules/" {
				p.look(folder{ws, filepath.Join(root, name)})
			}
		}
		p.Name = ""
	}
	for stage, line := range map[Stage]string{Build: configured.Build, Test: configured.Test, Lint: configured.Lint} {
		if line != "" {
			p.Checks = slices.DeleteFunc(p.Checks, func(c Check) bool { return c.Stage == stage })
			p.Checks = append(p.Checks, Check{Stage: stage, Line: line, Dir: root, argv: proc.Shell(line)})
		}
	}
	order := []Stage{Build, Test, Lint, Style}
	slices.SortStableFunc(p.Checks, func(a, b Check) int { return slices.Index(order, a.Stage) - slices.Index(order, b.Stage) })
	return p
}

func (p *Project) look(f folder) (found bool) {
	var checks []Check
	for _, kind := range []struct {
		Kind
		markers []string
		detect  func(folder) (name string, checks []Check)
	}{
		{Go, []string{"go.mod", "go.work"}, detectGo},
		{Rust, []string{"Cargo.toml"}, detectRust},
		{Node, []string{"package.json"}, detectNode},
		{Python, []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini"}, detectPython},
		{Make, makefiles(), detectMake},
	} {
		if !f.has(kind.markers...) {
			continue
		}
		name, own := kind.detect(f)
		if kind.Kind == Make { // its targets would run the language's tools a second time
			own = slices.DeleteFunc(own, func(c Check) bool {
				return slices.ContainsFunc(checks, func(known Check) bool { return known.Stage == c.Stage })
			})
		}
		if p.Name == "" {
			p.Name = name
		}
		if !slices.Contains(p.Kinds, kind.Kind) {
			p.Kinds = append(p.Kinds, kind.Kind)
		}
		checks, found = append(checks, own...), true
	}
	p.Checks = append(p.Checks, checks...)
	return found
}

// Stage returns the checks of one stage.
func (p Project) Stage(stage Stage) []Check {
	return slices.DeleteFunc(slices.Clone(p.Checks), func(c Check) bool { return c.Stage != stage })
}

// Label names the project's kinds: "Go, Node".
func (p Project) Label() string {
	var names []string
	for _, kind := range p.Kinds {
		names = append(names, string(kind))
	}
	return strings.Join(names, ", ")
}
