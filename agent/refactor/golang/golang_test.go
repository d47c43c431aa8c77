package golang

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"stoker/agent/apptest/kit"
	"stoker/agent/change"
	"stoker/agent/refactor"
)

// TestCases runs testdata/*.txtar, with LF and again with CRLF line ends. Each step starts from the archive's files:
//
//	rename TARGET NEW | extract SYMBOL FROM TO | move METHOD TYPE | references TARGET
//
// A TARGET is a name, or FILE@TEXT for the first place where TEXT starts. Lines below a step check it:
//
//	error REGEXP      it is refused
//	has FILE REGEXP   the file's text afterwards; "lacks" is the opposite
//	note REGEXP       its notes, doubts and references
//	broken            the result need not pass go vet, as it otherwise must
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		must(t, err)
		for _, end := range []string{"\n", "\r\n"} {
			t.Run(filepath.Base(path)+map[string]string{"\r\n": "+crlf"}[end], func(t *testing.T) {
				t.Parallel()
				root, err := filepath.EvalSymlinks(t.TempDir())
				must(t, err)
				kit.Write(t, filepath.Join(root, "go.mod"), "module example.com/m\n\ngo 1.26\n")
				for _, f := range archive.Files {
					kit.Write(t, filepath.Join(root, f.Name), change.WithLineEnd(string(f.Data), end))
				}
				for step := range strings.SplitSeq(strings.TrimSpace(string(archive.Comment)), "\n\n") {
					lines := slices.DeleteFunc(strings.Split(step, "\n"), func(line string) bool { return line[0] == '#' })
					t.Run(lines[0], func(t *testing.T) { runStep(t, root, end, strings.Fields(lines[0]), lines[1:]) })
				}
			})
		}
	}
}

func runStep(t *testing.T, root, end string, words, checks []string) {
	src, target := sourceOf(root), refactor.Target{Name: words[1]}
	if name, text, ok := strings.Cut(words[1], "@"); ok {
		path := filepath.Join(root, name)
		target = refactor.Target{Path: path, Offset: strings.Index(kit.Read(t, path), text)}
	}
	var result refactor.Result
	var err error
	switch words[0] {
	case "rename":
		result, err = Language{}.Rename(t.Context(), src, target, words[2])
	case "extract":
		result, err = Language{}.Extract(t.Context(), src, words[1], filepath.Join(root, words[2]), filepath.Join(root, words[3]))
	case "move":
		result, err = Language{}.Move(t.Context(), src, target, "", words[2])
	default:
		places, failure := Language{}.References(t.Context(), src, target)
		result.Notes, err = []string{fmt.Sprint(places)}, failure
	}
	if want, refused := strings.CutPrefix(append(checks, "")[0], "error "); refused != (err != nil) || refused && !regexp.MustCompile("(?s)"+want).MatchString(err.Error()) {
		t.Fatalf("error: %v", err)
	}
	for _, doubt := range result.Doubtful {
		result.Notes = append(result.Notes, "doubt "+doubt.Place.String())
	}
	defer write(t, result.Set)()
	for _, f := range result.Set.Files {
		if change.WithLineEnd(f.After(), end) != f.After() {
			t.Errorf("%s has other line ends: %q", f.Path, f.After())
		}
	}
	notes := strings.Join(result.Notes, "\n")
	if strings.Contains(notes, "doubt ") && !slices.Contains(checks, "broken") {
		t.Errorf("notes: %s", notes)
	}
	for _, check := range checks {
		kind, want, _ := strings.Cut(check, " ")
		text := notes
		switch kind {
		case "has", "lacks":
			var name string
			name, want, _ = strings.Cut(want, " ")
			text = change.Plain(kit.Read(t, filepath.Join(root, name)))
		case "error", "broken":
			continue
		}
		if regexp.MustCompile(want).MatchString(text) == (kind == "lacks") {
			t.Errorf("%s fails on:\n%s", check, text)
		}
	}
	if len(result.Set.Files) > 0 && end == "\n" && !slices.Contains(checks, "broken") {
		if out, err := goCommand(root, "vet", "./..."); err != nil {
			t.Error(out)
		}
	}
}

func TestAt(t *testing.T) {
	const text = "package p\n\n// Doc names f.\nfunc f(größe int) {\n\tprintln(\"s\", größe)\n}\n\nfunc (t *T[K]) m() {}\n\nvar (\n\ta = 1\n\tb = a\n)\n"
	for mark, want := range map[string]refactor.Spot{
		"f.":     {},
		"func f": {Declaration: "f"},
		"öße in": {Identifier: "größe", Declaration: "f"},
		"s\"":    {},
		"größe)": {Identifier: "größe"},
		"m()":    {Identifier: "m", Method: "T.m"},
		"b =":    {Identifier: "b", Declaration: "b"},
	} {
		if got := (Language{}).At("p.go", text, strings.Index(text, mark)); got != want {
			t.Errorf("at %q: %+v, want %+v", mark, got, want)
		}
	}
}

// FuzzOutline holds the quick splitter to go/parser: on valid code they agree, and no text makes it panic or hang.
func FuzzOutline(f *testing.F) {
	own, _ := filepath.Glob("*.go")
	for _, path := range own {
		data, err := os.ReadFile(path)
		must(f, err)
		f.Add(string(data))
	}
	f.Add("\uFEFFpackage p; import (. `a`; _ \"b\"); var (a, b = '}', `)`; c struct{}); func f() interface{ m() } { /* } */ }; func (T[K]) g()")
	f.Add("package p\nvar (\n\tx = 1 +\n\t\t2 // c\n\ty func() /*\n*/\n)\ntype\nT = *\nint\nfunc f() {\nfunc g() {}\n) ]")
	f.Fuzz(func(t *testing.T, text string) {
		outline := newFile("p.go", text)
		Language{}.At("p.go", text, len(text)/2)
		Language{}.Declarations("p.go", text)
		Language{}.SyntaxErrors("p.go", text)
		tree, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
		if err != nil {
			return
		}
		var got, want []string
		for _, spec := range outline.imports {
			got = append(got, spec.path)
		}
		for _, d := range outline.decls() {
			got = append(got, fmt.Sprint(d.start, d.names))
		}
		for _, spec := range tree.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			want = append(want, path)
		}
		for _, d := range tree.Decls {
			var names []string
			switch d := d.(type) {
			case *ast.FuncDecl:
				names = []string{d.Name.Name}
			case *ast.GenDecl:
				if d.Tok == token.IMPORT {
					continue
				}
				for _, spec := range d.Specs {
					names = append(names, namesOf(spec)...)
				}
			}
			want = append(want, fmt.Sprint(nodeSpan(d).start, names))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
