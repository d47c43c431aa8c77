package lsp_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm/llmtest"
	"stoker/lsp/lsptest"
)

// sleeper leaves the pid of a grandchild in a file, and never ends.
const sleeper = "sh -c 'echo $$ > pid; echo started; exec sleep 600' | cat"

func awaitEnd(t *testing.T, pidFile string) {
	t.Helper()
	pid := strings.TrimSpace(kit.Read(t, pidFile))
	kit.Await(t, "the end of process "+pid, func() bool {
		state, _ := exec.Command(kit.Need(t, "ps"), "-o", "stat=", "-p", pid).Output()
		return len(state) == 0 || state[0] == 'Z'
	})
}

func server(t *testing.T, root string, env []string) *exec.Cmd {
	cmd := exec.Command(kit.Binary(t), "lsp", "--stdio")
	cmd.Dir, cmd.Env = root, env
	return cmd
}

func TestClosingStdinEndsTheServerAndItsChildrenAndTheSessionGoesOn(t *testing.T) {
	t.Parallel()
	root, model := t.TempDir(), llmtest.New(t, bash(sleeper), llmtest.Reply{Text: "Back."})
	env := kit.Env(t, model.URL)
	start := func(settings object) *desk {
		return &desk{t: t, model: model, Editor: lsptest.Start(t, lsptest.Process(server(t, root, env)), lsptest.Options{Roots: []string{root}, Settings: settings})}
	}
	d := start(object{"mode": "auto", "session": "no-such-session"})
	running := d.Begin("stoker.chat", "remember this")
	d.awaitEvent(running.Token, "toolOutput")
	d.Quit()
	wantCode(t, running.Wait().Err, -32800, "cancelled")
	awaitEnd(t, filepath.Join(root, "pid"))

	session := lsptest.As[struct{ Session string }](ofKind(d.Events(""), "status")[0]).Session
	d = start(object{"session": session})
	contains(t, d.Chat("again").Text, "Back.")
	contains(t, d.lastRequest().Messages[0].Text, "remember this")
}

func TestLifecycle(t *testing.T) {
	t.Parallel()
	const initialize, shutdown, exit = `"id":1,"method":"initialize","params":{"capabilities":{"window":[]}}`, `"id":2,"method":"shutdown"`, `"method":"exit"`
	const version = `"id":3,"method":"workspace/executeCommand","params":{"command":"stoker.version"}`
	for _, c := range []struct {
		messages []string
		status   int
		want     string
	}{
		{[]string{version, `"method":"textDocument/didClose"`}, 0, `"id":3,"error":{"code":-32002`},
		{[]string{initialize, `"method":"initialized"`, version}, 0, `"id":3,"result":{"text":"stoker `},
		{[]string{initialize, initialize}, 0, "initialized already"},
		{[]string{initialize, shutdown, version, exit}, 0, `"id":3,"error":{"code":-32600`},
		{[]string{initialize, exit}, 1, `"serverInfo":{"name":"stoker"`},
	} {
		var input strings.Builder
		for _, members := range c.messages {
			body := `{"jsonrpc":"2.0",` + members + "}"
			fmt.Fprintf(&input, "Content-Length: %d\r\n\r\n%s", len(body), body)
		}
		cmd := server(t, t.TempDir(), kit.Env(t, llmtest.New(t).URL))
		cmd.Stdin = strings.NewReader(input.String())
		out, _ := cmd.Output()
		if contains(t, string(out), c.want); cmd.ProcessState.ExitCode() != c.status {
			t.Errorf("%q: exit status %d", c.messages, cmd.ProcessState.ExitCode())
		}
	}
}
