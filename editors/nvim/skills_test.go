package nvim_test

import (
	"testing"

	"stoker/agent/llm/llmtest"
)

func TestSkillsAndTemplatesAreInThePicker(t *testing.T) {
	e := newEditor(t, map[string]string{
		".claude/skills/deploy/SKILL.md": "---\r\ndescription: Ship it\r\n---\r\nPush the button for $ARGUMENTS.\r\n",
		".stoker/prompts/greet.md":       "Greet $1 warmly.",
	}, llmtest.Reply{Text: "Shipped."}, llmtest.Reply{Text: "Greeted."}).Open()
	// The built-in menu would need several pages.
	e.Lua(`rawset(vim.ui, "select", function(items, opts, choose)
		choose(vim.iter(items):find(function(item) return opts.format_item(item):find("^/deploy +Ship it") end))
	end) and 1`)
	e.Keys(":Stoker /<CR>")
	e.See("/deploy")
	e.Keys("<Esc>Astaging<CR>")
	e.See("Shipped.")
	e.contains(e.Told(0), "Push the button for staging.")
	e.Idle()
	e.Keys("<Esc>:Stoker /gree<Tab> Ada<CR>")
	e.See("Greeted.")
	e.contains(e.Told(1), "Greet Ada warmly.")
}
