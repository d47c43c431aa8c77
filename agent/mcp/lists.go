package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stoker/agent/llm"
	"stoker/agent/proc"
)

const (
	maxItems = 2000    // of each kind, from one server
	maxName  = 64      // the shortest limit among the providers
	maxProse = 4 << 10 // of a tool's description, or a server's instructions
)

// list asks a server for all that it offers. Only a failure to list its tools is an error.
func (s *server) list(ctx context.Context, session *sdk.ClientSession) (Server, error) {
	old, hello := s.snapshot(), session.InitializeResult()
	now := Server{Name: old.Name, Target: old.Target, State: Ready, instructions: proc.Shorten(strings.TrimSpace(hello.Instructions), maxProse)}
	offers := cmp.Or(hello.Capabilities, &sdk.ServerCapabilities{})
	note := func(what string, err error) {
		if err != nil {
			now.LeftOut = append(now.LeftOut, what+": "+s.mask.Replace(err.Error()))
		}
	}
	// Some servers with tools announce no capability at all.
	tools, err := gather(ctx, offers.Tools != nil || offers.Prompts == nil && offers.Resources == nil, session.Tools)
	if err != nil {
		return now, err
	}
	for _, tool := range tools {
		schema, err := inputSchema(tool.InputSchema)
		if tool.Name == "" {
			err = errors.New("it has no name")
		} else if slices.ContainsFunc(now.Tools, func(t Tool) bool { return t.Own == tool.Name }) {
			err = errors.New("it is listed twice")
		}
		if note(fmt.Sprintf("the tool %q", tool.Name), err); err == nil {
			description := proc.Shorten(cmp.Or(tool.Description, tool.Title, tool.Name), maxProse)
			now.Tools = append(now.Tools, Tool{llm.Tool{Name: toolName(now.Name, tool.Name), Description: description, Schema: schema}, tool.Name})
		}
	}
	slices.SortFunc(now.Tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) }) // a steady order keeps the prompt cache

	prompts, err := gather(ctx, offers.Prompts != nil, session.Prompts)
	note("its prompts", err)
	for _, p := range prompts {
		prompt := Prompt{Name: p.Name, Description: cmp.Or(p.Description, p.Title)}
		for _, arg := range p.Arguments {
			if arg != nil {
				prompt.Arguments = append(prompt.Arguments, Argument{arg.Name, arg.Description, arg.Required})
			}
		}
		now.Prompts = append(now.Prompts, prompt)
	}
	resources, err := gather(ctx, offers.Resources != nil, session.Resources)
	note("its resources", err)
	for _, r := range resources {
		now.Resources = append(now.Resources, r.URI)
	}
	return now, ctx.Err()
}

func gather[P, T any](ctx context.Context, offered bool, list func(context.Context, *P) iter.Seq2[*T, error]) ([]*T, error) {
	if !offered {
		return nil, nil
	}
	return within(ctx, func() (items []*T, _ error) {
		for item, err := range list(ctx, nil) {
			if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
				break
			} else if err != nil || len(items) == maxItems {
				return items, err
			}
			if item != nil {
				items = append(items, item)
			}
		}
		return items, nil
	})
}

// toolName returns mcp__SERVER__TOOL. Where providers would refuse that, or it could be another
// server's tool, it is made to fit and gets a hash, so that it depends on no other tool's name.
func toolName(server, tool string) string {
	plain := func(name string) string {
		return strings.Map(func(r rune) rune {
			if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
				return r
			}
			return '_'
		}, name)
	}
	name := "mcp__" + server + "__" + tool
	if plain(name) == name && len(name) <= maxName && !strings.Contains(server+"_", "__") {
		return name
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q", server, tool))
	const hashed = len("_01234567")
	return fmt.Sprintf("%.*s_%x", maxName-hashed, fmt.Sprintf("mcp__%.24s__%s", plain(server), plain(tool)), sum[:4])
}

// inputSchema returns a tool's schema in a form that providers accept. One that they would refuse fails every request, so it is an error here.
func inputSchema(given any) (json.RawMessage, error) {
	schema, ok := given.(map[string]any)
	if given == nil {
		schema, ok = map[string]any{}, true
	}
	if !ok || schema["type"] != nil && schema["type"] != "object" {
		return nil, errors.New("its definition is malformed, or its input schema is not of an object")
	}
	var own map[string]any
	_ = json.Unmarshal(encode(schema), &own) // a copy, as the SDK keeps the original
	if err := mendSchema(own); err != nil {
		return nil, fmt.Errorf("its input schema is wrong: %w", err)
	}
	properties, _ := own["properties"].(map[string]any)
	if properties == nil {
		properties = map[string]any{}
	}
	// Alternatives are refused at the top, so their properties stand in for them. The server still checks the call.
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := own[keyword].([]any)
		for _, branch := range branches {
			table, _ := branch.(map[string]any)
			more, _ := table["properties"].(map[string]any)
			for name, property := range more {
				if properties[name] == nil {
					properties[name] = property
				}
			}
		}
		delete(own, keyword)
	}
	delete(own, "$schema")
	own["type"], own["properties"] = "object", properties
	return encode(own), nil
}

// mendSchema checks a schema and those within it, and gives each array its items.
func mendSchema(node any) error {
	schema, isTable := node.(map[string]any)
	if _, isBool := node.(bool); !isTable && !isBool {
		return fmt.Errorf("%s is no schema", encode(node))
	}
	var inner []any
	for keyword, value := range schema {
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		if value == nil && keyword != "default" && keyword != "const" {
			delete(schema, keyword)
			continue
		}
		switch keyword {
		case "type":
			for _, kind := range list {
				if word, _ := kind.(string); !slices.Contains(strings.Fields("object array string number integer boolean null"), word) {
					return fmt.Errorf("%s is no type", encode(kind))
				} else if word == "array" && schema["items"] == nil {
					schema["items"] = map[string]any{}
				}
			}
		case "required", "enum":
			if !isList {
				return fmt.Errorf("%s must be a list", keyword)
			}
		case "items", "prefixItems", "additionalProperties", "not", "allOf", "anyOf", "oneOf":
			inner = append(inner, list...)
		case "properties", "$defs", "definitions":
			table, ok := value.(map[string]any)
			if !ok {
				return fmt.Errorf("%s must be an object", keyword)
			}
			for _, property := range table {
				inner = append(inner, property)
			}
		}
	}
	for _, node := range inner {
		if err := mendSchema(node); err != nil {
			return err
		}
	}
	return nil
}
