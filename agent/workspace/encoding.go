package workspace

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"stoker/agent/change"
)

// sameText reports whether text is what an editor shows for raw. It ignores what editors do to a file as they load it.
func sameText(raw, text string) bool {
	if raw == text {
		return true
	}
	plain := func(s string) string { return strings.TrimSuffix(change.Plain(s), "\n") }
	text = plain(text)
	if utf8.ValidString(raw) {
		return plain(raw) == text
	}
	// An editor keeps the bad bytes, or replaces them, or guesses another encoding.
	return slices.ContainsFunc([]string{raw, string([]rune(raw)), decode(raw)}, func(guess string) bool { return plain(guess) == text })
}

// decode reads text that is not UTF-8: as UTF-16 if it has that byte-order mark, and otherwise as Latin-1.
func decode(raw string) string {
	data, units := []byte(raw), []uint16(nil)
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && order.Uint16(data) == 0xfeff {
			for ; len(data) >= 2; data = data[2:] {
				units = append(units, order.Uint16(data))
			}
		}
	}
	for _, b := range data {
		units = append(units, uint16(b))
	}
	return string(utf16.Decode(units))
}

// decodable reports whether we can tell what an editor would show for raw.
func decodable(raw string) bool { return utf8.ValidString(raw) && !Binary(raw) }

func encodingName(name string) string { return strings.ReplaceAll(strings.ToLower(name), "-", "") }

// isUTF8 also holds for an editor that names no encoding.
func isUTF8(encoding string) bool {
	return encoding == "" || strings.HasPrefix(encodingName(encoding), "utf8")
}

// encodable is false where saving the change is known to lose characters.
func encodable(encoding string, f change.File) bool {
	return !slices.Contains([]string{"latin1", "iso88591"}, encodingName(encoding)) ||
		!slices.ContainsFunc(f.Edits, func(e change.Edit) bool {
			return strings.ContainsFunc(e.New, func(r rune) bool { return r > 0xff })
		})
}
