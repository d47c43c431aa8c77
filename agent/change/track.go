package change

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A Span is the bytes [Start, End) of a text.
type Span struct{ Start, End int }

// A Tracker finds the pieces of an earlier text in a later one.
type Tracker struct {
	edits File
	after string
}

// Track compares two versions of a text.
func Track(before, after string) Tracker {
	return Tracker{byWords(Replace("", before, after)), after}
}

// Loosely returns where a span stands now. It is gone when half of it is, unless it was moved as a whole.
func (t Tracker) Loosely(s Span) (_ Span, there bool) {
	now, lost, shift := s, 0, 0
	for _, e := range t.edits.Edits {
		growth := len(e.New) - (e.End - e.Start)
		switch {
		case e.End <= s.Start:
			now = Span{now.Start + growth, now.End + growth}
		case e.Start >= s.End:
		default:
			lost += min(e.End, s.End) - max(e.Start, s.Start)
			now = Span{min(now.Start, e.Start+shift), max(s.End, e.End) + shift + growth}
		}
		shift += growth
	}
	if lost == 0 || 2*lost < s.End-s.Start {
		return now, true
	}
	old := t.edits.Before[s.Start:s.End]
	if code := WithLineEnd(old, LineEnd(t.after)); strings.Count(t.after, code) == 1 && strings.Count(t.edits.Before, old) == 1 {
		start := strings.Index(t.after, code)
		return Span{start, start + len(code)}, true
	}
	return Span{}, false
}

// Exactly is Loosely for a span that is gone once anything but the space in it has changed.
func (t Tracker) Exactly(s Span) (_ Span, there bool) {
	code := t.edits.Before[s.Start:s.End]
	if now, there := t.Loosely(s); there && Squeeze(t.after[now.Start:now.End]) == Squeeze(code) {
		return now, true
	}
	// A comparison can lose a piece among similar lines, but while no copy has gone, it is one of them.
	were, are := Occurrences(t.edits.Before, code), Occurrences(t.after, code)
	if i := slices.Index(were, s); i >= 0 && len(are) >= len(were) {
		return are[i], true
	}
	return Span{}, false
}

// Squeeze returns text without its white space.
func Squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}

// Occurrences returns where a quote stands in a text, whatever the white space in either.
func Occurrences(text, quote string) []Span {
	var source []int // for each byte of the squeezed text, where its character starts in text
	for at, r := range text {
		for i := 0; i < utf8.RuneLen(r) && !unicode.IsSpace(r); i++ {
			source = append(source, at)
		}
	}
	var spans []Span
	squeezed, wanted := Squeeze(text), Squeeze(quote)
	for at := 0; wanted != ""; {
		i := strings.Index(squeezed[at:], wanted)
		if i < 0 {
			break
		}
		start, last := source[at+i], source[at+i+len(wanted)-1]
		_, size := utf8.DecodeRuneInString(text[last:])
		spans, at = append(spans, Span{start, last + size}), at+i+len(wanted)
	}
	return spans
}

// byWords splits each edit at the words that it keeps, so that a span among changed lines can be told from them.
func byWords(f File) File {
	fine := File{Before: f.Before}
	for _, e := range f.Edits {
		old, oldAt := words(f.Before[e.Start:e.End])
		fresh, freshAt := words(e.New)
		for _, d := range lcs.DiffLines(old, fresh) {
			fine.Edits = append(fine.Edits, Edit{Start: e.Start + oldAt[d.Start], End: e.Start + oldAt[d.End], New: e.New[freshAt[d.ReplStart]:freshAt[d.ReplEnd]]})
		}
	}
	return fine
}

// words cuts text into words and single other characters. The offsets have one more entry, for the end.
func words(text string) (list []string, offsets []int) {
	at := 0
	for at < len(text) {
		size := len(text[at:]) - len(strings.TrimLeftFunc(text[at:], func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }))
		if size == 0 {
			_, size = utf8.DecodeRuneInString(text[at:])
		}
		list, offsets, at = append(list, text[at:at+size]), append(offsets, at), at+size
	}
	return list, append(offsets, at)
}
