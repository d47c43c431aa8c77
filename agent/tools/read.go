package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/config"
	"stoker/agent/llm"
	"stoker/agent/permission"
	"stoker/agent/proc"
	"stoker/agent/session"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

const pageLines = 2000

type readArgs struct {
	Path          string
	Offset, Limit int
}

func prepareRead(_ context.Context, t *agent.Turn, args readArgs) (agent.Action, error) {
	w := t.Agent.Workspace
	path := w.Abs(args.Path)
	return agent.Action{
		Summary: w.Name(path),
		Needs:   permission.Request{Reads: []string{path}},
		Do: func(context.Context, agent.Job) (agent.Result, error) {
			text, err := w.Read(path)
			if errors.Is(err, workspace.ErrFolder) {
				names, err := w.List(path)
				return agent.Result{Text: cmp.Or(strings.Join(names, "\n"), "(empty folder)"), Summary: ui.Count(len(names), "entry")}, err
			}
			if err != nil {
				return agent.Result{}, explain(w, path, err)
			}
			if workspace.Binary(text) {
				return readImage(text)
			}
			return readPageOf(t, path, text, args)
		},
	}, nil
}

// explain adds the way to recover to an error of reading.
func explain(w *workspace.Workspace, path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, _, inside := w.RootOf(path); inside {
		if names, _ := w.List(filepath.Dir(path)); len(names) > 0 {
			nearest := filepath.Join(filepath.Dir(path), config.Nearest(filepath.Base(path), names))
			return fmt.Errorf("%s does not exist; the nearest name is %s. Read a folder to list it", w.Name(path), w.Name(nearest))
		}
	}
	return fmt.Errorf("%s does not exist. Paths start from the project folder; read \".\" to list it", w.Name(path))
}

func readImage(raw string) (agent.Result, error) {
	image, err := llm.NewImage(raw)
	if err != nil {
		return agent.Result{}, err
	}
	return agent.Result{Text: "An image (" + image.MediaType + ").", Images: []llm.Image{image}}, nil
}

func readPageOf(t *agent.Turn, path, raw string, args readArgs) (agent.Result, error) {
	text := change.Plain(raw)
	total, from := change.Lines(text), max(args.Offset-1, 0)
	if total == 0 {
		return agent.Result{Text: "(empty file)"}, nil
	}
	if from >= total {
		return agent.Result{}, fmt.Errorf("the file has only %s; use a lower offset", ui.Count(total, "line"))
	}
	if args.Limit <= 0 {
		args.Limit = pageLines
	}
	text = text[change.Offset(text, from+1, 1):]
	room, size, to := t.ResultLimit(), 0, from
	for line := range strings.Lines(text) {
		if to-from == args.Limit || size+len(line) > room {
			break
		}
		size, to = size+len(line), to+1
	}
	if to == from {
		line, _, _ := strings.Cut(text, "\n")
		return agent.Result{Text: fmt.Sprintf("%s\n[line %d of %d is too long to show whole]", proc.Shorten(line, room), from+1, total)}, nil
	}
	result := agent.Result{Text: text[:size], Summary: ui.Count(to-from, "line"), Seen: []session.Sight{t.Agent.Sight(path, raw, from, to)}}
	if to < total {
		result.Text += fmt.Sprintf("[lines %d-%d of %d; go on with offset %d]", from+1, to, total, to+1)
	}
	return result, nil
}
