// Package catalog knows the windows, prices and reasoning levels of hosted models.
// The table is text that is searched in place, so a look-up parses one line.
package catalog

import (
	_ "embed"
	"strconv"
	"strings"

	"stoker/agent/llm"
)

//go:generate go run generate.go

//go:embed models.tsv
var table string

// A Model is one row of the table.
type Model struct {
	Name      string
	Window    int
	MaxOutput int
	Price     *Price   // nil if unknown
	Reasons   bool     // it can reason, with or without levels
	Efforts   []string // its levels, from the lowest
	Blind     bool     // it takes no images
}

// A Price is in US dollars for a million tokens.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// Of returns what the tokens cost.
func (p Price) Of(u llm.Usage) float64 {
	return (p.Input*float64(u.Input) + p.Output*float64(u.Output) +
		p.CacheRead*float64(u.CacheRead) + p.CacheWrite*float64(u.CacheWrite)) / 1e6
}

// Find looks a model up, with or without the date that some names end in.
func Find(provider, name string) (Model, bool) {
	for _, key := range []string{name + "\t", undated(name) + "\t", name + "-20"} {
		if i := strings.Index(table, "\n"+provider+"\t"+key); i >= 0 {
			line, _, _ := strings.Cut(table[i+1:], "\n")
			return parse(line), true
		}
	}
	return Model{}, false
}

func undated(name string) string {
	if i := strings.LastIndex(name, "-20"); i >= 0 && len(name)-i > 8 && strings.Trim(name[i:], "-0123456789") == "" {
		return name[:i]
	}
	return name
}

// Models returns a provider's models.
func Models(provider string) []Model {
	var models []Model
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, provider+"\t") {
			models = append(models, parse(line))
		}
	}
	return models
}

func parse(line string) Model {
	f := strings.Fields(line)
	number := func(i int) float64 {
		n, _ := strconv.ParseFloat(f[i], 64) // a test reads every row
		return n
	}
	m := Model{Name: f[1], Window: int(number(2)), MaxOutput: int(number(3)), Reasons: f[8] != "no", Blind: f[9] == "no"}
	if f[4] != "?" {
		m.Price = &Price{number(4), number(5), number(6), number(7)}
	}
	if m.Reasons && f[8] != "yes" {
		m.Efforts = strings.Split(f[8], ",")
	}
	return m
}
