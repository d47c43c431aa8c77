// Package nvim holds the Neovim plugin, and installs it.
package nvim

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

//go:embed plugin lua doc
var plugin embed.FS

// Install writes the plugin where Neovim loads it as a start package, in
// place of any earlier version, and returns that folder.
func Install() (dir string, err error) {
	data, err := dataDir()
	if err != nil {
		return "", fmt.Errorf("cannot find Neovim's data folder; set XDG_DATA_HOME: %w", err)
	}
	dir = filepath.Join(data, "site", "pack", "stoker", "start", "stoker")
	if err := replace(dir); err != nil {
		return "", fmt.Errorf("cannot install the Neovim plugin: %w", err)
	}
	return dir, nil
}

// replace prepares the copy outside "start", so that Neovim never loads half of one.
func replace(dir string) error {
	start := filepath.Dir(dir)
	if err := os.MkdirAll(start, 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(start), "new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	fresh := filepath.Join(staging, "stoker")
	if err := os.CopyFS(fresh, plugin); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(fresh, dir)
}

// dataDir is Neovim's stdpath("data").
func dataDir() (string, error) {
	name, base := cmp.Or(os.Getenv("NVIM_APPNAME"), "nvim"), os.Getenv("XDG_DATA_HOME")
	if runtime.GOOS == "windows" {
		name, base = name+"-data", cmp.Or(base, os.Getenv("LOCALAPPDATA"))
	}
	if base != "" {
		return filepath.Join(base, name), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", name), err
}
