package golang

import (
	"go/build"
	"go/build/constraint"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/change"
)

// maxBuilds bounds the builds that one refactoring analyses. Files that need more are named.
const maxBuilds = 16

const (
	systems       = "linux windows darwin freebsd netbsd openbsd dragonfly solaris illumos aix android ios plan9 js wasip1 zos"
	architectures = "amd64 arm64 386 arm wasm loong64 mips mipsle mips64 mips64le ppc64 ppc64le riscv64 s390x"
)

// A platform is one choice of system, architecture and tags.
type platform struct{ build.Context }

func (p *project) defaultPlatform() platform {
	env := p.env()
	c := build.Default
	c.GOOS, c.GOARCH, c.CgoEnabled = env.GOOS, env.GOARCH, true
	for flag := range strings.FieldsSeq(env.GOFLAGS) {
		if tags, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
			c.BuildTags = strings.Split(tags, ",")
		}
	}
	return platform{c}
}

// compiles reports whether a platform takes a file. It reads the file only if its name does not rule it out.
func (p *project) compiles(pl platform, path string) bool {
	// Most files have no constraint in their name or their head, and go/build takes long to find that out.
	if name := filepath.Base(path); name[0] != '.' && !strings.Contains(name, "_") {
		if f := p.file(path); !strings.Contains(f.text[:f.header.start], "build") {
			return true
		}
	}
	pl.OpenFile = func(path string) (io.ReadCloser, error) {
		f := p.file(path)
		return io.NopCloser(strings.NewReader(strings.TrimPrefix(f.text[:f.header.start], change.BOM) + "package p\n")), nil
	}
	ok, err := pl.MatchFile(filepath.Dir(path), filepath.Base(path))
	return ok && err == nil
}

// platformFor finds a platform, close to the default, that compiles a file.
func (p *project) platformFor(f *file) (platform, bool) {
	pl := p.defaultPlatform()
	if f.isScript() {
		return pl, true
	}
	oses := slices.Concat([]string{pl.GOOS}, strings.Fields(systems))
	arches := slices.Concat([]string{pl.GOARCH}, strings.Fields(architectures))
	var tags []string
	if expr := f.buildLine(); expr != nil {
		expr.Eval(func(tag string) bool {
			if !slices.Contains(oses, tag) && !slices.Contains(arches, tag) && tag != "unix" && len(tags) < 4 {
				tags = append(tags, tag)
			}
			return false
		})
	}
	releases, usual := pl.ReleaseTags, pl.BuildTags
	for _, pl.GOARCH = range arches {
		for _, pl.GOOS = range oses {
			for flipped := range 1 << len(tags) {
				pl.CgoEnabled, pl.ReleaseTags, pl.BuildTags = true, releases, usual
				for i, tag := range tags {
					if flipped>>i&1 == 1 {
						pl.flip(tag)
					}
				}
				if p.compiles(pl, f.path) {
					return pl, true
				}
			}
		}
	}
	return p.defaultPlatform(), false
}

func (pl *platform) flip(tag string) {
	if release := slices.Index(pl.ReleaseTags, tag); release >= 0 {
		pl.ReleaseTags = pl.ReleaseTags[:release]
	} else if tag == "cgo" {
		pl.CgoEnabled = false
	} else {
		pl.BuildTags = append(slices.Clone(pl.BuildTags), tag)
	}
}

// buildLine returns a file's //go:build expression, or nil.
func (f *file) buildLine() constraint.Expr {
	for line := range strings.Lines(change.Plain(f.text[:f.header.start])) {
		if line = strings.TrimSpace(line); constraint.IsGoBuild(line) {
			expr, _ := constraint.Parse(line) // the go command reports a bad one
			return expr
		}
	}
	return nil
}

// constraint returns all that a file's name and //go:build line demand, or "".
func (f *file) constraint() string {
	expr := f.buildLine()
	parts := strings.Split(strings.TrimSuffix(strings.TrimSuffix(filepath.Base(f.path), ".go"), "_test"), "_")[1:]
	for _, known := range []string{architectures, systems} {
		last := len(parts) - 1
		if last < 0 || !slices.Contains(strings.Fields(known), parts[last]) {
			continue
		}
		if tag := (&constraint.TagExpr{Tag: parts[last]}); expr == nil {
			expr = tag
		} else if expr.String() != tag.Tag {
			expr = &constraint.AndExpr{X: tag, Y: expr}
		}
		parts = parts[:last]
	}
	if expr == nil {
		return ""
	}
	return expr.String()
}

// isScript reports whether a file is a program of its own, to be started with "go run".
func (f *file) isScript() bool {
	if f.pkg != "main" {
		return false
	}
	expr := f.buildLine()
	return expr != nil && spells(expr.String(), "ignore") && !expr.Eval(func(tag string) bool { return tag != "ignore" })
}

// otherBuilds visits worlds until each of the files has been in one, first
// included. It returns a note for the files that are left.
func (p *project) otherBuilds(first *world, files []*file, visit func(*world, []*file) error) (notes []string, err error) {
	var left []string
	files = slices.DeleteFunc(slices.Clone(files), first.has)
	for builds := 1; len(files) > 0; {
		pl, ok := p.platformFor(files[0])
		w := p.newWorld(pl)
		if !ok || builds == maxBuilds || !w.has(files[0]) {
			left, files = append(left, p.src.Name(files[0].path)), files[1:]
			continue
		}
		builds++
		if err := visit(w, slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return !w.has(f) })); err != nil {
			return nil, err
		}
		files = slices.DeleteFunc(files, w.has)
	}
	if left != nil {
		notes = []string{"Not covered, because of their build tags or package clauses: " + strings.Join(left, ", ")}
	}
	return notes, nil
}
