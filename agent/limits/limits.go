// Package limits caps a turn's calls and history, and pushes a model that only reads to act.
package limits

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"stoker/agent"
	"stoker/agent/config"
	"stoker/agent/llm"
	"stoker/agent/ui"
)

// defiance is how many calls of withdrawn tools are put up with before the model must answer.
const defiance = 3

// New returns the feature.
func New(a *agent.Agent) agent.Feature {
	return agent.Feature{
		Hooks:  agent.Hooks{Request: onStep, Tool: onCall},
		Status: agent.Badge("efficiency", func() bool { return a.Config.Get().Efficiency.On }),
	}
}

// A tally counts one turn's calls.
type tally struct {
	mu                 sync.Mutex
	inTurn, sinceEdit  map[string]int // by kind
	actions            int            // since the last change
	reads, stops       int
	stopped            bool // the read tools are withdrawn
	last               llm.Call
	identical, defiant int
	mustAnswer         string // why
	told               string
}

func reads(tool agent.Tool) bool { return tool.Access == agent.Looks && tool.Kind != "" }

func efficiency(t *agent.Turn) config.Efficiency {
	// A turn that cannot change anything has nothing to do but read.
	if s := t.Agent.Config.Get(); s.Efficiency.On && !t.ReadOnly && s.Mode != config.Plan {
		return s.Efficiency
	}
	return config.Efficiency{}
}

func reached(count, limit int) bool { return limit > 0 && count >= limit }

// barred says why a tool may not be called now, if it may not.
func (c *tally) barred(t *agent.Turn, tool agent.Tool) string {
	l, e := t.Agent.Config.Get().Limits, efficiency(t)
	perTurn := map[string]int{"web": l.Web, "bash": l.Bash, "file": l.File, "code": l.Code}[tool.Kind]
	perEdit := map[string]int{"web": e.Web, "bash": e.Bash, "file": e.File, "code": e.Code}[tool.Kind]
	switch {
	case c.mustAnswer != "":
		return c.mustAnswer + ", so you have no more tools. Answer now with what you have"
	case reached(c.inTurn[tool.Kind], perTurn):
		return fmt.Sprintf("the limit of %d %s calls in a turn is reached. Go on without them", perTurn, tool.Kind)
	case c.stopped && reads(tool):
		return "you have only been reading, so the read tools are withdrawn until you act. Make a change, run something, or answer"
	case reached(c.sinceEdit[tool.Kind], perEdit):
		return fmt.Sprintf("the limit of %d %s calls between two changes is reached. Make a change, or answer", perEdit, tool.Kind)
	}
	return ""
}

func onStep(ctx context.Context, t *agent.Turn, req llm.Request, next agent.Send) (llm.Reply, error) {
	if err := capHistory(t, &req); err != nil {
		return llm.Reply{}, err
	}
	c, news := agent.State[tally](t), ""
	if c.inTurn == nil {
		return next(ctx, req)
	}
	req.Tools = slices.DeleteFunc(slices.Clone(req.Tools), func(spec llm.Tool) bool {
		tool, _ := t.Tool(spec.Name)
		why := c.barred(t, tool)
		if why != "" {
			news = why
		}
		return why != ""
	})
	if news != "" && news != c.told {
		if t.Agent.Config.Get().Efficiency.Verbose || c.mustAnswer != "" {
			ui.Notify(t.Front, ui.Info, "Told the model: %s.", news)
		}
		if err := t.Interject(&req, "Note: "+news+"."); err != nil {
			return llm.Reply{}, err
		}
	}
	c.told = news
	reply, err := next(ctx, req)
	if c.mustAnswer != "" {
		reply.Message.Calls, reply.Message.Opaque, reply.Rejected = nil, nil, ""
	}
	return reply, err
}

func onCall(ctx context.Context, t *agent.Turn, call llm.Call, next agent.Invoke) agent.Result {
	c := agent.State[tally](t)
	if why := c.admit(t, call); why != "" {
		return agent.Failure(errors.New(why))
	}
	result := next(ctx, call)
	if len(result.Changed.Files) > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.actions, c.sinceEdit = 0, map[string]int{}
	} else if e := efficiency(t); e.On {
		c.mu.Lock()
		defer c.mu.Unlock()
		if reached(c.actions, e.Actions) {
			c.mustAnswer = fmt.Sprintf("%d calls have brought no change", c.actions)
		}
	}
	return result
}

// admit counts a call, or says why it is refused.
func (c *tally) admit(t *agent.Turn, call llm.Call) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inTurn == nil {
		c.inTurn, c.sinceEdit = map[string]int{}, map[string]int{}
	}
	tool, offered := t.Tool(call.Name)
	if !offered && c.told != "" {
		if c.defiant++; c.defiant >= defiance {
			c.mustAnswer = "you keep calling tools that are withdrawn"
		}
		return c.told
	}
	if why := c.barred(t, tool); why != "" {
		return why
	}
	if c.identical++; call.Name != c.last.Name || call.Args != c.last.Args {
		c.last, c.identical = call, 1
	}
	if reached(c.identical, t.Agent.Config.Get().Limits.IdenticalCalls) {
		c.mustAnswer = fmt.Sprintf("you made the same call %d times in a row", c.identical)
	}
	c.inTurn[tool.Kind]++
	c.sinceEdit[tool.Kind]++
	c.actions++
	switch e := efficiency(t); {
	case tool.Access > agent.Looks:
		c.reads, c.stopped, c.defiant = 0, false, 0
	case reads(tool) && e.Reads > 0:
		if c.reads++; c.reads >= max(e.Reads-c.stops*e.Tighten, 1) {
			if c.stopped, c.stops = true, c.stops+1; reached(c.stops, e.Stops) {
				c.mustAnswer = fmt.Sprintf("you were stopped %s for only reading", ui.Count(c.stops, "time"))
			}
		}
	}
	return ""
}
