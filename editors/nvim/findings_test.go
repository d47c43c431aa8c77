package nvim_test

import (
	"testing"

	"stoker/agent/git/gittest"
	"stoker/agent/llm/llmtest"
)

func TestAFindingFollowsItsCodeAndItsFixClearsIt(t *testing.T) {
	e := newEditor(t, nil,
		llmtest.Reply{Text: `{"findings": [{"title": "Sum subtracts", "severity": "high", "path": "shop.go", "line": 1, "quote": "a - b", "body": "Add them."}]}`},
		call("edit", `{"path":"shop.go","edits":[{"old":"a - b","new":"a + b"}]}`), llmtest.Reply{Text: "Mended."},
	)
	gittest.InitIn(t, e.root)
	gittest.Commit(t, e.root, "first", map[string]string{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": "package shop\n"})
	e.Write("shop.go", "package shop\n\nfunc Sum(a, b int) int { return a - b }\n")
	e.Setenv("STOKER_MODE", "auto").Open("shop.go")
	const diagnostics = `vim.tbl_map(function(d) return d.source .. " " .. d.lnum .. ":" .. d.col .. " " .. d.message end, vim.diagnostic.get())`
	e.Keys(":Stoker /review<CR>")
	e.Await(diagnostics, "stoker 2:32 Sum subtracts")
	e.Idle()
	e.Keys(`<C-\><C-n>:drop shop.go<CR>gg10O// above<Esc>:w<CR>`)
	e.Await(diagnostics, "stoker 12:32 Sum subtracts")
	e.Keys("13G^fafa<C-w>d")
	e.See("Add them.")
	e.Lightbulb("Fix with stoker")
	e.contains(e.Told(1), "Sum subtracts", "shop.go:13")
	e.See("Checking the fix", "go test")
	e.Idle()
	e.Want(`#vim.diagnostic.get()`, "0")
	e.contains(e.Disk("shop.go"), "// above\npackage", "a + b")
}
