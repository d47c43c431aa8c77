package rpc

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"testing"
)

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func message(members string) string { return frame(`{"jsonrpc":"2.0",` + members + `}`) }

type number struct {
	N int `json:"n"`
}

// serve returns what a server writes in answer to input, and the numbers that it was notified of.
func serve(input io.Reader) (output string, noted []int) {
	var out bytes.Buffer
	c := New(input, &out, log.New(io.Discard, "", 0))
	OnNotification(c, "note", func(p *number) { noted = append(noted, 100/p.N) })
	OnRequest(c, "count", func(*struct{}) (Work, error) { return Result(len(noted)), nil })
	OnRequest(c, "panic", func(*struct{}) (Work, error) {
		return func(context.Context) (any, error) { panic("boom") }, nil
	})
	OnRequest(c, "wait", func(*number) (Work, error) {
		return func(ctx context.Context) (any, error) { <-ctx.Done(); return nil, ctx.Err() }, nil
	})
	c.Run(context.Background())
	return out.String(), noted
}

func TestABadMessageCostsOnlyItself(t *testing.T) {
	for name, c := range map[string]struct{ input, want string }{
		"unknown request":          {message(`"id":1,"method":"nope"`), `"code":-32601`},
		"unknown notification":     {message(`"method":"$/nope"`), ""},
		"bad params":               {message(`"id":1,"method":"wait","params":{"n":"x"}`), `"code":-32602`},
		"bad notification params":  {message(`"method":"note","params":{"n":[]}`), ""},
		"panic in a request":       {message(`"id":1,"method":"panic"`), "internal error: boom"},
		"panic in a notification":  {message(`"method":"note","params":{"n":0}`), ""},
		"null cancel":              {message(`"method":"$/cancelRequest","params":{"id":null}`), ""},
		"response to nothing":      {message(`"id":99,"result":1`), ""},
		"not JSON":                 {frame(`{"id":7,"method":`), `"id":7,"error":{"code":-32700`},
		"not a request":            {frame(`[1]`), `"code":-32600`},
		"empty":                    {frame(""), `"code":-32700`},
		"no header":                {"hello\r\n\r\n{}", ""},
		"length that is no number": {"Content-Length: x\r\n\r\n{}", ""},
		"length too short":         {"Content-Length: 3\r\n\r\n" + `{"id":1,"method":"count"}`, `"code":-32700`},
		"length of a terabyte":     {"Content-Length: 1099511627776\r\n\r\n" + `{"id":"big","method":"x","params":"` + strings.Repeat("x", 1<<20), `"id":"big","error":{"code":-32600`},
		"request that never ends":  {message(`"id":1,"method":"wait"`), `"code":-32800`},
	} {
		t.Run(name, func(t *testing.T) {
			output, _ := serve(strings.NewReader(c.input + message(`"method":"note","params":{"n":1}`) + message(`"id":2,"method":"count"`)))
			if !strings.Contains(output, c.want) || !strings.Contains(output, `"id":2,"result":1`) {
				t.Errorf("want %s and the next request's answer, got %s", c.want, output)
			}
		})
	}
}

func TestNotificationsApplyInOrderAroundRequests(t *testing.T) {
	var input strings.Builder
	var want []int
	for i := range 2000 {
		input.WriteString(message(fmt.Sprintf(`"method":"note","params":{"n":%d}`, i%9+1)))
		if want = append(want, 100/(i%9+1)); i%100 == 0 {
			input.WriteString(message(fmt.Sprintf(`"id":%d,"method":"wait"`, i)))
		}
	}
	if _, noted := serve(strings.NewReader(input.String())); !slices.Equal(noted, want) {
		t.Error("notifications were lost or reordered")
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(message(`"id":1,"method":"count"`) + "content-length:2\n\n{}")
	f.Fuzz(func(t *testing.T, input string) {
		for in := bufio.NewReader(strings.NewReader(input)); ; {
			body, size, err := nextFrame(in)
			if err != nil {
				return
			}
			if identify(body); size <= MaxMessage && int64(len(body)) != size {
				t.Fatalf("a body of %d bytes for a frame of %d", len(body), size)
			}
		}
	})
}
