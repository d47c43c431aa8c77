// Package conversation has the commands for sessions, branches, compaction, undo, memory, plans and sub-agents.
package conversation

import (
	"slices"

	"stoker/commands"
)

// Group returns the commands.
func Group() commands.Group {
	return commands.Group{Name: "Conversation", Commands: slices.Concat(
		contextCommands(), branchCommands(), sessionCommands(), undoCommands(), turnCommands(), memoryCommands(),
	)}
}

func rest(name string) []commands.Param { return []commands.Param{{Name: name, Rest: true}} }

func optional(name string) []commands.Param { return []commands.Param{{Name: name, Optional: true}} }
