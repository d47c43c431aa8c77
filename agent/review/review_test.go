package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"pgregory.net/rapid"
)

func TestEveryLineIsSentExactlyOnceWithinTheRoom(t *testing.T) {
	lineText := rapid.SampledFrom([]string{"", "}", "func f() {", "\tcall(語)", "\xff", strings.Repeat("long ", 40), strings.Repeat("x", 700)})
	rapid.Check(t, func(t *rapid.T) {
		var m Material
		room, want := rapid.IntRange(400, 3000).Draw(t, "room"), map[string]string{}
		for i := range rapid.IntRange(1, 6).Draw(t, "files") {
			name := fmt.Sprint(rapid.SampledFrom([]string{"auth", "plain"}).Draw(t, "name"), i)
			lines := rapid.SliceOfN(lineText, 1, 120).Draw(t, "lines")
			end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
			m.add(source{name: name, lines: numbered(strings.Join(lines, end) + end)})
			for n, text := range lines {
				want[fmt.Sprint(name, ":", n+1)] = strings.ToValidUTF8(text, "\uFFFD")
			}
		}
		pieces, tooLong := cut(m.sources, room)
		for _, o := range tooLong {
			if len(want[o.Name]) < room-framing-20 {
				t.Fatalf("%s would have fitted", o.Name)
			}
			delete(want, o.Name)
		}
		var names []string
		for _, c := range pack(pieces, room) {
			if sent := c.render(); len(sent) > room {
				t.Fatalf("a chunk of %d bytes", len(sent))
			}
			for line := range strings.Lines(c.render()) {
				if rest, opens := strings.CutPrefix(line, `<file path="`); opens {
					names = append(names, rest[:strings.IndexByte(rest, '"')])
				} else if number, text, ok := strings.Cut(line, "|"); ok {
					place := names[len(names)-1] + ":" + number
					if expected, due := want[place]; !due || text != expected+"\n" {
						t.Fatalf("%s is sent twice, or as %q", place, text)
					}
					delete(want, place)
				}
			}
		}
		if len(want) > 0 || !slices.IsSorted(names) {
			t.Fatalf("not sent: %q; the order: %q", want, names)
		}
	})
}

func TestALargeFileIsCutBetweenDeclarationsAndAnEditMovesFewCuts(t *testing.T) {
	var text strings.Builder
	for i := range 600 {
		fmt.Fprintf(&text, "// f%d is one of many.\nfunc f%[1]d() {\n\ta()\n\n%s}\n\n", i, strings.Repeat("\tb()\n", i%17))
	}
	parts := func(text string) (contents []string) {
		for _, lines := range split(numbered(text), 6000) {
			if !strings.HasPrefix(lines[0].text, "// f") {
				t.Errorf("a part starts with %q", lines[0].text)
			}
			contents = append(contents, piece{lines: lines}.content())
		}
		return contents
	}
	before := parts(text.String())
	for i := 0; i < 600; i += 37 {
		opening := fmt.Sprintf("func f%d() {\n", i)
		after := parts(strings.Replace(text.String(), opening, opening+"\tadded()\n\tmore()\n", 1))
		if changed := slices.DeleteFunc(after, func(part string) bool { return slices.Contains(before, part) }); len(changed) > 3 {
			t.Errorf("an edit in f%d changes %d of %d parts", i, len(changed), len(before))
		}
	}
}

func TestAModelsWordsStayTextInAReport(t *testing.T) {
	bits := rapid.SampledFrom([]string{"`", "```", "```go\n", "\n```", "\n", "\n\n", " ", "\\", "<img src=x>", "![a](b)", "# h", "~~~", "a"})
	rapid.Check(t, func(t *rapid.T) {
		markdown := prose(strings.Join(rapid.SliceOf(bits).Draw(t, "body"), "")) + "\n\n## Next\n"
		var html strings.Builder
		if err := goldmark.Convert([]byte(markdown), &html); err != nil {
			t.Fatal(err)
		}
		if page := html.String(); strings.Contains(page, "<img") || strings.Contains(page, "raw HTML") || strings.Count(page, "<h") != 1 || !strings.HasSuffix(page, "<h2>Next</h2>\n") {
			t.Fatalf("%q gives %s", markdown, page)
		}
	})
}
