package change_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"stoker/agent/change"
)

func TestASpanIsFollowedPastOtherEditsAndGoesWithItsCode(t *testing.T) {
	const code = "risky(a, b)"
	others := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"}\n", "\n", "safe(a, b)\n", "\trisky(a)\n", "語 \xff\r\n"})), func(lines []string) string {
		return strings.Join(lines, "")
	})
	rapid.Check(t, func(t *rapid.T) {
		above, newAbove, newBelow := others.Draw(t, "above"), others.Draw(t, "new above"), others.Draw(t, "new below")
		before, span := above+code+"\n"+others.Draw(t, "below"), change.Span{Start: len(above), End: len(above) + len(code)}
		spaced := rapid.SampledFrom([]string{code, "risky(a,\n\tb)"}).Draw(t, "spaced")
		now, there := change.Track(before, newAbove+spaced+"\n"+newBelow).Exactly(span)
		if want := (change.Span{Start: len(newAbove), End: len(newAbove) + len(spaced)}); !there || now != want {
			t.Fatalf("it is at %v (%v), want %v", now, there, want)
		}
		if now, there := change.Track(before, newAbove+"risky(a, c)\n"+newBelow).Exactly(span); there {
			t.Fatalf("the code has changed, but it stands at %v", now)
		}
	})
}

func TestOfTwoCopiesTheChangedOneGoes(t *testing.T) {
	const before, after = "a\nbad()\nb\nbad()\n", "new\na\ngood()\nb\nbad()\n"
	var left []change.Span
	for _, span := range change.Occurrences(before, "bad()") {
		if now, there := change.Track(before, after).Exactly(span); there {
			left = append(left, now)
		}
	}
	if want := change.Occurrences(after, "bad()"); len(want) != 1 || !slices.Equal(left, want) {
		t.Errorf("left %v, want %v", left, want)
	}
}
