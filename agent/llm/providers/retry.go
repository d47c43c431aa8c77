package providers

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"stoker/agent/llm"
	"stoker/agent/llm/local"
	"stoker/agent/llm/wire"
)

const (
	longestWait = 90 * time.Second // a provider that asks for more is given up on at once
	standInTime = 5 * time.Minute  // how long a fallback answers before the chosen model is tried again
)

type fallback struct {
	client *Client
	until  time.Time
}

func (c *Client) retry() Retry {
	if c.options.Retry == nil {
		return Retry{Times: 4, Delay: 500 * time.Millisecond, Idle: 5 * time.Minute}
	}
	return c.options.Retry()
}

// standIn returns the fallback while it answers for c.
func (c *Client) standIn() *Client {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.fallback.until) {
		return c.fallback.client
	}
	return nil
}

// Stream implements llm.Provider. Calls are returned only with a whole reply, so a retry repeats no tool.
func (c *Client) Stream(ctx context.Context, req llm.Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	if onDelta == nil {
		onDelta = func(llm.Delta) {}
	}
	if other := c.standIn(); other != nil {
		return other.Stream(ctx, req, onDelta)
	}
	reply, err := c.persist(ctx, req, onDelta)
	failure, ok := errors.AsType[*wire.Error](err)
	if !ok || c.options.Fallback == "" || failure.Kind != wire.Quota && !transient(failure) {
		return reply, err
	}
	other, openErr := c.openFallback(ctx)
	if openErr != nil {
		return reply, fmt.Errorf("%w\nfallback_model cannot stand in: %v", err, openErr)
	} else if other.Name() == c.Name() {
		return reply, err
	}
	onDelta(llm.Delta{Retry: fmt.Sprintf("%s; falling back to %s", c.describe(failure), other.Name())})
	reply, otherErr := other.Stream(ctx, req, onDelta)
	if otherErr != nil {
		return reply, fmt.Errorf("%v\nThe fallback failed too: %w", err, otherErr)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fallback = fallback{other, time.Now().Add(standInTime)}
	return reply, nil
}

func (c *Client) openFallback(ctx context.Context) (*Client, error) {
	o := c.options.Switch(c.options.Fallback)
	o.Fallback, o.Window = "", 0
	return Open(ctx, o)
}

// persist makes attempts until one succeeds or the next would be in vain.
func (c *Client) persist(ctx context.Context, req llm.Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	for retried := 0; ; {
		reply, err := c.attempt(ctx, req, onDelta)
		if err != nil && ctx.Err() != nil {
			return llm.Reply{}, ctx.Err()
		}
		failure, ok := errors.AsType[*wire.Error](err)
		if !ok {
			return reply, err
		}
		if failure.Kind == wire.BadCall {
			return llm.Reply{Message: llm.Message{Role: llm.Assistant, Maker: c.Name()}, Rejected: failure.Message}, nil
		}
		if change := c.adapt(failure); change != "" {
			onDelta(llm.Delta{Retry: fmt.Sprintf("%s; %s", c.describe(failure), change)})
			continue
		}
		limit := c.retries(failure)
		if retried >= limit || failure.Wait > longestWait {
			return llm.Reply{}, c.explain(failure, retried)
		}
		wait := failure.Wait
		if wait == 0 {
			wait = time.Duration(float64(min(c.retry().Delay<<min(retried, 10), longestWait)) * (1 + rand.Float64()/4))
		}
		retried++
		onDelta(llm.Delta{Retry: fmt.Sprintf("%s; retry %d of %d in %v", c.describe(failure), retried, limit, wait.Round(100*time.Millisecond))})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return llm.Reply{}, ctx.Err()
		}
	}
}

func transient(e *wire.Error) bool {
	return e.Kind == wire.Overloaded || e.Kind == wire.Throttled || e.Kind == wire.Cut || e.Kind == wire.Silent || e.Kind == wire.Unreachable
}

// retries returns how often a failure is worth another attempt.
func (c *Client) retries(e *wire.Error) int {
	switch times := c.retry().Times; {
	case e.Kind == wire.Silent, e.Kind == wire.Unreachable && local.Near(c.address):
		return min(times, 1)
	case transient(e):
		return times
	}
	return 0
}

// adapt learns from a refusal and, if the next attempt will differ, says how. No change is made twice.
func (c *Client) adapt(e *wire.Error) (change string) {
	c.learn(func(k *knowledge) {
		switch {
		case e.Kind == wire.TooLong && e.Window > 0:
			k.served.Window = e.Window
		case e.Kind == wire.NoTools && !k.served.NoTools:
			k.served.NoTools, change = true, "describing the tools in the prompt instead"
		case e.Kind == wire.NoImages && !k.Blind:
			k.Blind, change = true, "going on without images"
		case e.Kind == wire.NotFound && c.moved && k.wire == "responses" && c.chosenWire == "" && c.entry.Wire == "":
			k.wire, change = "chat", "trying Chat Completions instead of Responses"
		}
	})
	return change
}

func (c *Client) describe(e *wire.Error) string {
	if e.Status != 0 {
		return fmt.Sprintf("%s answered %d: %s", c.entry.Name, e.Status, e.Message)
	}
	return c.entry.Name + ": " + e.Message
}

// An explained error keeps its cause for errors.Is.
type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

// explain says what happened and what to do.
func (c *Client) explain(e *wire.Error, retried int) error {
	text := c.describe(e)
	if retried > 0 {
		text += fmt.Sprintf(" (tried %d times)", retried+1)
	}
	if advice := c.advice(e); advice != "" {
		text += "\n" + advice
	}
	return explained{text, e}
}

func (c *Client) advice(e *wire.Error) string {
	const other = "pick another model with /model."
	if e.Wait > longestWait && (transient(e) || e.Kind == wire.Quota) {
		return fmt.Sprintf("The limit resets at %s, in %v. Try again then, or %s",
			time.Now().Add(e.Wait).Format("15:04 on Mon 2 Jan (MST)"), e.Wait.Round(time.Minute), other)
	}
	switch e.Kind {
	case wire.Throttled:
		return "This is a rate limit. Wait a little and /retry, or " + other
	case wire.Overloaded, wire.Cut:
		return "Send it again with /retry, or " + other
	case wire.Silent:
		return "The idle timeout passed. If the model is just slow, raise idle_timeout."
	case wire.Unreachable:
		if c.entry.Name == Managed {
			return "The model's server has stopped. /retry starts it again."
		} else if local.Near(c.address) {
			return "Start the server at " + hostOf(c.address) + ", or check base_url."
		}
		return "Check the network, HTTPS_PROXY and the address " + hostOf(c.address) + "."
	case wire.Quota:
		return "The quota or credit is spent, so a retry will not help. Add credit, or " + other
	case wire.BadKey:
		if c.entry.Token != nil {
			return "Sign in again with /login."
		} else if c.key != "" {
			return "Check the key in " + c.keySource + ", and that it may use " + c.options.Model + "."
		} else if len(c.entry.Keys) > 0 {
			return "No key was sent: export " + c.entry.Keys[0] + "."
		}
		return "No key was sent: set api_key or STOKER_API_KEY."
	case wire.NotFound:
		return fmt.Sprintf("Check the model's name, %s (/model list shows the known ones), and base_url, which usually ends in /v1.", c.options.Model)
	case wire.TooLong:
		return "The conversation does not fit the model's context window: /compact or /clear it."
	}
	return ""
}
