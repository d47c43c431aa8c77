package app

import (
	"stoker/agent"
	"stoker/agent/compact"
	"stoker/agent/consent"
	"stoker/agent/goal"
	"stoker/agent/handshake"
	"stoker/agent/harness"
	"stoker/agent/hooks"
	"stoker/agent/instructions"
	"stoker/agent/judge"
	"stoker/agent/limits"
	"stoker/agent/mcp"
	"stoker/agent/memory"
	"stoker/agent/mention"
	"stoker/agent/problems"
	"stoker/agent/refine"
	"stoker/agent/review"
	"stoker/agent/selection"
	"stoker/agent/skills"
	"stoker/agent/subagent"
	"stoker/agent/symbols"
	"stoker/agent/todo"
	"stoker/agent/tools"
	"stoker/agent/turo"
	"stoker/agent/undo"
	"stoker/agent/web"
)

// features lists what the agent is made of. The order is that of the tools and the
// prompt's sections, and the first one's hooks are outermost.
func features(a *agent.Agent, o Options) []agent.Feature {
	return []agent.Feature{
		compact.New(a),
		handshake.New(a),
		refine.New(a),
		turo.New(a),
		instructions.New(a, o.System),
		tools.New(a),
		symbols.New(a),
		web.New(a),
		todo.New(a),
		goal.New(a),
		limits.New(a),
		judge.New(a),
		selection.New(a),
		undo.New(a),
		memory.New(a),
		subagent.New(a),
		skills.New(a),
		mcp.New(a, o.Version, o.OneShot),
		mention.New(a),
		consent.New(a),
		problems.New(a),
		review.New(a),
		hooks.New(a),
		harness.New(a),
	}
}
