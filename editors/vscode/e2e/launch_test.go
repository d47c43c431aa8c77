// Package e2e drives the extension in real VS Code: code-server, shown by Chromium.
//
//	STOKER_TEST_VSIX        test this package instead of building one
//	STOKER_TEST_BINARY      and this stoker
//	STOKER_VSCODE_SHOTS     a folder for screenshots, of failures too
//	STOKER_VSCODE_BENCH     also measure what a long answer costs
//	STOKER_VSCODE_PATIENCE  seconds to wait for anything on the screen (90)
package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm/llmtest"
)

// isolate runs the test again where there is only loopback and where no process
// outlives it. It reports whether this is that second run.
func isolate(t *testing.T) bool {
	if os.Getenv("STOKER_VSCODE_ISOLATED") != "" {
		return true
	}
	for _, program := range []string{"code-server", "chromium", "npm", "bwrap"} {
		kit.Need(t, program)
	}
	if _, err := os.Stat("../node_modules/playwright-core"); err != nil {
		kit.Missing(t, "editors/vscode/node_modules (npm ci)")
	}
	binary, vsix := kit.Binary(t), os.Getenv("STOKER_TEST_VSIX")
	if vsix == "" {
		vsix = filepath.Join(t.TempDir(), "stoker.vsix")
		run(t, "..", "npm", "run", "package", "--", "--out", vsix)
	}
	test, only := "^"+t.Name()+"$", ""
	for _, arg := range os.Args {
		if pattern, ok := strings.CutPrefix(arg, "-test.run="); ok {
			_, only, _ = strings.Cut(pattern, "/")
		}
	}
	again := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc",
		"--die-with-parent", os.Args[0], "-test.run="+test+"/"+only, fmt.Sprint("-test.v=", testing.Verbose()))
	again.Env = append(os.Environ(), "STOKER_VSCODE_ISOLATED=1", "STOKER_TEST_BINARY="+binary, "STOKER_TEST_VSIX="+vsix)
	again.Stdout, again.Stderr = t.Output(), t.Output()
	if err := again.Run(); err != nil {
		t.Fatal(err)
	}
	return false
}

func run(t *testing.T, dir string, argv ...string) {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", argv, err, out)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// launch starts code-server and Chromium on a project with these files, and opens the chat.
func launch(t *testing.T, files map[string]string) *workbench {
	home := t.TempDir()
	w := &workbench{t: t, root: filepath.Join(home, "my project"), model: llmtest.New(t)}
	for name, text := range files {
		w.write(name, text)
	}
	w.write("../data/User/settings.json", string(must(json.Marshal(w.usualSettings()))))
	w.configure(nil)

	// conda-forge's launcher splits its arguments at spaces and takes any node on PATH.
	prefix := filepath.Dir(filepath.Dir(must(exec.LookPath("code-server"))))
	node := filepath.Join(prefix, "bin", "node")
	// The model is chosen in VS Code's settings, which the environment would override.
	env := slices.DeleteFunc(kit.Env(t, ""), func(entry string) bool { return strings.HasPrefix(entry, "STOKER_") })
	// Without VSCODE_CLI, extensions get a login shell's PATH, which may lack go.
	env = append(env, "EXTENSIONS_GALLERY={}", "VSCODE_CLI=1")
	for _, localServer := range []string{"OLLAMA_HOST", "LLAMACPP_BASE_URL", "LMSTUDIO_BASE_URL"} {
		env = append(env, localServer+"="+w.model.URL+"/none")
	}
	start := func(argv ...string) *exec.Cmd {
		cmd := exec.Command(node, argv...)
		cmd.Env = env
		return cmd
	}
	codeServer := []string{
		filepath.Join(prefix, "share/code-server/out/node/entry.js"),
		"--user-data-dir", filepath.Join(home, "data"), "--extensions-dir", filepath.Join(home, "extensions"),
	}
	if out, err := start(slices.Concat(codeServer, []string{"--install-extension", os.Getenv("STOKER_TEST_VSIX")})...).CombinedOutput(); err != nil {
		t.Fatalf("installing the extension: %v\n%s", err, out)
	}
	const address = "127.0.0.1:18443" // the network is this test's own
	w.serve(address, func() *exec.Cmd {
		return start(slices.Concat(codeServer, []string{
			"--auth", "none", "--bind-addr", address, "--disable-telemetry", "--disable-update-check", "--disable-proxy",
		})...)
	})
	driver := start("driver.mts", must(exec.LookPath("chromium")), fmt.Sprint(patience().Milliseconds()))
	driver.Stderr = os.Stderr
	actions := must(driver.StdinPipe())
	w.actions, w.results = json.NewEncoder(actions), json.NewDecoder(bufio.NewReader(must(driver.StdoutPipe())))
	if err := driver.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			w.screenshot("failed")
		}
		_ = actions.Close()
		_ = driver.Wait()
	})
	w.do("goto", page(""), "http://"+address+"/?folder="+w.root)
	return w
}

// serve starts code-server, and again if it exits: it gives its own child only 10 s to start.
func (w *workbench) serve(address string, command func() *exec.Cmd) {
	var running atomic.Bool
	w.until("code-server listens", func() bool {
		if !running.Swap(true) {
			server, ended := command(), make(chan struct{})
			var log strings.Builder
			server.Stderr, server.WaitDelay = &log, time.Second
			if err := server.Start(); err != nil {
				w.t.Fatal(err)
			}
			go func() {
				_ = server.Wait()
				running.Store(false)
				close(ended)
			}()
			w.t.Cleanup(func() {
				_ = server.Process.Signal(os.Interrupt)
				if <-ended; w.t.Failed() {
					w.t.Logf("code-server said:\n%s", &log)
				}
			})
		}
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// configure lays settings over the usual ones, or with nil takes them away. code-server watches only this file.
func (w *workbench) configure(settings map[string]any) {
	if settings == nil {
		settings = map[string]any{}
	}
	w.write("../data/Machine/settings.json", string(must(json.Marshal(settings))))
}

func (w *workbench) usualSettings() map[string]any {
	return map[string]any{
		"stoker.path":     kit.Binary(w.t),
		"stoker.provider": "custom",
		"stoker.model":    "scripted",
		"stoker.base_url": w.model.URL,

		"files.autoSave":                                  "off",
		"files.hotExit":                                   "off",
		"editor.quickSuggestions":                         map[string]bool{"other": false},
		"editor.cursorBlinking":                           "solid",
		"editor.minimap.enabled":                          false,
		"workbench.startupEditor":                         "none",
		"workbench.colorTheme":                            "Dark Modern",
		"workbench.secondarySideBar.defaultVisibility":    "hidden",
		"security.workspace.trust.startupPrompt":          "never",
		"chat.disableAIFeatures":                          true,
		"git.enabled":                                     false,
		"typescript.disableAutomaticTypeAcquisition":      true,
		"js/ts.tsserver.automaticTypeAcquisition.enabled": false,
	}
}
