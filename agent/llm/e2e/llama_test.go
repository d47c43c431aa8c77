// Package e2e runs stoker against a real llama-server, with a model whose weights spell out a script.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
	"stoker/agent/llm/local"
	"stoker/agent/llm/providers"
	"stoker/agent/proc"
)

// fixer takes each step only once it has seen the result of the one before.
func fixer() []byte {
	return llmtest.GGUF(16384, llmtest.Script{
		{After: "Make the test pass", Name: "read", Args: `{"path": "sum.go"}`},
		{After: "return a - b }", Name: "edit", Args: `{"path": "sum.go", "edits": [{"old": "a - b", "new": "a + b"}]}`},
		{After: "TOOL_ERROR", Text: "It went wrong."},
		{After: "example/sum", Text: "The test passes."},
		{After: "sum.go", Name: "bash", Args: `{"command": "go test ./..."}`},
		{Text: "Hello from the weights."},
	})
}

func project(t *testing.T) string {
	dir := t.TempDir()
	kit.Write(t, filepath.Join(dir, "go.mod"), "module example/sum\n\ngo 1.22\n")
	kit.Write(t, filepath.Join(dir, "sum.go"), "package sum\n\nfunc Sum(a, b int) int { return a - b }\n")
	kit.Write(t, filepath.Join(dir, "sum_test.go"), "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n")
	return dir
}

func stoker(t *testing.T, dir string, env []string, input string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, activity bytes.Buffer
	cmd := exec.CommandContext(t.Context(), kit.Binary(t), args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, env, strings.NewReader(input), &out, &activity
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v\n%s%s", err, &out, &activity)
	}
	return out.String(), activity.String()
}

func TestMainJobInEveryFormat(t *testing.T) {
	kit.Need(t, "llama-server")
	t.Setenv("LLAMA_ARG_THREADS", "1")
	servers := &local.Servers{Dir: t.TempDir(), Runner: &proc.Runner{}}
	defer servers.Runner.Close()
	kit.Write(t, filepath.Join(servers.Dir, "fixer.gguf"), string(fixer()))
	server, err := servers.Start(context.Background(), servers.Files()[0], 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, wire := range []string{"chat", "responses", "messages"} {
		t.Run(wire, func(t *testing.T) {
			dir, env := project(t), append(kit.Env(t, server.URL), "STOKER_API_KEY="+server.Key)
			out, activity := stoker(t, dir, env, "", "run", "--yes", "--tools=lean", "--wire", wire, "Make the test pass")
			if out != "The test passes.\n" || !strings.Contains(kit.Read(t, filepath.Join(dir, "sum.go")), "a + b") {
				t.Errorf("%s%s", out, activity)
			}

			client, err := providers.Open(t.Context(), providers.Options{BaseURL: server.URL, APIKey: server.Key, Wire: wire})
			if err != nil || client.Model().Window != 16384 {
				t.Fatalf("%+v, %v", client.Model(), err)
			}
			long := llm.Request{Messages: []llm.Message{{Role: llm.User, Text: strings.Repeat("x", 20000)}}}
			if _, err := client.Stream(t.Context(), long, nil); !errors.Is(err, llm.ErrTooLong) {
				t.Errorf("a request past the window: %v", err)
			}
		})
	}
}

func TestDownloadStartListStop(t *testing.T) {
	kit.Need(t, "llama-server")
	hub := httptest.NewServer(llmtest.Hub("team/fixer-GGUF", map[string][]byte{"fixer-Q4_K_M.gguf": fixer(), "broken.gguf": []byte("no model")}))
	defer hub.Close()
	env := append(kit.Env(t, llmtest.New(t).URL), "HF_ENDPOINT="+hub.URL, "LLAMA_ARG_THREADS=1", "STOKER_TOOLS=lean")
	out, activity := stoker(t, project(t), env, strings.Join([]string{
		"/model hff search fixer", "/model hff info team/fixer-GGUF", "/model hff download team/fixer-GGUF", "/model hff download team/fixer-GGUF broken",
		"/model fixer-q4_k_m", "/model broken", "/model ps", "Hi", "/model ps kill fixer-Q4_K_M", "/model ps", "/model ps kill 1", "Hi again", "/model ps", "/cost",
	}, "\n"), "chat")
	want := regexp.MustCompile(`(?s)team/fixer-GGUF +7.*fixer-Q4_K_M.gguf +\d.*Use it with /model fixer-Q4_K_M\n.*Switched to local/fixer-Q4_K_M, with a window of 16384 tokens` +
		`.*fixer-Q4_K_M +\d+ +\d+ +healthy\nHello from the weights.\nStopped the server.*no model server running.\nHello from the weights.\n.*fixer-Q4_K_M +(\d+) .*\$0\.0000`)
	match := want.FindStringSubmatch(out)
	if match == nil || !regexp.MustCompile(`(?s)broken did not start.*Its log ends:.*failed to load.*has started no server for 1`).MatchString(activity) {
		t.Fatalf("%s\n%s", out, activity)
	}
	if _, err := os.Stat(fmt.Sprintf("/proc/%s/cwd", match[1])); err == nil {
		t.Error("the server outlived stoker")
	}
}
