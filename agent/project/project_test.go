package project

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"stoker/agent/apptest/kit"
	"stoker/agent/config"
	"stoker/agent/git/gittest"
	"stoker/agent/proc"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

func open(t *testing.T, files map[string]string) *workspace.Workspace {
	root, home := filepath.Join(t.TempDir(), "my project"), t.TempDir()
	gittest.Write(t, root, files)
	cfg, err := config.Load(config.Inputs{Root: root, Getenv: func(name string) string { return map[string]string{"HOME": home}[name] }})
	if err != nil {
		t.Fatal(err)
	}
	return workspace.New(cfg, new(proc.Runner), nil, []string{root})
}

func describe(problems []ui.Diagnostic) (text string) {
	for _, d := range problems {
		text += fmt.Sprintf("  %s:%d:%d: %s: %s\n", d.Name, d.Line, d.Column, d.Level, d.Text)
	}
	return text
}

// Each archive names the programs that it needs. With a file "output" it is a recording, and nothing runs.
// Each line of its "want" starts a line of the report, in order.
func TestRealTools(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for program := range strings.FieldsSeq(string(archive.Comment)) {
				kit.Need(t, program)
			}
			files := map[string]string{}
			for _, f := range archive.Files {
				files[f.Name] = string(f.Data)
			}
			ws := open(t, files)
			got := describe(locate(t.Context(), ws, ws.Root(), parse(strings.ReplaceAll(files["output"], "$ROOT", ws.Root()))))
			results, err := RunAll(t.Context(), ws, ui.Listener(nil), Detect(ws, ws.Root(), config.Checks{}).Checks)
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range results {
				if r.tool != "golangci-lint" {
					got += fmt.Sprintf("%s: %s %s\n%s", r.Line, r.Outcome, r.Lacks, describe(r.Problems))
				}
			}
			rest := "\n" + got
			for line := range strings.Lines(files["want"]) {
				var found bool
				if _, rest, found = strings.Cut(rest, "\n"+strings.TrimSuffix(line, "\n")); !found {
					t.Fatalf("no line starts with %q in:\n%s", line, got)
				}
			}
		})
	}
}

func TestDetect(t *testing.T) {
	t.Setenv("PATH", "")
	for want, files := range map[string]map[string]string{
		"pnpm test; pnpm run lint; npx tsc --noEmit": {"package.json": "\ufeff" + `{"scripts": {"test": "a", "lint": "b"}}`, "pnpm-lock.yaml": "", "tsconfig.json": ""},
		"yarn run build; npx eslint .":               {"package.json": `{"packageManager": "yarn@4", "scripts": {"build": "a", "test": "echo no test specified"}}`},
		"pytest; flake8; mypy":                       {"setup.cfg": "[flake8]\r\n[mypy]\r\nfiles = src\r\n"},
		"make all; make check; make lint":            {"Makefile": "test := 1\nall lint: x\ncheck:\n"},
		"go build ./a/... ./b/...; go test ./a/... ./b/...; go vet ./a/... ./b/...; golangci-lint run --allow-parallel-runners ./a/... ./b/...": {"go.work": "use ./a\nuse ./b\n", "Makefile": "test:\n"},
		"make test; make check": {"api/Makefile": "test:", "web/Makefile": "check:", "node_modules/Makefile": "lint:"},
		"":                      {"README.md": ""},
	} {
		ws := open(t, files)
		var lines []string
		for _, c := range Detect(ws, ws.Root(), config.Checks{}).Checks {
			lines = append(lines, c.Line)
		}
		if got := strings.Join(lines, "; "); got != want {
			t.Errorf("detected %q, want %q", got, want)
		}
	}
}

func TestAMissingToolIsNoFailure(t *testing.T) {
	ws := open(t, map[string]string{"Cargo.toml": "", "setup.py": "", "bin/cargo": "#!/bin/sh\ntest $1 = build -o $1 = test -o $1 = fmt"})
	t.Setenv("PATH", filepath.Join(ws.Root(), "bin"))
	results, err := RunAll(t.Context(), ws, ui.Listener(nil), Detect(ws, ws.Root(), config.Checks{}).Checks)
	var lacks []string
	for _, r := range results {
		lacks = append(lacks, r.Lacks)
	}
	if want := []string{"", "", "pytest", "clippy", "ruff", "", "mypy"}; !slices.Equal(lacks, want) || err != nil || len(Failures(results)) > 0 {
		t.Errorf("lacking %q (%v), want %q", lacks, err, want)
	}
}

func TestRegressions(t *testing.T) {
	result := func(outcome Outcome, problems ...string) []Result {
		r := Result{Outcome: outcome}
		for i, text := range problems {
			r.Problems = append(r.Problems, ui.Diagnostic{Place: ui.Place{Line: i + len(problems), Text: text}})
		}
		return []Result{r}
	}
	for i, c := range []struct {
		before, after []Result
		worse         int
	}{
		{result(Passed), result(Failed), 1},
		{result(Passed), result(Missing), 1},
		{result(Missing), result(Missing), 0},
		{result(Failed, "a"), result(Passed), 0},
		{result(Failed, "a", "took 3 ms"), result(Failed, "took 12 ms"), 0},
		{result(Failed, "a"), result(Failed, "a", "a"), 1},
	} {
		if got := len(Regressions(c.before, c.after)); got != c.worse {
			t.Errorf("case %d: %d regressions, want %d", i, got, c.worse)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("error: x\n --> a.rs:1:2\nE   oops\na.py:3: Oops\n  at f (a.js:1:2)\nFAIL\tp\n")
	f.Fuzz(func(t *testing.T, output string) {
		for _, r := range parse(output) {
			if !strings.Contains(output, r.file) {
				t.Errorf("%q is not in the output", r.file)
			}
		}
	})
}
