//go:build cgo

package syntax

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/txtar"

	"stoker/agent/change"
	"stoker/agent/refactor"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

type memory map[string]string

func (m memory) path(name string) string {
	if name == "" {
		return ""
	}
	return filepath.Join(string(filepath.Separator)+"my project", name)
}

func (m memory) source() refactor.Source {
	return refactor.Source{
		Root: m.path("."),
		Read: func(path string) (string, error) {
			if text, ok := m[path]; ok {
				return text, nil
			}
			return "", fs.ErrNotExist
		},
		Files: func(context.Context) ([]string, error) { return slices.Sorted(maps.Keys(m)), nil },
	}
}

// target reads a name, or "file@text" for the place where that text first stands.
func (m memory) target(spec string) refactor.Target {
	if name, text, ok := strings.Cut(spec, "@"); ok {
		return refactor.Target{Path: m.path(name), Offset: strings.Index(m[m.path(name)], text)}
	}
	return refactor.Target{Name: spec}
}

// run carries out one command, and describes its result. Every line of the files must still end in lineEnd.
func (m memory) run(t *testing.T, l *language, command, lineEnd string) string {
	var result refactor.Result
	var err error
	var out strings.Builder
	switch args := strings.Fields(command); args[0] {
	case "rename":
		result, err = l.Rename(t.Context(), m.source(), m.target(args[1]), args[2])
	case "extract":
		result, err = l.Extract(t.Context(), m.source(), args[1], m.path(args[2]), m.path(args[3]))
	case "move":
		result, err = l.Move(t.Context(), m.source(), m.target(args[1]), "", args[2])
	case "references":
		places, err := l.References(t.Context(), m.source(), m.target(args[1]))
		for _, place := range places {
			fmt.Fprintf(&out, "%s:%d %s\n", place.Name, place.Line, place.Text)
		}
		if err != nil {
			t.Error(err)
		}
	case "at":
		at := m.target(args[1])
		fmt.Fprintf(&out, "%+v\n", l.At(at.Path, m[at.Path], at.Offset))
	}
	if err != nil {
		return "refused: " + err.Error() + "\n"
	}
	for _, f := range result.Set.Files {
		after := f.After()
		if after != change.WithLineEnd(after, lineEnd) || strings.LastIndex(after, change.BOM) != strings.Index(f.Before, change.BOM) && !f.Delete && !f.Create {
			t.Errorf("%s: %s has lost its line ends or its mark: %q", command, f.Path, after)
		}
		name, _ := filepath.Rel(m.path("."), f.Path)
		fmt.Fprintf(&out, "%s:\n", filepath.ToSlash(name))
		before := change.Plain(f.Before)
		diff, _ := udiff.ToUnified("", "", before, udiff.Lines(before, change.Plain(after)), 0)
		for line := range strings.Lines(diff) {
			if !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") && !strings.HasPrefix(line, "@@") {
				out.WriteString(line)
			}
		}
	}
	for _, doubt := range result.Doubtful {
		fmt.Fprintf(&out, "doubt: %s:%d %s\n", doubt.Place.Name, doubt.Place.Line, doubt.Place.Text)
	}
	for _, note := range result.Notes {
		fmt.Fprintf(&out, "note: %s\n", note)
	}
	return out.String()
}

// TestRefactorings runs the commands at the head of each archive on its files, as they are and with CRLF and a byte-order mark.
func TestRefactorings(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			golden := strings.TrimSuffix(path, ".txtar") + ".want"
			for _, lineEnd := range []string{"\n", "\r\n"} {
				files := memory{}
				for _, f := range archive.Files {
					files[files.path(f.Name)] = change.WithLineEnd(string(f.Data), lineEnd)
					if lineEnd != "\n" && !strings.HasSuffix(f.Name, ".toml") {
						files[files.path(f.Name)] = change.BOM + files[files.path(f.Name)]
					}
				}
				var got string
				for command := range strings.Lines(string(archive.Comment)) {
					got += "> " + command + files.run(t, languageOf(archive.Files[0].Name), command, lineEnd)
				}
				if *update && lineEnd == "\n" {
					_ = os.WriteFile(golden, []byte(got), 0o644)
				}
				if want, _ := os.ReadFile(golden); got != string(want) {
					t.Errorf("with %q:\n%s", lineEnd, udiff.Unified("want", "got", string(want), got))
				}
			}
		})
	}
}

func TestSyntaxErrorsHavePositions(t *testing.T) {
	for path, text := range map[string]string{
		"a.rs": "fn a() {}\nfn b( {}\n", "a.py": "x = 1\ndef f(:\n  pass\n", "a.ts": "let a;\nlet b = (;\n", "A.java": "class A {\nint x }\n", "a.c": "int a;\nint b(;\n",
	} {
		if errs := languageOf(path).SyntaxErrors(path, text); len(errs) == 0 || errs[0].Line != 2 {
			t.Errorf("%s: %v", path, errs)
		}
	}
}

// FuzzRefactorings checks that no text, however broken, makes a refactoring panic or hang.
func FuzzRefactorings(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, _ := txtar.ParseFile(path)
		for _, file := range archive.Files {
			for cut := 0; cut < len(file.Data); cut += 37 {
				f.Add(filepath.Ext(file.Name), string(file.Data[:cut])+string(file.Data[min(cut+cut%5, len(file.Data)):]), uint(cut*7))
			}
		}
	}
	f.Fuzz(func(t *testing.T, extension, text string, at uint) {
		l, files := languageOf("a"+extension), memory{}
		if l == nil || strings.Contains(extension, "/") {
			return
		}
		path, offset := files.path("a"+extension), int(at%uint(len(text)+1))
		files[path] = text
		l.SyntaxErrors(path, text)
		spot := l.At(path, text, offset)
		_, _ = l.Rename(t.Context(), files.source(), refactor.Target{Path: path, Offset: offset}, "other")
		for _, d := range l.Declarations(path, text) {
			_, _ = l.Extract(t.Context(), files.source(), d.Name, path, files.path("b"+extension))
			_, _ = l.Move(t.Context(), files.source(), refactor.Target{Name: spot.Method}, "", d.Name)
		}
	})
}

func BenchmarkAt(b *testing.B) {
	for path, unit := range map[string]string{
		"a.rs": "impl T {\n    /// Adds.\n    fn add(&self, a: u8) -> u8 {\n        a + \"text\".len() }\n}\n",
		"a.py": "class T:\n    # Adds.\n    def add(self, a):\n        return a + len(\"text\")\n\n",
		"a.ts": "class T {\n  // Adds.\n  add(a: number): number {\n    return a + \"text\".length }\n}\n",
	} {
		text := strings.Repeat(unit, 1000)
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				if spot := languageOf(path).At(path, text, strings.LastIndex(text, "add")); spot.Method != "T.add" {
					b.Fatal(spot)
				}
			}
		})
	}
}
