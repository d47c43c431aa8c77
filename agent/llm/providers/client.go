package providers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"stoker/agent/llm"
	"stoker/agent/llm/catalog"
	"stoker/agent/llm/local"
)

// defaultWindow is assumed where neither the server nor the catalogue knows.
const defaultWindow = 128 << 10

// A Client is an llm.Provider.
type Client struct {
	options    Options
	entry      Entry
	address    string
	moved      bool // the address is the user's
	chosenWire string
	keySource  string
	key        string
	file       local.File // of a managed model
	session    string     // for requests that name none
	http       *http.Client

	mu       sync.Mutex
	known    knowledge
	fallback fallback
}

// knowledge is what is known about the model. A server's answers add to it.
type knowledge struct {
	catalog.Model
	wire       string
	catalogued bool
	served     local.Facts
	server     *local.Server // the managed server that gave the facts
}

// Open returns the model that the options name. It may ask a server nearby about its models, but starts none.
func Open(ctx context.Context, o Options) (*Client, error) {
	o, entry, err := o.choose(ctx)
	if err != nil {
		return nil, err
	}
	c, err := newClient(o, entry)
	if err != nil {
		return nil, err
	}
	if entry.Name == "ollama" {
		c.known.served = c.host().ProbeOllama(ctx, o.Model)
	} else if c.address != "" && !c.known.catalogued && (entry.Local || local.Near(c.address)) {
		c.known.served = c.host().Probe(ctx, o.Model)
	}
	return c, ctx.Err()
}

// Peek returns the model that Open would, as far as that is known without asking a server.
func Peek(o Options) (llm.Model, bool) {
	o = o.Named()
	entry, err := o.Entry(o.Provider)
	if o.Model = cmp.Or(o.Model, entry.Model); err != nil || o.Model == "" {
		return llm.Model{}, false
	}
	c, err := newClient(o, entry)
	if err != nil {
		return llm.Model{}, false
	}
	return c.Model(), true
}

func newClient(o Options, entry Entry) (_ *Client, err error) {
	c := &Client{options: o, entry: entry, session: rand.Text(), http: &http.Client{CheckRedirect: stayOnHost}}
	if o.owns(entry.Name) {
		c.chosenWire = o.Wire
	}
	if entry.Name == Managed {
		err = c.findFile()
	} else if _, err = o.keySource(entry); err == nil {
		c.keySource, c.key = o.key(entry)
		c.address, c.moved, err = o.address(entry)
	}
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(c.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, fmt.Errorf("the key in %s has a line break or another character that no key has: copy it again", c.keySource)
	}
	c.route()
	c.lookUp()
	return c, nil
}

func (c *Client) host() local.Host { return local.Host{Client: c.http, URL: c.address, Key: c.key} }

// stayOnHost follows only a redirect that keeps the request as it is, and the key where it was meant to go.
func stayOnHost(req *http.Request, via []*http.Request) error {
	if first := via[0]; req.URL.Host != first.URL.Host || req.URL.Scheme != first.URL.Scheme || req.Method != first.Method || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Host
}

func (c *Client) findFile() error {
	var found bool
	if servers := c.options.Servers; servers != nil {
		c.file, found = servers.Find(c.options.Model)
	}
	if !found {
		return fmt.Errorf("there is no model file %s: /model list shows the downloaded ones, and /model hff gets more", c.options.Model)
	}
	c.options.Model = c.file.Name
	return nil
}

func (c *Client) route() {
	c.known.wire = c.entry.Wire
	for _, r := range c.entry.Routes {
		if r.matches(c.options.Model) {
			c.known.wire = cmp.Or(r.Wire, c.known.wire)
			c.entry.Dialect.CacheMarks = r.CacheMarks
			if base, found := strings.CutSuffix(c.address, "/v1"); found && r.Path != "" && c.chosenWire == "" && !strings.HasSuffix(c.address, r.Path) {
				c.address = base + r.Path
			}
		}
	}
	c.known.wire = cmp.Or(c.chosenWire, c.known.wire, "chat")
	// Servers that only imitate a provider tend to refuse its extras.
	c.entry.Dialect.CacheKey = c.entry.Dialect.CacheKey && (!c.moved || c.known.wire == "responses")
}

// lookUp reads the catalogue, and the user's corrections to it.
func (c *Client) lookUp() {
	k, provider, name := &c.known, c.entry.Name, c.options.Model
	if vendor, rest, found := strings.Cut(name, c.entry.Vendor); found && c.entry.Vendor != "" {
		provider, name = strings.TrimSuffix(vendor, "-ai-studio"), rest
	}
	k.Model, k.catalogued = catalog.Find(provider, name)
	if c.entry.Local && !strings.HasSuffix(name, "cloud") {
		k.Price = &catalog.Price{}
	} else if !k.catalogued {
		// A well-known model behind a proxy has its maker's limits, but perhaps not its price.
		for _, maker := range []string{"openai", "anthropic", "google", "deepseek", "xai"} {
			if m, found := catalog.Find(maker, name); found {
				k.Model, k.Price = m, nil
			}
		}
	}

	m := c.options.Models[c.Name()]
	k.Window, k.MaxOutput = cmp.Or(int(m.Window), k.Window), cmp.Or(int(m.MaxOutput), k.MaxOutput)
	if m.Input > 0 || m.Output > 0 || m.Free {
		k.Price = &catalog.Price{Input: m.Input, Output: m.Output, CacheRead: cmp.Or(m.CacheRead, m.Input), CacheWrite: cmp.Or(m.CacheWrite, m.Input)}
	}
	if m.Efforts != nil {
		k.Reasons, k.Efforts = len(m.Efforts) > 0, m.Efforts
	}
	c.options.Window = cmp.Or(c.options.Window, int(m.Window))
}

func (c *Client) knowledge() knowledge {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known
}

func (c *Client) learn(change func(*knowledge)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.known)
}

// Name returns the chosen model as PROVIDER/MODEL, also while a fallback stands in for it.
func (c *Client) Name() string { return c.entry.Name + "/" + c.options.Model }

// Model returns the model that the next request goes to.
func (c *Client) Model() llm.Model {
	if other := c.standIn(); other != nil {
		return other.Model()
	}
	k := c.knowledge()
	window := cmp.Or(c.options.Window, k.served.Window, k.Window, defaultWindow)
	if k.served.Cuts && k.served.Window > 0 {
		window = min(window, k.served.Window)
	}
	return llm.Model{Provider: c.entry.Name, Name: c.options.Model, Window: window, NoTools: c.entry.NoTools}
}

// Options returns what the client was opened with, with the provider and the model filled in.
func (c *Client) Options() Options { return c.options }

// Answers reports whether a server on this machine or network accepts connections. Others are not tried.
func (c *Client) Answers(ctx context.Context) bool {
	if !local.Near(c.address) || c.address == "" {
		return true
	}
	_, err := c.host().Models(ctx)
	_, unreachable := errors.AsType[*url.Error](err)
	return !unreachable
}

// ListsModels reports whether the server names any model at the client's address.
func (c *Client) ListsModels(ctx context.Context) bool {
	names, _ := c.host().Models(ctx) // a server that fails names none
	return len(names) > 0
}

// Price returns the model's price, or nil if that is unknown.
func (c *Client) Price() *catalog.Price { return c.knowledge().Price }

// Window says how large the window is, which a local model settles only as it loads.
func (c *Client) Window() string {
	if c.Cold() {
		return "settled when the model loads"
	}
	return fmt.Sprintf("%d tokens", c.Model().Window)
}

// Where says how the model is reached, without any secret.
func (c *Client) Where() string {
	if c.entry.Name == Managed {
		return c.file.Path
	}
	where := fmt.Sprintf("%s at %s", c.knowledge().wire, hostOf(c.address))
	if c.key != "" {
		where += ", key in " + c.keySource
	}
	return where
}

// Cold reports whether the next request must wait for the model to be loaded.
func (c *Client) Cold() bool {
	k := c.knowledge()
	return k.served.Pending || c.entry.Name == Managed && !slices.Contains(c.options.Servers.Running(), k.server)
}

// Warm starts the model's server or has Ollama load the model, where that is needed, and learns the real window.
func (c *Client) Warm(ctx context.Context) error {
	if !c.Cold() {
		return nil
	}
	if c.entry.Name != Managed {
		// If this fails, the request itself will say why.
		if window, err := c.host().LoadOllama(ctx, c.options.Model); err == nil {
			c.learn(func(k *knowledge) { k.served.Window, k.served.Pending = min(window, k.served.Window), false })
		}
		return ctx.Err()
	}
	server, err := c.options.Servers.Start(ctx, c.file, c.options.Window)
	if err != nil {
		return err
	}
	facts := server.Probe(ctx, c.options.Model)
	c.learn(func(k *knowledge) { k.server, k.served = server, facts })
	return nil
}
