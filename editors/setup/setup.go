// Package setup installs or describes what each editor needs to use stoker.
package setup

import (
	"embed"
	"io/fs"

	"stoker/editors/nvim"
)

//go:embed helix.toml emacs.el vscode.txt
var texts embed.FS

func textOf(editor string) []string {
	names, _ := fs.Glob(texts, editor+".*") // a name that is no pattern is no editor
	return names
}

// Knows reports whether For can set an editor up.
func Knows(editor string) bool { return editor == "nvim" || len(textOf(editor)) == 1 }

// For installs the Neovim plugin, and for the other editors returns what to do.
func For(editor string) (string, error) {
	if editor != "nvim" {
		text, err := texts.ReadFile(textOf(editor)[0])
		return string(text), err
	}
	folder, err := nvim.Install()
	if err != nil {
		return "", err
	}
	return "Installed the plugin in " + folder + "\nRestart Neovim and run :Stoker. It needs stoker on PATH; :checkhealth stoker checks that.\n", nil
}
