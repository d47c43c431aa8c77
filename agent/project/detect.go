package project

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/mod/modfile"

	"stoker/agent/change"
	"stoker/agent/workspace"
)

type folder struct {
	ws  *workspace.Workspace
	dir string
}

// read returns the files that exist, one after the other.
func (f folder) read(names ...string) string {
	var all string
	for _, name := range names {
		if text, err := f.ws.Read(filepath.Join(f.dir, name)); err == nil {
			all += change.Plain(text) + "\n"
		}
	}
	return all
}

func (f folder) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(f.dir, name))
		return err == nil
	})
}

// program looks in some of the folder's own folders. It returns "" if the program is in none.
func (f folder) program(name string, folders ...string) string {
	for _, bin := range folders {
		if found, err := exec.LookPath(filepath.Join(f.dir, bin, name)); err == nil {
			return found
		}
	}
	return ""
}

func onPath(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// check makes a check of a line whose words need no quoting.
func (f folder) check(stage Stage, line string) Check {
	argv := strings.Fields(line)
	return Check{Stage: stage, Line: line, Dir: f.dir, argv: argv, tool: argv[0]}
}

func detectGo(f folder) (string, []Check) {
	packages := []string{"./..."}
	if work, err := modfile.ParseWork("go.work", []byte(f.read("go.work")), nil); err == nil && len(work.Use) > 0 {
		packages = nil
		for _, use := range work.Use {
			packages = append(packages, strings.TrimSuffix(use.Path, "/")+"/...")
		}
	}
	checks := []Check{f.check(Build, "go build"), f.check(Test, "go test"), f.check(Lint, "go vet"), f.check(Lint, "golangci-lint run --allow-parallel-runners")}
	checks[0].argv = append(checks[0].argv, "-o", os.DevNull) // leave no binary behind
	for i, c := range checks {
		checks[i].Line, checks[i].argv = c.Line+" "+strings.Join(packages, " "), append(c.argv, packages...)
	}
	return strings.TrimPrefix(path.Base(modfile.ModulePath([]byte(f.read("go.mod")))), "."), checks
}

func detectRust(f folder) (string, []Check) {
	var manifest struct{ Package struct{ Name string } }
	keys, _ := toml.Decode(f.read("Cargo.toml"), &manifest) // cargo reports a broken manifest better
	members, all := "", ""
	if keys.IsDefined("workspace") {
		members, all = " --workspace", " --all"
	}
	component := func(c Check, tool string) Check {
		c.tool, c.probe = tool, []string{"cargo", c.argv[1], "--version"}
		return c
	}
	return manifest.Package.Name, []Check{
		f.check(Build, "cargo build"+members),
		f.check(Test, "cargo test"+members),
		component(f.check(Lint, "cargo clippy"+members+" --all-targets -- -D warnings"), "clippy"),
		component(f.check(Style, "cargo fmt"+all+" --check"), "rustfmt"),
	}
}

func detectNode(f folder) (string, []Check) {
	var manifest struct {
		Name, PackageManager string
		Scripts              map[string]string
		ESLintConfig         any
	}
	broken := json.Unmarshal([]byte(f.read("package.json")), &manifest) != nil
	manager := nodeManager(f, manifest.PackageManager)
	if broken { // so that the package manager says what is wrong
		manifest.Scripts = map[string]string{"test": "?"}
	}
	var checks []Check
	script := func(stage Stage, names ...string) bool {
		for _, name := range names {
			if line := manifest.Scripts[name]; line != "" && !strings.Contains(line, "no test specified") {
				if name != "test" || manager == "bun" { // `bun test` is bun's own runner
					name = "run " + name
				}
				checks = append(checks, f.check(stage, manager+" "+name))
				return true
			}
		}
		return false
	}
	// npx would download a tool that is not installed, so it only stands in the line that is shown.
	tool := func(stage Stage, line string) {
		c := f.check(stage, line)
		c.Line, c.argv[0] = "npx "+line, cmp.Or(f.program(c.tool, "node_modules/.bin"), c.tool)
		checks = append(checks, c)
	}
	script(Build, "build")
	if script(Test, "test") {
		checks[len(checks)-1].env = []string{"CI=true"} // some runners would watch for ever
	}
	if !script(Lint, "lint") {
		tool(Lint, "eslint .")
		names, _ := f.ws.List(f.dir)
		if manifest.ESLintConfig == nil && !slices.ContainsFunc(names, func(name string) bool {
			return strings.HasPrefix(name, "eslint.config.") || strings.HasPrefix(name, ".eslintrc")
		}) {
			last := &checks[len(checks)-1]
			last.absent, last.tool = true, "a lint script or an eslint configuration"
		}
	}
	if !script(Style, "typecheck", "type-check", "check-types") && f.has("tsconfig.json") && !strings.Contains(manifest.Scripts["build"], "tsc") {
		tool(Style, "tsc --noEmit")
	}
	script(Style, "format:check", "fmt:check")
	return manifest.Name, checks
}

func nodeManager(f folder, declared string) string {
	declared, _, _ = strings.Cut(declared, "@")
	switch {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, declared):
		return declared
	case f.has("pnpm-lock.yaml"):
		return "pnpm"
	case f.has("yarn.lock"):
		return "yarn"
	case f.has("bun.lock", "bun.lockb"):
		return "bun"
	}
	return "npm"
}

func detectPython(f folder) (string, []Check) {
	var manifest struct {
		Project struct{ Name string }
		Tool    struct{ Poetry struct{ Name string } }
	}
	_, _ = toml.Decode(f.read("pyproject.toml"), &manifest) // the tools report a broken one better
	environments := []string{".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"}
	python, launcher := f.program("python", environments...), ""
	for _, manager := range []string{"uv", "poetry", "pdm"} {
		if f.has(manager+".lock") && onPath(manager) {
			launcher = manager + " run "
		}
	}
	tool := func(stage Stage, line string) Check {
		c := f.check(stage, line)
		rest := c.argv[1:]
		switch own := f.program(c.tool, environments...); {
		case own != "":
			c.probe = []string{own}
		case python != "" && stage == Test: // a pytest from elsewhere would not see the project's packages
			c.probe = []string{python, "-m", c.tool}
		case launcher != "" && (stage == Test || !onPath(c.tool)):
			c.probe = strings.Fields(launcher + c.tool)
		case onPath(c.tool):
			c.probe = []string{c.tool}
		default:
			c.probe = []string{"python3", "-m", c.tool}
		}
		c.Line, c.argv, c.probe = launcher+line, slices.Concat(c.probe, rest), append(c.probe, "--version")
		// Bytecode is dated to the second, so it can outlive a quick fix. The path is the one of `python -m`.
		c.env = []string{"PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH=" + strings.TrimSuffix(f.dir+string(os.PathListSeparator)+os.Getenv("PYTHONPATH"), string(os.PathListSeparator))}
		return c
	}
	installed := func(name string) bool { return f.program(name, environments...) != "" || onPath(name) }
	settings := f.read("pyproject.toml", "setup.cfg", "tox.ini", ".flake8", "mypy.ini", ".mypy.ini")
	test, lint, types := tool(Test, "pytest"), "ruff check .", "mypy ."
	test.idle = 5
	if !strings.Contains(settings, "[tool.ruff") && !f.has("ruff.toml", ".ruff.toml") &&
		(strings.Contains(settings, "[flake8]") || !installed("ruff") && installed("flake8")) {
		if lint = "flake8"; python != "" {
			lint += " --extend-exclude=.venv,venv"
		}
	}
	if !strings.Contains(settings, "mypy]") {
		types = "mypy --ignore-missing-imports ."
	} else if regexp.MustCompile(`mypy\][^\[]*\n(files|packages) *=`).MatchString(settings) {
		types = "mypy"
	}
	return cmp.Or(manifest.Project.Name, manifest.Tool.Poetry.Name), []Check{test, tool(Lint, lint), tool(Style, types)}
}

func makefiles() []string { return []string{"GNUmakefile", "makefile", "Makefile"} }

func detectMake(f folder) (string, []Check) {
	var targets []string
	for _, rule := range regexp.MustCompile(`(?m)^([^\s:=#][^:=#\n]*)::?(?:[^=:]|$)`).FindAllStringSubmatch(f.read(makefiles()...), -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	var checks []Check
	target := func(stage Stage, names ...string) {
		if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(targets, name) }); i >= 0 {
			checks = append(checks, f.check(stage, "make "+names[i]))
		}
	}
	target(Build, "build", "all")
	target(Test, "test", "check", "tests")
	target(Lint, "lint")
	return "", checks
}
