package permission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stoker/agent/config"
	"stoker/agent/ui"
)

func (p *Policy) checkCommand(ctx context.Context, front ui.Frontend, r Request, _ *Grant) error {
	rules := p.Config.Get().Permissions
	for _, pattern := range rules.Deny {
		if strings.Contains(r.Command, strings.Trim(pattern, "* ")) {
			return fmt.Errorf("the user's rule %q forbids this command; do not look for a way round it", pattern)
		}
	}
	if r.Mode == config.Auto || slices.Contains(rules.Allow, r.Command) {
		return nil
	}
	return p.consent(ctx, front, "command "+r.Command, ui.Question{
		Message: "Run this command?", Detail: r.Command, Options: ui.YesNo("Always this command, until stoker ends"),
	})
}
