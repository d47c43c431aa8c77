// Package review has a model review code without tools, and keeps what it finds on the lines that prove it.
// The steps: collect Material, make a Plan of chunks, Run it for a Report, and put that on the Board.
package review

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"stoker/agent/change"
	"stoker/agent/ui"
)

// A Severity is one of Severities.
type Severity string

// Severities lists them from the worst.
func Severities() []string { return []string{"critical", "high", "medium", "low", "info"} }

func (s Severity) rank() int { return slices.Index(Severities(), string(s)) }

// AtLeast reports whether s is as bad as other, or worse.
func (s Severity) AtLeast(other Severity) bool { return s.rank() <= other.rank() }

func (s Severity) level() ui.Level {
	switch {
	case s.AtLeast("high"):
		return ui.Error
	case s.AtLeast("medium"):
		return ui.Warning
	}
	return ui.Info
}

// A Finding is a fault at a quote that is known to be in its file.
type Finding struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Severity Severity `json:"severity"`
	Name     string   `json:"path"` // from the root that was reviewed
	Line     int      `json:"line"`
	Quote    string   `json:"quote"`
	Body     string   `json:"body"`
	Lens     Lens     `json:"kind"`

	Path string `json:"-"` // absolute

	text   string // the whole file
	span   change.Span
	anchor string // names the line, wherever that moves
}

// at returns the finding as it stands on a span of its file's text.
func (f Finding) at(text string, span change.Span) Finding {
	f.text, f.span, f.Quote = text, span, text[span.Start:span.End]
	f.Line, _ = change.Position(text, span.Start)
	return f
}

// named gives a finding the ID and the anchor that a later run would give it too.
func (f Finding) named() Finding {
	lines := strings.SplitN(change.Plain(f.text), "\n", f.Line+1)[:f.Line]
	own, twins := strings.TrimSpace(lines[f.Line-1]), 0
	for _, line := range lines {
		if strings.TrimSpace(line) == own {
			twins++
		}
	}
	f.anchor = digest(f.Name, change.Squeeze(own), fmt.Sprint(twins))
	f.ID = digest(f.anchor, strings.Join(titleWords(f.Title), " "))[:8]
	return f
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// Place returns the finding as a line of a list.
func (f Finding) Place() ui.Place {
	line, column := change.Position(f.text, f.span.Start)
	return ui.Place{Path: f.Path, Name: f.Name, Line: line, Column: column, Text: fmt.Sprintf("%s: %s [%s]", f.Severity, f.Title, f.ID)}
}

func titleWords(title string) []string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// repeats reports whether two findings are on the same code, and their titles share most of their words.
func (f Finding) repeats(other Finding) bool {
	if f.Path != other.Path || f.anchor != other.anchor && (f.span.End <= other.span.Start || other.span.End <= f.span.Start || f.text != other.text) {
		return false
	}
	ours, theirs := titleWords(f.Title), titleWords(other.Title)
	all := len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(ours, theirs)))))
	shared := len(ours) + len(theirs) - all
	return f.ID == other.ID || 2*shared > all
}

// Merge orders findings by severity and place, and keeps the worst of those that say the same.
func Merge(findings []Finding) []Finding {
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(a.Severity.rank()-b.Severity.rank(), cmp.Compare(a.Name, b.Name), a.Line-b.Line, cmp.Compare(a.Title, b.Title))
	})
	merged, byFile := []Finding{}, map[string][]Finding{}
	for _, f := range findings {
		if !slices.ContainsFunc(byFile[f.Path], f.repeats) {
			merged, byFile[f.Path] = append(merged, f), append(byFile[f.Path], f)
		}
	}
	return merged
}
