package syntax

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

// A loadStep is something that a module does as it loads: it imports a module, or reads a name from one.
type loadStep struct {
	at     *node
	module *file
	reads  bool
}

// A pythonLoader plays through imports in the order in which Python runs them.
type pythonLoader struct {
	*python
	steps   map[*file][]loadStep
	reached map[*file]int // how far each module has run
	early   []loadStep    // the reads of names that are not bound yet
}

// checkLoading refuses a change after which a module would read a name before it is bound. A cycle that
// works from one end may fail from another, so the imports are played through from each module in reach.
func (py *python) checkLoading(r *relocation, next *project) error {
	var changed []string
	for _, path := range py.paths {
		if f := py.files[path]; len(r.edits[f]) > 0 && !f.created {
			changed = append(changed, path)
		}
	}
	after := &pythonLoader{python: next.dialect.(*python), steps: map[*file][]loadStep{}}
	before := &pythonLoader{python: py, steps: map[*file][]loadStep{}}
	entries := map[string]bool{}
	for _, path := range changed {
		after.play(path)
		for f := range after.reached {
			entries[f.path] = true
		}
	}
	for _, entry := range slices.Sorted(maps.Keys(entries)) {
		if r.to.created && entry == r.to.path {
			continue
		}
		early := after.play(entry)
		if len(early) == 0 {
			continue
		}
		already := before.play(entry)
		for _, read := range early {
			if name := read.at.text(); !slices.ContainsFunc(already, func(old loadStep) bool { return old.at.text() == name }) {
				return fmt.Errorf("%s would need %s before %s has defined it, when %s is imported; name another file",
					read.at.file.name, name, read.module.name, py.src.Name(entry))
			}
		}
	}
	return next.err
}

// play imports one module into a fresh interpreter, and returns the reads that come too early.
func (l *pythonLoader) play(path string) []loadStep {
	l.reached, l.early = map[*file]int{}, nil
	l.start(l.file(path))
	return l.early
}

func (l *pythonLoader) start(f *file) {
	folder := filepath.Dir(f.path)
	if isPackageFile(f) {
		folder = filepath.Dir(folder)
	}
	if _, started := l.reached[f]; !started && folder != filepath.Dir(folder) && l.isPackage(folder) {
		l.start(l.moduleAt(folder).file())
	}
	if _, started := l.reached[f]; started {
		return
	}
	for _, step := range l.stepsOf(f) {
		l.reached[f] = step.at.start
		if !step.reads {
			l.start(step.module)
			continue
		}
		reached, started := l.reached[step.module]
		if sym := step.module.top.get(step.at.text(), valueSpace); started && sym != nil && sym.names[0].start > reached {
			l.early = append(l.early, step)
		}
	}
	l.reached[f] = len(f.text)
}

func (l *pythonLoader) stepsOf(f *file) []loadStep {
	steps, ok := l.steps[f]
	if ok {
		return steps
	}
	add := func(at *node, module *symbol, reads bool) {
		if module != nil && module.kind == moduleKind && module.members != nil {
			steps = append(steps, loadStep{at, module.file(), reads})
		}
	}
	for _, n := range f.identifiers() {
		if n.link == nil && importEntry(n) != nil || n.up("lambda", "string") != nil || n.up("function_definition").child("body").holds(n) || runningFunction(n) != nil ||
			onlyForTypeCheckers(n) || n.up("type") != nil && postponesAnnotations(f) {
			continue
		}
		switch provider := l.providerOf(n); {
		case n.up("import_statement", "import_from_statement") == nil && provider != nil:
			add(n, provider, true)
		case provider != nil:
			add(n, provider, false)
			if provider.members != nil && provider.file() != f && provider.members.get(n.text(), valueSpace) != nil && !l.linked(n, anySpace).isModule() {
				add(n, provider, true)
			} else {
				add(n, l.linked(n, anySpace).sym, false)
			}
		case n.up("import_statement", "import_from_statement") != nil:
			add(n, l.linked(n, anySpace).sym, false)
		default:
			if sym := f.top.get(n.text(), valueSpace); sym != nil && sym.names[0].start > n.start && l.isFree(n) {
				add(n, f.top.owner, true)
			}
		}
	}
	l.steps[f] = steps
	return steps
}
