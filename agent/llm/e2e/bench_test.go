package e2e

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm/llmtest"
)

// benchmarkRun reports the CPU time of one whole "stoker run", without the scripted server's.
func benchmarkRun(b *testing.B, reply llmtest.Reply, args ...string) {
	server := llmtest.New(b)
	server.Respond = func(llmtest.Request) llmtest.Reply { return reply }
	binary, dir, env := kit.Binary(b), b.TempDir(), kit.Env(b, server.URL)
	var cpu time.Duration
	for b.Loop() {
		cmd := exec.Command(binary, append([]string{"run", "hello"}, args...)...)
		cmd.Dir, cmd.Env = dir, env
		if out, err := cmd.Output(); err != nil || len(out) < len(reply.Text) {
			b.Fatalf("%d bytes, %v", len(out), err)
		}
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

func BenchmarkLongAnswer(b *testing.B) {
	for _, wire := range []string{"chat", "responses", "messages"} {
		b.Run(wire, func(b *testing.B) {
			benchmarkRun(b, llmtest.Reply{Text: strings.Repeat(" word", 20000), Chunks: 20000}, "--wire", wire)
		})
	}
}

func BenchmarkShortAnswer(b *testing.B) {
	for name, args := range map[string][]string{"catalogued": {"--provider=openai", "--model=gpt-4.1"}, "custom": nil} {
		b.Run(name, func(b *testing.B) { benchmarkRun(b, llmtest.Reply{Text: "Hi."}, args...) })
	}
}
