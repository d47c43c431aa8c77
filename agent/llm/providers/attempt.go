package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"stoker/agent/llm"
	"stoker/agent/llm/catalog"
	"stoker/agent/llm/local"
	"stoker/agent/llm/wire"
)

func (c *Client) endpoint(ctx context.Context, session string) (wire.Endpoint, error) {
	to := wire.Endpoint{Client: c.http, URL: c.address, Key: c.key, Idle: c.retry().Idle, Header: http.Header{}}
	if server := c.knowledge().server; server != nil {
		to.URL, to.Key = server.URL, server.Key
	}
	if c.entry.Local || c.knowledge().served.Window > 0 && local.Near(c.address) {
		to.Warmup = 5 * to.Idle // a processor can take many minutes to read a long prompt
	}
	if c.entry.Token != nil {
		var err error
		if to.Key, err = c.entry.Token(ctx); err != nil {
			return to, err
		}
	}
	if name := strings.ToUpper(c.entry.Name) + "_PROVIDER_OPTIONS"; c.options.getenv(name) != "" {
		if err := json.Unmarshal([]byte(c.options.getenv(name)), &to.Options); err != nil {
			return to, fmt.Errorf(`%s must be a JSON object, such as {"temperature": 0}: %w`, name, err)
		}
	}
	to.Header.Set("User-Agent", "stoker/"+cmp.Or(c.options.Version, "dev"))
	given := map[string]string{"KEY": to.Key, "SESSION": cmp.Or(session, c.session)}
	for name, template := range c.entry.Header {
		if value, missing := c.options.expand(template, given); missing == "" {
			to.Header.Set(name, value)
		}
	}
	if c.entry.Bearer != "" {
		to.Key = c.options.getenv(c.entry.Bearer)
	}
	return to, nil
}

// attempt sends the request once.
func (c *Client) attempt(ctx context.Context, req llm.Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	if err := c.Warm(ctx); err != nil {
		return llm.Reply{}, err
	}
	to, err := c.endpoint(ctx, req.Session)
	if err != nil {
		return llm.Reply{}, err
	}
	k := c.knowledge()
	format, ready := c.prepare(k, req)
	if k.served.Cuts && k.served.Window > 0 && leastTokens(ready.Request) > k.served.Window {
		return llm.Reply{}, &wire.Error{Kind: wire.TooLong, Message: fmt.Sprintf(
			"Ollama gives this model %d tokens and would drop the rest unseen; OLLAMA_CONTEXT_LENGTH=32768 ollama serve gives it more", k.served.Window)}
	}
	if c.options.Sent != nil {
		to.Sent = func(body []byte) { c.options.Sent(ready.Request, body) }
	}

	var reply llm.Reply
	if len(req.Tools) > 0 && !c.entry.NoTools && (k.served.NoTools || c.entry.Local || c.entry.Optional || c.moved) {
		text := &textCalls{tools: req.Tools, several: k.served.NoTools, onDelta: onDelta}
		reply, err = format(ctx, to, ready, text.watch)
		if text.settle(&reply); k.served.NoTools {
			reply.Rejected = strayCall(req, reply)
		}
	} else {
		reply, err = format(ctx, to, ready, onDelta)
	}
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		failure.Message = mask(failure.Message, to, c.key)
	}
	if err != nil {
		return llm.Reply{}, err
	}
	if counted := reply.Usage.Tokens() > 0; reply.Usage.Unpriced && k.Price != nil && (counted || *k.Price == catalog.Price{}) {
		reply.Usage.Cost, reply.Usage.Unpriced = k.Price.Of(reply.Usage), false
	}
	return reply, nil
}

func (c *Client) prepare(k knowledge, req llm.Request) (wire.Format, wire.Request) {
	var temperature float32
	if c.entry.NoTools {
		req.Tools = nil
	} else if k.served.NoTools {
		req, temperature = prompted(req), promptedTemperature
	}
	ready := wire.Request{
		Request: req, Dialect: c.entry.Dialect, Model: c.options.Model, Maker: c.Name(),
		Temperature: temperature, MaxTokens: c.maxTokens(k), Blind: k.Blind || k.served.Blind,
	}
	c.reasoning(k, &ready)
	switch {
	case c.entry.Format != nil:
		return c.entry.Format, ready
	case k.wire == "responses":
		return wire.Responses, ready
	case k.wire == "messages":
		return wire.Messages, ready
	}
	return wire.Chat, ready
}

// Body returns what Stream would send for a request, and sends nothing.
func (c *Client) Body(req llm.Request) (body []byte) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	format, ready := c.prepare(c.knowledge(), req)
	_, _ = format(ctx, wire.Endpoint{Client: c.http, Sent: func(sent []byte) { body = sent }}, ready, func(llm.Delta) {})
	return body
}

// maxTokens leaves the input room up to the point of compaction, as some servers refuse a sum past the window.
func (c *Client) maxTokens(k knowledge) int {
	if chosen := c.options.Models[c.Name()].MaxOutput; chosen > 0 {
		return int(chosen)
	}
	return min(cmp.Or(k.MaxOutput, 16384), 64000, max(cmp.Or(k.served.Window, k.Window, defaultWindow)/5, 1024))
}

// leastTokens is a low estimate of a request's size.
func leastTokens(req llm.Request) int {
	size := len(req.System)
	for _, tool := range req.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	for _, m := range req.Messages {
		size += len(m.Text)
		for _, call := range m.Calls {
			size += len(call.Args)
		}
	}
	return size / 4
}

// mask takes the secrets of a request out of what a server said about it.
func mask(text string, to wire.Endpoint, key string) string {
	secrets := []string{key, to.Key}
	for name, values := range to.Header {
		if name != "User-Agent" {
			secrets = append(secrets, strings.TrimPrefix(values[0], "Bearer "))
		}
	}
	for _, secret := range secrets {
		if len(secret) >= 8 {
			text = strings.ReplaceAll(text, secret, "[key]")
		}
	}
	return text
}
