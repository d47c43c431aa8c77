package lsp_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.lsp.dev/jsonrpc2"

	"stoker/agent/app"
	"stoker/agent/apptest/kit"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
	"stoker/lsp"
	"stoker/lsp/lsptest"
)

type (
	files  = map[string]string
	object = map[string]any
)

// A desk is a project, a scripted model, and a fake editor with a server in this process.
type desk struct {
	*lsptest.Editor
	t     testing.TB
	model *llmtest.Server
	app   *app.App
}

// sit starts in the mode auto, unless the options name settings.
func sit(t testing.TB, project files, opts lsptest.Options, tune ...func(*lsp.Options)) *desk {
	d := &desk{t: t, model: llmtest.New(t)}
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	opts.Roots = append([]string{filepath.Join(t.TempDir(), "mon projet é")}, opts.Roots...)
	if err := os.Mkdir(opts.Roots[0], 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range project {
		kit.Write(t, filepath.Join(opts.Roots[0], name), text)
	}
	if opts.Settings == nil {
		opts.Settings = object{"mode": "auto"}
	}
	env, made := kit.Env(t, d.model.URL), make(chan *app.App, 1)
	server := lsp.Options{App: app.Options{Getenv: func(name string) string { return kit.Lookup(env, name) }}, Log: os.Stderr, Ready: func(a *app.App) { made <- a }}
	for _, f := range tune {
		f(&server)
	}
	d.Editor = lsptest.Start(t, func(in io.Reader, out io.Writer) error { return lsp.Serve(context.Background(), in, out, server) }, opts)
	d.app = <-made
	return d
}

func call(name string, args object) llmtest.Reply {
	data, _ := json.Marshal(args)
	return llmtest.Reply{Calls: []llm.Call{{Name: name, Args: string(data)}}}
}

func read(path string) llmtest.Reply { return call("read", object{"path": path}) }

func bash(command string) llmtest.Reply { return call("bash", object{"command": command}) }

func edit(path, old, text string) llmtest.Reply {
	return call("edit", object{"path": path, "edits": []object{{"old": old, "new": text}}})
}

// turn has the model make these calls, and returns their results.
func (d *desk) turn(replies ...llmtest.Reply) []string {
	d.t.Helper()
	d.model.Add(append(replies, llmtest.Reply{Text: "Done."})...)
	if r := d.Chat("go"); r.Err != nil {
		d.t.Fatal(r.Err)
	}
	return d.results()
}

// results returns what the model was told since the last prompt.
func (d *desk) results() (results []string) {
	for _, m := range d.lastRequest().Messages {
		switch m.Role {
		case llm.User:
			results = nil
		case llm.Result:
			results = append(results, m.Text)
		}
	}
	return results
}

func (d *desk) lastRequest() llmtest.Request {
	requests := d.model.Requests()
	return requests[len(requests)-1]
}

func (d *desk) path(name string) string { return filepath.Join(d.Roots[0], name) }

func (d *desk) write(name, text string) { kit.Write(d.t, d.path(name), text) }

func (d *desk) disk(name string) string {
	data, _ := os.ReadFile(d.path(name))
	return string(data)
}

func (d *desk) want(name, buffer, disk string) {
	d.t.Helper()
	if d.Text(name) != buffer || d.disk(name) != disk {
		d.t.Errorf("%s has %q in its buffer and %q on the disk, want %q and %q", name, d.Text(name), d.disk(name), buffer, disk)
	}
}

func (d *desk) awaitEvent(token, kind string) {
	d.t.Helper()
	d.Await("a "+kind+" event", func() bool { return len(ofKind(d.Events(token), kind)) > 0 })
}

func (d *desk) awaitMessage(part string) {
	d.t.Helper()
	d.Await("a message with "+part, func() bool { return strings.Contains(strings.Join(d.Messages(), "\n"), part) })
}

func ofKind(events []lsptest.Event, kind string) []lsptest.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e lsptest.Event) bool { return e.Kind != kind })
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func answering(answer string) func(context.Context, lsptest.Question) lsptest.Answer {
	return func(context.Context, lsptest.Question) lsptest.Answer { return lsptest.Answer{Answer: answer} }
}

func wantCode(t *testing.T, err error, code jsonrpc2.Code, part string) {
	t.Helper()
	if coded, ok := errors.AsType[*jsonrpc2.Error](err); !ok || coded.Code != code || !strings.Contains(coded.Message, part) {
		t.Errorf("got %#v, want code %d and %q", err, code, part)
	}
}

func TestCommandsComeFromTheTable(t *testing.T) {
	d := sit(t, nil, lsptest.Options{})
	contains(t, strings.Join(d.Commands, " "), "stoker.chat", "stoker.help", "stoker.exit", "!stoker.send")
	for _, arguments := range [][]any{{"cancel"}, {object{"args": "cancel"}}} {
		contains(t, d.Run("stoker.help", arguments...).Text, "`/cancel`")
	}
	wantCode(t, d.Run("stoker.hlep").Err, -32803, "did you mean /help")
	wantCode(t, d.Run("other.help").Err, jsonrpc2.InvalidParams, "no command")
	wantCode(t, d.Run("stoker.help", "a", object{}).Err, jsonrpc2.InvalidParams, "strings or one object")

	var listed, completed json.RawMessage
	d.Must("stoker/commands", nil, &listed)
	contains(t, string(listed), `{"name":"help","id":"stoker.help","aliases":[]`)
	d.Must("stoker/complete", object{"line": "/vers"}, &completed)
	contains(t, string(completed), `"word":"/vers"`, `"text":"/version"`)
}

func TestAFailedCommandKeepsItsOutput(t *testing.T) {
	err := sit(t, nil, lsptest.Options{}).Chat("/run echo partial; exit 3").Err
	wantCode(t, err, -32803, "3")
	contains(t, string(err.(*jsonrpc2.Error).Data), `"text":"partial`)
}

func TestAnAnswerStreamsInOrderWithBurstsMerged(t *testing.T) {
	d := sit(t, nil, lsptest.Options{})
	answer, gate := strings.Repeat("wörd😀 ", 20000), make(chan struct{})
	d.model.Add(llmtest.Reply{Text: answer, Chunks: 20000, Gate: gate})
	running := d.Begin("stoker.chat", "talk")
	d.awaitEvent(running.Token, "text")
	close(gate)
	result := running.Wait()
	var joined strings.Builder
	pieces := ofKind(result.Events, "text")
	for _, e := range pieces {
		joined.WriteString(e.Text)
	}
	if strings.TrimSpace(result.Text) != strings.TrimSpace(answer) || joined.String() != result.Text || len(pieces) > 10000 {
		t.Errorf("%d pieces of %d bytes, and a result of %d", len(pieces), joined.Len(), len(result.Text))
	}
	contains(t, string(d.Run("stoker.history").Data), `"kind":"prompt","text":"talk"`, `"kind":"text","text":"wörd`)
}

func TestWhileATurnRunsPromptsQueueAndQuickCommandsAnswer(t *testing.T) {
	d := sit(t, nil, lsptest.Options{})
	gate := make(chan struct{})
	d.model.Add(llmtest.Reply{Text: "first", Chunks: 2, Gate: gate}, llmtest.Reply{Text: "second"})
	running := d.Begin("stoker.chat", "one")
	d.awaitEvent(running.Token, "text")
	contains(t, string(d.Chat("two").Data), `"queued":true`)
	contains(t, d.Run("stoker.status").Text, "running")
	wantCode(t, d.Run("stoker.explain", "x").Err, -32803, "busy")
	close(gate)
	if prompts := ofKind(running.Wait().Events, "prompt"); len(prompts) != 2 || d.lastRequest().Last().Text != "two" {
		t.Errorf("the turn had the prompts %v", prompts)
	}
}

func TestEachWayToCancelEndsTheTurn(t *testing.T) {
	for name, cancel := range map[string]func(*desk, lsptest.Running){
		"request": func(_ *desk, r lsptest.Running) { r.Withdraw() },
		"token":   func(d *desk, r lsptest.Running) { d.Notify("window/workDoneProgress/cancel", object{"token": r.Token}) },
		"command": func(d *desk, _ lsptest.Running) { d.Run("stoker.cancel") },
	} {
		t.Run(name, func(t *testing.T) {
			d := sit(t, nil, lsptest.Options{})
			for kind, reply := range map[string]llmtest.Reply{"text": {Text: "so", Hang: true}, "toolOutput": bash(sleeper)} {
				d.model.Add(reply)
				running := d.Begin("stoker.chat", "go")
				d.awaitEvent(running.Token, kind)
				cancel(d, running)
				if err := running.Wait().Err; name != "request" {
					wantCode(t, err, -32800, "cancelled")
				}
				d.Await("the end of the progress", func() bool { return len(d.OpenTokens()) == 0 })
			}
			awaitEnd(t, d.path("pid"))
			d.turn()
		})
	}
}

func TestSettingsFollowTheEditor(t *testing.T) {
	d := sit(t, nil, lsptest.Options{Settings: object{"mode": "plan", "max_tool_rounds": 7}})
	d.awaitEvent("", "status")
	contains(t, string(d.Events("")[0].JSON), `"mode":"plan"`)
	change := func(section object) lsptest.Result {
		d.Notify("workspace/didChangeConfiguration", object{"settings": object{"stoker": section}})
		return d.Run("stoker.status")
	}
	contains(t, change(object{"mode": "accept-edits"}).Text, "accept-edits")
	wantCode(t, change(object{"mode": "yolo"}).Err, -32803, "yolo")
	contains(t, string(change(nil).Data), `"mode":"ask"`)
	if rounds := d.app.Config.Get().MaxToolRounds; rounds != 7 {
		t.Errorf("max_tool_rounds is %d", rounds)
	}
}

func TestRootsComeAndGo(t *testing.T) {
	second, third := t.TempDir(), t.TempDir()
	d := sit(t, nil, lsptest.Options{Roots: []string{second}, Settings: object{"mode": "accept-edits"}})
	create := func(root, name string) string {
		return d.turn(call("write", object{"path": filepath.Join(root, name), "content": "x"}))[0]
	}
	contains(t, create(second, "a"), "!TOOL_ERROR")
	contains(t, create(third, "a"), "TOOL_ERROR")
	d.Notify("workspace/didChangeWorkspaceFolders", object{"event": object{"added": []object{{"uri": d.URI(third)}}, "removed": []object{{"uri": d.URI(second)}}}})
	contains(t, create(second, "b"), "TOOL_ERROR")
	contains(t, create(third, "b"), "!TOOL_ERROR")
}

func TestASlowTurnOutlivesAPlainClientsRequest(t *testing.T) {
	d := sit(t, nil, lsptest.Options{Plain: true}, func(o *lsp.Options) { o.ReplyWithin = time.Millisecond })
	gate := make(chan struct{})
	d.model.Add(llmtest.Reply{Text: "a late answer", Chunks: 3, Gate: gate})
	contains(t, string(d.Chat("go").Data), `"running":true`)
	tokens := d.OpenTokens()
	if len(tokens) != 1 || len(d.Events("")) > 0 {
		t.Fatalf("the open tokens are %q, and the extension's events %v", tokens, d.Events(""))
	}
	close(gate)
	d.awaitEvent(tokens[0], "text")
	d.awaitMessage("a late answer")
	d.Await("the end of the progress", func() bool { return len(d.OpenTokens()) == 0 })
}

// BenchmarkCancel times a turn from its cancel to the end of its process group and of its progress.
func BenchmarkCancel(b *testing.B) {
	d := sit(b, nil, lsptest.Options{})
	for b.Loop() {
		b.StopTimer()
		d.model.Add(bash(sleeper))
		running := d.Begin("stoker.chat", "go")
		d.awaitEvent(running.Token, "toolOutput")
		b.StartTimer()
		d.Notify("window/workDoneProgress/cancel", object{"token": running.Token})
		running.Wait()
	}
}

func BenchmarkKeystrokeInOneMegabyte(b *testing.B) {
	d := sit(b, files{"big.go": strings.Repeat("\tvalue := compute(first, 2) // é\n", 1<<15)}, lsptest.Options{})
	d.Open("big.go")
	at := object{"line": 1<<15 - 2, "character": 9}
	for version := 2; b.Loop(); version++ {
		d.Notify("textDocument/didChange", object{
			"textDocument": object{"uri": d.URI("big.go"), "version": version}, "contentChanges": []object{{"range": object{"start": at, "end": at}, "text": "x"}},
		})
	}
}
