package app

import (
	"context"
	"fmt"
	"sync"

	"stoker/agent/llm"
	"stoker/agent/llm/providers"
)

// A modelSlot holds the model that the settings name, opened when it is first needed.
type modelSlot struct {
	mu       sync.Mutex
	settings string // that the provider was opened with
	provider llm.Provider
}

func (a *App) openModel(ctx context.Context) (llm.Provider, error) {
	s := a.Config.Get()
	options := providers.Options{Provider: s.Provider, Model: s.Model, BaseURL: s.BaseURL, APIKey: s.APIKey, Wire: s.Wire, Window: int(s.ContextWindow)}
	a.model.mu.Lock()
	defer a.model.mu.Unlock()
	if settings := fmt.Sprint(options); a.model.provider == nil || settings != a.model.settings {
		options.Getenv = a.Config.Getenv
		provider, err := providers.Open(ctx, options)
		if err != nil {
			return nil, err
		}
		a.model.provider, a.model.settings = provider, settings
	}
	return a.model.provider, nil
}

// CurrentModel says which model is in use, if one is set up.
func (a *App) CurrentModel() (llm.Model, bool) {
	provider, err := a.openModel(context.Background())
	if err != nil {
		return llm.Model{}, false
	}
	return provider.Model(), true
}
