package web

import (
	"context"
	_ "embed"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/permission"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

//go:embed webfetch.md
var toolPage string

// New returns the feature: the webfetch tool.
func New(*agent.Agent) agent.Feature {
	return agent.Feature{Tools: agent.Offer(tool(PublicOnly))}
}

type fetchArgs struct {
	URL, Format string
	Offset      int
}

func tool(guard func(netip.AddrPort) error) agent.Tool {
	return agent.NewTool(toolPage, agent.Traits{Kind: "web", Parallel: true}, func(_ context.Context, _ *agent.Turn, args fetchArgs) (agent.Action, error) {
		action := agent.Action{Summary: args.URL}
		u, err := ParseURL(args.URL)
		if err != nil {
			return action, err
		}
		if args.Format = strings.ToLower(args.Format); args.Format != "" && !slices.Contains(Formats(), args.Format) {
			return action, fmt.Errorf("the format must be one of %s", strings.Join(Formats(), ", "))
		}
		action.Needs = permission.Request{Host: host(u)}
		action.Do = func(ctx context.Context, job agent.Job) (agent.Result, error) {
			page, err := Fetcher{Guard: guard, Visit: askForOtherHosts(job.Turn, host(u))}.Get(ctx, u)
			if err != nil {
				return agent.Result{}, err
			}
			text, err := page.As(args.Format)
			return agent.Result{Text: part(text, args.Offset, job.ResultLimit()), Summary: ui.Count(len(text), "byte")}, err
		}
		return action, nil
	})
}

func host(u *url.URL) string { return strings.ToLower(u.Hostname()) }

func askForOtherHosts(t *agent.Turn, allowed ...string) func(context.Context, *url.URL) error {
	return func(ctx context.Context, u *url.URL) error {
		if slices.Contains(allowed, host(u)) {
			return nil
		}
		allowed = append(allowed, host(u))
		_, err := t.Agent.Policy.Check(ctx, t.Front, permission.Request{Tool: "webfetch", Host: host(u), Mode: t.Mode})
		return err
	}
}

// part returns as much of a text as fits, and says how to get more.
func part(text string, offset, room int) string {
	offset = min(max(offset, 0), len(text))
	if len(text)-offset <= room {
		return text[offset:]
	}
	end := proc.WholeCharacters(text[:offset+room])
	return fmt.Sprintf("%s\n[%d of %d bytes; go on with offset %d]", text[offset:end], end, len(text), end)
}
