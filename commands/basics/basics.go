// Package basics has the commands that tell about stoker and control the running turn.
package basics

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"stoker/agent/ui"
	"stoker/commands"
)

// Group returns the commands.
func Group() commands.Group {
	return commands.Group{Name: "Basics", Commands: []commands.Command{
		{
			Name: "help", Summary: "List the commands, or explain one", Needs: commands.Anytime,
			Params: []commands.Param{{Name: "command", Optional: true}}, Run: help,
		},
		{Name: "status", Summary: "Show the model, mode, folder, context and todos", Run: status},
		{Name: "config", Summary: "Show every setting with its value and its source", Run: showConfig},
		{Name: "version", Summary: "Show stoker's version", Needs: commands.Anytime, Run: version},
		{Name: "cancel", Summary: "Stop the running turn", Needs: commands.Anytime, Run: cancel},
		{
			Name: "approve", Summary: "Answer the waiting question with yes, an option or a text", Needs: commands.Anytime,
			Params: []commands.Param{{Name: "answer", Optional: true, Rest: true}}, Run: approve,
		},
		{
			Name: "deny", Summary: "Answer the waiting question with no", Needs: commands.Anytime,
			Params: []commands.Param{{Name: "reason", Optional: true, Rest: true}}, Run: deny,
		},
		{Name: "quit", Aliases: []string{"exit"}, Summary: "Leave stoker", Needs: commands.Anytime, Run: quit},
	}}
}

func version(_ context.Context, c *commands.Call) error {
	c.Print("stoker %s (%s/%s)", c.Version, runtime.GOOS, runtime.GOARCH)
	return nil
}

func cancel(_ context.Context, c *commands.Call) error {
	if c.Cancel() == 0 {
		c.Print("Nothing is running.")
	} else {
		c.Print("Cancelled.")
	}
	return nil
}

func quit(_ context.Context, c *commands.Call) error {
	c.Front.Emit(ui.Request{Action: ui.Quit})
	return nil
}

func approve(_ context.Context, c *commands.Call) error {
	return c.Answer(func(q ui.Question) (ui.Answer, error) {
		given := c.Arg("answer")
		if len(q.Options) == 0 {
			if given == "" {
				return ui.Answer{}, errors.New("the question needs a text: /approve TEXT")
			}
			return ui.Answer{Value: given}, nil
		}
		var ids []string
		for _, option := range q.Options {
			ids = append(ids, option.ID)
		}
		switch chosen := strings.Fields(given); {
		case q.Multiple && given == "":
			return ui.Answer{Value: ui.Yes, Chosen: ids}, nil
		case q.Multiple && !slices.ContainsFunc(chosen, func(id string) bool { return !slices.Contains(ids, id) }):
			return ui.Answer{Value: ui.Yes, Chosen: chosen}, nil
		case given == "" && slices.Contains(ids, ui.Yes):
			return ui.Answer{Value: ui.Yes}, nil
		case slices.Contains(ids, given):
			return ui.Answer{Value: given}, nil
		}
		return ui.Answer{}, fmt.Errorf("answer with /approve and one of: %s", strings.Join(ids, ", "))
	})
}

func deny(_ context.Context, c *commands.Call) error {
	if q, ok := c.Pending(); ok && !slices.ContainsFunc(q.Options, func(o ui.Option) bool { return o.ID == ui.No }) {
		return c.Answer(func(ui.Question) (ui.Answer, error) { return ui.Answer{}, nil })
	}
	return c.Answer(func(ui.Question) (ui.Answer, error) { return ui.Answer{Value: ui.No, Reason: c.Arg("reason")}, nil })
}
