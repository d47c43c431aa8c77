package main

import (
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"stoker/agent/app"
	"stoker/agent/ui"
	"stoker/editors/setup"
	"stoker/lsp"
)

func (c *commandLine) lspCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "lsp", Short: "Serve an editor over the Language Server Protocol, on stdin and stdout", Args: cobra.NoArgs,
		RunE: c.action(func(cmd *cobra.Command, _ []string) error {
			options, err := c.options()
			if err != nil {
				return err
			}
			if !c.flags.Changed("root") {
				options.Roots = nil
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			return lsp.Serve(ctx, os.Stdin, os.Stdout, lsp.Options{App: options, Log: os.Stderr, Ready: func(a *app.App) {
				if !c.latest && c.resume == "" {
					return
				}
				if err := a.Resume(ctx, a.Front, c.resume, c.fork); err != nil {
					ui.Notify(a.Front, ui.Warning, "This is a new session: %v", err)
				}
			}})
		}),
	}
	cmd.Flags().Bool("stdio", true, "use stdin and stdout, as it always does")
	return cmd
}

func (c *commandLine) setupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "setup nvim|helix|emacs|vscode", Short: "Install or print what an editor needs",
		ValidArgs: []string{"nvim", "helix", "emacs", "vscode"},
		RunE: c.action(func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || !setup.Knows(args[0]) {
				return app.Misuse("name one editor: stoker setup nvim|helix|emacs|vscode")
			}
			text, err := setup.For(args[0])
			fmt.Print(text)
			return err
		}),
	}
}
