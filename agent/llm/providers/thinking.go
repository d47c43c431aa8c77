package providers

import (
	"fmt"
	"slices"
	"strings"

	"stoker/agent/llm"
	"stoker/agent/llm/wire"
)

// reasoning translates the request's thinking level for the model.
func (c *Client) reasoning(k knowledge, req *wire.Request) {
	level := req.Thinking
	if level == "off" {
		level = wire.EffortOff
	}
	if req.Reasons = k.Reasons; !c.thinks(k) {
		return
	}
	// Claude chooses for itself from the generation that has the level "max"; before it, it takes a budget.
	adaptive := k.wire == "messages" && strings.Contains(c.options.Model, "claude") && (k.Window == 0 || slices.Contains(k.Efforts, "max"))
	alwaysThinks := strings.Contains(c.options.Model, "fable") || strings.Contains(c.options.Model, "mythos")
	switch {
	case level == "":
	case level == "auto":
		if req.Adaptive = adaptive; k.wire == "messages" && !adaptive {
			req.Budget = budget("medium")
		}
	case level == wire.EffortOff && (k.wire == "messages" && !alwaysThinks || req.EffortStyle != wire.EffortField):
		req.Effort = level
	case k.wire == "messages" && !adaptive:
		req.Budget = budget(level)
	case k.Efforts != nil:
		req.Effort = nearest(level, k.Efforts)
	case adaptive:
		req.Effort = nearest(level, []string{"low", "medium", "high", "xhigh"})
	case c.entry.Local:
		req.Effort = nearest(level, []string{wire.EffortOff, "low", "medium", "high"})
	case c.entry.Optional && level == wire.EffortOff && k.wire == "chat":
		req.Effort, req.EffortStyle = level, wire.EffortTemplate
	default:
		req.Effort = level
	}
}

// thinks is false only for a model that is known not to reason.
func (c *Client) thinks(k knowledge) bool {
	if k.served.Thinks != nil {
		return *k.served.Thinks
	}
	return k.Reasons || k.Name == "" && c.options.Models[c.Name()].Efforts == nil
}

func budget(level string) int {
	return map[string]int{"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 28672}[level]
}

// nearest returns the model's lowest effort that is at least the level, or else its highest.
func nearest(level string, efforts []string) string {
	order := []string{wire.EffortOff, "minimal", "low", "medium", "high", "xhigh", "max"}
	for _, effort := range efforts {
		if slices.Index(order, effort) >= slices.Index(order, level) {
			return effort
		}
	}
	return efforts[len(efforts)-1]
}

// Thinking says what a level means for this model.
func (c *Client) Thinking(level string) string {
	k := c.knowledge()
	req := wire.Request{Request: llm.Request{Thinking: level}, Dialect: c.entry.Dialect}
	switch c.reasoning(k, &req); {
	case !c.thinks(k):
		return c.Name() + " does not support thinking, so the level has no effect"
	case req.Budget > 0:
		return fmt.Sprintf("%s gets a budget of %d tokens", c.Name(), req.Budget)
	case req.Effort == wire.EffortOff:
		return c.Name() + " is asked not to reason"
	case req.Effort != "" && level == "off":
		return fmt.Sprintf("%s cannot stop reasoning, and gets its lowest effort, %s", c.Name(), req.Effort)
	case req.Effort != "":
		return fmt.Sprintf("%s gets the effort %s", c.Name(), req.Effort)
	}
	return c.Name() + " decides for itself"
}
