package app

import (
	"stoker/agent"
	"stoker/agent/compact"
	"stoker/agent/instructions"
	"stoker/agent/memory"
	"stoker/agent/mention"
	"stoker/agent/problems"
	"stoker/agent/selection"
	"stoker/agent/subagent"
	"stoker/agent/symbols"
	"stoker/agent/todo"
	"stoker/agent/tools"
	"stoker/agent/undo"
	"stoker/agent/web"
)

// features lists what the agent is made of. The order is that of the tools and the
// prompt's sections, and the first one's hooks are outermost.
func features(a *agent.Agent, o Options) []agent.Feature {
	return []agent.Feature{
		compact.New(a),
		instructions.New(a, o.System),
		tools.New(a),
		symbols.New(a),
		web.New(a),
		selection.New(a),
		undo.New(a),
		todo.New(a),
		memory.New(a),
		subagent.New(a),
		mention.New(a),
		problems.New(a),
	}
}
