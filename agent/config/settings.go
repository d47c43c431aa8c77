// Package config gathers the settings from all their sources, and stores the choices that commands persist.
package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Settings holds every setting. A field's tags are all there is to declare:
//
//	toml     its key; a top-level key is also a flag and a STOKER_ variable
//	help     one line for --help and the reference
//	default  its default, as it would be typed
//	values   the words that it may be
//	project  "safe" if a project may set it before it is trusted; "never" if neither a project nor an editor may;
//	         "tuning" if a project needs trust for it, but an import that the user asked for does not
//	secret   "true" to mask it, and give it no flag
//	merge    "append" if each source adds to the list
//
// A struct or a map is a table, and passes "project" and "secret" on to its keys.
type Settings struct {
	Provider string `toml:"provider" help:"the model provider"`
	Model    string `toml:"model" help:"the model, as NAME or PROVIDER/NAME"`
	BaseURL  string `toml:"base_url" help:"the provider's address"`
	APIKey   string `toml:"api_key" secret:"true" help:"the provider's key"`
	Wire     string `toml:"wire" values:"chat,responses,messages" help:"the provider's wire format"`
	Thinking string `toml:"thinking" values:"off,minimal,low,medium,high,xhigh,auto" project:"safe" help:"how long the model reasons"`

	DefaultModel  string              `toml:"default_model" help:"what /model default chose; it replaces the provider and model of the user's file"`
	FallbackModel string              `toml:"fallback_model" help:"the model to turn to when the chosen one is out of reach"`
	IdleTimeout   time.Duration       `toml:"idle_timeout" project:"tuning" default:"5m" help:"how long a model may be silent; 0 waits for ever"`
	Providers     map[string]Provider `toml:"providers"`
	Models        map[string]Model    `toml:"models" project:"tuning"`
	M365          M365                `toml:"m365"`

	Mode           Mode        `toml:"mode" default:"ask" values:"plan,ask,accept-edits,workspace-write,auto" help:"what runs without a question"`
	Permissions    Permissions `toml:"permissions"`
	Sandbox        Sandbox     `toml:"sandbox"`
	Autocontext    bool        `toml:"autocontext" project:"tuning" default:"true" help:"offer to include the files and read-only commands that a prompt quotes"`
	NonInteractive bool        `toml:"non_interactive" project:"tuning" help:"never ask, even in a terminal"`
	SaveBeforeRun  bool        `toml:"save_before_run" help:"before a command, save buffers that hold both your changes and the agent's without asking"`

	ContextWindow   Tokens `toml:"context_window" project:"safe" help:"the model's window in tokens, such as 32k"`
	ContextStrategy string `toml:"context_strategy" default:"compaction" values:"compaction,checkpoint" project:"safe" help:"what happens when the window fills"`
	Tools           string `toml:"tools" default:"full" values:"full,lean" project:"safe" help:"the model's tool set"`
	MaxToolRounds   int    `toml:"max_tool_rounds" default:"512" project:"safe" help:"steps in a turn; 0 lifts the limit"`
	Limits          Limits `toml:"limits" project:"safe"`

	Steering   Steering          `toml:"steering" project:"tuning"`
	Efficiency Efficiency        `toml:"efficiency" project:"safe"`
	Harness    Harness           `toml:"harness" project:"tuning"`
	Presets    map[string]Preset `toml:"presets" project:"safe"`
	Turo       Turo              `toml:"turo"`

	BangReplies bool   `toml:"bang_replies" project:"tuning" help:"the model answers at once to the output of !CMD"`
	Checks      Checks `toml:"checks"`
	Docs        Docs   `toml:"docs"`

	MCPServers map[string]MCPServer `toml:"mcp_servers"`
	MCP        MCP                  `toml:"mcp" project:"tuning"`
	Hooks      Hooks                `toml:"hooks"`
	Disabled   Disabled             `toml:"disabled" project:"tuning"`

	Upgrade Upgrade `toml:"upgrade" project:"never"`

	ServeRename bool `toml:"serve_rename" project:"safe" help:"answer the editor's own rename command, beside the language's server"`

	Theme     string `toml:"theme" default:"normal" project:"safe" help:"the terminal's colours"`
	ModelName string `toml:"model_name" default:"auto" values:"show,hide,abbreviate,auto" project:"safe" help:"how the status line names the model; auto leaves it to the theme"`
}

// Permissions holds the user's rules for shell commands and secret files.
type Permissions struct {
	Allow []string `toml:"allow" merge:"append" help:"patterns of commands, or of MCP tools as mcp__SERVER__TOOL, that need no question"`
	Deny  []string `toml:"deny" merge:"append" project:"safe" help:"patterns of those that never run"`

	Secret    []string `toml:"secret" merge:"append" project:"safe" help:"patterns of more files that go to a model only with your consent"`
	NotSecret []string `toml:"not_secret" merge:"append" help:"patterns of files that hold no secret despite their names"`
}

// Sandbox widens the sandbox of the mode workspace-write.
type Sandbox struct {
	Writable []string `toml:"writable" merge:"append" help:"more folders that sandboxed commands may write to"`
	Outside  []string `toml:"outside" merge:"append" help:"command patterns that run outside the sandbox without a question"`
}

// Checks holds shell lines that replace the detected checks of their stage.
type Checks struct {
	Build string `toml:"build" help:"the command that builds the project"`
	Test  string `toml:"test" help:"the command that runs the tests"`
	Lint  string `toml:"lint" help:"the command that lints the project"`
}

// Docs holds the sites that /docs asks.
type Docs struct {
	Rust string `toml:"rust" default:"https://docs.rs" help:"the site with the documentation of crates"`
	Npm  string `toml:"npm" default:"https://registry.npmjs.org" help:"the npm registry"`
	PyPI string `toml:"pypi" default:"https://pypi.org" help:"the Python package index"`
}

// Upgrade says where releases come from.
type Upgrade struct {
	Feed string `toml:"feed" help:"the address of the release feed, in place of the one that was built in; a project cannot set it"`
}

// Limits holds the thresholds of the turn loop and of the features that steer it. 0 lifts a limit.
type Limits struct {
	ToolResult       Tokens        `toml:"tool_result" default:"10k" help:"the most tokens of one tool result that the model gets"`
	CompactPercent   int           `toml:"compact_percent" default:"80" help:"how full the window gets before compaction"`
	CompactThreshold Tokens        `toml:"compact_threshold" help:"compact at this many tokens, if that comes sooner"`
	Memory           Tokens        `toml:"memory" default:"2k" help:"the most tokens of memory in the system prompt"`
	Retries          int           `toml:"retries" default:"4" help:"how often a failed model request is sent again; 0 is never"`
	RetryDelay       time.Duration `toml:"retry_delay" default:"500ms" help:"the wait before the first retry, which then doubles"`
	HistoryTurns     int           `toml:"history_turns" help:"the most earlier turns in the context"`
	HistoryTokens    Tokens        `toml:"history_tokens" help:"the most tokens of earlier turns in the context"`
	StallTimeout     time.Duration `toml:"stall_timeout" help:"how long a shell command may be silent before you are asked to end it"`
	Autokill         bool          `toml:"autokill" help:"end a silent command without asking"`
	IdenticalCalls   int           `toml:"identical_calls" help:"identical calls in a row before the model must answer"`
	Web              int           `toml:"web" help:"web calls in a turn"`
	Bash             int           `toml:"bash" help:"shell calls in a turn"`
	File             int           `toml:"file" help:"file reads in a turn"`
	Code             int           `toml:"code" help:"code searches in a turn"`
}

// A Mode says what the agent may do without a question.
type Mode string

// The modes, from the narrowest.
const (
	Plan           Mode = "plan"
	Ask            Mode = "ask"
	AcceptEdits    Mode = "accept-edits"
	WorkspaceWrite Mode = "workspace-write"
	Auto           Mode = "auto"
)

// UnmarshalText resolves the aliases.
func (m *Mode) UnmarshalText(text []byte) error {
	switch *m = Mode(text); *m {
	case "read-only":
		*m = Plan
	case "auto-approve", "danger-full-access":
		*m = Auto
	}
	return nil
}

// Wider reports whether m allows more than other.
func (m Mode) Wider(other Mode) bool {
	order := []Mode{Plan, Ask, AcceptEdits, WorkspaceWrite, Auto}
	return slices.Index(order, m) > slices.Index(order, other)
}

// Tokens is a count that may be written as 32768, 32k or 1m, where k is 1024.
type Tokens int

// UnmarshalText parses a count.
func (t *Tokens) UnmarshalText(text []byte) error {
	digits, scale := strings.ToLower(string(text)), 1.0
	if rest, ok := strings.CutSuffix(digits, "k"); ok {
		digits, scale = rest, 1<<10
	} else if rest, ok := strings.CutSuffix(digits, "m"); ok {
		digits, scale = rest, 1<<20
	}
	n, err := strconv.ParseFloat(digits, 64)
	if n *= scale; err != nil || !(n >= 0 && n <= 1<<30) {
		return fmt.Errorf("%q is not a number of tokens, such as 32768 or 32k", text)
	}
	*t = Tokens(n)
	return nil
}
