package mcp

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/permission"
	"stoker/agent/ui"
)

//go:embed load_tools.md
var loaderPage string

const loaderName = "load_tools"

// traits are those of every server's tool. That one only reads is the server's own word, which settles nothing.
func traits() agent.Traits { return agent.Traits{Access: agent.Writes} }

func (m *Servers) tools(ctx context.Context, t *agent.Turn, tools []agent.Tool) []agent.Tool {
	if !t.Admits(agent.Tool{Traits: traits()}) {
		return tools // and so nothing is started or waited for
	}
	var admitted []agent.Tool
	for _, s := range m.settled(ctx) {
		now := s.snapshot()
		if now.State == Starting && t.Running() && ctx.Err() == nil && !s.warned.Swap(true) {
			ui.Notify(t.Front, ui.Warning, "The MCP server %s is still starting, so the model goes on without it for now. The setting mcp.wait gives it longer.", now.Name)
		}
		for _, tool := range now.Tools {
			if offered := s.offer(tool); t.Admits(offered) {
				admitted = append(admitted, offered)
			} else {
				tools = append(tools, offered) // for /tools and /settings
			}
		}
	}
	if len(admitted) > t.Agent.Config.Get().MCP.ListedTools {
		if loader := newLoader(admitted); t.Admits(loader) {
			loaded := loadedIn(t.Log.Context().Messages)
			for i, tool := range admitted {
				admitted[i].Unlisted = !loaded[tool.Name]
			}
			admitted = slices.Insert(admitted, 0, loader)
		} else {
			tools = append(tools, loader)
		}
	}
	return append(tools, admitted...)
}

type loaderArgs struct{ Names []string }

// loadedIn returns the tools that a conversation has loaded or called, so they stay listed when it is resumed.
func loadedIn(messages []llm.Message) map[string]bool {
	loaded := map[string]bool{}
	for _, message := range messages {
		for _, call := range message.Calls {
			loaded[call.Name] = true
			var args loaderArgs
			if call.Name == loaderName && json.Unmarshal([]byte(call.Args), &args) == nil {
				for _, name := range args.Names {
					loaded[name] = true
				}
			}
		}
	}
	return loaded
}

func newLoader(tools []agent.Tool) agent.Tool {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	loader := agent.NewTool(loaderPage, agent.Traits{}, func(_ context.Context, _ *agent.Turn, args loaderArgs) (agent.Action, error) {
		action := agent.Action{Summary: strings.Join(args.Names, ", ")}
		if len(args.Names) == 0 {
			return action, errors.New("give the names of the tools to load")
		}
		for _, name := range args.Names {
			if !slices.Contains(names, name) {
				return action, fmt.Errorf("there is no tool %q to load; use the names in this tool's description", name)
			}
		}
		action.Do = func(context.Context, agent.Job) (agent.Result, error) {
			return agent.Result{Text: "These are now among your tools: " + action.Summary, Summary: "loaded"}, nil
		}
		return action, nil
	})
	loader.Description += " " + strings.Join(names, ", ")
	return loader
}

// instruct passes on what the servers say about the use of their tools.
func (m *Servers) instruct(ctx context.Context, t *agent.Turn, req llm.Request, next agent.Send) (llm.Reply, error) {
	for _, s := range m.List() {
		if s.instructions != "" && slices.ContainsFunc(s.Tools, func(tool Tool) bool { _, offered := t.Tool(tool.Name); return offered }) {
			req.System += fmt.Sprintf("\n\n<mcp_server name=%q>\n%s\n</mcp_server>", s.Name, s.instructions)
		}
	}
	return next(ctx, req)
}

func (s *server) offer(tool Tool) agent.Tool {
	return agent.Tool{Tool: tool.Tool, Traits: traits(), Prepare: func(_ context.Context, t *agent.Turn, text string) (agent.Action, error) {
		given := json.RawMessage(cmp.Or(strings.TrimSpace(text), "{}"))
		var args map[string]any
		if err := json.Unmarshal(given, &args); err != nil || args == nil {
			return agent.Action{}, fmt.Errorf("the arguments are not a JSON object. Call %s again with arguments that fit %s", tool.Name, tool.Schema)
		}
		var shown bytes.Buffer
		_ = json.Indent(&shown, given, "", "  ") // it has just been decoded
		return agent.Action{
			Summary: string(encode(given)),
			Needs:   permission.Request{Effect: shown.String(), Reads: secretsIn(t.Agent, args)},
			Do: func(ctx context.Context, job agent.Job) (agent.Result, error) {
				return s.call(ctx, job, &sdk.CallToolParams{Name: tool.Own, Arguments: given})
			},
		}, nil
	}}
}

// secretsIn returns the secret files that a value names, since a server may well read them for the model.
func secretsIn(a *agent.Agent, value any) (paths []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			paths = append(paths, secretsIn(a, item)...)
		}
	case []any:
		for _, item := range value {
			paths = append(paths, secretsIn(a, item)...)
		}
	case string:
		if address, err := url.Parse(value); err == nil && address.Scheme == "file" {
			value = address.Path
		}
		path := a.Workspace.Abs(value)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && a.Policy.Secret(path) {
			return []string{path}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

func (s *server) call(ctx context.Context, job agent.Job, params *sdk.CallToolParams) (agent.Result, error) {
	var unsaved string
	if w := job.Agent.Workspace; s.spec.Command != "" { // a local server may read and change the project
		var err error
		if unsaved, err = w.Gate(ctx, job.Front); err != nil {
			return agent.Result{}, err
		}
		defer w.ReloadStale(ctx, job.Front)
	}
	params.SetProgressToken(job.ID)
	s.calls.Store(job.ID, func(text string) { job.Front.Emit(ui.ToolOutput{ID: job.ID, Text: text + "\n"}) })
	defer s.calls.Delete(job.ID)
	reply, err := request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (*sdk.CallToolResult, error) {
		return session.CallTool(ctx, params)
	})
	if err != nil {
		return agent.Result{}, err
	}
	var out content
	if len(reply.Content) == 0 && reply.StructuredContent != nil {
		out.add(string(encode(reply.StructuredContent)))
	}
	for _, part := range reply.Content {
		out.addPart(part)
	}
	if unsaved != "" {
		out.add("[" + unsaved + "]")
	}
	if job.Grant.Screened {
		out.text = job.Agent.Policy.Redact(out.text)
	}
	if reply.IsError {
		return agent.Result{}, errors.New(cmp.Or(out.text, "the tool failed, and gave no reason"))
	}
	return agent.Result{Text: out.text, Images: out.images}, nil
}
