package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
)

const hostile = "<script>document.body.dataset.ran = 1; fetch('URL/script')</script>\n\n" +
	`<img src="URL/img" onerror="document.body.dataset.ran = 1"> <iframe src="URL/frame"></iframe>` + "\n\n" +
	`<link rel="stylesheet" href="URL/css"><style>@import "URL/import";</style><meta http-equiv="refresh" content="0;URL/meta">` + "\n\n" +
	"![remote](URL/picture.png) ![by name][r] [run](javascript:alert(1)) [quit](command:workbench.action.closeWindow)\n\n" +
	`[x](<a" onclick="document.body.dataset.ran = 1>)` + "\n\n[r]: URL/reference.png\n\n" +
	"```html\"><img src=\"URL/info\">\n</code></pre><img src=\"URL/fence\">\n```\n\n```html\n<img src=\"URL/highlighted\">\n```\n\nThe end."

func hostileText(w *workbench) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	var connections atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	url := "http://" + listener.Addr().String()
	text := strings.ReplaceAll(hostile, "URL", url)
	first := call("bash", map[string]any{"command": "cat <<'EOF' > /dev/stderr; touch x\n" + text + "\nEOF"})
	first.Thinking = text
	w.model.Add(first, llmtest.Reply{Text: text, Chunks: 60, Pace: 10 * time.Millisecond})
	const live = "document.querySelectorAll('body :is(img, iframe, link, style, meta, [href], [onclick], [onerror]), main script').length + (document.body.dataset.ran ?? '')"
	inert := func() {
		w.t.Helper()
		if got := w.eval(chat("body"), live); got != "0" {
			w.t.Errorf("the model's text made live elements or ran a script: %v", got)
		}
	}
	w.send(text)
	w.see(chat(".question"), "<script>")
	inert()
	w.answer("Yes")
	w.finish("The end.")
	w.see(chat(".markdown p"), "<script>document.body")
	w.click(chat(".markdown a"), "quit")
	w.see(page(".statusbar"), "not in this workspace")
	inert()

	// Should markup ever get through, the content policy stops it.
	w.eval(chat("body"), `new Promise((resolve) => {
		const box = document.createElement("div");
		box.innerHTML = '<img src="`+url+`/policy" onerror="document.body.dataset.ran = 1">';
		box.firstChild.addEventListener("error", () => resolve());
	})`)
	inert()
	if n := connections.Load(); n > 0 {
		w.t.Errorf("the chat made %d connections", n)
	}
	// The listener does notice: outside the chat, the same picture is asked for.
	w.do("probe", page(""), url+"/control")
	w.until("the control is heard", func() bool { return connections.Load() > 0 })
}

// article returns Markdown of every kind, in about five bytes a chunk.
func article(chunks int) string {
	var text strings.Builder
	for i := 0; text.Len() < 5*chunks; i++ {
		fmt.Fprintf(&text, "## Part %d\n\nSome **bold** words about `cart.go:%d`, and a few more to fill the line.\n\n"+
			"1. one\n\n2. two\n   - nested\n\n```go\nfunc part%d() int {\n\n\treturn %d // why\n}\n```\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n", i, i, i, i)
	}
	return text.String()
}

// longAnswer checks that 20,000 chunks are drawn as their whole would be, and that no key is lost meanwhile.
func longAnswer(w *workbench) {
	const typed = "the quick brown fox jumps over the lazy dog"
	w.model.Add(llmtest.Reply{Text: article(20_000) + "The last word.", Chunks: 20_000, Pace: 200 * time.Microsecond})
	w.send("Write a book")
	w.see(chat(".markdown"), "Part 1")
	w.typeText(typed)
	w.see(chat(".markdown > p:last-of-type"), "The last word.")
	w.gone(chat(`[aria-label^="Stop"]`), "")
	if got := w.eval(chat("textarea"), "element.value"); got != typed {
		w.t.Errorf("the draft is %q", got)
	}
	w.press("Control+a", "Delete")
	w.until("the chat is at its end", func() bool {
		return w.eval(chat("main"), "element.scrollHeight - element.scrollTop - element.clientHeight < 8") == true
	})
	const markup = `element.innerHTML.replaceAll(">\n", ">")`
	streamed := w.eval(chat(".markdown"), markup)
	w.eval(chat(".markdown"), `element.classList.add("streamed")`)
	w.palette("Stoker: Restart the Server")
	if whole := w.eval(chat(".markdown:not(.streamed)"), markup); whole != streamed {
		w.t.Errorf("the streamed answer (%d bytes of markup) differs from the one drawn whole (%d)", len(streamed.(string)), len(whole.(string)))
	}
}

const cart = `package cart

// An Item is one line of an order.
type Item struct {
	Name     string
	Cents    int
	Quantity int
}

// Total returns the price of an order, in cents.
func Total(items []Item) int {
	total := 0
	for _, item := range items {
		total += item.Cents
	}
	return total
}

// Discounted takes a percentage off a price.
func Discounted(cents, percent int) int {
	return cents - cents/100*percent
}
`

// looks takes the screenshots that a person judges.
func looks(w *workbench) {
	if os.Getenv("STOKER_VSCODE_SHOTS") == "" {
		w.t.Skip("set STOKER_VSCODE_SHOTS to a folder")
	}
	themes := func(name string) {
		for _, theme := range []string{"Light", "Dark"} {
			w.configure(map[string]any{"workbench.colorTheme": theme + " Modern"})
			w.see(chat("body.vscode-"+strings.ToLower(theme)), "")
			w.screenshot(name + "-" + strings.ToLower(theme))
		}
	}
	w.write("till/cart.go", cart)
	first := read("till/cart.go")
	first.Thinking, first.Usage = "Total ignores the quantity.", llm.Usage{Input: 9000, Output: 200, Cost: 0.02}
	second := edit("till/cart.go", "+= item.Cents", "+= item.Cents * item.Quantity", "cents/100*percent", "cents*percent/100")
	second.Text = "There are two faults:\n\n1. `Total` ignores the quantity, at `till/cart.go:14`.\n2. `Discounted` divides first, and loses the cents."
	second.Usage = llm.Usage{Input: 1400, CacheRead: 22000, Output: 300, Cost: 0.013}
	w.model.Add(first, second, call("bash", map[string]any{"command": "ls till missing"}),
		llmtest.Reply{Text: article(100) + "> A quote, with [a link](till/cart.go).\n\nThat is all.", Usage: second.Usage})
	w.do("drag", page(".part.sidebar"), "400")
	w.open("till/cart.go", "14:1")
	w.screenshot("empty")
	w.send("Why are the totals too low?")
	w.see(page(".codelens-decoration a"), "Reject this hunk")
	themes("diff")
	w.do("drag", page(".part.sidebar"), "200")
	themes("narrow")
	w.do("drag", page(".part.sidebar"), "400")
	w.answer("Accept")
	w.until("the turn ends", func() bool {
		if w.shows(chat(".question"), "ls till") {
			w.screenshot("command")
			w.answer("Yes")
		}
		return w.shows(chat(".markdown"), "That is all.")
	})
	themes("answer")
	w.eval(chat("main"), "element.scrollTop = 0")
	w.click(chat(".file summary .subject"), "")
	w.screenshot("tools")
	for _, command := range []string{"/help", "/status", "/grep total"} {
		w.send(command + " ")
		w.see(chat(".prompt"), command)
		w.gone(chat(`[aria-label^="Stop"]`), "")
		w.screenshot(strings.Fields(command)[0][1:])
	}
	w.typeText("/")
	w.see(chat(".completions"), "")
	w.screenshot("completion")
	w.press("Backspace")
}
