package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"stoker/agent/change"
	"stoker/agent/llm"
	"stoker/agent/permission"
	"stoker/agent/session"
	"stoker/agent/ui"
)

// A Tool is something that the model can call.
type Tool struct {
	llm.Tool
	Traits
	// Prepare works out what a call would do, and does none of it.
	Prepare func(ctx context.Context, t *Turn, args string) (Action, error)
}

// Traits say when a tool is offered, and how its calls are run and counted.
type Traits struct {
	Access   Access
	Kind     string // for limits: file, code, bash, web, or none
	Parallel bool   // may run beside the like calls of the same reply
	Lean     bool   // is in the lean tool set
	Unlisted bool   // may be called, though the request leaves out its schema
}

// Access is the most that a tool can do.
type Access int

// Read-only turns offer only tools that look; plan mode also those that run, for the permission check to sort out.
const (
	Looks Access = iota
	Runs
	Writes
)

// An Action is a prepared call.
type Action struct {
	Summary string // one line: the path, pattern or command
	Needs   permission.Request
	// Do runs once permission is given. Nil is Job.Apply.
	Do func(context.Context, Job) (Result, error)
}

// A Job is a call that has its permission.
type Job struct {
	*Turn
	ID    string // of the call's events
	Grant permission.Grant
}

// A Result is what a call gives back.
type Result struct {
	Text    string
	Images  []llm.Image
	Failed  bool
	Summary string          // one line for the user; by default the first of Text
	Changed change.Set      // the edits that were made
	Seen    []session.Sight // what the model now knows of files
	Secret  bool            // Text must not be stored

	call string // the Action's summary, once the call has been shown
}

// Failure returns the result of a failed call. The error should say how to recover.
func Failure(err error) Result {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return Result{Text: "TOOL_ERROR: " + err.Error(), Failed: true, Summary: ui.OneLine(first, 200)}
}

// NewTool makes a tool from its Markdown page: a heading with its name, a
// description, and a json block with the schema of the arguments, which are decoded into an A.
func NewTool[A any](page string, traits Traits, prepare func(context.Context, *Turn, A) (Action, error)) Tool {
	heading, body, _ := strings.Cut(change.Plain(page), "\n")
	description, block, _ := strings.Cut(body, "```json")
	var schema bytes.Buffer
	if err := json.Compact(&schema, []byte(strings.Trim(block, "`\n"))); err != nil {
		panic(fmt.Sprintf("the schema of %s: %v", heading, err))
	}
	spec := llm.Tool{Name: strings.TrimPrefix(heading, "# "), Description: strings.Join(strings.Fields(description), " "), Schema: schema.Bytes()}
	return Tool{Tool: spec, Traits: traits, Prepare: func(ctx context.Context, t *Turn, text string) (Action, error) {
		var args A
		if err := decodeArgs(spec.Schema, text, &args); err != nil {
			return Action{}, fmt.Errorf("%w. Call %s again with arguments that fit %s", err, spec.Name, spec.Schema)
		}
		return prepare(ctx, t, args)
	}}
}

func decodeArgs(schema []byte, text string, into any) error {
	if strings.TrimSpace(text) == "" {
		text = "{}"
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &given); err != nil {
		return fmt.Errorf("the arguments are not a JSON object: %w", err)
	}
	var wanted struct{ Required []string }
	if err := json.Unmarshal(schema, &wanted); err != nil {
		return err
	}
	for _, name := range wanted.Required {
		if value, ok := given[name]; !ok || string(value) == "null" {
			return fmt.Errorf("the argument %q is missing", name)
		}
	}
	err := json.Unmarshal([]byte(text), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the argument %q cannot be a %s", wrong.Field, wrong.Value)
	}
	return err
}

// Apply makes the change that was granted, and tells the model of any part that the user rejected.
func (j Job) Apply(ctx context.Context) (Result, error) {
	w := j.Agent.Workspace
	made, err := w.Apply(ctx, j.Front, j.Grant.Change)
	if _, ok := errors.AsType[*change.Conflict](err); ok {
		return Result{}, fmt.Errorf("%w. Nothing was changed; read the file again and redo the edit", err)
	}
	if err != nil {
		return Result{}, err
	}
	result := Result{Changed: made}
	var lines []string
	for _, f := range made.Files {
		added, removed := f.Stat()
		lines = append(lines, fmt.Sprintf("Changed %s (+%d -%d)", w.Name(f.Path), added, removed))
		if len(j.Grant.Rejected.Files) == 0 && (f.Create || j.Knows(f.Path, f.Before)) {
			result.Seen = append(result.Seen, j.Agent.SightOfAll(f.Path, f.After()))
		}
	}
	if lines == nil {
		lines = []string{"Nothing changed: the text is the same."}
	}
	for _, f := range j.Grant.Rejected.Files {
		lines = append(lines, "The user rejected this part, which was not applied:\n"+f.Diff(w.Name(f.Path)))
	}
	if j.Grant.Reason != "" {
		lines = append(lines, "Their reason: "+j.Grant.Reason)
	}
	result.Text = strings.Join(lines, "\n")
	return result, nil
}

// ResultLimit returns how many bytes of one result the model gets.
func (t *Turn) ResultLimit() int {
	const bytesPerToken, shareOfWindow, ceiling = 4, 6, 1 << 20
	tokens := ceiling
	for _, limit := range []int{int(t.Agent.Config.Get().Limits.ToolResult), t.Window / shareOfWindow} {
		if limit > 0 {
			tokens = min(tokens, limit)
		}
	}
	return tokens * bytesPerToken
}

// Tool returns the tool of that name, if the current step offers it.
func (t *Turn) Tool(name string) (Tool, bool) {
	for _, tool := range t.offered {
		if tool.Name == name {
			return tool, true
		}
	}
	return Tool{}, false
}
