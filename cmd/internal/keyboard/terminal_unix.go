//go:build unix

package keyboard

import (
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// readable uses select, as poll does not work on macOS's terminals.
func readable(in *os.File, within time.Duration) bool {
	var set unix.FdSet
	fd, timeout := int(in.Fd()), unix.NsecToTimeval(int64(within))
	set.Set(fd)
	n, err := unix.Select(fd+1, &set, nil, nil, &timeout)
	return n > 0 || err != nil && err != unix.EINTR
}

func notifyResize(resized chan<- os.Signal) { signal.Notify(resized, unix.SIGWINCH) }

// Suspend stops the program as Ctrl+Z does, and returns when the shell resumes it.
func Suspend() {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, unix.SIGCONT)
	defer signal.Stop(resumed)
	_ = unix.Kill(0, unix.SIGTSTP)
	select {
	case <-resumed:
	case <-time.After(200 * time.Millisecond): // with no shell to resume it, the signal is ignored
	}
}

// UnderstandsCodes reports whether the terminal behind out acts on escape codes.
func UnderstandsCodes(*os.File) bool { return os.Getenv("TERM") != "dumb" }

// Interrupt does what Ctrl+C does outside raw mode.
func Interrupt() { _ = unix.Kill(os.Getpid(), unix.SIGINT) }
