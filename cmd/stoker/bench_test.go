package main_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/apptest/scenario"
	"stoker/agent/llm/llmtest"
	"stoker/lsp/lsptest"
)

func medianMs(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

// fill makes a committed Go module of so many files, fifty to a package, with one file changed.
func (p *project) fill(files int) {
	kit.Write(p.t, p.path("go.mod"), "module example.test/big\n\ngo 1.22\n")
	for i := range files {
		kit.Write(p.t, p.path(fmt.Sprintf("service%d/part%d/file%d.go", i/1000, i/50, i)),
			fmt.Sprintf("package part%d\n\n// Handle%d serves a request.\nfunc Handle%[2]d() int { return %[2]d }\n", i/50, i))
	}
	git := exec.Command("sh", "-c", "git init -q && git add . && git -c gc.auto=0 commit -qm first && echo >> go.mod")
	git.Dir, git.Env = p.Dir, p.Env
	finish(p.t, git, 0)
}

// BenchmarkCommands prints the median time of each command that needs no model, through each front end.
func BenchmarkCommands(b *testing.B) {
	// The lines of one group undo each other, so that each round does the same work.
	groups := [][]string{
		{"/help"}, {"/version"}, {"/status"}, {"/config"}, {"/doctor"}, {"/permission"}, {"/theme list"}, {"/tokens"}, {"/cost"}, {"/context"},
		{"/history"}, {"/search hello"}, {"/mark here", "/jump here"}, {"/marks"}, {"/session list"}, {"/compact --preview"}, {"/todo"},
		{"/remember this", "/forget 1"}, {"/memory"}, {"/model"}, {"/model tool"}, {"/provider"}, {"/think"}, {"/harness"}, {"/goal"},
		{"/mcp"}, {"/skills"}, {"/tools"}, {"/reload"}, {"/jobs"}, {"/run true"}, {"/add go.mod", "/clear"},
		{"/find file77"}, {"/grep Handle77"}, {"/tree 2"}, {"/index"}, {"/git status"}, {"/git log"}, {"/diff"},
		{"/rename Handle7 Serve7", "/undo"}, {"/extract Handle7 service0/part0/file7.go service0/part0/file8.go", "/undo 1"},
	}
	fronts := []scenario.Front{scenario.OneShot(), scenario.REPL(), lsptest.Front()}
	for _, files := range []int{100, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			p := newProject(b)
			p.fill(files)
			times := map[[2]string][]time.Duration{}
			for b.Loop() {
				for _, front := range fronts {
					setup := p.Setup
					setup.Flags = []string{"--yes"}
					driver := front.Start(b, setup)
					driver.Send("/version", nil)
					for _, line := range slices.Concat(groups...) {
						start := time.Now()
						if outcome := driver.Send(line, nil); outcome.Failed {
							b.Fatalf("%s through %s: %s", line, front.Name, outcome.Err)
						}
						times[[2]string{line, front.Name}] = append(times[[2]string{line, front.Name}], time.Since(start))
					}
					driver.Close()
				}
			}
			fmt.Printf("\n%-24s%9s%9s%9s\n", fmt.Sprint(files, " files, ms"), "run", "repl", "lsp")
			for _, line := range slices.Concat(groups...) {
				fmt.Printf("%-24.24s", line)
				for _, front := range fronts {
					fmt.Printf("%9.1f", medianMs(times[[2]string{line, front.Name}]))
				}
				fmt.Println()
			}
		})
	}
}

// BenchmarkStepsOfALongTurn compares stoker's time for a step early and late in one turn: from the end of a reply to the
// first byte of the next request, which leaves out only the sending.
func BenchmarkStepsOfALongTurn(b *testing.B) {
	const steps = 500
	var early, late []time.Duration
	for b.Loop() {
		p := newProject(b)
		kit.Write(b, p.path("a.txt"), strings.Repeat("a line of the file\n", 40))
		var replied time.Time
		p.model.Respond = func(r llmtest.Request) llmtest.Reply {
			switch step := len(r.Messages) / 2; {
			case step == steps:
				return say("Done.")
			case step > steps-50:
				late = append(late, r.Arrived.Sub(replied))
			case step > 0 && step <= 50:
				early = append(early, r.Arrived.Sub(replied))
			}
			replied = time.Now()
			return call("read", map[string]any{"path": "a.txt"})
		}
		p.expect(0, "", "run", "--context-window", "1m", "read on")
	}
	b.ReportMetric(medianMs(early), "first-50-ms")
	b.ReportMetric(medianMs(late), "last-50-ms")
}
