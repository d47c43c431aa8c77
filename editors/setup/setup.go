// Package setup installs or describes what each editor needs to use stoker.
package setup

import (
	_ "embed"

	"stoker/editors/nvim"
)

var (
	//go:embed helix.toml
	helix string
	//go:embed emacs.el
	emacs string
	//go:embed vscode.txt
	vscode string
)

func textOf(editor string) string {
	return map[string]string{"helix": helix, "emacs": emacs, "vscode": vscode}[editor]
}

// Knows reports whether For can set an editor up.
func Knows(editor string) bool { return editor == "nvim" || textOf(editor) != "" }

// For installs the Neovim plugin, and for the other editors returns what to do.
func For(editor string) (string, error) {
	if editor != "nvim" {
		return textOf(editor), nil
	}
	folder, err := nvim.Install()
	if err != nil {
		return "", err
	}
	return "Installed the plugin in " + folder + "\nRestart Neovim and run :Stoker. It needs stoker on PATH; :checkhealth stoker checks that.\n", nil
}
