package main_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/apptest/scenario"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
	"stoker/agent/proc"
	"stoker/agent/ui"
	"stoker/lsp/lsptest"
)

// A project is an empty folder with a scripted model and a home of its own.
type project struct {
	scenario.Setup
	t     testing.TB
	model *llmtest.Server
}

func newProject(t testing.TB, replies ...llmtest.Reply) *project {
	model := llmtest.New(t, replies...)
	return &project{scenario.Setup{Binary: kit.Binary(t), Dir: t.TempDir(), Env: kit.Env(t, model.URL)}, t, model}
}

func (p *project) path(name string) string { return filepath.Join(p.Dir, name) }

func (p *project) expect(status int, stdin string, args ...string) (stdout, stderr string) {
	p.t.Helper()
	cmd := p.Command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return finish(p.t, cmd, status)
}

func finish(t testing.TB, cmd *exec.Cmd, status int) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%v: %v, want status %d\n%s", cmd.Args, err, status, proc.Shorten(out.String()+errs.String(), 4000))
	}
	return out.String(), errs.String()
}

func say(text string) llmtest.Reply { return llmtest.Reply{Text: text} }

func call(name string, args map[string]any) llmtest.Reply {
	text, _ := json.Marshal(args)
	return llmtest.Reply{Calls: []llm.Call{{Name: name, Args: string(text)}}}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

func TestEveryWayToGiveOneInput(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, way := range []struct {
		stdin string
		args  []string
	}{{"", []string{"run", "say", "hi"}}, {"", []string{"-p", "say hi"}}, {"say hi\r\n", []string{"run"}}, {"\ufeffsay hi", nil},
		{"say hi", []string{"run", "-"}}, {"\xff\xfes\x00a\x00y\x00 \x00h\x00i\x00", nil}} {
		p.model.Add(say("Hi."))
		stdout, _ := p.expect(0, way.stdin, append(way.args, "--system", "Be a pirate.")...)
		requests := p.model.Requests()
		last := requests[len(requests)-1]
		if stdout != "Hi.\n" || len(last.Messages) != 1 || last.Last().Text != "say hi" || !strings.HasPrefix(last.System, "Be a pirate.") {
			t.Errorf("%v: printed %q after %+v", way, stdout, last.Messages)
		}
	}
}

func TestADashAddsStdinToThePrompt(t *testing.T) {
	t.Parallel()
	p := newProject(t, say("Fine."))
	p.expect(0, "one\ntwo\n", "run", "explain", "this", "-")
	if got := p.model.Requests()[0].Last().Text; got != "explain this\n\none\ntwo" {
		t.Errorf("the prompt was %q", got)
	}
}

func TestNoticesKeepTheirOwnLineInOneStream(t *testing.T) {
	t.Parallel()
	out, err := newProject(t, say("A plan.")).Command("run", "/plan it").CombinedOutput()
	if err != nil || !strings.HasPrefix(string(out), "A plan.\nSay") {
		t.Errorf("%v: %q", err, out)
	}
}

func TestSetUpFindsTheAPIUnderAServersOrigin(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": [{"id": "served"}]}`)
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	p := newProject(t)
	p.Env = append(p.Env, "STOKER_PROVIDER=", "STOKER_MODEL=", "STOKER_BASE_URL=")
	driver := lsptest.Front().Start(t, p.Setup)
	defer driver.Close()
	outcome := driver.Send("/model setup", func(q ui.Question) (ui.Answer, bool) {
		if len(q.Options) > 0 {
			return ui.Answer{Value: "address"}, true
		}
		return ui.Answer{Value: server.URL}, true
	})
	contains(t, outcome.Out, "The default model is custom/served")
}

func TestWrongUsage(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for cause, args := range map[string][]string{
		"--nonsense": {"--nonsense"}, "nonsense": {"nonsense"}, "not one of": {"run", "--mode", "wild", "hi"},
		"no input": {"run"}, "not a folder": {"run", "--root", "absent", "hi"}, "continue": {"run", "--continue", "--new", "hi"},
		"(did you mean run?); see": {"rnu"}, "--fork copies": {"run", "--fork", "hi"},
	} {
		_, stderr := p.expect(64, "", args...)
		contains(t, stderr, cause)
	}
	for want, args := range map[string][]string{"--base-url": {"--help"}, "stoker ": {"--version"}, "__start_stoker": {"completion", "bash"}} {
		stdout, _ := p.expect(0, "", args...)
		contains(t, stdout, want)
	}
}

func TestOtherAgentsSpellings(t *testing.T) {
	t.Parallel()
	p, root := newProject(t, say("Hi.")), t.TempDir()
	p.Env = append(p.Env, "STOKER_ROOT="+root, "XAI_API_KEY=dummy", `XAI_PROVIDER_OPTIONS={"temperature": 0.25}`, "CUSTOM_PROVIDER_OPTIONS=warm")
	p.expect(0, "", "run", "--backend", "xai", "--continue-session", "hi")
	contains(t, string(p.model.Requests()[0].Body), `"temperature":0.25`, root)
	_, stderr := p.expect(1, "", "run", "hi")
	contains(t, stderr, "CUSTOM_PROVIDER_OPTIONS must be a JSON object")
}

func TestJSONAndOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, call("write", map[string]any{"path": "a.txt", "content": "a"}), say("Wrote <a>."), say("Again."))
	stdout, _ := p.expect(0, "", "run", "--json", "--yes", "--out", "answer.md", "write a")
	var got struct {
		Text, Model, Session string
		Usage                llm.Usage
		Changed              []string
		Error                *string
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		t.Fatal(err)
	}
	if got.Text != "Wrote <a>." || got.Model != "custom/scripted" || !slices.Equal(got.Changed, []string{"a.txt"}) || got.Error != nil || got.Usage.Tokens() != p.model.Served().Tokens() {
		t.Errorf("got %s", stdout)
	}
	contains(t, kit.Read(t, p.path("answer.md")), "Wrote <a>.")

	// Its own output is replaced, but nothing else is, and no request is spent on finding out.
	p.expect(0, "", "run", "--resume", got.Session, "--out", "answer.md", "again")
	contains(t, kit.Read(t, p.path("answer.md")), "Again.")
	stdout, _ = p.expect(1, "", "run", "--json", "--yes", "--out", "a.txt", "again")
	contains(t, stdout, `"error":"a.txt holds text that stoker did not write`)
	if kit.Read(t, p.path("a.txt")) != "a" || len(p.model.Requests()) != 3 {
		t.Error("a.txt was overwritten, or the model was called")
	}
}

func TestInterruptEndsTheProcessGroupAndTheSessionGoesOn(t *testing.T) {
	t.Parallel()
	two := call("bash", map[string]any{"command": "sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait"})
	two.Calls = append(two.Calls, llm.Call{Name: "bash", Args: `{"command":"touch second"}`})
	p := newProject(t, two, say("Back."))
	cmd := p.Command("run", "--yes", "wait")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kit.Await(t, "the command", func() bool { _, err := os.Stat(p.path("pid")); return err == nil })

	// Meanwhile, a second process is told that the session is taken, and can fork it.
	_, stderr := p.expect(1, "", "run", "--continue", "/history")
	contains(t, stderr, "open in another stoker process", "--fork")
	stdout, _ := p.expect(0, "", "run", "--continue", "--fork", "/session list")
	contains(t, stdout, "1*", "\n2 ")

	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Fatal(err)
	}
	pid, _ := strconv.Atoi(strings.TrimSpace(kit.Read(t, p.path("pid"))))
	kit.Await(t, "the child's end", func() bool {
		state, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		child, _ := os.FindProcess(pid)
		return child.Signal(syscall.Signal(0)) != nil || strings.Contains(string(state), ") Z ")
	})
	p.expect(0, "", "run", "--continue", "go on")
	messages := p.model.Requests()[1].Messages
	checkPairs(t, messages)
	contains(t, messages[3].Text, "cancelled the turn before this call ran")
	if _, err := os.Stat(p.path("second")); err == nil {
		t.Error("the second call ran")
	}
}

// checkPairs fails unless each call is followed by exactly one result.
func checkPairs(t testing.TB, messages []llm.Message) {
	t.Helper()
	if err := llmtest.Paired(messages); err != nil {
		t.Fatal(err)
	}
}

func TestPromptStaysWithinItsBudget(t *testing.T) {
	t.Parallel()
	p := newProject(t, say("Hi."), say("Hi."))
	for i, set := range []struct {
		name   string
		budget int
	}{{"full", 9000 - 300}, {"lean", 2600}} { // an attended run also has ask_user
		p.expect(0, "", "run", "--tools", set.name, "hi")
		var body struct{ Tools json.RawMessage }
		request := p.model.Requests()[i]
		if err := json.Unmarshal(request.Body, &body); err != nil {
			t.Fatal(err)
		}
		size := len(request.System) + len(body.Tools)
		if t.Logf("%s: %d bytes", set.name, size); size > set.budget {
			t.Errorf("%s: %d bytes is over %d", set.name, size, set.budget)
		}
	}
}
