package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm/llmtest"
	"stoker/agent/session"
)

// capped runs a shell line in which stoker, as $0, may have 256 MiB of memory.
func (p *project) capped(status int, line string) (stdout, stderr string) {
	p.t.Helper()
	cmd := exec.Command(kit.Need(p.t, "bash"), "-c", "ulimit -d 262144 -s 1024; export GOMAXPROCS=2; "+line, p.Binary)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	return finish(p.t, cmd, status)
}

func grow(t *testing.T, path, start string, size int64) {
	kit.Write(t, path, start)
	if err := os.Truncate(path, size); err != nil {
		t.Fatal(err)
	}
}

func TestPastEachLimit(t *testing.T) {
	t.Parallel()
	t.Run("endless input", func(t *testing.T) {
		_, stderr := newProject(t).capped(1, `yes | "$0" run`)
		contains(t, stderr, "16 MiB")
	})
	t.Run("a file", func(t *testing.T) {
		p := newProject(t, call("read", map[string]any{"path": "huge.txt"}), say("Too large."))
		grow(t, p.path("huge.txt"), "text\n", 4<<30)
		p.capped(0, `"$0" run "read it"`)
		contains(t, p.model.Requests()[1].Last().Text, "TOOL_ERROR", "64 MiB")
		_, stderr := p.capped(1, `"$0" run "/add huge.txt"`)
		contains(t, stderr, "64 MiB")
		p.capped(0, `"$0" run "/grep text"`)
	})
	t.Run("a session", func(t *testing.T) {
		p := newProject(t, say("Hi."))
		p.expect(0, "", "run", "hello")
		logs, _ := filepath.Glob(filepath.Join(kit.Lookup(p.Env, "XDG_STATE_HOME"), "stoker/projects/*/sessions/*.jsonl"))
		grow(t, logs[0], kit.Read(t, logs[0]), session.MaxSize+1)
		_, stderr := p.capped(1, `"$0" run --continue /history`)
		contains(t, stderr, "1024 MiB")
	})
	t.Run("a message", func(t *testing.T) {
		stdout, stderr := newProject(t).capped(0, `{
			printf 'Content-Length: 300000000\r\n\r\n'; head -c 300000000 /dev/zero
			next='{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}'
			printf 'Content-Length: %d\r\n\r\n%s' ${#next} "$next"
		} | "$0" lsp`)
		contains(t, stdout+stderr, "128 MiB", `"serverInfo"`)
	})
	for name, command := range map[string]string{"output in lines": "yes | head -c 1000000000; echo end", "output in one line": "head -c 1000000000 /dev/zero; echo end"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, call("bash", map[string]any{"command": command}), llmtest.Reply{Text: "Plenty."})
			p.capped(0, `"$0" run --yes "print a gigabyte"`)
			if result := p.model.Requests()[1].Last().Text; len(result) > 64<<10 || result[len(result)-3:] != "end" {
				t.Errorf("%d bytes, ending in %q", len(result), result[len(result)-50:])
			}
		})
	}
}
