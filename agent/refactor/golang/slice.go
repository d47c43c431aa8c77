package golang

import "slices"

// A slice is the part of a program that some declarations need in order to be
// type-checked: those that they name, and so on. It holds no body but theirs,
// and no method whose name is never spelled. It is found from words alone, so
// it errs on the large side, and is still a small part of the whole.
type slice struct {
	*world
	units  []*unit         // in the order in which they were reached
	unitOf map[*file]*unit // of the files that are in the slice
	decls  map[*decl]bool  // true where the body is in too

	active     map[*unit]bool
	qualifiers map[*file]map[string][]string // import paths by local name
	members    map[string]bool               // words that may select or declare a method
	waiting    map[string][]pending          // methods of reached types, by name
	queue      []pending
}

type pending struct {
	unit *unit
	decl *decl
	body bool
}

// newSlice starts a slice in which the methods with the given names matter.
func (w *world) newSlice(methods ...string) *slice {
	s := &slice{
		world: w, unitOf: map[*file]*unit{}, decls: map[*decl]bool{}, active: map[*unit]bool{},
		qualifiers: map[*file]map[string][]string{}, members: map[string]bool{"Error": true}, waiting: map[string][]pending{},
	}
	for _, name := range methods {
		s.members[name] = true
	}
	return s
}

// add takes in each file's header, and the declarations that keep accepts, with their bodies.
func (s *slice) add(files []*file, keep func(*decl) bool) *slice {
	inParallel(files, func(f *file) []*decl { return f.decls() })
	for _, f := range files {
		u := s.world.unitOf(f)
		if u == nil {
			continue
		}
		s.enter(u, f)
		for _, d := range f.decls() {
			if keep(d) {
				s.reach(pending{u, d, true})
			}
		}
	}
	for len(s.queue) > 0 && s.ctx.Err() == nil {
		next := s.queue[len(s.queue)-1]
		s.queue = s.queue[:len(s.queue)-1]
		s.follow(next)
	}
	return s
}

func everything(*decl) bool { return true }

// addSpelling takes in the declarations that spell any of the names.
func (s *slice) addSpelling(files []*file, names ...string) *slice {
	return s.add(spelling(files, names...), func(d *decl) bool {
		return slices.ContainsFunc(names, func(name string) bool { return spells(d.text(), name) })
	})
}

func spelling(files []*file, names ...string) []*file {
	return slices.DeleteFunc(slices.Clone(files), func(f *file) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return spells(f.text, name) })
	})
}

func (s *slice) enter(u *unit, f *file) {
	if s.unitOf[f] != nil {
		return
	}
	s.unitOf[f] = u
	paths := map[string][]string{}
	for _, spec := range f.imports {
		if spec.name != "_" {
			name := s.localName(u, spec)
			paths[name] = append(paths[name], spec.path)
		}
	}
	s.qualifiers[f] = paths
	if s.active[u] {
		return
	}
	s.active[u], s.units = true, append(s.units, u)
	// A type can get its methods through an alias that nothing else names.
	for receiver := range u.index().methods {
		if slices.ContainsFunc(u.index().names[receiver], func(d *decl) bool { return d.alias }) {
			s.reachName(u, receiver)
		}
	}
}

func (s *slice) reach(p pending) {
	body, known := s.decls[p.decl]
	if known && (body || !p.body) {
		return
	}
	s.decls[p.decl] = p.body
	s.queue = append(s.queue, p)
	s.enter(p.unit, p.decl.file)
	if known || p.decl.keyword != "type" {
		return
	}
	for _, name := range p.decl.names {
		for _, method := range p.unit.index().methods[name] {
			if name := method.names[0]; s.members[name] {
				s.reach(pending{unit: p.unit, decl: method})
			} else {
				s.waiting[name] = append(s.waiting[name], pending{unit: p.unit, decl: method})
			}
		}
	}
}

func (s *slice) reachName(u *unit, name string) {
	if name == "_" || name == "init" {
		return
	}
	for _, d := range u.index().names[name] {
		s.reach(pending{unit: u, decl: d})
	}
}

func (s *slice) reachImported(from *unit, paths []string, name string) {
	for _, path := range paths {
		if u := s.importOf(from, path); u != nil && path != "unsafe" {
			s.reachName(u, name)
		}
	}
}

func (s *slice) reachMember(name string) {
	if !s.members[name] {
		s.members[name] = true
		for _, method := range s.waiting[name] {
			s.reach(method)
		}
	}
}

// follow reaches all that a declaration's words may mean.
func (s *slice) follow(p pending) {
	d := p.decl
	l := lexer{text: d.file.text[:d.end], at: d.start}
	if !p.body && d.body > 0 {
		l.text = d.file.text[:d.body]
	}
	qualifiers := s.qualifiers[d.file]
	dotted := qualifiers["."]
	previous, dots := "", 0
	for kind := l.code(); kind != endOfText; kind = l.code() {
		switch {
		case kind == '.':
			dots++
			continue
		case kind != word:
			if kind == '(' && previous != "" {
				s.reachMember(previous)
			}
			previous, dots = "", 0
			continue
		case dots == 1:
			s.reachImported(p.unit, qualifiers[previous], l.token())
			s.reachMember(l.token())
		default:
			s.reachName(p.unit, l.token())
			s.reachImported(p.unit, dotted, l.token())
		}
		previous, dots = l.token(), 0
	}
}

// hasInterfaceWith reports whether an interface in the slice declares a method.
func (s *slice) hasInterfaceWith(method string) bool {
	for d, body := range s.decls {
		text := d.text()
		if !body && d.body > 0 {
			text = d.file.text[d.start:d.body]
		}
		if !spells(text, method) || !spells(text, "interface") {
			continue
		}
		for l := (lexer{text: text}); l.code() != endOfText; {
			if l.token() == "interface" && l.code() == '{' {
				inside := l
				inside.skip()
				if spells(text[l.at:inside.at], method) {
					return true
				}
			}
		}
	}
	return method == "Error"
}
