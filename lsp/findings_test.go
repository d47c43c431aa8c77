package lsp_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"stoker/agent/app"
	"stoker/agent/git/gittest"
	"stoker/agent/llm/llmtest"
	"stoker/lsp"
	"stoker/lsp/lsptest"
)

// found is a reply with a finding in a.py for each title and quote.
func found(titlesAndQuotes ...string) llmtest.Reply {
	var list []string
	for i := 0; i < len(titlesAndQuotes); i += 2 {
		list = append(list, fmt.Sprintf(`{"title": %q, "quote": %q, "path": "a.py", "line": 1, "severity": "high", "body": "Why."}`, titlesAndQuotes[i], titlesAndQuotes[i+1]))
	}
	return llmtest.Reply{Text: `{"findings": [` + strings.Join(list, ",") + "]}"}
}

func (d *desk) must(r lsptest.Result) string {
	d.t.Helper()
	if r.Err != nil {
		d.t.Fatal(r.Err)
	}
	return r.Text
}

// marked waits until a.py has a diagnostic on each piece of code, and no other.
func (d *desk) marked(codes ...string) {
	d.t.Helper()
	d.Await(fmt.Sprintf("diagnostics on %q", codes), func() bool {
		found := d.Diagnostics("a.py")
		for i, code := range codes {
			if i >= len(found) || found[i].Range != d.Range("a.py", code) {
				return false
			}
		}
		return len(found) == len(codes)
	})
}

func (d *desk) restart() {
	d.Quit()
	server := lsp.Options{App: app.Options{Getenv: d.app.Config.Getenv}, Log: os.Stderr}
	d.Editor = lsptest.Start(d.t, func(in io.Reader, out io.Writer) error { return lsp.Serve(context.Background(), in, out, server) }, d.Options)
}

func TestFindingsSurviveARestartAndDismissalsAreRemembered(t *testing.T) {
	d := sit(t, files{"a.py": "\ufeff😀 = eval(x)\r\nsum = a - b\r\nopen(f)\r\n"}, lsptest.Options{})
	d.Open("a.py")
	d.model.Add(found("Runs input", "eval(x)", "Subtracts", "a - b", "Leaks a file", "open(f)"))
	d.must(d.Chat("/review a.py"))
	d.marked("eval(x)", "a - b", "open(f)")
	contains(t, fmt.Sprint(d.Diagnostics("a.py")[0].Message), "Runs input\nWhy.")

	d.Type("a.py", "a - b", "a + b")
	d.marked("eval(x)", "open(f)")
	d.must(d.Do(d.Actions("a.py", "open(f)"), "Dismiss"))
	d.marked("eval(x)")
	d.Type("a.py", "a + b", "a - b")
	d.Type("a.py", "😀", "# moved\r\n😀")
	d.Save("a.py")

	d.restart()
	d.Open("a.py")
	d.marked("eval(x)", "a - b")
	d.model.Add(found("The handle is never closed", "open("))
	contains(t, d.must(d.Chat("/review a.py")), "No findings. 1 dismissed earlier.")
	d.marked()
	d.must(d.Chat("/findings restore"))
	d.must(d.Chat("/review a.py"))
	d.marked("open(")
}

func TestAReviewSeesUnsavedBuffersAndTypingMeanwhile(t *testing.T) {
	d := sit(t, nil, lsptest.Options{})
	gittest.InitIn(t, d.Roots[0])
	gittest.Commit(t, d.Roots[0], "first", files{"a.py": "x = 1\n", ".env": "KEY=1\n"})
	d.Open("a.py")
	d.Open(".env")
	d.Append("a.py", "eval(x)\n")
	d.Append(".env", "KEY=hunter2\n")
	d.model.Respond = func(llmtest.Request) llmtest.Reply {
		d.Type("a.py", "x = 1", "# typed\nx = 1")
		return found("Runs input", "eval(x)")
	}
	d.must(d.Chat("/review"))
	contains(t, d.lastRequest().Last().Text, "2|+eval(x)", "!KEY")
	d.marked("eval(x)")
}

func TestAFindingStaysUntilItsFixPassesTheChecks(t *testing.T) {
	settings := object{"mode": "auto", "checks": object{"test": "! grep broken a.py"}}
	d := sit(t, files{"a.py": "eval(x)\n"}, lsptest.Options{Settings: settings})
	d.Open("a.py")
	d.model.Add(found("Runs input", "eval(x)"), llmtest.Reply{Text: "It is fine."})
	d.must(d.Chat("/review a.py"))
	fix := func() lsptest.Result { return d.Do(d.Actions("a.py", "eval"), "Fix with stoker") }
	d.must(fix())
	d.marked("eval(x)")

	d.model.Add(edit("a.py", "eval", "broken\neval"), llmtest.Reply{Text: "Fixed."})
	contains(t, fmt.Sprint(fix().Err), "the fix was made, but 1 check failed")
	d.marked("eval(x)")

	d.model.Add(edit("a.py", "broken", "check(x)"), llmtest.Reply{Text: "Fixed."})
	d.must(fix())
	d.marked()
}

func TestEnhanceLeavesWhatIsTypedMeanwhile(t *testing.T) {
	d := sit(t, nil, lsptest.Options{})
	gittest.InitIn(t, d.Roots[0])
	gittest.Commit(t, d.Roots[0], "first", files{"a.py": "# top\n\neval(x)\n\nopen(f)\n"})
	d.Open("a.py")
	d.model.Add(found("Runs input", "eval(x)"), found("Leaks a file", "open(f)"),
		edit("a.py", "eval", "parse"), llmtest.Reply{Text: "Fixed."}, edit("a.py", "open", "read"))
	d.model.Respond = func(llmtest.Request) llmtest.Reply {
		d.Type("a.py", "top", "mine")
		d.Flush()
		return llmtest.Reply{Text: "Fixed."}
	}
	contains(t, d.must(d.Chat("/enhance")), "1 fixed, 1 skipped")
	contains(t, d.Text("a.py"), "# mine\n\nparse(x)\n\nopen(f)\n")
	contains(t, gittest.Run(t, d.Roots[0], "show", "HEAD:a.py"), "# top\n\nparse(x)\n\nopen(f)\n")
}
