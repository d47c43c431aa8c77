package syntax

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// bindUse declares the names of one branch of a use declaration.
func (rs *rust) bindUse(entry *node) {
	if entry == nil {
		return
	}
	s := entry.scope()
	switch entry.kind {
	case "use_list":
		for _, inner := range entry.items() {
			rs.bindUse(inner)
		}
	case "scoped_use_list":
		rs.bindUse(entry.child("list"))
	case "use_wildcard":
		s.globs = append(s.globs, entry)
	case "use_as_clause":
		if alias := entry.child("alias"); alias != nil {
			alias.link = func(in space) value { return rs.usePath(lastSegment(entry.child("path")), in) }
			s.declare(alias, entry, importKind, anySpace, 0).renamed = true
		}
	case "self":
		// The last name of the prefix is the one that comes into scope.
		if name := lastSegment(usePrefix(entry)); name.is("identifier") {
			name.link = func(space) value { return rs.usePath(name, typeSpace) }
			s.declare(name, entry, importKind, typeSpace, 0)
		}
	case "identifier", "scoped_identifier":
		name := lastSegment(entry)
		if name == nil {
			return
		}
		name.link = func(in space) value { return rs.usePath(name, in) }
		s.declare(name, entry, importKind, anySpace, 0)
	}
}

func (rs *rust) bindExternCrate(n *node) {
	name, local := n.child("name"), n.item(-1)
	link := func(space) value {
		if root := rs.library(name.text()); root != nil {
			return found(root.top.owner)
		}
		return value{state: outside, vendor: !oneOf(name.text(), "std core alloc")}
	}
	if name != nil {
		name.link, local.link = link, link
		n.scope().declare(local, n, importKind, typeSpace, 0).renamed = local != name
	}
}

func lastSegment(path *node) *node {
	if path.is("scoped_identifier", "scoped_type_identifier") {
		return path.child("name")
	}
	return path
}

// usePrefix returns the path before the braces that hold n, or nil.
func usePrefix(n *node) *node {
	for list := n.up("use_list"); list != nil; list = list.up("use_list") {
		if path := list.parent.child("path"); path != nil {
			return path
		}
	}
	return nil
}

// usePath resolves one segment of a path in a use declaration.
func (rs *rust) usePath(segment *node, in space) value {
	before := usePrefix(segment)
	if segment.plays("name", "scoped_identifier") {
		before = segment.parent.child("path")
	}
	switch {
	case segment == nil:
		return value{}
	case before == nil && segment.is("identifier"):
		return rs.find(segment, segment.text(), in, false)
	case before == nil:
		return rs.typeOf(segment)
	}
	of := rs.valueOf(rs.usePath(lastSegment(before), typeSpace))
	if segment.is("self") {
		return of
	}
	return rs.associated(of, segment.text(), in)
}

// globbed returns the module or the enum that a wildcard imports from.
func (rs *rust) globbed(glob *node) value {
	return remember(rs.typed, glob, func() value {
		path := glob.item(0)
		if path == nil {
			path = usePrefix(glob)
		}
		return rs.valueOf(rs.usePath(lastSegment(path), typeSpace))
	})
}

// inScope finds a name among a scope's items and imports.
func (rs *rust) inScope(s *scope, name string, in space, seen map[*scope]bool) value {
	if s == nil || seen[s] {
		return value{}
	}
	var imported value
	for _, sym := range s.names[name] {
		if sym.from > 0 || sym.space&in == 0 {
			continue
		}
		if sym.kind != importKind {
			return found(sym)
		}
		for _, n := range sym.names {
			if v := rs.through(n, in); imported.sym == nil && (v.state == outside || v.sym != nil && (v.sym.space&in != 0 || v.sym.name == "" && in&typeSpace != 0)) {
				imported = v
			}
		}
	}
	if imported.decided() {
		return imported
	}
	seen[s] = true
	for _, glob := range s.globs {
		if from := rs.globbed(glob).sym; from != nil {
			if v := rs.inScope(rs.contents(from), name, in, seen); v.decided() && rs.globSees(s, rs.contents(from), name) {
				return v
			}
		}
	}
	return value{}
}

// globSees reports whether a wildcard in one scope may import a name from another: private names reach only descendants.
func (rs *rust) globSees(s, from *scope, name string) bool {
	return !from.isModule() || len(from.names[name]) == 0 || rs.within(s, from) ||
		slices.ContainsFunc(from.names[name], func(sym *symbol) bool { return itemOf(sym.decl).has("visibility_modifier") })
}

// itemOf returns the use declaration that holds n, or else n.
func itemOf(n *node) *node {
	if use := n.up("use_declaration"); use != nil {
		return use
	}
	return n
}

// within reports whether a scope lies in a module or in one of its descendants.
func (rs *rust) within(s, module *scope) bool {
	for s = s.module(); s != nil && s != module; {
		s = rs.super(s)
	}
	return s != nil
}

// contents returns the scope of a module, wherever it is written, or of an enum.
func (rs *rust) contents(sym *symbol) *scope {
	if sym.members != nil || sym.kind != moduleKind {
		return sym.members
	}
	if f := rs.file(nth(rs.modulePaths(sym), 0)); f != nil {
		return f.top
	}
	return nil
}

// modulePaths returns the files that "mod x;" stands for.
func (rs *rust) modulePaths(sym *symbol) (paths []string) {
	f, inline := sym.file(), ""
	for s := sym.scope.module(); s != f.top; s = s.parent.module() {
		inline = filepath.Join(s.owner.name, inline)
	}
	folder := filepath.Dir(f.path)
	for _, name := range sym.names {
		var candidates []string
		if _, path, ok := strings.Cut(strings.ReplaceAll(attributesOf(name.parent), " ", ""), `path="`); ok {
			path, _, _ = strings.Cut(path, `"`)
			candidates = append(candidates, filepath.Join(folder, inline, path))
		}
		for _, base := range []string{filepath.Join(strings.TrimSuffix(f.path, ".rs"), inline, sym.name), filepath.Join(folder, inline, sym.name)} {
			candidates = append(candidates, base+".rs", filepath.Join(base, "mod.rs"))
		}
		if i := slices.IndexFunc(candidates, func(path string) bool { return rs.listed[path] && path != f.path }); i >= 0 {
			paths = append(paths, candidates[i])
		}
	}
	return paths
}

// declaration returns the "mod x;" that brings a file into its crate, or nil for a crate's root.
func (rs *rust) declaration(f *file) *symbol {
	if sym, ok := rs.declaring[f]; ok {
		return sym
	}
	if rs.declaring == nil {
		rs.declaring = map[*file]*symbol{}
	}
	rs.declaring[f] = nil
	name := moduleName(f.path)
	// The nearest files come first, so that a test that includes a source file does not claim it.
	for _, attributes := range []bool{false, true} {
		for _, path := range rs.paths {
			text := rs.read(path)
			if path == f.path || attributes && !strings.Contains(text, filepath.Base(f.path)+`"`) || !attributes && !hasWord(text, "mod "+name) {
				continue
			}
			for _, n := range rs.file(path).identifiers() {
				sym := n.declares
				if sym != nil && sym.kind == moduleKind && sym.members == nil && slices.Contains(rs.modulePaths(sym), f.path) && !rs.within(sym.scope, f.top) {
					rs.declaring[f] = sym
					return sym
				}
			}
		}
	}
	return nil
}

func moduleName(path string) string {
	if filepath.Base(path) == "mod.rs" {
		return filepath.Base(filepath.Dir(path))
	}
	return strings.TrimSuffix(filepath.Base(path), ".rs")
}

// moduleSymbol returns the declaration of a module, or nil for a crate's root.
func (rs *rust) moduleSymbol(module *scope) *symbol {
	if module.parent != nil {
		return module.owner
	}
	return rs.declaration(module.node.file)
}

// super returns the parent of a module, or nil.
func (rs *rust) super(module *scope) *scope {
	if sym := rs.moduleSymbol(module); sym != nil {
		return sym.scope.module()
	}
	return nil
}

func (rs *rust) crateOf(s *scope) *scope {
	for s = s.module(); rs.super(s) != nil; {
		s = rs.super(s)
	}
	return s
}

// library returns the root file of one of the project's library crates, or nil.
func (rs *rust) library(name string) *file {
	if rs.crates == nil {
		rs.crates = map[string]string{}
		for _, path := range rs.all {
			var manifest struct {
				Package struct{ Name string }
				Lib     struct{ Name, Path string }
			}
			if filepath.Base(path) != "Cargo.toml" {
				continue
			}
			manifest.Lib.Path = "src/lib.rs"
			if _, err := toml.Decode(rs.read(path), &manifest); err != nil {
				continue
			}
			if manifest.Lib.Name == "" {
				manifest.Lib.Name = strings.ReplaceAll(manifest.Package.Name, "-", "_")
			}
			rs.crates[manifest.Lib.Name] = filepath.Join(filepath.Dir(path), manifest.Lib.Path)
		}
	}
	return rs.file(rs.crates[name])
}

// moduleConditions returns the #[cfg] lines under which a module and those around it are compiled.
func (rs *rust) moduleConditions(module *scope) (lines []string) {
	for ; module != nil; module = rs.super(module) {
		if sym := rs.moduleSymbol(module); sym != nil && sym.decl != nil {
			lines = slices.AppendSeq(lines, strings.Lines(conditionsOf(sym)))
		}
	}
	return lines
}

// compiledAlike refuses a file, the target or a module around it, that is left out of builds that have the moved code, or the reverse.
func (rs *rust) compiledAlike(r *relocation, f *file) error {
	source, target := rs.moduleConditions(r.from.top), rs.moduleConditions(f.top)
	own := conditions(r.statements[0])
	if module := rs.macroAround(f.top); module != nil && !rs.within(r.from.top, rs.contents(module)) {
		return fmt.Errorf("%s: a macro declares the module %s, perhaps only in some builds; name another file", module.names[0].where(), module.name)
	}
	for _, line := range target {
		if !slices.Contains(source, line) && !strings.Contains(own, line) {
			return fmt.Errorf("%s is compiled only under %s, unlike %s; name another file", f.name, strings.TrimSpace(line), r.sym.name)
		}
	}
	for _, line := range source {
		if f == r.to && r.whole && !slices.Contains(target, line) && !strings.Contains(own, line) {
			return fmt.Errorf("%s is compiled only under %s, unlike %s; name a new file", r.sym.name, strings.TrimSpace(line), f.name)
		}
	}
	return nil
}

// macroAround returns the innermost module, of this one and those around it, whose declaration stands in the call of a macro.
func (rs *rust) macroAround(module *scope) *symbol {
	for ; module != nil; module = rs.super(module) {
		if sym := rs.moduleSymbol(module); sym != nil && sym.decl.up("macro_invocation") != nil {
			return sym
		}
	}
	return nil
}
