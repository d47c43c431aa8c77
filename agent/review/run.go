package review

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/llm/wire"
	"stoker/agent/ui"
)

// Run reviews the chunks, so many at once. A chunk that fails is named in the Report;
// an error means that no chunk could succeed, or that ctx has ended. What was done by then is cached.
func (p *Plan) Run(ctx context.Context, t *agent.Turn, atOnce int) (*Report, error) {
	var mu sync.Mutex
	failures, done := make([]error, len(p.chunks)), 0
	progress := func() {
		label := fmt.Sprintf("%s: %d of %s", p.Lens.Title(), done, ui.Count(len(p.chunks), "chunk"))
		t.Front.Emit(ui.Progress{Label: label, Done: int64(done), Total: int64(len(p.chunks))})
	}
	progress()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, c := range p.chunks {
		group.Go(func() error {
			claims, err := p.ask(running, t, c)
			if err != nil && (running.Err() != nil || hopeless(err)) {
				return err
			}
			var verdicts map[string]verdict
			if err == nil {
				verdicts = c.share(claims)
				if err := p.cache.save(verdicts); err != nil {
					ui.Notify(t.Front, ui.Warning, "A result was not cached: %v", err)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			maps.Copy(p.verdicts, verdicts)
			failures[i], done = err, done+1
			progress()
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return p.report(failures), nil
}

// hopeless reports whether every other call would fail in the same way.
func hopeless(err error) bool {
	e, ok := errors.AsType[*wire.Error](err)
	return ok && slices.Contains([]wire.Kind{wire.BadKey, wire.Quota, wire.NotFound, wire.Unreachable}, e.Kind)
}

// ask has one chunk reviewed, and a second time if the reply is malformed.
func (p *Plan) ask(ctx context.Context, t *agent.Turn, c chunk) ([]claim, error) {
	question := c.render()
	for again := false; ctx.Err() == nil; again = true {
		reply, err := t.Consult(ctx, llm.Request{System: p.system, Thinking: p.thinking, Messages: []llm.Message{{Role: llm.User, Text: question}}})
		if err != nil {
			return nil, err
		}
		claims, err := parseReply(reply.Message.Text)
		if err == nil {
			return claims, nil
		}
		if reply.Truncated {
			err = errors.New("it was cut off at the token limit, so it has to be shorter")
		}
		if again {
			return nil, fmt.Errorf("the reply was malformed twice: %w", err)
		}
		question += fmt.Sprintf("\nYour last reply to this could not be used: %v. Answer with the JSON object alone.", err)
	}
	return nil, ctx.Err()
}

// share gives each claim to the piece that it is about. One about no piece of the chunk goes with the first.
func (c chunk) share(claims []claim) map[string]verdict {
	var sources []*source
	verdicts := map[string]verdict{}
	for _, p := range c {
		sources, verdicts[p.key] = append(sources, p.source), verdict{First: p.first()}
	}
	for _, claim := range claims {
		owner := c[0]
		if s := claim.about(sources); s != nil {
			if f, ok := claim.place(s); ok {
				claim.Line = lineNumber(f.Line)
			}
			claim.Path, owner = s.name, c[slices.Index(sources, s)]
			for _, p := range c {
				if p.source == s && p.first() <= int(claim.Line) {
					owner = p
				}
			}
		}
		verdicts[owner.key] = verdict{owner.first(), append(verdicts[owner.key].Claims, claim)}
	}
	return verdicts
}

// report checks every claim, cached or new, against its file.
func (p *Plan) report(failures []error) *Report {
	r := &Report{
		Version: 1, Lens: p.Lens, Subject: p.Subject, Focus: p.Focus, Model: p.Model.String(), Files: len(p.sources), Lines: p.lines(),
		Chunks: len(p.chunks), LeftOut: append([]Omission{}, p.LeftOut...), Failed: []Failure{}, covered: map[string]bool{},
	}
	var sources []*source
	for i, s := range p.sources {
		sources, r.covered[s.path] = append(sources, &p.sources[i]), true
	}
	for i, err := range failures {
		if err != nil {
			failure := Failure{Chunk: i + 1, Error: err.Error()}
			for _, piece := range p.chunks[i] {
				failure.Files, r.covered[piece.path] = append(failure.Files, piece.String()), false
			}
			r.Failed = append(r.Failed, failure)
		}
	}
	for _, piece := range p.pieces {
		v := p.verdicts[piece.key]
		for _, claim := range v.Claims {
			f, placed := Finding{}, false
			if s := claim.about(sources); s != nil {
				if s == piece.source {
					claim.Line += lineNumber(piece.first() - v.First)
				}
				f, placed = claim.place(s)
			}
			if f.Lens = p.Lens; placed {
				r.Findings = append(r.Findings, f)
			} else {
				r.SetAside++
			}
		}
	}
	r.Findings = Merge(r.Findings)
	return r
}
