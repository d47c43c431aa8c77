package golang

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/refactor"
)

// Extract moves a top-level declaration to another file, in any package of the project.
func (Language) Extract(ctx context.Context, src refactor.Source, symbol, from, to string) (refactor.Result, error) {
	p, err := open(ctx, src, from, to)
	if err != nil {
		return refactor.Result{}, err
	}
	result, err := p.extract(symbol, from, to)
	if err != nil {
		return refactor.Result{}, fmt.Errorf("cannot move %s to %s: %w", symbol, src.Name(to), err)
	}
	return result, nil
}

func (p *project) extract(symbol, from, to string) (refactor.Result, error) {
	if _, err := p.read(from); err != nil {
		return refactor.Result{}, err
	}
	if from == to {
		return refactor.Result{}, errors.New("it is in that file already")
	}
	source := p.file(from)
	d, name := source.find(symbol)
	if d == nil {
		return refactor.Result{}, fmt.Errorf("%s has no top-level declaration of that name", p.src.Name(from))
	}
	m, err := p.newMoving(source, to)
	if err != nil {
		return refactor.Result{}, err
	}
	if d.receiver != "" && m.crosses {
		return refactor.Result{}, fmt.Errorf("a method stays in the package of its type; move %s, and its methods go with it", d.receiver)
	}
	for _, path := range p.list(source.dir()) {
		if other := p.file(path); m.crosses && other.pkg == source.pkg && other.constraint() != source.constraint() && !other.isScript() {
			if twin, _ := other.find(name); twin != nil && twin.receiver == "" && !source.isScript() {
				return refactor.Result{}, fmt.Errorf("%s declares it too, for other builds, and one cannot leave the package without the other",
					p.where(spot{other, twin.start}))
			}
		}
	}
	m.take(d, name)
	if m.crosses && d.keyword == "type" {
		if err := m.takeMethods(name); err != nil {
			return refactor.Result{}, err
		}
	}
	set, err := m.run(fmt.Sprintf("Move %s to %s", symbol, p.src.Name(to)), nil)
	if err != nil {
		return refactor.Result{}, err
	}
	problems, err := m.problems(set, false)
	if len(problems) > 0 {
		err = fmt.Errorf("it would not compile:\n  %s", strings.Join(problems[:min(len(problems), 8)], "\n  "))
	}
	return refactor.Result{Set: set, Notes: m.notes}, err
}

// find returns the declaration of "Name" or "Type.method". A bare name is a method's only if nothing else has it.
func (f *file) find(symbol string) (*decl, string) {
	receiver, name, dotted := strings.Cut(strings.ReplaceAll(symbol, "::", "."), ".")
	if !dotted || receiver == f.pkg {
		receiver, name = "", symbol[strings.LastIndexAny(symbol, ".:")+1:]
	}
	var methods []*decl
	for _, d := range f.decls() {
		if slices.Contains(d.names, name) {
			if d.receiver == receiver {
				return d, name
			}
			methods = append(methods, d)
		}
	}
	if len(methods) == 1 && !dotted {
		return methods[0], name
	}
	return nil, ""
}

// newMoving works out the package of the destination, and starts the file if it is new.
func (p *project) newMoving(source *file, to string) (*moving, error) {
	m := &moving{world: p.worldOf(source), source: source, edits: edits{}, imports: map[*file]*importPlan{}, done: map[*file]bool{}}
	base := filepath.Base(to)
	switch m.from = m.unitOf(source); {
	case m.from == nil || !source.own:
		return nil, fmt.Errorf("%s is in none of the project's packages", p.src.Name(source.path))
	case !isGo(to) || base[0] == '.' || base[0] == '_':
		return nil, errors.New("the go command would ignore a file of that name")
	case !p.owns(to):
		return nil, errors.New("that is outside the project")
	}
	text, err := p.read(to)
	if m.creates = errors.Is(err, fs.ErrNotExist); err != nil && !m.creates {
		return nil, err
	}
	if m.dest = p.file(to); m.dest.pkg == "" {
		header, err := m.newHeader(to)
		if err != nil {
			return nil, err
		}
		m.dest, m.destBefore = newFile(to, change.WithLineEnd(header, change.LineEnd(source.text))+strings.TrimPrefix(text, change.BOM)), text
	} else {
		m.destBefore = text
	}
	m.crosses = m.dest.dir() != source.dir() || m.dest.pkg != source.pkg
	if from, to := p.moduleOf(source.dir()), p.moduleOf(m.dest.dir()); m.crosses && (from.dir == "" || to.dir == "") {
		return nil, errors.New("without a go.mod, one package cannot import another; run go mod init first")
	}
	for _, u := range m.unitsIn(m.dest.dir(), "", nil) {
		if u.name == m.dest.pkg && (!u.files[0].isScript() || u.files[0] == m.dest) {
			m.to = u
		}
	}
	if !m.crosses {
		m.to = m.from
	}
	m.at = len(m.dest.text)
	return m, nil
}

// newHeader returns the licence, the build constraint and the package clause of a new file.
func (m *moving) newHeader(to string) (string, error) {
	name := strings.ToLower(assumedName(filepath.Base(filepath.Dir(to))))
	if units := m.unitsIn(filepath.Dir(to), "", nil); len(units) > 0 {
		name = strings.TrimSuffix(units[0].name, "_test")
	}
	if filepath.Dir(to) == m.source.dir() && (strings.HasSuffix(to, "_test.go") || !strings.HasSuffix(m.source.pkg, "_test")) {
		name = m.source.pkg
	}
	if !token.IsIdentifier(name) {
		return "", fmt.Errorf("%q cannot be a package's name; create the file with its package clause first", name)
	}
	header := ""
	above := change.Plain(m.source.text[:docStart(m.source.text, m.source.header.start, 0)])
	if licence, _, _ := strings.Cut(above, "\n\n"); strings.Contains(licence, "Copyright") || strings.Contains(licence, "SPDX-") {
		if !strings.Contains(licence, "go:build") && strings.Count(licence, "/*") == strings.Count(licence, "*/") {
			header = licence + "\n\n"
		}
	}
	if needed := m.source.constraint(); needed != "" && needed != newFile(to, "").constraint() {
		header += "//go:build " + needed + "\n\n"
	}
	return header + "package " + name + "\n", nil
}

// take adds a declaration to what moves: of a group, only the name's own line, if that can stand alone.
func (m *moving) take(d *decl, name string) {
	text := d.file.text
	whole := piece{file: d.file, code: withComments(text, d.span, d.floor()), decl: d, names: d.names}
	v := &view{slice: &slice{decls: map[*decl]bool{d: true}}, fset: token.NewFileSet()}
	t := v.parseFile(d.file)
	group, _ := t.Decls[len(t.Decls)-1].(*ast.GenDecl)
	if group != nil && len(group.Specs) > 1 {
		for i, spec := range group.Specs {
			if names := namesOf(spec); slices.Contains(names, name) && standsAlone(group, i) {
				code := t.span(spec)
				whole = piece{file: d.file, code: withComments(text, code, d.start), decl: d, names: names}
				m.edits.add(d.file, change.Edit{Start: code.start, End: code.start, New: d.keyword + " "})
			}
		}
	}
	if len(whole.names) > 1 {
		m.notes = append(m.notes, fmt.Sprintf("These are declared together, and move together: %s.", strings.Join(whole.names, ", ")))
	}
	m.pieces = append(m.pieces, whole)
}

func namesOf(spec ast.Spec) (names []string) {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		return []string{spec.Name.Name}
	case *ast.ValueSpec:
		for _, name := range spec.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

// standsAlone reports whether a line can leave its group without changing a constant's value.
func standsAlone(group *ast.GenDecl, index int) bool {
	if group.Tok != token.CONST {
		return true
	}
	for i, spec := range group.Specs {
		values := spec.(*ast.ValueSpec).Values
		counts := slices.ContainsFunc(values, func(value ast.Expr) (found bool) {
			for n := range ast.Preorder(value) {
				id, ok := n.(*ast.Ident)
				found = found || ok && id.Name == "iota"
			}
			return found
		})
		if i >= index && (counts || len(values) == 0) {
			return false
		}
	}
	return true
}

// takeMethods adds a type's methods, which must be in its package.
func (m *moving) takeMethods(name string) error {
	for _, path := range m.list(m.source.dir()) {
		f := m.file(path)
		if f.pkg != m.source.pkg || f.isScript() && f != m.source {
			continue
		}
		for _, d := range f.decls() {
			if d.receiver != name || len(d.names) == 0 {
				continue
			}
			if f.isTest() != m.source.isTest() || f.constraint() != m.source.constraint() {
				return fmt.Errorf("%s: its method %s must go with it, but is compiled only in tests or under other build tags",
					m.where(spot{f, d.start}), d.names[0])
			}
			m.pieces = append(m.pieces, piece{file: f, code: withComments(f.text, d.span, d.floor()), decl: d})
		}
	}
	return nil
}
