package mcp_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/apptest/scenario"
	"stoker/lsp/lsptest"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "fake" {
		serveFake(os.Args[2])
		return
	}
	self, err := os.Executable()
	if err := errors.Join(err, os.Setenv("FAKE_MCP", self)); err != nil {
		panic(err)
	}
	m.Run()
}

func TestScenarios(t *testing.T) {
	scenario.Run(t, "testdata/fake", scenario.OneShot(), scenario.REPL(), lsptest.Front())
}

func TestReferenceServers(t *testing.T) {
	kit.Need(t, "mcp-server-filesystem")
	for name, transport := range map[string]string{"EVERYTHING_HTTP": "streamableHttp", "EVERYTHING_SSE": "sse"} {
		if err := os.Setenv(name, everythingOver(t, transport)); err != nil {
			t.Fatal(err)
		}
	}
	scenario.Run(t, "testdata/real", lsptest.Front())
}

// everythingOver returns the address of a new server-everything. Given a port it would listen
// on every interface, so it gets a socket file, behind a proxy that wants a token.
func everythingOver(t *testing.T, transport string) string {
	folder, err := os.MkdirTemp("", "mcp") // a socket's path has to be short
	if err != nil {
		t.Fatal(err)
	}
	socket := filepath.Join(folder, "socket")
	cmd := exec.CommandContext(t.Context(), kit.Need(t, "mcp-server-everything"), transport)
	cmd.Env = append(os.Environ(), "PORT="+socket)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "localhost"})
	proxy.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open-sesame" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		_ = cmd.Wait() // the test's context has ended it
		front.Close()
		os.RemoveAll(folder)
	})
	kit.Await(t, "server-everything to listen", func() bool { _, err := os.Stat(socket); return err == nil })
	return front.URL
}
