package ansi

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestWrap(t *testing.T) {
	for text, want := range map[string][]string{
		"":                             {""},
		"one two three":                {"one two", "three"},
		"12345678 next":                {"12345678", "next"},
		"abcdefghijk":                  {"abcdefgh", "ijk"},
		"日本語の文章。です":                    {"日本語の", "文章。で", "す"},
		"日本語の。":                        {"日本語", "の。"},
		"\x1b[1mbold words\x1b[0m end": {"\x1b[1mbold\x1b[0m", "\x1b[1mwords\x1b[0m", "end"},
	} {
		if got := Wrap(text, 8); !slices.Equal(got, want) {
			t.Errorf("Wrap(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCutAndColumns(t *testing.T) {
	if got := Cut("日本語です", 6); got != "日本…" {
		t.Errorf("Cut gave %q", got)
	}
	got := Columns([][]string{{"名前", "what it does"}, {"a", "b"}}, 14)
	if want := []string{"名前  what it", "      does", "a     b"}; !slices.Equal(got, want) {
		t.Errorf("Columns gave %q", got)
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"a\x1b]0;title\ab", "\x1b[31mred\x1b[2J\r\n", "\xc2\x9b2J\x9b", "é 世界 👩‍👩‍👧 \u202e long words here", "\xc2\x1b[m\x9b"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, extra uint8) {
		for _, safe := range []string{Clean(text), Reveal(text), strings.ReplaceAll(CleanKeepingCRLF(text), "\r\n", "\n")} {
			if strings.ContainsFunc(safe, control) || !utf8.ValidString(safe) {
				t.Fatalf("%q is not safe", safe)
			}
		}
		line, width := Line(text), int(extra)+8
		rows := Wrap(line, width)
		if got, want := strings.ReplaceAll(strings.Join(rows, ""), " ", ""), strings.ReplaceAll(line, " ", ""); got != want {
			t.Fatalf("wrapping made %q of %q", got, want)
		}
		for _, row := range append(rows, Cut(line, width)) {
			if Width(row) > width {
				t.Fatalf("%q is wider than %d", row, width)
			}
		}
	})
}
