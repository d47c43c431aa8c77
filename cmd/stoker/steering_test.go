package main_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm/llmtest"
)

var (
	handshakeCode = regexp.MustCompile(`with the code (\w+)`)
	openTask      = regexp.MustCompile(`Work only on task (\d+)`)
)

// purpose tells which feature a request is for.
func purpose(r llmtest.Request) string {
	switch {
	case slices.Contains(r.Tools, "handshake"):
		return "handshake"
	case strings.HasPrefix(r.System, "Rewrite"):
		return "refine"
	case strings.HasPrefix(r.System, "Split"):
		return "goal"
	case strings.HasPrefix(r.System, "Write 1 to 3 judges"):
		return "roster"
	case strings.HasPrefix(r.Messages[0].Text, "You are a judge"):
		return "judge"
	}
	return "step"
}

// obliging is a model that does what each feature asks of it.
func obliging(r llmtest.Request) llmtest.Reply {
	switch purpose(r) {
	case "handshake":
		return call("handshake", map[string]any{"code": handshakeCode.FindStringSubmatch(r.Last().Text)[1]})
	case "refine":
		return say("Do it well.")
	case "goal":
		return say(`["First", "Second"]`)
	case "roster":
		return say(`{"right": "is right", "brief": "is brief"}`)
	case "judge":
		return say("VERDICT: APPROVE")
	}
	if open := openTask.FindStringSubmatch(r.Last().Text); open != nil {
		return call("task", map[string]any{"number": int(open[1][0] - '0'), "status": "complete", "evidence": "seen"})
	}
	return say("All done.")
}

func (p *project) send(lines ...string) {
	p.t.Helper()
	for _, line := range lines {
		p.expect(0, "", "run", line)
	}
}

func (p *project) count(wanted string) int {
	return len(slices.DeleteFunc(p.model.Requests(), func(r llmtest.Request) bool { return purpose(r) != wanted }))
}

func TestSteeringAddsNothingWhileOff(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.model.Respond = obliging
	p.send("hello")
	p.send("/goal on", "/judges auto", "/judges add a b", "/refine on", "/efficiency on", "/handshake on", "/harness reminders modes on")
	p.send("/goal off", "/judges off", "/refine off", "/efficiency off", "/handshake off", "/harness reminders modes off")
	p.send("hello")
	requests := p.model.Requests()
	before, after := requests[0], requests[len(requests)-1]
	if string(before.Body) != string(after.Body) || len(before.Messages) != 1 || before.Last().Text != "hello" || slices.Contains(before.Tools, "task") {
		t.Errorf("before:\n%s\nafter:\n%s", before.Body, after.Body)
	}
}

func TestAllSteeringOnIsMetered(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.model.Respond = obliging
	kit.Write(t, p.path("bin/turo"), "#!/bin/sh\nsed 's/ well//'\n")
	if err := os.Chmod(p.path("bin/turo"), 0o755); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "PATH="+p.path("bin")+":"+os.Getenv("PATH"))
	p.send("/goal on", "/judges auto", "/refine on", "/efficiency on", "/turo on", "/harness preset frugal", "/harness reminders modes on", "/handshake on")
	earlier := p.model.Served()

	stdout, stderr := p.expect(0, "", "run", "do it")
	contains(t, stdout, "All done.")
	contains(t, stderr, "Refined", "Handshake passed", "Task 2 of 2 done", "Judge right approves", "Judge brief approves")
	last := p.model.Requests()[len(p.model.Requests())-4] // before the roster and the judges
	if history := fmt.Sprint(last.Messages); strings.Contains(history, "handshake") || !strings.Contains(history, "Do it.") {
		t.Errorf("the history is %s", history)
	}
	served := p.model.Served()
	stdout, _ = p.expect(0, "", "run", "--continue", "/cost")
	contains(t, strings.ReplaceAll(stdout, ",", ""), fmt.Sprint(" ", served.Input-earlier.Input), fmt.Sprint(" ", served.Output-earlier.Output))
}

func TestHandshakeIsRepeatedAfterASwitchOrACompaction(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.model.Respond = obliging
	p.expect(0, "/handshake on\none\ntwo\n/model other\nthree\nfour\n/compact\nfive\n", "chat")
	if n := p.count("handshake"); n != 3 {
		t.Errorf("%d handshakes, want 3", n)
	}
}

func TestACancelEndsEachSideCall(t *testing.T) {
	t.Parallel()
	for hanging, command := range map[string]string{
		"handshake": "/handshake on", "refine": "/refine on", "goal": "/goal on", "roster": "/judges auto", "judge": "/judges add a b", "step": "/efficiency on",
	} {
		t.Run(hanging, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.model.Respond = func(r llmtest.Request) llmtest.Reply {
				if purpose(r) == hanging && p.count(hanging) == 2 {
					return llmtest.Reply{Hang: true}
				}
				return obliging(r)
			}
			p.send(command)
			if hanging != "handshake" {
				p.send("first")
			}
			cmd := p.Command("run", "second")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			kit.Await(t, "the call", func() bool { return p.count(hanging) == 2 })
			sent := len(p.model.Requests())
			if err := cmd.Process.Signal(os.Interrupt); err != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || len(p.model.Requests()) != sent {
				t.Fatalf("%v, and %d more requests", err, len(p.model.Requests())-sent)
			}
			stdout, _ := p.expect(0, "", "run", "--continue", "third")
			contains(t, stdout, "All done.")
		})
	}
}

// With no limit of steps, each feature's own bound has to end the turn.
func TestSteeringCannotLoopWithoutEnd(t *testing.T) {
	t.Parallel()
	busy := func(p *project) llmtest.Reply {
		name := fmt.Sprint(len(p.model.Requests()), ".txt")
		kit.Write(t, p.path(name), name)
		return call("read", map[string]any{"path": name})
	}
	for name, c := range map[string]struct {
		command, purpose, want string
		most                   int
		reply                  func(*project) llmtest.Reply
	}{
		"a task is never ended":     {"/goal on", "step", "Task 2 of 2 failed", 12, func(*project) llmtest.Reply { return say("Sure.") }},
		"a judge never concludes":   {"/judges add a b", "judge", "ran out of steps", 10, busy},
		"a judge always rejects":    {"/judges add a b", "judge", "still rejected", 3, func(*project) llmtest.Reply { return say("VERDICT: REJECT") }},
		"the model only ever reads": {"/efficiency on", "step", "no more tools", 12, busy},
		"a task is always busy": {"/goal on", "step", "more than 25 steps", 53, func(p *project) llmtest.Reply {
			if requests := p.model.Requests(); strings.Contains(requests[len(requests)-1].Last().Text, "All tasks have ended") {
				return say("I failed.")
			}
			return busy(p)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.model.Respond = func(r llmtest.Request) llmtest.Reply {
				if purpose(r) == c.purpose {
					return c.reply(p)
				}
				return obliging(r)
			}
			p.send(c.command)
			_, stderr := p.expect(0, "", "run", "--max-tool-rounds", "0", "go")
			contains(t, stderr, c.want)
			if n := p.count(c.purpose); n > c.most {
				t.Errorf("%d calls, want at most %d", n, c.most)
			}
		})
	}
}
