package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/workspace"
)

type mount struct {
	at   string
	args []string
}

// bubblewrap returns the arguments of bwrap.
func bubblewrap(box Box, temp, dir string) []string {
	// These hold the sockets of other programs, which a read-only mount would leave open.
	own := []string{"/tmp"}
	mounts := []mount{{"/tmp", []string{"--bind", temp}}}
	for _, folder := range []string{"/run", "/var/tmp"} {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			own, mounts = append(own, folder), append(mounts, mount{folder, []string{"--tmpfs"}})
		}
	}
	shared := slices.Concat(box.Writable, box.ReadOnly)
	for _, path := range box.Needed {
		if within(own, path) && !slices.Contains(own, path) && !within(shared, path) {
			shared, mounts = append(shared, path), append(mounts, mount{path, []string{"--ro-bind", path}})
		}
	}
	for _, path := range slices.Concat(box.Writable, pinned(box)) {
		mounts = append(mounts, mount{path, []string{"--bind", path}})
	}
	for _, path := range box.ReadOnly {
		mounts = append(mounts, mount{path, []string{"--ro-bind", path}})
	}
	var last []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(box.Hidden, sockets(box.Writable))))) {
		switch info, err := os.Lstat(path); {
		case err != nil || within(own, path) && !within(shared, path):
		case info.IsDir():
			mounts, last = append(mounts, mount{path, []string{"--tmpfs"}}), append(last, "--remount-ro", path)
		default: // a device cannot be opened on such a mount, so reading fails and does not come back empty
			mounts = append(mounts, mount{path, []string{"--ro-bind", os.DevNull}})
		}
	}
	// A mount covers the earlier ones under it, so folders go before what they hold.
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(a.at) - len(b.at) })
	// Root would keep its capabilities, with which it could undo the mounts.
	args := []string{"--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"}
	for _, m := range mounts {
		args = append(append(args, m.args...), m.at)
	}
	return slices.Concat(args, last, []string{"--chdir", dir})
}

// pinned returns the writable folders above a read-only path. As mounts they cannot be renamed, which would make room for a new one.
func pinned(box Box) (folders []string) {
	for _, path := range box.ReadOnly {
		for folder := filepath.Dir(path); within(box.Writable, folder) && !within(box.ReadOnly, folder) && !slices.Contains(box.Writable, folder); folder = filepath.Dir(folder) {
			if !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// sockets returns the files on which programs outside the sandbox listen.
func sockets(writable []string) (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix") // without it there are none to know of
	for line := range strings.Lines(string(table)) {
		_, name, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if path := "/" + name; named && !slices.Contains(paths, path) && (!strings.HasPrefix(path, "/run/") || within(writable, path)) {
			if info, err := os.Stat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
				paths = append(paths, workspace.Resolve(path))
			}
		}
	}
	return paths
}
