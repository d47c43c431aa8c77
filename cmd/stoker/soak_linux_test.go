package main_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
	"stoker/lsp/lsptest"
)

var soakTurns = flag.Int("soak", 150, "the turns of TestSoak")

// fragileServer speaks just enough MCP to offer one tool, and dies when a call tells it to.
const fragileServer = `while read -r line; do
  id=${line#*\"id\":}; id=${id%%[,\}]*}
  case $line in
  *'"initialize"'*) result='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"fragile","version":"1"}}' ;;
  *tools/list*) result='"result":{"tools":[{"name":"ping","inputSchema":{"type":"object"}}]}' ;;
  *tools/call*die*) exit 1 ;;
  *tools/call*) result='"result":{"content":[{"type":"text","text":"pong"}]}' ;;
  *'"id":'*) result='"error":{"code":-32601,"message":"unknown"}' ;;
  *) continue ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$result}"
done`

// A soak is one language server whose user and model both write to the same two files.
type soak struct {
	*project
	editor *lsptest.Editor
	server *exec.Cmd
	random *rand.Rand

	mu      sync.Mutex
	written map[string][]string // by file, the lines that must be there once
	tally   map[string]int
	pending []llmtest.Reply // of this turn
	typed   atomic.Int64
}

func (s *soak) note(file, line, kind string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tally[kind]++; file != "" {
		s.written[file] = append(s.written[file], line)
	}
}

func (s *soak) typeLine() {
	line := fmt.Sprint("typed é😀 ", s.typed.Add(1), "\n")
	s.editor.Type("open.txt", "[user]", line+"[user]")
	s.note("open.txt", line, "lines typed")
}

func (s *soak) respond(r llmtest.Request) llmtest.Reply {
	if err := llmtest.Paired(r.Messages); err != nil {
		s.t.Error(err)
	}
	if len(r.Tools) == 0 {
		s.note("", "", "compactions")
		return say("A summary.")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Last().Role == llm.Result && strings.HasPrefix(r.Last().Text, "pong") {
		s.tally["MCP calls answered"]++
	}
	if len(s.pending) == 0 {
		return say("Done.")
	}
	reply := s.pending[0]
	s.pending = s.pending[1:]
	return reply
}

func (s *soak) play(turn int) {
	file, line := []string{"open.txt", "open.txt", "closed.txt"}[s.random.IntN(3)], fmt.Sprint("edit ", turn, "\n")
	edit := call("edit", map[string]any{"path": file, "edits": []map[string]string{{"old": "[agent]", "new": line + "[agent]"}}})
	shell := func(command string) llmtest.Reply { return call("bash", map[string]any{"command": command}) }
	plays := []struct {
		kind    string
		replies []llmtest.Reply
	}{
		{"edit", []llmtest.Reply{edit}},
		{"edit and run", []llmtest.Reply{edit, shell("wc -l open.txt closed.txt")}},
		{"fault", []llmtest.Reply{{Status: 500, Text: "down"}, {Text: "half", Cut: true}, edit}},
		{"refusal", []llmtest.Reply{edit, {Status: 401, Text: "no"}}},
		{"cancel", []llmtest.Reply{edit, {Text: "Wait", Hang: true}}},
		{"cancel", []llmtest.Reply{edit, shell("sleep 600 | cat")}},
		{"MCP call", []llmtest.Reply{call("mcp__fragile__ping", map[string]any{}), edit}},
		{"MCP crash", []llmtest.Reply{call("mcp__fragile__ping", map[string]any{"now": "die"}), edit}},
	}
	play := plays[s.random.IntN(len(plays))]
	s.mu.Lock()
	s.pending = play.replies
	s.mu.Unlock()
	s.model.Forget()

	running := s.editor.Begin("stoker.chat", fmt.Sprint("turn ", turn))
	for range s.random.IntN(3) {
		time.Sleep(time.Duration(s.random.IntN(3000)) * time.Microsecond)
		s.typeLine()
	}
	if s.random.IntN(4) == 0 {
		s.editor.Save("open.txt")
	}
	if play.kind == "cancel" {
		s.editor.Await("the turn's start", func() bool { return len(s.editor.Events(running.Token)) > 0 })
		time.Sleep(time.Duration(s.random.IntN(30)) * time.Millisecond)
		s.editor.Notify("window/workDoneProgress/cancel", map[string]any{"token": running.Token})
	}
	result := running.Wait()
	if result.Err != nil && play.kind != "cancel" && play.kind != "refusal" || errors.Is(result.Err, context.DeadlineExceeded) {
		s.t.Fatalf("turn %d (%s): %v", turn, play.kind, result.Err)
	}
	s.note("", "", play.kind)
	for _, event := range result.Events {
		if event.Kind == "changed" {
			s.note(file, line, "edits made")
		}
	}
	if play.kind == "MCP crash" {
		s.must("/mcp restart fragile")
	}
}

func (s *soak) must(line string) {
	if err := s.editor.Chat(line).Err; err != nil {
		s.t.Fatalf("%s: %v", line, err)
	}
}

// checkFiles fails unless the files hold exactly the lines that were typed or reported as edits. Then it empties them.
func (s *soak) checkFiles() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for file, text := range map[string]string{"open.txt": s.editor.Text("open.txt"), "closed.txt": kit.Read(s.t, s.path("closed.txt"))} {
		for _, line := range s.written[file] {
			if !strings.Contains(text, "\n"+line) {
				s.t.Fatalf("%s has lost %q", file, line)
			}
			text = strings.Replace(text, "\n"+line, "\n", 1)
		}
		if text != soakFile {
			s.t.Fatalf("%s holds what nobody wrote, or wrote once:\n%s", file, text)
		}
	}
	clear(s.written)
	s.editor.Type("open.txt", s.editor.Text("open.txt"), soakFile)
	s.editor.Save("open.txt")
	kit.Write(s.t, s.path("closed.txt"), soakFile)
}

const soakFile = "top\n[user]\none\ntwo\nthree\n[agent]\nbottom\n"

// holdings returns what the server has of the system's.
func (s *soak) holdings() (kibibytes, descriptors, children int) {
	folder := fmt.Sprint("/proc/", s.server.Process.Pid)
	_, rest, _ := strings.Cut(kit.Read(s.t, folder+"/status"), "RssAnon:")
	_, _ = fmt.Sscan(rest, &kibibytes)
	open, _ := os.ReadDir(folder + "/fd")
	// Every descendant, also an orphan, works in the project.
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == s.Dir && link != folder+"/cwd" {
			children++
		}
	}
	return kibibytes, len(open), children
}

func TestSoak(t *testing.T) {
	t.Parallel()
	s := &soak{project: newProject(t), random: rand.New(rand.NewPCG(1, 2)), written: map[string][]string{}, tally: map[string]int{}}
	s.model.Respond = s.respond
	kit.Write(t, s.path("open.txt"), soakFile)
	kit.Write(t, s.path("closed.txt"), soakFile)
	kit.Write(t, filepath.Join(kit.Lookup(s.Env, "XDG_CONFIG_HOME"), "stoker/config.toml"), fmt.Sprintf(
		"mode = 'auto'\ncontext_window = '8k'\nlimits.retry_delay = '1ms'\n[mcp_servers.fragile]\ncommand = 'sh'\nargs = ['-c', %q]\n", fragileServer))
	var log strings.Builder
	s.server = s.Command("lsp")
	s.server.Stderr = &log
	serve := lsptest.Process(s.server)
	var edits atomic.Int64
	s.editor = lsptest.Start(t, func(in io.Reader, out io.Writer) error {
		_ = serve(in, out) // it is ended by a signal
		return nil
	}, lsptest.Options{
		Roots:  []string{s.Dir},
		Answer: func(context.Context, lsptest.Question) lsptest.Answer { return lsptest.Answer{Answer: "yes"} },
		BeforeEdit: func() {
			if edits.Add(1)%5 == 0 {
				s.typeLine()
			}
		},
	})
	s.editor.Open("open.txt")

	const rounds = 10
	var memory []int
	for round := range rounds {
		for turn := range *soakTurns / rounds {
			s.play(round**soakTurns/rounds + turn)
		}
		s.checkFiles()
		s.must("/session new")
		var kibibytes, descriptors, children int
		kit.Await(t, "the end of all but the MCP server and the two shells that tether it", func() bool {
			kibibytes, descriptors, children = s.holdings()
			return descriptors <= 20 && children <= 3
		})
		memory = append(memory, kibibytes)
		t.Logf("round %d: %d KiB, %d descriptors, %d children", round, kibibytes, descriptors, children)
	}
	if early, late := max(memory[1], memory[2], memory[3]), memory[rounds-1]; late > early*3/2 {
		t.Errorf("memory grew from %d to %d KiB", early, late)
	}
	if err := s.server.Process.Signal(syscall.SIGQUIT); err != nil {
		t.Fatal(err)
	}
	s.editor.Quit()
	goroutines := strings.Count(log.String(), "\ngoroutine ") - strings.Count(log.String(), "[GC worker") - strings.Count(log.String(), "\ngoroutine 0 ")
	t.Logf("%d goroutines at the end; %v", goroutines, s.tally)
	if goroutines < 3 || goroutines > 30 || strings.Contains(log.String(), "DATA RACE") || s.tally["edits made"] < *soakTurns/2 || s.tally["MCP calls answered"] == 0 {
		t.Error(log.String())
	}
}
