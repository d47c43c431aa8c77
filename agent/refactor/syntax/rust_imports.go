package syntax

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// usePathOf returns all the segments of the path that leads to an entry of a use declaration.
func usePathOf(entry *node) (segments []*node) {
	path := entry
	switch {
	case entry.is("use_as_clause"):
		path = entry.child("path")
	case entry.is("use_wildcard"):
		path = entry.item(0)
	}
	for ; path.is("scoped_identifier"); path = path.child("path") {
		segments = append(segments, path.child("name"))
	}
	if path != nil && (!path.is("self") || !entry.parent.is("use_list") || len(segments) > 0) {
		segments = append(segments, path)
	}
	slices.Reverse(segments)
	if prefix := usePrefix(entry); prefix != nil {
		return append(usePathOf(prefix), segments...)
	}
	return segments
}

func segmentTexts(segments []*node) (texts []string) {
	for _, segment := range segments {
		texts = append(texts, segment.text())
	}
	return texts
}

// pathOf returns the path of a module from its crate's root.
func (rs *rust) pathOf(module *scope) string {
	if sym := rs.moduleSymbol(module); sym != nil {
		return rs.pathOf(sym.scope.module()) + "::" + sym.name
	}
	return "crate"
}

func useAnchor(module *scope) anchor {
	list := module.node
	if module.parent != nil {
		list = list.child("body")
	}
	return importAnchor(list, func(n *node) bool { return n.is("use_declaration") }, func(n *node) bool {
		return n.is("inner_attribute_item", "extern_crate_declaration", "shebang") || n.is("mod_item") && n.child("body") == nil
	})
}

// addUse imports a path into a module; lead is the attributes and the visibility.
func addUse(p *plan, at anchor, lead, path string) {
	if i := strings.LastIndex(path, "::"); i > 0 && !strings.ContainsAny(path, "{*") {
		p.addImport(at, lead+"use "+path[:i]+"::{", path[i+2:], "};")
		return
	}
	p.addImport(at, lead+"use "+path, "", ";")
}

// conditions returns the #[cfg] lines of an item.
func conditions(item *node) (lines string) {
	for n := item.sibling(-1); n.is("attribute_item") || n.isComment(); n = n.sibling(-1) {
		if strings.HasPrefix(n.text(), "#[cfg(") {
			lines = n.text() + "\n" + lines
		}
	}
	return lines
}

// conditionsOf returns the #[cfg] lines under which a symbol exists.
func conditionsOf(sym *symbol) string {
	if len(sym.names) > 1 {
		return ""
	}
	return conditions(itemOf(sym.decl))
}

func visibility(item *node) string { return item.first("visibility_modifier").text() }

// sees reports whether code in one module may use an item of another.
func (rs *rust) sees(user *scope, item *node, home *scope) bool {
	switch v := visibility(item); v {
	case "pub", "pub(crate)":
		return true
	case "pub(super)":
		return rs.super(home) != nil && rs.within(user, rs.super(home))
	}
	return rs.within(user, home)
}

// expose makes a symbol pub(crate) if a module could not use it otherwise.
func (rs *rust) expose(p *plan, sym *symbol, user *scope) {
	if sym == nil || sym.name == "" || sym.isLocal() || sym.decl == nil || rs.crateOf(sym.scope) != rs.crateOf(user) {
		return
	}
	for _, name := range sym.names {
		if item := itemOf(name.parent); !rs.sees(user, item, item.parent.scope().module()) {
			rs.widen(p, item)
		}
	}
}

// widen makes an item pub(crate), and with it the types that its signature shows.
func (rs *rust) widen(p *plan, item *node) {
	holder := item.up("impl_item", "trait_item", "enum_variant", "function_item")
	inherits := holder.is("trait_item", "enum_variant") || holder.child("trait") != nil
	if p.widened[item] || inherits || oneOf(visibility(item), "pub pub(crate)") || item.is("enum_variant", "macro_definition", "impl_item") {
		return
	}
	p.widened[item] = true
	if visibility(item) == "" {
		rs.shield(p, declaredBy(item), declaredBy(item).scopeOf())
	}
	if old := item.first("visibility_modifier"); old != nil {
		p.rewrite(old, "pub(crate)")
	} else {
		p.insert(item.file, item.start, "pub(crate) ")
	}
	for _, part := range item.kids {
		if part.field != "value" && (part.field != "body" || item.is("enum_item", "trait_item")) {
			rs.widenTypes(p, part)
		}
	}
	for _, impl := range item.file.types {
		if impl.kind == implKind && rs.typeOf(impl.typed).sym == declaredBy(item) && declaredBy(item) != nil {
			for _, member := range impl.decl.child("body").items() {
				if member.is("type_item") {
					rs.widenTypes(p, member)
				} else if oneOf(visibility(member), "pub pub(crate)") {
					rs.widenTypes(p, member.child("parameters"))
					rs.widenTypes(p, member.child("return_type"))
				}
			}
		}
	}
}

// shield protects the modules that import home with a wildcard, and will now see the symbol there, from losing a name to it.
func (rs *rust) shield(p *plan, sym *symbol, home *scope) {
	if sym == nil || !home.isModule() {
		return
	}
	for _, n := range rs.occurrences(sym.name) {
		module := n.scope().module()
		if n.declares != nil || !rs.isFree(n) || rs.meaning(n).sym == sym || module.get(sym.name, sym.space) != nil ||
			!rs.globs(module, home, map[*scope]bool{}) || visibility(sym.decl) != "pub" && rs.crateOf(module) != rs.crateOf(home) {
			continue
		}
		if oneOf(sym.name, "Result Option") && rs.meaning(n).sym == nil {
			library := "std"
			if strings.Contains(rs.crateOf(module).node.file.text, "no_std") {
				library = "core"
			}
			addUse(p, useAnchor(module), "", library+"::"+strings.ToLower(sym.name)+"::"+sym.name)
		} else {
			rs.fail(fmt.Errorf("%s: %s must become visible, and a wildcard import would then hide the %s used here", n.where(), rs.describe(sym), sym.name))
		}
	}
}

// globs reports whether wildcard imports lead from one module to another.
func (rs *rust) globs(from, to *scope, seen map[*scope]bool) bool {
	if from == nil || seen[from] {
		return false
	}
	seen[from] = true
	return slices.ContainsFunc(from.globs, func(glob *node) bool {
		next := rs.globbed(glob).sym
		return next != nil && (rs.contents(next) == to || rs.globs(rs.contents(next), to, seen))
	})
}

func (rs *rust) widenTypes(p *plan, signature *node) {
	signature.walk(func(n *node) {
		if !n.is("type_identifier") || n.declares != nil {
			return
		}
		if sym := rs.meaning(n).sym; sym != nil && sym.scope != nil && sym.scope.isModule() && sym.kind != importKind {
			for _, name := range sym.names {
				rs.widen(p, name.parent)
			}
		}
	})
}

// widenPositions opens the fields of a tuple struct.
func (rs *rust) widenPositions(p *plan, item *node) {
	if body := item.child("body"); item.is("struct_item") && body.is("ordered_field_declaration_list") {
		for _, field := range body.children("type") {
			if v := field.sibling(-1); !v.is("visibility_modifier") {
				p.insert(item.file, field.start, "pub(crate) ")
			} else if !oneOf(v.text(), "pub pub(crate)") {
				p.rewrite(v, "pub(crate)")
			}
			rs.widenTypes(p, field)
		}
	}
}

// reach opens the modules on the way to one, and returns its path.
func (rs *rust) reach(p *plan, module, user *scope) string {
	for m := module; rs.moduleSymbol(m) != nil; m = rs.super(m) {
		rs.expose(p, rs.moduleSymbol(m), user)
	}
	return rs.pathOf(module)
}

func (rs *rust) provide(p *plan, use *node, sym *symbol) error {
	user := use.scope().module()
	if rs.crateOf(user) != rs.crateOf(sym.scope) {
		p.note("Left to do: import %s at %s.", sym.name, use.where())
		return nil
	}
	rs.expose(p, sym, user)
	addUse(p, useAnchor(user), "", rs.reach(p, sym.scope.module(), user)+"::"+sym.name)
	return nil
}

// attach makes a file a module of the crate, declaring it and its parents if need be.
func (rs *rust) attach(r *relocation, f *file, crate *scope) error {
	if rs.declaration(f) != nil || !f.created && oneOf(filepath.Base(f.path), "lib.rs main.rs") || f.top == crate {
		if rs.crateOf(f.top) != crate {
			return fmt.Errorf("%s belongs to another crate than %s", f.name, r.from.name)
		}
		return rs.compiledAlike(r, f)
	}
	name, folder, root := moduleName(f.path), filepath.Dir(f.path), crate.node.file
	if filepath.Base(f.path) == "mod.rs" {
		folder = filepath.Dir(folder)
	}
	base := filepath.Dir(root.path)
	switch {
	case !isIdentifier(name) || oneOf(name, rs.keywords+" lib main"):
		return fmt.Errorf("%s cannot be a module, as %s is not a name for one", f.name, name)
	case !strings.HasPrefix(folder+string(filepath.Separator), base+string(filepath.Separator)):
		return fmt.Errorf("%s lies outside the crate of %s", f.name, r.from.name)
	case filepath.Dir(f.path) == base && oneOf(filepath.Base(base), "tests examples benches bin"):
		return fmt.Errorf("cargo would build %s as a crate of its own; name %s/mod.rs", f.name, strings.TrimSuffix(f.name, ".rs"))
	}
	parent := root
	if folder != base {
		if parent = rs.file(folder + ".rs"); parent == nil {
			path := filepath.Join(folder, "mod.rs")
			if parent = rs.file(path); parent == nil {
				parent = rs.add(path, "")
				parent.created = true
			}
		}
		if err := rs.attach(r, parent, crate); err != nil {
			return err
		}
	}
	if other := parent.top.get(name, typeSpace); other != nil && (other.kind != importKind || rs.inScope(parent.top, name, typeSpace, map[*scope]bool{}).decided()) {
		return fmt.Errorf("%s: the name %s is taken; choose another file", other.names[0].where(), name)
	}
	rs.declaring[f] = &symbol{name: name, kind: moduleKind, scope: parent.top}
	lead := ""
	if f == r.to {
		lead = strings.Join(rs.moduleConditions(r.from.top), "")
	}
	if parent != root {
		lead += "pub(crate) "
	}
	// After the other modules, so that their macros are in scope.
	at := importAnchor(parent.root, func(*node) bool { return false }, func(n *node) bool { return n.is("inner_attribute_item", "extern_crate_declaration") })
	for _, n := range parent.root.items() {
		if n.is("mod_item") && n.child("body") == nil || n.is("macro_definition") && !r.moves(n) && r.invokes(n.child("name").text()) {
			at = anchorAfter(n)
		}
	}
	r.addImport(at, lead+"mod ", name, ";")
	return nil
}

// invokes reports whether the moved code calls a macro.
func (r *relocation) invokes(macro string) bool {
	return slices.ContainsFunc(r.statements, func(n *node) bool { return strings.Contains(n.text(), macro+"!") })
}

// standardTraits gives the methods that need a trait of the standard library in scope.
func standardTraits(trait string) string {
	switch trait {
	case "Write":
		return "write writeln write_all write_str write_fmt write_char flush"
	case "Read":
		return "read read_exact read_to_end read_to_string bytes take chain by_ref"
	case "BufRead":
		return "lines read_line read_until fill_buf consume split"
	case "Seek":
		return "seek rewind stream_position"
	case "Hasher":
		return "finish write write_u8 write_u32 write_u64 write_usize"
	case "BuildHasher":
		return "build_hasher hash_one"
	case "Display", "Debug":
		return "fmt"
	case "Error":
		return "source description cause"
	case "FromIterator":
		return "from_iter"
	case "Any":
		return "type_id"
	case "Future":
		return "poll"
	case "RangeBounds":
		return "start_bound end_bound contains"
	}
	// FromStr gives from_str, TryInto gives try_into, and so on.
	var method strings.Builder
	for i, c := range trait {
		if i > 0 && isCapitalised(string(c)) {
			method.WriteByte('_')
		}
		method.WriteString(strings.ToLower(string(c)))
	}
	return method.String()
}

// traitUse says whether some calls need a name in scope, as a trait that they never mention.
func (rs *rust) traitUse(binding *symbol, calls []*node) (needed, perhaps bool) {
	v, name := rs.valueOf(rs.follow(binding, typeSpace)), binding.name
	if binding.kind == importKind && binding.decl.up("use_declaration") != nil {
		path := usePathOf(binding.decl)
		name = nth(path, len(path)-1).text()
	}
	calling := func(match func(string) bool) bool {
		return slices.ContainsFunc(calls, func(call *node) bool { return match(call.text()) })
	}
	switch {
	case v.sym != nil:
		return v.sym.kind == interfaceKind && calling(func(method string) bool { return v.sym.members.get(method, anySpace) != nil }), false
	case !isCapitalised(name) || strings.ToUpper(name) == name:
		return false, false
	case !v.vendor && !strings.HasSuffix(name, "Ext") && name != "IsTerminal" && name != "ToSocketAddrs":
		return calling(func(method string) bool { return oneOf(method, standardTraits(name)) }), false
	}
	// A library's name may be a trait unless it is used as only a type can be.
	isType := slices.ContainsFunc(binding.file().names[binding.name], func(n *node) bool {
		if n.parent.is("generic_type") && n.field == "type" {
			n = n.parent
		}
		return n.declares == nil && (n.field == "type" || n.field == "return_type" || n.field == "function" || n.parent.is("type_arguments"))
	})
	return false, !isType && slices.ContainsFunc(calls, func(call *node) bool { return rs.meaning(call).sym == nil })
}

// callsIn returns the names of the methods, associated items and macros that some code of a file uses.
func callsIn(f *file, keep func(*node) bool) []*node {
	return slices.DeleteFunc(f.identifiers(), func(n *node) bool {
		call := n.sibling(-1).is("::") || n.sibling(1).is("!") && n.text() != "format" ||
			n.sibling(-1).is(".") && (n.parent.field == "function" || n.parent.is("token_tree", "token_repetition"))
		return !call || !keep(n) || n.up("use_declaration") != nil
	})
}
