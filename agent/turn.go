package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"stoker/agent/config"
	"stoker/agent/llm"
	"stoker/agent/session"
	"stoker/agent/ui"
)

// A Turn is the work on one prompt, with all its continuations.
type Turn struct {
	Agent *Agent
	Log   *session.Log
	Front ui.Frontend
	// Budget is shared with side calls and sub-agents. Nil is no limit.
	Budget   *Budget
	ReadOnly bool        // only tools that look are offered or allowed
	Mode     config.Mode // replaces the setting, if set
	Depth    int         // 0 for the user's own conversation
	// Inbox returns the prompts that were sent while the turn ran.
	Inbox func() []Prompt

	Start  int    // the log's leaf before the first prompt
	Prompt Prompt // the latest one
	Answer string // the model's latest text
	Window int    // the model's, in tokens, once a step has begun

	offered []Tool // in the current step
	running bool
	spoke   bool // text has been streamed, so more needs a gap before it
	failed  sync.Map
	states  sync.Map
}

// A Prompt is what the user sends.
type Prompt struct {
	Typed    string // as the user typed it
	Text     string // as the model gets it; Typed if empty
	Where    Location
	Attached []string // names of what Text and Images hold besides
	Images   []llm.Image
	Seen     []session.Sight
	Final    bool // it joins the conversation as it is, without the Prompt hooks
	Secret   bool // Text holds a secret file, so only Typed is stored
}

// A Location is where the user is: a file, and the bytes [Start, End) of the text that the workspace reads for it.
type Location struct {
	Path       string // empty for nowhere
	Start, End int
}

// Attach adds named material to the prompt.
func (p *Prompt) Attach(name, text string) {
	p.Text = fmt.Sprintf("%s\n\n<attached name=%q>\n%s\n</attached>", cmp.Or(p.Text, p.Typed), name, text)
	p.Attached = append(p.Attached, name)
}

// A Budget counts model calls.
type Budget struct {
	Limit  int     // 0 is none
	Within *Budget // is spent too
	spent  atomic.Int64
}

// ErrStepLimit says that a turn has used up its Budget.
var ErrStepLimit = errors.New("the turn has reached its limit of steps")

// ErrCheckpoint says that the context is full, and that the user chose to stop there.
var ErrCheckpoint = errors.New("context checkpoint")

func (b *Budget) spend() error {
	if b == nil {
		return nil
	}
	if b.Limit > 0 && b.spent.Add(1) > int64(b.Limit) {
		return fmt.Errorf("%w (max_tool_rounds = %d); send another prompt to go on", ErrStepLimit, b.Limit)
	}
	return b.Within.spend()
}

// NewTurn returns a turn of the current session.
func (a *Agent) NewTurn(front ui.Frontend) *Turn {
	return &Turn{Agent: a, Log: a.Log(), Front: front, Budget: &Budget{Limit: a.Config.Get().MaxToolRounds}}
}

// Sub returns a turn with a fresh context, and this one's permissions and budget. Its cost joins the session's.
func (t *Turn) Sub(front ui.Frontend) *Turn {
	return &Turn{Agent: t.Agent, Log: session.InMemory(), Front: front, Budget: t.Budget, ReadOnly: t.ReadOnly, Mode: t.Mode, Depth: t.Depth + 1}
}

// State returns the turn's own value of type T, in which a feature keeps what lasts one turn.
func State[T any](t *Turn) *T {
	state, _ := t.states.LoadOrStore(reflect.TypeFor[T](), new(T))
	return state.(*T)
}

// Run works on a prompt until the model has answered and no hook or queued prompt has more for it.
func (t *Turn) Run(ctx context.Context, prompt Prompt) error {
	if _, err := t.Agent.Model(ctx); err != nil {
		return err
	}
	t.Start, t.running = t.Log.Leaf(), true
	prompts := []Prompt{prompt}
	for {
		for _, p := range prompts {
			if err := t.Accept(ctx, p); err != nil {
				return err
			}
		}
		answered, err := t.step(ctx)
		if err != nil {
			return err
		}
		if prompts = nil; t.Inbox != nil {
			prompts = t.Inbox()
		}
		if answered && len(prompts) == 0 {
			if more, err := t.stop(ctx); err != nil || !more {
				return err
			}
		}
	}
}

// Accept passes a prompt through the hooks, and adds it to the conversation.
func (t *Turn) Accept(ctx context.Context, p Prompt) error {
	p.Text = cmp.Or(p.Text, p.Typed)
	for _, f := range t.Agent.Features {
		if f.Prompt != nil && !p.Final {
			if err := f.Prompt(ctx, t, &p); err != nil {
				return err
			}
		}
	}
	t.Prompt = p
	t.failed.Clear()
	if err := t.Add(p); err != nil {
		return err
	}
	t.Front.Emit(ui.Prompt{Text: p.Typed, Attached: p.Attached})
	return nil
}

// Add puts a prompt into the conversation as it is. One with no Typed is stoker's own word to the model.
// It must not be called while tool calls are running.
func (t *Turn) Add(p Prompt) error {
	e := session.Entry{
		Message: &llm.Message{Role: llm.User, Text: cmp.Or(p.Text, p.Typed), Images: p.Images},
		Shown:   p.Typed, Attached: p.Attached, Seen: p.Seen,
	}
	if p.Secret {
		e.Stored = &llm.Message{Role: llm.User, Text: p.Typed + "\n\n" + notStored}
	}
	return t.store(e)
}

// Running tells a Prompt hook whether the model will answer now, or the prompt only joins the conversation.
func (t *Turn) Running() bool { return t.running }

// Interject is for Request hooks: it adds stoker's own word to the conversation, and to the request at hand.
func (t *Turn) Interject(req *llm.Request, text string) error {
	err := t.Add(Prompt{Text: text})
	req.Messages = t.Log.Context().Messages
	return err
}

func (t *Turn) stop(ctx context.Context) (more bool, err error) {
	for _, f := range t.Agent.Features {
		if f.Stop == nil {
			continue
		}
		if text, err := f.Stop(ctx, t); err != nil {
			return false, err
		} else if text != "" {
			return true, t.Add(Prompt{Text: text})
		}
	}
	return false, nil
}
