package rpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"

	"go.lsp.dev/jsonrpc2"
)

// MaxMessage is the size of the largest message that is read.
const MaxMessage = 128 << 20

// frames is a jsonrpc2.Stream whose reader survives bad input; the library's closes the connection.
type frames struct {
	jsonrpc2.Stream // writes
	in              *bufio.Reader
	conn            *Conn
}

// Read returns the next sound message, and answers the others with an error.
func (f *frames) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		body, size, err := nextFrame(f.in)
		if err != nil {
			f.conn.drain()
			return nil, 0, io.EOF
		}
		fault := jsonrpc2.Errorf(jsonrpc2.InvalidRequest, "a message of %d MiB is over the limit of %d MiB", size>>20, MaxMessage>>20)
		if size <= MaxMessage {
			message, err := jsonrpc2.DecodeMessage(body)
			if err == nil {
				return message, size, nil
			}
			if fault = jsonrpc2.NewError(jsonrpc2.ParseError, "the message is not JSON"); json.Valid(body) {
				fault = jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the message is not a JSON-RPC request or response")
			}
		}
		f.conn.log.Printf("dropped a message: %v", fault)
		id, isResponse := identify(body)
		reply := jsonrpc2.NewResponse(id, nil, fault)
		if isResponse {
			return reply, size, nil // fails the call of ours that waits for it
		}
		f.conn.Go(func(context.Context) { _, _ = f.Write(ctx, reply) })
	}
}

// nextFrame returns the next body, or only the start of one that is too large.
// It skips whatever precedes a header, which finds the next frame after a bad
// one: a JSON string cannot hold a line end, so it cannot pass for a header.
func nextFrame(in *bufio.Reader) (body []byte, size int64, err error) {
	const header = "content-length:"
	for size = -1; ; {
		line, err := endOfLine(in)
		if err != nil {
			return nil, 0, err
		}
		line = bytes.ToLower(bytes.TrimSpace(line))
		if at := bytes.LastIndex(line, []byte(header)); at >= 0 {
			if size, err = strconv.ParseInt(string(bytes.TrimSpace(line[at+len(header):])), 10, 64); err != nil {
				size = -1
			}
		} else if len(line) == 0 && size >= 0 {
			break
		}
	}
	if size > MaxMessage {
		_, _ = in.Peek(1) // the next read meets its error again
		body, _ = in.Peek(in.Buffered())
		return body, size, nil
	}
	body = make([]byte, size)
	_, err = io.ReadFull(in, body)
	return body, size, err
}

// endOfLine reads a line of any length, and returns enough of its end to hold a header.
func endOfLine(in *bufio.Reader) ([]byte, error) {
	const keep = 128
	var line []byte
	for {
		part, err := in.ReadSlice('\n')
		line = append(line, part[max(0, len(part)-keep):]...)
		line = line[max(0, len(line)-keep):]
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// identify reads what it can of a broken message's envelope.
func identify(body []byte) (id jsonrpc2.ID, isResponse bool) {
	members := json.NewDecoder(bytes.NewReader(body))
	if open, _ := members.Token(); open != json.Delim('{') {
		return id, false
	}
	for {
		key, err := members.Token()
		isResponse = isResponse || key == "result" || key == "error"
		var value json.RawMessage
		if err != nil || members.Decode(&value) != nil {
			return id, isResponse
		}
		if key == "id" {
			id = parseID(value)
		}
	}
}

func parseID(value []byte) jsonrpc2.ID {
	if number, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		return jsonrpc2.NewNumberID(number)
	}
	var name *string
	if json.Unmarshal(value, &name) == nil && name != nil {
		return jsonrpc2.NewStringID(*name)
	}
	return jsonrpc2.ID{}
}
