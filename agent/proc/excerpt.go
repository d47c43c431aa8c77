package proc

import (
	"fmt"
	"sync"
	"unicode/utf8"
)

// An Excerpt is a writer that keeps the head and the tail of any amount of output.
type Excerpt struct {
	mu         sync.Mutex
	half       int
	head, tail []byte
	total      int64
}

// NewExcerpt returns an Excerpt that keeps about limit bytes.
func NewExcerpt(limit int) *Excerpt { return &Excerpt{half: limit / 2} }

// Shorten returns the head and the tail of a text that is longer than limit bytes.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return join(text[:limit/2], text[len(text)-limit/2:], int64(len(text)))
}

func (e *Excerpt) Write(data []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.total += int64(len(data))
	room := min(e.half-len(e.head), len(data))
	e.head = append(e.head, data[:room]...)
	e.tail = append(e.tail, data[max(room, len(data)-e.half):]...)
	if len(e.tail) > 2*e.half {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-e.half:]...)
	}
	return len(data), nil
}

func (e *Excerpt) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return join(string(e.head), string(e.tail[max(0, len(e.tail)-e.half):]), e.total)
}

// join marks the gap between head and tail, and cuts no character.
func join(head, tail string, total int64) string {
	if int64(len(head)+len(tail)) == total {
		return head + tail
	}
	head = head[:WholeCharacters(head)]
	for n := 1; n < utf8.UTFMax && tail != "" && !utf8.RuneStart(tail[0]); n++ {
		tail = tail[1:]
	}
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, total-int64(len(head)+len(tail)), tail)
}

// WholeCharacters returns the length of text without an unfinished character at its end.
func WholeCharacters(text string) int {
	for start := len(text) - 1; start >= 0 && start > len(text)-utf8.UTFMax; start-- {
		if utf8.RuneStart(text[start]) {
			if !utf8.FullRuneInString(text[start:]) {
				return start
			}
			break
		}
	}
	return len(text)
}
