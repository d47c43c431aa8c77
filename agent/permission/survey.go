package permission

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"stoker/agent/workspace"
)

// A survey finds the secret files and the repositories under some folders, ignored by git or not.
// It reads a folder again only when its time of change has moved, so each later round costs one stat a folder.
type survey struct {
	mu    sync.Mutex
	rules string // the user's lists, as they were when tops were read
	tops  map[place]*folder
}

// A place is a folder, and how many levels of folders under it are entered.
type place struct {
	path  string
	depth int
}

type folder struct {
	place
	changed time.Time // zero if it has to be read again
	inner   []*folder
	found
}

type found struct{ secrets, guarded []string }

type round struct {
	policy *Policy
	slots  chan struct{}
	wg     sync.WaitGroup
	mu     sync.Mutex
	found
}

func (s *survey) of(p *Policy, places []place) found {
	s.mu.Lock()
	defer s.mu.Unlock()
	lists := p.Config.Get().Permissions
	if rules := fmt.Sprintf("%q %q %q", lists.Secret, lists.NotSecret, p.Workspace.Roots()); rules != s.rules {
		s.rules, s.tops = rules, map[place]*folder{}
	}
	r := &round{policy: p, slots: make(chan struct{}, runtime.GOMAXPROCS(0)-1)}
	for _, at := range places {
		if s.tops[at] == nil {
			s.tops[at] = &folder{place: at}
		}
		r.visit(s.tops[at])
	}
	r.wg.Wait()
	return r.found
}

func (r *round) visit(f *folder) {
	info, err := os.Lstat(f.path)
	if err != nil || !info.IsDir() {
		return
	}
	if !info.ModTime().Equal(f.changed) {
		// A change within the same tick of the file system's clock would leave the time as it is.
		tick := 50 * time.Millisecond
		if info.ModTime().Nanosecond() == 0 {
			tick = 2 * time.Second
		}
		if f.changed = info.ModTime(); time.Since(f.changed).Abs() < tick {
			f.changed = time.Time{}
		}
		r.read(f)
	}
	if len(f.secrets)+len(f.guarded) > 0 {
		r.mu.Lock()
		r.secrets, r.guarded = append(r.secrets, f.secrets...), append(r.guarded, f.guarded...)
		r.mu.Unlock()
	}
	r.visitAll(f.inner)
}

// visitAll hands half of the folders to another goroutine while one is free.
func (r *round) visitAll(folders []*folder) {
	for len(folders) > 0 {
		if half := len(folders) / 2; half >= 4 {
			select {
			case r.slots <- struct{}{}:
				later := folders[half:]
				folders = folders[:half]
				r.wg.Go(func() {
					r.visitAll(later)
					<-r.slots
				})
			default:
			}
		}
		r.visit(folders[0])
		folders = folders[1:]
	}
}

func (r *round) read(f *folder) {
	known := map[string]*folder{}
	for _, inner := range f.inner {
		known[inner.path] = inner
	}
	f.inner, f.found = nil, found{}
	dir, err := os.Open(f.path)
	if err != nil {
		// Its owner can open it up again, so what it holds cannot be left in sight.
		f.secrets, f.changed = []string{f.path}, time.Time{}
		return
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(-1)
	for _, entry := range entries {
		name, link := entry.Name(), entry.Type() == fs.ModeSymlink
		path := filepath.Join(f.path, name)
		switch {
		case guardedName(name):
			f.guarded = append(f.guarded, workspace.Resolve(path))
		case link:
			if real := workspace.Resolve(path); (r.policy.SecretName(path) || r.policy.SecretName(real)) && isFile(real) {
				f.secrets = append(f.secrets, real)
			}
		case !entry.IsDir():
			if r.policy.SecretName(path) {
				f.secrets = append(f.secrets, path)
			}
		case r.policy.listed(r.policy.Config.Get().Permissions.Secret, path):
			f.secrets = append(f.secrets, path)
		case f.depth > 0 && !slices.Contains([]string{"node_modules", "site-packages"}, name): // packages need their certificates
			if known[path] == nil {
				known[path] = &folder{place: place{path, f.depth - 1}}
			}
			f.inner = append(f.inner, known[path])
		}
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
