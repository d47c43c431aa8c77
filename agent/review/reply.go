package review

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"stoker/agent/change"
	"stoker/agent/ui"
)

// A claim is a finding as the model gave it, not yet checked against the file.
type claim struct {
	Title    string     `json:"title"`
	Severity Severity   `json:"severity"`
	Path     string     `json:"path"`
	Line     lineNumber `json:"line"`
	Quote    string     `json:"quote"`
	Body     string     `json:"body"`
}

// A lineNumber is only a hint, so it may also come as "12" or "12-14", or be missing.
type lineNumber int

func (n *lineNumber) UnmarshalJSON(data []byte) error {
	_, _ = fmt.Sscanf(strings.Trim(string(data), `"`), "%d", n)
	return nil
}

// parseReply finds the object with the findings in a reply, which may have a fence or words round it.
func parseReply(reply string) ([]claim, error) {
	problem := errors.New(`it holds no JSON object with a "findings" list`)
	for at := range len(reply) {
		var object struct{ Findings json.RawMessage }
		if reply[at] != '{' || json.NewDecoder(strings.NewReader(reply[at:])).Decode(&object) != nil || object.Findings == nil {
			continue
		}
		var claims []claim
		if err := json.Unmarshal(object.Findings, &claims); err != nil {
			problem = errors.New(`its "findings" is not a list of objects with text fields`)
			continue
		}
		for i := range claims {
			if claims[i].tidy(); claims[i].Title == "" {
				return nil, errors.New("a finding has no title")
			}
		}
		return claims, nil
	}
	return nil, problem
}

func (c *claim) tidy() {
	printable := func(text string) string {
		return strings.TrimSpace(strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\n' && r != '\t' {
				return -1
			}
			return r
		}, text))
	}
	c.Body = printable(c.Body)
	c.Title = ui.OneLine(strings.Join(strings.Fields(cmp.Or(printable(c.Title), c.Body)), " "), 160)
	if c.Severity = Severity(strings.ToLower(strings.TrimSpace(string(c.Severity)))); c.Severity.rank() < 0 {
		c.Severity = "medium"
	}
}

// about returns the source that a claim names, however it spells the path, or nil.
func (c claim) about(sources []*source) *source {
	name := strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(c.Path), `\`, "/"), "./")
	var like []*source
	for _, s := range sources {
		if s.name == name || s.path == c.Path {
			return s
		}
		if (strings.HasSuffix(s.name, "/"+name) || name == "a/"+s.name || name == "b/"+s.name) && !slices.Contains(like, s) {
			like = append(like, s)
		}
	}
	if len(like) != 1 {
		return nil
	}
	return like[0]
}

// place puts a claim on the copy of its quote that is nearest to its line.
func (c claim) place(s *source) (Finding, bool) {
	spans := change.Occurrences(s.text, c.Quote)
	if spans == nil { // models do copy the numbers and the marks
		bare := regexp.MustCompile(`(?m)^\s*(\d+\|)?`).ReplaceAllString(c.Quote, "")
		if s.diff {
			bare = regexp.MustCompile(`(?m)^(-.*|\+)`).ReplaceAllString(bare, "")
		}
		spans = change.Occurrences(s.text, bare)
	}
	if spans == nil {
		return Finding{}, false
	}
	distance := func(span change.Span) int {
		first, _ := change.Position(s.text, span.Start)
		last := first + strings.Count(s.text[span.Start:span.End], "\n")
		return max(first-int(c.Line), int(c.Line)-last, 0)
	}
	nearest := slices.MinFunc(spans, func(a, b change.Span) int { return distance(a) - distance(b) })
	return Finding{Title: c.Title, Severity: c.Severity, Name: s.name, Path: s.path, Body: c.Body}.at(s.text, nearest).named(), true
}
