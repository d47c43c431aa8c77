package permission

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A watcher counts the changes to folders with inotify, whose events are queued before the call that causes them returns.
type watcher struct {
	once    sync.Once
	fd      int
	most    int         // watches, of which editors need most
	changes map[int]int // by watch
}

// add returns a folder's watch, or 0 if it cannot have one.
func (w *watcher) add(path string) int {
	w.once.Do(func() {
		limit, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches") // without it nothing is watched
		n, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
		if fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC); err == nil {
			w.fd, w.most = fd, n/4
		}
	})
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW
	if w.most == 0 {
		return 0
	}
	watch, err := unix.InotifyAddWatch(w.fd, path, events)
	if err != nil {
		return 0
	}
	if watch > w.most {
		_, _ = unix.InotifyRmWatch(w.fd, uint32(watch)) // it was only just added
		return 0
	}
	return watch
}

// drain takes up the queued events, and reports whether some were lost.
func (w *watcher) drain() (lost bool) {
	if w.most == 0 {
		return false
	}
	if w.changes == nil {
		w.changes = map[int]int{}
	}
	buffer := make([]byte, 16<<10)
	for {
		n, err := unix.Read(w.fd, buffer)
		if err != nil {
			return lost || err != unix.EAGAIN
		}
		for event := buffer[:n]; len(event) > 0; event = event[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(event[12:]):] {
			watch := int(int32(binary.NativeEndian.Uint32(event)))
			w.changes[watch]++
			lost = lost || watch < 0
		}
	}
}

func (w *watcher) close() {
	if w.most > 0 {
		w.most = 0
		_ = unix.Close(w.fd) // nothing was written to it
	}
}
