package change

import "strings"

// BOM is the UTF-8 byte-order mark.
const BOM = "\xef\xbb\xbf"

// Lines counts the lines of text; a last line without an end counts too.
func Lines(text string) int {
	n := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		n++
	}
	return n
}

// LineEnd returns the line end that most lines of text use.
func LineEnd(text string) string {
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

// WithLineEnd returns text with every line ending in end.
func WithLineEnd(text, end string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", end)
}

// Plain returns text as a model or a parser wants it: no byte-order mark, and LF line ends.
func Plain(text string) string {
	return WithLineEnd(strings.TrimPrefix(text, BOM), "\n")
}

// Position returns the 1-based line and byte column of an offset.
func Position(text string, offset int) (line, column int) {
	head := text[:offset]
	return 1 + strings.Count(head, "\n"), offset - strings.LastIndexByte(head, '\n')
}

// Offset is the inverse of Position. A place past the end of its line or of the text is clamped.
func Offset(text string, line, column int) int {
	start := 0
	for ; line > 1; line-- {
		next := strings.IndexByte(text[start:], '\n')
		if next < 0 {
			return len(text)
		}
		start += next + 1
	}
	rest, _, _ := strings.Cut(text[start:], "\n")
	return start + min(max(column-1, 0), len(rest))
}

// Like returns text with the byte-order mark and the line ends of model.
func Like(model, text string) string {
	text = WithLineEnd(strings.TrimPrefix(text, BOM), LineEnd(model))
	if strings.HasPrefix(model, BOM) {
		return BOM + text
	}
	return text
}

// Like returns the change in the style of a text. An editor hides the byte-order mark and evens
// out line ends, so a file that has been opened or closed since may differ in nothing else.
func (f File) Like(text string) File {
	sample := f.Before
	if f.Create {
		sample = f.After()
	}
	if strings.HasPrefix(sample, BOM) == strings.HasPrefix(text, BOM) && (LineEnd(sample) == LineEnd(text) || !strings.Contains(sample, "\n")) {
		return f
	}
	if f.Create {
		return Creation(f.Path, Like(text, sample))
	}
	if f.Delete {
		before := Like(text, sample)
		return File{Path: f.Path, Before: before, Edits: []Edit{{End: len(before)}}, Delete: true}
	}
	return Replace(f.Path, Like(text, f.Before), Like(text, f.After()))
}
