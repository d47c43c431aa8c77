package lsp_test

import (
	"context"
	"testing"

	"stoker/agent/llm/llmtest"
	"stoker/lsp/lsptest"
)

func TestASecretFileInTheEditorIsSentOnlyWithConsent(t *testing.T) {
	for answer, want := range map[string]string{"no": "!hunter2", "yes": "hunter2"} {
		t.Run(answer, func(t *testing.T) {
			var d *desk
			d = sit(t, files{".env": "PASSWORD=hunter2\n"}, lsptest.Options{Answer: answering(answer), Lookup: func(context.Context, lsptest.Lookup) any {
				return []object{{"range": d.Range(".env", "hunter2"), "message": "a weak value in PASSWORD=hunter2", "severity": 1}}
			}})
			d.Open(".env")
			d.Append(".env", "UNSAVED=hunter2\n")
			send := func(line, selected string) string {
				d.model.Add(llmtest.Reply{Text: "Done."})
				if err := d.Run("stoker.chat", object{"args": line, "uri": d.URI(".env"), "range": d.Range(".env", selected)}).Err; err != nil {
					t.Fatal(err)
				}
				return d.lastRequest().Last().Text
			}
			contains(t, send("what of @diagnostics", ""), ".env", "!hunter2")
			contains(t, send("what is this", "PASSWORD=hunter2"), want)
			if asked := len(d.Questions()); asked != 1 {
				t.Errorf("%d questions were asked", asked)
			}
		})
	}
}
