package search

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// agreeWithRegexp compares a scan with matching each line on its own.
func agreeWithRegexp(t rapid.TB, pattern, text string, ignoreCase bool) {
	e, err := compile(pattern, ignoreCase)
	if err != nil || strings.Contains(text, "\x00") {
		return
	}
	re := regexp.MustCompile(map[bool]string{true: "(?i)"}[ignoreCase] + pattern)
	var got, want []string
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		number++
		if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); re.MatchString(line) {
			want = append(want, fmt.Sprint(number, ":", line))
		}
	}
	s := e.scanner()
	s.block = s.block[:100] // so that lines cross blocks, and outgrow them
	count := s.scan(strings.NewReader(text), func(number int, line []byte) bool {
		got = append(got, fmt.Sprint(number, ":", string(line)))
		return true
	})
	if !slices.Equal(got, want) || count != len(want) {
		t.Fatalf("%q in %q: found %d %q, want %q", re, text, count, got, want)
	}
}

func joined(piece *rapid.Generator[string], least, most int, separator string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(piece, least, most), func(parts []string) string { return strings.Join(parts, separator) })
}

func TestSameMatchesAsRegexp(t *testing.T) {
	letters := []string{"q", "Q", "qz", "zq", "k", "K", "\u212a", "s", "ſ", "é", "É", "я", "Я", "語", "7", " ", "_", "\ufffd"}
	atom := rapid.OneOf(rapid.SampledFrom(letters), rapid.SampledFrom([]string{
		".", `\w`, `\W`, `\d`, `\s`, "[qz]", "[^q]", `\pL`, "^", "$", `\b`, `\B`, `\A`, `\z`, `\r`, `\n`, "(?i:qk)", "(?-i:Q)", "(?s:.)", "(?m:$)", "",
	}))
	var pattern func(depth int) *rapid.Generator[string]
	pattern = func(depth int) *rapid.Generator[string] {
		if depth == 0 {
			return atom
		}
		group := rapid.Custom(func(t *rapid.T) string {
			return rapid.SampledFrom([]string{"(", "(?:"}).Draw(t, "open") + joined(pattern(depth-1), 1, 3, "|").Draw(t, "choices") + ")" +
				rapid.SampledFrom([]string{"", "+", "*", "?", "{2}", "{1,2}", "+?"}).Draw(t, "repeat")
		})
		return joined(rapid.OneOf(atom, group), 1, 3, "")
	}
	patterns := pattern(2)
	texts := joined(rapid.SampledFrom(append(letters, "\n", "\n", "\r\n", "\r", "\xff", "\ufeff", strings.Repeat("-", 40))), 0, 150, "")
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		if rapid.Bool().Draw(t, "without exotic forms") {
			text = strings.NewReplacer("\u212a", "", "ſ", "").Replace(text)
		}
		for range 30 {
			agreeWithRegexp(t, patterns.Draw(t, "pattern"), text, rapid.Bool().Draw(t, "ignore case"))
		}
	})
}

func FuzzScan(f *testing.F) {
	f.Add(`(ab)+c|\bk\d$`, "ababc\r\n\u212a1\nx", true)
	f.Fuzz(func(t *testing.T, pattern, text string, ignoreCase bool) {
		agreeWithRegexp(t, pattern, text, ignoreCase)
	})
}

func TestMoreStatesThanAreKept(t *testing.T) {
	var text strings.Builder
	for i := range 1 << 15 {
		fmt.Fprintf(&text, "%b\n", i)
	}
	agreeWithRegexp(t, `1.{13}$`, text.String(), false)
}

func TestGrep(t *testing.T) {
	root := t.TempDir()
	files := map[string]string{
		"a.txt": "needle on disk", "binary": "needle\x00", "ignored": "needle", ".gitignore": "ignored",
		"b.min": strings.Repeat("語", 1e5) + "NEEDLE;",
	}
	for i := range 200 {
		files[fmt.Sprintf("many/%d/f", i)] = "needle\nneedle\n"
	}
	write(t, root, files)
	if err := os.Symlink("ignored", filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	tree := Tree{Root: root, Unsaved: map[string]string{filepath.Join(root, "a.txt"): "\n  unsaved needle"}}
	for want, q := range map[string]Query{
		"402 [a.txt:2: unsaved needle b.min:1: …" + strings.Repeat("語", 34) + "NEEDLE; many/0/f:1: needle]": {IgnoreCase: true, Limit: 3},
		"1 [link:1: needle]":     {Path: "link"},
		"2 [many/7/f:1: needle]": {Path: "many", Glob: "7/*", Limit: 1},
		"0 []":                   {Skip: func(string) bool { return true }},
	} {
		q.Pattern = "needle"
		matches, total, err := tree.Grep(t.Context(), q)
		if got := fmt.Sprint(total, matches); got != want || err != nil {
			t.Errorf("%+v: found %s, %v; want %s", q, got, err, want)
		}
	}
}

func TestRank(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{"src/main.rs": "", "scripts/main_helper.sh": "", "src/domain.rs": "", "main/x": "", "src/deep/Mapping.go": ""})
	names := new(Cache).Names(t.Context(), Tree{Root: root})
	for query, want := range map[string]string{
		"main": "[main/ src/main.rs scripts/main_helper.sh] 6",
		"src/": "[src/deep/ src/main.rs src/domain.rs] 4",
		"":     "[src/ main/ scripts/] 9",
		"MPG":  "[src/deep/Mapping.go] 1",
		"zz":   "[] 0",
	} {
		if best, total := names.Rank(query, 3, true); fmt.Sprint(best, total) != want {
			t.Errorf("%q: ranked %v %d, want %s", query, best, total, want)
		}
	}
}
