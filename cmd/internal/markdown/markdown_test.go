package markdown

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stoker/agent/theme"
	"stoker/cmd/internal/ansi"
)

func render(text string, chunk int) string {
	look, _ := theme.Load("", "normal")
	s := Stream{Styles: look.Styles, Width: 30}
	var rows []string
	for piece := range slices.Chunk([]rune(text), chunk) {
		rows = append(rows, s.Write(string(piece))...)
		s.Preview()
	}
	return strings.Join(append(rows, s.Close()...), "\n")
}

func TestRendering(t *testing.T) {
	tags := strings.NewReplacer("\x1b[0m", "⟩", "\x1b[", "⟨")
	for text, want := range map[string]string{
		"# Title":                               "⟨1;36mTitle⟩",
		"a **b `c`** *d* ~~e~~":                 "a ⟨1mb ⟩⟨1;36mc⟩ ⟨3md⟩ ⟨9me⟩",
		"这是**重点**内容":                            "这是⟨1m重点⟩内容",
		"2*3*4 snake_case_name":                 "2*3*4 snake_case_name",
		"__init__ *.go **/*.ts":                 "__init__ *.go **/*.ts",
		"f(*args, **kwargs) a[i](x)":            "f(*args, **kwargs) a[i](x)",
		"[docs](http://x.test)":                 "⟨4;34mdocs⟩⟨2m (http://x.test)⟩",
		"- a list item that has to wrap round":  "⟨36m• ⟩a list item that has to wrap\n  round",
		"a\n\n\n\nb":                            "a\n\nb",
		"| k | 値 |\n|--|--|\n| 日本 | a\\|b |":    "⟨1;36mk⟩     ⟨1;36m値⟩\n日本  a|b",
		"```go\nif x /* a\nb */ \"*s*\" 1\n```": "⟨2m```go⟩\n⟨35mif⟩ x ⟨2;3m/* a⟩\n⟨2;3mb */⟩ ⟨32m\"*s*\"⟩ ⟨33m1⟩\n⟨2m```⟩",
		"````\n```\n# not a title\n````":        "⟨2m````⟩\n```\n# not a title\n⟨2m````⟩",
		"```py\ndef f(): # c":                   "⟨2m```py⟩\n⟨35mdef⟩ f(): ⟨2;3m# c⟩",
	} {
		for _, chunk := range []int{1, 3, 1000} {
			if got := tags.Replace(render(text, chunk)); got != want {
				t.Errorf("%q in pieces of %d:\n got %q\nwant %q", text, chunk, got, want)
			}
		}
	}
}

func TestLongParagraphWrapsAsOne(t *testing.T) {
	var source, plain strings.Builder
	for i := range 600 {
		fmt.Fprintf(&source, "word%d **in bold** ", i)
		fmt.Fprintf(&plain, "word%d in bold ", i)
	}
	want := strings.Join(ansi.Hang("• ", plain.String(), 30), "\n")
	for _, chunk := range []int{7, 1 << 20} {
		if got := ansi.Clean(render("- "+source.String(), chunk)); strings.TrimSpace(got) != strings.TrimSpace(want) {
			t.Errorf("in pieces of %d:\n%s", chunk, got)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add("# a\n> - **b `c` [d](e)**\n|f|g|\n|-|-|\n```rust\n\"h /* i\n```\n***j* k**")
	f.Add(strings.Repeat("*a `世 [", 200))
	f.Fuzz(func(t *testing.T, text string) {
		text = ansi.Clean(text)
		got := ansi.Clean(render(text, 50))
		for _, letter := range []string{"a", "世"} {
			if !strings.Contains(text, "](") && strings.Count(got, letter) != strings.Count(text, letter) {
				t.Fatalf("%q became %q", text, got)
			}
		}
	})
}

// BenchmarkStream renders an answer that comes in chunks, with a frame after every tenth.
func BenchmarkStream(b *testing.B) {
	look, _ := theme.Load("", "normal")
	for name, pieces := range map[string][]string{
		"paragraph": {"some ", "**bold** ", "words "},
		"code":      {"```go\n", "if x ", "> 1 { ", "// why\n", "```\n"},
	} {
		for _, chunks := range []int{20_000, 200_000} {
			b.Run(fmt.Sprint(name, "/", chunks), func(b *testing.B) {
				for b.Loop() {
					s := Stream{Styles: look.Styles, Width: 100}
					for i := range chunks {
						if s.Write(pieces[i%len(pieces)]); i%10 == 0 {
							s.Preview()
						}
					}
				}
			})
		}
	}
}
