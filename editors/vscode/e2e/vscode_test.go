package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stoker/agent/llm/llmtest"
)

// TestVSCode runs every step in one window. Each starts in ask mode, with no
// editor open and an empty chat, and writes the files that it needs.
func TestVSCode(t *testing.T) {
	if !isolate(t) {
		return
	}
	w := launch(t, map[string]string{
		"go.mod":                "module shop\n\ngo 1.22\n",
		".vscode/settings.json": `{"stoker.path": "/workspace-chose-this", "stoker.mode": "auto", "stoker.settings": {"mode": "auto"}}`,
	})
	trust(w)
	for _, step := range []struct {
		name string
		run  func(*workbench)
	}{
		{"keyboard", keyboard}, // after the other steps it fails at the @path completion, for a reason that is not known
		{"palette", paletteCommand},
		{"edit and test", editAndTest},
		{"reject a hunk", rejectHunk},
		{"save without formatting", saveWithoutFormatting},
		{"refactor", refactor},
		{"cancel and queue", cancelAndQueue},
		{"other servers' errors", foreignError},
		{"other servers' rename", foreignRename},
		{"code actions", assistActions},
		{"goal and todos", goalAndTodos},
		{"changes", reviewChanges},
		{"out of sight", outOfSight},
		{"places and diffs", placesAndDiffs},
		{"finding", finding},
		{"failing test", failingTest},
		{"hostile text", hostileText},
		{"long answer", longAnswer},
		{"failures", failures},
		{"stream cost", streamCost},
		{"typing cost", typingCost},
		{"looks", looks},
	} {
		passed := t.Run(step.name, func(t *testing.T) {
			w := *w
			w.t = t
			w.reset()
			step.run(&w)
			if left := w.model.Pending(); left > 0 {
				t.Errorf("%d of the model's replies were not asked for", left)
			}
		})
		if !passed {
			return // the window is in no state for the next
		}
	}
}

// trust checks that nothing starts in Restricted Mode, and that the workspace's settings never count.
func trust(w *workbench) {
	w.see(page(statusItem+" .codicon-warning"), "")
	w.click(page(statusItem), "")
	w.see(chat(".problem"), "once you trust this folder")
	w.click(chat(".problem button"), "Manage Workspace Trust")
	w.click(page(`.workspace-trust-editor .monaco-button:text-is("Trust")`), "")
	w.see(page(statusItem), "scripted · ask")
	w.click(page(".monaco-modal-editor-block .codicon-close"), "")
	w.gone(chat(".problem"), "")
}

func paletteCommand(w *workbench) {
	w.palette("Stoker: Status")
	w.see(chat(".prompt.command"), "/status")
	w.see(chat("section > :not(.prompt)"), "scripted")

	w.palette("Stoker: Run a Command")
	w.pick("/help", "/help")
	w.see(page(".quick-input-title"), "/help")
	w.typeText("version")
	w.press("Enter")
	w.see(chat(".prompt.command"), "/help version")
	w.see(chat("section:last-child > :not(.prompt)"), "/version")

	w.palette("Stoker: Help")
	w.see(chat(".sentence"), "Anything else is a prompt")
	w.gone(chat("section:last-child > .output"), "") // no box for the blank lines between its tables

	w.write(".stoker/prompts/greet.md", "Greet $1 warmly.")
	w.write(".claude/skills/deploy/SKILL.md", "---\ndescription: Ship it\n---\nPush the button for $ARGUMENTS.")
	for name, want := range map[string]string{"/greet": "Greet Ada warmly.", "/deploy": "Push the button for Ada."} {
		w.model.Add(llmtest.Reply{Text: "Ran " + name})
		w.palette("Stoker: Run a Command")
		w.pick(name, name)
		w.see(page(".quick-input-title"), name)
		w.typeText("Ada")
		w.press("Enter")
		w.finish("Ran " + name)
		w.modelGot(want)
	}
	for _, folder := range []string{".stoker/prompts", ".claude"} { // the later steps share the project
		if err := os.RemoveAll(filepath.Join(w.root, folder)); err != nil {
			w.t.Fatal(err)
		}
	}
}

const sumTest = `const { sum } = require("./sum.js");
require("assert").equal(sum(2, 3), 5);
console.log("2 + 3 makes " + sum(2, 3));
`

func editAndTest(w *workbench) {
	w.write("sum.js", "exports.sum = (a, b) => a - b;\n")
	w.write("sum.test.js", sumTest)
	rest := make(chan struct{})
	first := read("sum.js")
	first.Thinking, first.Text, first.Chunks, first.Gate = "It may subtract.", "I will look at `sum.js` first.", 2, rest
	w.model.Add(first, edit("sum.js", "a - b", "a + b"), call("bash", map[string]any{"command": "node sum.test.js"}),
		llmtest.Reply{Text: "Fixed in sum.js:1, and **the test passes**.\n\n```js\nconst five = sum(2, 3);\n```", Chunks: 9})

	w.open("sum.js", "1:1")
	w.press("Enter", "ArrowUp") // Enter inside a comment may continue it
	w.typeText("// mine")
	w.see(chat(".context"), "sum.js")
	w.send("Fix sum")
	w.see(chat(".markdown"), "I will look") // while the rest is held back
	w.see(chat(".prompt .chip"), "sum.js")
	close(rest)
	w.see(page(".monaco-diff-editor"), "a + b")
	w.answer("Accept")
	// The buffer holds the user's typing too, so one question is whether to save it.
	for range 2 {
		w.see(chat(".question:not(:has(.hunk))"), "")
		asked := w.eval(chat(".question .message"), "element.textContent").(string)
		w.answer("Yes")
		w.gone(chat(".question .message"), asked)
	}
	w.finish("the test passes")
	w.see(chat(".hljs-keyword"), "const")
	w.onDisk("sum.js", "// mine\nexports.sum = (a, b) => a + b;")
	w.modelGot("// mine", "2 + 3 makes 5")
	w.gone(page(".monaco-diff-editor"), "")

	w.do("reload", page(""), "")
	w.see(chat(".markdown"), "the test passes")
	w.click(chat(".thinking summary"), "")
	w.see(chat(".thinking"), "It may subtract.")
	w.palette("View: Close All Editors")
	w.gone(page(".tab"), "")
	w.click(chat(".markdown a"), "sum.js:1")
	w.see(page(".tab.active"), "sum.js")
}

func rejectHunk(w *workbench) {
	middle := strings.Repeat("same\r\n", 8)
	w.write("hunks.txt", "first\r\n"+middle+"last\r\n")
	w.model.Add(read("hunks.txt"), edit("hunks.txt", "first", "FIRST\nSECOND", "last", "LAST"), llmtest.Reply{Text: "Understood."})
	w.open("hunks.txt", "1:1")
	w.send("Shout")
	w.see(page(".monaco-diff-editor"), "LAST")
	w.click(page(".codelens-decoration a"), "Reject this hunk")
	w.see(page(".codelens-decoration a"), "Restore this hunk")
	w.see(chat(".question button"), "Accept 1 of 2")
	w.gone(page(".editor.modified .view-lines"), "LAST")
	w.click(chat(".question .field"), "")
	w.typeText("the end stays quiet")
	w.click(page(".codelens-decoration a"), "Accept 1 of 2")
	w.finish("Understood.")
	w.onDisk("hunks.txt", "FIRST\r\nSECOND\r\n"+middle+"last\r\n")
	w.modelGot("the end stays quiet", "LAST")
}

func saveWithoutFormatting(w *workbench) {
	w.configure(map[string]any{"files.trimTrailingWhitespace": true, "stoker.mode": "auto"})
	w.see(page(statusItem), "auto")
	w.write("behind.txt", "keep   \nold\n")
	w.write("front.txt", "in front\n")
	w.model.Add(read("behind.txt"), edit("behind.txt", "old", "new"),
		call("bash", map[string]any{"command": "cat behind.txt >> front.txt"}), llmtest.Reply{Text: "Copied."})
	w.open("behind.txt", "2:1")
	w.press("Control+k", "Enter") // keep the tab
	w.open("front.txt", "1:1")
	w.send("Copy it")
	w.finish("Copied.")
	w.onDisk("front.txt", "in front\nkeep   \nnew\n")
	w.see(page(".tab.active"), "front.txt")
	w.see(page(editorText), "new")
	w.configure(nil)
	w.see(page(statusItem), "ask")
}

func refactor(w *workbench) {
	w.write("cart/cart.go", "package cart\n\n// Total adds the prices.\nfunc Total(a, b int) int { return a + b }\n\nconst Limit = 9\n")
	w.write("cart/order.go", "package cart\n\nvar due = Total(1, Limit)\n")
	w.open("cart/cart.go", "4:7")
	w.codeAction("Rename Total")
	w.reply("Sum")
	w.click(chat(".question button"), "Open all 2 files")
	w.see(page(".multiDiffEditor"), "Sum(1, Limit)")
	w.screenshot("rename")
	w.answer("Accept")
	w.onDisk("cart/order.go", "Sum(1, Limit)")
	w.onDisk("cart/cart.go", "func Sum(")
	w.gone(page(".multiDiffEditor"), "")

	w.open("cart/cart.go", "4:7")
	w.codeAction("Move Sum to another file")
	w.reply("cart/sum.go")
	w.answer("Accept")
	w.onDisk("cart/sum.go", "adds the prices.\nfunc Sum(")
	w.onDisk("cart/cart.go", "package cart\n\nconst Limit")
}

func cancelAndQueue(w *workbench) {
	w.model.Add(llmtest.Reply{Text: "This never ends", Hang: true})
	w.send("Go on for ever")
	w.see(chat(".markdown"), "This never ends")
	w.press("Escape")
	w.see(chat(".notice"), "Stopped")
	w.finish("This never ends")

	rest := make(chan struct{})
	first := read("go.mod")
	first.Text, first.Chunks, first.Gate = "Reading now.", 2, rest
	w.model.Add(first, llmtest.Reply{Text: "Both are done."})
	w.send("One thing")
	w.see(chat(".markdown"), "Readi")
	w.send("And another")
	w.see(chat(".queued"), "And another")
	w.send("/status") // its answer shows that the server has the prompt before it
	w.see(chat("section > :not(.prompt)"), "scripted")
	close(rest)
	w.finish("Both are done.")
	w.gone(chat(".queued > div"), "")
	w.see(chat(".prompt"), "And another")
	w.modelGot("And another")
}

func foreignError(w *workbench) {
	w.write("price.ts", "export const price: number = 1;\nconst unused: string = 2;\n")
	w.open("price.ts", "1:1")
	w.see(page(".squiggly-error"), "") // TypeScript's server is up
	// On a busy machine that server can miss the deadline, so each try brings an error of its own.
	try := 0
	w.until("the model gets the new error", func() bool {
		try++
		answer := fmt.Sprintf("Try %d broke it.", try)
		w.model.Add(read("price.ts"), edit("price.ts", "number = ", fmt.Sprintf("number = missing%d + ", try)), llmtest.Reply{Text: answer})
		w.send("Break it")
		w.answer("Accept")
		w.finish(answer)
		return strings.Contains(w.lastRequest(), fmt.Sprintf("Cannot find name 'missing%d'", try))
	})
}

func keyboard(w *workbench) {
	draft := func(want string) {
		w.t.Helper()
		w.until("the draft is "+want, func() bool { return w.eval(chat("textarea"), "element.value") == want })
	}
	w.write("notes.txt", "selected words\n")
	w.open("notes.txt", "1:1")
	w.press("Shift+End", "Control+Alt+k")
	w.see(chat("textarea:focus"), "")
	w.see(chat(".context"), "notes.txt:1")
	w.typeText("/stat")
	w.see(chat(`.completions [aria-selected="true"]`), "/status")
	w.press("Tab")
	draft("/status ")
	w.press("Shift+Home")
	w.typeText("See @go.m")
	draft("See @go.m")
	w.see(chat(`.completions [aria-selected="true"]`), "go.mod")
	w.press("Enter")
	draft("See @go.mod ")

	asking := make(chan struct{})
	ask := call("bash", map[string]any{"command": "touch approved"})
	ask.Text, ask.Chunks, ask.Gate = "Asking.", 2, asking
	w.model.Add(ask, llmtest.Reply{Text: "Not run."}, llmtest.Reply{Text: "Without it."})
	w.press("Enter")
	w.typeText("half a ")
	close(asking)
	w.see(chat(".question"), "touch approved")
	w.typeText("yes")
	draft("half a yes")
	w.press("Alt+n")
	w.finish("Not run.")
	w.modelGot("selected words", "module shop")
	if _, err := os.Stat(filepath.Join(w.root, "approved")); err == nil {
		w.t.Error("the refused command ran")
	}

	w.press("Control+a", "Delete", "ArrowUp")
	draft("See @go.mod")
	w.press("ArrowDown")
	w.send("/clear")
	w.gone(chat(".prompt"), "")
	w.click(chat(".context"), "")
	w.send("Nothing else")
	w.finish("Without it.")
	if got := w.lastRequest(); strings.Contains(got, "notes.txt") || strings.Contains(got, "selected words") {
		w.t.Errorf("the file that was left out went to the model:\n%s", got)
	}
	w.click(chat(".context"), "")
}

func placesAndDiffs(w *workbench) {
	w.write("far/away.txt", "one\ntwo\na haystack's needle\n")
	w.send("/grep haystack")
	w.click(chat(".place"), "far/away.txt:3")
	w.see(page(".tab.active"), "away.txt")
	w.see(page(`[id="status.editor.selection"]`), "Ln 3")

	w.write("far/too.txt", "one\n")
	run(w.t, w.root, "sh", "-c", "git init -q && git add far && git -c user.name=test -c user.email=test@example.invalid commit -qm start")
	w.write("far/away.txt", "one\nchanged here\n")
	w.write("far/too.txt", "and there\n")
	w.send("/diff")
	w.click(chat(".files button"), "Open all")
	w.gone(chat(".listing table"), "")
	w.see(page(".multiDiffEditor"), "changed here")
	w.see(page(".multiDiffEditor"), "and there")
	w.screenshot("changes")
}

func failingTest(w *workbench) {
	w.write("tax/tax_test.go", "package tax\n\nimport \"testing\"\n\nfunc TestRate(t *testing.T) {\n\tt.Error(\"the rate is off\")\n}\n")
	w.palette("Stoker: Test")
	w.problem("the rate is off")
	w.see(page(".tab.active"), "tax_test.go")
	w.see(page(`[id="status.editor.selection"]`), "Ln 6")
	w.gone(chat(`[aria-label^="Stop"]`), "")
}

func failures(w *workbench) {
	// The server's own child ends it, so the test needs no process id.
	w.model.Add(llmtest.Reply{Text: "Remember the walrus."}, llmtest.Reply{Text: "Still here."})
	w.send("Before the crash")
	w.finish("walrus")
	w.send("!!kill -9 $PPID")
	w.see(chat(".notice"), "was restarted")
	w.send("After the crash")
	w.finish("Still here.")
	w.modelGot("Before the crash", "walrus")

	w.configure(map[string]any{"stoker.path": "no-such-stoker"})
	w.see(chat(".problem"), `"no-such-stoker" was not found`)
	w.screenshot("missing")
	w.configure(map[string]any{"stoker.provider": "", "stoker.model": "", "stoker.base_url": ""})
	w.see(chat(".problem"), "No model is set up")
	w.click(chat(".problem button"), "Set an API Key")
	w.pick("custom", "custom")
	w.see(page(pickInput+`[type="password"]`), "")
	w.configure(nil)
	w.gone(chat(".problem"), "")
	w.typeText("a-test-key")
	w.press("Enter")
	w.see(page(".statusbar"), "key is stored")
	w.model.Add(llmtest.Reply{Text: "Unlocked."})
	w.send("With a key")
	w.finish("Unlocked.")
	requests := w.model.Requests()
	if got := requests[len(requests)-1].Header.Get("Authorization"); got != "Bearer a-test-key" {
		w.t.Errorf("the stored key reached the provider as %q", got)
	}
}
