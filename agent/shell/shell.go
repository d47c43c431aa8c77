// Package shell works out what a shell line would do, without running it. Every command,
// substitution and redirection needs its own cover, and what is not understood has none.
package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Judge knows the project, and the user's rules.
type Judge struct {
	Dir         string // where the line starts
	Posix       bool   // the shell is sh, not bash
	Getenv      func(name string) string
	Allow, Deny []string

	// Secret reports whether a file of this name holds credentials. It gets links both as spelled and resolved.
	Secret func(path string) bool
	// Free reports whether a resolved path may be read without a question.
	Free func(path string) bool
	// Guarded reports whether no rule may cover a write to a resolved path.
	Guarded func(path string) bool
	// Probe runs git or ripgrep to learn which files a command would print, and returns its stdout.
	// Exit status 1 with no complaint, which means "none", is no error. If it is nil,
	// neither programs nor folders are looked into, and what would need that is Unseen.
	Probe func(dir, stdin string, argv ...string) (string, error)
}

// A Kind is a reason why a part of a line cannot simply run.
type Kind int

// The kinds. Only the first two can be covered by an allow rule.
const (
	Acts    Kind = iota // it may change something, or run other code
	Leaves              // it reads outside the project, or in .git or stoker's settings
	Unclear             // it is not understood
	Guarded             // it redirects output to a file that no rule can cover
	Names               // it names a secret file
	Reaches             // it reads a folder that holds a secret file
	Unseen              // it may print a secret that hiding files would not stop, as from git's history
	Evades              // it may turn out to be a command that is denied
)

// A Concern is one reason to ask about a line.
type Concern struct {
	Kind    Kind
	Why     string // for the user
	Path    string // the secret or guarded file
	Rule    string // a narrow rule that would cover it, if there is one
	Allowed bool   // one of the user's rules covers it
}

// A Verdict is what a line would do. One without concerns only reads, within the project.
type Verdict struct {
	Denied   string // the deny rule that a command matches
	Concerns []Concern
	Git      bool // it runs git
}

// Open returns the concerns that no rule covers.
func (v Verdict) Open() []Concern {
	return slices.DeleteFunc(slices.Clone(v.Concerns), func(c Concern) bool { return c.Allowed })
}

// Only returns the concerns of some kinds.
func (v Verdict) Only(kinds ...Kind) []Concern {
	return slices.DeleteFunc(slices.Clone(v.Concerns), func(c Concern) bool { return !slices.Contains(kinds, c.Kind) })
}

// Has reports whether there is a concern of one of these kinds.
func (v Verdict) Has(kinds ...Kind) bool { return len(v.Only(kinds...)) > 0 }

// ReadOnly reports whether the line changes nothing, whatever it reads.
func (v Verdict) ReadOnly() bool { return !v.Has(Acts, Unclear, Guarded) }

// Line judges a shell line.
func (j Judge) Line(line string) Verdict {
	w := &walker{Judge: j, assigned: map[string]bool{}, noted: map[Concern]bool{}}
	for _, rule := range j.Deny {
		w.deny = append(w.deny, parsePattern(rule))
	}
	for _, rule := range j.Allow {
		w.allow = append(w.allow, parsePattern(rule))
	}
	w.checkDenied(strings.Fields(line)) // a rule may span commands, as "curl * | sh" does
	w.script(line, j.Posix, folders{j.Dir})
	w.coverWhole(strings.TrimSpace(line))
	return w.verdict
}

// coverWhole gives what is not understood the one rule that can cover it: the whole line, in quotes.
func (w *walker) coverWhole(line string) {
	const longest = 300
	if len(line) > longest || strings.ContainsAny(line, "\n\r") {
		return
	}
	rule := quote(line)
	for i, c := range w.verdict.Concerns {
		if c.Kind == Unclear {
			w.verdict.Concerns[i].Rule, w.verdict.Concerns[i].Allowed = rule, slices.Contains(w.Allow, rule)
		}
	}
}

func parse(text string, posix bool) (*syntax.File, error) {
	variant := syntax.LangBash
	if posix {
		variant = syntax.LangPOSIX
	}
	return syntax.NewParser(syntax.Variant(variant), syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
}
