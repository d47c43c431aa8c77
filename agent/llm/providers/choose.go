package providers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"stoker/agent/llm/catalog"
	"stoker/agent/llm/local"
)

const setUpAdvice = `export a provider's key (such as ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY), ` +
	`or start Ollama, llama-server or LM Studio. /model setup (or "stoker model setup") walks you through it, and can download a model`

// Named returns the options with the provider filled in, as far as they settle it without asking a server.
func (o Options) Named() Options {
	if prefix, rest, found := strings.Cut(o.Model, "/"); found && o.Provider == "" {
		if _, err := o.Entry(prefix); err == nil {
			o.Provider, o.Model = prefix, rest
		}
	}
	if e, err := o.Entry(o.Provider); err == nil {
		o.Provider = e.Name
	}
	if o.Provider != "" {
		return o
	}
	if o.BaseURL != "" && o.owner == "" {
		o.Provider = Custom
		return o
	}
	if o.Model != "" && o.Servers != nil {
		if _, found := o.Servers.Find(o.Model); found || local.IsModelFile(o.Model) {
			o.Provider = Managed
			return o
		}
	}
	var maker string
	for _, e := range o.Entries() {
		if _, lists := catalog.Find(e.Name, o.Model); !lists && o.Model != "" && o.Model != e.Model {
			continue
		}
		if _, err := o.keySource(e); err == nil && !e.Local && !e.Optional && e.Token == nil {
			o.Provider = e.Name
			return o
		} else if maker == "" && o.Model != "" {
			maker = e.Name
		}
	}
	o.Provider = maker
	return o
}

// Switch returns the options for the model that a user names while o is in use. A bare name stays with
// o's provider, unless it is a model file or the catalogue has it only elsewhere.
func (o Options) Switch(name string) Options {
	other := o.For("", name).Named()
	e, err := o.Entry(o.Provider)
	_, listed := catalog.Find(o.Provider, name)
	prefixed := other.Model != name
	gateway := e.Vendor == "/" || e.Name == "openrouter"
	if prefixed && (listed || gateway) && other.Provider != o.Provider {
		// The same words name a gateway's model and its maker's. Leave only for a maker that can be used.
		maker, _ := other.Entry(other.Provider)
		_, known := catalog.Find(other.Provider, other.Model)
		if _, err := other.keySource(maker); !maker.Local && maker.Name != Custom && (listed && !known || err != nil && (listed || known)) {
			return o.For(o.Provider, name)
		}
	}
	ownNames := e.Local && e.Name != Managed || e.Optional || o.BaseURL != "" && o.owns(e.Name)
	if err == nil && !prefixed && other.Provider != Managed && (listed || ownNames || other.Provider == "" && e.Name != Managed) {
		return o.For(o.Provider, name)
	}
	return other
}

// keySource says where a provider's key is, or what it lacks to be used.
func (o Options) keySource(e Entry) (string, error) {
	_, moved, err := o.address(e)
	source, key := o.key(e)
	if key == "" && !e.Local && !e.Optional && e.Token == nil && (!moved || o.Provider != e.Name && !o.owns(e.Name)) {
		return "", fmt.Errorf("%w: %s needs a key: export %s", ErrNotSetUp, e.Name, strings.Join(e.Keys, " or "))
	}
	return source, err
}

// choose settles the provider and the model, asking local servers where the options leave them open.
func (o Options) choose(ctx context.Context) (Options, Entry, error) {
	if o = o.Named(); o.Provider == "" {
		all := o.Survey(ctx)
		i := slices.IndexFunc(all, func(s Status) bool { return s.Ready && s.Local && (o.Model == "" || s.Serves(o.Model)) })
		if i < 0 {
			i = slices.IndexFunc(all, func(s Status) bool { return s.Ready && s.Name != Managed && s.Token == nil })
		}
		if i < 0 {
			return o, Entry{}, fmt.Errorf("%w: %s", ErrNotSetUp, setUpAdvice)
		}
		o.Provider = all[i].Name
	}
	e, err := o.Entry(o.Provider)
	if err != nil {
		return o, e, err
	}
	if o.Model == "" {
		o.Model = e.Model
	}
	if o.Model == "" {
		switch s := o.status(ctx, e); {
		case len(s.Models) > 0:
			o.Model = s.Models[0]
		case e.Local:
			return o, e, fmt.Errorf("%w: %s: %s", ErrNotSetUp, e.Name, s.Detail)
		default:
			o.Model = "default" // a server with one model takes any name
		}
	}
	return o, e, nil
}

// A Status says whether a provider can be used now.
type Status struct {
	Entry
	Ready  bool
	Detail string // why it is ready, or the next step
	Models []string
}

// Serves reports whether the provider lists a model.
func (s Status) Serves(model string) bool {
	return slices.Contains(s.Models, model) || slices.Contains(s.Models, model+":latest")
}

// Survey returns the status of every provider. It asks only the user's own servers.
func (o Options) Survey(ctx context.Context) []Status {
	entries := o.Entries()
	all := make([]Status, len(entries))
	var asked sync.WaitGroup
	for i, e := range entries {
		asked.Go(func() { all[i] = o.status(ctx, e) })
	}
	asked.Wait()
	return all
}

func (o Options) status(ctx context.Context, e Entry) Status {
	s := Status{Entry: e}
	if e.Name == Managed {
		return o.managedStatus(s)
	}
	if e.Model != "" {
		s.Models = []string{e.Model}
	}
	for _, m := range catalog.Models(e.Name) {
		if m.Name != e.Model {
			s.Models = append(s.Models, m.Name)
		}
	}
	source, err := o.keySource(e)
	if err != nil {
		s.Detail = strings.TrimPrefix(err.Error(), fmt.Sprintf("%v: %s ", ErrNotSetUp, e.Name))
		return s
	} else if e.Token != nil {
		if s.Ready, s.Detail = e.SignedIn(), "signs in with /login"; s.Ready {
			s.Detail = "signed in"
		}
		return s
	}
	address, _, _ := o.address(e)
	if s.Ready, s.Detail = true, "at "+hostOf(address); source != "" {
		s.Detail = "key in " + source
	}
	if !e.Local && len(s.Models) > 0 {
		return s
	}
	_, key := o.key(e)
	served, err := local.Host{Client: &http.Client{CheckRedirect: stayOnHost}, URL: address, Key: key}.Models(ctx)
	s.Models = append(s.Models, served...)
	if e.Local && err != nil {
		s.Ready, s.Detail = false, "not running at "+hostOf(address)
	} else if e.Local && len(served) == 0 {
		s.Ready, s.Detail = false, "running, but it has no model: pull or load one"
	} else if e.Local {
		s.Detail = "running at " + hostOf(address)
	}
	return s
}

func (o Options) managedStatus(s Status) Status {
	if o.Servers != nil {
		for _, file := range o.Servers.Files() {
			s.Models = append(s.Models, file.Name)
		}
	}
	program, err := local.Program()
	if len(s.Models) == 0 {
		err = errors.New("no model is downloaded: /model hff search QUERY finds one")
	}
	if s.Ready, s.Detail = err == nil, "served by "+program; err != nil {
		s.Detail = err.Error()
	}
	return s
}
