package compact

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/proc"
	"stoker/agent/session"
	"stoker/agent/ui"
)

//go:embed summarise.md
var instructions string

const summaryHeading = "A summary of the conversation so far:\n"

// storable returns a message without any secret file's text, since a summary goes into the log.
func storable(e *session.Entry, m llm.Message) llm.Message {
	if e.Stored != nil {
		return *e.Stored
	}
	return m
}

// transcript writes out the first n messages in about size bytes. An earlier summary gets a share of its own.
func transcript(c session.Context, n, size, perMessage int, results bool) string {
	var earlier, text strings.Builder
	for i, m := range c.Messages[:n] {
		m = storable(c.Entries[i], m)
		if summary, ok := strings.CutPrefix(m.Text, summaryHeading); ok && c.Entries[i].ID == 0 {
			earlier.WriteString(summary + "\n")
			continue
		}
		if limit := perMessage; m.Text != "" && (m.Role != llm.Result || results) {
			if m.Role == llm.User {
				limit *= 4
			}
			fmt.Fprintf(&text, "%s: %s\n", m.Role, proc.Shorten(m.Text, limit))
		}
		for _, call := range m.Calls {
			fmt.Fprintf(&text, "call: %s %s\n", call.Name, proc.Shorten(call.Args, perMessage/2))
		}
	}
	head := proc.Shorten(earlier.String(), size/2)
	return head + proc.Shorten(text.String(), size-len(head))
}

// outline is the summary that needs no model.
func outline(c session.Context, n, tokens int) string { return transcript(c, n, tokens*4, 200, false) }

// summarise has the model sum up the first n messages, in a request of at most room tokens.
func summarise(ctx context.Context, t *agent.Turn, c session.Context, n, room int) (string, error) {
	// A summary is no step of the user's, and cannot recur without one.
	side := t.Sub(t.Front)
	side.Budget = nil
	// Two bytes a token leave room for the answer, also in scripts that take more tokens.
	summary, err := side.Query(ctx, instructions, transcript(c, n, max(room*2, 2000), 2000, true))
	if err == nil && summary == "" {
		err = errors.New("its reply was empty")
	}
	return proc.Shorten(summary, max(room*2/3, 2000)), err
}

// Summary sums up the whole context, without the model if that fails.
func Summary(ctx context.Context, t *agent.Turn, window int) string {
	c := t.Log.Context()
	summary, err := summarise(ctx, t, c, len(c.Messages), window)
	if err != nil {
		return outline(c, len(c.Messages), 1000)
	}
	return summary
}

// describe says what a cut saves, and what is still in context.
func describe(t *agent.Turn, g gauge, before, after session.Context) string {
	var kept []string
	if len(after.Messages) > 0 && strings.HasPrefix(after.Messages[0].Text, summaryHeading) {
		kept = append(kept, "a summary")
	}
	for i, e := range after.Entries {
		if m := after.Messages[i]; m.Role == llm.User && (e.IsPrompt() || e.ID == 0 && i > 0) {
			kept = append(kept, fmt.Sprintf("%q", ui.OneLine(m.Text, 40)))
		}
		for _, sight := range e.Seen {
			if name := t.Agent.Workspace.Name(sight.Path); !slices.Contains(kept, name) {
				kept = append(kept, name)
			}
		}
	}
	const most = 12
	if len(kept) > most {
		kept = append(kept[:most], fmt.Sprintf("%d more", len(kept)-most))
	}
	return fmt.Sprintf("%d → %d messages, about %s → %s tokens. Still in context: %s.",
		len(before.Messages), len(after.Messages), ui.Tokens(g.tokens(before)), ui.Tokens(g.tokens(after)), strings.Join(kept, ", "))
}
