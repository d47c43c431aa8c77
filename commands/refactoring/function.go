package refactoring

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stoker/agent/app"
	"stoker/agent/change"
	"stoker/agent/llm"
	"stoker/agent/refactor"
	"stoker/agent/symbols"
	"stoker/commands"
)

//go:embed function.md
var functionPrompt string

func extractFunction() commands.Command {
	return commands.Command{
		Name: "extract-function", Summary: "Have the model turn the selection into a function",
		Help: "Sends the declaration around the editor's selection to the model. Its answer is checked for syntax errors, and in Go for type errors; " +
			"the model gets one chance to mend them. Then it is previewed like any refactoring.",
		Params: []commands.Param{{Name: "name", Optional: true}},
		Needs:  commands.Idle | commands.Model,
		Actions: func(a *app.App, spot commands.Spot) []commands.Action {
			if spot.Start == spot.End {
				return nil
			}
			if _, ok := enclosing(a, cursorAt(a, spot.Location)); !ok {
				return nil
			}
			return []commands.Action{{Title: "Extract function (asks the model)", Kind: "refactor.extract"}}
		},
		Run: runExtractFunction,
	}
}

// enclosing returns the declaration that a selection of more than one name is a part of.
func enclosing(a *app.App, at cursor) (refactor.Declaration, bool) {
	language := engine(a).Language(at.path)
	if language == nil || at.end <= at.start {
		return refactor.Declaration{}, false
	}
	selected := strings.TrimSpace(at.text[at.start:at.end])
	all := language.Declarations(at.path, at.text)
	i := slices.IndexFunc(all, func(d refactor.Declaration) bool {
		return d.Start < at.start && at.start < d.End && strings.TrimSpace(at.text[min(d.End, at.end):at.end]) == ""
	})
	if i < 0 || selected == "" || selected == at.Identifier {
		return refactor.Declaration{}, false
	}
	return all[i], true
}

func runExtractFunction(ctx context.Context, c *commands.Call) error {
	at := cursorAt(c.App, c.Where)
	d, ok := enclosing(c.App, at)
	if !ok {
		return app.Misuse("select some statements or an expression within one function in your editor first")
	}
	if c.Policy.Secret(at.path) {
		if err := c.Policy.ShareSecret(ctx, c.Front, at.path); err != nil {
			return err
		}
	}
	line, _ := change.Position(at.text[d.Start:], at.start-d.Start)
	task := fmt.Sprintf("The declaration, in %s:\n````\n%s\n````\nThe selection, from its line %d:\n````\n%s\n````",
		c.Workspace.Name(at.path), at.text[d.Start:d.End], line, at.text[at.start:at.end])
	if c.Has("name") {
		task += "\nCall the new function " + c.Arg("name") + "."
	}
	request := llm.Request{System: functionPrompt, Messages: []llm.Message{{Role: llm.User, Text: change.Plain(task)}}}
	turn := c.NewTurn(c.Front)
	var problems []string
	for range 2 {
		reply, err := turn.Consult(ctx, request)
		if err != nil {
			return err
		}
		code := change.WithLineEnd(codeBlock(reply.Message.Text), change.LineEnd(at.text))
		f := change.Replace(at.path, at.text, at.text[:d.Start]+code+at.text[d.End:])
		if problems, err = engine(c.App).Check(ctx, f); err != nil {
			return err
		}
		if !slices.ContainsFunc(engine(c.App).Language(at.path).Declarations(at.path, f.After()), func(now refactor.Declaration) bool { return now.Name == d.Name }) {
			problems = append(problems, d.Name+" is no longer declared")
		}
		if len(problems) == 0 {
			return apply(ctx, c, symbols.Plan{
				Set:   change.Set{Title: "Extract a function from " + d.Name, Files: []change.File{f}},
				Notes: []string{"The model wrote this change. It adds no error that stoker can find, which does not prove that it behaves the same."},
			})
		}
		request.Messages = append(request.Messages, reply.Message, llm.Message{Role: llm.User, Text: "That has errors. Answer again.\n" + strings.Join(problems, "\n")})
	}
	return errors.New("nothing was changed, as the model's code has errors:\n  " + strings.Join(problems, "\n  "))
}

// codeBlock returns what stands between the first fence and the last, or all of a reply without one.
func codeBlock(reply string) string {
	if _, rest, fenced := strings.Cut(reply, "```"); fenced {
		_, reply, _ = strings.Cut(rest, "\n")
		if end := strings.LastIndex(reply, "\n```"); end >= 0 {
			reply = reply[:end]
		}
	}
	return strings.TrimSpace(reply)
}
