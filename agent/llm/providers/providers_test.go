package providers

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stoker/agent/config"
	"stoker/agent/llm"
	"stoker/agent/llm/catalog"
	"stoker/agent/llm/llmtest"
)

// env returns variables in which no local server is looked for at its usual address.
func env(t testing.TB, pairs ...string) func(string) string {
	none := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(none.Close)
	values := map[string]string{"OLLAMA_HOST": none.URL, "LLAMACPP_BASE_URL": none.URL, "LMSTUDIO_BASE_URL": none.URL, "HOME": t.TempDir()}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func open(t testing.TB, o Options) *Client {
	t.Helper()
	if o.Getenv == nil {
		o.Getenv = env(t)
	}
	if o.Retry == nil {
		o.Retry = func() Retry { return Retry{Times: 2, Delay: time.Millisecond} }
	}
	c, err := Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// front serves fixed answers at some paths, and passes the rest on to a scripted model.
func front(t testing.TB, model *llmtest.Server, answer func(path string) string) string {
	target, _ := url.Parse(strings.TrimSuffix(model.URL, "/v1"))
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if text := answer(r.URL.Path); text != "" {
			_, _ = fmt.Fprint(w, text)
			return
		}
		r.URL.Path = r.URL.Path[max(0, strings.LastIndex(r.URL.Path, "/v1/")):]
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func hello() llm.Request {
	return llm.Request{System: "Be brief.", Messages: []llm.Message{{Role: llm.User, Text: "hello"}}, Tools: []llm.Tool{{Name: "read"}}}
}

func TestChoosing(t *testing.T) {
	for _, c := range []struct {
		o    Options
		env  string
		want string
	}{
		{Options{}, "OPENAI_API_KEY=k ANTHROPIC_API_KEY=k", "anthropic/claude-sonnet-5 messages https://api.anthropic.com/v1"},
		{Options{}, "OPENAI_API_KEY=k", "openai/gpt-5.6-sol responses https://api.openai.com/v1"},
		{Options{}, "CLOUDFLARE_API_TOKEN=k OPENCODE_API_KEY=k", "opencode/deepseek-v4-pro chat https://opencode.ai/zen/go/v1"},
		{Options{Model: "gpt-4.1"}, "OPENAI_API_KEY=k ANTHROPIC_API_KEY=k OPENAI_BASE_URL=https://p.example/v1/", "openai/gpt-4.1 chat https://p.example/v1"},
		{Options{Model: "openrouter/a/b"}, "OPENROUTER_API_KEY=k OPENAI_BASE_URL=https://p.example", "openrouter/a/b chat https://openrouter.ai/api/v1"},
		{Options{Provider: "groq", Model: "openai/gpt-oss-20b"}, "GROQ_API_KEY=k", "groq/openai/gpt-oss-20b chat https://api.groq.com/openai/v1"},
		{Options{BaseURL: "https://p.example/v1/chat/completions", Model: "Qwen/Q"}, "OPENAI_API_KEY=k", "custom/Qwen/Q chat https://p.example/v1"},
		{Options{Provider: "Gemini", Model: "g"}, "GOOGLE_API_KEY=k", "google/g chat https://generativelanguage.googleapis.com/v1beta/openai"},
		{Options{Provider: "azure", Model: "mine"}, "AZURE_OPENAI_API_KEY=k AZURE_OPENAI_ENDPOINT=https://r.example/", "azure/mine chat https://r.example/openai/v1"},
		{Options{Provider: "bedrock"}, "AWS_BEARER_TOKEN_BEDROCK=k AWS_REGION=eu-west-1", "bedrock/anthropic.claude-sonnet-5 messages https://bedrock-mantle.eu-west-1.api.aws/anthropic/v1"},
		{Options{Provider: "cloudflare"}, "CLOUDFLARE_API_TOKEN=k CLOUDFLARE_ACCOUNT_ID=a", "cloudflare/openai/gpt-5.2 chat https://gateway.ai.cloudflare.com/v1/a/default/compat"},
		{Options{Model: "ollama/m"}, "OLLAMA_HOST=box", "ollama/m chat http://box:11434/v1"},
		{Options{Providers: map[string]config.Provider{"mine": {BaseURL: "https://m.example/v2", KeyEnv: "MINE", Model: "m", Wire: "messages"}}}, "MINE=k", "mine/m messages https://m.example/v2"},
		{Options{Model: "claude-opus-5"}, "OPENAI_API_KEY=k", "anthropic needs a key: export ANTHROPIC_API_KEY"},
		{Options{Provider: "azure"}, "AZURE_OPENAI_API_KEY=k", "azure needs AZURE_RESOURCE_NAME"},
		{Options{Provider: "custom"}, "", "custom needs base_url"},
		{Options{Provider: "antropic"}, "", "did you mean anthropic?"},
		{Options{BaseURL: "localhost:80?key=secret"}, "", "base_url is not an address"},
		{Options{Provider: "xai", APIKey: "a\nb"}, "", "the key in api_key has a line break"},
	} {
		c.o.Getenv = env(t, strings.Fields(c.env)...)
		o := c.o.Named()
		entry, err := o.Entry(o.Provider)
		if o.Model == "" {
			o.Model = entry.Model
		}
		var client *Client
		if err == nil {
			client, err = newClient(o, entry)
		}
		got := fmt.Sprint(err)
		if err == nil {
			got = client.Name() + " " + client.known.wire + " " + client.address
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s %s with %s:\n got %s\nwant %s", c.o.Provider, c.o.Model, c.env, got, c.want)
		}
	}
	if _, err := Open(t.Context(), Options{Getenv: env(t)}); !errors.Is(err, ErrNotSetUp) || !strings.Contains(err.Error(), "ANTHROPIC_API_KEY") {
		t.Errorf("with nothing set up: %v", err)
	}
}

func TestSwitching(t *testing.T) {
	for _, c := range [][4]string{
		{"openai", "", "gpt-9", "openai gpt-9"},
		{"openai", "", "claude-opus-5", "anthropic claude-opus-5"},
		{"openai", "", "ollama/a/b", "ollama a/b"},
		{"ollama", "", "gpt-4o", "ollama gpt-4o"},
		{"custom", "", "Qwen/Q", "custom Qwen/Q"},
		{"openrouter", "", "anthropic/claude-sonnet-5", "openrouter anthropic/claude-sonnet-5"},
		{"openrouter", "ANTHROPIC_API_KEY=k", "anthropic/claude-sonnet-5", "anthropic claude-sonnet-5"},
		{"groq", "OPENAI_API_KEY=k", "openai/gpt-oss-120b", "groq openai/gpt-oss-120b"},
	} {
		if o := (Options{Provider: c[0], Getenv: env(t, c[1])}).Switch(c[2]); o.Provider+" "+o.Model != c[3] {
			t.Errorf("%q: got %s %s", c, o.Provider, o.Model)
		}
	}
}

func TestOverridesStayWithTheirProvider(t *testing.T) {
	start := Options{Provider: "custom", Model: "m", BaseURL: "https://mine.example", APIKey: "mine", Wire: "responses", Getenv: env(t, "GROQ_API_KEY=theirs")}
	away := open(t, start.Switch("groq/x"))
	if away.address != "https://api.groq.com/openai/v1" || away.key != "theirs" || away.known.wire != "chat" {
		t.Errorf("after a switch: %s %s %s", away.address, away.key, away.known.wire)
	}
	if back := open(t, away.Options().Switch("custom/n")); back.address != start.BaseURL || back.key != "mine" || back.known.wire != "responses" {
		t.Errorf("after switching back: %s %s %s", back.address, back.key, back.known.wire)
	}
	if _, err := Open(t.Context(), start.Switch("openai/x")); !errors.Is(err, ErrNotSetUp) {
		t.Errorf("api_key followed a switch: %v", err)
	}
}

func TestHeaders(t *testing.T) {
	home := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(home, "opencode"), 0o700),
		os.WriteFile(filepath.Join(home, "opencode", "auth.json"), []byte(`{"opencode-go":{"type":"api","key":"stored"}}`), 0o600)); err != nil {
		t.Fatal(err)
	}
	getenv := env(t, "XDG_DATA_HOME="+home, "ANTHROPIC_API_KEY=k", "CLOUDFLARE_API_TOKEN=gate", "CLOUDFLARE_AI_GATEWAY_PROVIDER_API_KEY=up", "OPENAI_API_KEY=other", "TEAM=blue")
	for provider, want := range map[string]map[string]string{
		"anthropic":  {"X-Api-Key": "k", "Authorization": "", "Anthropic-Version": "2023-06-01", "User-Agent": "stoker/1.2"},
		"cloudflare": {"Cf-Aig-Authorization": "Bearer gate", "Authorization": "Bearer up"},
		"opencode":   {"X-Opencode-Session": "s1", "Authorization": "Bearer stored"},
		"custom":     {"Authorization": "", "X-Team": "blue"},
	} {
		server, req := llmtest.New(t, llmtest.Reply{Text: "ok"}), hello()
		req.Session = "s1"
		mine := map[string]config.Provider{"custom": {Headers: map[string]string{"x-team": "${TEAM}"}}}
		if _, err := open(t, Options{Provider: provider, BaseURL: server.URL, Getenv: getenv, Version: "1.2", Providers: mine}).Stream(t.Context(), req, nil); err != nil {
			t.Fatal(err)
		}
		for name, value := range want {
			if got := server.Requests()[0].Header.Get(name); got != value {
				t.Errorf("%s: %s is %q, want %q", provider, name, got, value)
			}
		}
	}
	for _, e := range builtIn() {
		for _, name := range e.Keys {
			if !IsKeyVariable(name) {
				t.Errorf("children would inherit %s", name)
			}
		}
		if _, found := catalog.Find(e.Name, e.Model); e.Model != "" && e.Vendor == "" && !found {
			t.Errorf("the catalogue lacks the default model of %s", e.Name)
		}
	}
}

func TestCost(t *testing.T) {
	used := llm.Usage{Input: 1000, Output: 100, CacheRead: 20000, CacheWrite: 4000}
	priced := map[string]config.Model{"custom/priced": {Input: 1, Output: 10}}
	for model, want := range map[string]float64{
		"anthropic/claude-sonnet-4-6": 0.0255, "bedrock/anthropic.claude-sonnet-4-6": 0.0255, "openai/gpt-5.6-luna": 0.0086, "openai/gpt-4o": 0.0385,
		"custom/priced": 0.026, "lmstudio/m": 0, "custom/gpt-4o": -1, "openai/unheard-of": -1, "openrouter/openai/gpt-5.2": 0.5,
	} {
		reply := llmtest.Reply{Text: "ok", Usage: used}
		if strings.HasPrefix(model, "openrouter") {
			reply.Usage.Cost = 0.5
		}
		address := front(t, llmtest.New(t, reply), func(string) string { return "" })
		got, err := open(t, Options{Model: model, BaseURL: address, Models: priced}).Stream(t.Context(), hello(), nil)
		u := got.Usage
		if err != nil || u.Unpriced != (want < 0) || math.Abs(u.Cost-max(want, 0)) > 1e-9 || u.Input != used.Input || u.Tokens() != used.Tokens() {
			t.Errorf("%s: %+v, %v", model, u, err)
		}
	}
}

func TestThinkingLevels(t *testing.T) {
	for _, c := range [][3]string{
		{"anthropic/claude-opus-5", "xhigh", `"output_config":{"effort":"xhigh"}`},
		{"anthropic/claude-opus-5", "auto", `"type":"adaptive"`},
		{"anthropic/claude-sonnet-4-6", "xhigh", `"effort":"max"`},
		{"anthropic/claude-sonnet-4-6", "off", `"thinking":{"type":"disabled"}`},
		{"anthropic/claude-fable-5", "off", `"effort":"low"`},
		{"anthropic/claude-newer", "minimal", `"effort":"low"`},
		{"anthropic/claude-haiku-4-5", "high", `"thinking":{"budget_tokens":16384,"type":"enabled"}`},
		{"openai/gpt-5.6-sol", "off", `"reasoning":{"effort":"none"}`},
		{"openai/gpt-5.6-sol", "", `"include":["reasoning.encrypted_content"]`},
		{"openai/o3", "xhigh", `"effort":"high"`},
		{"openai/gpt-4.1", "high", `!reasoning`},
		{"google/gemini-3-pro-preview", "medium", `"reasoning_effort":"high"`},
		{"deepseek/deepseek-v4-pro", "off", `"thinking":{"type":"disabled"}`},
		{"openrouter/anthropic/claude-sonnet-5", "low", `"reasoning":{"effort":"low"}`},
		{"mistral/mistral-medium-latest", "low", `"reasoning_effort":"high"`},
		{"llamacpp/m", "off", `"chat_template_kwargs":{"enable_thinking":false}`},
		{"custom/m", "high", `"reasoning_effort":"high"`},
		{"custom/m", "", `!reasoning`},
	} {
		req := hello()
		req.Thinking = c[1]
		body := string(open(t, Options{Model: c[0], BaseURL: "https://model.invalid/v1", Window: 200000}).Body(req))
		if want, absent := strings.CutPrefix(c[2], "!"); strings.Contains(body, want) == absent || body == "" {
			t.Errorf("%q: %s", c, body)
		}
	}
}

func TestServersAreAskedForTheirWindow(t *testing.T) {
	for want, pages := range map[int]map[string]string{
		8192:      {"/props": `{"default_generation_settings":{"n_ctx":8192}}`},
		9000:      {"/v1/models": `{"data":[{"id":"m","max_model_len":9000}]}`},
		7000:      {"/v1/models": `{"data":[{"id":"m","owned_by":"organization_owner"}]}`, "/api/v0/models": `{"data":[{"id":"m","loaded_context_length":7000}]}`},
		6000:      {"/v1/models": `{"data":[{"id":"m:latest","owned_by":"library"}]}`, "/api/ps": `{"models":[{"name":"m:latest","context_length":6000}]}`},
		128 << 10: {},
	} {
		address := front(t, llmtest.New(t), func(path string) string { return pages[path] })
		if got := open(t, Options{BaseURL: address, Model: "m"}).Model().Window; got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestOllamaIsFoundAndNeverCutsUnseen(t *testing.T) {
	model := llmtest.New(t, llmtest.Reply{Text: "ok"})
	pages := map[string]string{
		"/v1/models": `{"data":[{"id":"nomic-embed-text"},{"id":"qwen:8b"}]}`, "/api/generate": `{}`,
		"/api/show": `{"capabilities":["tools"],"model_info":{"qwen.context_length":40960}}`,
	}
	address := front(t, model, func(path string) string {
		if path == "/api/generate" {
			pages["/api/ps"] = `{"models":[{"name":"qwen:8b","context_length":2048}]}`
		}
		return pages[path]
	})
	c := open(t, Options{Getenv: env(t, "OLLAMA_HOST="+hostOf(address))})
	long := hello()
	long.System = strings.Repeat("word ", 3000)
	if _, err := c.Stream(t.Context(), long, nil); !errors.Is(err, llm.ErrTooLong) || len(model.Requests()) > 0 {
		t.Errorf("a request past the window: %v", err)
	}
	if _, err := c.Stream(t.Context(), hello(), nil); err != nil || c.Model() != (llm.Model{Provider: "ollama", Name: "qwen:8b", Window: 2048}) {
		t.Errorf("%+v, %v", c.Model(), err)
	}
}
