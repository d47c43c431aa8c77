//go:build unix

package main_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"stoker/agent/apptest/kit"
)

// A microsoft imitates the sign-in service and Graph's chat API, as their references describe them.
type microsoft struct {
	*project
	mu       sync.Mutex
	refusals []string // the token endpoint's next errors
	lifetime int      // of the next tokens, in seconds
	issued   int      // only the last pair of tokens works
	events   []string // the next stream, in place of the usual one
	chats    []string
}

func newMicrosoft(t *testing.T) *microsoft {
	t.Parallel()
	m := &microsoft{project: newProject(t), lifetime: 3599}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /example.org/oauth2/v2.0/devicecode", m.deviceCode)
	routes.HandleFunc("POST /example.org/oauth2/v2.0/token", m.token)
	routes.HandleFunc("POST /beta/copilot/conversations", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusCreated, `{"id": "c1", "state": "active", "turnCount": 0}`)
	})
	routes.HandleFunc("POST /beta/copilot/conversations/c1/chatOverStream", m.chat)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if strings.HasPrefix(r.URL.Path, "/beta") && r.Header.Get("Authorization") != fmt.Sprint("Bearer access-token-", m.issued) {
			answer(w, http.StatusUnauthorized, `{"error": {"code": "InvalidAuthenticationToken", "message": "The token is expired."}}`)
		} else {
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	kit.Write(t, m.settingsFile("config.toml"), fmt.Sprintf("m365.authority = %q\nlimits.retries = 0\n", server.URL))
	m.Env = append(m.Env, "STOKER_PROVIDER=m365", "STOKER_MODEL=", "STOKER_BASE_URL="+server.URL+"/beta")
	return m
}

func answer(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func (m *microsoft) with(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *microsoft) deviceCode(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("client_id") != "my-app" || len(strings.Fields(r.FormValue("scope"))) != 8 {
		answer(w, http.StatusBadRequest, `{"error": "unauthorized_client", "error_description": "AADSTS700016: No such application. Trace ID: 1"}`)
		return
	}
	answer(w, http.StatusOK, `{"device_code": "device", "user_code": "ABCD1234", "verification_uri": "https://example.org/device", "expires_in": 900, "interval": 1}`)
}

func (m *microsoft) token(w http.ResponseWriter, r *http.Request) {
	granted := r.FormValue("grant_type") == "urn:ietf:params:oauth:grant-type:device_code" && r.FormValue("device_code") == "device" ||
		r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") == fmt.Sprint("refresh-token-", m.issued)
	if !granted || r.FormValue("client_id") != "my-app" {
		m.refusals = []string{"invalid_grant"}
	}
	if len(m.refusals) > 0 {
		answer(w, http.StatusBadRequest, fmt.Sprintf(`{"error": %q}`, m.refusals[0]))
		m.refusals = m.refusals[1:]
		return
	}
	m.issued++
	answer(w, http.StatusOK, fmt.Sprintf(`{"token_type": "Bearer", "expires_in": %d, "access_token": "access-token-%d", "refresh_token": "refresh-token-%[2]d"}`, m.lifetime, m.issued))
}

func (m *microsoft) chat(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request struct{ Message json.RawMessage }
	_ = json.Unmarshal(body, &request)
	if m.chats = append(m.chats, string(body)); m.events == nil {
		m.events = []string{
			`{"turnCount": 0, "messages": [{"text": "Hello"}]}`, `{"turnCount": 0, "messages": []}`, `{"turnCount": 0, "messages": [{"text": "Hello the"}]}`,
			`{"turnCount": 1, "messages": [` + string(request.Message) + `, {"text": "Hello there."}]}`,
		}
	}
	for i, event := range m.events {
		_, _ = fmt.Fprintf(w, "data: %s\nid:%d\n\n", event, i)
	}
	m.events = nil
}

func (m *microsoft) login(status int) (stderr string) {
	_, stderr = m.expect(status, "", "login", "my-app", "--tenant", "example.org")
	return stderr
}

func TestLoginThenChatWithCopilot(t *testing.T) {
	m := newMicrosoft(t)
	_, stderr := m.expect(1, "", "run", "hi")
	contains(t, stderr, "not signed in", "/login")
	m.with(func() { m.refusals = []string{"authorization_pending"} })
	contains(t, m.login(0), "Open https://example.org/device and enter the code ABCD1234")
	tokens := filepath.Join(kit.Lookup(m.Env, "XDG_STATE_HOME"), "stoker", "m365", "credentials.json")
	if info, err := os.Stat(tokens); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the tokens are not the owner's alone: %v, %v", info, err)
	}
	contains(t, kit.Read(t, m.settingsFile("choices.json")), "my-app", "example.org")

	kit.Write(t, m.path("a.txt"), "attached words\n")
	stdout, stderr := m.expect(0, "", "run", "Explain @a.txt")
	if stdout != "Hello there.\n" || strings.Count(stderr, "cannot call tools") != 1 {
		t.Errorf("it printed %q and %q", stdout, stderr)
	}
	m.expect(0, "", "--continue", "run", "And now?")
	m.with(func() {
		contains(t, m.chats[0], "attached words", `"timeZone":"UTC"`, `"isWebEnabled":false`)
		earlier, prompt, _ := strings.Cut(m.chats[1], `"message":`)
		contains(t, earlier, "additionalContext", "attached words", "Hello there.")
		contains(t, prompt, "You have no tools", "And now?")
	})
	stdout, _ = m.expect(0, "", "run", "/provider")
	contains(t, stdout, "signed in")

	m.expect(0, "", "login", "--forget")
	_, stderr = m.expect(1, "", "run", "hi")
	contains(t, stderr, "not signed in")
}

func TestCopilotServesCommandsThatNeedNoTools(t *testing.T) {
	m := newMicrosoft(t)
	m.login(0)
	kit.Write(t, m.path("a.py"), "print(1 / 0)\n")
	git := func(line string) string {
		cmd := exec.Command("sh", "-c", line)
		cmd.Dir, cmd.Env = m.Dir, m.Env
		stdout, _ := finish(t, cmd, 0)
		return stdout
	}
	reply := func(text string) {
		m.with(func() { m.events = []string{fmt.Sprintf(`{"turnCount": 1, "messages": [{"text": %q}]}`, text)} })
	}
	git("git init -q && git add a.py")
	reply("feat: divide")
	m.expect(0, "", "--yes", "run", "/commit")
	contains(t, git("git log"), "feat: divide")
	reply(`{"findings": [{"title": "Division by zero", "severity": "high", "path": "a.py", "line": 1, "quote": "1 / 0", "body": "It fails."}]}`)
	m.expect(0, "", "audit")
	contains(t, kit.Read(t, m.path("ISSUES.md")), "Division by zero")
}

func TestCopilotTokensAreRenewed(t *testing.T) {
	m := newMicrosoft(t)
	m.with(func() { m.lifetime = 1 })
	m.login(0)
	m.with(func() { m.lifetime = 3599 })
	chat := func(issued int) {
		t.Helper()
		m.expect(0, "", "run", "hi")
		m.with(func() {
			if m.issued != issued {
				t.Errorf("%d tokens were issued, not %d", m.issued, issued)
			}
		})
	}
	chat(2) // the first has expired
	chat(2)

	tokens := filepath.Join(kit.Lookup(m.Env, "XDG_STATE_HOME"), "stoker", "m365", "credentials.json")
	kit.Write(t, tokens, strings.Replace(kit.Read(t, tokens), "access-token-2", "ended-before-its-time", 1))
	chat(3)

	m.with(func() { m.issued = 9 })
	_, stderr := m.expect(1, "", "run", "hi")
	contains(t, stderr, "could not be renewed: invalid_grant", "/login")
}

func TestLoginFailures(t *testing.T) {
	m := newMicrosoft(t)
	_, stderr := m.expect(1, "", "login")
	contains(t, stderr, "needs your own app")
	_, stderr = m.expect(1, "", "login", "other-app", "--tenant", "example.org")
	contains(t, stderr, "AADSTS700016: No such application.\n", "public client flows")
	for _, refusal := range []string{"authorization_declined", "expired_token"} {
		m.with(func() { m.refusals = []string{refusal} })
		contains(t, m.login(1), refusal, "/login gives a new code")
	}
	if _, err := os.Stat(m.settingsFile("choices.json")); err == nil {
		t.Error("an app that did not work was stored")
	}
}

func TestCopilotStreamsThatGoWrong(t *testing.T) {
	m := newMicrosoft(t)
	m.login(0)
	const begun = `{"turnCount": 0, "messages": [{"text": "Draft"}]}`
	for want, events := range map[string][]string{
		"ended before the reply was complete": {begun},
		"stopped the reply: Not this":         {`{"state": "disengagedForRai", "turnCount": 1, "messages": [{"text": "Not this"}]}`},
		"It broke":                            {begun, `{"error": {"code": "UnknownError", "message": "It broke"}}`},
	} {
		m.with(func() { m.events = events })
		_, stderr := m.expect(1, "", "run", "hi")
		contains(t, stderr, want)
	}
	m.with(func() {
		m.events = []string{begun, `{"turnCount": 1, "messages": [{"text": "hi"}, {"text": "Final"}]}`}
	})
	stdout, _ := m.expect(0, "", "--json", "run", "hi")
	contains(t, stdout, `"text":"Final`, `"cost":null`)
}
