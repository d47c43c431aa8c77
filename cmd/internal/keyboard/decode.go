package keyboard

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Key is text that was typed, or has a Name: "enter", "ctrl+c", "alt+left" and so on.
type Key struct {
	Name string
	Text string
}

// Paste is the Name of a Key whose Text was pasted.
const Paste = "paste"

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// Modifiers, as terminals number them.
const (
	shift = 1 << iota
	alt
	ctrl
)

// A decoder turns a terminal's bytes into keys, however they are split between reads.
type decoder struct {
	held     []byte
	searched int // bytes of an open paste that are known not to end it
}

func (d *decoder) pasting() bool { return bytes.HasPrefix(d.held, []byte(pasteStart)) }

func (d *decoder) feed(data []byte) []Key {
	if len(d.held) == 0 && looksPasted(data) {
		whole := len(data)
		for i := max(whole-3, 0); i < len(data); i++ {
			if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
				whole = i
			}
		}
		d.held = append(d.held, data[whole:]...)
		return []Key{pasted(data[:whole])}
	}
	d.held = append(d.held, data...)
	var keys []Key
	for len(d.held) > 0 {
		var key Key
		var size int
		if !d.pasting() {
			key, size = decode(d.held)
		} else if end := bytes.Index(d.held[d.searched:], []byte(pasteEnd)); end >= 0 {
			end += d.searched
			key, size, d.searched = pasted(d.held[len(pasteStart):end]), end+len(pasteEnd), 0
		} else {
			d.searched = len(d.held) - len(pasteEnd)
		}
		if size == 0 {
			break
		}
		if d.held = d.held[size:]; key != (Key{}) {
			keys = append(keys, key)
		}
	}
	return keys
}

// giveUp settles what is held when no more bytes have followed it.
func (d *decoder) giveUp() (keys []Key) {
	if d.pasting() {
		keys = []Key{pasted(d.held[len(pasteStart):])}
	} else if d.held[len(d.held)-1] == 0x1b {
		keys = []Key{{Name: "esc"}}
	}
	*d = decoder{}
	return keys
}

// looksPasted recognises several lines in one read, from a terminal that does not mark its pastes.
func looksPasted(data []byte) bool {
	if bytes.ContainsFunc(data, func(r rune) bool { return r < ' ' && !unicode.IsSpace(r) || r == 0x7f }) {
		return false
	}
	isBreak := func(r rune) bool { return r == '\r' || r == '\n' }
	lines := len(bytes.FieldsFunc(data, isBreak))
	return lines > 2 || lines == 2 && !isBreak(rune(data[len(data)-1]))
}

func pasted(data []byte) Key {
	return Key{Name: Paste, Text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))}
}

// decode returns the first key and its length, which is 0 if it is not all there. One that it does not know is the zero Key.
func decode(data []byte) (Key, int) {
	modifiers, at := 0, 0
	if data[0] == 0x1b {
		switch {
		case len(data) == 1:
			return Key{}, 0
		case data[1] == 0x1b:
			return Key{Name: "esc"}, 1
		case data[1] == '[' || data[1] == 'O':
			for i := 2; i < len(data); i++ {
				if data[i] < ' ' {
					return Key{}, i
				} else if data[i] >= '@' {
					return sequence(string(data[2:i]), data[i]), i + 1
				}
			}
			return Key{}, 0
		}
		modifiers, at = alt, 1
	}
	if !utf8.FullRune(data[at:]) {
		return Key{}, 0
	}
	r, size := utf8.DecodeRune(data[at:])
	return character(r, modifiers), at + size
}

func character(r rune, modifiers int) Key {
	const keypadEnter = 57414
	switch {
	case r == '\r' || r == '\n' || r == keypadEnter:
		return named("enter", modifiers)
	case r == '\t':
		return named("tab", modifiers)
	case r == 0x7f || r == '\b':
		return named("backspace", modifiers&^shift)
	case r == 0x1b:
		return named("esc", modifiers)
	case r < ' ':
		return named(string(unicode.ToLower(r+'@')), modifiers|ctrl)
	case modifiers&(alt|ctrl) != 0:
		return named(string(r), modifiers)
	case r == utf8.RuneError || r > keypadEnter-100 && r < keypadEnter+100: // function keys
		return Key{}
	}
	return Key{Text: string(r)}
}

// sequence reads xterm's codes, with its modifyOtherKeys form, and those of kitty's keyboard protocol.
func sequence(parameters string, final byte) Key {
	fields := append(strings.Split(parameters, ";"), "", "")
	number := func(field string) int {
		first, _, _ := strings.Cut(field, ":")
		n, _ := strconv.ParseUint(first, 10, 21) // a missing one is 0
		return int(n)
	}
	code, modifiers := number(fields[0]), max(number(fields[1])-1, 0)
	switch {
	case final == 'u':
		if layouts := strings.Split(fields[0], ":"); len(layouts) == 3 && code > unicode.MaxASCII {
			code = number(layouts[2]) // the Latin letter on that key
		}
		return character(rune(code), modifiers)
	case final == '~' && code == 27:
		return character(rune(number(fields[2])), modifiers)
	case final == '~':
		return named(map[int]string{1: "home", 7: "home", 4: "end", 8: "end", 3: "delete"}[code], modifiers)
	case final == 'Z':
		return named("tab", shift)
	}
	return named(map[byte]string{'A': "up", 'B': "down", 'C': "right", 'D': "left", 'H': "home", 'F': "end", 'M': "enter"}[final], modifiers)
}

func named(name string, modifiers int) Key {
	for bit, prefix := range []string{"shift+", "alt+", "ctrl+"} {
		if name != "" && modifiers&(1<<bit) != 0 {
			name = prefix + name
		}
	}
	return Key{Name: name}
}
