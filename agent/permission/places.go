package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/config"
	"stoker/agent/workspace"
)

// inside takes a resolved path, or the URI of a buffer without a file.
func (p *Policy) inside(real string) bool {
	_, ok := p.Workspace.Relative(real)
	return ok || !filepath.IsAbs(real)
}

// guardedName reports whether a change under this name could run code later or widen a permission.
func guardedName(name string) bool {
	// Windows drops dots and spaces at the end of a name, and most desktops ignore case.
	return name != "" && name[0] == '.' && slices.Contains([]string{".git", ".stoker", config.ProjectFile, config.MCPFile}, strings.ToLower(strings.TrimRight(name, ". ")))
}

func (p *Policy) parts(path string) []string {
	rel, _ := p.Workspace.Relative(path)
	return strings.Split(filepath.ToSlash(rel), "/")
}

// own reports whether a resolved path is in stoker's folders for settings and state, which a project may hold too.
func (p *Policy) own(real string) bool {
	return within(workspace.Resolve(p.Config.Dir), real) || within(workspace.Resolve(p.Config.StateDir), real)
}

// protected reports whether a resolved path belongs to git or to stoker's settings, also where those are links to it.
func (p *Policy) protected(real string) bool {
	if p.own(real) || slices.ContainsFunc(p.parts(real), guardedName) {
		return true
	}
	return slices.ContainsFunc(p.Workspace.Roots(), func(root string) bool {
		return slices.ContainsFunc([]string{".git", ".git/hooks", ".stoker", config.ProjectFile, config.MCPFile}, func(name string) bool {
			return within(workspace.Resolve(filepath.Join(root, name)), real)
		})
	})
}

// guarded reports whether a change to a path needs a question in every mode but auto.
func (p *Policy) guarded(path string) bool {
	real := workspace.Resolve(path)
	return !p.inside(real) || slices.ContainsFunc(p.parts(path), guardedName) || p.protected(real)
}

// free reports whether a resolved path may be read without a question. What a team shares in .stoker is written for the model.
func (p *Policy) free(real string) bool {
	return p.inside(real) && !p.own(real) && !slices.ContainsFunc(p.parts(real), func(part string) bool { return guardedName(part) && part != ".stoker" })
}
