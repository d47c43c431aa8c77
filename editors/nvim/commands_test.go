package nvim_test

import (
	"path/filepath"
	"testing"

	"stoker/agent/llm/llmtest"
)

func TestFailingTestBecomesADiagnostic(t *testing.T) {
	e := newEditor(t, calc()).Open("sum_test.go")
	e.Keys(":Stoker /test<CR>")
	e.Await("Diagnostics()", "sum_test.go:7: ERROR stoker: ")
	e.contains(e.Lua("Diagnostics()"), "got -1")
}

func TestSearchSeesUnsavedTextAndFillsTheQuickfixList(t *testing.T) {
	e := newEditor(t, calc()).Open("sum.go")
	e.Keys("Go// a walrus<Esc>:saveas other.go<CR>o// another walrus<Esc>:Stoker /grep walrus<CR>")
	e.Await("Quickfix()", "other.go:7: // another walrus")
	e.Want("Quickfix()", "other.go:6: // a walrus\nother.go:7: // another walrus")
}

func TestDiffOpensInDiffMode(t *testing.T) {
	e := newEditor(t, calc())
	e.run("sh", "-c", "git init -q && git add . && git commit -qm first")
	e.Write("sum.go", brokenSum+"// new\n")
	e.Open("sum.go").Keys(":Stoker /diff<CR>")
	e.Await("Chat()", "sum.go +1 -0")
	e.Idle()
	if e.Lua(`vim.fn.tabpagenr("$")`) == "1" { // a late reply does not take the focus
		e.Keys("<C-w>l?open the diff view<CR><CR>")
	}
	e.See("sum.go (before)", "// new")
	e.Want(`{vim.wo.diff, vim.fn.winnr("$")}`, "[true,3]")
	e.Keys("q")
	e.Await(`vim.fn.tabpagenr("$")`, "1")
}

func TestApproveAnswersTheQuestion(t *testing.T) {
	e := newEditor(t, map[string]string{"list.txt": list}, twoHunks()...).Open("list.txt")
	e.Keys(":Stoker shout<CR>")
	e.See("opens the diff")
	e.Keys(":Stoker /approve<CR>")
	e.See("That is all.")
	e.Await(`Chat():find("opens the diff") == nil`, "true")
	e.contains(e.Lua(`Text("list.txt")`), "TWO", "SIX")
}

func TestClearAndRetryRedrawTheChat(t *testing.T) {
	e := newEditor(t, calc(), llmtest.Reply{Text: "First try."}, llmtest.Reply{Text: "Second try."}).Open()
	e.Keys(":Stoker hello<CR>")
	e.See("First try.")
	e.Idle()
	e.Keys(":Stoker /retry<CR>")
	e.See("Second try.")
	e.Await(`Chat():find("First try") == nil`, "true")
	e.Want("Chat()", "▌ hello\n\nSecond try.\n")
	e.Keys(":Stoker /clear<CR>")
	e.Await(`Chat():find("Second try") == nil`, "true")
	e.See("Cleared")
}

func TestChangingToAnotherProjectMovesTheServer(t *testing.T) {
	e := newEditor(t, calc(), llmtest.Reply{Text: "In the first."})
	e.Write("../second/notes.txt", "a walrus\n")
	e.Open().Keys(":Stoker hello<CR>")
	e.See("In the first.")
	e.Idle()
	e.Keys(":cd " + filepath.Join(e.home, "second") + "<CR>:Stoker /grep walrus<CR>")
	e.Await("Quickfix()", "notes.txt:1: a walrus")
	e.Want(`Chat():find("In the first") == nil`, "true")
}

func TestQuittingTheLastFileLeavesNeovim(t *testing.T) {
	e := newEditor(t, calc()).Open("sum.go")
	e.Keys(":Stoker /version<CR>")
	e.See("scripted")
	e.Keys(":q<CR>")
	e.until("Neovim to quit", func() bool { return !e.running() })
}
