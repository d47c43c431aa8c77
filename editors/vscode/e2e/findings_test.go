package e2e

import (
	"strings"

	"stoker/agent/llm/llmtest"
)

func finding(w *workbench) {
	const title = "The discount is added"
	w.write("price.js", "const rate = 0.1;\nexports.price = (net) => net + net * rate;\n")
	w.model.Add(llmtest.Reply{Text: `{"findings": [{"title": "` + title + `", "severity": "high", "path": "price.js", "line": 1,
		"quote": "net + net * rate", "body": "A discount lowers the price, so subtract it."}]}`})
	w.open("price.js", "1:1")
	w.send("/review")
	w.finish("subtract it")
	line := page(`[id="status.editor.selection"]`)
	w.problem(title)
	w.see(line, "Ln 2,")

	w.open("price.js", "1:1")
	w.typeText(strings.Repeat("\n", 10))
	w.press("Control+s")
	w.palette("Problems: Focus on Problems View")
	w.see(page(".markers-panel .monaco-list-row"), "[Ln 12, Col 26]")
	w.problem(title)
	w.see(line, "Ln 12,")
	w.open("price.js", "12:28")
	w.palette("Show or Focus Hover")
	w.see(page(".monaco-hover"), "subtract it")
	w.screenshot("finding")

	w.model.Add(edit("price.js", "net + net", "net - net"), llmtest.Reply{Text: "It subtracts now."})
	w.codeAction("Fix with stoker")
	w.answer("Accept")
	w.finish("It subtracts now.")
	w.see(chat("section:last-child"), "go build")
	w.onDisk("price.js", "net - net")
	w.open("price.js", "1:1")
	w.gone(page(".editor-group-container.active .squiggly-error"), "")
}
