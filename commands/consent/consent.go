// Package consent has the commands that say what the agent may do without a question.
package consent

import "stoker/commands"

// Group returns the commands.
func Group() commands.Group {
	return commands.Group{Name: "Basics", Commands: []commands.Command{permissionCommand(), trustCommand(), autocontextCommand()}}
}
