// Package keyboard reads keys from a terminal, and can let go of it at any moment.
package keyboard

import (
	"context"
	"os"
	"os/signal"
	"time"

	"golang.org/x/term"
)

// Marked pastes, and the two ways in which terminals tell Shift+Enter from Enter.
const (
	modesOn  = "\x1b[?2004h\x1b[>5u\x1b[>4;1m"
	modesOff = "\x1b[>4m\x1b[<u\x1b[?2004l"
)

// A Keyboard holds a terminal in raw mode.
type Keyboard struct {
	// Keys gives the keys of each read. It is closed when the terminal is gone.
	Keys <-chan []Key
	// Resized signals each change of the terminal's size.
	Resized chan os.Signal

	in, out *os.File
	saved   *term.State
	stop    context.CancelFunc
}

// Open starts reading. With fresh, it first drops what has been typed so far.
func Open(in, out *os.File, fresh bool) (*Keyboard, error) {
	saved, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, err
	}
	if fresh {
		Drain(in)
	}
	_, _ = out.WriteString(modesOn)
	ctx, stop := context.WithCancel(context.Background())
	keys := make(chan []Key)
	k := &Keyboard{Keys: keys, Resized: make(chan os.Signal, 1), in: in, out: out, saved: saved, stop: stop}
	notifyResize(k.Resized)
	go k.read(ctx, keys)
	return k, nil
}

// Close stops reading and puts the terminal back as it was.
func (k *Keyboard) Close() {
	k.stop()
	for range k.Keys { // until the reader has ended
	}
	signal.Stop(k.Resized)
	_, _ = k.out.WriteString(modesOff)
	_ = term.Restore(int(k.in.Fd()), k.saved) // it fails only when the terminal is gone
}

// Drain takes the input that waits to be read.
func Drain(in *os.File) (typed string) {
	buffer := make([]byte, 4096)
	for readable(in, 0) {
		n, err := in.Read(buffer)
		if typed += string(buffer[:n]); err != nil {
			break
		}
	}
	return typed
}

// read never blocks in Read, which would take the first key meant for the next program.
func (k *Keyboard) read(ctx context.Context, out chan<- []Key) {
	const patience, pastePatience = 50 * time.Millisecond, 3 * time.Second
	defer close(out)
	var d decoder
	var last time.Time
	buffer := make([]byte, 64<<10)
	for ctx.Err() == nil {
		var keys []Key
		if readable(k.in, patience) {
			n, err := k.in.Read(buffer)
			if err != nil {
				return
			}
			keys, last = d.feed(buffer[:n]), time.Now()
		} else if len(d.held) > 0 && (!d.pasting() || time.Since(last) > pastePatience) {
			keys = d.giveUp()
		}
		if len(keys) > 0 {
			out <- keys
		}
	}
}
