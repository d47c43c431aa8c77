//go:build unix

package repl

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm/llmtest"
)

// A pane is stoker in a tmux server of the test's own, which shows what a user would see.
type pane struct {
	*testing.T
	model       *llmtest.Server
	dir, socket string
	env         []string
}

func newPane(t *testing.T, replies ...llmtest.Reply) *pane {
	t.Parallel()
	kit.Need(t, "tmux")
	short, err := os.MkdirTemp("", "pane") // a socket's path is limited
	if err != nil {
		t.Fatal(err)
	}
	p := &pane{T: t, model: llmtest.New(t, replies...), dir: t.TempDir(), socket: filepath.Join(short, "s")}
	p.env = append(kit.Env(t, p.model.URL), "NO_COLOR=", "DISPLAY=", "WAYLAND_DISPLAY=", "VISUAL=", "SHELL=/bin/sh")
	t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", p.socket, "kill-server").Run()
		_ = os.RemoveAll(short)
	})
	return p
}

func (p *pane) tmux(args ...string) string {
	p.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", p.socket}, args...)...)
	cmd.Env, cmd.Dir = p.env, p.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// launch opens a new session, which later calls then address.
func (p *pane) launch(args string) *pane {
	p.tmux("new-session", "-d", "-x", "80", "-y", "24", fmt.Sprintf("'%s' %s; echo exit $?; cat", kit.Binary(p), args))
	return p
}

func (p *pane) start(args string) *pane {
	p.launch(args).await("scripted · ")
	return p
}

func (p *pane) keys(names ...string) { p.tmux(append([]string{"send-keys"}, names...)...) }
func (p *pane) send(line string)     { p.keys(line, "Enter") }
func (p *pane) text() string         { return p.tmux("capture-pane", "-p", "-S", "-") }

func (p *pane) await(want string) string {
	p.Helper()
	return p.until(fmt.Sprintf("%q", want), func(text string) bool { return strings.Contains(text, want) })
}

func (p *pane) idle() string {
	p.Helper()
	return p.until("the turn's end", func(string) bool { return strings.HasPrefix(p.tmux("display", "-p", "#{pane_title}"), "stoker") })
}

func (p *pane) until(what string, holds func(string) bool) string {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(p.text()); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("gave up waiting for %s in:\n%s", what, p.text())
		}
	}
	return p.text()
}

func (p *pane) wantSent(request int, text string) {
	p.Helper()
	kit.Await(p, "a request", func() bool { return len(p.model.Requests()) > request })
	if got := p.model.Requests()[request].Last().Text; !strings.Contains(got, text) {
		p.Fatalf("the model got %q, want %q", got, text)
	}
}
