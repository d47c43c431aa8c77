package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A word is one argument, with its place in the line.
type word struct {
	text       string
	start, end int
	quoted     bool
}

// split cuts a line into words. A quote groups only where it opens a word or follows =, and is closed; a backslash is literal.
func split(line string) []word {
	var words []word
	for at := 0; ; {
		at = len(line) - len(strings.TrimLeftFunc(line[at:], unicode.IsSpace))
		if at == len(line) {
			return words
		}
		w := word{start: at}
		bare := line[at:]
		if end := strings.IndexFunc(bare, unicode.IsSpace); end >= 0 {
			bare = bare[:end]
		}
		open := 0
		if strings.HasPrefix(bare, "--") {
			open = strings.IndexByte(bare, '=') + 1
		}
		if open < len(bare) && (bare[open] == '"' || bare[open] == '\'') {
			if inner, rest, closed := strings.Cut(line[at+open+1:], bare[open:open+1]); closed {
				w.text, w.quoted, at = bare[:open]+inner, open == 0, len(line)-len(rest)
				if bare = rest; strings.ContainsFunc(rest, unicode.IsSpace) {
					bare = rest[:strings.IndexFunc(rest, unicode.IsSpace)]
				}
			}
		}
		at += len(bare)
		w.text, w.end = w.text+bare, at
		words = append(words, w)
	}
}

// Words cuts a line into words as a command's arguments are.
func Words(line string) []string {
	var texts []string
	for _, w := range split(line) {
		texts = append(texts, w.text)
	}
	return texts
}

// join makes a line of words that were given apart.
func join(given []string) (string, []word) {
	var words []word
	at := 0
	for _, text := range given {
		words = append(words, word{text: text, start: at, end: at + len(text)})
		at += len(text) + 1
	}
	return strings.Join(given, " "), words
}

// Quote returns text in a form that a command line reads as one word.
func Quote(text string) string {
	switch {
	case text != "" && !strings.ContainsFunc(text, unicode.IsSpace) && !strings.ContainsAny(text[:1], `"'-`):
		return text
	case strings.Contains(text, `"`):
		return "'" + text + "'"
	}
	return `"` + text + `"`
}

// A parsed line has its subcommand picked and its words sorted into parameters and flags.
type parsed struct {
	Command
	path   string // such as "/session load"
	values map[string][]string
	filled int   // parameters that have all their words
	open   *Flag // the last word was a flag that lacks its value
}

func parse(c Command, line string, words []word) (parsed, error) {
	p := parsed{Command: c, path: "/" + c.Name, values: map[string][]string{}}
	for len(words) > 0 {
		sub, ok := find(p.Subs, words[0].text)
		if !ok || words[0].quoted {
			break
		}
		p.Command, p.path, words = sub, p.path+" "+sub.Name, words[1:]
	}
	flagsEnded, restEnd := false, -1
	for i, w := range words {
		inRest := p.filled < len(p.Params) && p.Params[p.filled].Rest
		var err error
		switch flag, value, known := p.flag(w); {
		case p.open != nil:
			p.open, err = nil, p.set(p.open.Name, p.open.Values, w.text)
		case known && !flagsEnded && flag.Value == "":
			p.values[flag.Name] = []string{}
		case known && !flagsEnded && strings.Contains(w.text, "="):
			err = p.set(flag.Name, flag.Values, value)
		case known && !flagsEnded:
			p.open = &flag
		case w.text == "--" && !flagsEnded && !w.quoted && restEnd < 0:
			flagsEnded = true
		case inRest:
			name := p.Params[p.filled].Name
			if restEnd >= 0 && words[i-1].end == restEnd {
				last := &p.values[name][len(p.values[name])-1]
				*last = line[restEnd-len(*last) : w.end]
			} else {
				p.values[name] = append(p.values[name], line[w.start:w.end])
			}
			restEnd = w.end
		case strings.HasPrefix(w.text, "--") && !flagsEnded && !w.quoted:
			err = fmt.Errorf("there is no flag %s", w.text)
		default:
			err = p.positional(w.text)
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

func (p *parsed) flag(w word) (flag Flag, value string, known bool) {
	name, value, _ := strings.Cut(w.text, "=")
	i := slices.IndexFunc(p.Flags, func(f Flag) bool { return name == "--"+f.Name || f.Short != "" && name == "-"+f.Short })
	if i < 0 || w.quoted {
		return Flag{}, "", false
	}
	return p.Flags[i], value, true
}

func (p *parsed) positional(text string) error {
	if p.filled == len(p.Params) {
		return fmt.Errorf("%q is not expected here", text)
	}
	param := p.Params[p.filled]
	if param.Many {
		p.values[param.Name] = append(p.values[param.Name], text)
		return nil
	}
	p.filled++
	return p.set(param.Name, param.Values, text)
}

func (p *parsed) set(name string, allowed []string, value string) error {
	if allowed != nil && !slices.Contains(allowed, value) {
		return fmt.Errorf("%q is not one of %s", value, strings.Join(allowed, ", "))
	}
	p.values[name] = []string{value}
	return nil
}

func (p Param) question(path string) string {
	return cmp.Or(p.Question, fmt.Sprintf("%s: which %s?", path, p.Name))
}
