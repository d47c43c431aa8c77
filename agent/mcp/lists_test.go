package mcp

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestToolNamesAreValidAndDistinct(t *testing.T) {
	random, valid := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`^mcp__[\w-]{1,59}$`)
	pieces := []string{"a", "b", "_", "__", ".", "-", " ", "é", strings.Repeat("long", 8)}
	word := func() (text string) {
		for range 1 + random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	owners := map[string][2]string{}
	for range 20_000 {
		pair := [2]string{word(), word()}
		name := toolName(pair[0], pair[1])
		if owner, taken := owners[name]; !valid.MatchString(name) || taken && owner != pair {
			t.Fatalf("%q gives %q, which is invalid or belongs to %q", pair, name, owner)
		}
		owners[name] = pair
	}
}

func TestSchemasAreMadeFitForProviders(t *testing.T) {
	for given, want := range map[string]string{
		`null`:                                  `{"properties":{},"type":"object"}`,
		`{"$schema":"x","required":null}`:       `{"properties":{},"type":"object"}`,
		`{"properties":{"a":{"type":"array"}}}`: `{"properties":{"a":{"items":{},"type":"array"}},"type":"object"}`,
		`{"oneOf":[{"properties":{"type":true}},{"properties":{"b":{"default":null}}}]}`: `{"properties":{"b":{"default":null},"type":true},"type":"object"}`,
		`{"properties":[]}`:           "",
		`{"properties":{"a":"text"}}`: "",
		`{"required":"a"}`:            "",
		`{"type":["object"]}`:         "",
	} {
		var schema any
		if err := json.Unmarshal([]byte(given), &schema); err != nil {
			t.Fatal(err)
		}
		if got, err := inputSchema(schema); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %s, %v", given, got, err)
		}
	}
}
