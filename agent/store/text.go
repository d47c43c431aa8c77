package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file that people write by hand as UTF-8, without its byte-order mark.
// Windows programs save UTF-16 with such a mark; anything else stays as it is.
func Decode[Raw string | []byte](raw Raw) Raw {
	if len(raw) == 0 || raw[0] < 0xef { // no mark, so no need to copy what may be a long session
		return raw
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), []byte(raw)) // it replaces what it cannot decode
	return Raw(text)
}

// CheckText returns an error that names the first line that is not UTF-8 text.
func CheckText(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", number)
		}
	}
	return nil
}

// Unmarshal is json.Unmarshal for a file that people edit. An error names its line,
// and bytes of another encoding are refused, where encoding/json would replace them.
func Unmarshal(data []byte, value any) error {
	if data = Decode(data); !utf8.Valid(data) {
		return CheckText(string(data))
	}
	err := json.Unmarshal(data, value)
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
	} else {
		return err
	}
	before := string(data[:min(max(int(offset)-1, 0), len(data))])
	return fmt.Errorf("line %d: %w", 1+strings.Count(before, "\n"), err)
}
