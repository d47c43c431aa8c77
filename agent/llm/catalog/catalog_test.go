package catalog

import (
	"strings"
	"testing"
)

func TestEveryRowIsSound(t *testing.T) {
	for line := range strings.Lines(table) {
		if line[0] == '#' {
			continue
		}
		m := parse(line)
		if p := m.Price; len(strings.Fields(line)) != 10 || m.Window < 1000 || p != nil && (p.CacheRead > p.Input || p.CacheWrite < p.Input) {
			t.Errorf("%s", line)
		}
	}
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		provider, name string
		want           Price
	}{
		{"anthropic", "claude-sonnet-4-6", Price{3, 15, 0.3, 3.75}},
		{"anthropic", "claude-haiku-4-5", Price{1, 5, 0.1, 1.25}},
		{"openai", "gpt-4o-mini-2024-07-18", Price{0.15, 0.6, 0.075, 0.15}},
		{"openai", "gpt-5.5", Price{5, 30, 0.5, 5}},
		{"deepseek", "deepseek-v4-flash", Price{0.14, 0.28, 0.0028, 0.14}},
	} {
		if m, ok := Find(c.provider, c.name); !ok || *m.Price != c.want {
			t.Errorf("%s: %+v, want %+v", c.name, m.Price, c.want)
		}
	}
	for _, name := range []string{"", "gpt", "gpt-4o-audio", "claude-sonnet-4-6"} {
		if m, ok := Find("openai", name); ok {
			t.Errorf("%q found %s", name, m.Name)
		}
	}
	if m, _ := Find("copilot", "gpt-4o"); m.Window == 0 || m.Price != nil {
		t.Errorf("a subscription's model has no price a token: %+v", m)
	}
}
