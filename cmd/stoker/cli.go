package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"stoker/commands"
	"stoker/commands/all"
)

func (c *commandLine) root() *cobra.Command {
	var showVersion bool
	root := &cobra.Command{
		Use:           "stoker",
		Short:         "A coding agent for your editor and your terminal",
		Long:          "A coding agent for your editor and your terminal.\nWith no command it opens the REPL or, given piped input, acts as \"run\".",
		SilenceErrors: true, SilenceUsage: true,
		// Cobra's own version flag would link text/template.
		RunE: c.action(func(cmd *cobra.Command, _ []string) error {
			switch {
			case showVersion:
				_, err := fmt.Print(versionLine())
				return err
			case cmd.Flags().Changed("prompt"):
				return c.runOnce(cmd.Context(), commands.Input{Line: c.prompt})
			case term.IsTerminal(int(os.Stdin.Fd())):
				return c.chat(cmd.Context())
			}
			return c.runWords(cmd.Context(), nil)
		}),
	}
	root.Flags().StringVarP(&c.prompt, "prompt", "p", "", "run one input, then exit")
	root.Flags().BoolVarP(&showVersion, "version", "V", false, "print the version")
	c.addFlags(root)
	root.AddCommand(&cobra.Command{
		Use: "run [INPUT...] [-]", Short: "Run one prompt or slash command, from the arguments or stdin, then exit",
		Long: "Run one prompt or slash command, then exit.\nStdin is read if there is no INPUT, or if a last - asks to add it: git diff | stoker run explain this -",
		RunE: c.action(func(cmd *cobra.Command, args []string) error {
			return c.runWords(cmd.Context(), args)
		}),
	}, &cobra.Command{
		Use: "chat", Short: "Open the REPL", Args: cobra.NoArgs,
		RunE: c.action(func(cmd *cobra.Command, _ []string) error { return c.chat(cmd.Context()) }),
	})
	root.AddCommand(c.lspCommand(), c.setupCommand())
	for _, command := range all.Table(nil).Fixed() {
		if command.CLI {
			root.AddCommand(c.subcommand(command))
		}
	}
	return root
}

// subcommand offers a slash command as "stoker NAME". Its own flags win over the shared ones of the same name.
func (c *commandLine) subcommand(command commands.Command) *cobra.Command {
	own := allFlags(command)
	sub := &cobra.Command{
		Use: strings.TrimSpace(command.Name + " " + command.Usage()), Short: command.Summary,
		Long: strings.TrimSpace(command.Summary + ".\n\n" + command.Help), DisableFlagsInUseLine: true,
		RunE: c.action(func(cmd *cobra.Command, args []string) error {
			words := append([]string{}, args...)
			for name, f := range own {
				if flag := cmd.Flags().Lookup(name); flag.Changed && f.Value != "" {
					words = append(words, "--"+name+"="+flag.Value.String())
				} else if flag.Value.String() == "true" {
					words = append(words, "--"+name)
				}
			}
			return c.runOnce(cmd.Context(), commands.Input{Name: command.Name, Words: words, CLI: true})
		}),
	}
	for name, f := range own {
		if f.Value == "" {
			sub.Flags().BoolP(name, f.Short, false, f.Help)
		} else {
			sub.Flags().StringP(name, f.Short, "", f.Help)
		}
	}
	return sub
}

func allFlags(command commands.Command) map[string]commands.Flag {
	flags := map[string]commands.Flag{}
	for _, sub := range command.Subs {
		for name, f := range allFlags(sub) {
			flags[name] = f
		}
	}
	for _, f := range command.Flags {
		flags[f.Name] = f
	}
	return flags
}
