package permission

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"stoker/agent/workspace"
)

// A survey finds the secret files and the repositories under some folders, ignored by git or not.
// It reads a folder again only when its time of change has moved, so each later round costs one stat a folder.
// In a large tree it has the system watch folders, and passes over those of which it has heard nothing.
type survey struct {
	mu      sync.Mutex
	rules   string // the user's lists, as they were when tops were read
	tops    map[place]*folder
	watcher watcher
	doubts  int // how often events may have been lost
}

// polled is how many folders a round looks at before it has the others watched.
const polled = 500

// A place is a folder, and how many levels of folders under it are entered.
type place struct {
	path  string
	depth int
}

type folder struct {
	place
	info    fs.FileInfo
	settled bool // what was read holds until info changes
	watch   int
	heard   [2]int // the watch's changes and the survey's doubts, when it was last looked at
	inner   []*folder
	found
}

type found struct{ secrets, guarded []string }

type round struct {
	*survey
	policy *Policy
	looked atomic.Int64
	slots  chan struct{}
	wg     sync.WaitGroup
	adding sync.Mutex
	found
}

// doubt has the next round look at every folder. A network's file system tells no watcher of changes from elsewhere.
func (s *survey) doubt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.doubts++
}

func (s *survey) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watcher.close()
	s.rules = ""
}

func (s *survey) of(p *Policy, places []place) found {
	s.mu.Lock()
	defer s.mu.Unlock()
	lists := p.Config.Get().Permissions
	if rules := fmt.Sprintf("%q %q %q", lists.Secret, lists.NotSecret, p.Workspace.Roots()); rules != s.rules {
		s.rules, s.tops = rules, map[place]*folder{}
	}
	if s.watcher.drain() {
		s.doubts++
	}
	r := &round{survey: s, policy: p, slots: make(chan struct{}, runtime.GOMAXPROCS(0)-1)}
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
	if f.watch == 0 || !f.settled || f.heard != r.heard(f) {
		r.look(f)
	}
	if len(f.secrets)+len(f.guarded) > 0 {
		r.adding.Lock()
		r.secrets, r.guarded = append(r.secrets, f.secrets...), append(r.guarded, f.guarded...)
		r.adding.Unlock()
	}
	r.visitAll(f.inner)
}

func (r *round) heard(f *folder) [2]int { return [2]int{r.watcher.changes[f.watch], r.doubts} }

func (r *round) look(f *folder) {
	if f.watch != 0 || r.looked.Add(1) > polled {
		f.watch = r.watcher.add(f.path)
	}
	f.heard = r.heard(f)
	info, err := os.Lstat(f.path)
	if err != nil || !info.IsDir() {
		*f = folder{place: f.place}
		return
	}
	same := f.info != nil && os.SameFile(f.info, info)
	if same && f.settled && info.ModTime().Equal(f.info.ModTime()) {
		return
	}
	if f.info = info; !same {
		f.inner = nil // their watches have gone with the folder that had this name
	}
	// A change within the same tick of the file system's clock would leave the time as it is.
	tick := 50 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	f.settled = time.Since(info.ModTime()).Abs() >= tick
	r.read(f)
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
		if f.settled = false; f.depth > 0 {
			f.secrets = []string{f.path}
		}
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
