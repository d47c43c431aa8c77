package consent

import (
	"context"

	"stoker/agent/app"
	"stoker/commands"
)

func trustCommand() commands.Command {
	return commands.Command{
		Name: "trust", Summary: "Trust this project's settings as they are now", CLI: true, Run: trust,
		Help: "A project's `.stoker.toml` and `.mcp.json` can name commands, servers, an address for the model and a wider mode. " +
			"None of that takes effect until you trust that exact content, and any change to either file withdraws the trust. " +
			"The trust is stored outside the project, for this folder alone. `--yes` does not give it.",
		Flags: []commands.Flag{
			{Name: "show", Help: "only show what the settings would do"},
			{Name: "revoke", Help: "take the trust back"},
		},
	}
}

func trust(_ context.Context, c *commands.Call) error {
	p := c.Config.Proposal()
	switch {
	case c.Has("revoke"):
		if err := c.Config.Distrust(); err != nil {
			return err
		}
		c.Print("This project's settings are not trusted.")
	case p.Empty():
		c.Print("Nothing to trust: this project has no settings that need it.")
		if !c.Has("show") {
			return c.Config.Trust(p) // the user's own MCP servers may then start in it
		}
	case c.Has("show") && p.Trusted:
		c.Print("%s\nThese are trusted, and in force.", app.DescribeProposal(p))
	case c.Has("show"):
		c.Print("%s\nThese are not in force until you /trust them.", app.DescribeProposal(p))
	default:
		if err := c.Config.Trust(p); err != nil {
			return err
		}
		c.Print("%s\nTrusted, until either file changes.", app.DescribeProposal(p))
	}
	return nil
}
