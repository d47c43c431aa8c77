package basics

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stoker/agent/ui"
	"stoker/commands"
)

func help(_ context.Context, c *commands.Call) error {
	if c.Has("command") {
		command, err := c.Table.Find(strings.TrimPrefix(c.Arg("command"), "/"))
		if err == nil {
			c.Markdown(Page(command))
		}
		return err
	}
	for _, group := range ByGroup(append(c.Table.Fixed(), c.Table.Dynamic()...)) {
		table := ui.Table{Title: group[0].Group}
		for _, command := range group {
			names := "/" + strings.Join(append([]string{command.Name}, command.Aliases...), ", /")
			table.Rows = append(table.Rows, []string{names, command.Summary})
		}
		c.Front.Emit(table)
		c.Print("")
	}
	c.Print("Anything else is a prompt. /help NAME explains a command.")
	return nil
}

// ByGroup sorts the commands that are not hidden into their groups, in order of appearance.
func ByGroup(list []commands.Command) [][]commands.Command {
	var groups [][]commands.Command
	for _, command := range list {
		i := slices.IndexFunc(groups, func(group []commands.Command) bool { return group[0].Group == command.Group })
		switch {
		case command.Hidden:
		case i < 0:
			groups = append(groups, []commands.Command{command})
		default:
			groups[i] = append(groups[i], command)
		}
	}
	return groups
}

// Page returns a command's help as Markdown.
func Page(c commands.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, "`%s`: %s.", strings.TrimSpace("/"+c.Name+" "+c.Usage()), c.Summary)
	for _, alias := range c.Aliases {
		fmt.Fprintf(&page, " Also `/%s`.", alias)
	}
	if c.Help != "" {
		page.WriteString("\n\n" + strings.TrimSpace(c.Help))
	}
	if details := details("/"+c.Name, c); details != "" {
		page.WriteString("\n" + details)
	}
	return page.String() + "\n"
}

func details(path string, c commands.Command) string {
	var list strings.Builder
	for _, f := range c.Flags {
		short := ""
		if f.Short != "" {
			short = ", `-" + f.Short + "`"
		}
		fmt.Fprintf(&list, "\n- `%s`%s: %s", f.Usage(), short, f.Help)
	}
	for _, sub := range c.Subs {
		fmt.Fprintf(&list, "\n- `%s`: %s", strings.TrimSpace(path+" "+sub.Name+" "+sub.Usage()), sub.Summary)
		if sub.Help != "" {
			list.WriteString(". " + strings.Join(strings.Fields(sub.Help), " "))
		}
		list.WriteString(strings.ReplaceAll(details(path+" "+sub.Name, sub), "\n", "\n  "))
	}
	return list.String()
}
