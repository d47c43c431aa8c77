//go:build unix

package repl

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm/llmtest"
)

// A line is stoker on a bare pseudo-terminal, for tests of the very bytes that it writes.
type line struct {
	testing.TB
	*os.File
	cmd  *exec.Cmd
	seen []byte
}

func dial(t testing.TB, dir string, env []string, args ...string) *line {
	l := &line{TB: t, cmd: exec.Command(kit.Binary(t), args...)}
	l.cmd.Dir, l.cmd.Env = dir, env
	var err error
	if l.File, err = pty.StartWithSize(l.cmd, &pty.Winsize{Cols: 100, Rows: 30}); err != nil {
		t.Fatal(err)
	}
	return l
}

// say types text, and reads until want has come.
func (l *line) say(text, want string) {
	l.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = l.cmd.Process.Kill() }).Stop()
	_, err := l.WriteString(text)
	buffer := make([]byte, 64<<10)
	for from := len(l.seen); !bytes.Contains(l.seen[from:], []byte(want)); {
		if err != nil {
			l.Fatalf("no %q in %q", want, l.seen)
		}
		from = max(from, len(l.seen)-len(want))
		var n int
		n, err = l.Read(buffer)
		l.seen = append(l.seen, buffer[:n]...)
	}
}

func (l *line) hangUp() {
	_ = l.cmd.Process.Kill()
	_ = l.cmd.Wait()
	_ = l.Close()
}

func TestNoControlSequenceGetsThrough(t *testing.T) {
	const hostile, escaped = "\x1b]52;c;ZXZpbA==\a\x1b[9;9H\u009b7J\x1bc", `\u001b]52;c;ZXZpbA==\u0007\u001b[9;9H`
	for _, c := range []struct{ env, unwanted string }{{"TERM=xterm", "\x1b]52"}, {"NO_COLOR=1", "\x1b[0m"}, {"TERM=dumb", "\x1b"}} {
		t.Run(c.env, func(t *testing.T) {
			first := calling("bash", `{"command":"printf '`+escaped+`' | tee out"}`)
			first.Text, first.Thinking, first.Chunks = "# a"+hostile+"\n```go\n"+hostile+"\n```\n|"+hostile+"|", hostile, 40
			model := llmtest.New(t, first, calling("write", `{"path":"f`+escaped+`","content":"`+escaped+`"}`), llmtest.Reply{Text: "all done\n"})
			l := dial(t, t.TempDir(), append(kit.Env(t, model.URL), "TERM=xterm", "NO_COLOR=", c.env))
			defer l.hangUp()
			l.say("", "> ")
			l.say("go\r", "n. No")
			l.say("y\r", "n. No")
			l.say("y\r", "all done")
			for _, unwanted := range []string{"\x1b]52", "\x1b[9;9H", "\u009b", "\x1bc", c.unwanted} {
				if strings.Contains(string(l.seen), unwanted) {
					t.Errorf("%q reached the terminal in %q", unwanted, l.seen)
				}
			}
		})
	}
}

func TestShiftEnterAddsALine(t *testing.T) {
	model := llmtest.New(t, llmtest.Reply{Text: "all done"})
	l := dial(t, t.TempDir(), append(kit.Env(t, model.URL), "TERM=xterm"))
	defer l.hangUp()
	l.say("", "scripted")
	l.say("a\x1b[13;2ub\x1b[27;2;13~c\r", "all done")
	if got := model.Requests()[0].Last().Text; !strings.Contains(got, "a\nb\nc") {
		t.Errorf("the model got %q", got)
	}
}

// BenchmarkPrompt times the way from exec to the prompt and its status line.
func BenchmarkPrompt(b *testing.B) {
	dir, env := b.TempDir(), append(kit.Env(b, llmtest.New(b).URL), "TERM=xterm")
	kit.Binary(b)
	var cpu time.Duration
	for b.Loop() {
		l := dial(b, dir, env)
		l.say("", "scripted")
		b.StopTimer()
		l.hangUp()
		cpu += l.cmd.ProcessState.UserTime() + l.cmd.ProcessState.SystemTime()
		b.StartTimer()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

// BenchmarkLongAnswer shows an answer of 20,000 chunks.
func BenchmarkLongAnswer(b *testing.B) {
	model := llmtest.New(b)
	answer := strings.Repeat("Some **bold** words and `code`, 世界.\n```go\nif x > 1 { // why\n```\n", 2000) + "the-end\n"
	kit.Binary(b)
	var cpu time.Duration
	for b.Loop() {
		model.Add(llmtest.Reply{Text: answer, Chunks: 20_000})
		l := dial(b, b.TempDir(), append(kit.Env(b, model.URL), "TERM=xterm", "NO_COLOR="))
		l.say("", "scripted")
		l.say("go\r", "the-end")
		l.hangUp()
		cpu += l.cmd.ProcessState.UserTime() + l.cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
}
