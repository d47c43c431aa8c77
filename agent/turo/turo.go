// Package turo passes prose through the outside turo program, to spend fewer tokens.
package turo

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

// Installed reports whether turo is on PATH.
func Installed() bool {
	_, err := exec.LookPath("turo")
	return err == nil
}

// New returns the feature. It has to come before those that attach to a prompt.
func New(a *agent.Agent) agent.Feature {
	return agent.Feature{Status: agent.Badge("turo", func() bool { return a.Config.Get().Turo.On }), Hooks: agent.Hooks{
		Prompt: func(ctx context.Context, t *agent.Turn, p *agent.Prompt) error {
			if p.Attached == nil {
				p.Text = reduce(ctx, t, p.Text)
			}
			return ctx.Err()
		},
		// Of the results only web pages are prose.
		Tool: func(ctx context.Context, t *agent.Turn, call llm.Call, next agent.Invoke) agent.Result {
			result := next(ctx, call)
			if tool, _ := t.Tool(call.Name); tool.Kind == "web" && !result.Failed {
				result.Text = reduce(ctx, t, result.Text)
			}
			return result
		},
	}}
}

// reduce leaves fenced code alone, and keeps each stretch of prose unless turo shortens it and spares its paths and names.
func reduce(ctx context.Context, t *agent.Turn, text string) string {
	const fence, mostStretches = "```", 50
	if !t.Agent.Config.Get().Turo.On {
		return text
	}
	parts := strings.Split(text, fence)
	for i := 0; i < min(len(parts), 2*mostStretches); i += 2 {
		prose := strings.TrimSpace(parts[i])
		if prose == "" {
			continue
		}
		short, err := run(ctx, t.Agent, prose)
		if err != nil {
			ui.Notify(t.Front, ui.Warning, "turo failed (%v), so the text goes as it is.", err)
			return text
		}
		if short != "" && len(short) < len(prose) && !slices.ContainsFunc(verbatim(prose), func(word string) bool { return !strings.Contains(short, word) }) {
			parts[i] = strings.Replace(parts[i], prose, short, 1)
		}
	}
	return strings.Join(parts, fence)
}

// verbatim returns what must stay whole: code spans, indented lines, and words that look like paths or identifiers.
func verbatim(prose string) []string {
	var keep []string
	for i, span := range strings.Split(prose, "`") {
		if i%2 == 1 {
			keep = append(keep, span)
		}
	}
	for line := range strings.Lines(prose) {
		if strings.HasPrefix(line, "\t") || strings.HasPrefix(line, "    ") {
			keep = append(keep, strings.TrimRight(line, "\r\n"))
		}
	}
	for word := range strings.FieldsSeq(prose) {
		word = strings.TrimRight(strings.TrimLeft(word, "(\"'`"), ".,:;!?)\"'`")
		if len(word) > 1 && (strings.ContainsAny(word, `/\._@=(`) || word[1:] != strings.ToLower(word[1:]) && word != strings.ToUpper(word)) {
			keep = append(keep, word)
		}
	}
	return keep
}

// run gives the stages as variables, which a turo that lacks one passes over; it would refuse the flag.
func run(ctx context.Context, a *agent.Agent, prose string) (string, error) {
	s := a.Config.Get().Turo
	cmd := proc.Cmd{Argv: []string{"turo", "--level", s.Level}, Stdin: strings.NewReader(prose), Timeout: 10 * time.Second}
	for stage, on := range map[string]bool{"FILLER": s.Filler, "SYNONYMS": s.Synonyms, "GLOSS": s.Gloss, "DEFMATCH": s.Defmatch, "ARROWS": s.Arrows} {
		cmd.Env = append(cmd.Env, fmt.Sprintf("TURO_%s=%s", stage, ui.OnOff(on)))
	}
	out, err := a.Workspace.Procs.Output(ctx, cmd)
	return strings.TrimSpace(out), err
}
