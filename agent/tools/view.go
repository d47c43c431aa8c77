package tools

import (
	"strings"
	"unicode/utf8"

	"stoker/agent/change"
)

// view returns a file's raw text as the model is shown it: valid UTF-8, LF line ends, no byte-order mark.
func view(raw string) string { return strings.ToValidUTF8(change.Plain(raw), "\uFFFD") }

// ontoRaw turns ordered edits of a file's view into a change of its raw text. Every byte outside them stays.
func ontoRaw(path, raw string, edits []change.Edit) change.File {
	file, end := change.File{Path: path, Before: raw}, change.LineEnd(raw)
	inRaw, inView := len(raw)-len(strings.TrimPrefix(raw, change.BOM)), 0
	advance := func(to int) int {
		for inView < to {
			rawSize, viewSize := unit(raw[inRaw:])
			inRaw, inView = inRaw+rawSize, inView+viewSize
		}
		return inRaw
	}
	for _, e := range edits {
		file.Edits = append(file.Edits, change.Edit{Start: advance(e.Start), End: advance(e.End), New: change.WithLineEnd(e.New, end)})
	}
	return file
}

// unit returns the size of the first character of raw, there and in the view. A run of invalid bytes is one character.
func unit(raw string) (rawSize, viewSize int) {
	if strings.HasPrefix(raw, "\r\n") {
		return 2, 1
	}
	for {
		r, size := utf8.DecodeRuneInString(raw[rawSize:])
		switch {
		case r == utf8.RuneError && size == 1:
			rawSize++
		case rawSize > 0:
			return rawSize, utf8.RuneLen(utf8.RuneError)
		default:
			return size, size
		}
	}
}
