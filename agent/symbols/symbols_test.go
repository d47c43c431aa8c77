package symbols

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestTheToolsFitTheirShareOfThePrompt(t *testing.T) {
	size := 0
	for _, tool := range New(nil).Tools(t.Context(), nil, nil) {
		wire, err := json.Marshal(map[string]any{"type": "function", "function": map[string]any{
			"name": tool.Name, "description": tool.Description, "parameters": tool.Schema,
		}})
		if err != nil {
			t.Fatal(err)
		}
		size += len(wire)
	}
	if t.Log(size); size > 1300 {
		t.Errorf("the tools take %d bytes", size)
	}
}

func TestWholeWords(t *testing.T) {
	for text, want := range map[string][]int{
		"old":                    {0},
		"\uFEFFold(old)\r\n":     {3, 7},
		"oldold old_ éold old2":  nil,
		"old\u0301 😀old \xe9old": {10, 15},
	} {
		if got := wordOffsets(text, "old"); !slices.Equal(got, want) {
			t.Errorf("in %q: %v, want %v", text, got, want)
		}
	}
}
