package main_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
)

func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	const workers, kills = 4, 50
	for seed := range uint64(workers) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			for range kills {
				killAndResume(t, random)
			}
		})
	}
}

func killAndResume(t *testing.T, random *rand.Rand) {
	p := newProject(t)
	body := func(n int) string {
		return fmt.Sprintf("top %d\n%sbottom %d\n", n, strings.Repeat("a line between\n", 5000), n)
	}
	kit.Write(t, p.path("plain.txt"), body(0))
	kit.Write(t, p.path("linked.txt"), body(0))
	if err := os.Link(p.path("linked.txt"), p.path("twin.txt")); err != nil {
		t.Fatal(err)
	}
	fatalStep, reached := 1+random.IntN(5), make(chan struct{})
	var mu sync.Mutex
	var working, resumed []llm.Message
	p.model.Respond = func(r llmtest.Request) llmtest.Reply {
		mu.Lock()
		defer mu.Unlock()
		if r.Last().Text == "resume" {
			resumed = r.Messages
			return say("Resumed.")
		}
		working = r.Messages
		step := (len(r.Messages)-1)/4 + 1
		if step == fatalStep {
			close(reached)
		}
		reply := call("bash", map[string]any{"command": "true"})
		for _, name := range []string{"plain.txt", "linked.txt"} {
			reply.Calls = append(reply.Calls, call("edit", map[string]any{"path": name, "edits": []map[string]string{
				{"old": fmt.Sprint("top ", step-1), "new": fmt.Sprint("top ", step)},
				{"old": fmt.Sprint("bottom ", step-1), "new": fmt.Sprint("bottom ", step)},
			}}).Calls...)
		}
		return reply
	}
	cmd := p.Command("run", "--yes", "work")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-reached
	time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	mu.Lock()
	finished := working
	mu.Unlock()

	p.expect(0, "", "run", "--continue", "resume")
	mu.Lock()
	defer mu.Unlock()
	checkPairs(t, resumed)
	for i, m := range finished {
		if i >= len(resumed) || resumed[i].Text != m.Text || len(resumed[i].Calls) != len(m.Calls) {
			t.Fatalf("message %d of a finished step is lost", i)
		}
	}
	for _, name := range []string{"plain.txt", "linked.txt", "twin.txt"} {
		text, n := kit.Read(t, p.path(name)), -1
		if _, err := fmt.Sscanf(text, "top %d", &n); err != nil || text != body(n) {
			t.Fatalf("%s is half written", name)
		}
	}
	if entries, _ := os.ReadDir(p.Dir); len(entries) != 3 {
		t.Fatalf("left in the project: %v", entries)
	}
}

func TestLongTurnInASmallWindow(t *testing.T) {
	t.Parallel()
	const steps, window, request = 500, 16 << 10, "Go through every file, and keep this wording."
	p := newProject(t)
	kit.Write(t, p.path("small.txt"), strings.Repeat("some \"quoted\" words\n", 40))
	step, summaries := 0, 0
	p.model.Respond = func(r llmtest.Request) llmtest.Reply {
		if tokens := len(r.Body) / 4; tokens > window {
			t.Errorf("step %d: a request of %d tokens", step, tokens)
		}
		if len(r.Tools) == 0 {
			if summaries++; summaries%3 == 0 {
				return llmtest.Reply{Status: 400, Text: "no summary"}
			}
			return say(strings.Repeat("A summary. ", 100))
		}
		if err := llmtest.Paired(r.Messages); err != nil || !strings.Contains(string(r.Body), request) {
			t.Errorf("step %d: the request is gone, or %v", step, err)
		}
		reply := call("read", map[string]any{"path": "small.txt"})
		switch step++; {
		case step == steps:
			return say("Finished.")
		case step%50 == 0:
			reply = llmtest.Reply{}
			for i := range 8 {
				reply.Calls = append(reply.Calls, call("bash", map[string]any{"command": fmt.Sprintf("yes %d | head -c 1000000", i)}).Calls...)
			}
		}
		reply.Text = strings.Repeat("Thinking aloud. ", 10)
		return reply
	}
	stdout, _ := p.expect(0, "", "run", "--yes", "--context-window", "16k", request)
	if !strings.HasSuffix(stdout, "Finished.\n") || summaries < 3 || summaries > steps/10 {
		t.Errorf("ended at step %d, after %d summaries", step, summaries)
	}
}

func TestProcessesStoreSideBySide(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	var all sync.WaitGroup
	lines := []string{"/context 32k", "/theme vim"}
	for i := range 8 {
		lines = append(lines, fmt.Sprint("/remember note-", i))
	}
	for _, line := range lines {
		all.Go(func() {
			if out, err := p.Command("run", line).CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", line, err, out)
			}
		})
	}
	all.Wait()
	notes, _ := p.expect(0, "", "run", "/memories")
	for i := range 8 {
		contains(t, notes, fmt.Sprint("note-", i))
	}
	settings, _ := p.expect(0, "", "run", "/config")
	contains(t, settings, "32768", "vim")
}

// A limit on the size of files makes writes fail part way, as a full disk does.
func TestFullDiskDamagesNothing(t *testing.T) {
	t.Parallel()
	big := strings.Repeat("a line of text\n", 5000)
	p := newProject(t, say("One."),
		call("edit", map[string]any{"path": "big.txt", "edits": []map[string]string{{"old": "first", "new": "the very first"}}}), say(big),
		say("Three."))
	kit.Write(t, p.path("big.txt"), "first\n"+big)
	p.expect(0, "", "run", "one")

	cmd := exec.Command(kit.Need(t, "bash"), "-c", `trap '' XFSZ; ulimit -f 16; exec "$0" run --yes --continue two`, p.Binary)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	_, stderr := finish(t, cmd, 1)
	contains(t, stderr, "cannot store the session", "free some space")
	contains(t, p.model.Requests()[2].Last().Text, "TOOL_ERROR")
	if left, _ := filepath.Glob(p.path("*")); kit.Read(t, p.path("big.txt")) != "first\n"+big || len(left) != 1 {
		t.Errorf("the project is damaged: %v", left)
	}

	if _, stderr = p.expect(0, "", "run", "--continue", "three"); strings.Contains(stderr, "damaged") {
		t.Error(stderr)
	}
	checkPairs(t, p.model.Requests()[3].Messages)
	contains(t, string(p.model.Requests()[3].Body), "One.", "two")
}
