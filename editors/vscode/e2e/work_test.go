package e2e

import (
	"strings"

	"stoker/agent/llm/llmtest"
)

func goalAndTodos(w *workbench) {
	complete := func(number int) llmtest.Reply {
		return call("task", map[string]any{"number": number, "status": "complete", "evidence": "I saw it"})
	}
	rest := make(chan struct{})
	second := complete(2)
	second.Text, second.Chunks, second.Gate = "On to the second.", 2, rest
	w.model.Add(llmtest.Reply{Text: `["Count the stock", "Order what is missing"]`}, complete(1), second, llmtest.Reply{Text: "Restocked."})
	w.send("/goal on ")
	w.see(chat(".badge"), "goal")
	w.send("Restock the shop")
	w.see(chat(".todos .done"), "Count the stock")
	w.see(chat(".todos .active"), "Order what is missing")
	w.see(chat(".badge"), "goal 2/2")
	w.see(page(statusItem), "1 of 2")
	w.screenshot("goal")
	close(rest)
	w.finish("Restocked.")
	w.see(chat(".todos summary"), "2 of 2 done")
	w.send("/goal off ")
	w.gone(chat(".badge"), "goal")
	w.gone(chat(".todos"), "")

	w.model.Add(call("todo", map[string]any{"items": []map[string]string{{"text": "Sweep", "state": "active"}}}), llmtest.Reply{Text: "Listed."})
	w.send("Make a list")
	w.finish("Listed.")
	w.see(chat(".todos .active"), "Sweep")
}

func reviewChanges(w *workbench) {
	middle := strings.Repeat("same\n", 8)
	w.write("list.txt", "apples\n"+middle+"pears\n")
	w.model.Add(read("list.txt"), edit("list.txt", "apples", "APPLES", "pears", "PEARS"), llmtest.Reply{Text: "Both are loud."})
	w.send("Shout the list")
	w.answer("Accept")
	w.finish("Both are loud.")
	w.gone(page(".monaco-diff-editor"), "")

	w.palette("Stoker: Changes")
	w.see(chat(".question button"), "Revert all")
	w.see(page(".editor.modified .view-lines"), "PEARS")
	w.click(page(".codelens-decoration a"), "Reject this hunk")
	w.see(page(".codelens-decoration a"), "Keep 1 of 2")
	w.screenshot("keep")
	w.answer("Keep 1 of 2")
	w.onDisk("list.txt", "APPLES\n"+middle+"pears\n")
	w.see(chat("section > :not(.prompt)"), "Reverted")
}

func assistActions(w *workbench) {
	w.write("greet.ts", "export const greet = (name: string): number => name;\n")
	w.open("greet.ts", "1:48")
	w.see(page(".squiggly-error"), "")
	for _, action := range []struct{ title, typed, prompt string }{
		{"Fix with stoker: Type 'string'", "", "is not assignable to type 'number'"},
		{"Explain with stoker", "", "Explain the code"},
		{"Document with stoker", "", "Write doc comments"},
		{"Write tests with stoker", "", "Write tests for"},
		{"Edit the selection with stoker", "make it polite", "make it polite"},
	} {
		w.model.Add(llmtest.Reply{Text: "Done: " + action.prompt})
		w.open("greet.ts", "1:48")
		w.press("Shift+End")
		w.codeAction(action.title)
		if action.typed != "" {
			w.reply(action.typed)
		}
		w.finish("Done: " + action.prompt)
		w.modelGot(action.prompt, "greet.ts")
	}
	w.see(chat(`.prompt .chip :text-is("greet.ts:1")`), "")
	w.screenshot("actions")
}

// foreignRename renames a member that has a use which stoker alone cannot be sure of.
func foreignRename(w *workbench) {
	const source = "class Box { NAME = 1; }\nconst loose = (x: any) => x.size;\nexport const n: string = new Box().NAME;\n"
	w.write("box.ts", strings.ReplaceAll(source, "NAME", "size"))
	w.open("box.ts", "1:14")
	w.see(page(".squiggly-error"), "")
	w.palette("Stoker: Rename")
	w.reply("width")
	w.see(chat(".question"), "The editor's language server worked out")
	w.answer("Accept")
	w.onDisk("box.ts", strings.ReplaceAll(source, "NAME", "width"))
}

// outOfSight checks that output shows while its command runs, and that a hidden chat says when it waits and ends.
func outOfSight(w *workbench) {
	rest := make(chan struct{})
	first := call("bash", map[string]any{"command": "echo $((6 * 7)) so far; until [ -e go-on ]; do sleep 0.1; done"})
	first.Text, first.Chunks, first.Gate = "Starting.", 2, rest
	w.model.Add(first, llmtest.Reply{Text: "It ran."})
	hide := func() {
		w.click(page(`.activitybar [aria-label^="Explorer"]`), "")
		w.see(page(".explorer-folders-view"), "")
	}
	w.send("Run it")
	w.see(chat(".markdown"), "Sta")
	hide()
	close(rest)
	w.see(page(statusItem), "waiting for you")
	w.notification("Stoker: ", "Open Chat")
	w.answer("Yes")
	w.see(chat(".tool.running .output"), "42 so far")
	hide()
	w.write("go-on", "")
	w.notification("The turn has ended", "Open Chat")
	w.finish("It ran.")
}
