package symbols

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/permission"
	"stoker/agent/refactor"
	"stoker/agent/ui"
)

var (
	//go:embed rename_symbol.md
	renamePage string
	//go:embed move_symbol.md
	movePage string
	//go:embed find_symbol.md
	findPage string
)

const maxReferences = 100

func (e *Engine) tools() func(context.Context, *agent.Turn, []agent.Tool) []agent.Tool {
	tools := sync.OnceValue(func() []agent.Tool {
		writes := agent.Traits{Access: agent.Writes, Kind: "code"}
		return []agent.Tool{
			agent.NewTool(findPage, agent.Traits{Access: agent.Looks, Kind: "code", Parallel: true}, e.prepareFind),
			agent.NewTool(renamePage, writes, e.prepareRename),
			agent.NewTool(movePage, writes, e.prepareMove),
		}
	})
	return func(_ context.Context, _ *agent.Turn, list []agent.Tool) []agent.Tool {
		return append(list, tools()...)
	}
}

// toolTarget reads a target that the model wrote. Errors quote code, so it has to lie where the model may read unasked.
func (e *Engine) toolTarget(written, path string) (refactor.Target, error) {
	target, err := e.Target(written, path)
	if _, _, inside := e.agent.Workspace.RootOf(target.Path); target.Path != "" && (!inside || e.agent.Policy.Secret(target.Path)) {
		return target, errors.New("this tool works on the project's source files only; use read")
	}
	return target, err
}

type renameArgs struct {
	Old  string `json:"old_name"`
	New  string `json:"new_name"`
	Path string
	Text bool
}

func (e *Engine) prepareRename(ctx context.Context, t *agent.Turn, args renameArgs) (agent.Action, error) {
	var plan Plan
	target, err := e.toolTarget(args.Old, args.Path)
	switch {
	case err != nil:
	case args.Text:
		plan, err = e.RenameText(ctx, args.Old, args.New, args.Path)
	default:
		plan, err = e.Rename(ctx, onlyDoubts{t.Front}, target, args.New)
	}
	if errors.Is(err, ErrNotExact) {
		err = fmt.Errorf(`%w. Check the name with search, or pass "text": true to replace whole words`, err)
	}
	return e.action(args.Old+" to "+args.New, plan), err
}

// onlyDoubts keeps an ambiguous name from the user: the model wrote it, so the model gets the candidates.
type onlyDoubts struct{ ui.Frontend }

func (f onlyDoubts) Ask(ctx context.Context, q ui.Question) (ui.Answer, error) {
	if !q.Multiple {
		return ui.Answer{}, ui.ErrNoAnswer
	}
	return f.Frontend.Ask(ctx, q)
}

type moveArgs struct{ Name, Path, To string }

func (e *Engine) prepareMove(ctx context.Context, t *agent.Turn, args moveArgs) (agent.Action, error) {
	var plan Plan
	target, err := e.toolTarget(args.Name, args.Path)
	switch {
	case err != nil:
	case e.Language(args.To) != nil:
		plan, err = e.Extract(ctx, onlyDoubts{t.Front}, args.Name, args.Path, args.To)
	default:
		plan, err = e.Move(ctx, onlyDoubts{t.Front}, target, args.To)
	}
	return e.action(args.Name+" to "+args.To, plan), err
}

func (e *Engine) action(summary string, plan Plan) agent.Action {
	// The plan's notes may quote what it changes.
	secrets := slices.DeleteFunc(plan.Set.Paths(), func(path string) bool { return !e.agent.Policy.Secret(path) })
	return agent.Action{
		Summary: summary,
		Needs:   permission.Request{Change: plan.Set, Whole: true, Reads: secrets},
		Do: func(ctx context.Context, j agent.Job) (agent.Result, error) {
			result, err := j.Apply(ctx)
			if err != nil {
				return result, err
			}
			result.Summary = plan.Summary()
			result.Text = strings.Join(append([]string{result.Text}, plan.Notes...), "\n")
			if left, any := e.Leftovers(ctx, plan); any {
				result.Text += "\n" + ui.Output(left)
			}
			return result, nil
		},
	}
}

type findArgs struct{ Name, Path string }

func (e *Engine) prepareFind(_ context.Context, _ *agent.Turn, args findArgs) (agent.Action, error) {
	target, err := e.toolTarget(args.Name, args.Path)
	return agent.Action{Summary: args.Name, Do: func(ctx context.Context, _ agent.Job) (agent.Result, error) {
		definitions, references, err := e.Find(ctx, target)
		if ambiguous, ok := errors.AsType[*refactor.Ambiguous](err); ok {
			return agent.Result{Text: ambiguous.Error()}, nil
		}
		if errors.Is(err, errNoLanguage) {
			err = fmt.Errorf("%s: %w; use search", args.Name, err)
		}
		if err != nil {
			return agent.Result{}, err
		}
		text := e.list("Declared:", definitions) + e.list(ui.Count(len(references), "reference")+":", references)
		return agent.Result{Text: text, Summary: ui.Count(len(references), "reference")}, nil
	}}, err
}

func (e *Engine) list(title string, places []ui.Place) string {
	shown := places[:min(len(places), maxReferences)]
	for i, place := range shown {
		if shown[i].Name = e.agent.Workspace.Name(place.Path); e.agent.Policy.SecretName(place.Path) {
			shown[i].Text = ""
		}
	}
	text := ui.Output(ui.Places{Title: title, Places: shown})
	if len(places) > len(shown) {
		text += fmt.Sprintf("[and %d more]\n", len(places)-len(shown))
	}
	return text
}

// reportSyntax tells the model at once of the syntax errors that a call has added.
func (e *Engine) reportSyntax(ctx context.Context, _ *agent.Turn, call llm.Call, next agent.Invoke) agent.Result {
	result := next(ctx, call)
	if added := e.newSyntaxErrors(result.Changed); len(added) > 0 {
		result.Text += "\nThe change was made, but it adds syntax errors; mend them:\n" + strings.Join(added, "\n")
	}
	return result
}
