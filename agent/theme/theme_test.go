package theme

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse([]byte("\xef\xbb\xbfbase = 'vim'\r\n[styles]\r\nheading = 'bold #ff8800 on bright-blue'\r\ncode = '208'\r\nmuted = ''\r\n"))
	if err != nil || got.Prompt != ": " || got.Heading != "1;38;2;255;136;0;104" || got.Code != "38;5;208" || got.Muted != "" || got.Added != "32" {
		t.Errorf("got %+v, %v", got, err)
	}
	for text, want := range map[string]string{
		"[styles]\ncode = 'blurple'": `"blurple" is no style`,
		"[styles]\ncode = '256'":     `"256" is no style`,
		"[styles]\nkode = 'red'":     "styles.kode",
		"base = 'nano'":              "normal, black",
		`prompt = "\u001b[2J"`:       "control characters",
		"version = 2":                "newer stoker",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func FuzzStyle(f *testing.F) {
	f.Add("bold red on #102030 17")
	f.Fuzz(func(t *testing.T, text string) {
		var s Style
		if s.UnmarshalText([]byte(text)) == nil && strings.Trim(string(s), "0123456789;") != "" {
			t.Fatalf("%q gave %q", text, s)
		}
	})
}
