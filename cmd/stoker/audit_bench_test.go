package main_test

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/change"
	"stoker/agent/llm/llmtest"
)

// BenchmarkAudit audits golang.org/x/tools with a model that takes a second a call,
// checks that each line went exactly once, and audits it again after one file has changed.
func BenchmarkAudit(b *testing.B) {
	for range b.N {
		p := newProject(b)
		if err := os.CopyFS(p.Dir, os.DirFS(strings.TrimSpace(goList(b, "-m", "-f", "{{.Dir}}", "golang.org/x/tools")))); err != nil {
			b.Fatal(err)
		}
		p.model.Respond = func(llmtest.Request) llmtest.Reply {
			time.Sleep(time.Second)
			return found()
		}
		cmd, start := p.Command("audit", "--max-chunks", "200"), time.Now()
		_, notices := finish(b, cmd, 0)
		took, calls := time.Since(start).Seconds(), len(p.model.Requests())
		b.Log(strings.Join(strings.SplitN(notices, "\n", 3)[:2], "\n"))
		b.ReportMetric(float64(sentOnce(p)), "lines")
		b.ReportMetric(float64(calls), "calls")
		b.ReportMetric(took, "s")
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
		b.ReportMetric(float64(calls)/took, "x-serial")

		for _, name := range []string{"go/packages/packages.go", "go/packages/packages_test.go"} {
			kit.Write(b, p.path(name), "// changed\n"+kit.Read(b, p.path(name)))
			calls = len(p.model.Requests())
			p.expect(0, "", "audit")
			if calls = len(p.model.Requests()) - calls; calls != 1 {
				b.Errorf("%d calls after %s changed", calls, name)
			}
		}
	}
}

// sentOnce compares the requests with each file that the report does not leave out, and counts the lines.
func sentOnce(p *project) (lines int) {
	sent, name := map[string]map[int]string{}, ""
	for _, r := range p.model.Requests() {
		for line := range strings.Lines(r.Last().Text) {
			digits, text, _ := strings.Cut(line, "|")
			if rest, opens := strings.CutPrefix(line, `<file path="`); opens {
				if name, _, _ = strings.Cut(rest, `"`); sent[name] == nil {
					sent[name] = map[int]string{}
				}
			} else if n, err := strconv.Atoi(digits); err == nil {
				if sent[name][n] != "" {
					p.t.Errorf("%s:%d was sent twice", name, n)
				}
				sent[name][n] = text
			}
		}
	}
	_, leftOut, _ := strings.Cut(kit.Read(p.t, p.path("ISSUES.md")), "## Left out")
	err := fs.WalkDir(os.DirFS(p.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if strings.Contains(leftOut, "`"+name+"/`") {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || name == "ISSUES.md" || strings.Contains(leftOut, "`"+name+"`") {
			return err
		}
		n := 0
		for line := range strings.Lines(change.Plain(kit.Read(p.t, p.path(name)))) {
			if n++; sent[name][n] != string([]rune(strings.TrimSuffix(line, "\n")))+"\n" {
				p.t.Fatalf("%s:%d was not sent", name, n)
			}
		}
		lines += n
		return nil
	})
	if err != nil {
		p.t.Fatal(err)
	}
	return lines
}
