package mention

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"stoker/agent"
	"stoker/agent/proc"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

const (
	maxQuoted     = 8
	quotedTimeout = 30 * time.Second
)

// offerQuoted asks once whether to attach the text files, and the output of the read-only commands, that a prompt has in quotes.
func offerQuoted(ctx context.Context, t *agent.Turn, p *agent.Prompt, files *Files) error {
	if !t.Agent.Config.Get().Autocontext || !t.Front.Attended() || strings.HasPrefix(p.Typed, "/") {
		return nil
	}
	w := t.Agent.Workspace
	var paths, commands, shown []string
	for _, span := range quotedSpans(p.Typed) {
		path := w.Abs(span)
		switch text, err := w.Read(path); {
		case len(shown) == maxQuoted:
		case err == nil:
			if !workspace.Binary(text) && !t.Agent.Policy.Secret(path) && !slices.Contains(p.Attached, w.Name(path)) {
				paths, shown = append(paths, path), append(shown, "file: "+w.Name(workspace.Resolve(path)))
			}
		case readsAsCommand(w, span) && t.Agent.Policy.Harmless(ctx, span):
			commands, shown = append(commands, span), append(shown, "command: "+span)
		}
	}
	if shown == nil || !ui.Confirm(ctx, t.Front, "Add these to your message?", strings.Join(shown, "\n")) {
		return ctx.Err()
	}
	if files == nil {
		files = NewFiles(ctx, t, p)
	}
	for _, path := range paths {
		if err := files.addFile(ctx, path, 0, 0); err != nil {
			ui.Notify(t.Front, ui.Warning, "%v.", err)
		}
	}
	for _, line := range commands {
		if err := files.addOutput(ctx, line); err != nil {
			ui.Notify(t.Front, ui.Warning, "%s was left out: %v.", line, err)
		}
	}
	return ctx.Err()
}

// quotedSpans returns what stands in quotes or in $(...), outside code fences. The apostrophe of "it's" opens nothing.
func quotedSpans(text string) (spans []string) {
	if !strings.ContainsAny(text, `"'“$`) {
		return nil
	}
	const most = 50
	pattern := regexp.MustCompile(`\$\(([^()]+)\)|"([^"]+)"|“([^”]+)”|\B'([^']+)'\B`)
	fenced := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		for _, match := range pattern.FindAllStringSubmatch(line, most) {
			if span := strings.TrimSpace(strings.Join(match[1:], "")); !fenced && span != "" && len(spans) < most && !slices.Contains(spans, span) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

// readsAsCommand tells "df -h" and "cat go.mod" from "file not found" and "true", which a shell would take too.
func readsAsCommand(w *workspace.Workspace, span string) bool {
	words := strings.Fields(span)
	return slices.Contains(strings.Fields("ls pwd df du ps git go docker uname whoami uptime nproc rg grep"), words[0]) ||
		slices.ContainsFunc(words[1:], func(word string) bool {
			_, err := os.Stat(w.Abs(word))
			return err == nil || len(word) > 1 && word[0] == '-' || word == "|"
		})
}

func (f *Files) addOutput(ctx context.Context, line string) error {
	output := proc.NewExcerpt(max(min(f.room, 32<<10), 1<<10))
	_, err := f.turn.Agent.Workspace.Run(ctx, f.turn.Front, proc.Cmd{Argv: proc.Shell(line), Stdout: output, Timeout: quotedTimeout})
	text := output.String()
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		text += fmt.Sprintf("[exit status %d]", exit.Code)
	} else if err != nil {
		return err
	}
	f.attach(line, text, "its output")
	return nil
}
