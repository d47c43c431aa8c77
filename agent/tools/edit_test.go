package tools

import (
	"strings"
	"testing"

	"stoker/agent/change"
)

func TestLooseMatchTakesTheFilesStyle(t *testing.T) {
	for _, c := range []struct{ text, old, new, want string }{
		{"\t\tx()\n", "        x()", "        x()\n    }\n    y()", "\t\tx()\n\t}\n\ty()\n"},
		{"def f():\n    a\n    b\n", "def f():\n\ta", "def f():\n\tif c:\n\t\ta", "def f():\n    if c:\n        a\n    b\n"},
		{"\tif a {\n\t\tb\n\t}\n", "if a {\n\tb\n}\n", "if a {\n\tc\n}\n", "\tif a {\n\t\tc\n\t}\n"},
		{"a  \nb", "a\nb\n", "a\nc\n", "a  \nc"},
		{"if a:\n    b\nc\n", "if a:\n  b\n  c", "x", ""}, // another nesting is another program
	} {
		edits, err := replaceAll(c.text, []replacement{{&c.old, &c.new}})
		if got := (change.File{Before: c.text, Edits: edits}).After(); (err != nil) != (c.want == "") || err == nil && got != c.want {
			t.Errorf("%q: got %q, %v", c.text, got, err)
		}
	}
}

func FuzzEdit(f *testing.F) {
	f.Add("\ufeffa\r\n\xe9\xe9 b\n\tc\r\n", "\ufffd b\n\tc", "\ufffd 😀\n\tc\nd")
	f.Add("\tif a {\n\t\tb\n\t}\n", "  if a {\n    b", "  if a {\n      c\nd")
	f.Fuzz(func(t *testing.T, raw, old, replacing string) {
		if strings.Contains(view(raw+old+replacing), "\r") || strings.Contains(view(raw)+view(replacing), change.BOM) || strings.HasSuffix(raw, "\r") {
			return // a lone CR may pair up with a new line end
		}
		edits, err := replaceAll(view(raw), []replacement{{&old, &replacing}})
		if err != nil {
			return
		}
		file, err := change.New("", raw, ontoRaw("", raw, edits).Edits)
		if err != nil {
			t.Fatal(err)
		}
		if file.Invert().After() != raw {
			t.Error("the edit cannot be taken back")
		}
		want := change.File{Before: view(raw), Edits: edits}.After()
		if got := view(file.After()); got != want && strings.ToValidUTF8(raw, "") == raw && !strings.Contains(want, "\r") {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
