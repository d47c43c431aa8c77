package nvim_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"stoker/agent/llm/llmtest"
)

const brokenSum = "package calc\n\nfunc Sum(a, b int) int {\n\treturn a - b\n}\n"

func calc() map[string]string {
	return map[string]string{
		"go.mod": "module calc\n\ngo 1.24\n",
		"sum.go": brokenSum,
		"sum_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n" +
			"\tif got := Sum(2, 3); got != 5 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n",
	}
}

func TestTurnReadsEditsAndRunsTheTest(t *testing.T) {
	gate := make(chan struct{})
	first := call("read", `{"path": "sum.go"}`)
	first.Text, first.Chunks, first.Gate = "Looking at it. Then the fix.", 2, gate
	e := newEditor(t, calc(), first,
		call("edit", `{"path": "sum.go", "edits": [{"old": "a - b", "new": "a + b"}]}`),
		call("bash", `{"command": "go test -vet=off ./..."}`),
		llmtest.Reply{Text: "Fixed in sum.go:4."},
	).Open("sum.go")
	e.Keys(`:autocmd BufWritePre * call append(0, "// a formatter ran")<CR>:Stoker make the test pass<CR>`)
	e.See("Looking at it.")
	if strings.Contains(e.Screen(), "Then the fix") {
		t.Fatal("the second chunk showed before the model sent it")
	}
	close(gate)

	e.See("Then the fix.", "opens the diff")
	e.Want(`Text("sum.go")`, brokenSum)
	e.Keys(":Stoker<CR>")
	e.See("sum.go (after)")
	e.Keys("ga")
	e.See("go test", "<C-g> answers")
	e.Keys(":Stoker<CR>")
	e.Pick("Yes")
	e.See("Fixed in sum.go:4.")
	fixed := strings.Replace(brokenSum, "a - b", "a + b", 1)
	e.contains(e.Told(3), "ok  \tcalc")
	e.contains(e.Lua("Chat()"), "make the test pass", "✓ read", "ok  \tcalc")
	e.Want(`Text("sum.go")`, fixed)
	if got := e.Disk("sum.go"); got != fixed {
		t.Errorf("the disk has %q", got)
	}

	e.Keys("u")
	e.Await(`Text("sum.go")`, brokenSum)
	e.Keys("<C-w>lG$<CR>")
	e.Await(`vim.fn.expand("%:t") .. ":" .. vim.fn.line(".")`, "sum.go:4")
}

func TestPickerAndCompletionComeFromTheServer(t *testing.T) {
	e := newEditor(t, calc()).Open("sum.go")
	e.Want(`vim.fn.getcompletion("Stoker /versi", "cmdline")[1]:sub(1, 8)`, "/version")
	e.Keys(`:lua vim.ui.select = function(items, o, pick) pick(vim.iter(items):find(function(i) return o.format_item(i):find("^/status ") end)) end<CR>`)
	e.Keys(":Stoker /<CR>")
	e.Await("Chat()", "/status")
	e.Await("Chat()", "scripted")

	e.Keys(":Stoker<CR>/versi")
	e.Await("vim.fn.pumvisible()", "1")
	e.Keys("<Tab><CR>")
	e.Await(`Text("stoker://prompt")`, "/version")
	e.Keys("<C-u>see @sum_")
	e.See("@sum_test.go")
	e.Keys("<Tab><CR>")
	e.Await(`Text("stoker://prompt")`, "see @sum_test.go")
}

func TestStopEndsTheTurnAndTheNextOneWorks(t *testing.T) {
	e := newEditor(t, calc(), llmtest.Reply{Text: "Thinking hard", Hang: true}, llmtest.Reply{Text: "Back again."}).Open("sum.go")
	e.Keys(":Stoker<CR>first<CR>")
	e.See("Thinking hard", "working")
	e.Keys("<C-c>")
	e.See("Stopped.")
	e.Keys("<Up>")
	e.Await(`Text("stoker://prompt")`, "first")
	e.Keys(" again<CR>")
	e.See("Back again.")
	e.contains(e.Told(1), "first again")
}

func TestPromptDuringATurnIsQueued(t *testing.T) {
	gate := make(chan struct{})
	first := call("read", `{"path": "sum.go"}`)
	first.Text, first.Gate = "One moment.", gate
	e := newEditor(t, calc(), first, llmtest.Reply{Text: "Both done."}).Open("sum.go")
	e.Keys(":Stoker<CR>first<CR>")
	e.See("One moment.")
	e.Keys("and the docs<CR>")
	e.See("queued: and the docs")
	close(gate)
	e.See("Both done.")
	e.contains(e.Told(1), "and the docs")
	if chat := e.Lua("Chat()"); strings.Count(chat, "and the docs") != 1 || strings.Contains(chat, "queued") {
		t.Errorf("the chat:\n%s", chat)
	}
}

func TestSelectionGoesWithAPromptUnlessLeftOut(t *testing.T) {
	e := newEditor(t, map[string]string{"a.txt": "one\n😀 kernel shell\n"},
		llmtest.Reply{Text: "First reply."}, llmtest.Reply{Text: "Second reply."}).Open("a.txt")
	e.Keys("jwve:Stoker<CR>")
	e.See("with a.txt:2")
	e.Keys("explain<CR>")
	e.See("First reply.")
	if told := e.Told(0); !strings.Contains(told, "a.txt") || !strings.Contains(told, "kernel") || strings.Contains(told, "shell") {
		t.Errorf("the model did not get just the selection: %s", told)
	}
	e.Idle()
	e.Keys("<C-f>")
	e.See("without a.txt")
	e.Keys("hello<CR>")
	if told := e.Told(1); strings.Contains(told, "a.txt") {
		t.Errorf("the file went along: %s", told)
	}
}

func TestChatSurvivesACrashAndANewNeovim(t *testing.T) {
	e := newEditor(t, calc(), llmtest.Reply{Text: "Remember the walrus."}, llmtest.Reply{Text: "Half an ans", Hang: true},
		llmtest.Reply{Text: "Still here."})
	// The wrapper notes which process is this test's server.
	e.Open("--cmd", `lua vim.g.stoker = {cmd = {"sh", "-c", "echo $$ > ../pid; exec stoker lsp"}}`, "sum.go")
	e.Keys(":Stoker first<CR>")
	e.See("Remember the walrus.")
	e.Idle()
	e.Keys(":Stoker second<CR>")
	e.See("Half an ans")
	pid, err := strconv.Atoi(strings.TrimSpace(e.Disk("../pid")))
	must(t, err)
	server, err := os.FindProcess(pid)
	must(t, err)
	must(t, server.Kill())
	e.Await("Chat()", "It was restarted")
	e.Keys(":Stoker third<CR>")
	e.See("Still here.")
	e.contains(string(e.Model.Requests()[2].Body), "Remember the walrus.")
	e.Idle()

	e.Quit()
	e.Open()
	e.Keys(":Stoker<CR>")
	e.See("Remember the walrus.", "Still here.")
}

func TestTroubleGivesOneMessageWithTheWayOut(t *testing.T) {
	for name, c := range map[string]struct{ cmd, want string }{
		"no binary": {`{"no-such-stoker", "lsp"}`, "Cannot find no-such-stoker. Put it on PATH"},
		"no start":  {`{"sh", "-c", "echo bad flag >&2; exit 1"}`, "The server stopped (bad flag). Run :checkhealth stoker"},
		"no key":    {`{"env", "STOKER_PROVIDER=anthropic", "stoker", "lsp"}`, "ANTHROPIC_API_KEY"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEditor(t, nil, llmtest.Reply{Status: 401, Text: "no key"}).Open("--cmd", "lua vim.g.stoker = {cmd = "+c.cmd+"}")
			e.Keys(":Stoker hello<CR>")
			e.Await("Chat()", c.want)
			e.Want(`vim.fn.execute("messages")`, "")
		})
	}
}

func TestModelTextIsOnlyText(t *testing.T) {
	text := "<script>alert(1)</script> ![x](http://images.invalid/x.png)\n\x1b]0;title\a\n" +
		"```go|let g:ran=1\nx\n```\n%{execute('let g:ran=1')}\nvim: set tabstop=13:"
	e := newEditor(t, calc(), llmtest.Reply{Text: text}).Setenv("STOKER_MODEL", "%{execute('let g:ran=1')}").Open("sum.go")
	e.Keys(":Stoker<CR>go<CR>")
	e.See("<script>alert(1)</script>", "^[]0;title^G", "vim: set tabstop=13:")
	e.Keys("<Esc><C-w>k:doautocmd BufEnter<CR>")
	e.Await("vim.bo.filetype", "stoker-chat")
	e.Want(`{vim.g.ran == nil, vim.bo.tabstop}`, "[true,4]")
}

func TestHealth(t *testing.T) {
	e := newEditor(t, calc()).Open("--cmd", "lua vim.g.stoker = {widht = 3}", "sum.go")
	e.Keys(":checkhealth stoker<CR>")
	e.See("vim.g.stoker.widht is no option", "serves", "scripted")
}
