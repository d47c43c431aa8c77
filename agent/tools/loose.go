package tools

import (
	"fmt"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/ui"
)

// locateLoosely matches whole lines that differ only in white space, and writes the replacement in the file's style.
func locateLoosely(text, old, replacement string) (change.Edit, error) {
	lines := strings.Split(text, "\n")
	old, wholeLines := strings.CutSuffix(old, "\n")
	wanted := strings.Split(old, "\n")
	have, want := squeezed(lines), squeezed(wanted)
	at := -1
	for i := 0; i+len(want) <= len(have) && strings.TrimSpace(old) != ""; i++ {
		if slices.Equal(have[i:i+len(want)], want) && sameShape(wanted, lines[i:]) {
			if at >= 0 {
				return change.Edit{}, ambiguous(at+1, i+1)
			}
			at = i
		}
	}
	if at < 0 {
		return change.Edit{}, notFound(lines, have, want)
	}
	found := lines[at : at+len(want)]
	start := change.Offset(text, at+1, 1)
	edit := change.Edit{Start: start, End: start + len(strings.Join(found, "\n")), New: restyle(replacement, wanted, found)}
	if wholeLines && edit.End < len(text) {
		edit.End++
	} else if wholeLines {
		edit.New = strings.TrimSuffix(edit.New, "\n")
	}
	return edit, nil
}

func squeezed(lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = strings.Join(strings.Fields(line), " ")
	}
	return out
}

func indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// sameShape reports whether both texts step in and out at the same lines, since indentation may carry meaning.
func sameShape(wanted, found []string) bool {
	last := -1
	for i, line := range wanted {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if last >= 0 && strings.Compare(indent(line), indent(wanted[last])) != strings.Compare(indent(found[i]), indent(found[last])) {
			return false
		}
		last = i
	}
	return true
}

// restyle indents the replacement as the file does, given how the model spelled the lines that were found.
func restyle(replacement string, wanted, found []string) string {
	known := map[string]int{}
	var theirs, ours []string // the model's indents, and the file's for each
	for i, line := range wanted {
		if strings.TrimSpace(line) != "" {
			known[line] = i
			theirs, ours = append(theirs, indent(line)), append(ours, indent(found[i]))
		}
	}
	theirStep, ourStep := steps(theirs, ours)
	lines := strings.Split(replacement, "\n")
	for n, line := range lines {
		if i, ok := known[line]; ok {
			lines[n] = found[i]
		} else if strings.TrimSpace(line) != "" {
			lines[n] = translate(indent(line), theirs, ours, theirStep, ourStep) + line[len(indent(line)):]
		}
	}
	return strings.Join(lines, "\n")
}

// steps returns one level of indentation in the model's style and in the file's.
func steps(theirs, ours []string) (theirStep, ourStep string) {
	theirStep, ourStep = theirs[0], ours[0]
	for i := 1; i < len(theirs); i++ {
		if a, b := len(theirs[i-1]), len(theirs[i]); a != b {
			low, high := i-1, i
			if a > b {
				low, high = high, low
			}
			theirStep, ourStep = strings.TrimPrefix(theirs[high], theirs[low]), strings.TrimPrefix(ours[high], ours[low])
			break
		}
	}
	if levels := max(strings.Count(theirStep, "\t"), strings.Count(ourStep, "\t")); levels > 1 {
		theirStep, ourStep = theirStep[:len(theirStep)/levels], ourStep[:len(ourStep)/levels]
	}
	if theirStep == "" && strings.HasPrefix(ourStep, "\t") {
		theirStep = "    "
	}
	return theirStep, ourStep
}

func translate(given string, theirs, ours []string, theirStep, ourStep string) string {
	if i := slices.Index(theirs, given); i >= 0 {
		return ours[i]
	}
	if theirStep == "" || ourStep == "" {
		return ours[0] + strings.TrimPrefix(given, theirs[0])
	}
	extra := len(given) - len(theirs[0])
	if extra < 0 {
		return ours[0][:max(0, len(ours[0])+extra/len(theirStep)*len(ourStep))]
	}
	return ours[0] + strings.Repeat(ourStep, extra/len(theirStep)) + strings.Repeat(" ", extra%len(theirStep))
}

// notFound shows the real lines where most of the wanted ones agree or, if none does, that share most words.
func notFound(lines, have, want []string) error {
	place, words := map[string]int{}, map[string]bool{}
	for i, line := range slices.Backward(want) {
		place[line] = i
		for word := range strings.FieldsSeq(line) {
			words[word] = true
		}
	}
	const lineWeight, most = 100, 30
	votes, best := make([]int, len(have)), 0
	for i, line := range have {
		start, weight := i, 0
		if offset, ok := place[line]; ok {
			start, weight = max(i-offset, 0), lineWeight*len(line)
		} else {
			for word := range strings.FieldsSeq(line) {
				if words[word] {
					weight += len(word)
				}
			}
		}
		if votes[start] += weight; votes[start] > votes[best] {
			best = start
		}
	}
	from, to := max(best-1, 0), min(best+min(len(want), most)+3, len(lines))
	shown := slices.Clone(lines[from:to])
	for i, line := range shown {
		shown[i] = indent(line) + ui.OneLine(line, 400)
	}
	return fmt.Errorf("old is not in the file. Copy it exactly from the file; the nearest real lines are %d-%d:\n%s", from+1, to, strings.Join(shown, "\n"))
}
