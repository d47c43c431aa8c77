package nvim_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"stoker/agent/llm/llmtest"
)

// BenchmarkLongAnswer streams Markdown into the chat while the prompt is in Insert mode. It reports
// Neovim's processor time, and the most of it that passed between two chances to take a key.
func BenchmarkLongAnswer(b *testing.B) {
	const section = "## Part\n\nSome **bold** words about `code` in sum.go:4, long enough to wrap in the panel.\n\n" +
		"- one point\n- another\n\n```go\nfunc Sum(a, b int) int {\n\treturn a + b // adds\n}\n```\n\n"
	for shape, unit := range map[string]string{"markdown": section, "one line": "word "} {
		for _, chunks := range []int{20_000, 80_000} {
			b.Run(fmt.Sprint(shape, "/", chunks), func(b *testing.B) {
				reply := llmtest.Reply{Text: strings.Repeat(unit, 5*chunks/len(unit)) + "The end.", Chunks: chunks}
				e := newEditor(b, calc(), reply).Open("sum.go")
				e.Keys(":Stoker<CR>")
				e.See("scripted")
				e.Lua("Watch()")
				e.Keys("go<CR>")
				e.See("The end.")
				for i, unit := range []string{"cpu-ms", "longest-pause-ms"} {
					value, err := strconv.ParseFloat(e.Lua(fmt.Sprintf("Watched[%d]", i+1)), 64)
					must(b, err)
					b.ReportMetric(value, unit)
				}
			})
		}
	}
}
