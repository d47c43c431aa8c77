package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"stoker/agent/app"
	"stoker/agent/config"
	"stoker/agent/release"
)

// A commandLine holds the flags that all subcommands share.
type commandLine struct {
	rootDir, resume, out, system, prompt string
	latest, fresh, fork, json, yes       bool

	flags   *pflag.FlagSet
	started bool // the arguments were accepted, so an error is not cobra's
}

func flagName(f config.Field) string { return strings.ReplaceAll(f.Key, "_", "-") }

func (c *commandLine) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	c.flags = flags
	flags.StringVar(&c.rootDir, "root", cmp.Or(os.Getenv("STOKER_ROOT"), "."), "the project's folder; also STOKER_ROOT")
	flags.BoolVar(&c.latest, "continue", false, "go on with this folder's latest session")
	flags.StringVar(&c.resume, "resume", "", "go on with the session of this name, number or id")
	flags.BoolVar(&c.fork, "fork", false, "with --continue or --resume, go on in a copy")
	flags.BoolVar(&c.fresh, "new", false, "start a new session, and offer no recent one")
	flags.StringVar(&c.out, "out", "", "also write the answer to this file")
	flags.BoolVar(&c.json, "json", false, "print the result as one JSON object")
	flags.StringVar(&c.system, "system", "", "text to put before the system prompt")
	flags.BoolVar(&c.yes, "yes", false, "use the mode auto, and confirm previews")
	root.MarkFlagsMutuallyExclusive("continue", "resume", "new")
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(map[string]string{"continue-session": "continue", "backend": "provider"}[name], name))
	})
	for _, f := range config.Fields() {
		if !f.TopLevel() || f.Secret {
			continue
		}
		if _, isSwitch := f.Value.(bool); isSwitch {
			flags.Bool(flagName(f), f.Default == "true", f.Help)
		} else if f.Values == nil {
			flags.String(flagName(f), f.Default, f.Help)
		} else {
			flags.String(flagName(f), f.Default, f.Help+": "+strings.Join(f.Values, ", "))
			_ = root.RegisterFlagCompletionFunc(flagName(f), cobra.FixedCompletions(f.Values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
		}
	}
}

// options returns what the flags say about the App. The front end adds its own parts.
func (c *commandLine) options() (app.Options, error) {
	root, err := filepath.Abs(c.rootDir)
	if err != nil {
		return app.Options{}, err
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return app.Options{}, app.Misuse("--root: %s is not a folder", c.rootDir)
	}
	if c.fork && !c.latest && c.resume == "" {
		return app.Options{}, app.Misuse("--fork copies a session: choose one with --continue or --resume")
	}
	settings := map[string]any{}
	if c.yes {
		settings["mode"] = string(config.Auto)
	}
	for _, f := range config.Fields() {
		if flag := c.flags.Lookup(flagName(f)); flag != nil && flag.Changed {
			settings[f.Key] = flag.Value.String()
		}
	}
	if err := config.Check("flag", settings); err != nil {
		return app.Options{}, app.Misuse("%w", err)
	}
	return app.Options{Roots: []string{root}, Getenv: os.Getenv, Flags: settings, System: c.system, Yes: c.yes, Version: release.Version()}, nil
}

// action marks the point where the arguments have been accepted.
func (c *commandLine) action(run func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c.started = true
		return run(cmd, args)
	}
}

func versionLine() string { return fmt.Sprintln("stoker", release.Version()) }
