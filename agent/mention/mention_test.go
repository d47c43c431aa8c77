package mention

import (
	"fmt"
	"strings"
	"testing"
)

func TestScan(t *testing.T) {
	for text, want := range map[string]string{
		"see @a.go.":                   "[[a.go. a.go]]",
		"@a.go:3-4: why? me@b.go @":    "[[a.go:3-4: a.go:3-4]]",
		`(@"a b":1-2) @a's`:            "[[a b:1-2] [a's a]]",
		"看@说明.md的内容":                   "[[说明.md的内容 说明.md]]",
		"```\n@inside\n```\n@outside":  "[[outside]]",
		"@app/[id]/page.tsx, and more": "[[app/[id]/page.tsx, app/[id]/page.tsx app/[id]]",
	} {
		if got := fmt.Sprint(scan(text)); got != want {
			t.Errorf("%q: found %s, want %s", text, got, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add("a @b.c, @\"d e\":1 語@語.x語 @\xff")
	f.Fuzz(func(t *testing.T, text string) {
		for _, names := range scan(text) {
			if len(names) == 0 || names[0] == "" || !strings.Contains(strings.ReplaceAll(text, `"`, ""), strings.ReplaceAll(names[0], `"`, "")) {
				t.Errorf("%q holds no %q", text, names)
			}
		}
	})
}
