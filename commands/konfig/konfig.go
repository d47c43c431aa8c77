// Package konfig carries the user's settings, themes, harness, templates and skills to another machine, as one YAML file.
package konfig

import (
	"cmp"

	"stoker/commands"
)

// Group returns the commands.
func Group() commands.Group {
	path := []commands.Param{{Name: "path", Optional: true}}
	return commands.Group{Name: "Extending", Commands: []commands.Command{{
		Name: "konfig", Summary: "Export or import your settings, themes, harness and skills as one file",
		Help: "The file is `" + defaultPath + "` unless you name another. It holds your own settings and choices, not a project's, and never a key.",
		Subs: []commands.Command{
			{Name: "export", Summary: "Write the file", Params: path, Run: export},
			{
				Name: "import", Summary: "Show what the file would change, and ask", Params: path, Run: importFile, Needs: commands.Idle,
				Help: "Your `config.toml` is not touched: the settings become choices, which win over it. " +
					"`--yes` confirms only what an untrusted project could set too, and new files that are not programs.",
				Flags: []commands.Flag{{Name: "trust", Help: "show and apply all of it, without a question"}},
			},
		},
	}}}
}

const defaultPath = "konfig.yaml"

func pathOf(c *commands.Call) string { return cmp.Or(c.Arg("path"), defaultPath) }
