package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stoker/agent/config"
	"stoker/agent/proc"
	"stoker/agent/workspace"
)

const maxMessage = sdk.DefaultMaxLineLength

// startChild starts a server that speaks on its standard streams, and lasts as long as ctx.
// What it prints besides messages goes to log.
func startChild(ctx context.Context, w *workspace.Workspace, s config.MCPServer, log io.Writer) (sdk.Transport, *proc.Process, error) {
	cmd := proc.Cmd{Argv: append([]string{s.Command}, s.Args...), Dir: w.Abs(s.Cwd), Stderr: log}
	if strings.HasPrefix(s.Command, "~/") {
		cmd.Argv[0] = w.Abs(s.Command)
	}
	if _, err := os.Stat(cmd.Dir); err != nil {
		return nil, nil, fmt.Errorf("its cwd cannot be used: %w", err)
	}
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer stdin.Close() // the child has its own copy
	replies, stdout := io.Pipe()
	cmd.Stdin, cmd.Stdout = stdin, stdout
	context.AfterFunc(ctx, func() { _, _ = requests.Close(), replies.Close() })
	child, err := w.Procs.Start(ctx, cmd)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the program %q was not found; install it, or put only a program in command and the rest in args", s.Command)
	}
	if err != nil {
		return nil, nil, err
	}
	go func() {
		<-child.Done()
		stdout.Close()
	}()
	messages := filterLines(replies, func(line []byte) []byte {
		if line = bytes.TrimSpace(line); bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
			return append(mendTools(line), '\n')
		}
		fmt.Fprintf(log, "%s\n", line)
		return nil
	})
	return &sdk.IOTransport{Reader: messages, Writer: requests}, child, w.Procs.Tether(child)
}

func remote(s config.MCPServer, refused func(status string)) sdk.Transport {
	origin, _ := url.Parse(s.URL) // resolve has checked it
	client := &http.Client{Transport: &carrier{origin, s.Headers, refused}}
	if s.Type == "sse" {
		return &sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: client}
	}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client}
}

// A carrier adds the user's headers to the requests for one origin, so a redirect cannot take them elsewhere.
type carrier struct {
	origin  *url.URL
	headers map[string]string
	refused func(status string)
}

func (c *carrier) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme == c.origin.Scheme && req.URL.Host == c.origin.Host {
		req = req.Clone(req.Context())
		for name, value := range c.headers {
			req.Header.Set(name, value)
		}
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden {
		c.refused(resp.Status)
	}
	switch kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); kind { // an unknown kind is the SDK's to report
	case "application/json":
		defer resp.Body.Close()
		message, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxMessage))
		if err != nil {
			return nil, err
		}
		resp.Body = io.NopCloser(bytes.NewReader(mendTools(message)))
	case "text/event-stream":
		resp.Body = filterLines(resp.Body, func(line []byte) []byte {
			if message, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				return fmt.Appendf(nil, "data:%s\n", mendTools(message))
			}
			return append(line, '\n')
		})
	}
	return resp, nil
}

// filterLines reads what filter makes of each line.
func filterLines(source io.ReadCloser, filter func(line []byte) []byte) io.ReadCloser {
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, maxMessage)
	return &lineFilter{Closer: source, lines: lines, filter: filter}
}

type lineFilter struct {
	io.Closer
	lines   *bufio.Scanner
	filter  func([]byte) []byte
	pending []byte
}

func (f *lineFilter) Read(into []byte) (int, error) {
	for len(f.pending) == 0 {
		switch more := f.lines.Scan(); {
		case more:
			f.pending = f.filter(bytes.Clone(f.lines.Bytes()))
		case errors.Is(f.lines.Err(), bufio.ErrTooLong):
			return 0, fmt.Errorf("a message is over the limit of %d MiB", maxMessage>>20)
		case f.lines.Err() != nil:
			return 0, f.lines.Err()
		default:
			return 0, io.EOF
		}
	}
	n := copy(into, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

// mendTools reduces each entry of a tool list that the SDK cannot decode to one that is merely
// unusable, since the SDK would give up on the whole list. Other messages pass as they are.
func mendTools(message []byte) []byte {
	var whole, result map[string]json.RawMessage
	var tools []json.RawMessage
	if !bytes.Contains(message, []byte(`"tools"`)) || json.Unmarshal(message, &whole) != nil ||
		json.Unmarshal(whole["result"], &result) != nil || json.Unmarshal(result["tools"], &tools) != nil {
		return message
	}
	for i, tool := range tools {
		if json.Unmarshal(tool, new(sdk.Tool)) != nil {
			var named struct{ Name string }
			_ = json.Unmarshal(tool, &named) // it may have no name either
			tools[i] = encode(sdk.Tool{Name: named.Name, InputSchema: false})
		}
	}
	result["tools"] = encode(tools)
	whole["result"] = encode(result)
	return encode(whole)
}

// encode is for values that came from JSON, and so always encode.
func encode(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}
