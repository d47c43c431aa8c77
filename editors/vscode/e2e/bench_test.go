package e2e

import (
	"os"
	"slices"
	"strings"
	"time"

	"stoker/agent/llm/llmtest"
)

const benchPace = 500 * time.Microsecond // 2,000 chunks a second

func needBench(w *workbench) {
	if os.Getenv("STOKER_VSCODE_BENCH") == "" {
		w.t.Skip("set STOKER_VSCODE_BENCH to measure")
	}
}

// stream asks for an answer, and makes window.ended wait for its last frame.
// Waiting inside the page keeps the driver's own searches out of the figures.
func (w *workbench) stream(reply llmtest.Reply) {
	w.model.Add(reply)
	w.eval(chat("body"), `void (window.ended = new Promise((resolve) => addEventListener("message", ({ data }) =>
		data.entries?.some((e) => e.type === "end") && requestAnimationFrame(() => setTimeout(() => resolve())))))`)
	w.send("Write")
}

// streamCost is a benchmark: the time and the browser's CPU time for long answers.
func streamCost(w *workbench) {
	needBench(w)
	for _, shape := range []struct {
		name string
		pace time.Duration
		text func(chunks int) string
	}{
		{"mixed, unpaced", 0, article},
		{"mixed", benchPace, article},
		{"one paragraph", benchPace, func(n int) string { return strings.Repeat("word ", n) }},
		{"one code block", benchPace, func(n int) string { return "```go\n" + strings.Repeat("total += price(i, 2)\n", n/4) + "```" }},
	} {
		for _, chunks := range []int{20_000, 80_000} {
			w.reset()
			before, start := w.do("cpu", page(""), "").(float64), time.Now()
			w.stream(llmtest.Reply{Text: shape.text(chunks), Chunks: chunks, Pace: shape.pace})
			w.eval(chat("body"), "window.ended")
			w.t.Logf("%-14s %6d chunks in %4.1f s: %.2f s of CPU", shape.name, chunks, time.Since(start).Seconds(), w.do("cpu", page(""), "").(float64)-before)
		}
	}
}

// typingCost is a benchmark: the time from a key to the next frame, at rest and while 20,000 chunks arrive.
func typingCost(w *workbench) {
	needBench(w)
	w.write("typed.txt", "")
	for _, place := range []struct {
		name  string
		frame func(string) target
		input target
	}{{"chat", chat, chat("textarea")}, {"editor", page, page(editorText)}} {
		body := place.frame("body")
		w.eval(body, `addEventListener("keydown", ({ timeStamp }) =>
			requestAnimationFrame(() => setTimeout(() => window.delays?.push(performance.now() - timeStamp))), true)`)
		measure := func(state string, more func(keys int) bool) {
			w.click(place.input, "")
			w.eval(body, "window.delays = []")
			for keys := 0; more(keys); keys += 5 {
				w.do("typeSlowly", page(""), "word ")
			}
			var delays []float64
			for _, delay := range w.eval(body, "window.delays").([]any) {
				delays = append(delays, delay.(float64))
			}
			slices.Sort(delays)
			n := len(delays)
			w.t.Logf("%-6s %-9s %3d keys: median %.0f ms, 95%% %.0f ms, worst %.0f ms", place.name, state, n, delays[n/2], delays[n*95/100], delays[n-1])
			w.press("Control+a", "Delete")
		}
		w.reset()
		w.open("typed.txt", "1:1")
		measure("at rest", func(keys int) bool { return keys < 60 })
		w.stream(llmtest.Reply{Text: article(20_000), Chunks: 20_000, Pace: benchPace})
		w.eval(chat("body"), "void (window.over = false, window.ended.then(() => window.over = true))")
		measure("streaming", func(keys int) bool { return keys == 0 || w.eval(chat("body"), "window.over") == false })
		w.palette("File: Revert File")
	}
}
