package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"stoker/agent/proc"
	"stoker/agent/ui"
)

// A standing question is one that a client without stoker/ask can answer by a code action. Its number is 0 for none.
type standing struct {
	ui.Question
	number int
}

func (s *server) standing() standing {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.question == nil {
		return standing{}
	}
	return *s.question
}

func (s *server) stand(q *ui.Question) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.question = nil; q != nil {
		s.asked++
		s.question = &standing{*q, s.asked}
	}
}

// Ask uses the best way that the client has. A command that answers the question ends ctx.
func (c *call) Ask(ctx context.Context, q ui.Question) (ui.Answer, error) {
	c.start()
	c.stream.sync()
	if c.ext.Ask {
		if answer, err := c.askOurClient(ctx, q); !errors.Is(err, errors.ErrUnsupported) {
			return answer, err
		}
	}
	c.stand(&q)
	defer c.stand(nil)
	detail := strings.TrimSpace(q.Detail + "\n" + ui.Output(ui.Diff{Files: q.Files}))
	how := "Answer with a code action, or with stoker.approve or stoker.deny."
	if len(q.Options) == 0 {
		how = "Answer with stoker.approve TEXT."
	}
	if c.copy != nil {
		c.copy.paragraph("**" + q.Message + "**")
		c.copy.emit(ui.Text{Text: detail, Plain: true})
		c.copy.paragraph(howInChat(q))
	}
	// A dialog takes the keyboard, which there is no need for while the user is in the chat.
	if !c.fromChat {
		if answer, err := c.askByDialog(ctx, q, strings.TrimSpace(q.Message+"\n"+proc.Shorten(detail, 2000))); !errors.Is(err, errors.ErrUnsupported) {
			return answer, err
		}
	}
	c.show(protocol.MessageTypeWarning, strings.TrimSpace(q.Message+" "+how+"\n"+detail))
	<-ctx.Done()
	return ui.Answer{}, ctx.Err()
}

func howInChat(q ui.Question) string {
	var ids []string
	for _, o := range q.Options {
		if id := "`" + o.ID + "`"; strings.EqualFold(o.ID, o.Label) {
			ids = append(ids, id)
		} else {
			ids = append(ids, id+" ("+o.Label+")")
		}
	}
	if ids == nil {
		return "Send your answer, or `/deny`."
	}
	return "Send " + strings.Join(ids, ", ") + ", or use a code action."
}

// answerIn returns the command that a draft stands for while this question waits. Any other draft is itself.
func (q standing) answerIn(draft string) string {
	if q.number != 0 && len(q.Options) == 0 && !strings.HasPrefix(draft, "/") {
		return "/approve " + draft
	}
	for _, o := range q.Options {
		if strings.EqualFold(draft, o.ID) {
			return "/approve " + o.ID
		}
	}
	return draft
}

type askParams struct {
	Message  string      `json:"message"`
	Detail   string      `json:"detail,omitzero"`
	Options  []ui.Option `json:"options"`
	Multiple bool        `json:"multiple,omitzero"`
	Default  string      `json:"default,omitzero"`
	Suggest  []string    `json:"suggest,omitempty"`
	Files    []wireFile  `json:"files,omitempty"`
	Whole    bool        `json:"whole,omitzero"`
}

func (c *client) askOurClient(ctx context.Context, q ui.Question) (ui.Answer, error) {
	var reply struct {
		Answer *string  `json:"answer"`
		Chosen []string `json:"chosen"`
		Reason string   `json:"reason"`
	}
	err := c.Call(ctx, "stoker/ask", askParams{q.Message, q.Detail, q.Options, q.Multiple, q.Default, q.Suggest, c.proposal(q.Files), q.Whole}, &reply)
	switch {
	case err != nil:
		return ui.Answer{}, unanswered(ctx, err)
	case reply.Answer == nil && reply.Reason != "":
		return ui.Answer{Value: ui.No, Reason: reply.Reason}, nil
	case reply.Answer == nil:
		return ui.Answer{}, ui.ErrNoAnswer
	}
	return ui.Answer{Value: *reply.Answer, Chosen: reply.Chosen, Reason: reply.Reason}, nil
}

func unanswered(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return fmt.Errorf("%w: %v", ui.ErrNoAnswer, err)
}

// A choice is a ready answer to a question, with the arguments that give it to /approve.
type choice struct {
	title, args string
	answer      ui.Answer
}

func choices(q ui.Question) []choice {
	var list []choice
	var ids []string
	for _, o := range q.Options {
		answer := ui.Answer{Value: o.ID}
		if ids = append(ids, o.ID); q.Multiple {
			answer = ui.Answer{Value: ui.Yes, Chosen: []string{o.ID}}
		}
		list = append(list, choice{o.Label, o.ID, answer})
	}
	if q.Multiple {
		list = slices.Insert(list, 0, choice{"All of them", "", ui.Answer{Value: ui.Yes, Chosen: ids}})
	}
	for _, text := range slices.Compact(append([]string{q.Default}, q.Suggest...)) {
		if text != "" && len(q.Options) == 0 {
			list = append(list, choice{ui.OneLine(text, 80), text, ui.Answer{Value: text}})
		}
	}
	return list
}

// askByDialog returns errors.ErrUnsupported if the client has no dialogs, or the user wants to answer in another way.
func (c *client) askByDialog(ctx context.Context, q ui.Question, message string) (ui.Answer, error) {
	const later = "Answer by a command"
	params, list := protocol.ShowMessageRequestParams{Type: protocol.MessageTypeInfo, Message: message}, choices(q)
	// Eglot takes the first action when Enter is typed, as it may be just when the dialog appears.
	if c.isEglot() {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: later})
	}
	for _, choice := range list {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: choice.title})
	}
	if !c.isEglot() && (q.Multiple || len(q.Options) == 0) {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: later})
	}
	var picked protocol.MessageActionItem
	if err := c.Call(ctx, protocol.MethodWindowShowMessageRequest, params, &picked); err != nil {
		return ui.Answer{}, unanswered(ctx, err)
	}
	if i := slices.IndexFunc(list, func(c choice) bool { return c.title == picked.Title }); i >= 0 {
		return list[i].answer, nil
	}
	if picked.Title == later {
		return ui.Answer{}, errors.ErrUnsupported
	}
	return ui.Answer{}, ui.ErrNoAnswer
}
