package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"stoker/agent/ui"
	"stoker/commands"
	"stoker/lsp/internal/rpc"
)

type codeActionParams struct {
	Document document       `json:"textDocument"`
	Range    protocol.Range `json:"range"`
	Context  struct {
		Diagnostics []foreignDiagnostic            `json:"diagnostics"`
		Only        []string                       `json:"only"`
		Trigger     protocol.CodeActionTriggerKind `json:"triggerKind"`
	} `json:"context"`
}

const quickFix = string(protocol.CodeActionKindQuickFix)

func action(title, kind, id string, args arguments) protocol.CodeAction {
	a := protocol.CodeAction{Title: title, Command: protocol.Command{Title: title, Command: id, Arguments: []protocol.LSPAny{mustMarshal(args)}}}
	if kind != "" {
		a.Kind = new(protocol.CodeActionKind(kind))
	}
	return a
}

func (s *server) codeActions(p *codeActionParams) (rpc.Work, error) {
	at, file := s.locate(p.Document.URI, &p.Range)
	actions := s.turnActions(at.Path == "")
	return func(context.Context) (any, error) {
		if at.Path != "" {
			fixes := s.fixes(at.Path, p)
			spot := commands.Spot{Location: at, CanAskText: s.ext.Ask}
			for _, d := range p.Context.Diagnostics {
				if d.Source != source || fixes == nil {
					spot.Diagnostics = append(spot.Diagnostics, d.in(file, at.Path, s.files.Name(at.Path)))
				}
			}
			actions = append(actions, fixes...)
			for _, a := range s.table.Actions(spot) {
				// An action of no kind applies anywhere, and would keep the lightbulb on for good.
				if a.Kind != "" || at.Start < at.End || p.Context.Trigger != protocol.CodeActionTriggerKindAutomatic {
					actions = append(actions, action(a.Title, a.Kind, prefix+a.Command, arguments{Args: a.Args, URI: p.Document.URI, Range: &p.Range}))
				}
			}
		}
		return slices.DeleteFunc(actions, func(a protocol.CodeAction) bool {
			return len(p.Context.Only) > 0 && !slices.ContainsFunc(p.Context.Only, func(kind string) bool {
				return kind == "" || a.Kind != nil && strings.HasPrefix(string(*a.Kind)+".", kind+".")
			})
		}), nil
	}, nil
}

// turnActions stand in for the buttons that a plugin would have.
func (s *server) turnActions(inChat bool) (actions []protocol.CodeAction) {
	if inChat && s.chat.draft(false) != "" {
		actions = append(actions, action("Send", quickFix, sendID, arguments{}))
	}
	if q := s.standing(); q.number != 0 {
		subject := ui.OneLine(q.Message, 80)
		for _, c := range choices(q.Question) {
			if c.args != ui.No {
				actions = append(actions, action(c.title+": "+subject, quickFix, prefix+"approve", arguments{Args: c.args, Question: q.number}))
			}
		}
		actions = append(actions, action("No: "+subject, quickFix, prefix+"deny", arguments{Question: q.number}))
	}
	if s.plain() && s.app.Busy() {
		actions = append(actions, action("Stop stoker", "", prefix+"cancel", arguments{}))
	}
	return actions
}

// fixes returns the quick fixes of our own diagnostics on the lines of a range.
func (s *server) fixes(path string, p *codeActionParams) (actions []protocol.CodeAction) {
	_, placed := s.marks.current(path)
	for _, mark := range placed {
		if at := mark.wire.Range; at.Start.Line <= p.Range.End.Line && p.Range.Start.Line <= at.End.Line {
			for _, fix := range mark.fixes {
				a := action(fix.Title, quickFix, chatID, arguments{Args: fix.Line, URI: p.Document.URI, Range: &at})
				a.Diagnostics = []protocol.Diagnostic{mark.wire}
				actions = append(actions, a)
			}
		}
	}
	return actions
}
