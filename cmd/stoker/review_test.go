package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"stoker/agent/apptest/kit"
	"stoker/agent/git/gittest"
	"stoker/agent/llm/llmtest"
)

// found is a reply with a finding for each title, severity, path and quote.
func found(findings ...[4]string) llmtest.Reply {
	list := []map[string]any{}
	for _, f := range findings {
		list = append(list, map[string]any{"title": f[0], "severity": f[1], "path": f[2], "line": 1, "quote": f[3], "body": "Why."})
	}
	text, _ := json.Marshal(map[string]any{"findings": list})
	return say(string(text))
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func TestSARIFFollowsTheOfficialSchema(t *testing.T) {
	t.Parallel()
	path := os.Getenv("STOKER_SARIF_SCHEMA")
	if path == "" {
		kit.Missing(t, "the SARIF schema (STOKER_SARIF_SCHEMA)")
	}
	schema := decode[jsonschema.Schema](t, kit.Read(t, path))
	schema.Schema = "http://json-schema.org/draft-07/schema#" // it is draft 4, and uses nothing that the two read differently
	official, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	p := newProject(t, found(), say("no"), say("JSON"), found(
		[4]string{"One", "critical", "my 語/a#1.txt", "x()"}, [4]string{"Two", "medium", "my 語/a#1.txt", "y()"}, [4]string{"One", "info", "my 語/a#1.txt", "z()"},
	))
	kit.Write(t, p.path("my 語/a#1.txt"), "\ufeff😀 x()\r\ny()\r\nz()\r\n")
	kit.Write(t, p.path(".env"), "KEY=1\n")
	var text string
	for _, status := range []int{0, 1, 0} {
		p.expect(status, "", "audit", "--format", "sarif", "--no-cache")
		text = kit.Read(t, p.path("ISSUES.sarif"))
		if err := official.Validate(decode[any](t, text)); err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
	}
	contains(t, text, `"uri": "my%20%E8%AA%9E/a%231.txt"`, `"startColumn": 4`, `"level": "error"`, `"level": "warning"`, `"level": "note"`)
	if official.Validate(decode[any](t, strings.Replace(text, `"note"`, `"info"`, 1))) == nil {
		t.Error("the schema accepts anything")
	}
}

func TestReviewOnTheCommandLine(t *testing.T) {
	t.Parallel()
	p := newProject(t, found([4]string{"Tangled", "medium", "a.txt", "old"}), found())
	gittest.InitIn(t, p.Dir)
	gittest.Commit(t, p.Dir, "first", map[string]string{"a.txt": "old\n", "main/b.txt": "kept\n"})
	out, _ := p.expect(0, "", "review", "--json", "--fail-on", "high")
	contains(t, fmt.Sprint(decode[struct{ Data struct{ Findings []any } }](t, out)), "title:Tangled", "path:a.txt")
	contains(t, kit.Read(t, p.path("REVIEW.md")), "Tangled")

	kit.Write(t, p.path("a.txt"), "new\n")
	p.expect(0, "", "review", "main", "--focus", "types and boundaries", "--out", "docs/review.md", "--max-chunks", "120")
	request := p.model.Requests()[1]
	contains(t, request.System+request.Last().Text, "maintainability", "focus on: types and boundaries", "1|+new")
	contains(t, kit.Read(t, p.path("docs/review.md")), "# Review of the changes since main", "No findings")
}

func TestAnAuditSendsSixteenChunksAtOnceAndResumesAfterAKill(t *testing.T) {
	t.Parallel()
	const files, atOnce = 40, 16
	p := newProject(t)
	for i := range files {
		kit.Write(t, p.path(fmt.Sprintf("f%02d.txt", i)), strings.Repeat("a line of text\n", 150))
	}
	var mu sync.Mutex
	calls, answered := 0, map[string]int{}
	together, stuck := make(chan struct{}), make(chan struct{})
	p.model.Respond = func(r llmtest.Request) llmtest.Reply {
		mu.Lock()
		defer mu.Unlock()
		switch calls++; calls {
		case atOnce:
			close(together)
		case 2 * atOnce: // so each of the first has been cached
			close(stuck)
		}
		reply := found()
		if reply.Gate, reply.Hang = together, calls > atOnce && calls <= 2*atOnce; !reply.Hang {
			answered[regexp.MustCompile(`f\d+`).FindString(r.Last().Text)]++
		}
		return reply
	}
	audit := []string{"audit", "--context-window", "4096"}
	cmd := p.Command(audit...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-stuck
	_, _ = cmd.Process.Kill(), cmd.Wait()
	p.expect(0, "", audit...)
	if len(answered) != files || calls != files+atOnce {
		t.Errorf("%d calls, which answered for %v", calls, answered)
	}
}
