package golang

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/token"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/refactor"
)

// The trials refactor copies of real modules at seeded random places. The full ones:
//
//	go test ./agent/refactor/golang -run Trial -v -timeout 1h -trial.full
var (
	full = flag.Bool("trial.full", false, "run 240 renames over four modules, and some 200 extracts over three")
	seed = flag.Uint64("trial.seed", 1, "the seed of the trials")
)

const (
	shell    = "mvdan.cc/sh/v3@v3.14.1"
	tools    = "golang.org/x/tools@v0.53.0"
	goldmark = "github.com/yuin/goldmark@v1.8.7"
	cobra    = "github.com/spf13/cobra@v1.10.2"
	toml     = "github.com/BurntSushi/toml@v1.6.0"
)

// copyModule returns a writable copy of a module, whose dependencies are downloaded.
func copyModule(t testing.TB, version string) string {
	out, err := goCommand(".", "mod", "download", "-json", version)
	var info struct{ Dir string }
	if err != nil || json.Unmarshal([]byte(out[strings.Index(out, "{"):]), &info) != nil {
		t.Fatal(out)
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.CopyFS(root, os.DirFS(info.Dir)))
	if out, err := goCommand(root, "mod", "download"); err != nil {
		t.Fatal(out)
	}
	return root
}

func trial(t *testing.T, small, large []string, run func(t *testing.T, w *world, files []*file, random *rand.Rand, tally map[string]int)) {
	if *full {
		small = large
	}
	for _, version := range small {
		t.Run(filepath.Base(version), func(t *testing.T) {
			p, err := open(t.Context(), sourceOf(copyModule(t, version)))
			must(t, err)
			w := p.newWorld(p.defaultPlatform())
			files := slices.DeleteFunc(p.ownFiles(), func(f *file) bool { return !w.has(f) || f.isScript() || len(f.decls()) == 0 })
			tally := map[string]int{}
			run(t, w, files, rand.New(rand.NewPCG(*seed, 0)), tally)
			for _, outcome := range slices.Sorted(maps.Keys(tally)) {
				t.Logf("%3d %s", tally[outcome], outcome)
			}
		})
	}
}

func size(small, large int) int {
	if *full {
		return large
	}
	return small
}

func identifiers(d *decl) (all []spot) {
	for l := (lexer{text: d.file.text[:d.end], at: d.start}); l.code() != endOfText; {
		if token.IsIdentifier(l.token()) && l.token() != "_" {
			all = append(all, spot{d.file, l.start})
		}
	}
	return all
}

func nameAt(s spot) string {
	name := s.file.identifierAt(s.offset)
	return s.file.text[name.start:name.end]
}

// code returns a text without its comments and layout.
func code(text string) (tokens []string) {
	for l := newLexer(text); l.code() != endOfText; {
		tokens = append(tokens, l.token())
	}
	return tokens
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func TestTrialRename(t *testing.T) {
	kit.Need(t, "gopls")
	trial(t, []string{toml}, []string{cobra, goldmark, shell, tools}, func(t *testing.T, w *world, files []*file, random *rand.Rand, tally map[string]int) {
		peer := startGopls(t, w.src.Root)
		for done := 0; done < size(15, 60); {
			near := identifiers(pick(random, pick(random, files).decls()))
			if len(near) == 0 {
				continue
			}
			at := pick(random, near)
			// Two in five identifiers are the language's or a dependency's. Both tools refuse those, so a few are enough.
			if l, err := w.resolveAt(at); err == nil && !l.declared.owned() && random.IntN(10) > 0 {
				continue
			}
			done++
			name := nameAt(at) + "Z"
			if other := nameAt(pick(random, near)); random.IntN(4) == 0 && other != nameAt(at) {
				name = other // likely to clash
			}
			outcome, detail := compareRename(t, w, peer, at, name)
			if tally[outcome]++; detail != "" {
				t.Logf("%s %s to %s: %s: %s", w.where(at), nameAt(at), name, outcome, detail)
			}
			if strings.HasPrefix(outcome, "FAULT") {
				t.Fail()
			}
		}
	})
}

// compareRename lets the compiler judge wherever the two tools differ.
func compareRename(t *testing.T, w *world, peer *gopls, at spot, name string) (outcome, detail string) {
	theirs, refusal := peer.rename(at, name)
	result, err := Language{}.Rename(t.Context(), w.src, refactor.Target{Path: at.file.path, Offset: at.offset}, name)
	if err == nil && len(result.Doubtful) > 0 {
		return "FAULT: doubts", fmt.Sprint(result.Doubtful[0].Place)
	}
	ours := map[string]string{}
	for _, f := range result.Set.Files {
		ours[f.Path] = f.After()
	}
	var differing []string
	examplesOnly := true
	for _, path := range slices.Concat(slices.Collect(maps.Keys(ours)), slices.Collect(maps.Keys(theirs))) {
		text := func(texts map[string]string) []string {
			if text, ok := texts[path]; ok {
				return code(text)
			}
			return code(w.file(path).text)
		}
		if !slices.Equal(text(ours), text(theirs)) {
			differing = append(differing, path)
			examplesOnly = examplesOnly && slices.EqualFunc(text(ours), text(theirs), func(a, b string) bool { return a == b || strings.HasPrefix(a, "Example") })
		}
	}
	switch {
	case err != nil && refusal != nil:
		return "both refuse", ""
	case err == nil && refusal == nil && differing == nil:
		return "same code", ""
	case err != nil:
		if broken := compileErrors(t, w, theirs); broken != "" {
			return "only we refuse; gopls's result does not compile", err.Error()
		}
		if strings.Contains(err.Error(), "captured") || strings.Contains(err.Error(), "main and init") {
			return "only we refuse; gopls's result means something else", err.Error()
		}
		return "FAULT: only we refuse", err.Error()
	}
	if broken := compileErrors(t, w, ours); broken != "" {
		return "FAULT: our result does not compile", broken
	}
	if refusal != nil {
		return "only gopls refuses; our result compiles", refusal.Error()
	}
	slices.Sort(differing)
	detail = strings.ReplaceAll(fmt.Sprint(slices.Compact(differing)), w.src.Root+"/", "")
	switch {
	case !slices.ContainsFunc(differing, func(path string) bool { return w.has(w.file(path)) && !w.file(path).isScript() }):
		return "same code, and we also cover other build tags", detail
	case examplesOnly:
		return "same code, and we also rename example functions", detail
	case compileErrors(t, w, theirs) != "":
		return "different; only our result compiles", detail
	case isReceiver(at):
		return "different; gopls also renames the receivers of other methods", detail
	}
	return "FAULT: different", detail
}

func isReceiver(at spot) bool {
	d := at.file.declAt(at.offset)
	return d.receiver != "" && at.offset < after(at.file.text, d.start, ")")
}

// compileErrors type-checks a module with its tests, with some files replaced.
func compileErrors(t *testing.T, w *world, texts map[string]string) string {
	replace := map[string]string{}
	for path, text := range texts {
		replace[path] = filepath.Join(t.TempDir(), "file")
		must(t, os.WriteFile(replace[path], []byte(text), 0o644))
	}
	overlay := filepath.Join(t.TempDir(), "overlay.json")
	data, _ := json.Marshal(object{"Replace": replace})
	must(t, os.WriteFile(overlay, data, 0o644))
	args := []string{"vet", "-tests", "-overlay", overlay}
	for _, u := range w.dependents(unitsOf(w, slices.Collect(maps.Keys(texts)))) {
		args = append(args, u.dir)
	}
	if out, err := goCommand(w.src.Root, args...); err != nil {
		return out
	}
	return ""
}

func unitsOf(w *world, paths []string) (units []*unit) {
	for _, path := range paths {
		if f := w.file(path); w.has(f) && !f.isScript() {
			units = append(units, w.unitOf(f))
		}
	}
	return units
}

func TestTrialExtract(t *testing.T) {
	trial(t, []string{cobra}, []string{cobra, toml, goldmark}, func(t *testing.T, w *world, files []*file, random *rand.Rand, tally map[string]int) {
		vet := func() (complaints []string) {
			out, _ := goCommand(w.src.Root, "vet", "./...")
			for line := range strings.Lines(out) {
				if _, message, ok := strings.Cut(line, ": "); ok {
					complaints = append(complaints, message)
				} else if !strings.HasPrefix(line, "#") {
					complaints = append(complaints, line)
				}
			}
			return complaints
		}
		known := vet()
		// Most declarations cannot leave their package, so each turn may draw several. Refusals are quick.
		const draws = 8
		for turn, refused := 0, 0; turn < size(4, 25); {
			from := pick(random, files)
			d := pick(random, from.decls())
			if len(d.names) == 0 || d.receiver != "" || d.names[0] == "_" || from.isTest() && random.IntN(4) > 0 {
				continue
			}
			within, to := turn%2 == 0, destination(w, from, files, turn, random)
			symbol := pick(random, d.names)
			label := fmt.Sprintf("%s from %s to %s", symbol, w.src.Name(from.path), w.src.Name(to))
			result, err := Language{}.Extract(t.Context(), w.src, symbol, from.path, to)
			if err != nil {
				tally["refused to move to another package"]++
				if refused++; refused == draws {
					turn, refused = turn+1, 0
				}
				if t.Log(strings.ReplaceAll(err.Error(), "\n", "")); within || strings.Contains(err.Error(), "would not compile") && !strings.Contains(err.Error(), "declared") {
					t.Errorf("%s: should not be refused like this", label)
				}
				continue
			}
			turn, refused = turn+1, 0
			tally[map[bool]string{true: "moved within its package", false: "moved to another package"}[within]]++
			undo := write(t, result.Set)
			if added := slices.DeleteFunc(vet(), func(line string) bool { return slices.Contains(known, line) }); len(added) > 0 {
				t.Errorf("%s: go vet says %s", label, added)
			}
			undo()
		}
	})
}

// destination alternates between the same package and another, and between new and existing files.
func destination(w *world, from *file, files []*file, turn int, random *rand.Rand) string {
	within, suffix := turn%2 == 0, map[bool]string{false: ".go", true: "_test.go"}[from.isTest()]
	existing := slices.DeleteFunc(slices.Clone(files), func(f *file) bool {
		return f == from || f.isTest() != from.isTest() || f.constraint() != from.constraint() || within != (w.unitOf(f) == w.unitOf(from))
	})
	switch {
	case turn%4 < 2 && len(existing) > 0:
		return pick(random, existing).path
	case within:
		return filepath.Join(from.dir(), "moved"+suffix)
	}
	return filepath.Join(from.dir(), "fresh", "moved"+suffix)
}
