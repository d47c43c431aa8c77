package commands

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/config"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// A Table runs input against one App. It is safe for use by several goroutines.
type Table struct {
	App    *app.App
	groups []Group
	fixed  []Command
}

// NewTable returns the table of the groups' commands. With a nil App it can only list the Fixed ones.
func NewTable(a *app.App, groups []Group) *Table {
	t := &Table{App: a, groups: groups}
	for _, g := range groups {
		t.fixed = append(t.fixed, inGroup(g.Name, g.Commands)...)
	}
	return t
}

func inGroup(name string, list []Command) []Command {
	for i := range list {
		list[i].Group = name
	}
	return list
}

// Fixed returns the commands that every stoker has.
func (t *Table) Fixed() []Command { return slices.Clip(t.fixed) }

// Dynamic returns the commands that come from the user's files and servers.
func (t *Table) Dynamic() []Command {
	all := t.Fixed()
	for _, g := range t.groups {
		if g.Dynamic == nil {
			continue
		}
		for _, c := range inGroup(g.Name, g.Dynamic(t.App)) {
			if _, taken := find(all, c.Name); taken {
				c.Name = c.Qualified
			}
			if c.Name != "" {
				all = append(all, c)
			}
		}
	}
	return all[len(t.fixed):]
}

// Find returns the command with this name or alias. Its error suggests the nearest.
func (t *Table) Find(name string) (Command, error) {
	if c, ok := find(t.fixed, name); ok {
		return c, nil
	}
	for _, g := range t.groups {
		if g.Await != nil {
			g.Await(t.App, name)
		}
	}
	all := append(t.Fixed(), t.Dynamic()...)
	if c, ok := find(all, name); ok {
		return c, nil
	}
	for _, g := range t.groups {
		if g.Absent != nil {
			if err := g.Absent(t.App, name); err != nil {
				return Command{}, err
			}
		}
	}
	var names []string
	for _, c := range all {
		names = append(append(names, c.Name), c.Aliases...)
	}
	return Command{}, app.Misuse("unknown command /%s; did you mean /%s? /help lists them all", name, config.Nearest(name, names))
}

// Actions returns every command's code actions at a place.
func (t *Table) Actions(spot Spot) []Action {
	var actions []Action
	for _, c := range t.fixed {
		if c.Actions != nil {
			for _, action := range c.Actions(t.App, spot) {
				action.Command = c.Name
				actions = append(actions, action)
			}
		}
	}
	return actions
}

// An Input is what a front end has the table run.
type Input struct {
	// Name is a command's name. If it is empty, Line is as typed in the REPL: a prompt, /command or !cmd.
	Name  string
	Line  string   // with a Name, the rest of the line
	Words []string // in place of Line: arguments that came apart
	Where agent.Location
	CLI   bool
}

// A Result is the outcome of an Input, also of one that failed.
type Result struct {
	Text    string // the whole answer or output
	Data    any
	Changed []string // names of the files that were edited
	Queued  bool     // the prompt waits for the running turn
}

// Execute runs an Input. A panic fails only this call.
func (t *Table) Execute(ctx context.Context, front ui.Frontend, in Input) (result Result, err error) {
	record := &recorder{front: front}
	front = t.App.Attend(ui.Redirect(front, record.emit))
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("stoker has a fault; please report it: %v\n%s", problem, debug.Stack())
		}
		result.Text, result.Changed = record.outcome()
	}()
	call, p, err := t.prepare(front, in)
	if err != nil || call == nil {
		return result, err
	}
	if p.Needs&Anytime == 0 {
		if err := t.App.Ready(); err != nil {
			return result, err
		}
		var done func()
		ctx, done = t.App.Track(workspace.InBatch(ctx, ui.OneLine(call.Line, 80)))
		defer done()
		if p.path == "" || p.Needs&Model != 0 {
			t.App.OfferTrust(ctx, front)
		}
	}
	if p.path == "" {
		result.Queued, err = t.App.Send(ctx, front, call.Prompt(""))
	} else {
		err = t.run(ctx, call, p)
	}
	if !t.App.Busy() {
		t.App.Workspace.Settle(ctx, front)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Canceled
	}
	result.Data = call.Data
	return result, err
}

// Invoke runs another command's line within this call, whose Needs must cover it.
func (c *Call) Invoke(ctx context.Context, line string) error {
	call, p, err := c.Table.prepare(c.Front, Input{Line: line, Where: c.Where})
	if err != nil || call == nil {
		return err
	}
	if p.path == "" {
		return c.NewTurn(c.Front).Run(ctx, call.Prompt(""))
	}
	p.Needs &^= Idle
	defer func() { c.Data = call.Data }()
	return c.Table.run(ctx, call, p)
}

// IsCommand reports whether a line is a command, and not a prompt.
func (t *Table) IsCommand(line string) bool {
	name, _ := t.commandIn(line)
	return name != ""
}

// commandIn returns the name of the command that a line is, and the rest. A line that starts with a path is a prompt.
func (t *Table) commandIn(line string) (name, rest string) {
	prefix := ""
	for _, c := range t.fixed {
		if len(c.Prefix) > len(prefix) && strings.HasPrefix(line, c.Prefix) {
			prefix, name, rest = c.Prefix, c.Name, line[len(c.Prefix):]
		}
	}
	if after, slash := strings.CutPrefix(line, "/"); slash {
		first := strings.Fields(line)[0][1:]
		if _, fixed := find(t.fixed, first); fixed || !strings.ContainsAny(first, `/\`) && (!isFile(t.App, "/"+first) || t.isDynamic(first)) {
			name, rest = first, after[len(first):]
		}
	}
	return name, rest
}

func (t *Table) isDynamic(name string) bool {
	_, ok := find(t.Dynamic(), name)
	return ok
}

func isFile(a *app.App, path string) bool {
	names, _ := a.Workspace.List("/") // where it cannot be listed, nothing is there
	return slices.Contains(names, path[1:]) || slices.Contains(names, path[1:]+"/")
}

// prepare parses an Input. An empty line gives no call, and a prompt no path.
func (t *Table) prepare(front ui.Frontend, in Input) (*Call, parsed, error) {
	var words []word
	if in.Words != nil {
		in.Line, words = join(in.Words)
	}
	call := &Call{App: t.App, Table: t, Front: front, Where: in.Where, CLI: in.CLI, Line: strings.TrimSpace("/" + in.Name + " " + in.Line)}
	if in.Name == "" {
		if call.Line = strings.TrimSpace(strings.TrimPrefix(in.Line, "\uFEFF")); call.Line == "" {
			return nil, parsed{}, nil
		}
		if in.Name, in.Line = t.commandIn(call.Line); in.Name == "" {
			return call, parsed{}, nil
		}
		words = nil
	}
	if words == nil {
		words = split(in.Line)
	}
	command, err := t.Find(in.Name)
	if err != nil {
		return nil, parsed{}, err
	}
	p, err := parse(command, in.Line, words)
	if err == nil && p.open != nil {
		err = fmt.Errorf("--%s needs a value", p.open.Name)
	}
	if err == nil && p.Run == nil {
		err = fmt.Errorf("a subcommand is missing")
	}
	if err != nil {
		return nil, p, p.misuse(err)
	}
	call.values = p.values
	return call, p, nil
}

func (p parsed) misuse(err error) error {
	return app.Misuse("%w. Usage: %s", err, strings.TrimSpace(p.path+" "+p.Usage()))
}

func (t *Table) run(ctx context.Context, call *Call, p parsed) error {
	job := func() error {
		if p.Needs&Model != 0 {
			if _, err := t.App.Model(ctx); err != nil {
				return err
			}
		}
		for _, param := range p.Params {
			if !param.Optional && !call.Has(param.Name) {
				if err := askFor(ctx, call, p, param); err != nil {
					return err
				}
			}
		}
		if p.Needs&Saved != 0 {
			if err := t.App.Workspace.RequireSaved(ctx, call.Front); err != nil {
				return err
			}
		}
		return p.Run(ctx, call)
	}
	if p.Needs&Idle != 0 {
		return t.App.Exclusive(ctx, call.Front, job)
	}
	settings := t.App.Config.Get()
	defer func() {
		if t.App.Config.Get() != settings {
			t.App.Announce()
		}
	}()
	return job()
}

func askFor(ctx context.Context, call *Call, p parsed, param Param) error {
	question := ui.Question{Message: param.question(p.path)}
	for _, value := range param.Values {
		question.Options = append(question.Options, ui.Option{ID: value, Label: value})
	}
	if call.Front.Attended() {
		if param.Complete != nil {
			for _, c := range param.Complete(ctx, call.App, "") {
				question.Suggest = append(question.Suggest, c.Text)
			}
			question.Suggest = question.Suggest[:min(len(question.Suggest), 20)]
		}
		if answer, err := call.Front.Ask(ctx, question); err == nil && strings.TrimSpace(answer.Value) != "" {
			call.values[param.Name] = []string{strings.TrimSpace(answer.Value)}
			call.Line += " " + answer.Value
			return nil
		}
	}
	return cmp.Or(ctx.Err(), p.misuse(fmt.Errorf("%s is missing", strings.ToUpper(param.Name))))
}

// A recorder gathers a call's Result from its events.
type recorder struct {
	front   ui.Frontend
	mu      sync.Mutex
	text    []byte
	changed []string
}

func (r *recorder) emit(e ui.Event) {
	r.mu.Lock()
	switch e := e.(type) {
	case ui.Retract:
		r.text = r.text[:max(0, len(r.text)-len(e.Text))]
	case ui.Changed:
		for _, f := range e.Files {
			r.changed = append(r.changed, f.Name)
		}
	default:
		r.text = append(r.text, ui.Output(e)...)
	}
	r.mu.Unlock()
	r.front.Emit(e)
}

func (r *recorder) outcome() (text string, changed []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(r.text), slices.Compact(slices.Sorted(slices.Values(r.changed)))
}
