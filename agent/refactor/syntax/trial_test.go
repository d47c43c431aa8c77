//go:build cgo

package syntax

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stoker/agent/change"
	"stoker/agent/refactor"
)

var (
	trialRenames  = flag.Int("renames", 10, "renames per project in TestTrial")
	trialExtracts = flag.Int("extracts", 5, "extracts per project in TestTrial")
	trialSeed     = flag.Uint64("seed", 1, "seed of TestTrial")
	trialBatch    = flag.Int("batch", 5, "refactorings that TestTrial piles up before it runs the project's check")
)

// TestTrial refactors seeded random symbols of real projects, and runs each project's own check on the result.
// $STOKER_TRIALS holds a folder for each project, with a script called trial-check that passes. The folder's
// extension says which files to refactor: semver.rs, sqlparse.py, immer.ts.
func TestTrial(t *testing.T) {
	checks, _ := filepath.Glob(filepath.Join(os.Getenv("STOKER_TRIALS"), "*", "trial-check"))
	if len(checks) == 0 && os.Getenv("CI") != "" {
		t.Fatal("STOKER_TRIALS holds no projects")
	} else if len(checks) == 0 {
		t.Skip("STOKER_TRIALS holds no projects")
	}
	for _, check := range checks {
		project := filepath.Dir(check)
		t.Run(filepath.Base(project), func(t *testing.T) {
			tr := trial{T: t, language: languageOf(project), root: t.TempDir(), extension: filepath.Ext(project), random: rand.New(rand.NewPCG(*trialSeed, 0))}
			if err := os.CopyFS(tr.root, os.DirFS(project)); err != nil {
				t.Fatal(err)
			}
			if output, err := tr.check(); err != nil {
				t.Fatalf("the untouched project fails its check: %v\n%s", err, output)
			}
			done := tr.run("renames", *trialRenames, tr.rename) + tr.run("extracts", *trialExtracts, tr.extract)
			if total := *trialRenames + *trialExtracts; done*5 < total*4 {
				t.Errorf("only %d of %d went through without a refusal", done, total)
			}
		})
	}
}

type trial struct {
	*testing.T
	*language
	root, extension string
	random          *rand.Rand
}

func (tr *trial) check() (string, error) {
	cmd := exec.Command("sh", "trial-check")
	cmd.Dir = tr.root
	output, err := cmd.CombinedOutput()
	return string(output[:min(len(output), 1500)]), err
}

func (tr *trial) source() refactor.Source {
	return refactor.Source{
		Root: tr.root,
		Read: func(path string) (string, error) {
			data, err := os.ReadFile(path)
			return string(data), err
		},
		Files: func(context.Context) (paths []string, err error) {
			err = filepath.WalkDir(tr.root, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.IsDir() && oneOf(entry.Name(), "target node_modules __pycache__") {
					return fs.SkipDir
				} else if err == nil && !entry.IsDir() {
					paths = append(paths, path)
				}
				return err
			})
			return paths, err
		},
	}
}

func (tr *trial) apply(set change.Set, undo bool) {
	for _, f := range set.Files {
		if undo {
			f = f.Invert()
		}
		err := errors.Join(os.MkdirAll(filepath.Dir(f.Path), 0o755), os.WriteFile(f.Path, []byte(f.After()), 0o644))
		if f.Delete {
			err = os.Remove(f.Path)
		}
		if err != nil {
			tr.Fatal(err)
		}
	}
}

// run makes some refactorings, and returns how many were neither refused nor in doubt.
func (tr *trial) run(what string, count int, step func(int) (string, refactor.Result, error)) (done int) {
	var pile []change.Set
	for i := range count {
		title, result, err := step(i)
		switch {
		case err != nil:
			tr.Logf("refused %s: %v", title, err)
		case len(result.Doubtful) > 0:
			first := result.Doubtful[0].Place
			tr.Logf("refused %s: %d doubts, such as %s:%d %s", title, len(result.Doubtful), first.Name, first.Line, first.Text)
		default:
			done++
			result.Set.Title = title
			tr.apply(result.Set, false)
			pile = append(pile, result.Set)
		}
		if len(pile) == *trialBatch || i == count-1 && len(pile) > 0 {
			tr.settle(pile)
			pile = nil
		}
	}
	tr.Logf("%s: %d of %d went through", what, done, count)
	return done
}

// settle checks the project and takes the changes back, naming the first that broke it.
func (tr *trial) settle(pile []change.Set) {
	output, err := tr.check()
	for i, set := range slices.Backward(pile) {
		tr.apply(set, true)
		if err == nil {
			continue
		}
		failure := output
		if output, err = "", nil; i > 0 {
			output, err = tr.check()
		}
		if err == nil {
			tr.Errorf("%s broke the project:\n%s", set.Title, failure)
		}
	}
}

// pick returns a random symbol among those that pass a test.
func (tr *trial) pick(keep func(*symbol) bool) *symbol {
	p, err := tr.load(tr.Context(), tr.source())
	if err != nil {
		tr.Fatal(err)
	}
	paths := slices.DeleteFunc(slices.Clone(p.paths), func(path string) bool {
		name := p.src.Name(path)
		return filepath.Ext(path) != tr.extension || strings.Contains(name, "test") || strings.Contains(name, "moved") ||
			oneOf(strings.Split(name, "/")[0], "docs benches examples build.rs setup.py")
	})
	// Files are drawn by their size.
	var lots []string
	for _, path := range paths {
		lots = append(lots, slices.Repeat([]string{path}, 1+len(p.read(path))/2000)...)
	}
	for range 1000 {
		names := slices.DeleteFunc(p.file(lots[tr.random.IntN(len(lots))]).identifiers(), func(n *node) bool {
			sym := n.declares
			return sym == nil || n != sym.names[0] || sym.kind == importKind || !keep(sym) || p.meaning(n).sym != sym
		})
		if len(names) > 0 {
			return names[tr.random.IntN(len(names))].declares
		}
	}
	tr.Fatal("the project has no such symbol")
	return nil
}

// rename takes top-level symbols, members and locals in turn.
func (tr *trial) rename(i int) (string, refactor.Result, error) {
	sym := tr.pick(func(sym *symbol) bool {
		special := strings.HasPrefix(sym.name, "__") || sym.name == "constructor"
		return !special && []bool{sym.scope.isModule(), sym.owner() != nil, sym.isLocal()}[i%3]
	})
	name := sym.names[0]
	result, err := tr.Rename(tr.Context(), tr.source(), refactor.Target{Path: name.file.path, Offset: name.start}, fmt.Sprint(sym.name, "_r", i))
	return fmt.Sprintf("rename %s %s", name.where(), sym.name), result, err
}

// extract moves a declaration to a new file or, one time in three, to one that stands beside its own.
func (tr *trial) extract(i int) (string, refactor.Result, error) {
	sym := tr.pick(func(sym *symbol) bool {
		return sym.scope == sym.file().top && sym.kind != moduleKind && !strings.HasPrefix(sym.name, "__")
	})
	from := sym.file().path
	to := filepath.Join(filepath.Dir(from), fmt.Sprint("moved", i, tr.extension))
	beside, _ := filepath.Glob(filepath.Join(filepath.Dir(from), "[a-z]*"+tr.extension))
	if other := nth(beside, tr.random.IntN(len(beside)+1)); i%3 == 2 && other != "" && other != from && !strings.Contains(other, ".d.") {
		to = other
	}
	result, err := tr.Extract(tr.Context(), tr.source(), sym.name, from, to)
	return fmt.Sprintf("extract %s %s %s", sym.name, sym.file().name, filepath.Base(to)), result, err
}

func languageOf(path string) *language {
	for _, l := range Languages() {
		if l.Handles(path) {
			return l.(*language)
		}
	}
	return nil
}
