package golang

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"stoker/agent/change"
)

// gopls is a running gopls that answers one request at a time.
type gopls struct {
	t   testing.TB
	in  io.Writer
	out *bufio.Reader
	id  int
}

type object = map[string]any

func startGopls(t testing.TB, root string) *gopls {
	cmd := exec.Command("gopls")
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	g := &gopls{t: t, in: in, out: bufio.NewReader(out)}
	must(t, g.call("initialize", object{"rootUri": "file://" + root, "capabilities": object{}}, new(any)))
	g.send(object{"method": "initialized", "params": object{}})
	return g
}

func (g *gopls) send(message object) {
	message["jsonrpc"] = "2.0"
	body, err := json.Marshal(message)
	must(g.t, err)
	_, err = fmt.Fprintf(g.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	must(g.t, err)
}

func (g *gopls) call(method string, params, result any) error {
	g.id++
	g.send(object{"id": g.id, "method": method, "params": params})
	for {
		header, err := textproto.NewReader(g.out).ReadMIMEHeader()
		must(g.t, err)
		size, _ := strconv.Atoi(header.Get("Content-Length"))
		body := make([]byte, size)
		_, err = io.ReadFull(g.out, body)
		must(g.t, err)
		var reply struct {
			ID     any
			Method string
			Result json.RawMessage
			Error  *struct{ Message string }
		}
		must(g.t, json.Unmarshal(body, &reply))
		switch {
		case reply.Method != "" && reply.ID != nil:
			g.send(object{"id": reply.ID, "result": nil})
		case reply.Method != "":
		case reply.Error != nil:
			return errors.New(reply.Error.Message)
		default:
			return json.Unmarshal(reply.Result, result)
		}
	}
}

type lspPosition struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

func (p lspPosition) offset(text string) int {
	start := change.Offset(text, p.Line+1, 1)
	units := utf16.Encode([]rune(text[start:after(text, start, "\n")]))
	return start + len(string(utf16.Decode(units[:min(p.Character, len(units))])))
}

// rename returns the new text of each file that gopls changes.
func (g *gopls) rename(at spot, name string) (map[string]string, error) {
	line, _ := change.Position(at.file.text, at.offset)
	column := len(utf16.Encode([]rune(at.file.text[lineStart(at.file.text, at.offset):at.offset])))
	var result struct {
		DocumentChanges []struct {
			TextDocument struct{ URI string }
			Edits        []struct {
				Range   struct{ Start, End lspPosition }
				NewText string
			}
		}
	}
	err := g.call("textDocument/rename", object{
		"textDocument": object{"uri": "file://" + at.file.path}, "position": lspPosition{line - 1, column}, "newName": name,
	}, &result)
	texts := map[string]string{}
	for _, document := range result.DocumentChanges {
		path := strings.TrimPrefix(document.TextDocument.URI, "file://")
		data, err := os.ReadFile(path)
		must(g.t, err)
		var list []change.Edit
		for _, e := range document.Edits {
			list = append(list, change.Edit{Start: e.Range.Start.offset(string(data)), End: e.Range.End.offset(string(data)), New: e.NewText})
		}
		f, err := change.New(path, string(data), list)
		must(g.t, err)
		texts[path] = f.After()
	}
	return texts, err
}
