package limits

import (
	"slices"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/session"
)

// capHistory leaves the oldest turns out of the context. The log keeps them, and the running turn is never cut.
func capHistory(t *agent.Turn, req *llm.Request) error {
	l := t.Agent.Config.Get().Limits
	if l.HistoryTurns == 0 && l.HistoryTokens == 0 {
		return nil
	}
	c := t.Log.Context()
	keep, turns, tokens := 0, 0, 0
	for i, e := range slices.Backward(c.Entries) {
		if keep > 0 && e.ID <= t.Start {
			tokens += session.Estimate(c.Messages[i])
		}
		if !e.IsPrompt() {
			continue
		}
		if e.ID <= t.Start {
			turns++
		}
		if keep > 0 && (reached(turns-1, l.HistoryTurns) || reached(tokens-1, int(l.HistoryTokens))) {
			err := t.Log.Append(session.Entry{Kind: session.KindCut, Cut: &session.Cut{Keep: keep}})
			req.Messages = t.Log.Context().Messages
			return err
		}
		keep = e.ID
	}
	return nil
}
