//go:build unix

package repl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
)

func calling(name, args string) llmtest.Reply {
	return llmtest.Reply{Calls: []llm.Call{{Name: name, Args: args}}}
}

func TestPasteIsOneDraft(t *testing.T) {
	p := newPane(t, llmtest.Reply{Text: "got it"}).start("")
	p.tmux("set-buffer", "one\n/clear\nthree", ";", "paste-buffer", "-p")
	p.await("> one\n  /clear\n  three\n")
	p.keys("M-Enter", "four")
	p.await("  three\n  four\n")
	if len(p.model.Requests()) > 0 {
		t.Fatal("the paste was sent")
	}
	p.keys("Enter")
	p.wantSent(0, "one\n/clear\nthree\nfour")
}

func TestResizingRepeatsNothing(t *testing.T) {
	var answer strings.Builder
	for i := range 100 {
		fmt.Fprintf(&answer, "line-%d. 世界\n", i)
	}
	p := newPane(t, llmtest.Reply{Text: answer.String(), Chunks: 300}).start("")
	p.send("count")
	p.await("line-99.")
	p.idle()
	p.keys("draft-start " + strings.Repeat("word ", 30))
	for i, width := range []int{60, 160, 40, 100, 30, 80} {
		p.tmux("resize-window", "-x", fmt.Sprint(width), "-y", fmt.Sprint(20+i*3))
		p.until("the new width", func(text string) bool {
			lines := strings.Split(text[strings.LastIndex(text, "> draft"):], "\n")
			return strings.HasPrefix(lines[1], "  ") && len(lines[0]) >= width-2 && len(lines[0]) < width
		})
	}
	text := p.text()
	for _, once := range append(strings.Split(strings.TrimSpace(answer.String()), "\n"), "> count", "draft-start", "scripted · ") {
		if n := strings.Count(text, once); n != 1 {
			t.Fatalf("%q stands %d times in:\n%s", once, n, text)
		}
	}
}

func TestEnterDoesNotAnswerAQuestion(t *testing.T) {
	gate := make(chan struct{})
	first := calling("bash", `{"command":"touch made"}`)
	first.Text, first.Gate = "One moment.", gate
	p := newPane(t, first, llmtest.Reply{Text: "all done"}).start("")
	p.send("go")
	p.keys("yes and")
	p.await("> yes and")
	close(gate)
	p.await("n. No")
	p.keys("Enter", "Enter")
	p.send("n too risky")
	p.wantSent(1, "too risky")
	p.await("all done")
	if _, err := os.Stat(filepath.Join(p.dir, "made")); err == nil || !strings.Contains(p.idle(), "> yes and\ncustom/") {
		t.Fatalf("the command ran, or the draft is lost:\n%s", p.text())
	}
}

func TestHunkByHunk(t *testing.T) {
	p := newPane(t, calling("read", `{"path":"a.txt"}`),
		calling("edit", `{"path":"a.txt","edits":[{"old":"one","new":"ONE"},{"old":"three","new":"THREE"}]}`), llmtest.Reply{Text: "all done"})
	kit.Write(t, filepath.Join(p.dir, "a.txt"), "one\ntwo\nthree\n")
	p.launch("run shout").await("-one\n+ONE\n two")
	p.await("h. Choose")
	p.send("h")
	p.await("hunk 1 of 2")
	p.send("n")
	p.await("hunk 2 of 2")
	p.keys("Down", "Enter")
	p.await("exit 0")
	if got := kit.Read(t, filepath.Join(p.dir, "a.txt")); got != "one\ntwo\nTHREE\n" {
		t.Fatalf("the file holds %q", got)
	}
}

func TestTypingDuringATurn(t *testing.T) {
	p := newPane(t, calling("bash", `{"command":"echo live-$((1+1)); until test -e go; do sleep 0.05; done"}`), llmtest.Reply{Text: "all done"}).start("--yes")
	p.send("start")
	p.await("│ live-2")
	p.send("also this")
	p.await("queued: also this")
	p.send("/version")
	p.await("> /version\nstoker ")
	kit.Write(t, filepath.Join(p.dir, "go"), "")
	p.wantSent(1, "also this")
	p.await("all done")
	if text := p.idle(); strings.Count(text, "also this") != 1 || !strings.Contains(text, "> also this") {
		t.Fatal(text)
	}
}

func TestCtrlCStopsTheTurnOnly(t *testing.T) {
	p := newPane(t, llmtest.Reply{Text: "half an answer", Hang: true}, llmtest.Reply{Text: "still here"}).start("")
	p.send("first")
	p.await("half an answer")
	p.send("second")
	p.await("queued: second")
	p.keys("C-c")
	p.await("Interrupted.\n\n> second\n")
	p.keys("Enter")
	p.await("still here")
	p.idle()
	p.keys("C-c")
	p.await("again")
	p.keys("C-c")
	p.await("exit 0")
}

func TestHistoryOutlivesTheREPL(t *testing.T) {
	p := newPane(t, llmtest.Reply{Text: "an answer"}).start("")
	p.send("remember 世界")
	p.await("an answer")
	p.send("/quit")
	p.await("exit 0")
	p.start("--continue").await("> remember 世界\n\nan answer")
	p.keys("C-r", "世")
	p.await("> remember 世界\nsearch: 世")
}

func TestCompletionThemeEditorAndCopy(t *testing.T) {
	p := newPane(t, llmtest.Reply{Text: "the **answer**"})
	kit.Write(t, filepath.Join(kit.Lookup(p.env, "XDG_CONFIG_HOME"), "stoker", "themes", "mine.toml"), "prompt = 'λ '\n")
	p.env = append(p.env, `EDITOR=sh -c 'read more; echo " $more" >> "$0"'`)
	p.start("").tmux("set", "-s", "set-clipboard", "on")
	p.keys("/them", "Tab", "mi", "Tab")
	p.await("> /theme mine")
	p.keys("Enter")
	p.await("λ\n")
	p.keys("typed", "C-g")
	p.until("the editor", func(text string) bool { return !strings.Contains(text, "scripted · ") })
	p.send("edited")
	p.await("λ typed edited")
	p.keys("Enter")
	p.await("the answer")
	p.idle()
	p.send("/copy")
	p.await("last answer (1 line)")
	if got := p.tmux("show-buffer"); got != "the **answer**" {
		t.Errorf("the clipboard holds %q", got)
	}
	p.start("--new").await("λ\n")
}

func TestQuestionBeforeThePrompt(t *testing.T) {
	p := newPane(t, llmtest.Reply{Text: "an answer"}).start("")
	p.send("hello")
	p.await("an answer")
	p.launch("--continue").await("n. No") // the first stoker still has the session
	p.send("y")
	p.await("> hello\n\nan answer")
}

func TestCtrlCAtAQuestionEndsARun(t *testing.T) {
	p := newPane(t, calling("bash", `{"command":"touch made"}`))
	p.launch("run go").await("n. No")
	p.keys("C-c")
	if p.await("exit 130"); len(p.model.Requests()) != 1 {
		t.Error("the turn went on")
	}
}

func TestRecentSessionsAreOffered(t *testing.T) {
	p := newPane(t, llmtest.Reply{Text: "an answer"}).start("")
	p.send("the old topic")
	p.await("an answer")
	p.keys("C-d")
	p.await("exit 0")
	p.start("").await("the old topic")
	p.keys("new")
	p.await("> new\ncustom/")
	p.start("").await("the old topic")
	p.keys("Down", "Enter")
	p.await("> the old topic\n\nan answer")
}

func TestPathsComplete(t *testing.T) {
	p := newPane(t)
	kit.Write(t, filepath.Join(p.dir, "src", "設定.go"), "package src\n")
	p.start("").keys("see @src/設")
	p.await("  @src/設定.go")
	p.keys("Tab", "now")
	p.await("> see @src/設定.go now")
}
