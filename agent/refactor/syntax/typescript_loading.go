package syntax

import (
	"fmt"
	"slices"
)

// A loadGraph holds the import cycle that one module lies on.
type loadGraph struct {
	imports map[string][]string // by path, in the order in which they load
	cycle   []string
	early   map[string][]*symbol // what each module of the cycle takes from the others as it loads
}

// checkLoading refuses a move after which a module runs before a value that it needs exists.
// That depends on where a cycle is entered, so it plays the loading through from each module, before and after.
func (ts *typescript) checkLoading(r *relocation, next *project) error {
	after := next.dialect.(*typescript).loadGraph(r.to.path)
	if len(after.cycle) < 2 {
		return next.err
	}
	source, target := ts.loadGraph(r.from.path), ts.loadGraph(r.to.path)
	for _, entry := range after.cycle {
		was := entry
		if entry == r.to.path && r.to.created {
			was = r.from.path
		}
		known := slices.Concat(source.tooEarly(was), target.tooEarly(was))
		for _, use := range after.tooEarly(entry) {
			// A function is hoisted, but the moved code may not call one early, as that may use the values around it.
			hoisted := use.sym.kind == functionKind && !isCommonJS(use.sym.file()) && use.by != r.to.path
			if hoisted || slices.ContainsFunc(known, func(old earlyUse) bool { return old.sym.name == use.sym.name }) {
				continue
			}
			return fmt.Errorf("%s would need %s before %s has loaded, as the two would import each other; move what they share to a third file first",
				r.src.Name(use.by), use.sym.name, use.sym.file().name)
		}
	}
	return next.err
}

func (ts *typescript) loadGraph(start string) loadGraph {
	g := loadGraph{imports: map[string][]string{}, early: map[string][]*symbol{}}
	importers := map[string][]string{}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		if _, seen := g.imports[path]; seen {
			continue
		}
		g.imports[path] = ts.loadedBy(ts.file(path))
		for _, imported := range g.imports[path] {
			importers[imported], queue = append(importers[imported], path), append(queue, imported)
		}
	}
	g.cycle = postorder(importers, start)
	for _, path := range g.cycle {
		for _, n := range ts.file(path).identifiers() {
			if n.up("import_statement") != nil || !isEager(n) || !isValueUse(n) {
				continue
			}
			if sym := ts.meaning(n).sym; sym != nil && sym.name != "" && sym.file() != n.file && sym.scope == sym.file().top {
				g.early[path] = append(g.early[path], sym)
			}
		}
	}
	return g
}

// loadedBy returns the project's modules that a file loads. The compiler drops an import of types alone.
func (ts *typescript) loadedBy(f *file) (paths []string) {
	f.root.walk(func(n *node) {
		source := requiredModule(n)
		switch {
		case source != nil && (n.child("function").text() == "import" || !isEager(n)), n.has("type"):
			return
		case n.is("export_statement"), n.is("import_statement") && (isJavaScript(f) || !ts.importsOnlyTypes(n)):
			source = n.child("source")
		}
		if module := ts.module(source).sym; module != nil {
			paths = append(paths, module.file().path)
		}
	})
	return paths
}

func (ts *typescript) importsOnlyTypes(statement *node) bool {
	only := statement.has("import_clause")
	statement.walk(func(name *node) {
		if name.declares != nil && slices.ContainsFunc(name.file.names[name.text()], func(use *node) bool { return !statement.holds(use) && isValueUse(use) }) {
			only = false
		}
	})
	return only
}

type earlyUse struct {
	by  string
	sym *symbol
}

// tooEarly returns the values that are used before their module has run, if loading starts at entry.
func (g loadGraph) tooEarly(entry string) (uses []earlyUse) {
	order := postorder(g.imports, entry)
	waiting := map[string]bool{}
	for _, path := range order {
		waiting[path] = true
	}
	for _, path := range order {
		delete(waiting, path)
		for _, sym := range g.early[path] {
			if waiting[sym.file().path] {
				uses = append(uses, earlyUse{path, sym})
			}
		}
	}
	return uses
}

// postorder lists what can be reached from start, each after what it leads to.
func postorder(edges map[string][]string, start string) (order []string) {
	seen := map[string]bool{}
	var visit func(string)
	visit = func(path string) {
		if !seen[path] {
			seen[path] = true
			for _, next := range edges[path] {
				visit(next)
			}
			order = append(order, path)
		}
	}
	visit(start)
	return order
}
