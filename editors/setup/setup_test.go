package setup_test

import (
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

const calc = "package calc\n\n// Add adds 😀.\nfunc Add(a, b int) int { return a - b }\n"

// A desk is a Go module with a failing test, a model that mends it, and an editor in tmux.
type desk struct {
	t          *testing.T
	root, home string
	env        []string
	model      *llmtest.Server
	socket     string
}

func calls(name, args string) []llm.Call { return []llm.Call{{Name: name, Args: args}} }

func sit(t *testing.T) *desk {
	t.Parallel()
	d := &desk{t: t, root: filepath.Join(t.TempDir(), "my project"), model: llmtest.New(t,
		llmtest.Reply{Text: "Let me look.", Calls: calls("read", `{"path":"calc.go"}`)},
		llmtest.Reply{Calls: calls("edit", `{"path":"calc.go","edits":[{"old":"a - b","new":"a + b"}]}`)},
		llmtest.Reply{Calls: calls("bash", `{"command":"go test"}`)},
		llmtest.Reply{Text: "Add subtracted. The test passes now.", Chunks: 6},
	)}
	d.env = append(kit.Env(t, d.model.URL), "LANG=C.UTF-8", "PATH="+filepath.Dir(kit.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	d.home = kit.Lookup(d.env, "HOME")
	kit.Write(t, filepath.Join(d.root, "go.mod"), "module calc\n\ngo 1.22\n")
	kit.Write(t, filepath.Join(d.root, "calc.go"), calc)
	kit.Write(t, filepath.Join(d.root, "calc_test.go"), "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 1) != 3 {\n\t\tt.Fail()\n\t}\n}\n")
	d.run("git", "init", "-q")
	return d
}

func (d *desk) run(program string, args ...string) string {
	d.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = d.root, d.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func (d *desk) tmux(args ...string) string {
	d.t.Helper()
	return d.run(kit.Need(d.t, "tmux"), append([]string{"-u", "-f", os.DevNull, "-S", d.socket}, args...)...)
}

func (d *desk) start(editor ...string) {
	d.socket = filepath.Join(d.home, "tmux")
	d.tmux(append([]string{"new-session", "-d", "-x", "160", "-y", "70"}, editor...)...)
	d.t.Cleanup(func() { d.tmux("kill-server") })
}

func (d *desk) keys(keys ...string) { d.tmux(append([]string{"send-keys"}, keys...)...) }

func (d *desk) screen() string { return d.tmux("capture-pane", "-p") }

// see waits until the screen shows text. Until then it repeats the keys, if there are any.
func (d *desk) see(text string, keys ...string) {
	d.t.Helper()
	for i, deadline := 0, time.Now().Add(time.Minute); !strings.Contains(d.screen(), text); i++ {
		if time.Now().After(deadline) {
			d.t.Fatalf("the screen does not show %q:\n%s", text, d.screen())
		}
		if keys != nil && i%50 == 0 {
			d.keys(keys...)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (d *desk) wantMended() {
	d.t.Helper()
	d.see("The test passes now.")
	requests := d.model.Requests()
	if result := requests[len(requests)-1].Last().Text; !strings.Contains(result, "PASS") {
		d.t.Errorf("go test said: %s", result)
	}
	if status := d.run("git", "status", "--porcelain"); strings.Contains(status, ".stoker") {
		d.t.Errorf("git sees the chat:\n%s", status)
	}
}

func TestHelixEditsAndTestsFromTheChatFile(t *testing.T) {
	helix := kit.Need(t, "hx")
	d := sit(t)
	kit.Write(t, filepath.Join(d.home, "config", "helix", "languages.toml"), d.run(kit.Binary(t), "setup", "helix"))
	d.start(helix, "calc.go")
	d.see("a - b")
	d.keys(":vsplit .stoker/chat/chat.md", "Enter")
	d.see("## You")
	d.keys("i", "Make the test pass.", "Escape")
	d.see("NOR   .stoker")
	pick := func(title string) {
		d.see(title, "Space", "a")
		d.keys("Enter")
	}
	pick(" Send\n")
	d.see("+func Add(a, b int) int { return a + b }")
	pick("Yes: Apply")
	d.see("go test")
	pick("Yes: Run")
	d.see("Save calc.go")
	if kit.Read(t, filepath.Join(d.root, "calc.go")) != calc {
		t.Error("the edit went to the disk, behind the buffer")
	}
	d.keys(":write-all", "Enter")
	d.wantMended()
}

func TestEmacsEditsAndTestsFromTheChatFile(t *testing.T) {
	emacs := kit.Need(t, "emacs")
	d := sit(t)
	config := filepath.Join(d.home, "init.el")
	kit.Write(t, config, d.run(kit.Binary(t), "setup", "emacs"))
	d.start(emacs, "-Q", "-nw", "-l", config, "calc.go", "-f", "prog-mode")
	d.see("a - b")
	d.keys("M-x", "stoker-chat", "Enter")
	d.see("## You")
	d.see("eglot:")
	d.keys("Make the test pass.", "C-c", "C-c")
	d.see("Send `yes`")
	d.keys("yes", "C-c", "C-c")
	d.see("**Run")
	d.keys("yes", "C-c", "C-c")
	d.see("Save calc.go")
	d.keys("C-x", "s", "!")
	d.wantMended()
}

// Stock Neovim does not check an edit's version when it is 0, as it is in a buffer that was just opened.
func TestStockNeovimKeepsTypingInAFreshBuffer(t *testing.T) {
	for name, typed := range map[string]string{"typing": "// typed\n", "none": ""} {
		t.Run(name, func(t *testing.T) {
			nvim := kit.Need(t, "nvim")
			d := sit(t)
			d.env = append(d.env, "STOKER_MODE=auto", "TYPED="+strings.TrimSpace(typed))
			script, _ := filepath.Abs("testdata/stock.lua")
			d.run(nvim, "--clean", "--headless", "-n", "-l", script)
			if got := kit.Read(t, filepath.Join(d.root, "calc.go")); got != typed+strings.Replace(calc, "a - b", "a + b", 1) {
				t.Error(got)
			}
		})
	}
}

func TestSetup(t *testing.T) {
	d := sit(t)
	if out := d.run(kit.Binary(t), "setup", "vscode"); !strings.Contains(out, "--install-extension") {
		t.Error(out)
	}
	d.run(kit.Binary(t), "setup", "nvim")
	kit.Read(t, filepath.Join(d.home, ".local/share/nvim/site/pack/stoker/start/stoker/plugin/stoker.lua"))
	for _, wrong := range []string{"notepad", "h*"} {
		cmd := exec.Command(kit.Binary(t), "setup", wrong)
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 64 {
			t.Errorf("setup %s: exit status %d", wrong, cmd.ProcessState.ExitCode())
		}
	}
}
