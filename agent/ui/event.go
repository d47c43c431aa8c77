// Package ui is all that the core knows of a user: it emits events and asks questions.
package ui

import (
	"stoker/agent/change"
	"stoker/agent/llm"
)

// An Event is something to show. Events are ordered and never dropped. Their
// text is untrusted, and a front end shows it as text. docs/protocol.md gives their JSON.
type Event interface{ Kind() string }

// Prompt is a line that the user sent, when it reaches the model or is replayed.
type Prompt struct {
	Text     string   `json:"text"`
	Attached []string `json:"attached,omitempty"` // names of what went with it
}

// Text is a piece of the answer or of a command's output.
type Text struct {
	Text  string `json:"text"`
	Plain bool   `json:"plain,omitempty"` // preformatted, not Markdown
}

// Thinking is a piece of the model's reasoning.
type Thinking struct {
	Text string `json:"text"`
}

// Retract takes back the end of the Text so far, because the reply starts over.
type Retract struct {
	Text string `json:"text"`
}

// ToolStart opens a tool call.
type ToolStart struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Summary string `json:"summary"`          // one line: the path, pattern or command
	Parent  string `json:"parent,omitempty"` // the sub-agent's call that this one runs within
}

// ToolOutput is a piece of a running tool's output.
type ToolOutput struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// ToolEnd closes a tool call.
type ToolEnd struct {
	ID      string `json:"id"`
	Failed  bool   `json:"failed,omitempty"`
	Summary string `json:"summary"` // one line about the result
}

// Changed reports edits that were applied.
type Changed struct {
	Files []FileDiff `json:"files"`
}

// Diff is a command's output that an editor shows in its diff view.
type Diff struct {
	Title string     `json:"title"`
	Files []FileDiff `json:"files"`
}

// A FileDiff is one file of a Changed or a Diff.
type FileDiff struct {
	Path    string       `json:"path"` // absolute
	Name    string       `json:"name"` // as shown to the user
	Added   int          `json:"added"`
	Removed int          `json:"removed"`
	Diff    string       `json:"diff"` // unified
	Change  *change.File `json:"-"`    // both sides, where they are known
}

// NewFileDiff describes a change to the file called name.
func NewFileDiff(name string, f change.File) FileDiff {
	added, removed := f.Stat()
	return FileDiff{Path: f.Path, Name: name, Added: added, Removed: removed, Diff: f.Diff(name), Change: &f}
}

// A Level says how much a Notice matters.
type Level string

// The levels.
const (
	Info    Level = "info"
	Warning Level = "warning"
	Error   Level = "error"
)

// Notice is a remark from stoker that is no part of the answer.
type Notice struct {
	Level Level  `json:"level"`
	Text  string `json:"text"`
}

// Table is a command's output in columns.
type Table struct {
	Title   string     `json:"title,omitempty"`
	Columns []string   `json:"columns,omitempty"`
	Rows    [][]string `json:"rows"`
}

// Places is a command's output that an editor lets the user jump to.
type Places struct {
	Title  string  `json:"title,omitempty"`
	Places []Place `json:"places"`
}

// A Place is a file, or a position in one. Lines and byte columns count from 1; 0 is none.
type Place struct {
	Path   string `json:"path"` // absolute
	Name   string `json:"name"` // as shown to the user
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	Text   string `json:"text,omitempty"`
}

// Progress says how far a long job has come. Total is 0 when it is unknown.
type Progress struct {
	Label string `json:"label"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// Status is the state that a status line shows. Each one replaces the last.
type Status struct {
	Session string    `json:"session"`
	Model   string    `json:"model"` // empty when none is set up
	Mode    string    `json:"mode"`
	Busy    bool      `json:"busy"`
	Usage   llm.Usage `json:"usage"`   // of the whole session
	Context int       `json:"context"` // tokens in the window
	Window  int       `json:"window"`
	Todos   []Todo    `json:"todos,omitempty"`
	Badges  []string  `json:"badges,omitempty"` // short words for features that are switched on
}

// A Todo is one task of the agent's list.
type Todo struct {
	Text  string `json:"text"`
	State string `json:"state"` // pending, active, done or failed
}

// Diagnostics replaces the problems of one Set, such as "checks" or "findings".
// It goes to the session's front end, and an editor marks them in the code.
type Diagnostics struct {
	Set   string       `json:"set"`
	Items []Diagnostic `json:"items"`
}

// A Diagnostic is a problem at a Place, whose Text is the message.
type Diagnostic struct {
	Place
	EndLine   int    `json:"endLine,omitempty"`
	EndColumn int    `json:"endColumn,omitempty"`
	Level     Level  `json:"level"`
	Code      string `json:"code,omitempty"`
	Fixes     []Fix  `json:"fixes,omitempty"`
	// Evidence is the file's text that the position refers to, if that may be an earlier one.
	// Such a diagnostic stands only while its own code is unchanged.
	Evidence string `json:"-"`
}

// A Fix is a quick fix: a title and the slash command that it runs.
type Fix struct {
	Title string `json:"title"`
	Line  string `json:"line"`
}

// Request asks the front end for something that only it can do.
type Request struct {
	Action Action `json:"action"`
	Text   string `json:"text,omitempty"`
}

// An Action is what a Request asks for. A front end ignores one that means nothing to it.
type Action string

// The actions.
const (
	Quit      Action = "quit"
	Copy      Action = "copy"     // put Text on the clipboard
	EditDraft Action = "draft"    // edit the next prompt, starting from Text
	Redraw    Action = "redraw"   // the conversation was replaced: fetch the history again
	Reload    Action = "commands" // the list of commands has changed
)

func (Prompt) Kind() string      { return "prompt" }
func (Text) Kind() string        { return "text" }
func (Thinking) Kind() string    { return "thinking" }
func (Retract) Kind() string     { return "retract" }
func (ToolStart) Kind() string   { return "toolStart" }
func (ToolOutput) Kind() string  { return "toolOutput" }
func (ToolEnd) Kind() string     { return "toolEnd" }
func (Changed) Kind() string     { return "changed" }
func (Diff) Kind() string        { return "diff" }
func (Notice) Kind() string      { return "notice" }
func (Table) Kind() string       { return "table" }
func (Places) Kind() string      { return "places" }
func (Progress) Kind() string    { return "progress" }
func (Status) Kind() string      { return "status" }
func (Diagnostics) Kind() string { return "diagnostics" }
func (Request) Kind() string     { return "request" }
