package lsp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm/llmtest"
	"stoker/lsp/lsptest"
)

func goProject(t testing.TB, opts lsptest.Options) *desk {
	d := sit(t, files{
		"go.mod": "module m\n\ngo 1.26\n",
		"a.go":   "package m\n\n// größe is big.\nfunc größe() int { return 1 }\n\ntype A struct{}\n\ntype B struct{}\n\nfunc (A) run() { println(1 + 2) }\n",
		"b.go":   "\ufeffpackage m\r\n\r\nvar _, _ = \"😀\", größe\r\n",
	}, opts)
	d.Open("a.go")
	d.Append("a.go", "\nvar unsaved = größe()\n")
	return d
}

// typing answers a question for text, and accepts a preview.
func typing(text string) func(context.Context, lsptest.Question) lsptest.Answer {
	return func(ctx context.Context, q lsptest.Question) lsptest.Answer {
		if len(q.Options) == 0 {
			return answering(text)(ctx, q)
		}
		return answering("yes")(ctx, q)
	}
}

func TestTheRenameActionSeesUnsavedChangesAndLeavesThemUnsaved(t *testing.T) {
	d := goProject(t, lsptest.Options{Answer: typing("size")})
	contains(t, d.Do(d.Actions("a.go", "größe()\n"), "Rename größe…").Text, "in 2 files")
	contains(t, d.Text("a.go"), "// size is big.\nfunc size()", "unsaved = size()")
	contains(t, kit.Read(t, d.path("a.go")), "größe", "!unsaved")
	contains(t, kit.Read(t, d.path("b.go")), "\ufeffpackage m\r\n\r\nvar _, _ = \"😀\", size\r\n")
}

func TestALoneWordIsTheNewNameOfTheSymbolAtTheCursor(t *testing.T) {
	d := goProject(t, lsptest.Options{Answer: typing("")})
	d.Run("stoker.rename", object{"args": "kept", "uri": d.URI("a.go"), "range": d.Range("a.go", "unsaved")})
	contains(t, d.Text("a.go"), "var kept =")
}

func TestTheMoveActionsAskForTheirTargets(t *testing.T) {
	d := goProject(t, lsptest.Options{Answer: typing("c.go")})
	d.Do(d.Actions("a.go", "unsaved"), "Move unsaved to another file…")
	contains(t, kit.Read(t, d.path("c.go")), "package m\n\nvar unsaved = größe()\n")
	contains(t, d.Text("a.go"), "!unsaved")
	contains(t, titles(d.Actions("a.go", "run")), "Move method A.run…", "!another file")
}

func TestAClientThatCannotAskForTextGetsReadyTargets(t *testing.T) {
	d := goProject(t, lsptest.Options{Plain: true, Answer: answering("Yes")})
	contains(t, titles(d.Actions("a.go", "unsaved")), "Move unsaved to unsaved.go", "Move unsaved to b.go")
	d.Do(d.Actions("a.go", "run"), "Move method A.run to B")
	contains(t, d.Text("a.go"), "func (B) run()")
}

func TestExtractFunctionIsCheckedBeforeItsPreview(t *testing.T) {
	d := goProject(t, lsptest.Options{Answer: typing("")})
	const body = "```go\nfunc (A) run() { println(sum()) }\n\nfunc sum() %s { return 1 + 2 }\n```"
	d.model.Add(llmtest.Reply{Text: fmt.Sprintf(body, "string")}, llmtest.Reply{Text: fmt.Sprintf(body, "int")})
	contains(t, d.Do(d.Actions("a.go", "1 + 2"), "Extract function (asks the model)").Text, "Done")
	contains(t, d.Text("a.go"), "println(sum()) }\n\nfunc sum() int { return 1 + 2 }\n\nvar unsaved")

	d.model.Add(llmtest.Reply{Text: "func größe() int { return"}, llmtest.Reply{Text: "func other() {}"})
	contains(t, fmt.Sprint(d.Do(d.Actions("a.go", "return 1"), "Extract function (asks the model)").Err), "nothing was changed", "größe is no longer declared")
}

func TestTheEditorsServerRenamesWhatWeCannotAnalyse(t *testing.T) {
	var d *desk
	d = sit(t, files{"a.lua": "local old = 'old'\n"}, lsptest.Options{Answer: typing("new"), Lookup: func(_ context.Context, l lsptest.Lookup) any {
		return object{"changes": object{l.URI: []object{{"range": d.Range("a.lua", "old"), "newText": l.NewName}}}}
	}})
	d.Open("a.lua")
	contains(t, d.Do(d.Actions("a.lua", "old"), "Rename old…").Text, "editor's language server", "a.lua:1: local new = 'old'")
}

func TestTheEditorsOwnRenameIsServedOnlyWhenSet(t *testing.T) {
	for _, on := range []bool{false, true} {
		t.Run(fmt.Sprint(on), func(t *testing.T) {
			d := goProject(t, lsptest.Options{Settings: object{"serve_rename": on}})
			d.Flush()
			var edit json.RawMessage
			err := d.Call(t.Context(), protocol.MethodTextDocumentRename, object{
				"textDocument": object{"uri": d.URI("a.go")}, "position": d.Range("a.go", "größe()").Start, "newName": "size",
			}, &edit)
			if !on {
				contains(t, fmt.Sprint(err), "serve_rename")
				return
			}
			contains(t, string(edit), `"start":{"line":2,"character":17},"end":{"line":2,"character":22}`, `"version":null`)
			if n := strings.Count(string(edit), `"size"`); n != 4 {
				t.Errorf("%d edits in %s", n, edit)
			}
		})
	}
}

func BenchmarkCodeActionsIn5000Lines(b *testing.B) {
	for name, function := range map[string]string{
		"big.go": "// f%[1]d adds.\nfunc f%[1]d(a, b int) int {\n\treturn a + b*%[1]d + len(\"text\")\n}\n\n",
		"big.rs": "/// Adds.\nfn f%[1]d(a: i32, b: i32) -> i32 {\n    a + b * %[1]d + \"text\".len()\n}\n\n",
		"big.py": "def f%[1]d(a, b):\n    \"\"\"Adds.\"\"\"\n    return a + b * %[1]d + len(\"text\")\n\n\n",
		"big.ts": "/** Adds. */\nfunction f%[1]d(a: number, b: number) {\n  return a + b * %[1]d + \"text\".length;\n}\n\n",
	} {
		b.Run(name, func(b *testing.B) {
			text := map[string]string{"big.go": "package m\n"}[name]
			for i := range 1000 {
				text += fmt.Sprintf(function, i)
			}
			d := sit(b, files{name: text}, lsptest.Options{})
			d.Open(name)
			var actions []protocol.CodeAction
			at := d.Range(name, "900(a").End
			at.Character -= 4
			for b.Loop() {
				at.Character ^= 1 // the cursor moves, so no answer is remembered
				params := object{"textDocument": object{"uri": d.URI(name)}, "range": protocol.Range{Start: at, End: at}, "context": object{}}
				d.Must(protocol.MethodTextDocumentCodeAction, params, &actions)
			}
			contains(b, titles(actions), "Rename f900…")
		})
	}
}
