package models

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"stoker/agent/config"
	"stoker/agent/llm/m365"
	"stoker/agent/ui"
	"stoker/commands"
)

func loginCommand() commands.Command {
	return commands.Command{
		Name: "login", Summary: "Sign in to Microsoft 365 Copilot", CLI: true, Run: login,
		Help: "You enter a code on Microsoft's own page, so stoker never sees your password. It needs the id of an app that you have registered " +
			"in Microsoft Entra, which persists. The `m365` provider cannot call tools: it serves prompts with attached files, and commands such as `/commit`.",
		Params: []commands.Param{{Name: "app-id", Optional: true}},
		Flags: []commands.Flag{
			{Name: "tenant", Value: "TENANT", Help: "your directory's id or domain, for a single-tenant app; persists"},
			{Name: "forget", Help: "delete the stored tokens"},
		},
	}
}

func login(ctx context.Context, c *commands.Call) error {
	account := m365.Open(c.Config.StateDir)
	if c.Has("forget") {
		if err := account.SignOut(); err != nil {
			return err
		}
		c.Print("Signed out of Microsoft 365: the tokens are deleted.")
		return nil
	}
	stored := c.Config.Get().M365
	app := stored
	app.ClientID, app.Tenant = cmp.Or(c.Arg("app-id"), app.ClientID), cmp.Or(c.Arg("tenant"), app.Tenant)
	if app.ClientID == "" && c.Front.Attended() {
		answer, _ := c.Front.Ask(ctx, ui.Question{Message: "What is your app's Application (client) ID in Microsoft Entra?"}) // no answer gives no id
		app.ClientID = strings.TrimSpace(answer.Value)
	}
	if app.ClientID == "" {
		return errors.New("signing in needs your own app: register one in Microsoft Entra, allow it public client flows, and run /login APP-ID")
	}
	err := account.SignIn(ctx, app, func(address, code string) {
		ui.Notify(c.Front, ui.Info, "Open %s and enter the code %s", address, code)
	})
	if err == nil && app != stored {
		err = c.Config.PersistAll(config.Everywhere, map[string]any{"m365.client_id": app.ClientID, "m365.tenant": app.Tenant})
	}
	if err == nil {
		c.Print("Signed in. /provider m365 switches to Microsoft 365 Copilot, which cannot call tools.")
	}
	return err
}
