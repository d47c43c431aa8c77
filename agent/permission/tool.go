package permission

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"stoker/agent/config"
	"stoker/agent/shell"
	"stoker/agent/ui"
)

// checkTool decides on a server's tool. The rules for those start with mcp__, so that a broad one for commands covers none.
func (p *Policy) checkTool(ctx context.Context, front ui.Frontend, r Request, grant *Grant) error {
	covers := func(rule string) bool {
		matches, _ := path.Match(rule, r.Tool) // a malformed rule matches nothing
		return matches && strings.HasPrefix(rule, "mcp__")
	}
	rules := p.Config.Get().Permissions
	if at := slices.IndexFunc(rules.Deny, covers); at >= 0 {
		return fmt.Errorf("the user's rule %q forbids this tool; do not look for a way round it", rules.Deny[at])
	}
	if r.Mode == config.Auto {
		return nil
	}
	p.LearnSecrets()
	if grant.Screened = !grant.Secret; slices.ContainsFunc(rules.Allow, covers) {
		return nil
	}
	question := ui.Question{Message: "Call " + r.Tool + "?"}
	return p.offer(ctx, front, question, r.Effect, []shell.Concern{{Kind: shell.Acts, Rule: r.Tool}}, "permissions.allow", "Always allow %s in this project")
}
