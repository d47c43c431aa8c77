package review

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/store"
	"stoker/agent/ui"
)

// A Board holds a project's open findings and its dismissals, and shows the findings as diagnostics.
type Board struct {
	agent *agent.Agent
	file  store.File[pinned]
	mu    sync.Mutex // keeps what is shown in the order of the changes
}

// pinned is the Board on disk.
type pinned struct {
	Findings  []pin             `json:"findings"`
	Dismissed []dismissal       `json:"dismissed"`
	Texts     map[string][]byte `json:"texts"` // the files as they were reviewed, by digest
}

type pin struct {
	Finding
	File   string `json:"file"`
	Text   string `json:"text"` // a key of Texts
	Start  int    `json:"start"`
	End    int    `json:"end"`
	Anchor string `json:"anchor"`
}

// A dismissal goes by the line of code, as a model words the same finding differently each time.
type dismissal struct {
	Anchor   string   `json:"anchor"`
	Severity Severity `json:"severity"`
	ID       string   `json:"id"`
	Spared   []string `json:"spared,omitempty"` // the IDs of the findings that stood beside it
}

func (d dismissal) covers(f Finding) bool {
	return d.ID == f.ID || d.Anchor == f.anchor && d.Severity.AtLeast(f.Severity) && !slices.Contains(d.Spared, f.ID)
}

// New returns the feature. In an editor it brings back the findings of earlier sessions.
func New(a *agent.Agent) agent.Feature {
	b := &Board{agent: a, file: store.File[pinned]{Path: filepath.Join(a.Config.ProjectDir, "review", "findings.json"), Version: 1}}
	return agent.Feature{Handle: b, Start: func() {
		if a.Workspace.Editor != nil {
			go b.restore()
		}
	}}
}

func (b *Board) restore() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if stored, err := b.file.Load(); err != nil {
		ui.Notify(b.agent.Front, ui.Warning, "%v", err)
	} else if len(stored.Findings) > 0 {
		b.show(stored.findings())
	}
}

func (p *pinned) findings() []Finding {
	var findings []Finding
	texts := map[string]string{}
	for key, text := range p.Texts {
		texts[key] = string(text)
	}
	for _, pin := range p.Findings {
		if f, text := pin.Finding, texts[pin.Text]; 0 <= pin.Start && pin.Start < pin.End && pin.End <= len(text) {
			f.Path, f.anchor = pin.File, pin.Anchor
			findings = append(findings, f.at(text, change.Span{Start: pin.Start, End: pin.End}))
		}
	}
	return findings
}

func (p *pinned) setFindings(findings []Finding) {
	p.Findings, p.Texts = nil, map[string][]byte{}
	for _, f := range findings {
		key := digest(f.text)
		p.Findings, p.Texts[key] = append(p.Findings, pin{f, f.Path, key, f.span.Start, f.span.End, f.anchor}), []byte(f.text)
	}
}

// update changes the stored findings, and shows the result.
func (b *Board) update(edit func(*pinned, []Finding) []Finding) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	var findings []Finding
	err := b.file.Update(func(p *pinned) error {
		findings = edit(p, p.findings())
		p.setFindings(findings)
		return nil
	})
	if err == nil {
		b.show(findings)
	}
	return err
}

func (b *Board) show(findings []Finding) {
	onLine := map[string]int{}
	for _, f := range findings {
		onLine[f.anchor]++
	}
	set := ui.Diagnostics{Set: "findings"}
	for _, f := range findings {
		which := ""
		if onLine[f.anchor] > 1 {
			which = ": " + ui.OneLine(f.Title, 60)
		}
		d := ui.Diagnostic{Place: f.Place(), Level: f.Severity.level(), Code: string(f.Severity), Evidence: f.text, Fixes: []ui.Fix{
			{Title: "Fix with stoker" + which, Line: "/findings fix " + f.ID},
			{Title: "Dismiss" + which, Line: "/findings dismiss " + f.ID},
		}}
		d.Text = f.message()
		d.EndLine, d.EndColumn = change.Position(f.text, f.span.End)
		set.Items = append(set.Items, d)
	}
	b.agent.Front.Emit(set)
}

// Post takes the dismissed findings out of a report, and puts the others in the place of
// what the same kind of review had found in the same files.
func (b *Board) Post(r *Report) error {
	return b.update(func(p *pinned, old []Finding) []Finding {
		all := len(r.Findings)
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
			return slices.ContainsFunc(p.Dismissed, func(d dismissal) bool { return d.covers(f) })
		})
		r.Dismissed = all - len(r.Findings)
		old = slices.DeleteFunc(old, func(f Finding) bool { return f.Lens == r.Lens && r.covered[f.Path] })
		// Of two that say the same, the new one stays, so every ID in the report can be used.
		old = slices.DeleteFunc(b.follow(old), func(f Finding) bool { return slices.ContainsFunc(r.Findings, f.repeats) })
		return Merge(append(old, r.Findings...))
	})
}

// follow returns the findings whose code is still there, where they stand now.
func (b *Board) follow(findings []Finding) []Finding {
	type version struct{ path, text string }
	now, trackers := map[string]string{}, map[version]change.Tracker{}
	there := []Finding{}
	for _, f := range findings {
		was := version{f.Path, f.text}
		if _, known := now[f.Path]; !known {
			now[f.Path], _ = b.agent.Workspace.Read(f.Path) // a file that has gone has no findings
		}
		if _, known := trackers[was]; !known {
			trackers[was] = change.Track(f.text, now[f.Path])
		}
		if span, ok := trackers[was].Exactly(f.span); ok {
			there = append(there, f.at(now[f.Path], span))
		}
	}
	return there
}

// Open returns the findings whose code is still there, where they stand now, the worst first.
// It shows them again, as another stoker may have added some.
func (b *Board) Open() ([]Finding, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	stored, err := b.file.Load()
	if err != nil {
		return nil, err
	}
	findings := stored.findings()
	b.show(findings)
	return b.follow(findings), nil
}

// ErrGone says that a finding is not on the board, or that its code has changed.
var ErrGone = errors.New("no open finding has that id, or its code has changed; /findings lists them")

// Get returns an open finding.
func (b *Board) Get(id string) (Finding, error) {
	stored, err := b.file.Load()
	found := b.follow(slices.DeleteFunc(stored.findings(), func(f Finding) bool { return f.ID != id }))
	if len(found) == 0 {
		return Finding{}, cmp.Or(err, fmt.Errorf("%s: %w", id, ErrGone))
	}
	return found[0], nil
}

// Resolve takes a finding that was fixed off the board.
func (b *Board) Resolve(id string) error {
	return b.update(func(_ *pinned, findings []Finding) []Finding {
		return slices.DeleteFunc(findings, func(f Finding) bool { return f.ID == id })
	})
}

// Dismiss takes a finding off the board, and keeps it out of later reports.
func (b *Board) Dismiss(unwanted Finding) error {
	return b.update(func(p *pinned, findings []Finding) []Finding {
		d := dismissal{Anchor: unwanted.anchor, Severity: unwanted.Severity, ID: unwanted.ID}
		findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.ID == d.ID })
		for _, f := range findings {
			if f.anchor == d.Anchor {
				d.Spared = append(d.Spared, f.ID)
			}
		}
		p.Dismissed = append(p.Dismissed, d)
		return findings
	})
}

// Clear takes every finding off the board. The next review may bring them back.
func (b *Board) Clear() error { return b.update(func(*pinned, []Finding) []Finding { return nil }) }

// Undismiss forgets the dismissals, and counts them.
func (b *Board) Undismiss() (n int, err error) {
	err = b.update(func(p *pinned, findings []Finding) []Finding {
		n, p.Dismissed = len(p.Dismissed), nil
		return findings
	})
	return n, err
}
