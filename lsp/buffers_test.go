package lsp_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"stoker/agent/change"
	"stoker/agent/llm/llmtest"
	"stoker/agent/ui"
	"stoker/lsp/lsptest"
)

const lines = "one\ntwo\nthree\n"

// opened starts with the file a open.
func opened(t *testing.T, opts lsptest.Options) *desk {
	d := sit(t, files{"a": lines, "b": lines}, opts)
	d.Open("a")
	return d
}

func inBothKinds(t *testing.T, test func(t *testing.T, plain bool)) {
	t.Run("plugin", func(t *testing.T) { test(t, false) })
	t.Run("plain", func(t *testing.T) { test(t, true) })
}

// awaitSaved allows for the end of a turn, which does not wait for a slow editor.
func (d *desk) awaitSaved(name string) {
	d.t.Helper()
	d.Await("the save of "+name, func() bool { return !d.Modified(name) })
}

func TestASavedBufferIsEditedInTheEditorAndSavedAtTheGateOrTheEnd(t *testing.T) {
	d := opened(t, lsptest.Options{})
	results := d.turn(edit("a", "two", "2"), edit("b", "two", "2"), bash("cat a b"), edit("a", "three", "3"))
	contains(t, results[2], "one\n2\nthree\none\n2\nthree")
	d.awaitSaved("a")
	d.want("a", "one\n2\n3\n", "one\n2\n3\n")
	if len(d.Questions()) > 0 {
		t.Errorf("it asked %v", d.Questions())
	}
}

func TestFilesAsPeopleSaveThemCountAsSaved(t *testing.T) {
	for name, text := range map[string]string{"CRLF": "😀 one\r\ntwo\r\n", "BOM": change.BOM + "one\n", "Latin-1": "caf\xe9 one", "no final newline": "😀😀one"} {
		t.Run(name, func(t *testing.T) {
			d := sit(t, files{"a": text}, lsptest.Options{})
			d.Open("a")
			contains(t, strings.Join(d.turn(edit("a", "one", "1\nmore"), bash("true")), "\n"), "!TOOL_ERROR", "!unsaved")
			if want := strings.Replace(text, "one", "1"+change.LineEnd(text)+"more", 1); d.disk("a") != want {
				t.Errorf("the disk has %q, want %q", d.disk("a"), want)
			}
		})
	}
}

func TestAnEditThatTheEncodingCannotHoldIsRefused(t *testing.T) {
	d := sit(t, files{"a": "caf\xe9\n"}, lsptest.Options{})
	d.Open("a")
	contains(t, d.turn(edit("a", "caf", "😀"))[0], "TOOL_ERROR", "latin1")
	d.want("a", "café\n", "caf\xe9\n")
}

func TestUnsavedChangesAreSeenAndKeptAndNeverSavedUnasked(t *testing.T) {
	inBothKinds(t, func(t *testing.T, plain bool) {
		d := opened(t, lsptest.Options{Plain: plain})
		d.Type("a", "one", "typed")
		results := d.turn(read("a"), call("search", object{"pattern": "typed"}), bash("cat a"), edit("a", "two", "2"), bash("touch ran"))
		contains(t, results[0], "typed")
		contains(t, results[1], "a", "typed")
		contains(t, results[2], "one\ntwo", "unsaved changes in a")
		contains(t, results[4], "TOOL_ERROR", "nothing was run")
		d.want("a", "typed\n2\nthree\n", lines)
		if _, err := os.Stat(d.path("ran")); err == nil || len(d.Questions()) != 1 {
			t.Errorf("the command ran, or the questions were %v", d.Questions())
		}
	})
}

func TestTheGateSavesMixedChangesOnConsentAndRemembersAlways(t *testing.T) {
	d := opened(t, lsptest.Options{Answer: answering("always")})
	d.Type("a", "one", "typed")
	contains(t, d.turn(edit("a", "two", "2"), bash("cat a"))[1], "typed\n2")
	d.Type("a", "typed", "again")
	contains(t, d.turn(edit("a", "three", "3"), bash("cat a"))[1], "again\n2\n3")
	if len(d.Questions()) != 1 {
		t.Errorf("it asked %v", d.Questions())
	}
}

func TestAnEditorThatCannotSaveIsWaitedForOnlyAtTheGate(t *testing.T) {
	d := opened(t, lsptest.Options{Plain: true, NoDialogs: true})
	d.turn(edit("a", "two", "2"))
	d.awaitMessage("Not saved yet: a")
	d.model.Add(bash("cat a"), llmtest.Reply{Text: "Done."})
	running := d.Begin("stoker.chat", "test it")
	d.awaitMessage("Save a in your editor")
	d.Save("a")
	running.Wait()
	contains(t, d.results()[0], "one\n2\n")
}

func TestAnUntitledBufferIsEditedAndLeftUnsaved(t *testing.T) {
	d := sit(t, nil, lsptest.Options{})
	d.Open("untitled:Untitled-1")
	d.Append("untitled:Untitled-1", lines)
	results := d.turn(read("untitled:Untitled-1"), edit("untitled:Untitled-1", "two", "2"), bash("ls"))
	contains(t, strings.Join(results, "\n"), "three", "!TOOL_ERROR")
	if d.Text("untitled:Untitled-1") != "one\n2\nthree\n" || !d.Modified("untitled:Untitled-1") {
		t.Errorf("the buffer has %q", d.Text("untitled:Untitled-1"))
	}
}

func TestANewFileThatIsOpenIsWrittenThroughItsBuffer(t *testing.T) {
	d := sit(t, nil, lsptest.Options{})
	d.Open("new")
	contains(t, d.turn(call("write", object{"path": "new", "content": lines}), bash("cat new"))[1], "two")
	d.want("new", lines, lines)
}

func TestAFileOpenThroughALinkIsTheSameFile(t *testing.T) {
	d := sit(t, files{"a": lines}, lsptest.Options{})
	if err := os.Symlink("a", d.path("link")); err != nil {
		t.Skip(err)
	}
	d.Open("link")
	d.Type("link", "one", "typed")
	d.turn(edit("a", "two", "2"))
	d.want("link", "typed\n2\nthree\n", lines)
}

func TestWhenOnlyTheDiskChangedTheBufferIsReloaded(t *testing.T) {
	inBothKinds(t, func(t *testing.T, plain bool) {
		var d *desk
		d = opened(t, lsptest.Options{Plain: plain, Answer: func(context.Context, lsptest.Question) lsptest.Answer {
			d.Reload("a")
			return lsptest.Answer{Answer: "Done"}
		}})
		d.Run("stoker.version")
		d.write("a", lines+"four\n")
		contains(t, d.turn(read("a"), edit("a", "two", "2"))[0], "four")
		if d.Text("a") != "one\n2\nthree\nfour\n" {
			t.Errorf("the buffer has %q", d.Text("a"))
		}
	})
}

func TestABufferThatWasStaleBeforeWeSawItDoesNotOverwriteTheDisk(t *testing.T) {
	d := opened(t, lsptest.Options{})
	d.write("a", lines+"four\n")
	d.Notify("textDocument/didOpen", object{"textDocument": object{"uri": d.URI("a"), "version": 1, "text": lines}})
	d.Notify("stoker/buffer", object{"uri": d.URI("a"), "version": 1, "modified": false, "encoding": "utf-8"})
	contains(t, d.turn(edit("a", "two", "2"), bash("cat a"))[1], "one\n2\nthree\nfour")
}

func TestACommandsChangesReachSavedBuffers(t *testing.T) {
	d := opened(t, lsptest.Options{})
	d.Open("b")
	d.Type("b", "one", "typed")
	d.turn(bash("echo four | tee -a a b"))
	d.Await("the reload", func() bool { return d.Text("a") == lines+"four\n" })
	d.want("b", "typed\ntwo\nthree\n", lines+"four\n")
}

func TestWhenBothChangedTheUserSaysWhichCounts(t *testing.T) {
	for answer, want := range map[string]string{"buffer": "typed\n2\nthree\n", "disk": "one\n2\nthree\nfour\n", "": "typed\ntwo\nthree\n"} {
		t.Run("answer "+answer, func(t *testing.T) {
			d := opened(t, lsptest.Options{Answer: answering(answer)})
			d.Type("a", "one", "typed")
			d.Run("stoker.version")
			d.write("a", lines+"four\n")
			results := d.turn(read("a"), edit("a", "two", "2"))
			contains(t, results[0], "typed", "!four")
			if d.Text("a") != want || strings.Contains(results[1], "TOOL_ERROR") != (answer == "") {
				t.Errorf("the buffer has %q after %s", d.Text("a"), results[1])
			}
			contains(t, d.disk("a"), "four")
		})
	}
}

func TestAFileDeletedUnderItsBufferIsNotBroughtBackUnasked(t *testing.T) {
	d := opened(t, lsptest.Options{})
	d.Run("stoker.version")
	if err := os.Remove(d.path("a")); err != nil {
		t.Fatal(err)
	}
	results := d.turn(read("a"), edit("a", "two", "2"))
	contains(t, results[0], "two")
	contains(t, results[1], "TOOL_ERROR", "deleted")
	d.want("a", lines, "")
}

func TestCommandsThatRewriteTheTreeRefuseUnsavedChanges(t *testing.T) {
	d := opened(t, lsptest.Options{})
	d.Type("a", "one", "typed")
	d.Run("stoker.version")
	if err := d.app.Workspace.RequireSaved(t.Context(), ui.Listener(nil)); err == nil {
		t.Error("it was allowed")
	}
	d.Type("a", "typed", "one")
	d.Run("stoker.version")
	if err := d.app.Workspace.RequireSaved(t.Context(), ui.Listener(nil)); err != nil {
		t.Error(err)
	}
}

func TestAWholeFileWriteOverUnseenTypingIsRefused(t *testing.T) {
	d := opened(t, lsptest.Options{})
	rewrite := call("write", object{"path": "a", "content": "from memory\n"})
	contains(t, d.turn(rewrite)[0], "TOOL_ERROR")
	contains(t, d.turn(call("read", object{"path": "a", "limit": 1}), rewrite)[1], "TOOL_ERROR")
	d.turn(read("a"))
	d.Type("a", "two", "typed")
	contains(t, d.turn(rewrite)[0], "TOOL_ERROR", "typed")
	d.want("a", "one\ntyped\nthree\n", lines)
}

func TestTypingWhileAnEditWaitsForApprovalSurvives(t *testing.T) {
	for old, want := range map[string]string{"one": "typed\n2\nthree\n", "two": "one\ntyped\nthree\n"} {
		t.Run("over "+old, func(t *testing.T) {
			var d *desk
			d = opened(t, lsptest.Options{Settings: object{}, Answer: func(context.Context, lsptest.Question) lsptest.Answer {
				d.Type("a", old, "typed")
				return lsptest.Answer{Answer: "yes"}
			}})
			if result := d.turn(edit("a", "two", "2"))[0]; strings.Contains(result, "TOOL_ERROR") != (old == "two") {
				t.Error(result)
			}
			d.want("a", want, lines)
		})
	}
}

func TestTypingThatOvertakesAnEditSurvivesInEveryFile(t *testing.T) {
	inBothKinds(t, func(t *testing.T, plain bool) {
		var d *desk
		d = opened(t, lsptest.Options{Plain: plain, BeforeEdit: sync.OnceFunc(func() { d.Type("b", "one", "typed\nlines") })})
		d.Open("b")
		d.Run("stoker.version")
		set := change.Set{Files: []change.File{change.Replace(d.path("a"), lines, "one\n2\nthree\n"), change.Replace(d.path("b"), lines, "one\n2\nthree\n")}}
		if _, err := d.app.Workspace.Apply(t.Context(), ui.Listener(nil), set); err != nil {
			t.Error(err)
		}
		d.want("a", "one\n2\nthree\n", lines)
		d.want("b", "typed\nlines\n2\nthree\n", lines)
	})
}

func TestAppliedTrueProvesNothing(t *testing.T) {
	d := opened(t, lsptest.Options{Plain: true, ReadOnly: true})
	d.app.Workspace.Patience = 50 * time.Millisecond
	contains(t, d.turn(edit("a", "two", "2"))[0], "TOOL_ERROR", "did not make the edit")
	d.want("a", lines, lines)
}

func TestTwoEditsToOneBufferInOneReplyBothLand(t *testing.T) {
	inBothKinds(t, func(t *testing.T, plain bool) {
		d := opened(t, lsptest.Options{Plain: plain})
		d.turn(llmtest.Reply{Calls: append(edit("a", "one", "1\n1.5").Calls, edit("a", "1.5\ntwo", "2").Calls...)})
		if d.Text("a") != "1\n2\nthree\n" {
			t.Errorf("the buffer has %q", d.Text("a"))
		}
	})
}

func TestRejectedEditsAndHunksNeverTouchTheFile(t *testing.T) {
	answer := make(chan lsptest.Answer, 2)
	answer <- lsptest.Answer{Answer: "no", Reason: "too terse"}
	answer <- lsptest.Answer{Answer: "yes", Chosen: []string{"0:1"}}
	d := opened(t, lsptest.Options{Settings: object{}, Answer: func(context.Context, lsptest.Question) lsptest.Answer { return <-answer }})
	proposal := edit("a", "one\ntwo\nthree", "1\ntwo\n3")
	contains(t, d.turn(proposal)[0], "TOOL_ERROR", "too terse")
	if d.want("a", lines, lines); d.Modified("a") {
		t.Error("the buffer was touched")
	}
	if f := d.Questions()[0].Files[0]; f.Before != lines || len(f.Hunks) != 2 || f.Hunks[1].OldStart != 3 || f.Hunks[1].Diff != "-three\n+3\n" {
		t.Errorf("the question showed %+v", f)
	}
	contains(t, d.turn(proposal)[0], "rejected", "+1")
	d.awaitSaved("a")
	d.want("a", "one\ntwo\n3\n", "one\ntwo\n3\n")
}
