package nvim_test

import (
	"testing"

	"stoker/agent/llm/llmtest"
)

func TestAFailedCheckIsADiagnosticWithAFix(t *testing.T) {
	e := newEditor(t,
		map[string]string{"go.mod": "module shop\n\ngo 1.22\n", "shop.go": "package shop\n\nvar Name = \"語\" + missing\n"},
		call("edit", `{"path":"shop.go","edits":[{"old":" + missing","new":""}]}`), llmtest.Reply{Text: "Mended."},
	).Setenv("STOKER_MODE", "auto").Open("shop.go")
	const diagnostics = `vim.tbl_map(function(d) return d.source .. " " .. d.lnum .. ":" .. d.col .. " " .. d.message end, vim.diagnostic.get())`
	e.Keys(":Stoker /health<CR>")
	e.Await(diagnostics, "stoker 2:19 undefined: missing")
	e.Idle()
	e.Keys(`<C-\><C-n>:drop shop.go<CR>3G$b`)
	e.Lightbulb("fix the failing checks")
	e.contains(e.Told(0), "undefined: missing")
	e.Await(`#vim.diagnostic.get()`, "0")
}
