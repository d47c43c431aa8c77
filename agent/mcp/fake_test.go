package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
)

type object = map[string]any

// A fake is a server written without the SDK, so that it can misbehave. Its kind says how.
type fake struct {
	kind  string
	grown bool
	out   io.Writer
}

type message struct {
	ID     any
	Method string
	Params struct {
		Name, URI, Cursor string
		Arguments         object
	}
}

// serveFake is the test binary's other job. It notes its pid in the working folder.
func serveFake(kind string) {
	_ = os.WriteFile(kind+".pid", fmt.Append(nil, os.Getpid()), 0o644)
	if kind == "exit" {
		fmt.Fprintln(os.Stderr, strings.Repeat("noise\n", 5000)+"fatal: bad token "+os.Getenv("TOKEN"))
		os.Exit(3)
	}
	fmt.Println("a banner that is no message")
	fmt.Println(`{"level": "info"}`)
	f := &fake{kind: kind, out: os.Stdout}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		f.handle(lines.Bytes())
	}
}

func (f *fake) send(body object) {
	body["jsonrpc"] = "2.0"
	_ = json.NewEncoder(f.out).Encode(body)
}

func text(s string) object { return object{"type": "text", "text": s} }

func (f *fake) handle(line []byte) {
	var m message
	if json.Unmarshal(line, &m) != nil || m.ID == nil {
		return
	}
	var result object
	switch m.Method {
	case "initialize":
		result = object{
			"protocolVersion": "2025-06-18", "serverInfo": object{"name": "fake", "version": "1"}, "instructions": "Echo softly.",
			"capabilities": object{"tools": object{"listChanged": true}, "prompts": object{}, "resources": object{}},
		}
	case "tools/list":
		result = f.tools(m.Params.Cursor)
	case "tools/call":
		result = f.call(m)
	case "prompts/list":
		result = object{"prompts": []object{{"name": "greet", "description": "Greet someone", "arguments": []object{{"name": "who", "required": true}, {"name": "how"}}}}}
	case "prompts/get":
		result = object{"messages": []object{{"role": "user", "content": text(fmt.Sprintf("Greet <%v> <%v>", m.Params.Arguments["who"], m.Params.Arguments["how"]))}}}
	case "resources/list":
		result = object{"resources": []object{{"name": "home", "uri": "wiki://home"}}}
	case "resources/read":
		if m.Params.URI == "wiki://missing" {
			f.send(object{"id": m.ID, "error": object{"code": -32002, "message": "no such page"}})
			return
		}
		result = object{"contents": []object{{"uri": m.Params.URI, "text": "page <" + m.Params.URI + ">"}}}
	}
	if result != nil {
		f.send(object{"id": m.ID, "result": result})
	}
}

func (f *fake) tools(cursor string) object {
	var tools []any
	add := func(names ...string) {
		for _, name := range names {
			tools = append(tools, object{"name": name, "description": "Does " + name, "inputSchema": object{"type": "object"}})
		}
	}
	switch {
	case f.kind == "odd":
		add("echo", "echo", "a.b", "a_b", "日本語", strings.Repeat("x", 90), strings.Repeat("x", 89)+"y")
		tools = append(tools, nil, 7,
			object{"name": "mistyped", "description": object{}, "inputSchema": object{}},
			object{"name": "scalar", "inputSchema": object{"type": "string"}},
			object{"name": "misspelt", "inputSchema": object{"properties": object{"a": object{"type": "strng"}}}},
		)
	case cursor == "":
		add("echo", "fail", "die")
		return object{"tools": tools, "nextCursor": "more"}
	case f.grown:
		add("sprout")
	default:
		add("stall", "grow", "env")
	}
	return object{"tools": tools}
}

func (f *fake) call(m message) object {
	switch m.Params.Name {
	case "die":
		fmt.Fprintln(os.Stderr, "panic: out of cheese")
		os.Exit(7)
	case "stall":
		return nil
	case "fail":
		return object{"isError": true, "content": []object{text("no such row")}}
	case "env":
		return object{"content": []object{text("TOKEN=" + os.Getenv("TOKEN") + " OPENAI_API_KEY=" + os.Getenv("OPENAI_API_KEY") + ".")}}
	case "grow":
		f.grown = true
		f.send(object{"method": "notifications/tools/list_changed"})
	}
	args, _ := json.Marshal(m.Params.Arguments)
	return object{"content": []object{text(fmt.Sprintf("%s got %s", m.Params.Name, args))}}
}
