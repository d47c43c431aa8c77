package lsp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/protocol"

	"stoker/agent/change"
	"stoker/agent/workspace"
)

// ChatFile is the conversation of an editor without a plugin. It lies in the
// project, where editors attach the project's server to it, in a folder that ignores itself.
const ChatFile = ".stoker/chat/chat.md"

const (
	draftHeading = "## You"
	draftSection = "\n\n" + draftHeading + "\n\n"
	chatTitle    = "# stoker\n\nWrite a prompt or a /command under the last heading,\nthen run the code action \"Send\"."
)

// A chat is the ChatFile. The user writes under its last heading, and output goes in
// above that, so neither disturbs the other. It is no part of the workspace: nothing asks to save it.
type chat struct {
	client *client
	output transcript

	mu      sync.Mutex
	root    string // the first root, or the one whose chat was opened last
	path    string // as the editor spells it; empty while it is closed
	text    string
	version int32
	pending []addition
	writing bool
}

// An addition is text for the chat, or a draft that was sent.
type addition struct {
	text string
	sent bool
}

func newChat(client *client, root string) *chat {
	c := &chat{client: client, root: root}
	c.output.write = c.write
	return c
}

func isChat(path string) bool { return strings.HasSuffix(filepath.ToSlash(path), "/"+ChatFile) }

func (c *chat) project() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.root
}

func (c *chat) file() string { return filepath.Join(c.project(), ChatFile) }

// inUse reports whether the user has opened the chat in this project, now or before.
func (c *chat) inUse() bool {
	_, err := os.Stat(c.file())
	return err == nil || c.snapshot().Path != ""
}

// track records the buffer's state; an empty path says that it was closed.
func (c *chat) track(path string, version int32, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.path, c.version, c.text = path, version, text; path != "" {
		c.root = path[:len(path)-len(ChatFile)]
	}
}

func (c *chat) snapshot() workspace.BufferEdit {
	c.mu.Lock()
	defer c.mu.Unlock()
	return workspace.BufferEdit{File: change.File{Path: c.path, Before: c.text}, Version: c.version}
}

// splitChat returns where the output ends and where the draft starts. Without a heading, all is draft.
func splitChat(text string) (output, draft int, found bool) {
	for end := len(text); ; {
		at := strings.LastIndex(text[:end], draftHeading)
		if at < 0 {
			return 0, 0, false
		}
		rest, _, _ := strings.Cut(text[at+len(draftHeading):], "\n")
		if end = at; (at == 0 || text[at-1] == '\n') && strings.TrimSpace(rest) == "" {
			gap := change.LineEnd(text)
			return len(strings.TrimSuffix(strings.TrimSuffix(text[:at], gap), gap)), at + len(draftHeading), true
		}
	}
}

// draft returns what the user has written and not yet sent. With take, it now counts as sent.
func (c *chat) draft(take bool) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.pending {
		if a.sent {
			return ""
		}
	}
	_, start, _ := splitChat(c.text)
	draft := strings.TrimSpace(change.Plain(c.text[start:]))
	if take && draft != "" {
		c.enqueue(addition{text: draft, sent: true})
	}
	return draft
}

// write adds to the output. It does not wait.
func (c *chat) write(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.enqueue(addition{text: text})
}

func (c *chat) enqueue(a addition) {
	if c.pending = append(c.pending, a); !c.writing {
		c.writing = true
		c.client.Go(c.pump)
	}
}

// next joins the pending additions that can be made in one edit, and counts them.
func (c *chat) next() (a addition, count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writing = len(c.pending) > 0; c.writing && c.pending[0].sent {
		return c.pending[0], 1
	}
	var text strings.Builder
	for ; count < len(c.pending) && !c.pending[count].sent; count++ {
		text.WriteString(c.pending[count].text)
	}
	return addition{text: text.String()}, count
}

func (c *chat) pump(ctx context.Context) {
	const attempts = 50 // an edit fails whenever a keystroke overtakes it
	for failures := 0; ; time.Sleep(50 * time.Millisecond) {
		a, count := c.next()
		if count == 0 {
			return
		}
		if err := c.add(ctx, a); err != nil && ctx.Err() == nil {
			if failures++; failures < attempts && errors.Is(err, workspace.ErrDeclined) {
				continue
			}
			c.client.show(protocol.MessageTypeError, fmt.Sprintf("Cannot write to %s: %v. stoker.history has the conversation.", ChatFile, err))
		}
		c.mu.Lock()
		c.pending, failures = c.pending[count:], 0
		c.mu.Unlock()
	}
}

// to returns the edits that make the addition. A sent draft moves up into the
// output, so that in every editor the cursor stays where the next one is written.
func (a addition) to(text string) []change.Edit {
	eol := change.LineEnd(text)
	fit := func(s string) string { return change.WithLineEnd(strings.ToValidUTF8(s, "\uFFFD"), eol) }
	output, draft, found := splitChat(text)
	added := a.text
	if a.sent {
		added = draftSection + a.text
	}
	if !found {
		added = chatTitle + added + draftSection
	}
	var edits []change.Edit
	if added != "" {
		edits = append(edits, change.Edit{Start: output, End: output, New: fit(added)})
	}
	if at := strings.Index(text[draft:], fit(a.text)); a.sent && at >= 0 {
		gap := at
		if strings.TrimSpace(text[draft:draft+at]) == "" {
			gap = min(at, 2*len(eol))
		}
		edits = append(edits, change.Edit{Start: draft + gap, End: draft + at + len(fit(a.text))})
	}
	return edits
}

func (c *chat) add(ctx context.Context, a addition) error {
	sent := c.snapshot()
	if sent.Path == "" {
		return c.addOnDisk(a)
	}
	if sent.Edits = a.to(sent.Before); sent.Edits == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := c.client.ApplyEdits(ctx, []workspace.BufferEdit{sent}); err != nil {
		return err
	}
	// An editor may say yes to a stale edit that it skipped. Then the text moves on without it.
	want := sent.After()
	for grace := 200; grace > 0 && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		now := c.snapshot()
		if now.Path == "" || landed(now.Before, sent.Before, want) {
			return nil
		}
		if now.Version != sent.Version {
			grace--
		}
	}
	if ctx.Err() != nil {
		return errors.New("the editor did not make the edit")
	}
	return workspace.ErrDeclined
}

// landed reports whether the output in text has moved on from that in before, and ends like that in want.
func landed(text, before, want string) bool {
	output := func(text string) string {
		end, _, _ := splitChat(text)
		return text[:end]
	}
	now, end := output(text), output(want)
	return text == want || now != output(before) && strings.HasSuffix(now, end[max(0, len(end)-40):])
}

// folder makes the chat's folder. The root that it returns follows no link out of the project.
func (c *chat) folder() (*os.Root, error) {
	root, err := os.OpenRoot(c.project())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	folder := filepath.Dir(ChatFile)
	if err := errors.Join(root.MkdirAll(filepath.Dir(folder), 0o777), root.MkdirAll(folder, 0o700)); err != nil {
		return nil, err
	}
	inside, err := root.OpenRoot(folder)
	if err == nil {
		if err = inside.WriteFile(".gitignore", []byte("*\n"), 0o600); err != nil {
			_ = inside.Close()
		}
	}
	return inside, err
}

func (c *chat) addOnDisk(a addition) error {
	folder, err := c.folder()
	if err != nil {
		return err
	}
	defer folder.Close()
	name := filepath.Base(ChatFile)
	data, err := folder.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f := change.File{Before: string(data), Edits: a.to(string(data))}
	if err := folder.WriteFile(name+".tmp", []byte(f.After()), 0o600); err != nil {
		return err
	}
	return folder.Rename(name+".tmp", name)
}

// welcome prepares a chat that the user has just opened.
func (c *chat) welcome(context.Context) {
	if folder, err := c.folder(); err == nil { // otherwise saving it fails, and the editor says why
		_ = folder.Close()
	}
	c.write("")
}

// reveal opens the chat in the editor, or says where it is.
func (c *chat) reveal(ctx context.Context) error {
	if c.snapshot().Path == "" {
		if err := c.addOnDisk(addition{}); err != nil {
			return fmt.Errorf("cannot create %s: %w", ChatFile, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	params := protocol.ShowDocumentParams{URI: c.client.uriOf(c.file()), TakeFocus: new(true)}
	if !c.client.can.Window.ShowDocument.Support || c.client.Call(ctx, protocol.MethodWindowShowDocument, params, nil) != nil {
		c.client.show(protocol.MessageTypeInfo, "The chat is in "+ChatFile)
		return nil
	}
	for c.snapshot().Path == "" && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	return nil
}
