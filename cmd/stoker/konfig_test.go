package main_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/config"
)

func (p *project) settingsFile(name string) string {
	return filepath.Join(kit.Lookup(p.Env, "XDG_CONFIG_HOME"), "stoker", name)
}

// everySetting gives each setting that holds no key, whenever it was added, a value that is not its default.
func everySetting(t *testing.T) string {
	var lines []string
	for _, f := range config.Fields() {
		value := ""
		switch f.Value.(type) {
		case bool:
			value = map[bool]string{true: "false", false: "true"}[f.Default == "true"]
		case int, config.Tokens:
			value = "77"
		case time.Duration:
			value = `"77s"`
		case string, config.Mode:
			value = strconv.Quote(append(slices.DeleteFunc(f.Values, func(v string) bool { return v == f.Default }), "größe")[0])
		case []string:
			value = `["a b", "c"]`
		}
		if value != "" && !f.Secret {
			lines = append(lines, f.Key+" = "+value)
		}
	}
	if len(lines) < 60 {
		t.Fatalf("only %d settings were found", len(lines))
	}
	return strings.Join(lines, "\n") + `
steering.judges = { "style.v2" = "Is it tidy?" }
presets.mine = { description = "Mine", limits = { tool_result = "4k" }, efficiency = { reads = 0 } }
models."team/big-1.5" = { input = 2.5, context_window = "256k", efforts = [] }
providers.team = { base_url = "https://llm.example.com/v1", headers = { X-Project = "${PROJECT}" } }
mcp_servers.files = { command = "serve", args = ["--port", "1"], disabled = true }
hooks.before_tool = [{ command = "true", tools = ["bash"], timeout = "1m30s" }]
`
}

func TestAnExportGivesAnEmptyHomeTheSameSettings(t *testing.T) {
	t.Parallel()
	from, to := newProject(t), newProject(t)
	files := map[string]string{
		"themes/night.toml": "\ufeffprompt = \"% \"\r\n", "harness/style.md": "\n  Be brief.", "prompts/greet.md": "Greet $1.\n\n",
		"skills/a/SKILL.md": "---\nname: a\ndescription: Größe\n---\nGo.\n", "skills/a/my assets/icon.png": "\x89PNG\x00\xff", "skills/a/empty": "",
	}
	for name, text := range files {
		kit.Write(t, from.settingsFile(name), text)
	}
	if err := os.Chmod(from.settingsFile("skills/a/empty"), 0o755); err != nil {
		t.Fatal(err)
	}
	kit.Write(t, from.settingsFile("config.toml"), everySetting(t))
	for _, line := range []string{"/theme night", "/model tool set retries 0", "/harness preset frugal", "/konfig export " + to.path("konfig.yaml")} {
		from.expect(0, "", "run", line)
	}

	for _, flags := range [][]string{nil, {"--yes"}} {
		stdout, stderr := to.expect(1, "", append(flags, "run", "/konfig import")...)
		contains(t, stdout+stderr, "need your trust", `permissions.allow = ["a b" "c"]`, "nothing was imported", "--trust")
		if _, err := os.Stat(to.settingsFile("")); err == nil {
			t.Fatalf("with %v, the import wrote something", flags)
		}
	}
	to.expect(0, "", "run", "/konfig import --trust")

	if want, got := from.ownSettings(), to.ownSettings(); !reflect.DeepEqual(want, got) {
		t.Errorf("the settings differ:\n%+v\n%+v", want, got)
	}
	for name, text := range files {
		if got := kit.Read(t, to.settingsFile(name)); got != text {
			t.Errorf("%s is %q, not %q", name, got, text)
		}
	}
	if info, err := os.Stat(to.settingsFile("skills/a/empty")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the skill's program is not executable: %v", err)
	}
	to.expect(0, "", "run", "/konfig export again.yaml")
	to.expect(0, "", "run", "/konfig import again.yaml")
}

// ownSettings returns the settings in force where no variable has a say.
func (p *project) ownSettings() *config.Settings {
	cfg, err := config.Load(config.Inputs{Root: p.Dir, Getenv: func(name string) string {
		if strings.HasPrefix(name, "STOKER_") {
			return ""
		}
		return kit.Lookup(p.Env, name)
	}})
	if err != nil {
		p.t.Fatal(err)
	}
	return cfg.Get()
}

func TestYesConfirmsAnImportThatNeedsNoTrust(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	kit.Write(t, p.path("konfig.yaml"), "version: 1\nsettings: {theme: vim, mode: plan, steering: {goal: true}, limits: {web: 3}}\nfiles: {prompts/a.md: Hello}\n")
	_, stderr := p.expect(1, "", "run", "/konfig import")
	contains(t, stderr, "pass --yes")
	stdout, _ := p.expect(0, "", "--yes", "run", "/konfig import")
	contains(t, stdout, "+Hello", "Imported 4 settings and 1 file", "mode also comes from flag")
	if s := p.ownSettings(); s.Theme != "vim" || s.Mode != config.Plan {
		t.Errorf("the theme is %s, and the mode %s", s.Theme, s.Mode)
	}
}
