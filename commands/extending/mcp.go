package extending

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/config"
	"stoker/agent/mcp"
	"stoker/agent/ui"
	"stoker/commands"
)

//go:embed mcp.md
var mcpHelp string

func servers(a *app.App) *mcp.Servers { return agent.Find[*mcp.Servers](a.Agent) }

func mcpCommand() commands.Command {
	name := commands.Param{Name: "name", Question: "Which server should start again?", Complete: func(_ context.Context, a *app.App, word string) (items []commands.Completion) {
		for _, s := range servers(a).List() {
			items = append(items, commands.Completion{Text: s.Name, Detail: string(s.State)})
		}
		return commands.Starting(word, items)
	}}
	return commands.Command{Name: "mcp", Summary: "List and manage MCP server connections", Help: mcpHelp, Run: listServers, Subs: []commands.Command{
		{Name: "list", Summary: "Each server with its command, state and tools", Run: listServers},
		{Name: "help", Summary: "How to add a server", Run: func(_ context.Context, c *commands.Call) error {
			c.Markdown(mcpHelp)
			return nil
		}},
		{Name: "restart", Summary: "End a server and start it again", Params: []commands.Param{name}, Run: restartServer},
	}}
}

func listServers(ctx context.Context, c *commands.Call) error {
	list := servers(c.App).Settled(ctx)
	for i, s := range list {
		if i > 0 {
			c.Print("")
		}
		describeServer(c, s)
	}
	if len(list) == 0 {
		c.Print("No MCP servers configured. Add one to %s or your config.toml, then /reload:\n\n"+
			"  [mcp_servers.NAME]\n  command = \"npx\"\n  args = [\"-y\", \"@modelcontextprotocol/server-everything\"]\n\n/mcp help has more.", config.ProjectFile)
	}
	if slices.ContainsFunc(c.Config.Withheld(), func(key string) bool { return key == config.MCPFile || strings.HasPrefix(key, "mcp_servers.") }) {
		c.Print("\nThis project names servers that do not start until you /trust it; /trust --show shows them.")
	}
	return nil
}

func describeServer(c *commands.Call, s mcp.Server) {
	line := func(label string, items ...string) {
		if len(items) > 0 {
			c.Print("  %s: %s", label, strings.ReplaceAll(strings.Join(items, ", "), "\n", "\n    "))
		}
	}
	c.Print("%s  %s", s.Name, s.Target)
	if s.State == mcp.Failed {
		line("failed", s.Problem)
		return
	}
	c.Print("  %s", s.Summary())
	var tools, prompts, resources []string
	for _, tool := range s.Tools {
		if tool.Name != "mcp__"+s.Name+"__"+tool.Own {
			tool.Own += " (as " + tool.Name + ")"
		}
		tools = append(tools, tool.Own)
	}
	for _, prompt := range s.Prompts {
		prompts = append(prompts, "/"+promptName(s.Name, prompt.Name))
	}
	const shown = 10
	for _, uri := range s.Resources[:min(len(s.Resources), shown)] {
		resources = append(resources, "@"+s.Name+":"+uri)
	}
	if more := len(s.Resources) - shown; more > 0 {
		resources = append(resources, fmt.Sprintf("and %d more", more))
	}
	line("tools", tools...)
	line("prompts", prompts...)
	line("resources", resources...)
	for _, what := range s.LeftOut {
		line("left out", what)
	}
}

func restartServer(ctx context.Context, c *commands.Call) error {
	name := c.Arg("name")
	if err := servers(c.App).Restart(name); err != nil {
		return err
	}
	servers(c.App).Await(ctx, name)
	for _, s := range servers(c.App).List() {
		if s.Name == name && s.State == mcp.Failed {
			return fmt.Errorf("%s did not start", name) // a notice has said why
		} else if s.Name == name {
			describeServer(c, s)
		}
	}
	return nil
}

// promptName returns the command of a server's prompt, as one word that cannot be taken for a path.
func promptName(server, prompt string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("/", " ", `\`, " ").Replace(server+":"+prompt)), "-")
}

func promptAlias(server, prompt string) string {
	return "mcp__" + strings.Replace(promptName(server, prompt), ":", "__", 1)
}

func serverPrompts(a *app.App) (list []commands.Command) {
	for _, s := range servers(a).List() {
		for _, prompt := range s.Prompts {
			command := commands.Command{
				Name: promptName(s.Name, prompt.Name), Aliases: []string{promptAlias(s.Name, prompt.Name)},
				Summary: summary(cmp.Or(prompt.Description, "A prompt of "+s.Name)), Needs: commands.Idle | commands.Model,
				Run: func(ctx context.Context, c *commands.Call) error { return runPrompt(ctx, c, s.Name, prompt) },
			}
			for i, arg := range prompt.Arguments {
				param := commands.Param{Name: arg.Name, Optional: !arg.Required, Rest: i == len(prompt.Arguments)-1}
				if arg.Description != "" {
					param.Question = arg.Name + ": " + ui.OneLine(arg.Description, 200)
				}
				command.Params = append(command.Params, param)
			}
			list = append(list, command)
		}
	}
	return list
}

// awaitPrompt gives a server time to start, if the name may be one of its prompts.
func awaitPrompt(a *app.App, name string) {
	for _, s := range servers(a).List() {
		if strings.HasPrefix(name, promptName(s.Name, "")) || strings.HasPrefix(name, promptAlias(s.Name, "")) {
			servers(a).Await(context.Background(), s.Name)
		}
	}
}

func runPrompt(ctx context.Context, c *commands.Call, server string, prompt mcp.Prompt) error {
	args := map[string]string{}
	for i, arg := range prompt.Arguments {
		value := c.Arg(arg.Name)
		if words := commands.Words(value); i == len(prompt.Arguments)-1 && len(words) == 1 {
			value = words[0] // without its quotes, like those before it
		}
		if value != "" {
			args[arg.Name] = value
		}
	}
	text, images, err := servers(c.App).Prompt(ctx, server, prompt.Name, args)
	if err != nil {
		return err
	}
	p := c.Prompt(text)
	p.Images = images
	return c.NewTurn(c.Front).Run(ctx, p)
}
