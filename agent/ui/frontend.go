package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"stoker/agent/change"
)

// A Frontend shows one call's events and answers its questions. It is safe
// for use by several goroutines.
type Frontend interface {
	Emit(Event)
	// Ask waits for the user. Without an answer it returns ErrNoAnswer, or the context's error.
	Ask(context.Context, Question) (Answer, error)
	// Attended reports whether anybody can answer.
	Attended() bool
}

// ErrNoAnswer says that a question was dismissed, or that nobody is there. It counts as no.
var ErrNoAnswer = errors.New("the question got no answer")

// A Question asks for one of Options, or for free text when it has none.
type Question struct {
	Message  string
	Detail   string // preformatted: a command, or what a setting would do
	Options  []Option
	Multiple bool       // several options may be chosen
	Default  string     // free text to start from
	Suggest  []string   // ready answers, for a front end that cannot ask for text
	Files    []FileDiff // a proposed change, in the order of its change.Set
	Whole    bool       // Files cannot be taken hunk by hunk
}

// An Option is one possible answer.
type Option struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// An Answer is the user's reply to a Question.
type Answer struct {
	Value string // an option's ID, or the text
	// Chosen holds the IDs of the options of a Multiple question, or each
	// change.HunkID that was accepted. For Files, nil means all of them.
	Chosen []string
	Reason string // why not, if the user said
}

// The IDs of the answers to a yes-or-no question.
const (
	Yes    = "yes"
	Always = "always"
	No     = "no"
)

// YesNo returns the options of a yes-or-no question. A label for always adds that answer.
func YesNo(always string) []Option {
	if always == "" {
		return []Option{{Yes, "Yes"}, {No, "No"}}
	}
	return []Option{{Yes, "Yes"}, {Always, always}, {No, "No"}}
}

// Agreed reports whether the answer is yes or always.
func (a Answer) Agreed() bool { return a.Value == Yes || a.Value == Always }

// Confirm asks a yes-or-no question.
func Confirm(ctx context.Context, front Frontend, message, detail string) bool {
	answer, err := front.Ask(ctx, Question{Message: message, Detail: detail, Options: YesNo("")})
	return err == nil && answer.Agreed()
}

// Notify emits a Notice.
func Notify(front Frontend, level Level, format string, args ...any) {
	front.Emit(Notice{Level: level, Text: fmt.Sprintf(format, args...)})
}

// Diffs describes each file of a set, under the name that name gives it.
func Diffs(set change.Set, name func(path string) string) []FileDiff {
	files := make([]FileDiff, len(set.Files))
	for i, f := range set.Files {
		files[i] = NewFileDiff(name(f.Path), f)
	}
	return files
}

// Listener is a Frontend with nobody to ask.
type Listener func(Event)

// Emit calls the function, if there is one.
func (l Listener) Emit(e Event) {
	if l != nil {
		l(e)
	}
}

// Ask returns ErrNoAnswer.
func (Listener) Ask(context.Context, Question) (Answer, error) { return Answer{}, ErrNoAnswer }

// Attended returns false.
func (Listener) Attended() bool { return false }

// Redirect returns a Frontend that asks front, and gives its events to emit.
func Redirect(front Frontend, emit func(Event)) Frontend { return redirected{front, emit} }

type redirected struct {
	Frontend
	emit func(Event)
}

func (r redirected) Emit(e Event) { r.emit(e) }

// Nested returns the Frontend of a sub-agent, whose activity shows within the tool call of that ID.
func Nested(front Frontend, id string) Frontend {
	return Redirect(front, func(e Event) {
		switch e := e.(type) {
		case Prompt, Thinking, Retract:
		case Text:
			front.Emit(ToolOutput{ID: id, Text: e.Text})
		case ToolStart:
			e.Parent = cmp.Or(e.Parent, id)
			front.Emit(e)
		default:
			front.Emit(e)
		}
	})
}
