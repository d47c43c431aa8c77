// Package commands is the command table and its parser. One table yields slash parsing, completion,
// help, the language server's commands and code actions, and the command line's subcommands.
package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/ui"
)

// A Command is a slash command, or a subcommand of one.
type Command struct {
	Name    string
	Aliases []string
	Summary string // one line
	Help    string // Markdown, for /help NAME and the reference
	Params  []Param
	Flags   []Flag
	Subs    []Command
	Needs   Needs  // a subcommand states its own
	CLI     bool   // it is also "stoker NAME"
	Prefix  string // a line that starts with this, such as "!", is this command
	Hidden  bool   // it is left out of palettes and the help, as only code actions send it
	// Qualified is a second name for a dynamic command, and the one that it is listed by where its Name is taken.
	Qualified string
	// Actions returns the code actions at a place. It must be quick, and call no model.
	Actions func(*app.App, Spot) []Action
	// Run may be nil if there are Subs.
	Run func(context.Context, *Call) error

	Group string // filled in by the Table
}

// Needs are what must hold before a command runs.
type Needs int

// The needs, which combine with |.
const (
	Idle    Needs = 1 << iota // no turn is running; needed to run a turn or to add to the conversation
	Model                     // a model is set up
	Saved                     // no project file has unsaved changes
	Anytime                   // not even valid settings; it is never cancelled
)

// A Param is a positional parameter. A missing one becomes a question, unless it is Optional.
type Param struct {
	Name     string // lower case
	Question string // by default made from the name
	Optional bool
	Rest     bool // takes the rest of the line as typed
	Many     bool // takes all remaining words
	Values   []string
	// Complete returns candidates for the word being typed. Those that do not start with it are kept.
	Complete func(ctx context.Context, a *app.App, word string) []Completion
}

// A Flag is an option such as --out FILE.
type Flag struct {
	Name   string
	Short  string // one letter
	Value  string // the placeholder of its value; empty for a switch
	Values []string
	Help   string
}

// A Completion is one candidate for the word being typed.
type Completion struct {
	Text   string `json:"text"`
	Detail string `json:"detail,omitempty"`
}

// A Spot is where an editor asks for code actions.
type Spot struct {
	agent.Location
	Diagnostics []ui.Diagnostic // of any server, at this place
	CanAskText  bool            // the client can answer a question with free text
}

// An Action is a code action. It runs its command with Args, at the same place.
type Action struct {
	Title string
	Kind  string // as LSP names it, such as refactor.rewrite
	Args  string

	Command string // filled in by the Table
}

// A Group is one chapter of the table.
type Group struct {
	Name     string
	Commands []Command
	// Dynamic returns commands that depend on the user's files, such as skills. They never replace a fixed one.
	Dynamic func(*app.App) []Command
	// Await is called before a name is looked for among the Dynamic commands, and may wait briefly for it to arrive.
	Await func(a *app.App, name string)
	// Absent says why a name is no Dynamic command although the user has a file for it, or else returns nil.
	Absent func(a *app.App, name string) error
	// Complete returns candidates for a word of a prompt, such as an @path.
	Complete func(ctx context.Context, a *app.App, word string) []Completion
}

// Usage returns the command's parameters and flags as a manual writes them.
func (c Command) Usage() string {
	var parts []string
	for _, p := range c.Params {
		part := strings.ToUpper(p.Name)
		if p.Values != nil {
			part = strings.Join(p.Values, "|")
		}
		if p.Many {
			part += "..."
		}
		if p.Optional {
			part = "[" + part + "]"
		}
		parts = append(parts, part)
	}
	for _, f := range c.Flags {
		parts = append(parts, "["+f.Usage()+"]")
	}
	if len(c.Subs) > 0 && len(c.Params) == 0 {
		var names []string
		for _, sub := range c.Subs {
			names = append(names, sub.Name)
		}
		parts = append(parts, "["+strings.Join(names, "|")+"]")
	}
	return strings.Join(parts, " ")
}

// Usage returns the flag as a manual writes it.
func (f Flag) Usage() string {
	if f.Values != nil {
		f.Value = strings.Join(f.Values, "|")
	}
	return strings.TrimSpace("--" + f.Name + " " + f.Value)
}

func find(list []Command, name string) (Command, bool) {
	i := slices.IndexFunc(list, func(c Command) bool {
		return c.Name == name || slices.Contains(c.Aliases, name) || name != "" && c.Qualified == name
	})
	if i < 0 {
		return Command{}, false
	}
	return list[i], true
}

// A Call is one run of a command.
type Call struct {
	*app.App
	Table *Table
	Front ui.Frontend // this call's; App.Front is the session's
	Where agent.Location
	Line  string // the whole input, as typed
	CLI   bool   // it came as "stoker NAME"
	Data  any    // for the result's data, if the command sets it

	values map[string][]string
}

// Arg returns a parameter or a flag's value, or "" if it was not given.
func (c *Call) Arg(name string) string { return strings.Join(c.values[name], " ") }

// Args returns the words of a parameter that takes Many.
func (c *Call) Args(name string) []string { return c.values[name] }

// Has reports whether a parameter or a flag was given.
func (c *Call) Has(name string) bool { return c.values[name] != nil }

// Print adds a line of plain text to the output.
func (c *Call) Print(format string, args ...any) {
	c.Front.Emit(ui.Text{Text: fmt.Sprintf(format, args...) + "\n", Plain: true})
}

// Markdown adds Markdown to the output.
func (c *Call) Markdown(text string) {
	c.Front.Emit(ui.Text{Text: strings.TrimRight(text, "\n") + "\n"})
}

// Prompt returns a prompt with this text for the model, which the user sees as the line that they typed.
func (c *Call) Prompt(text string) agent.Prompt {
	return agent.Prompt{Typed: c.Line, Text: text, Where: c.Where}
}
