package ui

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"stoker/agent/llm"
)

// Output returns what an event adds to a call's answer, as plain text. It is
// empty for activity, such as tool calls and notices.
func Output(e Event) string {
	var out strings.Builder
	title := func(text string) {
		if text != "" {
			out.WriteString(text + "\n")
		}
	}
	switch e := e.(type) {
	case Text:
		return e.Text
	case Table:
		title(e.Title)
		cells := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		if e.Columns != nil {
			fmt.Fprintln(cells, strings.Join(e.Columns, "\t"))
		}
		for _, row := range e.Rows {
			fmt.Fprintln(cells, strings.TrimRight(strings.Join(row, "\t"), "\t"))
		}
		_ = cells.Flush() // a strings.Builder cannot fail
	case Places:
		title(e.Title)
		for _, p := range e.Places {
			out.WriteString(p.String() + "\n")
		}
	case Diff:
		title(e.Title)
		for _, f := range e.Files {
			out.WriteString(f.Diff)
		}
	}
	return out.String()
}

// String returns "name:line: text", without the parts that are missing.
func (p Place) String() string {
	s := p.Name
	if p.Line > 0 {
		s += fmt.Sprintf(":%d", p.Line)
	}
	if p.Text != "" {
		s += ": " + p.Text
	}
	return s
}

// OneLine returns the first line of text, cut to at most limit characters.
func OneLine(text string, limit int) string {
	line, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line = strings.TrimSpace(line)
	if rest == "" && utf8.RuneCountInString(line) <= limit {
		return line
	}
	return fmt.Sprintf("%.*s…", limit-1, line)
}

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "x"), strings.HasSuffix(noun, "s"):
		noun += "es"
	case strings.HasSuffix(noun, "ry"):
		noun = noun[:len(noun)-1] + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Tokens returns a short form of a token count: 950, 45.2k, 1.0M. A window such as 128k reads as it was set.
func Tokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 1_000_000 && n%4096 == 0 && n%1000 != 0:
		return fmt.Sprintf("%dk", n/1024)
	case n < 1_000_000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

// Cost returns what a usage has cost. An unknown price is never shown as zero.
func Cost(u llm.Usage) string {
	switch {
	case !u.Unpriced:
		return fmt.Sprintf("$%.4f", u.Cost)
	case u.Cost > 0:
		return fmt.Sprintf("$%.4f and an unknown amount", u.Cost)
	}
	return "unknown"
}

// OnOff returns "on" or "off".
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
