package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/config"
	"stoker/agent/proc"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

const (
	defaultTimeout = time.Minute
	maxOutput      = 8 << 10
)

// An event is what a hook reads on stdin.
type event struct {
	Version int             `json:"version"`
	Event   string          `json:"event"`
	Session string          `json:"session"`
	Root    string          `json:"root"`
	Files   []string        `json:"files"` // absolute
	Tool    string          `json:"tool,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"`
	Result  *outcome        `json:"result,omitempty"`
	Prompt  string          `json:"prompt,omitempty"`
	Answer  string          `json:"answer,omitempty"`
}

type outcome struct {
	Text   string `json:"text"`
	Failed bool   `json:"failed"`
}

type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", s) }

// run runs a hook if it applies to the event. Its error is a clause that names the hook, with its output.
func run(ctx context.Context, t *agent.Turn, hook config.Hook, e event) error {
	w := t.Agent.Workspace
	files, applies, err := match(w, hook, e)
	output := proc.NewExcerpt(maxOutput)
	if applies {
		e.Version, e.Session, e.Root, e.Files = 1, t.Agent.Log().ID(), w.Root(), files
		err = start(ctx, t, hook, e, output)
	}
	if err == nil {
		return nil
	}
	said := strings.TrimSpace(strings.ToValidUTF8(output.String(), "\uFFFD"))
	if said != "" {
		t.Agent.Policy.LearnSecrets()
		said = ":\n" + t.Agent.Policy.Redact(said)
	}
	return fmt.Errorf("the %s hook `%s` failed (%w)%s", e.Event, ui.OneLine(hook.Command, 60), err, said)
}

func start(ctx context.Context, t *agent.Turn, hook config.Hook, e event, output *proc.Excerpt) error {
	var input bytes.Buffer
	encoder := json.NewEncoder(&input)
	encoder.SetEscapeHTML(false) // a hook may grep for && or >
	if err := encoder.Encode(e); err != nil {
		return err
	}
	w := t.Agent.Workspace
	cmd := proc.Cmd{
		Argv: slices.Concat(proc.Shell(hook.Command), []string{e.Event}, e.Files), Dir: w.Root(),
		Stdin: &input, Stdout: output, Timeout: cmp.Or(hook.Timeout, defaultTimeout),
	}
	var err error
	if e.Event != "before_tool" && len(e.Files) > 0 {
		_, err = w.Run(ctx, t.Front, cmd) // it has to find the edits on the disk
	} else {
		err = w.Procs.Run(ctx, cmd)
	}
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return exitStatus(exit.Code)
	}
	if errors.Is(err, proc.ErrTimeout) {
		return fmt.Errorf("%w after %v; its timeout setting can give it longer", err, cmd.Timeout)
	}
	return err
}

// runAndRecord also makes what a hook does to the changed files, such as formatting, part of what /undo takes back.
func runAndRecord(ctx context.Context, t *agent.Turn, hook config.Hook, e event) (rewritten []string, err error) {
	w := t.Agent.Workspace
	before := map[string]string{}
	for _, path := range e.Files {
		if text, err := w.Read(path); err == nil {
			before[path] = text
		}
	}
	e.Files = slices.DeleteFunc(slices.Clone(e.Files), func(path string) bool {
		_, exists := before[path]
		return !exists
	})
	err = run(ctx, t, hook, e)
	var set change.Set
	unsaved := w.Unsaved()
	for _, path := range e.Files {
		_, typedIn := unsaved[path]
		if now, err := w.Read(path); err == nil && !typedIn && now != before[path] {
			set.Files, rewritten = append(set.Files, change.Replace(path, before[path], now)), append(rewritten, w.Name(path))
		}
	}
	if len(set.Files) > 0 {
		w.Applied(ctx, set)
	}
	return rewritten, err
}

// match returns the event's files that a hook asks for. A hook that cannot be understood is an error, so a guard never lapses unseen.
func match(w *workspace.Workspace, hook config.Hook, e event) (files []string, applies bool, err error) {
	if strings.TrimSpace(hook.Command) == "" {
		return nil, false, errors.New("it has no command; give it one in the settings")
	}
	for _, pattern := range slices.Concat(hook.Tools, hook.Files) {
		if !doublestar.ValidatePattern(pattern) {
			return nil, false, fmt.Errorf("%q is not a valid pattern; mend it in the settings", pattern)
		}
	}
	if e.Tool != "" && !matchesAny(hook.Tools, e.Tool) {
		return nil, false, nil
	}
	files = []string{}
	for _, file := range e.Files {
		for _, name := range []string{w.Name(file), w.Name(workspace.Resolve(file))} {
			if name = filepath.ToSlash(name); matchesAny(hook.Files, name) || matchesAny(hook.Files, path.Base(name)) {
				files = append(files, file)
				break
			}
		}
	}
	return files, len(hook.Files) == 0 || len(files) > 0, nil
}

func matchesAny(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "./"), name)
	})
}
