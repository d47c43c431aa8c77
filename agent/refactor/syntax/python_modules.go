package syntax

import (
	"path/filepath"
	"slices"
	"strings"
)

func (py *python) bindImport(n *node) {
	from := n.child("module_name")
	py.linkModulePath(from)
	if n.has("wildcard_import") {
		n.scope().globs = append(n.scope().globs, from)
	}
	for _, entry := range n.children("name") {
		path, alias := entry, entry.child("alias")
		if alias != nil {
			path = entry.child("name")
		}
		if path.item(0) == nil {
			continue
		}
		if from == nil {
			py.linkModulePath(path)
		} else {
			path.item(0).link = func(space) value { return py.member(py.module(n.file, from.text()), path.text()) }
		}
		if alias == nil {
			py.assign(path.item(0), entry, importKind)
			continue
		}
		alias.link = path.item(-1).link
		py.assign(alias, entry, importKind).renamed = true
	}
}

// linkModulePath makes each part of a dotted path stand for a module.
func (py *python) linkModulePath(path *node) {
	path.walk(func(part *node) {
		if part.is("identifier") {
			part.link = func(space) value { return py.module(path.file, path.file.text[path.start:part.end]) }
		}
	})
}

func (py *python) isPackage(folder string) bool {
	return py.listed[filepath.Join(folder, "__init__.py")] || py.listed[filepath.Join(folder, "__init__.pyi")]
}

// rootOf returns the folder from which a file's package is imported.
func (py *python) rootOf(path string) string {
	folder := filepath.Dir(path)
	for above := folder; above != filepath.Dir(above) && len(above) > len(py.src.Root); above = filepath.Dir(above) {
		if py.isPackage(above) {
			folder = filepath.Dir(above)
		}
	}
	if py.isPackage(folder) {
		return filepath.Dir(folder)
	}
	return folder
}

func (py *python) survey() {
	py.folders = map[string]*symbol{}
	py.roots = []string{py.src.Root, filepath.Join(py.src.Root, "src")}
	for _, path := range py.paths {
		for folder := filepath.Dir(path); py.folders[folder] == nil; folder = filepath.Dir(folder) {
			py.folders[folder] = &symbol{kind: moduleKind, folder: folder}
		}
		if !py.isPackage(filepath.Dir(path)) {
			continue
		}
		if root := py.rootOf(path); !slices.Contains(py.roots, root) {
			py.roots = append(py.roots, root)
		}
	}
}

// moduleAt returns the module whose path, without an extension, is base.
func (py *python) moduleAt(base string) *symbol {
	for _, path := range []string{filepath.Join(base, "__init__.py"), base + ".py", filepath.Join(base, "__init__.pyi"), base + ".pyi"} {
		if f := py.file(path); f != nil {
			return f.top.owner
		}
	}
	return py.folders[base]
}

// module finds a module as an import in a file names it.
func (py *python) module(from *file, path string) value {
	if py.folders == nil {
		py.survey()
	}
	dotted := strings.TrimLeft(path, ".")
	parts := strings.Split(dotted, ".")
	roots := append([]string{py.rootOf(from.path)}, py.roots...)
	if dots := len(path) - len(dotted); dots > 0 {
		roots = []string{filepath.Join(from.path, strings.Repeat("../", dots))}
	}
	isStandard := inList("python-modules", parts[0]) && dotted == path
	var namespace *symbol
	for _, root := range roots {
		if sym := py.moduleAt(filepath.Join(root, filepath.Join(parts...))); sym != nil && sym.folder == "" {
			return found(sym)
		} else if namespace == nil && !isStandard {
			namespace = sym
		}
	}
	if namespace != nil {
		return found(namespace)
	}
	// A path that is set up at run time may lead to a file of the project.
	suffix := string(filepath.Separator) + filepath.Join(parts...) + ".py"
	if !isStandard && slices.ContainsFunc(py.paths, func(p string) bool { return strings.HasSuffix(p, suffix) && !py.isPackage(filepath.Dir(p)) }) {
		return value{state: loose}
	}
	return value{state: outside, vendor: !isStandard}
}

// global finds a name at the top of a module, or among those that it imports with a star.
func (py *python) global(s *scope, name string, seen map[*scope]bool) value {
	if sym := s.get(name, valueSpace); sym != nil {
		return py.follow(sym, anySpace)
	}
	seen[s] = true
	for _, glob := range slices.Backward(s.globs) {
		from := py.module(glob.file, glob.text()).sym
		if from == nil || from.members == nil || seen[from.members] || !starExports(from.file(), name) {
			continue
		}
		if v := py.global(from.members, name, seen); v.decided() {
			return v
		}
	}
	return value{}
}

// starExports reports whether "from f import *" would bring in a name.
func starExports(f *file, name string) bool {
	all := f.top.get("__all__", valueSpace)
	if all == nil || len(all.names) > 1 || !all.decl.child("right").is("list", "tuple") || len(f.names["__all__"]) > 1 {
		return !strings.HasPrefix(name, "_") || slices.ContainsFunc(f.names[name], isInAll)
	}
	return slices.ContainsFunc(f.names[name], isInAll)
}

func isInAll(n *node) bool {
	return n.is(quoted) && strings.HasPrefix(n.up("expression_statement").text(), "__all__")
}

func (py *python) exported(module *symbol, name string) value {
	folder := module.folder
	if module.members != nil {
		if v := py.global(module.members, name, map[*scope]bool{}); v.decided() {
			return v
		}
		if !isPackageFile(module.file()) {
			return value{state: loose}
		}
		folder = filepath.Dir(module.file().path)
	}
	if py.folders == nil {
		py.survey()
	}
	if sub := py.moduleAt(filepath.Join(folder, name)); sub != nil {
		return found(sub)
	}
	return value{state: loose}
}

func isPackageFile(f *file) bool { return strings.HasPrefix(filepath.Base(f.path), "__init__.") }
