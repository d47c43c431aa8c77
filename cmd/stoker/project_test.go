package main_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/git/gittest"
	"stoker/agent/llm/llmtest"
)

// expecter returns a function that runs a line with --yes, and checks that what it prints holds each wanted text.
func expecter(t *testing.T, dir string, env []string) func(line string, wanted ...string) {
	return func(line string, wanted ...string) {
		t.Helper()
		cmd := exec.Command(kit.Binary(t), "run", "--yes", line)
		cmd.Dir, cmd.Env = dir, env
		out, _ := cmd.CombinedOutput()
		for _, want := range wanted {
			if !strings.Contains(string(out), want) {
				t.Errorf("%s: no %q in:\n%s", line, want, out)
			}
		}
	}
}

// fakeGitHub answers gh on a socket of its own, and returns gh's environment and what it has sent.
func fakeGitHub(t *testing.T) (env []string, sent func() string) {
	const pull = `{"id":"PR_7","number":7,"title":"Add a pump","body":"It pumps.","state":"OPEN","url":"http://github.localhost/o/r/pull/7",
		"headRefName":"pump","baseRefName":"main","headRepositoryOwner":{"login":"o"},"headRepository":{"name":"r"}}`
	var mu sync.Mutex
	var bodies string
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		bodies += string(body)
		mu.Unlock()
		if strings.HasSuffix(r.URL.Path, "/pulls/7") {
			fmt.Fprint(w, "diff --git a/pump.txt b/pump.txt\n--- a/pump.txt\n+++ b/pump.txt\n@@ -1 +1 @@\n-dry\n+wet\n")
			return
		}
		data := "{}"
		for operation, answer := range map[string]string{
			"PullRequestList":      `{"repository":{"pullRequests":{"totalCount":1,"nodes":[` + pull + `]}}}`,
			"PullRequestByNumber":  `{"repository":{"pullRequest":` + pull + `}}`,
			"PullRequestForBranch": `{"repository":{"pullRequests":{"nodes":[]},"defaultBranchRef":{"name":"main"}}}`,
			"RepositoryInfo":       `{"repository":{"id":"R_1","name":"r","owner":{"login":"o"},"viewerPermission":"WRITE","defaultBranchRef":{"name":"main"}}}`,
			"CommentCreate":        `{"addComment":{"commentEdge":{"node":{"url":"http://github.localhost/o/r/pull/7#issuecomment-1"}}}}`,
			"PullRequestCreate":    `{"createPullRequest":{"pullRequest":{"id":"PR_8","url":"http://github.localhost/o/r/pull/8"}}}`,
		} {
			if strings.Contains(string(body), " "+operation+"(") {
				data = answer
			}
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"data":%s}`, data)
	}))
	settings := t.TempDir()
	socket, err := net.Listen("unix", filepath.Join(settings, "s"))
	if err != nil {
		t.Fatal(err)
	}
	_ = server.Listener.Close()
	server.Listener = socket
	server.Start()
	t.Cleanup(server.Close)
	kit.Write(t, filepath.Join(settings, "config.yml"), "version: 1\nhttp_unix_socket: "+socket.Addr().String()+"\n")
	return []string{"GH_CONFIG_DIR=" + settings, "GH_HOST=github.localhost", "GH_TOKEN=fake", "GH_TELEMETRY=false", "DO_NOT_TRACK=1"}, func() string {
		mu.Lock()
		defer mu.Unlock()
		return bodies
	}
}

func TestPullRequestsWithTheRealGh(t *testing.T) {
	kit.Need(t, "gh")
	realGit, dir, remote, bin := kit.Need(t, "git"), t.TempDir(), t.TempDir(), t.TempDir()
	gittest.Run(t, remote, "init", "--bare")
	gittest.InitIn(t, dir)
	gittest.Commit(t, dir, "first", map[string]string{"a.txt": "a\n"})
	gittest.Run(t, dir, "push", remote, "main", "main:pump")
	const address = "http://github.localhost/o/r.git"
	gittest.Run(t, dir, "remote", "add", "origin", address)
	// gh has to see GitHub's address in `git remote`, while all that travels goes to the folder.
	gittest.Write(t, bin, map[string]string{"git": fmt.Sprintf(`#!/bin/sh
case " $* " in *" fetch "*|*" push "*) set -- -c 'url.%s.insteadOf=%s' "$@";; esac
exec '%s' "$@"`, remote, address, realGit)})

	model := llmtest.New(t)
	github, sent := fakeGitHub(t)
	expect := expecter(t, dir, append(kit.Env(t, model.URL), append(github, "PATH="+bin+":"+os.Getenv("PATH"))...))
	expect("/pr", "7\tAdd a pump")
	expect("/pr 7", "Add a pump", "It pumps.")
	expect("/pr #7 diff", "pump.txt  +1 -1", "-dry\n+wet")
	expect(`/pr 7 comment --looks "good" $(true)`, "issuecomment-1")
	expect("/pr 7 comment", "usage")
	expect("/pr create", "main has no commits that main lacks")
	expect("/pr 7 checkout")
	expect("/status", "pump\n")

	gittest.Run(t, dir, "switch", "--create", "valve")
	gittest.Commit(t, dir, "add the valve", map[string]string{"valve.txt": "shut\n", ".env": "KEY=hunter2\n"})
	model.Add(llmtest.Reply{Text: "Add a valve\n\nIt shuts."})
	expect("/pr create --draft", "/pull/8", "Kept from the model")
	gittest.Run(t, remote, "rev-parse", "valve")
	for _, want := range []string{`"body":"--looks \"good\" $(true)"`, `"title":"Add a valve"`, `"body":"It shuts."`, `"draft":true`, `"headRefName":"valve"`} {
		if !strings.Contains(sent(), want) {
			t.Errorf("GitHub never got %s", want)
		}
	}
}

func TestWebAndDocs(t *testing.T) {
	kit.Need(t, "cargo")
	dir, site := t.TempDir(), http.NewServeMux()
	server := httptest.NewServer(site)
	defer server.Close()
	env := kit.Env(t, server.URL)
	gittest.Write(t, dir, map[string]string{
		"Cargo.toml": "[package]\nname = \"my-pump\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs": "//! Moves water.\npub mod valve {\n/// Shuts.\npub struct Gate;\nimpl Gate { pub fn shut(&self) {} }\n}\npub trait Flow {}\npub fn prime() {}\n",
	})
	rustdoc := exec.Command("cargo", "doc", "--offline", "--target-dir", "target")
	rustdoc.Dir = dir
	if out, err := rustdoc.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	site.Handle("/my-pump/latest/", http.StripPrefix("/my-pump/latest", http.FileServer(http.Dir(filepath.Join(dir, "target/doc")))))
	for path, body := range map[string]string{
		"/@acme/pump/latest": `{"name":"@acme/pump","version":"1.2.3","description":"Pumps on npm","license":{"type":"MIT"}}`,
		"/pypi/pump/json":    `{"info":{"name":"pump","version":"4.5","summary":"Pumps on PyPI","license":null}}`,
		"/long":              "<html><nav>menu</nav><h1>Title</h1>" + strings.Repeat("語", 6000) + "<p>the end",
	} {
		site.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	}
	kit.Write(t, filepath.Join(kit.Lookup(env, "XDG_CONFIG_HOME"), "stoker/config.toml"), fmt.Sprintf("[docs]\nrust = %q\nnpm = %[1]q\npypi = %[1]q\n", server.URL))

	expect := expecter(t, dir, env)
	expect("/docs my-pump", "Moves water.", "Modules: valve\nTraits: Flow\nFunctions: prime")
	expect("/docs my-pump valve", "my-pump::valve", "Structs: Gate")
	expect("/docs my-pump valve::Gate", "Shuts.", "pub struct Gate;", "Functions: shut\n")
	expect("/docs my-pump nothing", "not found", "--lang")
	expect("/docs @acme/pump --lang node", "@acme/pump 1.2.3\nPumps on npm")
	expect("/docs pump --lang python", "pump 4.5\nPumps on PyPI")
	expect("/web "+server.URL+"/long", "Title\n\n語", "語\n[truncated at 5000 of")
	expect("/web --full "+server.URL+"/long", "the end")
}
