package lsp

import (
	"context"
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"stoker/commands"
	"stoker/lsp/internal/position"
	"stoker/lsp/internal/rpc"
)

type listedCommand struct {
	Name    string   `json:"name"`
	ID      string   `json:"id,omitzero"`
	Aliases []string `json:"aliases"`
	Summary string   `json:"summary"`
	Usage   string   `json:"usage"`
	Group   string   `json:"group"`
}

func (s *server) listCommands(*struct{}) (rpc.Work, error) {
	return func(context.Context) (any, error) {
		var list []listedCommand
		fixed := s.table.Fixed()
		for i, c := range append(fixed, s.table.Dynamic()...) {
			entry := listedCommand{c.Name, "", c.Aliases, c.Summary, c.Usage(), c.Group}
			if i < len(fixed) {
				entry.ID = prefix + c.Name
			}
			if !c.Hidden {
				list = append(list, entry)
			}
		}
		return list, nil
	}, nil
}

type completions struct {
	Word  string                `json:"word"`
	Items []commands.Completion `json:"items"`
}

func (s *server) complete(p *struct {
	Line string `json:"line"`
}) (rpc.Work, error) {
	return func(ctx context.Context) (any, error) {
		word, items := s.table.Complete(ctx, p.Line)
		return completions{word, items}, nil
	}, nil
}

// completeInChat completes the draft of the ChatFile, and nothing in any other file.
func (s *server) completeInChat(p *struct {
	Document document          `json:"textDocument"`
	Position protocol.Position `json:"position"`
}) (rpc.Work, error) {
	chat := s.chat.snapshot()
	mapper := position.In(chat.Before)
	cursor := mapper.Offset(p.Position)
	_, start, _ := splitChat(chat.Before)
	if chat.Path != pathOf(p.Document.URI) || cursor <= start {
		return rpc.Result(nil), nil
	}
	return func(ctx context.Context) (any, error) {
		word, items := s.table.Complete(ctx, strings.TrimLeft(chat.Before[start:cursor], " \t\r\n"))
		list, replaced := protocol.CompletionList{IsIncomplete: true}, mapper.Range(cursor-len(word), cursor)
		for i, item := range items {
			list.Items = append(list.Items, protocol.CompletionItem{
				Label: item.Text, Detail: protocol.NewOptional(item.Detail), SortText: protocol.NewOptional(fmt.Sprintf("%04d", i)),
				TextEdit: &protocol.TextEdit{Range: replaced, NewText: item.Text},
			})
		}
		return list, nil
	}, nil
}
