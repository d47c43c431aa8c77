package keyboard

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// readable drops the console's events that give no text, such as a key's release, on which Read would block.
func readable(in *os.File, within time.Duration) bool {
	var record struct {
		kind, _                  uint16
		down                     int32
		_, _, _, character, _, _ uint16
	}
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	next := func(call string) bool {
		var n uint32
		ok, _, _ := kernel.NewProc(call).Call(in.Fd(), uintptr(unsafe.Pointer(&record)), 1, uintptr(unsafe.Pointer(&n)))
		return ok != 0 && n == 1
	}
	if _, err := windows.WaitForSingleObject(windows.Handle(in.Fd()), uint32(within.Milliseconds())); err != nil {
		return true
	}
	for next("PeekConsoleInputW") {
		if record.kind == windows.KEY_EVENT && record.down != 0 && record.character != 0 {
			return true
		}
		next("ReadConsoleInputW")
	}
	return false
}

// Windows has no such signal; each drawing asks for the size.
func notifyResize(chan<- os.Signal) {}

// Suspend does nothing: Windows has no job control.
func Suspend() {}

// UnderstandsCodes switches escape codes on for the console behind out, and reports whether that worked.
func UnderstandsCodes(out *os.File) bool {
	var mode uint32
	handle := windows.Handle(out.Fd())
	return os.Getenv("TERM") != "dumb" && windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// Interrupt does what Ctrl+C does outside raw mode.
func Interrupt() { _ = windows.GenerateConsoleCtrlEvent(windows.CTRL_C_EVENT, 0) }
