package models

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"stoker/agent"
	"stoker/agent/config"
	"stoker/agent/llm/local"
	"stoker/agent/mcp"
	"stoker/agent/store"
	"stoker/agent/ui"
	"stoker/commands"
)

// A checkup is the doctor's table. A problem stops stoker from working; what is missing costs one feature.
type checkup struct{ ui.Table }

func (t *checkup) add(state, what, format string, args ...any) {
	t.Rows = append(t.Rows, []string{state, what, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "; ")})
}

func doctor(ctx context.Context, c *commands.Call) error {
	var t checkup
	t.add("ok", "stoker", "%s on %s/%s", c.Version, runtime.GOOS, runtime.GOARCH)
	t.settings(c)
	t.models(ctx, c)
	t.servers(ctx, c)
	t.sandbox(ctx, c)
	t.programs()
	c.Front.Emit(t.Table)
	return nil
}

func (t *checkup) settings(c *commands.Call) {
	file := filepath.Join(c.Config.Dir, "config.toml")
	if err := c.Ready(); err != nil {
		t.add("problem", "settings", "%v", err)
	} else if _, err := os.Stat(file); err != nil {
		t.add("ok", "settings", "the defaults, in mode %s; yours go in %s", c.Config.Get().Mode, file)
	} else {
		t.add("ok", "settings", "%s, in mode %s", file, c.Config.Get().Mode)
	}
	if withheld := c.Config.Withheld(); len(withheld) > 0 {
		t.add("missing", "trust", "%s sets %s; read it, then /trust", config.ProjectFile, strings.Join(withheld, ", "))
	}
	probe := filepath.Join(c.Config.StateDir, "doctor")
	if err := store.Write(probe, nil, store.Private); err != nil {
		t.add("problem", "state", "%v; set XDG_STATE_HOME to a folder that you can write to", err)
	} else {
		_ = os.Remove(probe)
		t.add("ok", "state", "%s", c.Config.StateDir)
	}
}

func (t *checkup) models(ctx context.Context, c *commands.Call) {
	switch client, err := c.Client(ctx); {
	case err != nil:
		t.add("problem", "model", "%v", err)
	case !client.Answers(ctx):
		t.add("problem", "model", "%s (%s) does not answer; start its server, or check base_url", client.Name(), client.Where())
	case client.Model().NoTools:
		t.add("problem", "model", "%s cannot call tools; pick another with /model", client.Name())
	default:
		t.add("ok", "model", "%s (%s), window: %s", client.Name(), client.Where(), client.Window())
	}
	var keys []string
	for _, s := range c.ModelOptions().Survey(ctx) {
		switch {
		case s.Ready:
			t.add("ok", s.Name, "%s", s.Detail)
		case s.Local:
			t.add("missing", s.Name, "%s", s.Detail)
		case len(s.Keys) > 0:
			keys = append(keys, s.Keys[0])
		}
	}
	if len(keys) > 0 {
		t.add("missing", "other providers", "export %s or another key that /provider lists", strings.Join(keys[:min(len(keys), 3)], ", "))
	}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"} {
		if c.Config.Getenv(name) != "" {
			t.add("ok", "proxy", "requests go through the one in %s", name)
			break
		}
	}
}

func (t *checkup) servers(ctx context.Context, c *commands.Call) {
	for _, s := range agent.Find[*mcp.Servers](c.Agent).Settled(ctx) {
		if s.State == mcp.Failed || s.State == mcp.Starting {
			t.add("missing", "mcp "+s.Name, "%s; see /mcp", s.Summary())
		} else {
			t.add("ok", "mcp "+s.Name, "%s", s.Summary())
		}
	}
}

func (t *checkup) sandbox(ctx context.Context, c *commands.Call) {
	if program, err := c.Policy.Sandbox(ctx); err != nil {
		t.add("missing", "sandbox", "%v. Until then the mode workspace-write asks before commands", err)
	} else {
		t.add("ok", "sandbox", "%s confines commands in the mode workspace-write", program)
	}
}

func (t *checkup) programs() {
	programs := [][2]string{
		{"git", "install it for /diff, /commit and /review"},
		{"gh", "install GitHub's CLI for /pr"},
		{"llama-server", "to run downloaded models, " + local.InstallAdvice},
	}
	for _, p := range programs {
		if path, err := exec.LookPath(p[0]); err == nil {
			t.add("ok", p[0], "%s", path)
		} else {
			t.add("missing", p[0], "%s", p[1])
		}
	}
	for _, editor := range [][2]string{{"nvim", "nvim"}, {"code", "vscode"}, {"hx", "helix"}, {"emacs", "emacs"}} {
		if _, err := exec.LookPath(editor[0]); err == nil {
			t.add("ok", editor[1], "is installed; \"stoker setup %s\" connects it", editor[1])
		}
	}
}
