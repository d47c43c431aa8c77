// Package lsptest is a fake editor that is as careless as the real ones. It
// reports typing late, says that it applied edits which it skipped, checks the
// version of only an edit's first document, and saves without didSave.
package lsptest

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"stoker/lsp/internal/rpc"
)

type object = map[string]any

// Options say what kind of editor it is.
type Options struct {
	Roots    []string
	Settings map[string]any // the initializationOptions
	// Plain makes it an editor without stoker's plugin; NoDialogs also takes showMessageRequest away, as in Helix.
	Plain, NoDialogs bool
	Name             string // in clientInfo
	// Answer answers a question, of either kind. Without it, all are dismissed.
	Answer func(context.Context, Question) Answer
	// Lookup answers stoker/lookup. Without it, no other server is running.
	Lookup func(context.Context, Lookup) any
	// BeforeEdit runs when an edit has arrived and is not yet made.
	BeforeEdit func()
	ReadOnly   bool // every edit is skipped
}

// An Editor is the client of one server.
type Editor struct {
	Options
	*rpc.Conn
	// Commands are the executeCommand ids that the server announced.
	Commands []string

	t     testing.TB
	input io.Closer
	ended chan struct{}

	mu      sync.Mutex
	buffers map[string]*buffer

	seen sync.Mutex // guards heard; the reader takes it, so nothing is sent under it
	heard
}

// Start runs a server on a pair of pipes and initializes it. The server is stopped with the test.
func Start(t testing.TB, serve func(in io.Reader, out io.Writer) error, opts Options) *Editor {
	t.Helper()
	serverIn, editorOut := io.Pipe()
	editorIn, serverOut := io.Pipe()
	e := &Editor{Options: opts, t: t, input: editorOut, ended: make(chan struct{}), buffers: map[string]*buffer{}}
	e.Conn = rpc.New(editorIn, editorOut, log.New(io.Discard, "", 0))
	e.listen()
	e.serveRequests()
	go e.Conn.Run(context.Background())
	go func() {
		defer close(e.ended)
		if err := serve(serverIn, serverOut); err != nil {
			t.Errorf("the server failed: %v", err)
		}
		_, _ = serverOut.Close(), serverIn.Close()
	}()
	t.Cleanup(e.Quit)

	capabilities := object{"window": object{"workDoneProgress": true}, "workspace": object{"applyEdit": true}}
	if !opts.Plain {
		capabilities["experimental"] = object{"stoker": object{"ask": true, "save": true, "reload": true, "lookup": true}}
	}
	var folders []object
	for _, root := range opts.Roots {
		folders = append(folders, object{"uri": uri.File(root), "name": root})
	}
	var result protocol.InitializeResult
	e.Must(protocol.MethodInitialize, object{
		"capabilities": capabilities, "workspaceFolders": folders, "initializationOptions": opts.Settings, "clientInfo": object{"name": opts.Name},
	}, &result)
	e.Commands = result.Capabilities.ExecuteCommandProvider.Commands
	e.Notify(protocol.MethodInitialized, nil)
	return e
}

// Quit closes the server's input, and waits for it to end.
func (e *Editor) Quit() {
	_ = e.input.Close()
	select {
	case <-e.ended:
	case <-time.After(patience):
		e.t.Error("the server outlived its input")
	}
}

const patience = time.Minute

// Await waits until a condition holds.
func (e *Editor) Await(what string, holds func() bool) {
	e.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			e.t.Fatalf("still waiting for %s; the messages were %q", what, e.Messages())
		}
	}
}

// Flush tells the server of all typing.
func (e *Editor) Flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.flush()
}

func (e *Editor) flushSoon() { time.AfterFunc(10*time.Millisecond, e.Flush) }

func (e *Editor) flush() {
	for _, b := range e.buffers {
		if len(b.unsent) > 0 {
			var changes []object
			for _, edit := range b.unsent {
				changes = append(changes, object{"range": edit.Range, "text": edit.NewText})
			}
			b.unsent = nil
			e.Notify(protocol.MethodTextDocumentDidChange, object{"textDocument": object{"uri": b.uri, "version": b.version}, "contentChanges": changes})
		}
		if !e.Plain && (b.told == nil || *b.told != b.modified) {
			b.told = new(b.modified)
			e.Notify("stoker/buffer", object{"uri": b.uri, "version": b.version, "modified": b.modified, "encoding": b.encoding})
		}
	}
}

// Must sends a request that has to succeed.
func (e *Editor) Must(method string, params, result any) {
	e.t.Helper()
	e.Flush()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := e.Call(ctx, method, params, result); err != nil {
		e.t.Fatalf("%s: %v", method, err)
	}
}

// A Result is the outcome of a command.
type Result struct {
	Text   string          `json:"text"`
	Data   json.RawMessage `json:"data"`
	Err    error           `json:"-"`
	Events []Event         `json:"-"`
}

// A Running command has not answered yet.
type Running struct {
	Token string
	// Withdraw sends $/cancelRequest, and like Neovim no longer waits for the response.
	Withdraw context.CancelFunc
	// Wait returns the result, and checks the progress against the protocol.
	Wait func() Result
}

// Begin sends an executeCommand.
func (e *Editor) Begin(command string, arguments ...any) Running {
	e.seen.Lock()
	e.tokens++
	token := "call-" + strconv.Itoa(e.tokens)
	e.seen.Unlock()
	e.Flush()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	done := make(chan Result, 1)
	go func() {
		defer cancel()
		var r Result
		err := e.Call(ctx, protocol.MethodWorkspaceExecuteCommand, object{"command": command, "arguments": arguments, "workDoneToken": token}, &r)
		if r.Err, r.Events = err, e.Events(token); ctx.Err() == nil && slices.Contains(e.OpenTokens(), token) {
			e.t.Errorf("%s answered before its progress ended", command)
		}
		done <- r
	}()
	return Running{token, cancel, func() Result { return <-done }}
}

// Run sends an executeCommand and waits for it.
func (e *Editor) Run(command string, arguments ...any) Result {
	return e.Begin(command, arguments...).Wait()
}

// Chat sends a line as stoker.chat.
func (e *Editor) Chat(line string) Result { return e.Run("stoker.chat", line) }

// Actions returns the code actions for the first place where a buffer holds text.
func (e *Editor) Actions(name, text string, diagnostics ...any) []protocol.CodeAction {
	e.t.Helper()
	var actions []protocol.CodeAction
	e.Must(protocol.MethodTextDocumentCodeAction, object{
		"textDocument": object{"uri": e.URI(name)}, "range": e.Range(name, text), "context": object{"diagnostics": diagnostics},
	}, &actions)
	return actions
}

// Do runs the code action that has a title.
func (e *Editor) Do(actions []protocol.CodeAction, title string) Result {
	e.t.Helper()
	var titles []string
	for _, action := range actions {
		if titles = append(titles, action.Title); action.Title == title {
			var arguments []any
			for _, argument := range action.Command.Arguments {
				arguments = append(arguments, argument)
			}
			return e.Run(action.Command.Command, arguments...)
		}
	}
	e.t.Fatalf("no action %q among %q", title, titles)
	return Result{}
}
