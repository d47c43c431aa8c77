package models

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stoker/agent/app"
	"stoker/agent/llm"
	"stoker/agent/llm/catalog"
	"stoker/agent/ui"
	"stoker/commands"
)

func price(p *catalog.Price) string {
	switch {
	case p == nil:
		return "unknown"
	case *p == catalog.Price{}:
		return "free"
	}
	return fmt.Sprintf("$%g in, $%g out, $%g cache read, $%g cache write, for a million tokens", p.Input, p.Output, p.CacheRead, p.CacheWrite)
}

func cost(ctx context.Context, c *commands.Call) error {
	var makers []string
	spent := map[string]llm.Usage{}
	for _, e := range c.Log().Entries() {
		if e.Usage == nil {
			continue
		}
		maker := "other calls"
		if e.Message != nil {
			maker = cmp.Or(e.Message.Maker, maker)
		}
		if !slices.Contains(makers, maker) {
			makers = append(makers, maker)
		}
		spent[maker] = spent[maker].Add(*e.Usage)
	}
	client, err := c.Client(ctx)
	status := c.Status()
	c.Data, spent["total"] = status.Usage, status.Usage
	table := ui.Table{Columns: []string{"model", "input", "output", "cache read", "cache write", "cost"}}
	for _, maker := range append(makers, "total") {
		u := spent[maker]
		table.Rows = append(table.Rows, []string{maker, fmt.Sprint(u.Input), fmt.Sprint(u.Output), fmt.Sprint(u.CacheRead), fmt.Sprint(u.CacheWrite), ui.Cost(u)})
	}
	c.Front.Emit(table)
	if err == nil {
		c.Print("\nThe price of %s: %s", client.Name(), price(client.Price()))
		if client.Price() == nil {
			c.Print("Set input and output under [models.%q] in config.toml.", client.Name())
		}
		c.Print("Context: %s of %s tokens (%d%%)", ui.Tokens(status.Context), ui.Tokens(status.Window), 100*status.Context/max(status.Window, 1))
	}
	return nil
}

func prompt(ctx context.Context, c *commands.Call) error {
	sent := c.LastRequest()
	if sent == nil {
		var err error
		if sent, err = rebuiltRequest(ctx, c); err != nil {
			return err
		} else if sent == nil {
			c.Print("No request has been sent yet.")
			return nil
		}
		ui.Notify(c.Front, ui.Info, "An earlier stoker sent the last request. This is built again from the session, with the settings as they are now.")
	}
	if c.Has("form") {
		c.Print("%s", withoutSecrets(c, string(sent.Body)))
		return nil
	}
	var out strings.Builder
	fmt.Fprintf(&out, "=== system\n%s\n", sent.System)
	for _, tool := range sent.Tools {
		fmt.Fprintf(&out, "\n=== tool %s\n%s\n%s\n", tool.Name, tool.Description, tool.Schema)
	}
	for _, m := range sent.Messages {
		fmt.Fprintf(&out, "\n=== %s\n", strings.TrimSpace(string(m.Role)+" "+m.CallID))
		if m.Text != "" {
			fmt.Fprintln(&out, m.Text)
		}
		for _, image := range m.Images {
			fmt.Fprintf(&out, "[%s, %s]\n", image.MediaType, size(int64(len(image.Data))))
		}
		for _, call := range m.Calls {
			fmt.Fprintf(&out, "call %s: %s %s\n", call.ID, call.Name, call.Args)
		}
	}
	c.Print("%s\n%s in all; /prompt raw shows the JSON.", withoutSecrets(c, out.String()), size(int64(len(sent.Body))))
	return nil
}

// withoutSecrets puts the stored form in place of each message that holds a secret file, as plain text or within JSON.
func withoutSecrets(c *commands.Call, request string) string {
	replace := func(sent, stored string) {
		if sent == stored || sent == "" {
			return
		}
		for _, escapeHTML := range []bool{true, false} {
			request = strings.ReplaceAll(request, inJSON(sent, escapeHTML), inJSON(stored, escapeHTML))
		}
		request = strings.ReplaceAll(request, sent, stored)
	}
	for _, e := range c.Log().Entries() {
		if e.Stored != nil {
			replace(e.Message.Text, e.Stored.Text)
			for i, call := range e.Stored.Calls {
				replace(e.Message.Calls[i].Args, call.Args)
			}
		}
	}
	return c.Policy.Redact(request)
}

func inJSON(text string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // a string always encodes
	return quoted.String()[1 : quoted.Len()-2]
}

// rebuiltRequest returns the request that led to the session's last reply, or nil.
func rebuiltRequest(ctx context.Context, c *commands.Call) (*app.SentRequest, error) {
	messages := c.Log().Context().Messages
	if n := len(messages); n > 0 && messages[n-1].Role == llm.Assistant {
		messages = messages[:n-1]
	}
	if len(messages) == 0 {
		return nil, nil
	}
	client, err := c.Client(ctx)
	if err != nil {
		return nil, err
	}
	req := llm.Request{System: c.System(), Messages: messages, Thinking: c.Config.Get().Thinking, Session: c.Log().ID()}
	for _, tool := range c.NewTurn(c.Front).Tools(ctx) {
		req.Tools = append(req.Tools, tool.Tool)
	}
	return &app.SentRequest{Request: req, Body: client.Body(req)}, nil
}
