// Package all lists the groups of commands.
package all

import (
	"stoker/agent/app"
	"stoker/commands"
	"stoker/commands/assist"
	"stoker/commands/basics"
	"stoker/commands/consent"
	"stoker/commands/conversation"
	"stoker/commands/extending"
	"stoker/commands/gitcmd"
	"stoker/commands/konfig"
	"stoker/commands/models"
	"stoker/commands/projectcmd"
	"stoker/commands/refactoring"
	"stoker/commands/reviewcmd"
	"stoker/commands/steering"
	"stoker/commands/terminal"
	"stoker/commands/upgrade"
)

// Table returns the whole command table. With a nil App it can only list the fixed commands.
func Table(a *app.App) *commands.Table {
	return commands.NewTable(a, []commands.Group{
		basics.Group(),
		consent.Group(),
		refactoring.Group(),
		conversation.Group(),
		projectcmd.Group(),
		gitcmd.Group(),
		reviewcmd.Group(),
		models.Group(),
		terminal.Group(),
		extending.Group(),
		steering.Group(),
		konfig.Group(),
		upgrade.Group(),
		assist.Group(),
		extending.Skills(),
		extending.Templates(),
		extending.Prompts(),
	})
}
