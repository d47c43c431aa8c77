package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// maxEvent bounds one event, and maxReply all the text of one reply.
const (
	maxEvent = 16 << 20
	maxReply = 32 << 20
)

// events reads the data of server-sent events. It also takes what servers send in their place:
// one JSON document, or a document on each line.
type events struct {
	lines   *bufio.Scanner
	scanned int // bytes of an unfinished line that hold no line end
	data    []byte
	failure bool // the event is named "error"
	started bool
	bare    bool   // the data has no "data:" before it
	other   []byte // the start of what was no event, to quote if nothing else comes
	done    bool   // [DONE] was seen
	unread  []byte
	framed  []byte
}

func newEvents(r io.Reader) *events {
	e := &events{lines: bufio.NewScanner(r)}
	e.lines.Buffer(make([]byte, 16<<10), maxEvent)
	e.lines.Split(e.splitLines)
	return e
}

// splitLines ends a line at LF, or at a CR that is known to have no LF after it.
func (e *events) splitLines(data []byte, atEOF bool) (int, []byte, error) {
	from, end := e.scanned, len(data)
	e.scanned = 0
	if lf := bytes.IndexByte(data[from:], '\n'); lf >= 0 {
		end = from + lf
	}
	if cr := from + bytes.IndexByte(data[from:end], '\r'); cr >= from && cr < end-1 {
		end = cr
	}
	if end < len(data) {
		return end + 1, data[:end], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	e.scanned = max(0, len(data)-1)
	return 0, nil, nil
}

// next returns one event's data on one line, valid until the next call, or io.EOF.
func (e *events) next() ([]byte, error) {
	if e.done {
		return nil, io.EOF
	}
	e.data = e.data[:0]
	for parts := 0; e.lines.Scan(); {
		raw := bytes.TrimPrefix(e.lines.Bytes(), []byte("\ufeff"))
		line := bytes.TrimSpace(raw)
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		if !e.started && len(line) > 0 {
			e.started, e.bare = true, line[0] == '{' || line[0] == '['
		}
		switch {
		case e.bare:
			value = line
		case len(line) == 0 && len(e.data) > 0:
			return e.event()
		case len(line) == 0:
			e.failure = false
			continue
		case string(field) == "data":
		case string(field) == "error": // llama.cpp
			e.failure = true
		case string(field) == "event":
			e.failure = string(value) == "error"
			continue
		default:
			if len(field) > 0 && len(e.other) < 200 {
				e.other = append(append(e.other, line[:min(len(line), 200)]...), ' ')
			}
			continue
		}
		if string(value) == "[DONE]" {
			if e.done = true; len(e.data) == 0 {
				return nil, io.EOF
			}
			return e.event()
		}
		if len(value) == 0 {
			continue
		}
		if len(e.data)+len(value) > maxEvent {
			return nil, errTooLarge("event", maxEvent)
		}
		if parts++; parts > 1 {
			e.data = append(e.data, ' ')
		}
		// Some servers leave out the blank line, so a line that is a whole object is an event.
		if e.data = append(e.data, value...); parts == 1 && wholeObject(value) {
			return e.event()
		}
	}
	switch err := e.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, errTooLarge("event", maxEvent)
	case err != nil:
		return nil, err
	case len(e.data) > 0 && (e.failure || jsontext.Value(e.data).IsValid(jsontext.AllowInvalidUTF8(true))):
		return e.event()
	}
	return nil, io.EOF
}

func (e *events) event() ([]byte, error) {
	if e.failure || e.data[0] == '[' && bytes.Contains(e.data, []byte(`"error"`)) {
		return nil, parseError(0, e.data)
	}
	return e.data, nil
}

// wholeObject reports whether line starts an object and closes every brace outside its strings.
func wholeObject(line []byte) bool {
	if line[0] != '{' || line[len(line)-1] != '}' {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && c == '{':
			depth++
		case !quoted && c == '}':
			depth--
		}
	}
	return depth == 0 && !quoted
}

// Read gives the events in the one framing that go-openai reads without loss. The space after
// the brace keeps it from taking an error, whose details it would drop, out of the stream.
func (e *events) Read(p []byte) (int, error) {
	for len(e.unread) == 0 {
		data, err := e.next()
		if err != nil {
			return 0, err
		}
		if data[0] == '{' {
			e.framed = append(append(append(e.framed[:0], "data:{ "...), data[1:]...), '\n')
			e.unread = e.framed
		}
	}
	n := copy(p, e.unread)
	e.unread = e.unread[n:]
	return n, nil
}

func errTooLarge(what string, limit int) error {
	return &Error{Kind: Refused, Message: fmt.Sprintf("the server sent one %s of more than %d MiB", what, limit>>20)}
}
