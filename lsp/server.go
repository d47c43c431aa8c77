// Package lsp serves the agent to an editor over the Language Server Protocol. docs/protocol.md describes the wire.
package lsp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"stoker/agent/app"
	"stoker/agent/session"
	"stoker/agent/ui"
	"stoker/commands"
	"stoker/commands/all"
	"stoker/lsp/internal/rpc"
)

// Options configure a server.
type Options struct {
	// App holds what the command line says. Roots given here come before the editor's.
	App app.Options
	Log io.Writer
	// ReplyWithin is how long a plain client waits for a command; the default is inside Helix's time limit.
	ReplyWithin time.Duration
	// Ready, if set, is given the App before the first document or command.
	Ready func(*app.App)
}

type phase int

const (
	starting phase = iota
	serving
	shutDown
)

type server struct {
	*client
	opts     Options
	app      *app.App
	table    *commands.Table
	marks    *marks
	chat     *chat
	settings editorSettings
	calls    sync.Map // the running ones, as keys

	// Only the reader uses these.
	phase    phase
	roots    []string
	lastCall <-chan struct{} // closed once the latest command is under way

	mu       sync.Mutex
	abrupt   bool // exit came without shutdown
	question *standing
	asked    int

	telling sync.Mutex
	greeted bool
	early   []ui.Event // the session's events before the client may be told
	seq     int
}

// Serve runs a server until its input ends or the editor says exit. It leaves no child process behind.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	opts.ReplyWithin = cmp.Or(opts.ReplyWithin, 12*time.Second)
	s := &server{client: &client{Conn: rpc.New(in, out, log.New(opts.Log, "stoker: ", 0))}, opts: opts}
	s.marks = newMarks(s.client)
	s.Admit = s.admit
	rpc.OnRequest(s.Conn, protocol.MethodInitialize, s.initialize)
	rpc.OnNotification(s.Conn, protocol.MethodInitialized, s.initialized)
	rpc.OnRequest(s.Conn, protocol.MethodShutdown, s.shutdown)
	rpc.OnNotification(s.Conn, protocol.MethodExit, s.exit)
	rpc.OnNotification(s.Conn, protocol.MethodWorkspaceDidChangeWorkspaceFolders, s.didChangeFolders)
	rpc.OnNotification(s.Conn, protocol.MethodWorkspaceDidChangeConfiguration, s.didChangeConfiguration)
	rpc.OnNotification(s.Conn, protocol.MethodTextDocumentDidOpen, s.didOpen)
	rpc.OnNotification(s.Conn, protocol.MethodTextDocumentDidChange, s.didChange)
	rpc.OnNotification(s.Conn, protocol.MethodTextDocumentDidSave, s.didSave)
	rpc.OnNotification(s.Conn, protocol.MethodTextDocumentDidClose, s.didClose)
	rpc.OnNotification(s.Conn, "stoker/buffer", s.bufferState)
	rpc.OnRequest(s.Conn, protocol.MethodWorkspaceExecuteCommand, s.executeCommand)
	rpc.OnNotification(s.Conn, protocol.MethodWindowWorkDoneProgressCancel, s.cancelProgress)
	rpc.OnRequest(s.Conn, protocol.MethodTextDocumentCodeAction, s.codeActions)
	rpc.OnRequest(s.Conn, protocol.MethodTextDocumentRename, s.rename)
	rpc.OnRequest(s.Conn, protocol.MethodTextDocumentCompletion, s.completeInChat)
	rpc.OnRequest(s.Conn, "stoker/commands", s.listCommands)
	rpc.OnRequest(s.Conn, "stoker/complete", s.complete)
	s.Run(ctx)

	s.mu.Lock()
	a, abrupt := s.app, s.abrupt
	s.mu.Unlock()
	if a != nil {
		a.Close()
	}
	if abrupt {
		return errors.New("the editor sent exit without shutdown")
	}
	return nil
}

func (s *server) admit(method string) error {
	switch {
	case method == protocol.MethodExit, method == protocol.MethodCancelRequest:
	case s.phase == starting && method != protocol.MethodInitialize:
		return jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "send initialize first")
	case s.phase == serving && method == protocol.MethodInitialize:
		return jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is initialized already")
	case s.phase == shutDown:
		return jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has been shut down")
	}
	return nil
}

type folder struct {
	URI string `json:"uri"`
}

type initializeParams struct {
	ClientInfo struct {
		Name string `json:"name"`
	} `json:"clientInfo"`
	Folders      []folder        `json:"workspaceFolders"`
	RootURI      string          `json:"rootUri"`
	RootPath     string          `json:"rootPath"`
	Capabilities protocol.LSPAny `json:"capabilities"`
	Options      any             `json:"initializationOptions"`
}

func (s *server) initialize(p *initializeParams) (rpc.Work, error) {
	s.name, s.can = p.ClientInfo.Name, parseCapabilities(p.Capabilities)
	s.ext = s.can.Experimental.Stoker
	if s.addRoots(p.Folders); len(p.Folders) == 0 {
		s.addRoots([]folder{{cmp.Or(p.RootURI, p.RootPath)}})
	}
	o := s.opts.App
	if o.Roots = slices.Concat(o.Roots, s.roots); len(o.Roots) == 0 {
		here, err := os.Getwd()
		if err != nil {
			return nil, err
		}
		o.Roots = []string{here}
	}
	resume := s.settings.start(p.Options, s.can.Workspace.Configuration)
	o.Editor, o.EditorSettings, o.Front = s.client, s.settings.merged(), ui.Listener(s.tell)
	a := app.New(o)
	if s.opts.Ready != nil {
		s.opts.Ready(a)
	}
	s.mu.Lock()
	s.app = a
	s.mu.Unlock()
	s.files, s.table, s.chat, s.phase = a.Workspace, all.Table(a), newChat(s.client, o.Roots[0]), serving
	return func(ctx context.Context) (any, error) {
		if resume != "" {
			s.resume(ctx, resume)
		}
		return protocol.InitializeResult{
			Capabilities: s.capabilities(), ServerInfo: protocol.ServerInfo{Name: "stoker", Version: protocol.NewOptional(a.Version)},
		}, nil
	}, nil
}

// resume keeps the new session if the old one cannot be had. After a reload, the last server may hold it a moment longer.
func (s *server) resume(ctx context.Context, id string) {
	for range 20 {
		if !errors.Is(s.app.Resume(ctx, s.app.Front, id, false), session.ErrInUse) {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	ui.Notify(s.app.Front, ui.Info, "Session %s is open in another stoker process, so this is a new one.", id)
}

func (s *server) capabilities() protocol.ServerCapabilities {
	c := protocol.ServerCapabilities{
		PositionEncoding:   protocol.PositionEncodingKindUTF16,
		TextDocumentSync:   &protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: &protocol.SaveOptions{}},
		CodeActionProvider: protocol.Boolean(true),
		Workspace: &protocol.WorkspaceOptions{
			WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: protocol.Boolean(true)},
		},
	}
	c.ExecuteCommandProvider.Commands, c.ExecuteCommandProvider.WorkDoneProgress = s.commandIDs(), new(true)
	if s.app.Config.Get().ServeRename {
		c.RenameProvider = protocol.Boolean(true)
	}
	if s.plain() {
		c.CompletionProvider = &protocol.CompletionOptions{TriggerCharacters: []string{"/", "@"}}
	}
	return c
}

func (s *server) initialized(*struct{}) {
	s.Go(func(ctx context.Context) {
		if s.can.Workspace.Configuration {
			s.pullSettings(ctx)
		}
		s.telling.Lock()
		early := s.early
		s.greeted, s.early = true, nil
		s.telling.Unlock()
		s.app.Announce()
		for _, e := range early {
			s.tell(e)
		}
		if err := s.app.Ready(); err != nil {
			ui.Notify(s.app.Front, ui.Error, "%v", err)
		}
	})
}

// tell sends an event that belongs to no call.
func (s *server) tell(e ui.Event) {
	s.telling.Lock()
	defer s.telling.Unlock()
	notice, isNotice := e.(ui.Notice)
	switch set, isSet := e.(ui.Diagnostics); {
	case !s.greeted:
		if _, outdated := e.(ui.Status); !outdated {
			s.early = append(s.early, e)
		}
	case isSet:
		s.marks.replace(set)
	case !s.plain():
		s.seq++
		s.Notify("stoker/event", s.encode(s.seq, e))
	case isNotice:
		s.showNotice(notice)
	}
}

func (s *server) shutdown(*struct{}) (rpc.Work, error) {
	s.phase = shutDown
	s.app.Cancel()
	return rpc.Result(nil), nil
}

func (s *server) exit(*struct{}) {
	s.mu.Lock()
	s.abrupt = s.phase != shutDown
	s.mu.Unlock()
	s.Close()
}

func (s *server) addRoots(folders []folder) {
	for _, f := range folders {
		if path := pathOf(f.URI); filepath.IsAbs(path) {
			s.roots = append(s.roots, path)
		}
	}
}

func (s *server) didChangeFolders(p *struct {
	Event struct {
		Added   []folder `json:"added"`
		Removed []folder `json:"removed"`
	} `json:"event"`
}) {
	for _, f := range p.Event.Removed {
		s.roots = slices.DeleteFunc(s.roots, func(root string) bool { return root == pathOf(f.URI) })
	}
	s.addRoots(p.Event.Added)
	s.files.SetRoots(slices.Concat(s.opts.App.Roots, s.roots))
}
