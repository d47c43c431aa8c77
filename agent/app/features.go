package app

import (
	"stoker/agent"
	"stoker/agent/instructions"
	"stoker/agent/mention"
	"stoker/agent/problems"
	"stoker/agent/selection"
	"stoker/agent/tools"
	"stoker/agent/web"
)

// features lists what the agent is made of. The order is that of the tools and the
// prompt's sections, and the first one's hooks are outermost.
func features(a *agent.Agent, o Options) []agent.Feature {
	return []agent.Feature{
		instructions.New(a, o.System),
		tools.New(a),
		web.New(a),
		selection.New(a),
		mention.New(a),
		problems.New(a),
	}
}
