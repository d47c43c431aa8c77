package review

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"stoker/agent/change"
	"stoker/agent/ui"
)

// A Report is the outcome of a review. Its JSON is the json format.
type Report struct {
	Version   int        `json:"version"`
	Lens      Lens       `json:"kind"`
	Subject   string     `json:"subject"`
	Focus     string     `json:"focus,omitempty"`
	Model     string     `json:"model"`
	Files     int        `json:"files"`
	Lines     int        `json:"lines"`
	Chunks    int        `json:"chunks"` // sent in this run
	Findings  []Finding  `json:"findings"`
	SetAside  int        `json:"set_aside"` // findings whose quote is not in the file
	Dismissed int        `json:"dismissed"`
	Failed    []Failure  `json:"failed"`
	LeftOut   []Omission `json:"left_out"`

	covered map[string]bool // the files that were reviewed in full, by path
}

// A Failure is a chunk that was not reviewed.
type Failure struct {
	Chunk int      `json:"chunk"`
	Files []string `json:"files"`
	Error string   `json:"error"`
}

// reportMark opens a Markdown report, so that no later review takes it for code.
const reportMark = "<!-- stoker report"

// Summary counts the findings, and those that are not shown.
func (r *Report) Summary() string {
	var counts []string
	for _, severity := range Severities() {
		others := func(f Finding) bool { return f.Severity != Severity(severity) }
		if n := len(slices.DeleteFunc(slices.Clone(r.Findings), others)); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", severity))
		}
	}
	text := "No findings."
	if len(r.Failed) > 0 {
		text = "No verdict."
	}
	if counts != nil {
		text = fmt.Sprintf("%s: %s.", ui.Count(len(r.Findings), "finding"), strings.Join(counts, ", "))
	}
	if r.SetAside > 0 {
		text += fmt.Sprintf(" %d set aside, as the quote is not in the file.", r.SetAside)
	}
	if r.Dismissed > 0 {
		text += fmt.Sprintf(" %d dismissed earlier.", r.Dismissed)
	}
	if len(r.Failed) > 0 {
		text += fmt.Sprintf(" Incomplete: %s failed.", ui.Count(len(r.Failed), "chunk"))
	}
	return text
}

// JSON returns the report as one object.
func (r *Report) JSON() string { return indented(r) }

func indented(value any) string {
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	_ = out.Encode(value) // it is made of strings and numbers
	return text.String()
}

// Markdown returns the report as a document.
func (r *Report) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, version %d -->\n# %s of %s\n\n", reportMark, r.Version, r.Lens.Title(), prose(r.Subject))
	fmt.Fprintf(&text, "%s and %s, read by %s.", ui.Count(r.Files, "file"), ui.Count(r.Lines, "line"), code(r.Model))
	if r.Focus != "" {
		fmt.Fprintf(&text, " Focus: %s", prose(r.Focus))
	}
	text.WriteString("\n\n" + r.Details())
	if len(r.LeftOut) > 0 {
		text.WriteString("\n## Left out\n\nBesides what git ignores:\n\n")
	}
	byReason := map[string][]string{}
	for _, o := range r.LeftOut {
		byReason[o.Reason] = append(byReason[o.Reason], o.Name)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		fmt.Fprintf(&text, "- %s: %s\n", reason, codes(byReason[reason]))
	}
	return text.String()
}

// Details returns the summary, the findings and the failed chunks, as Markdown.
func (r *Report) Details() string {
	text := r.Summary() + "\n"
	for i, f := range r.Findings {
		text += fmt.Sprintf("\n## %d. %s", i+1, f.Markdown())
	}
	if len(r.Failed) > 0 {
		text += "\n## Not reviewed\n\n"
	}
	for _, f := range r.Failed {
		text += fmt.Sprintf("- Chunk %d failed (%s): %s\n", f.Chunk, prose(ui.OneLine(f.Error, 300)), codes(f.Files))
	}
	return text
}

// Markdown returns the finding: a line with its title, then its place, its whole lines and its explanation.
func (f Finding) Markdown() string {
	const longLine = 200
	start, end := strings.LastIndexByte(f.text[:f.span.Start], '\n')+1, f.span.End+strings.IndexByte(f.text[f.span.End:]+"\n", '\n')
	if end-start > len(f.Quote)+longLine {
		start, end = f.span.Start, f.span.End
	}
	quote := strings.ToValidUTF8(strings.TrimSuffix(change.Plain(f.text[start:end]), "\r"), "\uFFFD")
	fence := ticks(quote, "```")
	text := fmt.Sprintf("%s\n\n**%s** · %s · id %s\n\n%s\n%s\n%s\n", prose(f.Title), f.Severity, code(fmt.Sprint(f.Name, ":", f.Line)), f.ID, fence, quote, fence)
	if f.Body != "" {
		text += "\n" + prose(f.Body) + "\n"
	}
	return text
}

// ticks returns a run of backticks that text does not hold.
func ticks(text, least string) string {
	for strings.Contains(text, least) {
		least += "`"
	}
	return least
}

func code(text string) string {
	text = strings.ReplaceAll(text, "\n", " ")
	if mark := ticks(text, "`"); mark != "`" {
		return mark + " " + text + " " + mark
	}
	return "`" + text + "`"
}

func codes(texts []string) string {
	var list []string
	for _, text := range texts {
		list = append(list, code(text))
	}
	return strings.Join(list, ", ")
}

// prose keeps the code spans and blocks in a model's words, and disarms what
// would be a tag, an image, a heading or an unclosed fence.
func prose(text string) string {
	const block, span, markup = "^```\\w*\\n(?:[^`]|`[^`])*?\\n```$", "`[^`\\n]+`", "[`\\\\]|<[A-Za-z/!?]|!\\[|^ *(?:#|~~~)"
	special := regexp.MustCompile("(?m)" + block + "|" + span + "|" + markup)
	return special.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case len(found) > 1 && found[0] == '`':
			return found
		case found == "![":
			return `!\[`
		}
		return `\` + strings.TrimLeft(found, " ")
	})
}
