//go:build linux

package main

import (
	"fmt"
	"path/filepath"
)

// An agent says how to run one program against the scripted model.
type agent struct {
	name      string
	installed string // the file or folder whose size counts
	argv      []string
	env       []string
	files     map[string]string // under its home
	read      string            // the tool's name, and its arguments with %s for the path
	readArgs  string
	shell     string
	shellArgs string
	sandboxed *agent // the same with its shell confined
}

func agents(folder, url string) []agent {
	stoker := agent{
		name: "stoker", installed: filepath.Join(folder, "stoker"),
		argv: []string{filepath.Join(folder, "stoker"), "run", "--mode=auto"},
		env:  []string{"STOKER_MODEL=openai/gpt-5", "STOKER_WIRE=chat", "STOKER_BASE_URL=" + url, "OPENAI_API_KEY=dummy"},
		read: "read", readArgs: `{"path":"%s"}`, shell: "bash", shellArgs: `{"command":"%s"}`,
	}
	confined := stoker
	confined.argv = []string{stoker.installed, "run", "--mode=workspace-write"}
	stoker.sandboxed = &confined

	codex := codexWith(folder, url, "danger-full-access")
	codex.sandboxed = new(codexWith(folder, url, "workspace-write"))

	crush := filepath.Join(folder, "conda", "bin", "crush")
	return []agent{stoker, codex, {
		name: "Crush", installed: crush, argv: []string{crush, "run", "--quiet"},
		files: map[string]string{".config/crush/crush.json": fmt.Sprintf(`{
			"providers": {"race": {"type": "openai-compat", "base_url": %q, "api_key": "dummy",
				"models": [{"id": "m", "name": "m", "context_window": 400000, "default_max_tokens": 100000}]}},
			"models": {"large": {"provider": "race", "model": "m"}, "small": {"provider": "race", "model": "m"}},
			"options": {"disable_metrics": true, "disable_provider_auto_update": true, "disable_default_providers": true}}`, url)},
		read: "view", readArgs: `{"file_path":"%s"}`, shell: "bash", shellArgs: `{"command":"%s","description":"a step"}`,
	}, {
		name: "pi", installed: filepath.Join(folder, "pi", "node_modules"),
		argv: []string{filepath.Join(folder, "pi", "node_modules", ".bin", "pi"), "--provider", "race", "--model", "m", "-p"},
		env:  []string{"PI_OFFLINE=1"},
		files: map[string]string{".pi/agent/models.json": fmt.Sprintf(
			`{"providers": {"race": {"baseUrl": %q, "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m"}]}}}`, url)},
		read: "read", readArgs: `{"path":"%s"}`, shell: "bash", shellArgs: `{"command":"%s"}`,
	}}
}

func codexWith(folder, url, sandbox string) agent {
	native, _ := filepath.Glob(filepath.Join(folder, "codex/node_modules/@openai/codex-linux-*/vendor/*/*/codex")) // the pattern is valid
	return agent{
		name: "Codex", installed: filepath.Join(folder, "codex", "node_modules"),
		argv: append(native, "exec", "--skip-git-repo-check"), env: []string{"RACE_KEY=dummy"},
		files: map[string]string{".codex/config.toml": fmt.Sprintf(`model = "gpt-5"
model_provider = "race"
approval_policy = "never"
sandbox_mode = %q
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.race]
name = "race"
base_url = %q
env_key = "RACE_KEY"
wire_api = "responses"
`, sandbox, url)},
		shell: "exec_command", shellArgs: `{"cmd":"%s"}`,
	}
}
