// Package harness lets users reshape the system prompt, repeat parts of it, and brief the model on stoker.
package harness

import (
	"cmp"
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/llm"
	"stoker/agent/store"
	"stoker/agent/ui"
)

//go:embed briefing.md
var briefing string

// TopicPrefix sets a briefing's topic apart from a section, among the reminders.
const TopicPrefix = "instruct:"

// Folder returns where the user's own sections are, each as NAME.md.
func Folder(configDir string) string { return filepath.Join(configDir, "harness") }

// New returns the feature. It has to come after all that add sections.
func New(a *agent.Agent) agent.Feature {
	return agent.Feature{
		Sections: func(sections []agent.Section) []agent.Section { return reshape(a, sections) },
		Hooks: agent.Hooks{
			Prompt: func(ctx context.Context, t *agent.Turn, p *agent.Prompt) error {
				p.Text += reminders(ctx, t)
				return nil
			},
			Tool: func(ctx context.Context, t *agent.Turn, call llm.Call, next agent.Invoke) agent.Result {
				result := next(ctx, call)
				result.Text += reminders(ctx, t)
				return result
			},
		},
		Status: func(s *ui.Status) {
			if names := a.Config.Get().Harness.Reminders; len(names) > 0 {
				s.Badges = append(s.Badges, "reminder:"+strings.Join(names, ","))
			}
		},
	}
}

func reshape(a *agent.Agent, sections []agent.Section) []agent.Section {
	folder := Folder(a.Config.Dir)
	files, _ := os.ReadDir(folder) // most users have none
	for _, file := range files {
		name, ok := strings.CutSuffix(file.Name(), ".md")
		if !ok {
			continue
		}
		path := filepath.Join(folder, file.Name())
		data, err := os.ReadFile(path)
		text := change.Plain(string(store.Decode(data)))
		if err = cmp.Or(err, store.CheckText(text)); err != nil {
			ui.Notify(a.Front, ui.Warning, "%s was left out: %v.", path, err)
			continue
		}
		i := slices.IndexFunc(sections, func(s agent.Section) bool { return s.Name == name })
		if i < 0 {
			i, sections = len(sections), append(sections, agent.Section{Name: name})
		}
		sections[i].Text = text
	}
	for i, s := range sections {
		sections[i].Off = slices.Contains(a.Config.Get().Harness.Disabled, s.Name)
	}
	return sections
}

func reminders(ctx context.Context, t *agent.Turn) string {
	names := t.Agent.Config.Get().Harness.Reminders
	if len(names) == 0 {
		return ""
	}
	var text strings.Builder
	for _, s := range Remindable(ctx, t) {
		if slices.Contains(names, s.Name) && strings.TrimSpace(s.Text) != "" {
			text.WriteString("\n\nReminder: " + strings.TrimSpace(s.Text))
		}
	}
	return text.String()
}

// Remindable returns the sections and the briefing's topics.
func Remindable(ctx context.Context, t *agent.Turn) []agent.Section {
	all := t.Agent.Sections()
	for _, topic := range Briefing(ctx, t) {
		all = append(all, agent.Section{Name: TopicPrefix + topic.Name, Text: topic.Text})
	}
	return all
}

// Briefing returns what a model should know of stoker, by topic, with the tools that a turn has now.
func Briefing(ctx context.Context, t *agent.Turn) []agent.Section {
	var topics []agent.Section
	for _, part := range strings.Split(change.Plain(briefing), "## ")[1:] {
		name, text, _ := strings.Cut(strings.TrimSpace(part), "\n")
		if name == "available" {
			for _, tool := range t.Tools(ctx) {
				text += "\n- " + tool.Name + ": " + ui.OneLine(tool.Description, 200)
			}
		}
		topics = append(topics, agent.Section{Name: name, Text: text})
	}
	return topics
}
