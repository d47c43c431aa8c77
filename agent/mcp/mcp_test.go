package mcp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stoker/agent"
	"stoker/agent/app"
	"stoker/agent/apptest/kit"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
	"stoker/agent/mcp"
	"stoker/agent/ui"
	"stoker/commands"
	"stoker/commands/all"
)

// A bench is a running stoker with one server, called s.
type bench struct {
	*app.App
	t     *testing.T
	model *llmtest.Server
}

func start(t *testing.T, server string, oneShot bool) bench {
	t.Parallel()
	model := llmtest.New(t)
	env := kit.Env(t, model.URL)
	kit.Write(t, filepath.Join(kit.Lookup(env, "XDG_CONFIG_HOME"), "stoker", "config.toml"), "mode = 'auto'\n[mcp]\nwait = '1h'\nstart_timeout = '1h'\n[mcp_servers.s]\n"+server)
	a := app.New(app.Options{Roots: []string{t.TempDir()}, Front: ui.Listener(nil), OneShot: oneShot, Getenv: func(name string) string { return kit.Lookup(env, name) }})
	t.Cleanup(a.Close)
	return bench{a, t, model}
}

func (b bench) send(line string) string {
	b.t.Helper()
	result, err := all.Table(b.App).Execute(b.t.Context(), ui.Listener(nil), commands.Input{Line: line})
	if err != nil {
		b.t.Fatal(err)
	}
	return result.Text
}

// call has the model call a tool, and checks what it is told.
func (b bench) call(tool, want string) {
	b.t.Helper()
	b.model.Add(llmtest.Reply{Calls: []llm.Call{{Name: "mcp__s__" + tool, Args: "{}"}}}, llmtest.Reply{Text: "Done."})
	b.send("go")
	requests := b.model.Requests()
	messages := requests[len(requests)-1].Messages
	if got := messages[len(messages)-1].Text; !strings.Contains(got, want) {
		b.t.Fatalf("%s gave %q, want %q", tool, got, want)
	}
}

func (b bench) awaitListed(text string) {
	b.t.Helper()
	kit.Await(b.t, "/mcp to list "+text, func() bool { return strings.Contains(b.send("/mcp"), text) })
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

const plainFake = "command = '${FAKE_MCP}'\nargs = ['fake', 'plain']\n"

func TestAChangedListReachesTheModel(t *testing.T) {
	b := start(t, plainFake, false)
	b.call("grow", "grow got")
	b.awaitListed("sprout")
	b.call("sprout", "sprout got")
	b.call("grow", "there is no tool")
}

func TestAHungServerHoldsUpNeitherTheStartNorACommandNorACancel(t *testing.T) {
	b := start(t, "command = 'sleep'\nargs = ['600']\n", false)
	if got := b.send("/status"); !strings.Contains(got, "s: starting") || !strings.Contains(got, "mcp 0/1") {
		t.Error(got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, cancel)
	if _, err := b.Send(ctx, ui.Listener(nil), agent.Prompt{Typed: "hello"}); err == nil {
		t.Error("the turn was not cancelled")
	}
}

func TestARunStartsNoServerThatItDoesNotNeed(t *testing.T) {
	b := start(t, plainFake, true)
	b.model.Add(llmtest.Reply{Text: "Hello."})
	b.send("/tools lean")
	b.send("hello")
	if state := agent.Find[*mcp.Servers](b.Agent).List()[0].State; state != mcp.Idle {
		t.Error(state)
	}
	if _, err := os.Stat(filepath.Join(b.Workspace.Root(), "plain.pid")); err == nil {
		t.Error("the server ran")
	}
}

// overHTTP serves a fake with plain JSON replies, under whichever session is current.
func overHTTP(kind string, session *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := fmt.Sprint(session.Load())
		switch given := r.Header.Get("Mcp-Session-Id"); {
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case given != "" && given != id:
			w.WriteHeader(http.StatusNotFound)
		default:
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Mcp-Session-Id", id)
			w.Header().Set("Content-Type", "application/json")
			if !strings.Contains(string(body), `"id"`) {
				w.WriteHeader(http.StatusAccepted)
			}
			(&fake{kind: kind, out: w}).handle(body)
		}
	}
}

func TestAForgottenSessionIsOpenedAgain(t *testing.T) {
	var session atomic.Int32
	b := start(t, fmt.Sprintf("url = %q\n", serve(t, overHTTP("odd", &session))), false)
	b.call("echo", "echo got")
	for range 2 {
		session.Add(1)
		b.call("echo", "echo got")
	}
}

func TestHeadersDoNotFollowARedirectElsewhere(t *testing.T) {
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if key := r.Header.Get("X-Key"); key != "" {
			t.Errorf("another origin got the key %q", key)
		}
		overHTTP("plain", new(atomic.Int32))(w, r)
	})
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "secret" {
			t.Error("the server got no key")
		}
		http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
	})
	start(t, fmt.Sprintf("url = %q\nheaders = {X-Key = 'secret'}\n", first), false).call("echo", "echo got")
}

func TestAServerWithoutTheOldHandshake(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "new"}, nil)
	server.AddTool(&sdk.Tool{Name: "count", InputSchema: object{"type": "object"}}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{StructuredContent: object{"rows": 3}}, nil
	})
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == "initialize" {
				return nil, fmt.Errorf("there is no %s", method)
			}
			return next(ctx, method, req)
		}
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
	start(t, fmt.Sprintf("url = %q\n", serve(t, handler.ServeHTTP)), false).call("count", `{"rows":3}`)
}
