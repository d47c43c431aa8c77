package nvim_test

import (
	"path/filepath"
	"strings"
	"testing"

	"stoker/agent/llm/llmtest"
)

const list = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"

func twoHunks() []llmtest.Reply {
	return []llmtest.Reply{
		call("read", `{"path": "list.txt"}`),
		call("edit", `{"path": "list.txt", "edits": [{"old": "two", "new": "TWO"}, {"old": "six", "new": "SIX"}]}`),
		{Text: "That is all."},
	}
}

func TestRejectingOneHunkOfTwo(t *testing.T) {
	e := newEditor(t, map[string]string{"list.txt": list}, twoHunks()...).Open("list.txt")
	e.Keys(":Stoker<CR>shout<CR>")
	e.See("opens the diff")
	e.Keys("<C-g>")
	e.See("list.txt (after)")
	e.Keys("]cgx")
	e.See("✗ rejected")
	e.Keys("ga")
	e.See("Why not?")
	e.Keys("six stays small<CR>")
	e.See("That is all.")
	e.Want(`Text("list.txt")`, strings.Replace(list, "two", "TWO", 1))
	e.contains(e.Told(2), "six stays small", "SIX")
	e.Want(`vim.fn.tabpagenr("$")`, "1")
}

func TestQuestionTakesNoKeysAndTypingSurvives(t *testing.T) {
	e := newEditor(t, map[string]string{"list.txt": list}, twoHunks()...).Open("list.txt")
	e.Keys(":Stoker shout<CR>GA")
	e.See("opens the diff")
	e.Keys(" ga y<CR>1<Esc>:Stoker<CR>")
	e.See("list.txt (after)")
	e.Keys("q")
	e.Await(`vim.fn.tabpagenr("$")`, "1")
	e.See("opens the diff")
	e.Keys("<C-w>lg1")
	e.See("That is all.")
	e.Idle()
	e.Want(`Text("list.txt")`, "one\nTWO\nthree\nfour\nfive\nSIX\nseven ga y\n1\n")
	if got := e.Disk("list.txt"); got != list {
		t.Errorf("the user's typing was saved unasked: %q", got)
	}
	e.Keys("<C-w>hu")
	e.Await(`Text("list.txt")`, "one\ntwo\nthree\nfour\nfive\nsix\nseven ga y\n1\n")
}

func TestStoppingWithdrawsTheQuestion(t *testing.T) {
	e := newEditor(t, map[string]string{"list.txt": list}, twoHunks()...).Open("list.txt")
	e.Keys(":Stoker shout<CR>")
	e.See("opens the diff")
	e.Keys(":Stoker<CR>")
	e.See("list.txt (after)")
	e.Keys(":lua require('stoker').stop()<CR>")
	e.See("Stopped.")
	e.Await(`vim.fn.tabpagenr("$")`, "1")
	e.Want(`Chat():find("opens the diff") == nil`, "true")
	e.Want(`Text("list.txt")`, list)
}

func TestFilesKeepTheirBytes(t *testing.T) {
	for name, c := range map[string]struct{ before, old, new, after string }{
		"CRLF":             {"a\r\nb\r\n", "b", `b\nc`, "a\r\nb\r\nc\r\n"},
		"byte-order mark":  {"\ufeffa\nb\n", "a", "x", "\ufeffx\nb\n"},
		"no final newline": {"a\nb", "b", `b\nc`, "a\nb\nc"},
		"Latin-1":          {"caf\xe9\nb\n", "b", "c", "caf\xe9\nc\n"},
		"emoji":            {"😀 é b\n", "b", "c", "😀 é c\n"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEditor(t, map[string]string{"é #1.txt": c.before}, call("read", `{"path": "é #1.txt"}`),
				call("edit", `{"path": "é #1.txt", "edits": [{"old": "`+c.old+`", "new": "`+c.new+`"}]}`),
				llmtest.Reply{Text: "That is all."}).Setenv("STOKER_MODE", "accept-edits").Open("é #1.txt")
			e.Keys(":Stoker go<CR>")
			e.See("That is all.")
			e.Idle()
			if got := e.Disk("é #1.txt"); got != c.after {
				t.Errorf("got %q, want %q; the model was told: %s", got, c.after, e.Told(2))
			}
			e.Want("{vim.bo.modified, vim.fn.undotree().seq_cur}", "[false,1]")
		})
	}
}

func TestBufferIsReloadedAfterACommandChangesItsFile(t *testing.T) {
	e := newEditor(t, map[string]string{"list.txt": list}, call("bash", `{"command": "echo eight >> list.txt"}`),
		call("read", `{"path": "list.txt"}`), llmtest.Reply{Text: "That is all."}).Setenv("STOKER_MODE", "auto").Open("list.txt")
	e.Keys("4G:Stoker go<CR>")
	e.See("That is all.")
	e.Want(`Text("list.txt")`, list+"eight\n")
	e.Want(`{vim.fn.line("."), #vim.lsp.get_clients({bufnr = 0})}`, "[4,1]")
}

func TestAnotherServersErrorReachesTheModel(t *testing.T) {
	linter, err := filepath.Abs("testdata/linter.lua")
	must(t, err)
	e := newEditor(t, calc(), call("read", `{"path": "sum.go"}`),
		call("edit", `{"path": "sum.go", "edits": [{"old": "a - b", "new": "oops"}]}`),
		llmtest.Reply{Text: "That is all."}).Setenv("STOKER_MODE", "accept-edits").Open("sum.go", "-S", linter)
	e.Keys(":Stoker go<CR>")
	e.contains(e.Told(2), "sum.go:4", "undefined: oops")
	e.Await("Diagnostics()", "sum.go:4: ERROR linter: undefined: oops")
}

func TestRefactoringsFromTheLightbulbOnUnsavedText(t *testing.T) {
	e := newEditor(t, calc()).Open("sum.go")
	e.Keys("Go<CR>func Twice(a int) int { return Sum(a, a) }<Esc>3G0w")
	e.Lightbulb("Rename Sum")
	e.until("the question", func() bool { return e.Lua("vim.fn.getcmdtype()") == "@" })
	e.Keys("<C-u>Add<CR>")
	e.See("sum.go (after)", "sum_test.go +1 -1")
	e.Keys("<Tab>")
	e.See("sum_test.go (after)", "Add(2, 3)")
	e.Keys("ga")
	e.Await(`Text("sum.go")`, "func Twice(a int) int { return Add(a, a) }")
	e.Idle()
	e.contains(e.Disk("sum_test.go"), "Add(2, 3)")

	e.Keys("G0w")
	e.Lightbulb("Move Twice")
	e.until("the question", func() bool { return e.Lua("vim.fn.getcmdtype()") == "@" })
	e.Keys("<C-u>twice.go<CR>")
	e.See("(after)", "twice.go +")
	e.Keys("ga")
	e.Await(`Text("sum.go"):find("Twice") == nil`, "true")
	e.Idle()
	e.contains(e.Disk("twice.go"), "package calc", "func Twice(a int) int { return Add(a, a) }")
	if got := e.Disk("sum.go"); got != brokenSum {
		t.Errorf("the user's unsaved changes were saved: %q", got)
	}
}
