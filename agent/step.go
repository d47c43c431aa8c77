package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"stoker/agent/config"
	"stoker/agent/llm"
	"stoker/agent/session"
	"stoker/agent/ui"
)

// step makes one model call and runs the tools that it asks for. It reports whether the reply was an answer.
func (t *Turn) step(ctx context.Context) (answered bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	model, err := t.Agent.Model(ctx)
	if err != nil {
		return false, err
	}
	t.Window = model.Model().Window
	req := llm.Request{
		System: t.Agent.System(), Messages: t.Log.Context().Messages,
		Thinking: t.Agent.Config.Get().Thinking, Session: t.Log.ID(),
	}
	if t.offered = nil; !model.Model().NoTools {
		t.offered = t.Tools(ctx)
	}
	for _, tool := range t.offered {
		if !tool.Unlisted {
			req.Tools = append(req.Tools, tool.Tool)
		}
	}
	send := Send(t.stream)
	for _, f := range slices.Backward(t.Agent.Features) {
		if next := send; f.Request != nil {
			send = func(ctx context.Context, req llm.Request) (llm.Reply, error) { return f.Request(ctx, t, req, next) }
		}
	}
	reply, err := send(ctx, req)
	if err != nil {
		return false, err
	}
	if err := t.keep(reply); err != nil {
		return false, err
	}
	switch {
	case reply.Truncated && len(reply.Message.Calls) > 0:
		return false, t.refuseCalls(reply.Message.Calls, "your reply hit the token limit, so this call was not run. Send it again in smaller pieces")
	case len(reply.Message.Calls) > 0:
		return false, t.runCalls(ctx, reply.Message.Calls)
	case reply.Rejected != "":
		return false, t.Add(Prompt{Text: Failure(errors.New("your tool call was malformed and did not run: " + reply.Rejected + ". Send it again, following the tool's schema")).Text})
	case reply.Truncated:
		ui.Notify(t.Front, ui.Warning, "The answer was cut off at the model's token limit. Say \"go on\" for the rest.")
	}
	return true, nil
}

// AllTools returns what the features offer, before the mode and the settings have had their say.
func (t *Turn) AllTools(ctx context.Context) []Tool {
	var tools []Tool
	for _, f := range t.Agent.Features {
		if f.Tools != nil {
			tools = f.Tools(ctx, t, tools)
		}
	}
	return tools
}

// Tools returns the tools that the model may call in this turn.
func (t *Turn) Tools(ctx context.Context) []Tool {
	return slices.DeleteFunc(t.AllTools(ctx), func(tool Tool) bool { return !t.Admits(tool) })
}

// Admits reports whether the mode and the settings let the model have a tool.
func (t *Turn) Admits(tool Tool) bool {
	settings := t.Agent.Config.Get()
	most := Writes
	if t.ReadOnly {
		most = Looks
	} else if cmp.Or(t.Mode, settings.Mode) == config.Plan {
		most = Runs
	}
	return tool.Access <= most && (settings.Tools != "lean" || tool.Lean) && !slices.Contains(settings.Disabled.Tools, tool.Name)
}

// stream is the innermost Send: it shows the reply as it arrives.
func (t *Turn) stream(ctx context.Context, req llm.Request) (llm.Reply, error) {
	// A hook may have withdrawn tools, and those must not run.
	t.offered = slices.DeleteFunc(t.offered, func(tool Tool) bool {
		return !slices.ContainsFunc(req.Tools, func(sent llm.Tool) bool { return sent.Name == tool.Name || tool.Unlisted })
	})
	var shown strings.Builder
	reply, err := t.call(ctx, req, func(d llm.Delta) {
		switch {
		case d.Text != "":
			if shown.Len() == 0 && t.spoke {
				d.Text = "\n\n" + d.Text
			}
			shown.WriteString(d.Text)
			t.Front.Emit(ui.Text{Text: d.Text})
		case d.Thinking != "":
			t.Front.Emit(ui.Thinking{Text: d.Thinking})
		case d.Retry != "":
			if shown.Len() > 0 {
				t.Front.Emit(ui.Retract{Text: shown.String()})
				shown.Reset()
			}
			ui.Notify(t.Front, ui.Warning, "%s", d.Retry)
		}
	})
	t.spoke = t.spoke || shown.Len() > 0
	if partial := strings.TrimSpace(shown.String()); ctx.Err() != nil && err != nil && partial != "" {
		// The user saw this much, and may refer to it. The cancel is the error to report.
		_ = t.Log.Append(session.Entry{Message: &llm.Message{Role: llm.Assistant, Text: partial}})
	}
	return reply, err
}

func (t *Turn) call(ctx context.Context, req llm.Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	if err := t.Budget.spend(); err != nil {
		return llm.Reply{}, err
	}
	model, err := t.Agent.Model(ctx)
	if err != nil {
		return llm.Reply{}, err
	}
	reply, err := model.Stream(ctx, req, onDelta)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return reply, err
}

// keep logs a step's reply.
func (t *Turn) keep(reply llm.Reply) error {
	m := reply.Message
	m.Role = llm.Assistant
	if m.Text != "" {
		t.Answer = m.Text
	}
	if m.Text == "" && len(m.Calls) == 0 {
		return t.meter(reply.Usage) // providers refuse an empty message in the history
	}
	if t.Log != t.Agent.Log() {
		if err := t.meter(reply.Usage); err != nil {
			return err
		}
	}
	defer t.Agent.Announce()
	return t.store(session.Entry{Message: &m, Usage: &reply.Usage, Stored: t.withoutSecrets(m)})
}

func (t *Turn) meter(usage llm.Usage) error {
	defer t.Agent.Announce()
	return t.Agent.Log().Append(session.Entry{Kind: session.KindUsage, Usage: &usage})
}

// Consult makes a model call beside the conversation. It is metered and spends the budget, shows
// nothing but retries, and may be called from several goroutines.
func (t *Turn) Consult(ctx context.Context, req llm.Request) (llm.Reply, error) {
	reply, err := t.call(ctx, req, func(d llm.Delta) {
		if d.Retry != "" {
			ui.Notify(t.Front, ui.Warning, "%s", d.Retry)
		}
	})
	if err != nil {
		return reply, err
	}
	return reply, t.meter(reply.Usage)
}

// Query is Consult for a plain question with instructions and no tools.
func (t *Turn) Query(ctx context.Context, system, question string) (string, error) {
	reply, err := t.Consult(ctx, llm.Request{System: system, Messages: []llm.Message{{Role: llm.User, Text: question}}})
	return strings.TrimSpace(reply.Message.Text), err
}
