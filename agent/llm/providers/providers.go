// Package providers turns settings into an llm.Provider.
package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"stoker/agent/llm"
	"stoker/agent/llm/wire"
)

// ErrNotSetUp is wrapped by an error that says what to do to get a model.
var ErrNotSetUp = errors.New("no model is set up")

// Options says which model to open. Every field may be empty.
type Options struct {
	Provider, Model, BaseURL, APIKey, Wire string
	Window                                 int
	Getenv                                 func(string) string
}

// IsKeyVariable reports whether an environment variable holds a provider's key.
func IsKeyVariable(name string) bool {
	return name == "STOKER_API_KEY" || name == "OPENAI_API_KEY" || name == "ANTHROPIC_API_KEY"
}

// Open returns the model that the options name.
func Open(_ context.Context, o Options) (llm.Provider, error) {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	if name, model, found := strings.Cut(o.Model, "/"); found && o.Provider == "" {
		o.Provider, o.Model = name, model
	}
	if o.Provider == "" && o.BaseURL != "" {
		o.Provider = "custom"
	} else if o.Provider == "" && o.Getenv("OPENAI_API_KEY") != "" {
		o.Provider = "openai"
	}
	switch o.Provider {
	case "openai":
		o.BaseURL = cmp.Or(o.BaseURL, o.Getenv("OPENAI_BASE_URL"), "https://api.openai.com/v1")
		o.APIKey = cmp.Or(o.APIKey, o.Getenv("OPENAI_API_KEY"))
	case "ollama":
		o.BaseURL = cmp.Or(o.BaseURL, "http://localhost:11434/v1")
	}
	if o.BaseURL == "" {
		return nil, fmt.Errorf("%w: export OPENAI_API_KEY, or set provider, base_url and model", ErrNotSetUp)
	}
	return client{o}, nil
}

type client struct{ o Options }

func (c client) Model() llm.Model {
	return llm.Model{Provider: c.o.Provider, Name: c.o.Model, Window: cmp.Or(c.o.Window, 128<<10)}
}

func (c client) Stream(ctx context.Context, req llm.Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	if onDelta == nil {
		onDelta = func(llm.Delta) {}
	}
	to := wire.Endpoint{Client: http.DefaultClient, URL: c.o.BaseURL, Key: c.o.APIKey}
	return wire.Chat(ctx, to, wire.Request{Request: req, Model: c.o.Model, Maker: c.Model().String()}, onDelta)
}
