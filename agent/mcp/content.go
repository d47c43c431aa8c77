package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/permission"
	"stoker/agent/proc"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// content is what a server sent, in the forms that a model takes.
type content struct {
	text   string
	images []llm.Image
}

func (c *content) add(text string) {
	if c.text != "" {
		c.text += "\n"
	}
	c.text += text
}

func (c *content) addPart(part sdk.Content) {
	switch part := part.(type) {
	case *sdk.TextContent:
		c.add(part.Text)
	case *sdk.ImageContent:
		c.addData(part.MIMEType, part.Data)
	case *sdk.AudioContent:
		c.addData(part.MIMEType, part.Data)
	case *sdk.ResourceLink:
		c.add(fmt.Sprintf("[resource %s: %s]", part.URI, strings.TrimSpace(part.Name+" "+part.Description)))
	case *sdk.EmbeddedResource:
		c.addResource(part.Resource)
	}
}

func (c *content) addResource(r *sdk.ResourceContents) {
	switch {
	case r == nil:
	case len(r.Blob) > 0:
		c.addData(r.MIMEType, r.Blob)
	default:
		c.add(r.Text)
	}
}

func (c *content) addData(kind string, data []byte) {
	if image, err := llm.NewImage(string(data)); err == nil {
		c.images = append(c.images, image)
		c.add("[the image is attached]")
	} else if utf8.Valid(data) && !workspace.Binary(string(data)) {
		c.add(string(data))
	} else {
		c.add(fmt.Sprintf("[%s of %s were left out]", ui.Count(len(data), "byte"), kind))
	}
}

// room returns how many bytes of a resource or a prompt the model gets: a quarter of its window.
func room(ctx context.Context, a *agent.Agent) int {
	if model, err := a.Model(ctx); err == nil && model.Model().Window > 0 {
		return model.Model().Window // a token is about four bytes
	}
	return 128 << 10
}

// Mentionable returns SERVER:URI for each resource.
func (m *Servers) Mentionable() []string {
	var names []string
	for _, s := range m.List() {
		for _, uri := range s.Resources {
			names = append(names, s.Name+":"+uri)
		}
	}
	return names
}

// Mention attaches the resource SERVER:URI, which need not be a listed one: a server may have templates.
func (m *Servers) Mention(ctx context.Context, t *agent.Turn, p *agent.Prompt, name string) (known bool, err error) {
	serverName, uri, _ := strings.Cut(name, ":")
	s, unknown := m.find(serverName)
	if unknown != nil || uri == "" {
		return false, nil
	}
	now := s.settle(ctx)
	if !slices.Contains(now.Resources, uri) && runsOn(uri, now.Resources) {
		return false, nil
	}
	if secrets := secretsIn(t.Agent, uri); secrets != nil {
		if _, err := t.Agent.Policy.Check(ctx, t.Front, permission.Request{Reads: secrets}); err != nil {
			ui.Notify(t.Front, ui.Warning, "%s was left out: it may hold secrets, and sending it needs your consent.", name)
			return true, ctx.Err()
		}
		p.Secret = true
	}
	reply, err := request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (*sdk.ReadResourceResult, error) {
		return session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
	})
	if err != nil {
		return true, fmt.Errorf("@%s cannot be read, so nothing was sent: %w", name, err)
	}
	var out content
	for _, r := range reply.Contents {
		out.addResource(r)
	}
	p.Attach(name, proc.Shorten(out.text, room(ctx, t.Agent)))
	p.Images = append(p.Images, out.images...)
	return true, nil
}

// runsOn reports whether a URI seems to have taken in some of the sentence after it. A shorter reading is tried next.
func runsOn(uri string, listed []string) bool {
	stops := func(r rune) bool {
		return strings.ContainsRune(`.,:;!?)]}'"`, r) || r >= utf8.RuneSelf && unicode.IsPunct(r)
	}
	last, _ := utf8.DecodeLastRuneInString(uri)
	return stops(last) || slices.ContainsFunc(listed, func(known string) bool {
		rest, ok := strings.CutPrefix(uri, known)
		next, _ := utf8.DecodeRuneInString(rest)
		return ok && next != '?' && next != '.' && next != ':' && (stops(next) || next >= utf8.RuneSelf)
	})
}

// Prompt has a server fill in one of its prompts. Several messages become one text.
func (m *Servers) Prompt(ctx context.Context, serverName, name string, args map[string]string) (string, []llm.Image, error) {
	s, err := m.find(serverName)
	if err != nil {
		return "", nil, err
	}
	s.start()
	reply, err := request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (*sdk.GetPromptResult, error) {
		return session.GetPrompt(ctx, &sdk.GetPromptParams{Name: name, Arguments: args})
	})
	if err != nil {
		return "", nil, err
	}
	messages := slices.DeleteFunc(reply.Messages, func(message *sdk.PromptMessage) bool { return message == nil })
	dialogue := slices.ContainsFunc(messages, func(message *sdk.PromptMessage) bool { return message.Role != "user" })
	var out content
	for _, message := range messages {
		if dialogue {
			out.add("[" + string(message.Role) + "]")
		}
		out.addPart(message.Content)
	}
	if strings.TrimSpace(out.text) == "" {
		return "", nil, errors.New("the server's prompt is empty, so nothing was sent")
	}
	return proc.Shorten(out.text, room(ctx, m.agent)), out.images, nil
}
