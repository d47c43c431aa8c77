package golang

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"

	"stoker/agent/workspace"
)

// A module says where imports lead, as go.mod and go.work do. Working that
// out here spares the seconds that "go list" takes with cold caches.
type module struct {
	dir, path string            // both empty for files outside any module
	roots     map[string]string // the folder of each module path
	vendor    string            // the vendor folder, if it is in use
}

// moduleOf returns the module that holds a folder.
func (p *project) moduleOf(dir string) *module {
	return p.modules.get(dir, func() *module {
		if mod := p.readGoMod(dir); mod != nil {
			return p.newModule(dir, mod)
		}
		if parent := filepath.Dir(dir); parent != dir {
			return p.moduleOf(parent)
		}
		return &module{}
	})
}

func (p *project) readGoMod(dir string) *modfile.File {
	path := filepath.Join(dir, "go.mod")
	text, err := p.read(path)
	if err != nil {
		return nil
	}
	mod, err := modfile.Parse(path, []byte(text), nil)
	if err != nil { // a directive that is newer than we are
		mod, err = modfile.ParseLax(path, []byte(text), nil)
	}
	if err != nil || mod.Module == nil {
		return nil
	}
	return mod
}

func (p *project) newModule(dir string, mod *modfile.File) *module {
	m := &module{dir: dir, path: mod.Module.Mod.Path, roots: map[string]string{}}
	work, workDir := p.readGoWork(dir)
	members := map[string]string{m.path: dir}
	for _, use := range work.Use {
		member := absolute(workDir, use.Path)
		if other := p.readGoMod(member); other != nil {
			members[other.Module.Mod.Path] = member
			m.require(p, member, other)
		}
	}
	m.require(p, dir, mod)
	m.replace(p, workDir, work.Replace)
	for path, member := range members {
		m.roots[path] = member
	}
	if _, err := p.read(filepath.Join(workDir, "vendor", "modules.txt")); err == nil {
		m.vendor = filepath.Join(workDir, "vendor")
	}
	return m
}

// readGoWork returns the workspace that uses a module, or an empty one in the module's folder.
func (p *project) readGoWork(moduleDir string) (*modfile.WorkFile, string) {
	for dir, last := moduleDir, ""; dir != last; dir, last = filepath.Dir(dir), dir {
		path := filepath.Join(dir, "go.work")
		if text, err := p.read(path); err == nil {
			work, err := modfile.ParseWork(path, []byte(text), nil)
			if err == nil && slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return absolute(dir, use.Path) == moduleDir }) {
				return work, dir
			}
		}
	}
	return &modfile.WorkFile{}, moduleDir
}

func (m *module) require(p *project, dir string, mod *modfile.File) {
	for _, r := range mod.Require {
		m.roots[r.Mod.Path] = p.cached(r.Mod)
	}
	m.replace(p, dir, mod.Replace)
}

func (m *module) replace(p *project, dir string, replacements []*modfile.Replace) {
	for _, r := range replacements {
		switch {
		case r.Old.Version != "" && m.roots[r.Old.Path] != p.cached(r.Old):
		case r.New.Version == "":
			m.roots[r.Old.Path] = absolute(dir, r.New.Path)
		default:
			m.roots[r.Old.Path] = p.cached(r.New)
		}
	}
}

// cached returns a version's folder in the module cache.
func (p *project) cached(v gomodule.Version) string {
	// go.mod was parsed, so both are well formed.
	path, _ := gomodule.EscapePath(v.Path)
	version, _ := gomodule.EscapeVersion(v.Version)
	return filepath.Join(p.env().GOMODCACHE, path+"@"+version)
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// resolve returns the folder of the package that a file in the folder from imports, or "".
func (p *project) resolve(m *module, from, path string) string {
	std := filepath.Join(p.env().GOROOT, "src")
	if _, inStd := workspace.Within(std, from); inStd && !p.owns(from) {
		if isStandard(path) {
			return filepath.Join(std, path)
		}
		return filepath.Join(std, "vendor", path)
	}
	for prefix := path; prefix != ""; prefix = prefix[:max(strings.LastIndexByte(prefix, '/'), 0)] {
		root, ok := m.roots[prefix]
		if !ok {
			continue
		}
		dir := filepath.Join(root, path[len(prefix):])
		if m.vendor != "" && !p.owns(dir) && root != m.dir {
			dir = filepath.Join(m.vendor, path)
		}
		if len(p.list(dir)) > 0 {
			return dir
		}
	}
	if isStandard(path) && path != "C" && p.env().GOROOT != "" {
		return filepath.Join(std, path)
	}
	return ""
}

func isStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".")
}

// importPath returns the path of one of the project's folders, or "" outside any module.
func (p *project) importPath(dir string) string {
	m := p.moduleOf(dir)
	rel, _ := workspace.Within(m.dir, dir)
	if m.dir == "" || dir == m.dir {
		return m.path
	}
	return m.path + "/" + filepath.ToSlash(rel)
}
