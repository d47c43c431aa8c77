package nvim_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
)

const patience = 90 * time.Second

// An editor is a real Neovim on a real screen, with the plugin installed as a user
// would, the real server on its PATH, and a scripted model behind that.
type editor struct {
	t     testing.TB
	Model *llmtest.Server
	root  string // the project
	home  string
	env   []string
}

// newEditor writes a project. Its Neovim starts with Open.
func newEditor(t testing.TB, files map[string]string, replies ...llmtest.Reply) *editor {
	kit.Need(t, "nvim")
	kit.Need(t, "tmux")
	home, err := os.MkdirTemp("", "nv") // t.TempDir is too long for a socket
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	e := &editor{t: t, Model: llmtest.New(t, replies...), root: filepath.Join(home, "my project"), home: home}
	must(t, os.Mkdir(e.root, 0o755))
	for name, text := range files {
		e.Write(name, text)
	}
	binary := kit.Binary(t)
	e.env = append(kit.Env(t, e.Model.URL), "LC_ALL=C.UTF-8", "NVIM_APPNAME=nvim",
		"PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	e.run(binary, "setup", "nvim")
	return e
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (e *editor) try(name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env = e.root, e.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (e *editor) run(name string, args ...string) string {
	e.t.Helper()
	out, err := e.try(name, args...)
	if err != nil {
		e.t.Fatalf("%s %q: %v\n%s\n%s", name, args, err, out, e.Screen())
	}
	return out
}

func (e *editor) tmux(args ...string) (string, error) {
	return e.try("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(e.home, "tmux")}, args...)...)
}

func (e *editor) socket() string { return filepath.Join(e.home, "nvim") }

// Setenv sets a variable for the next Open, such as STOKER_MODE.
func (e *editor) Setenv(name, value string) *editor {
	e.env = append(e.env, name+"="+value)
	return e
}

// Open starts Neovim with these arguments.
func (e *editor) Open(args ...string) *editor {
	e.t.Helper()
	probes, err := filepath.Abs("testdata/probes.lua")
	must(e.t, err)
	start := []string{"new-session", "-d", "-x", "120", "-y", "36", "nvim", "-n", "-i", "NONE", "-u", probes, "--listen", e.socket()}
	if out, err := e.tmux(append(start, args...)...); err != nil {
		e.t.Fatalf("tmux: %v\n%s", err, out)
	}
	e.t.Cleanup(e.Quit)
	e.until("Neovim to start", func() bool {
		out, _ := e.try("nvim", "--clean", "--headless", "--server", e.socket(), "--remote-expr", "v:vim_did_enter")
		return out == "1"
	})
	return e
}

// Quit leaves Neovim, and fails the test if Lua has thrown in it.
func (e *editor) Quit() {
	if !e.running() {
		return
	}
	defer func() { _, _ = e.tmux("kill-server") }()
	e.Keys(`<C-\><C-n>`)
	if messages := e.Lua(`vim.fn.execute("messages")`); strings.Contains(messages, "traceback") {
		e.t.Errorf("Neovim reported:\n%s", messages)
	}
	_, _ = e.try("nvim", "--clean", "--headless", "--server", e.socket(), "--remote-send", ":qall!<CR>")
	e.until("Neovim to quit", func() bool { return !e.running() })
}

func (e *editor) running() bool {
	_, err := e.tmux("has-session")
	return err == nil
}

// Keys types keys, written as in a mapping.
func (e *editor) Keys(keys string) {
	e.t.Helper()
	e.run("nvim", "--clean", "--headless", "--server", e.socket(), "--remote-send", keys)
}

// Lua returns the value of an expression, which may use testdata/probes.lua. What is no string comes as JSON.
func (e *editor) Lua(expression string) string {
	e.t.Helper()
	call := fmt.Sprintf("luaeval('Show(%s)')", strings.ReplaceAll(expression, "'", "''"))
	var value string
	out := e.run("nvim", "--clean", "--headless", "--server", e.socket(), "--remote-expr", call)
	if err := json.Unmarshal([]byte(out), &value); err != nil {
		e.t.Fatalf("%s: %s", expression, out)
	}
	return value
}

// Screen returns what the terminal shows.
func (e *editor) Screen() string {
	screen, _ := e.tmux("capture-pane", "-p")
	return screen
}

func (e *editor) until(what string, holds func() bool) {
	e.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			e.t.Fatalf("waited in vain for %s; the screen:\n%s", what, e.Screen())
		}
	}
}

// See waits until the screen shows each text.
func (e *editor) See(texts ...string) {
	e.t.Helper()
	for _, text := range texts {
		e.until(fmt.Sprintf("%q", text), func() bool { return strings.Contains(e.Screen(), text) })
	}
}

// Await waits until a Lua expression's value contains a text.
func (e *editor) Await(expression, text string) {
	e.t.Helper()
	e.until(fmt.Sprintf("%q in %s", text, expression), func() bool { return strings.Contains(e.Lua(expression), text) })
}

// Idle waits until no command runs.
func (e *editor) Idle() {
	e.t.Helper()
	e.Await(`require("stoker.calls").busy()`, "false")
}

// Want checks a Lua expression's value now.
func (e *editor) Want(expression, want string) {
	e.t.Helper()
	if got := e.Lua(expression); got != want {
		e.t.Fatalf("%s = %q, want %q; the screen:\n%s", expression, got, want, e.Screen())
	}
}

// Pick waits for Neovim's numbered menu, and chooses the entry with that text.
func (e *editor) Pick(text string) {
	e.t.Helper()
	var number int
	e.until("a menu with "+text, func() bool {
		screen := e.Screen()
		for line := range strings.Lines(screen) {
			if _, err := fmt.Sscanf(line, "%d:", &number); err == nil && strings.Contains(line, text) {
				return strings.Contains(screen, "Type number")
			}
		}
		return false
	})
	e.Keys(fmt.Sprintf("%d<CR>", number))
}

// Lightbulb runs the code action with that title at the cursor.
func (e *editor) Lightbulb(title string) {
	e.t.Helper()
	e.Await(`#vim.lsp.get_clients({name = "stoker", bufnr = 0})`, "1")
	e.Keys("gra")
	e.Pick(title)
}

// Write makes a file of the project.
func (e *editor) Write(name, text string) {
	e.t.Helper()
	kit.Write(e.t, filepath.Join(e.root, name), text)
}

// Disk returns a file of the project.
func (e *editor) Disk(name string) string {
	e.t.Helper()
	return kit.Read(e.t, filepath.Join(e.root, name))
}

// Told returns the last message of the model's nth request, from 0.
func (e *editor) Told(n int) string {
	e.t.Helper()
	e.until(fmt.Sprintf("request %d to the model", n), func() bool { return len(e.Model.Requests()) > n })
	return e.Model.Requests()[n].Last().Text
}

func (e *editor) contains(text string, parts ...string) {
	e.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			e.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// call is a reply in which the model calls one tool.
func call(name, arguments string) llmtest.Reply {
	return llmtest.Reply{Calls: []llm.Call{{Name: name, Args: arguments}}}
}
