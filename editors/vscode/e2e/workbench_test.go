package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
)

// A workbench is a VS Code window on a project, with a scripted model behind its stoker.
// Every method waits for what it needs, and fails the test when that does not come.
type workbench struct {
	t       *testing.T
	root    string
	model   *llmtest.Server
	actions *json.Encoder
	results *json.Decoder
}

// A target is a CSS selector, in VS Code's own page or in the chat. Of several matches, the last counts.
type target struct {
	Chat     bool   `json:"chat"`
	Selector string `json:"selector"`
}

func page(selector string) target { return target{false, selector} }
func chat(selector string) target { return target{true, selector} }

const (
	statusItem = `[id="stoker.stoker.stoker.status"]`
	editorText = ".editor-group-container.active .view-lines"
	pickRow    = ".quick-input-list .monaco-list-row.focused"
	pickInput  = ".quick-input-box input"
)

func patience() time.Duration {
	return time.Duration(must(strconv.Atoi(cmp.Or(os.Getenv("STOKER_VSCODE_PATIENCE"), "90")))) * time.Second
}

// do carries out one of driver.mts's verbs.
func (w *workbench) do(verb string, at target, text string) any {
	w.t.Helper()
	var result struct {
		Value any
		Error string
	}
	err := w.actions.Encode(map[string]any{"verb": verb, "chat": at.Chat, "selector": at.Selector, "text": text})
	if err = cmp.Or(err, w.results.Decode(&result)); err != nil || result.Error != "" {
		w.t.Fatalf("%s %s %q: %s %v", verb, at.Selector, text, result.Error, err)
	}
	return result.Value
}

// see waits for a visible element that holds the text, and gone for there to be none.
func (w *workbench) see(at target, text string)   { w.t.Helper(); w.do("see", at, text) }
func (w *workbench) gone(at target, text string)  { w.t.Helper(); w.do("gone", at, text) }
func (w *workbench) click(at target, text string) { w.t.Helper(); w.do("click", at, text) }
func (w *workbench) typeText(text string)         { w.t.Helper(); w.do("type", page(""), text) }

func (w *workbench) shows(at target, text string) bool {
	w.t.Helper()
	return w.do("count", at, text) != 0.0
}

// eval returns the value of a JavaScript expression, in which "element" is the target.
func (w *workbench) eval(at target, expression string) any {
	w.t.Helper()
	return w.do("eval", at, expression)
}

func (w *workbench) press(keys ...string) {
	w.t.Helper()
	for _, key := range keys {
		w.do("press", page(""), key)
	}
}

func (w *workbench) until(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(patience()); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// pick types into the quick pick that is open, and takes the row with this label.
func (w *workbench) pick(typed, label string) {
	w.t.Helper()
	w.see(page(pickInput+":focus"), "")
	w.do("paste", page(""), typed)
	w.see(page(pickRow), label)
	w.press("Enter")
}

// quickOpen types into the palette and takes the row with this label. An editor that is
// still opening takes the focus and so closes the palette, which is then opened again.
func (w *workbench) quickOpen(typed, label string) {
	w.t.Helper()
	w.until("the palette offers "+label, func() bool {
		switch w.eval(page("body"), `element.querySelector("`+pickInput+`:focus")?.value`) {
		case typed:
			return w.shows(page(pickRow), label)
		case nil:
			w.press("F1")
		default:
			w.press("Control+a")
			w.do("paste", page(""), typed)
		}
		return false
	})
	w.press("Enter")
}

// palette runs the command whose title starts so.
func (w *workbench) palette(title string) {
	w.t.Helper()
	w.quickOpen(">"+title, title)
}

// open opens a project file, with the cursor at "line:column".
func (w *workbench) open(name, position string) {
	w.t.Helper()
	w.quickOpen(filepath.Join(w.root, name)+":"+position, filepath.Base(name))
	w.see(page(".tab.active"), filepath.Base(name))
	w.see(page(".editor-group-container.active .monaco-editor.focused"), "")
}

// codeAction takes an action from the lightbulb's menu, which it opens until the action is there.
func (w *workbench) codeAction(title string) {
	w.t.Helper()
	row := page(".action-widget .monaco-list-row.action")
	w.until("the lightbulb offers "+title, func() bool {
		w.press("Control+.")
		outcome := page(".action-widget, .monaco-editor-overlaymessage:not(.fadeOut)") // or "No code actions available"
		w.see(outcome, "")
		if w.shows(row, "") && !w.shows(row, title) {
			w.press("ArrowUp") // to the end of a menu that is too long to be drawn whole
		}
		if w.shows(row, title) {
			return true
		}
		w.press("Escape")
		w.gone(outcome, "")
		return false
	})
	w.do("point", row, title)
}

// problem waits for a diagnostic in the Problems panel, and goes to its place.
func (w *workbench) problem(message string) {
	w.t.Helper()
	w.palette("Problems: Focus on Problems View")
	w.click(page(".markers-panel .monaco-list-row"), message)
	w.click(page(".part.panel .codicon-panel-close"), "")
}

// send types a line into the chat.
func (w *workbench) send(line string) {
	w.t.Helper()
	w.click(chat("textarea"), "")
	w.do("paste", page(""), line)
	w.press("Enter")
}

// answer presses a button of the question that waits in the chat.
func (w *workbench) answer(label string) {
	w.t.Helper()
	w.click(chat(`.question .buttons button:text-is("`+label+`")`), "")
}

// reply types the answer to a command's question: in the input box, or in the chat if it was slow to come.
func (w *workbench) reply(text string) {
	w.t.Helper()
	w.until("a question is asked", func() bool {
		if w.shows(chat(".question"), "") {
			w.click(chat(".question .field"), "")
			return true
		}
		return w.shows(page(".quick-input-title"), "Stoker")
	})
	w.press("Control+a")
	w.typeText(text)
	w.press("Enter")
}

// notification presses a button of a notification. A toast hides by itself, so it goes through the bell's list.
func (w *workbench) notification(text, button string) {
	w.t.Helper()
	w.click(page(`[id="status.notifications"]:has(.codicon-bell-dot)`), "")
	w.see(page(".notifications-center .notification-list-item"), text)
	w.click(page(".notifications-center .monaco-button"), button)
}

// finish waits for an answer with this text, and for the end of its turn.
func (w *workbench) finish(text string) {
	w.t.Helper()
	w.see(chat(".markdown"), text)
	w.gone(chat(`[aria-label^="Stop"]`), "")
}

// reset leaves no editor open and an empty chat.
func (w *workbench) reset() {
	w.t.Helper()
	w.press("Escape")
	if w.shows(page(".tab"), "") {
		w.palette("View: Close All Editors")
		w.gone(page(".tab"), "")
	}
	if !w.shows(chat(".welcome"), "") {
		w.send("/clear")
		w.gone(chat(".prompt"), "")
		w.gone(chat(`[aria-label^="Stop"]`), "")
	}
}

func (w *workbench) write(name, text string) {
	w.t.Helper()
	path := filepath.Join(w.root, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		w.t.Fatal(err)
	}
}

// onDisk waits until a file holds the text, and returns all of it.
func (w *workbench) onDisk(name, text string) (whole string) {
	w.t.Helper()
	defer func() {
		if !strings.Contains(whole, text) {
			w.t.Logf("%s holds %q", name, whole)
		}
	}()
	w.until(name+" holds "+strconv.Quote(text), func() bool {
		data, _ := os.ReadFile(filepath.Join(w.root, name)) // it may not be there yet
		whole = string(data)
		return strings.Contains(whole, text)
	})
	return whole
}

// modelGot checks that the model's last request has a message with each of the texts.
func (w *workbench) modelGot(texts ...string) {
	w.t.Helper()
	got := w.lastRequest()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			w.t.Errorf("the model did not get %q in:\n%s", text, got)
		}
	}
}

func (w *workbench) lastRequest() string {
	var all strings.Builder
	requests := w.model.Requests()
	for _, message := range requests[len(requests)-1].Messages {
		all.WriteString(message.Text + "\n")
	}
	return all.String()
}

func (w *workbench) screenshot(name string) {
	if dir := os.Getenv("STOKER_VSCODE_SHOTS"); dir != "" {
		w.do("screenshot", page(""), filepath.Join(dir, name+".png"))
	}
}

// call is a reply that calls one tool.
func call(tool string, args map[string]any) llmtest.Reply {
	return llmtest.Reply{Calls: []llm.Call{{Name: tool, Args: string(must(json.Marshal(args)))}}}
}

func read(path string) llmtest.Reply { return call("read", map[string]any{"path": path}) }

// edit is a reply that replaces each old text with the new one after it.
func edit(path string, oldNew ...string) llmtest.Reply {
	var edits []map[string]string
	for i := 0; i < len(oldNew); i += 2 {
		edits = append(edits, map[string]string{"old": oldNew[i], "new": oldNew[i+1]})
	}
	return call("edit", map[string]any{"path": path, "edits": edits})
}
