//go:build !linux

package permission

// A watcher watches nothing here, so every folder is looked at in each round.
type watcher struct{ changes map[int]int }

func (*watcher) add(string) int { return 0 }
func (*watcher) drain() bool    { return false }
func (*watcher) close()         {}
