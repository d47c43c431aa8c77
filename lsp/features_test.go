package lsp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"stoker/agent/llm/llmtest"
	"stoker/agent/ui"
	"stoker/agent/workspace"
	"stoker/lsp"
	"stoker/lsp/lsptest"
)

func titles(actions []protocol.CodeAction) string {
	var list []string
	for _, a := range actions {
		list = append(list, a.Title)
	}
	return strings.Join(list, "\n")
}

func TestDiagnosticsFollowTheirCodeAndVanishWithIt(t *testing.T) {
	d := sit(t, files{"a.go": "func f() {\n\t😀 := risky(input)\n}\n"}, lsptest.Options{})
	d.Open("a.go")
	d.awaitEvent("", "status")
	finding := ui.Diagnostic{Place: ui.Place{Path: d.path("a.go"), Line: 2, Column: 10, Text: "unchecked"}, Level: ui.Error, Fixes: []ui.Fix{{Title: "Mend it", Line: "/help cancel"}}}
	d.app.Front.Emit(ui.Diagnostics{Set: "findings", Items: []ui.Diagnostic{finding}})
	standsOn := func(code string) {
		t.Helper()
		d.Await("a diagnostic on "+code, func() bool {
			found := d.Diagnostics("a.go")
			return code == "" && len(found) == 0 || code != "" && len(found) == 1 && found[0].Range == d.Range("a.go", code)
		})
	}
	standsOn("risky(input)")
	d.Type("a.go", "func f() {\n", "// f is new.\n\nfunc f() {\n\t")
	standsOn("risky(input)")
	d.Type("a.go", "input", "input, 2")
	standsOn("risky(input, 2)")
	contains(t, d.Do(d.Actions("a.go", "risky"), "Mend it").Text, "/cancel")
	contains(t, titles(d.Actions("a.go", "is new")), "!Mend it")
	d.Type("a.go", "risky(input, 2)", "other(x)")
	standsOn("")
	d.Append("a.go", "\nfunc g() { risky(input) }\n")
	standsOn("risky(input)")
	d.app.Front.Emit(ui.Diagnostics{Set: "findings"})
	standsOn("")
}

func TestDiagnosticsFollowTheAgentsEditsToClosedFiles(t *testing.T) {
	d := sit(t, files{"a": lines}, lsptest.Options{Plain: true})
	for _, set := range []string{"checks", "findings"} {
		d.app.Front.Emit(ui.Diagnostics{Set: set, Items: []ui.Diagnostic{{Place: ui.Place{Path: d.path("a"), Line: 3, Text: set}}}})
	}
	d.turn(edit("a", "one", "zero\none"))
	d.Await("both diagnostics to move", func() bool {
		found := d.Diagnostics("a")
		return len(found) == 2 && found[0].Range.Start.Line == 3 && found[1].Range.Start.Line == 3
	})
}

func TestCodeActionsPutTheModelToWorkOnTheSelection(t *testing.T) {
	d := sit(t, files{"a.go": "😀 first\nsecond\n"}, lsptest.Options{Answer: answering("make it louder")})
	d.Open("a.go")
	problem := object{"range": d.Range("a.go", "first"), "message": "undefined: first", "source": "compiler", "code": 12}
	actions := d.Actions("a.go", "first", problem)
	if len(d.model.Requests()) > 0 {
		t.Error("listing the actions called the model")
	}
	for title, want := range map[string]string{
		"Explain with stoker": "Explain", "Document with stoker": "doc comments", "Write tests with stoker": "Write tests",
		"Edit the selection with stoker…": "make it louder", "Fix with stoker: undefined: first": "a.go:1: undefined: first",
	} {
		d.model.Add(llmtest.Reply{Text: "Done."})
		if err := d.Do(actions, title).Err; err != nil {
			t.Fatal(err)
		}
		request := d.lastRequest()
		if contains(t, request.Last().Text, want, "\nfirst\n", "!second"); slices.Contains(request.Tools, "edit") == (want == "Explain") {
			t.Errorf("%s offers the tools %q", title, request.Tools)
		}
	}

	for _, context := range []object{{"only": []string{"source"}}, {"triggerKind": 2}} {
		d.Must("textDocument/codeAction", object{"textDocument": object{"uri": d.URI("a.go")}, "range": d.Range("a.go", ""), "context": context}, &actions)
		contains(t, titles(actions), "!Explain")
	}
}

func TestHelixsCursorIsNoSelection(t *testing.T) {
	d := opened(t, lsptest.Options{Plain: true, Name: "helix"})
	contains(t, titles(d.Actions("a", "t")), "Explain", "!Edit the selection")
	contains(t, titles(d.Actions("a", "tw")), "Edit the selection")
}

func TestTheModelHearsOnlyOfTheErrorsThatItsEditBrought(t *testing.T) {
	var d *desk
	d = opened(t, lsptest.Options{Lookup: func(context.Context, lsptest.Lookup) any {
		found := []object{{"range": d.Range("a", "one"), "message": "an old error"}}
		if strings.Contains(d.Text("a"), "oops") {
			at := d.Range("a", "oops")
			found = append(found, object{"range": at, "message": "undefined: oops", "severity": 1}, object{"range": at, "message": "a hint", "severity": 4})
		}
		return found
	}})
	contains(t, d.turn(edit("a", "two", "é oops"))[0], "a:2:4: undefined: oops", "!an old error", "!a hint")
}

func TestASilentLanguageServerOnlyDelaysAnEdit(t *testing.T) {
	d := opened(t, lsptest.Options{Lookup: func(ctx context.Context, _ lsptest.Lookup) any { <-ctx.Done(); return nil }})
	contains(t, d.turn(edit("a", "two", "2"))[0], "Changed a")
}

func TestLookupsComeBackAsPlacesAndChanges(t *testing.T) {
	var d *desk
	d = sit(t, files{"a": "😀 old\n", "b": "\ufeffé old\r\n"}, lsptest.Options{Lookup: func(_ context.Context, l lsptest.Lookup) any {
		inB := object{"start": object{"line": 0, "character": 2}, "end": object{"line": 0, "character": 5}}
		if l.Position != d.Range("a", "old").Start {
			return nil
		} else if l.Kind == "references" {
			return []object{{"uri": d.URI("b"), "range": inB}}
		}
		return object{"changes": object{d.URI("b"): []object{{"range": inB, "newText": l.NewName}}}}
	}})
	d.Open("a")
	query := workspace.Query{Kind: "references", Path: d.path("a"), Offset: len("😀 ")}
	found, err := d.app.Workspace.Editor.Lookup(t.Context(), query)
	if want := []ui.Place{{Path: d.path("b"), Name: "b", Line: 1, Column: 7, Text: "é old"}}; err != nil || !slices.Equal(found.Places, want) {
		t.Errorf("got %+v, %v", found.Places, err)
	}
	query.Kind, query.NewName = "rename", "new"
	if found, err = d.app.Workspace.Editor.Lookup(t.Context(), query); err != nil || found.Set.Files[0].After() != "\ufeffé new\r\n" {
		t.Errorf("got %+v, %v", found.Set, err)
	}
}

func TestAPlainClientAnswersInADialog(t *testing.T) {
	d := opened(t, lsptest.Options{Plain: true, Settings: object{}, Answer: answering("Yes")})
	contains(t, d.turn(edit("b", "two", "2"))[0], "Changed b")
	contains(t, d.Questions()[0].Message, "-two\n+2")
}

func TestACommandAnswersAndWithdrawsAQuestion(t *testing.T) {
	withdrawn := make(chan struct{})
	d := opened(t, lsptest.Options{Settings: object{}, Answer: func(ctx context.Context, _ lsptest.Question) lsptest.Answer {
		<-ctx.Done()
		close(withdrawn)
		return lsptest.Answer{}
	}})
	d.model.Add(bash("touch x"), llmtest.Reply{Text: "Done."})
	running := d.Begin("stoker.chat", "go")
	d.Await("the question", func() bool { return len(d.Questions()) == 1 })
	d.Run("stoker.deny", "not", "now")
	<-withdrawn
	running.Wait()
	contains(t, d.results()[0], "TOOL_ERROR", "not now")
}

func (d *desk) awaitAction(name, title string) (actions []protocol.CodeAction, full string) {
	d.t.Helper()
	d.Await("the action "+title, func() bool {
		actions = d.Actions(name, "")
		i := slices.IndexFunc(actions, func(a protocol.CodeAction) bool { return strings.HasPrefix(a.Title, title) })
		if i >= 0 {
			full = actions[i].Title
		}
		return i >= 0
	})
	return actions, full
}

func TestWithoutDialogsACodeActionAnswersOnlyItsOwnQuestion(t *testing.T) {
	d := opened(t, lsptest.Options{Plain: true, NoDialogs: true, Settings: object{}})
	d.model.Add(bash("echo 1 > x"), bash("echo 2 > x"), llmtest.Reply{Text: "Done."})
	running := d.Begin("stoker.chat", "go")
	d.awaitMessage("echo 1 > x")
	first, yes := d.awaitAction("a", "Yes: ")
	d.Do(first, yes)
	d.awaitMessage("echo 2 > x")
	wantCode(t, d.Do(first, yes).Err, -32803, "no longer waiting")
	d.Do(d.awaitAction("a", "No: "))
	running.Wait()
	contains(t, d.disk("x"), "1")
}

func (d *desk) awaitChat(part string) {
	d.t.Helper()
	d.Await(part+" in the chat", func() bool { return strings.Contains(d.Text(lsp.ChatFile), part) })
}

func TestTheChatFileHoldsAConversationWhileItsUserTypes(t *testing.T) {
	d := sit(t, files{"a": lines}, lsptest.Options{Plain: true, NoDialogs: true})
	d.Open(lsp.ChatFile)
	d.awaitChat("## You")
	d.Append(lsp.ChatFile, "/vers")
	var completed json.RawMessage
	d.Must("textDocument/completion", object{"textDocument": object{"uri": d.URI(lsp.ChatFile)}, "position": d.Range(lsp.ChatFile, "/vers").End}, &completed)
	contains(t, string(completed), `"newText":"/version"`)

	var words []string
	for i := range 200 {
		words = append(words, fmt.Sprint("w", i))
	}
	answer := "## You\n" + strings.Join(words, " ")
	d.model.Add(call("ask_user", object{"question": "Which colour?"}), bash("cat a"), llmtest.Reply{Text: answer, Chunks: 200})
	d.Type(lsp.ChatFile, "/vers", "Paint it.")
	d.Do(d.awaitAction(lsp.ChatFile, "Send"))
	d.awaitChat("**Which colour?**")
	d.Append(lsp.ChatFile, "Blue.")
	d.Do(d.awaitAction(lsp.ChatFile, "Send"))
	d.awaitChat("Blue.\n\n## You")
	for range 30 {
		d.Append(lsp.ChatFile, "x")
		d.Actions(lsp.ChatFile, "")
	}
	d.awaitChat(answer + "\n\n## You\n\n" + strings.Repeat("x", 30))
	contains(t, d.Text(lsp.ChatFile), "## You\n\nPaint it.\n\n## stoker\n\n- **ask_user**", "- **bash** cat a\n")
	contains(t, strings.Join(d.results(), "\n"), "Blue.", "!unsaved")
	if strings.Count(d.Text(lsp.ChatFile), "w199") != 1 || d.disk(".stoker/chat/.gitignore") != "*\n" {
		t.Errorf("the chat is not ignored, or repeats itself:\n%s", d.Text(lsp.ChatFile))
	}
}

func TestACodeActionsAnswerGoesToTheChatFileInAPlainEditor(t *testing.T) {
	d := opened(t, lsptest.Options{Plain: true})
	d.turn()
	contains(t, d.disk(lsp.ChatFile), "!Done.")
	d.model.Add(llmtest.Reply{Text: "It counts."})
	d.Do(d.Actions("a", "two"), "Explain with stoker")
	d.awaitMessage(lsp.ChatFile)
	d.Await("the answer", func() bool {
		return strings.HasSuffix(d.disk(lsp.ChatFile), "## You\n\n/explain\n\n## stoker\n\nIt counts.\n\n## You\n\n")
	})
}
