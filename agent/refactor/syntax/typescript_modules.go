package syntax

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

func isJavaScript(f *file) bool { return strings.Contains(filepath.Ext(f.path), "js") }

func exportsOf(f *file) *scope {
	if f.exports == nil {
		f.exports = &scope{node: f.root, owner: f.top.owner}
	}
	return f.exports
}

// bindImported declares a name that stands for an export of another module; "*" is the module itself.
func (ts *typescript) bindImported(s *scope, entry, original, local, source *node, name string) {
	link := func(space) value {
		if module := ts.module(source); name == "*" {
			return module
		} else if v := ts.member(module, name, fieldSpace); v.state != outside || name != "default" {
			return v
		}
		return ts.module(source)
	}
	if local == nil {
		local = original
	}
	if local == nil {
		return
	}
	if original != nil {
		original.link = link
	}
	local.link = link
	s.declare(local, entry, importKind, anySpace, 0).renamed = local != original
}

func (ts *typescript) bindImport(n *node) {
	source, s := n.child("source"), n.scope()
	if clause := n.first("import_require_clause"); clause != nil {
		ts.bindImported(s, clause, nil, clause.item(0), clause.child("source"), "*")
	}
	for _, part := range n.first("import_clause").items() {
		switch part.kind {
		case "identifier":
			ts.bindImported(s, part, nil, part, source, "default")
		case "namespace_import":
			ts.bindImported(s, part, nil, part.item(0), source, "*")
		case "named_imports":
			for _, entry := range part.items() {
				ts.bindImported(s, entry, entry.child("name"), entry.child("alias"), source, entry.child("name").text())
			}
		}
	}
}

// export notes that a file's module offers something under a name.
func (ts *typescript) export(f *file, name string, decl *node, link func(space) value) {
	exports := exportsOf(f)
	if exports.names == nil {
		exports.names = map[string][]*symbol{}
	}
	if exports.names[name] == nil {
		entry := &node{kind: "export", parent: decl, file: f, link: link}
		entry.declares = &symbol{name: name, kind: importKind, space: anySpace, decl: decl, scope: exports, names: []*node{entry}}
		exports.names[name] = []*symbol{entry.declares}
	}
}

func (ts *typescript) bindExport(n *node) {
	if n.parent.parent != nil {
		return
	}
	f, source, exports := n.file, n.child("source"), exportsOf(n.file)
	local := func(name *node) func(space) value {
		return func(space) value { return ts.meaning(name) }
	}
	switch {
	case n.has("default"), n.has("="):
		ts.export(f, "default", n, func(space) value {
			if name := n.item(-1).child("name"); name != nil {
				return ts.meaning(name)
			} else if n.item(-1).is("identifier") {
				return ts.meaning(n.item(-1))
			}
			return ts.typeOf(n.item(-1))
		})
	case n.has("namespace_export"):
		ts.bindImported(exports, n, nil, n.first("namespace_export").item(0), source, "*")
	case n.has("*"):
		exports.globs = append(exports.globs, source)
	}
	for _, name := range declaredNames(n.child("declaration")) {
		if !n.has("default") {
			ts.export(f, name.text(), n, local(name))
		}
	}
	for _, entry := range n.first("export_clause").items() {
		name, alias := entry.child("name"), entry.child("alias")
		switch {
		case source != nil:
			ts.bindImported(exports, entry, name, alias, source, name.text())
		case alias != nil:
			alias.link = local(name)
			exports.declare(alias, entry, importKind, anySpace, 0).renamed = true
		default:
			ts.export(f, name.text(), entry, local(name))
		}
	}
}

// declaredNames returns the names that a statement declares.
func declaredNames(n *node) (names []*node) {
	switch {
	case n.is("identifier", "type_identifier", "shorthand_property_identifier_pattern"):
		return []*node{n}
	case n.is("lexical_declaration", "variable_declaration", "ambient_declaration", "object_pattern", "array_pattern", "rest_pattern"):
		for _, part := range n.items() {
			names = append(names, declaredNames(part)...)
		}
		return names
	case n.is("pair_pattern"):
		return declaredNames(n.child("value"))
	case n.is("assignment_pattern", "object_assignment_pattern"):
		return declaredNames(n.child("left"))
	case n != nil:
		return declaredNames(n.child("name"))
	}
	return nil
}

// requiredModule returns the string of require("x") or import("x"), or nil.
func requiredModule(call *node) *node {
	source := call.child("arguments").item(0)
	if call.is("call_expression") && oneOf(call.child("function").text(), "require import") && source.is("string") {
		return source
	}
	return nil
}

// bindRequire treats "const {a, b: c} = require(...)" and "const m = require(...)" as imports.
func (ts *typescript) bindRequire(n, source *node) bool {
	pattern := n.child("name")
	if pattern.is("identifier") {
		pattern.link = func(space) value {
			module := ts.module(source)
			if module.isModule() && module.sym.file().exports.get("module.exports", anySpace) != nil {
				return ts.member(module, "module.exports", fieldSpace)
			}
			return module
		}
		n.scope().declare(pattern, n, importKind, anySpace, 0).renamed = true
		return true
	}
	if !pattern.is("object_pattern") || slices.ContainsFunc(pattern.items(), func(entry *node) bool {
		return !entry.is("shorthand_property_identifier_pattern") && !entry.child("value").is("identifier")
	}) {
		return false
	}
	for _, entry := range pattern.items() {
		if key := entry.child("key"); key != nil {
			ts.bindImported(n.scope(), entry, key, entry.child("value"), source, key.text())
		} else {
			ts.bindImported(n.scope(), entry, entry, nil, source, entry.text())
		}
	}
	return true
}

func isCommonExports(object *node) bool {
	return object.plays("right", "assignment_expression") && object.parent.child("left").text() == "module.exports"
}

func (ts *typescript) bindCommonExport(left, right *node) {
	f := left.file
	whole := func(space) value {
		if right.is("identifier") {
			return ts.meaning(right)
		}
		return ts.typeOf(right)
	}
	switch {
	case left.text() != "module.exports":
		if name := left.child("property"); name != nil {
			sym := exportsOf(f).declare(name, left.parent, variableKind, anySpace, 0)
			sym.values = append(sym.values, ts.lazily(right))
			if right.text() == name.text() {
				name.link = whole
			}
		}
	case right.is("object"):
		for _, entry := range right.items() {
			name := entry
			if len(entry.kids) > 0 {
				name = entry.find(func(k *node) bool { return k.field == "key" || k.field == "name" })
			}
			ts.export(f, name.text(), entry, func(space) value { return ts.meaning(name) })
		}
	default:
		ts.export(f, "module.exports", left.parent, whole)
		ts.export(f, "default", left.parent, whole)
	}
}

func (ts *typescript) exported(f *file, name string, seen map[*file]bool) value {
	if sym := f.exports.get(name, anySpace); sym != nil {
		return ts.follow(sym, anySpace)
	}
	seen[f] = true
	missing := value{state: loose}
	for _, source := range exportsOf(f).globs {
		if module := ts.module(source); module.state == outside {
			missing = module
		} else if module.sym != nil && !seen[module.sym.file()] {
			if v := ts.exported(module.sym.file(), name, seen); v.sym != nil {
				return v
			}
		}
	}
	return missing
}

func specifier(source *node) string { return strings.Trim(source.text(), "\"'`") }

// module finds the module that a string names.
func (ts *typescript) module(source *node) value {
	if source == nil {
		return value{state: loose}
	}
	name := specifier(source)
	bases := []string{filepath.Join(filepath.Dir(source.file.path), name)}
	if !strings.HasPrefix(name, ".") {
		bases = append(ts.config(filepath.Dir(source.file.path)).expand(name), ts.inPackage(name)...)
	}
	for _, base := range bases {
		if f := ts.fileAt(base); f != nil {
			return found(f.top.owner)
		}
	}
	// An alias that only a bundler knows may lead into the project.
	if strings.HasPrefix(name, "@/") || strings.HasPrefix(name, "~") || strings.HasPrefix(name, "#") || strings.HasPrefix(name, "$") || len(ts.inPackage(name)) > 0 {
		return value{state: loose}
	}
	return value{state: outside, vendor: !strings.HasPrefix(name, "node:") && !oneOf(name, "fs path os url util assert crypto")}
}

func (ts *typescript) fileAt(base string) *file {
	extension := filepath.Ext(base)
	candidates := []string{strings.TrimSuffix(base, extension) + strings.Replace(extension, "js", "ts", 1), strings.TrimSuffix(base, ".js") + ".tsx", base}
	for _, stem := range []string{base, filepath.Join(base, "index"), strings.TrimSuffix(base, ".js")} {
		for _, extension := range []string{".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".d.ts"} {
			candidates = append(candidates, stem+extension)
		}
	}
	// A folder's package.json most likely points at what is built from these.
	candidates = append(candidates, filepath.Join(base, "src", "index.ts"), filepath.Join(base, "src", "index.js"), filepath.Join(base, "lib", "index.js"))
	return ts.file(nth(candidates, slices.IndexFunc(candidates, func(path string) bool { return ts.listed[path] })))
}

func (ts *typescript) packageFolders() {
	if ts.packages != nil {
		return
	}
	ts.packages = map[string]string{}
	for _, path := range ts.all {
		var manifest struct{ Name string }
		if filepath.Base(path) == "package.json" && json.Unmarshal([]byte(plainJSON(ts.read(path))), &manifest) == nil && manifest.Name != "" {
			ts.packages[manifest.Name] = filepath.Dir(path)
		}
	}
}

// inPackage returns where an import may lie that names a package of this project.
func (ts *typescript) inPackage(name string) (bases []string) {
	ts.packageFolders()
	for pkg, folder := range ts.packages {
		if rest, ok := strings.CutPrefix(name+"/", pkg+"/"); ok {
			bases = append(bases, filepath.Join(folder, "src", rest), filepath.Join(folder, "source", rest), filepath.Join(folder, rest))
		}
	}
	return bases
}

// A tsconfig holds the settings that decide what an import names.
type tsconfig struct {
	base      string // baseUrl
	pathsBase string
	paths     map[string][]string
	explicit  bool // relative imports need their extension
}

func (ts *typescript) config(folder string) *tsconfig {
	if ts.configs == nil {
		ts.configs = map[string]*tsconfig{}
	}
	if ts.configs[folder] == nil {
		c := &tsconfig{}
		if !ts.readConfig(c, filepath.Join(folder, "tsconfig.json"), 0) && !ts.readConfig(c, filepath.Join(folder, "jsconfig.json"), 0) && len(folder) > len(ts.src.Root) {
			c = ts.config(filepath.Dir(folder))
		}
		ts.configs[folder] = c
	}
	return ts.configs[folder]
}

func (ts *typescript) readConfig(c *tsconfig, path string, depth int) bool {
	var settings struct {
		Extends         any
		References      []struct{ Path string }
		CompilerOptions struct {
			BaseURL, Module string
			Paths           map[string][]string
		}
	}
	if depth > 5 || !slices.Contains(ts.all, path) || json.Unmarshal([]byte(plainJSON(ts.read(path))), &settings) != nil {
		return false
	}
	folder, options := filepath.Dir(path), settings.CompilerOptions
	parents, _ := settings.Extends.([]any)
	for _, reference := range settings.References {
		parents = append(parents, reference.Path)
	}
	for _, parent := range append(parents, settings.Extends) {
		if name, ok := parent.(string); ok {
			ts.readConfig(c, filepath.Join(folder, strings.TrimSuffix(name, ".json")+".json"), depth+1)
		}
	}
	if options.BaseURL != "" {
		c.base = filepath.Join(folder, options.BaseURL)
	}
	if options.Paths != nil {
		c.paths, c.pathsBase = options.Paths, folder
	}
	if options.Module != "" {
		c.explicit = strings.HasPrefix(strings.ToLower(options.Module), "node")
	}
	return true
}

// expand returns where the settings say that an import lies.
func (c *tsconfig) expand(name string) (bases []string) {
	root := c.pathsBase
	if c.base != "" {
		root = c.base
	}
	for _, pattern := range slices.Backward(slices.Sorted(maps.Keys(c.paths))) {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		rest, ok := strings.CutPrefix(name, prefix)
		if !ok || !wild && rest != "" || !strings.HasSuffix(rest, suffix) {
			continue
		}
		for _, target := range c.paths[pattern] {
			bases = append(bases, filepath.Join(root, strings.Replace(target, "*", strings.TrimSuffix(rest, suffix), 1)))
		}
	}
	if c.base != "" {
		bases = append(bases, filepath.Join(c.base, name))
	}
	return bases
}

// plainJSON drops the comments and the trailing commas that tsconfig.json may hold.
func plainJSON(text string) string {
	code := []byte(text)
	masked := mask(text, lexicon{comments: true, quotes: `"`})
	comma := -1
	for i, c := range masked {
		switch {
		case c == commentByte, i < 3 && c >= 0x80:
			code[i] = ' '
		case c == ',':
			comma = i
		case c > ' ' || c == stringByte:
			if comma >= 0 && (c == '}' || c == ']') {
				code[comma] = ' '
			}
			comma = -1
		}
	}
	return string(code)
}
