// Package skills finds Agent Skills and prompt templates, for the user to run and the model to load.
package skills

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"stoker/agent"
	"stoker/agent/permission"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

var (
	//go:embed skill.md
	toolPage string
	//go:embed section.md
	sectionHead string
)

const (
	toolName = "skill"
	// maxSection is the size of the list in the system prompt beyond which skills get no description.
	maxSection = 16 << 10
)

// A Skill is a SKILL.md or a prompt template.
type Skill struct {
	Name, Description, Path string
	Hint                    string // names its arguments
	Template                bool
	ForModel, ForUser       bool
	Off                     bool   // /settings has switched it off
	Problem                 string // why it cannot be used
}

// Usable reports whether a skill is sound and switched on.
func (s Skill) Usable() bool { return s.Problem == "" && !s.Off }

// A Library is the feature's handle. Its lists follow the disk; the system prompt's follows on Refresh.
type Library struct {
	agent  *agent.Agent
	known  sync.Map    // a parsedFile for each path
	listed atomic.Bool // the system prompt names a skill
}

// New returns the feature.
func New(a *agent.Agent) agent.Feature {
	l := &Library{agent: a}
	return agent.Feature{Handle: l, Sections: l.sections, Tools: func(_ context.Context, _ *agent.Turn, tools []agent.Tool) []agent.Tool {
		if a.System(); !l.listed.Load() {
			return tools
		}
		return append(tools, agent.NewTool(toolPage, agent.Traits{Parallel: true}, l.prepare))
	}}
}

func (l *Library) forModel() []Skill {
	taken := map[string]bool{}
	return slices.DeleteFunc(append(l.Skills(), l.Templates()...), func(s Skill) bool {
		drop := !s.Usable() || !s.ForModel || taken[s.Name]
		taken[s.Name] = taken[s.Name] || !drop
		return drop
	})
}

func (l *Library) sections(sections []agent.Section) []agent.Section {
	list, settings := l.forModel(), l.agent.Config.Get()
	l.listed.Store(len(list) > 0)
	if len(list) == 0 || settings.Tools == "lean" || slices.Contains(settings.Disabled.Tools, toolName) {
		return sections
	}
	var text strings.Builder
	text.WriteString(strings.TrimSpace(sectionHead))
	for _, s := range list {
		if text.WriteString("\n- " + s.Name); text.Len() < maxSection {
			text.WriteString(": " + s.Description)
		}
	}
	return append(sections, agent.Section{Name: "skills", Text: text.String()})
}

type toolArgs struct{ Name, Args, File string }

func (l *Library) prepare(_ context.Context, _ *agent.Turn, args toolArgs) (agent.Action, error) {
	action := agent.Action{Summary: strings.TrimSpace(args.Name + " " + args.File)}
	list := l.forModel()
	at := slices.IndexFunc(list, func(s Skill) bool { return s.Name == args.Name })
	if at < 0 {
		return action, fmt.Errorf("there is no skill %q; use a name from the list of skills", args.Name)
	}
	load := func() (string, error) { return l.Text(list[at], args.Args, strings.Fields(args.Args)) }
	if args.File != "" {
		folder, path := filepath.Dir(list[at].Path), args.File
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		// A skill's own files need no question, though the user's skills lie outside the project.
		_, own := workspace.Within(workspace.Resolve(folder), workspace.Resolve(path))
		if !own || l.agent.Policy.Secret(path) || l.escapes(folder) {
			action.Needs = permission.Request{Reads: []string{path}}
		}
		load = func() (string, error) { return l.read(path) }
	}
	action.Do = func(context.Context, agent.Job) (agent.Result, error) {
		text, err := load()
		return agent.Result{Text: text, Summary: ui.Count(strings.Count(strings.TrimSpace(text), "\n")+1, "line")}, err
	}
	return action, nil
}

// Text returns what the model gets of a skill or a template, given its arguments as typed and as words.
func (l *Library) Text(s Skill, typed string, words []string) (string, error) {
	text, err := l.read(s.Path)
	if err != nil {
		return "", err
	}
	_, body := splitFront(text)
	body, used := expand(body, typed, words, s.Template)
	if !s.Template {
		body = fmt.Sprintf("<skill name=%q folder=%q>\n%s\n</skill>", s.Name, filepath.Dir(s.Path), body)
	}
	if !used && typed != "" {
		body += "\n\n" + typed
	}
	return body, nil
}
