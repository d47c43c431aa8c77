package nvim_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/editors/nvim"
)

// TestLua runs the checks that need Neovim but no server.
func TestLua(t *testing.T) {
	kit.Need(t, "nvim")
	scripts, err := filepath.Glob("testdata/*_spec.lua")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			cmd := exec.Command("nvim", "--clean", "-n", "--noplugin", "--cmd", "lua vim.opt.runtimepath:prepend(vim.fn.getcwd())", "-l", script)
			cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+t.TempDir())
			if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "traceback") {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}

func TestInstallReplacesAnEarlierVersion(t *testing.T) {
	data := t.TempDir()
	t.Setenv("XDG_DATA_HOME", data)
	t.Setenv("NVIM_APPNAME", "other")
	dir, err := nvim.Install()
	must(t, err)
	if !strings.HasPrefix(dir, filepath.Join(data, "other")) {
		t.Errorf("installed in %s", dir)
	}
	old := filepath.Join(dir, "plugin", "old.lua")
	must(t, os.WriteFile(old, nil, 0o644))
	_, err = nvim.Install()
	must(t, err)
	if _, err := os.Stat(old); err == nil {
		t.Error("a file of the earlier version is left")
	}
	_, err = os.Stat(filepath.Join(dir, "plugin", "stoker.lua"))
	must(t, err)
}

func TestStartUpLoadsNoModule(t *testing.T) {
	e := newEditor(t, nil).Open()
	e.Want(`vim.fn.exists(":Stoker")`, "2")
	e.Want(`vim.iter(package.loaded):any(function(name) return name:find("^stoker") end)`, "false")
	e.Keys(":help stoker-keys<CR>")
	e.Await(`vim.fn.expand("%:t")`, "stoker.txt")
}
