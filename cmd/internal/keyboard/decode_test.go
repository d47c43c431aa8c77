package keyboard

import (
	"slices"
	"testing"
)

func TestKeysHoweverTheyAreSplit(t *testing.T) {
	for input, want := range map[string]Key{
		"世": {Text: "世"}, "\r": {Name: "enter"}, "\x03": {Name: "ctrl+c"}, "\x1f": {Name: "ctrl+_"},
		"\x1b\r": {Name: "alt+enter"}, "\x1b[13;2u": {Name: "shift+enter"}, "\x1b[27;2;13~": {Name: "shift+enter"},
		"\x1b[99;5u": {Name: "ctrl+c"}, "\x1b[1089::99;69u": {Name: "ctrl+c"}, "\x1b[27u": {Name: "esc"},
		"\x1bOA": {Name: "up"}, "\x1b[1;5D": {Name: "ctrl+left"}, "\x1b[3~": {Name: "delete"}, "\x1b[?1;2cx": {Text: "x"},
		"\x1b[200~a\r\n/clear\rb\x1b[201~": {Name: Paste, Text: "a\n/clear\nb"},
	} {
		for size := 1; size <= len(input); size++ {
			var d decoder
			var got []Key
			for piece := range slices.Chunk([]byte(input), size) {
				got = append(got, d.feed(piece)...)
			}
			if !slices.Equal(got, []Key{want}) {
				t.Errorf("%q in reads of %d bytes gave %q", input, size, got)
			}
		}
	}
}

func TestUnmarkedPaste(t *testing.T) {
	var d decoder
	if got := d.feed([]byte("a\r/clear\rb\r")); !slices.Equal(got, []Key{{Name: Paste, Text: "a\n/clear\nb\n"}}) {
		t.Errorf("three lines in one read gave %q", got)
	}
	if got := d.feed([]byte("a\r")); !slices.Equal(got, []Key{{Text: "a"}, {Name: "enter"}}) {
		t.Errorf("one line gave %q", got)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add([]byte("a\x1b[200~b"), []byte("\x1b[201~\x1b[1;"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var d decoder
		d.feed(first)
		if d.feed(second); len(d.held) > 0 {
			d.giveUp()
		}
		if got := d.feed([]byte("\x03")); !slices.Equal(got, []Key{{Name: "ctrl+c"}}) {
			t.Fatalf("afterwards Ctrl+C gave %q", got)
		}
	})
}
