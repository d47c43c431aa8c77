package review

import (
	"cmp"
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/llm"
	"stoker/agent/ui"
)

//go:embed prompts
var prompts embed.FS

// A Lens is what a review looks for.
type Lens string

// The lenses, each named as its prompt is.
const (
	Change          Lens = "change" // bugs, security, style and performance
	Audit           Lens = "audit"
	Maintainability Lens = "maintainability"
)

// ReportName returns the file that a report goes to by default.
func (l Lens) ReportName() string {
	if l == Audit {
		return "ISSUES.md"
	}
	return "REVIEW.md"
}

// Title returns "Audit" or "Review".
func (l Lens) Title() string {
	if l == Audit {
		return "Audit"
	}
	return "Review"
}

func (l Lens) prompt(focus string) string {
	task, _ := prompts.ReadFile("prompts/" + string(l) + ".md") // both are embedded
	answer, _ := prompts.ReadFile("prompts/answer.md")
	if focus != "" {
		task = fmt.Appendf(task, "\nThe user asks you to focus on: %s\n", focus)
	}
	return strings.TrimSpace(string(task) + "\n" + string(answer))
}

// Options say how Material is reviewed.
type Options struct {
	Lens    Lens
	Focus   string
	Model   llm.Model
	NoCache bool // ask again about what is cached
}

// A Plan is a review that has made no call yet.
type Plan struct {
	Material
	Options

	system   string
	thinking string
	cache    cache
	pieces   []piece
	verdicts map[string]verdict // by the pieces' keys
	chunks   []chunk            // of the pieces without a verdict
}

// bytesPerToken is on the safe side for numbered code.
const bytesPerToken = 3

// room returns the bytes of code in a chunk. Half the window is left for the answer and for
// text that is denser than code; past the cap, models overlook too much.
func room(window int, system string) int {
	const most, least = 64 << 10, 1 << 10
	return max(min(cmp.Or(window/2, most), most)*bytesPerToken-len(system), least)
}

// NewPlan cuts the material into chunks, without what an earlier run has reviewed in the same way.
func NewPlan(a *agent.Agent, m Material, o Options) *Plan {
	p := &Plan{
		Material: m, Options: o, system: o.Lens.prompt(o.Focus), thinking: a.Config.Get().Thinking,
		cache: cache(filepath.Join(a.Config.ProjectDir, "review", "cache")), verdicts: map[string]verdict{},
	}
	room := room(o.Model.Window, p.system)
	var tooLong []Omission
	p.pieces, tooLong = cut(m.sources, room)
	p.LeftOut = slices.Concat(m.LeftOut, tooLong)
	manner, twins := digest(o.Model.String(), p.thinking, p.system), map[string]int{}
	for i, piece := range p.pieces {
		key := digest(manner, piece.name, fmt.Sprint(piece.diff), piece.content())
		twins[key]++ // a file may hold the same lines twice
		p.pieces[i].key = fmt.Sprint(key, twins[key])
	}
	if !o.NoCache {
		p.verdicts = p.cache.load(p.pieces)
	}
	p.chunks = pack(slices.DeleteFunc(slices.Clone(p.pieces), p.judged), room)
	return p
}

func (p *Plan) judged(piece piece) bool {
	_, ok := p.verdicts[piece.key]
	return ok
}

// Chunks returns how many calls the plan takes.
func (p *Plan) Chunks() int { return len(p.chunks) }

// Estimate guesses the tokens of all calls.
func (p *Plan) Estimate() (usage llm.Usage) {
	const answer = 1500
	for _, c := range p.chunks {
		bytes := len(p.system)
		for _, piece := range c {
			bytes += piece.size()
		}
		usage.Input, usage.Output = usage.Input+bytes/bytesPerToken, usage.Output+answer
	}
	return usage
}

// String gives the plan's size.
func (p *Plan) String() string {
	text := fmt.Sprintf("%s of %s: %s, %s", p.Lens.Title(), p.Subject, ui.Count(len(p.sources), "file"), ui.Count(p.lines(), "line"))
	if len(p.verdicts) > 0 {
		text += fmt.Sprintf(" (%d cached)", countLines(p.pieces)-countLines(slices.Concat(p.chunks...)))
	}
	return fmt.Sprintf("%s; %s to send, about %s tokens", text, ui.Count(len(p.chunks), "chunk"), ui.Tokens(p.Estimate().Input))
}

func (p *Plan) lines() int { return countLines(p.pieces) }

func countLines(pieces []piece) (n int) {
	for _, p := range pieces {
		n += len(p.lines)
	}
	return n
}
