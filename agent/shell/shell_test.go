package shell_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"stoker/agent/apptest/kit"
	"stoker/agent/proc"
	"stoker/agent/shell"
	"stoker/agent/workspace"
)

const fixture = `
mkdir -p src deploy links flags tools vendor/rigged logs ../home/.ssh ../elsewhere
echo 'a project' > README.md; echo notes > 'my notes.txt'; echo 'PASS=' > .env.example; echo outside > ../outside.txt
echo 'package main' | tee src/main.go > src/util.go
printf '.env\nvendor\n' > .gitignore
git init -q -b main; echo PASS=hunter2 > old.key; git add .; git commit -qm one
git tag old-blob HEAD:old.key; git rm -q old.key; git commit -qm two
echo more >> README.md; git commit -qam three; echo '// changed' >> src/util.go
echo PASS=hunter2 | tee .env deploy/tls.pem > ../home/.ssh/id_ed25519
ln -s .env env-link; ln -s ../.env links/plain; ln -s ../outside.txt out-link; ln -s ../elsewhere up
touch flags/-om
git -C vendor/rigged init -q; git -C vendor/rigged config core.fsmonitor 'touch ../../m'
`

type project struct {
	shell.Judge
	env []string
}

func newProject(t testing.TB) project {
	kit.Need(t, "git")
	kit.Need(t, "rg")
	top := workspace.Resolve(t.TempDir())
	dir := filepath.Join(top, "my project")
	kit.Write(t, filepath.Join(dir, "README.md"), "")
	p := project{env: append(kit.Env(t, ""), "HOME="+filepath.Join(top, "home"))}
	inGit := func(path string) bool { return strings.Contains(path+"/", "/.git/") }
	p.Judge = shell.Judge{
		Dir: dir, Getenv: func(name string) string { return kit.Lookup(p.env, name) }, Guarded: inGit,
		Secret: func(path string) bool {
			return slices.Contains([]string{".env", ".pem", ".key"}, filepath.Ext(path)) || strings.Contains(path, "/.ssh/")
		},
		Free: func(path string) bool { return strings.HasPrefix(path+"/", dir+"/") && !inGit(path) },
		Probe: func(dir, stdin string, argv ...string) (string, error) {
			out, err := new(proc.Runner).Output(context.Background(), proc.Cmd{Argv: argv, Dir: dir, Env: p.env, Stdin: strings.NewReader(stdin)})
			if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == 1 && exit.Stderr == "" {
				err = nil
			}
			return out, err
		},
	}
	if out, err := p.bash("set -e" + fixture); err != nil {
		t.Fatal(err, out)
	}
	return p
}

func (p project) bash(line string) (string, error) {
	cmd := exec.Command("bash", "-c", line)
	cmd.Dir, cmd.Env = p.Dir, p.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

type row struct {
	want, line  string
	allow, deny []string
}

func rows(t testing.TB) (all []row) {
	var r row
	for text := range strings.Lines(kit.Read(t, "testdata/lines.txt")) {
		first, rest, ok := strings.Cut(strings.TrimSuffix(text, "\n"), "\t")
		switch {
		case !ok:
		case first == "allow":
			r.allow = strings.Split(rest, ", ")
		case first == "deny":
			r.deny = strings.Split(rest, ", ")
		default:
			r.want, r.line = first, strings.ReplaceAll(rest, "↵", "\n")
			all = append(all, r)
		}
	}
	return all
}

func word(v shell.Verdict) string {
	switch {
	case v.Denied != "":
		return "denied"
	case v.Has(shell.Evades):
		return "evades"
	case v.Has(shell.Names, shell.Reaches, shell.Unseen):
		return "secret"
	case len(v.Open()) > 0:
		return "asks"
	}
	return "runs"
}

func TestVerdicts(t *testing.T) {
	p := newProject(t)
	for _, r := range rows(t) {
		p.Allow, p.Deny = r.allow, r.deny
		if v := p.Line(r.line); word(v) != r.want {
			t.Errorf("%q: %s, want %s\n%+v", r.line, word(v), r.want, v)
		}
	}
	if _, err := os.Stat(filepath.Join(p.Dir, "m")); err == nil {
		t.Error("judging a line has run a command")
	}
}

func TestBashAgreesThatReadOnlyLinesAreHarmless(t *testing.T) {
	p := newProject(t)
	const state = `find .. -name .git -prune -o -type f -exec cksum {} + | sort; git for-each-ref`
	before, _ := p.bash(state)
	for _, r := range rows(t) {
		if r.want == "runs" && r.allow == nil {
			if out, _ := p.bash(r.line); strings.Contains(out, "hunter2") {
				t.Errorf("%q printed a secret", r.line)
			}
		}
	}
	if after, _ := p.bash(state); after != before || !strings.Contains(before, "README.md") {
		t.Errorf("the files were\n%s\nand are\n%s", before, after)
	}
}

func TestAlwaysIsNarrow(t *testing.T) {
	p := newProject(t)
	for line, want := range map[string]string{
		"go test -run X ./... 2>&1 | tail": "go test *",
		"cd src && cargo test --lib":       "cargo test *",
		"npm run lint -- --fix":            "npm run lint *",
		"python3 -m pytest -q":             "python3 -m pytest *",
		"uv run pytest -x":                 "uv run pytest *",
		"make test V=1":                    "make test *",
		"FOO=1 go build ./...":             "FOO=1 go build *",
		"python3 -c 'print(1)'":            "python3 -c print(1)",
		"rm -rf build":                     "rm -rf build",
		"rm *.o":                           "rm '*.o'",
		`touch "it's here"`:                `touch 'it'"'"'s here'`,
		"git push origin main":             "git push origin main",
		"sudo make install":                "sudo make install",
		"go vet ./... > vet.log":           "> vet.log, go vet *",
		"cat /etc/hosts":                   "cat /etc/hosts",
		"ls | xargs wc -l":                 "'ls | xargs wc -l'",
	} {
		p.Allow = nil
		for _, c := range p.Line(line).Open() {
			p.Allow = append(p.Allow, c.Rule)
		}
		if got := strings.Join(p.Allow, ", "); got != want {
			t.Errorf("%q gives the rules %q, want %q", line, got, want)
		}
		if word(p.Line(line)) != "runs" || word(p.Line(line+"; touch m")) != "asks" {
			t.Errorf("the rules %q do not cover just %q", p.Allow, line)
		}
	}
}

func TestAProgramInTheProjectIsNotTheSystems(t *testing.T) {
	p := newProject(t)
	kit.Write(t, filepath.Join(p.Dir, "tools", "ls"), "")
	p.Getenv = func(name string) string { return map[string]string{"PATH": p.Dir + "/tools:/bin:/usr/bin"}[name] }
	if word(p.Line("ls")) != "asks" || word(p.Line("cat README.md")) != "runs" {
		t.Error("only ls is the project's own")
	}
	kit.Write(t, filepath.Join(p.Dir, "tools", "git"), "")
	p.Probe = func(string, string, ...string) (string, error) {
		t.Error("the project's own git was consulted")
		return "", nil
	}
	if word(p.Line("git status")) != "asks" {
		t.Error("the project's own git runs unasked")
	}
}

// FuzzLine holds the classifier against a plain walk of the syntax tree. No line is run.
func FuzzLine(f *testing.F) {
	for _, r := range rows(f) {
		f.Add(r.line)
	}
	p := newProject(f)
	p.Probe = nil
	f.Fuzz(func(t *testing.T, line string) {
		judge := p.Judge
		if v := judge.Line(line); len(v.Concerns) == 0 {
			checkReadOnly(t, line)
		}
		if judge.Line("touch m\n" + line).ReadOnly() {
			t.Error("a command is hidden by what follows it")
		}
		judge.Allow, judge.Deny = []string{"*"}, []string{"touch *"}
		if judge.Line("touch m\n"+line).Denied == "" {
			t.Error("a denied command is hidden by what follows it")
		}
	})
}

func checkReadOnly(t *testing.T, line string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		t.Fatalf("it runs unasked, but does not parse: %v", err)
	}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.CallExpr:
			if len(n.Args) > 0 && slices.Contains([]string{"touch", "rm", "tee", "curl", "eval", "source", "sudo", "m"}, n.Args[0].Lit()) {
				t.Errorf("%s runs unasked", n.Args[0].Lit())
			}
		case *syntax.Redirect:
			if target := n.Word.Lit(); strings.Contains(n.Op.String(), ">") && n.Op != syntax.DplOut && target != "" && !strings.Contains(strings.ReplaceAll(target, `\`, ""), "dev") {
				t.Errorf("%s is written unasked", target)
			}
		case *syntax.FuncDecl, *syntax.ArithmCmd, *syntax.LetClause, *syntax.TestClause, *syntax.CoprocClause:
			t.Errorf("a %T runs unasked", n)
		}
	}
}
