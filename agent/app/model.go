package app

import (
	"context"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"stoker/agent/config"
	"stoker/agent/llm"
	"stoker/agent/llm/local"
	"stoker/agent/llm/m365"
	"stoker/agent/llm/providers"
	"stoker/agent/store"
	"stoker/agent/ui"
)

// A modelSlot holds the model in use, which is opened when it is first needed. Its lock is never held across the network.
type modelSlot struct {
	mu       sync.Mutex
	servers  *local.Servers
	settings *config.Settings // that client was opened with
	session  string           // that switched was last loaded or saved for
	switched modelSwitch
	client   *providers.Client

	sent   atomic.Pointer[SentRequest]
	warned atomic.Pointer[providers.Client] // the last of which the user was told that it has no tools
}

// A modelSwitch is the user's /model choice. It holds while the settings name what they named then,
// and is stored so that the same session continues with it.
type modelSwitch struct {
	Session  string `json:"session"`
	Over     string `json:"over"`
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// A SentRequest is a request as the agent made it, and as the provider got it.
type SentRequest struct {
	llm.Request
	Body []byte
}

// extraProviders returns the providers that have a package of their own.
func (a *App) extraProviders() []providers.Entry {
	return []providers.Entry{m365.Open(a.Config.StateDir).Entry()}
}

func namedModel(s *config.Settings) string { return s.Provider + " " + s.Model + " " + s.DefaultModel }

// modelSettings returns all that an opened model depends on.
func modelSettings(s *config.Settings) []any {
	return []any{namedModel(s), s.BaseURL, s.APIKey, s.Wire, s.ContextWindow, s.FallbackModel, s.Providers, s.Models}
}

func (a *App) switchFile() store.File[modelSwitch] {
	return store.File[modelSwitch]{Path: filepath.Join(a.Config.ProjectDir, "model.json"), Version: 1}
}

// keyVariables returns a test for the variables that hold the key of a built-in provider, or of one of the user's.
func keyVariables(cfg *config.Config) func(string) bool {
	return func(name string) bool {
		for _, p := range cfg.Get().Providers {
			if p.KeyEnv == name {
				return true
			}
		}
		return providers.IsKeyVariable(name)
	}
}

// StartOptions returns the model that the settings name, which a new session starts with.
func (a *App) StartOptions() providers.Options {
	s := a.Config.Get()
	o := providers.Options{
		Provider: s.Provider, Model: s.Model, BaseURL: s.BaseURL, APIKey: s.APIKey, Wire: s.Wire, Window: int(s.ContextWindow),
		Getenv: a.Config.Getenv, Providers: s.Providers, Models: s.Models, Fallback: s.FallbackModel,
		Extra: a.extraProviders(), Version: a.Version,
		Sent: func(req llm.Request, body []byte) { a.model.sent.Store(&SentRequest{req, body}) },
		Retry: func() providers.Retry {
			now := a.Config.Get()
			return providers.Retry{Times: now.Limits.Retries, Delay: now.Limits.RetryDelay, Idle: now.IdleTimeout}
		},
	}
	a.model.mu.Lock()
	if a.model.servers == nil {
		a.model.servers = &local.Servers{Dir: filepath.Join(o.DataDir(), "stoker", "models"), Root: a.Workspace.Roots()[0], Runner: a.Workspace.Procs}
	}
	o.Servers = a.model.servers
	a.model.mu.Unlock()
	if s.DefaultModel == "" {
		return o.Named()
	}

	// The stored default is a switch away from the user's file, so that file's address and key stay behind. Later sources beat it.
	later := map[string]bool{}
	for _, f := range a.Config.Fields() {
		later[f.Key] = f.Source != "default" && !f.Own
	}
	if o.Provider == "" && o.Model == "" && (later["base_url"] || o.BaseURL == "") {
		o.Model = s.DefaultModel
		return o.Named()
	}
	o = o.Named()
	if chosen := o.For("", s.DefaultModel).Named(); !later["model"] && (!later["provider"] || chosen.Provider == o.Provider) {
		return chosen
	}
	return o
}

// ModelOptions returns the model that is in use, or would be.
func (a *App) ModelOptions() providers.Options {
	o := a.StartOptions()
	if _, switched := a.openedModel(); switched.Provider != "" {
		return o.For(switched.Provider, switched.Model)
	}
	return o
}

// openedModel returns the client if it still fits the settings, and the switch if one holds.
func (a *App) openedModel() (*providers.Client, modelSwitch) {
	s, session, m := a.Config.Get(), a.Log().ID(), &a.model
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.session != session {
		// A switch is a convenience: one that cannot be read or stored costs only a /model.
		if m.session = session; m.switched.Provider != "" {
			m.switched.Session = session
			_ = a.switchFile().Save(m.switched)
		} else if stored, _ := a.switchFile().Load(); stored.Session == session {
			m.switched, m.client = stored, nil
		}
	}
	if m.switched.Over != namedModel(s) {
		m.switched = modelSwitch{}
	}
	if m.settings != s && (m.settings == nil || !reflect.DeepEqual(modelSettings(s), modelSettings(m.settings))) {
		m.client = nil
	}
	m.settings = s
	return m.client, m.switched
}

// Client returns the model in use. It may ask a local server about it, but starts none.
func (a *App) Client(ctx context.Context) (*providers.Client, error) {
	settings := a.Config.Get()
	client, switched := a.openedModel()
	if client != nil {
		return client, nil
	}
	client, err := providers.Open(ctx, a.ModelOptions())
	if err != nil {
		return nil, err
	}
	a.model.mu.Lock()
	defer a.model.mu.Unlock()
	if a.model.client == nil && a.model.settings == settings && a.model.switched == switched {
		a.model.client = client
	}
	return client, nil
}

func (a *App) openModel(ctx context.Context) (llm.Provider, error) {
	client, err := a.Client(ctx)
	if err == nil {
		err = a.warm(ctx, a.Front, client)
	}
	if err != nil {
		return nil, err
	}
	return client, nil
}

// warm has a local model loaded, and says what keeps a model from working well.
func (a *App) warm(ctx context.Context, front ui.Frontend, client *providers.Client) error {
	const smallWindow = 8 << 10
	if client.Model().NoTools && a.model.warned.Swap(client) != client {
		ui.Notify(front, ui.Warning, "%s cannot call tools, so it can neither read nor edit files. Attach what it needs with @PATH or /add.", client.Name())
	}
	if !client.Cold() {
		return nil
	}
	ui.Notify(front, ui.Info, "Loading %s...", client.Name())
	if err := client.Warm(ctx); err != nil {
		return err
	}
	if model := client.Model(); model.Window < smallWindow && model.Provider == "ollama" {
		ui.Notify(front, ui.Warning, "Ollama gives this model only %d tokens. Restart it with OLLAMA_CONTEXT_LENGTH=32768, or use /tools lean.", model.Window)
	}
	return nil
}

// CurrentModel says which model is in use, as far as that is known without asking a server.
func (a *App) CurrentModel() (llm.Model, bool) {
	if client, _ := a.openedModel(); client != nil {
		return client.Model(), true
	}
	return providers.Peek(a.ModelOptions())
}

// FindModel is CurrentModel for a command, which may look for a local server and ask it for the real window.
func (a *App) FindModel(ctx context.Context) (llm.Model, bool) {
	before, _ := a.CurrentModel()
	client, err := a.Client(ctx)
	if err != nil {
		return llm.Model{}, false
	}
	if client.Model() != before {
		a.Announce()
	}
	return client.Model(), true
}

// SwitchModel goes on with another model, once that is ready. If it is not, nothing changes.
func (a *App) SwitchModel(ctx context.Context, front ui.Frontend, client *providers.Client) error {
	if err := a.warm(ctx, front, client); err != nil {
		return err
	}
	defer a.Announce()
	s, chosen, m := a.Config.Get(), client.Options(), &a.model
	m.mu.Lock()
	defer m.mu.Unlock()
	m.client, m.settings, m.session = client, s, a.Log().ID()
	m.switched = modelSwitch{m.session, namedModel(s), chosen.Provider, chosen.Model}
	if err := a.switchFile().Save(m.switched); err != nil {
		return err
	}
	return a.RememberModel(client.Name())
}

// LastRequest returns the last request that this process sent, or nil.
func (a *App) LastRequest() *SentRequest { return a.model.sent.Load() }

type recentModels struct {
	Recent []string `json:"recent"`
}

func (a *App) recentFile() store.File[recentModels] {
	return store.File[recentModels]{Path: filepath.Join(a.Config.StateDir, "models.json"), Version: 1}
}

// RecentModels returns the last five choices, the latest first.
func (a *App) RecentModels() []string {
	stored, _ := a.recentFile().Load() // the next choice reports a file that cannot be read
	return stored.Recent
}

// RememberModel adds to the recent choices. An empty name clears them.
func (a *App) RememberModel(name string) error {
	return a.recentFile().Update(func(r *recentModels) error {
		others := slices.DeleteFunc(r.Recent, func(old string) bool { return old == name })
		if r.Recent = nil; name != "" {
			r.Recent = append([]string{name}, others[:min(len(others), 4)]...)
		}
		return nil
	})
}
