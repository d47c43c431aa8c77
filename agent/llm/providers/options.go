// Package providers turns settings into an llm.Provider: it knows each provider as an entry of
// data, picks one, and puts retries and a fallback around its wire format.
package providers

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stoker/agent/config"
	"stoker/agent/llm"
	"stoker/agent/llm/local"
)

// ErrNotSetUp is wrapped by an error that says what to do to get a model.
var ErrNotSetUp = errors.New("no model is set up")

// Options says which model to open, and how. Every field may be empty.
type Options struct {
	Provider, Model       string
	BaseURL, APIKey, Wire string // of that provider alone
	Window                int
	Getenv                func(string) string

	Providers map[string]config.Provider
	Models    map[string]config.Model
	Extra     []Entry                            // providers that other packages implement
	Servers   *local.Servers                     // runs model files
	Fallback  string                             // the model to turn to when this one is out of reach
	Retry     func() Retry                       // read for each request
	Sent      func(req llm.Request, body []byte) // is shown each request
	Version   string                             // for the User-Agent

	owner string // the provider that BaseURL, APIKey and Wire belong to, once another has been named
}

// Retry bounds the attempts at one request.
type Retry struct {
	Times int           // after the first attempt
	Delay time.Duration // before the first retry; it doubles
	Idle  time.Duration // the longest silence; 0 waits for ever
}

func (o Options) getenv(name string) string {
	if o.Getenv == nil {
		return strings.TrimSpace(os.Getenv(name))
	}
	return strings.TrimSpace(o.Getenv(name))
}

func (o Options) firstSet(names []string) (name, value string) {
	for _, name := range names {
		if value := o.getenv(name); value != "" {
			return name, value
		}
	}
	return "", ""
}

// Entries returns every provider, the user's own and their changes to the built-in ones included.
func (o Options) Entries() []Entry {
	entries := append(builtIn(), o.Extra...)
	index := func(name string) int { return slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name }) }
	for _, name := range slices.Sorted(maps.Keys(o.Providers)) {
		p, i := o.Providers[name], index(name)
		if i < 0 {
			i = len(entries)
			entries = append(entries, Entry{Name: name, Optional: p.KeyEnv == "", Dialect: entries[index(Custom)].Dialect})
		}
		e := &entries[i]
		if like := index(p.Like); like >= 0 {
			e.Dialect, e.Routes, e.Wire = entries[like].Dialect, entries[like].Routes, entries[like].Wire
		}
		if p.BaseURL != "" {
			e.URL, e.URLVars = p.BaseURL, nil
		}
		if p.KeyEnv != "" {
			e.Keys = []string{p.KeyEnv}
		}
		if p.Wire != "" {
			e.Wire, e.Routes = p.Wire, nil
		}
		header := map[string]string{}
		maps.Copy(header, e.Header)
		maps.Copy(header, p.Headers)
		e.Model, e.Header = cmp.Or(p.Model, e.Model), header
	}
	return entries
}

// Entry returns the provider with a name.
func (o Options) Entry(name string) (Entry, error) {
	name = strings.ToLower(name)
	name = cmp.Or(map[string]string{
		"gemini": "google", "github-copilot": "copilot", "opencode-go": "opencode", "amazon-bedrock": "bedrock",
		"llama.cpp": "llamacpp", "cloudflare-ai-gateway": "cloudflare",
	}[name], name)
	var names []string
	for _, e := range o.Entries() {
		if names = append(names, e.Name); strings.EqualFold(e.Name, name) {
			return e, nil
		}
	}
	return Entry{}, fmt.Errorf("there is no provider %q; did you mean %s? The providers are %s", name, config.Nearest(name, names), strings.Join(names, ", "))
}

// For returns the options for another model. The address, key and format stay with the provider that they were given for.
func (o Options) For(provider, model string) Options {
	o.owner = cmp.Or(o.owner, o.Provider, "nobody")
	o.Provider, o.Model = provider, model
	return o
}

// owns reports whether BaseURL, APIKey and Wire apply to a provider.
func (o Options) owns(provider string) bool { return cmp.Or(o.owner, o.Provider) == provider }

// key returns the provider's key, and where it is from.
func (o Options) key(e Entry) (source, key string) {
	if key := strings.TrimSpace(o.APIKey); key != "" && o.owns(e.Name) {
		return "api_key", key
	} else if key := o.Providers[e.Name].APIKey; key != "" {
		return "providers." + e.Name + ".api_key", key
	}
	if source, key = o.firstSet(e.Keys); key != "" || e.Name != "opencode" {
		return source, key
	}
	// OpenCode's subscribers have their key in its own store.
	var stored map[string]struct{ Key string }
	source = filepath.Join(o.DataDir(), "opencode", "auth.json")
	if data, err := os.ReadFile(source); err != nil || json.Unmarshal(data, &stored) != nil {
		return "", ""
	}
	return source, cmp.Or(stored["opencode-go"].Key, stored["opencode"].Key)
}

// DataDir returns the folder in which programs keep the user's data.
func (o Options) DataDir() string {
	home := o.getenv("HOME")
	if home == "" {
		home = o.getenv("USERPROFILE")
	}
	return cmp.Or(o.getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
}

// expand fills in a template of an Entry, and names a variable that it needed and did not find.
func (o Options) expand(template string, given map[string]string) (text, missing string) {
	text = os.Expand(template, func(choices string) string {
		for name := range strings.SplitSeq(choices, "|") {
			if name != strings.ToUpper(name) && name != choices {
				return name
			} else if value := cmp.Or(given[name], o.getenv(name)); value != "" {
				return value
			}
		}
		missing = choices
		return ""
	})
	return text, missing
}

// address returns the provider's base URL, and whether the user has moved it.
func (o Options) address(e Entry) (address string, moved bool, err error) {
	source, address := o.firstSet(e.URLVars)
	if o.BaseURL != "" && o.owns(e.Name) {
		source, address = "base_url", strings.TrimSpace(o.BaseURL)
	}
	if address == "" {
		var missing string
		if address, missing = o.expand(e.URL, nil); missing != "" {
			return "", false, fmt.Errorf("%w: %s needs %s, or base_url", ErrNotSetUp, e.Name, missing)
		} else if address == "" {
			return "", false, fmt.Errorf("%w: %s needs base_url, such as --base-url http://localhost:8000/v1", ErrNotSetUp, e.Name)
		}
	}
	if source == "OLLAMA_HOST" && !strings.Contains(address, "://") {
		if !strings.Contains(address, ":") {
			address += ":11434"
		}
		address = "http://" + address
	}
	for _, suffix := range []string{"/", "/chat/completions", "/responses", "/messages"} {
		address = strings.TrimSuffix(address, suffix)
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" {
		return "", false, fmt.Errorf("%s is not an address such as https://example.com/v1, with no query", cmp.Or(source, "the base_url of "+e.Name))
	}
	// These are usually written without their path.
	if u.Path == "" && e.Name == "azure" {
		address += "/openai/v1"
	} else if u.Path == "" && (e.Local || e.Name == "anthropic" || e.Name == "bedrock") || source == "ANTHROPIC_BASE_URL" && !strings.HasSuffix(u.Path, "/v1") {
		address += "/v1"
	}
	return address, source != "" || o.Providers[e.Name].BaseURL != "", nil
}
