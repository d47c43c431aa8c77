package config

import "time"

// An MCPServer is a program to start, or an address to contact.
type MCPServer struct {
	Command  string            `toml:"command" help:"the program that is started"`
	Args     []string          `toml:"args" help:"its arguments"`
	Env      map[string]string `toml:"env" secret:"true" help:"more variables for it; ${NAME} is one of yours"`
	Cwd      string            `toml:"cwd" help:"its working folder; by default the project's"`
	URL      string            `toml:"url" help:"the address that is contacted"`
	Headers  map[string]string `toml:"headers" secret:"true" help:"headers for each request; ${NAME} is a variable"`
	Type     string            `toml:"type" values:"stdio,http,sse" help:"the transport; only sse has to be named"`
	Disabled bool              `toml:"disabled" help:"leave this server out"`
}

// MCP holds the limits of all MCP servers.
type MCP struct {
	Wait         time.Duration `toml:"wait" default:"4s" help:"how long after a server's start a prompt still waits for it"`
	StartTimeout time.Duration `toml:"start_timeout" default:"1m" help:"a server that is not ready by then is ended; 0 waits for ever"`
	CallTimeout  time.Duration `toml:"call_timeout" default:"5m" help:"how long one call may take; 0 waits for ever"`
	ListedTools  int           `toml:"listed_tools" default:"30" help:"with more tools than this, the model gets their names and loads the schemas that it needs"`
}

// Hooks holds the user's commands around the agent's work.
type Hooks struct {
	BeforeTool []Hook `toml:"before_tool" merge:"append" help:"commands that run before a tool call, and block it by failing"`
	AfterTool  []Hook `toml:"after_tool" merge:"append" help:"commands that run after a tool call"`
	TurnEnd    []Hook `toml:"turn_end" merge:"append" help:"commands that run when the model has answered"`
}

// A Hook is a shell line, and when it runs.
type Hook struct {
	Command string        `toml:"command"`
	Tools   []string      `toml:"tools"` // patterns; none is every tool
	Files   []string      `toml:"files"` // patterns, of which a changed file must match one
	Timeout time.Duration `toml:"timeout"`
}

// Disabled names what /settings has switched off.
type Disabled struct {
	Tools  []string `toml:"tools" help:"tools that the model does not get"`
	Skills []string `toml:"skills" help:"skills that are switched off"`
}
