package web

import (
	"fmt"
	"strings"
	"testing"

	"stoker/agent"
	"stoker/agent/config"
	"stoker/agent/permission"
	"stoker/agent/ui"
)

func TestToolPagesAndAsksAfterARedirect(t *testing.T) {
	site := serve(t, map[string]string{"/": "text/html|<h1>" + strings.Repeat("語", 100) + "end"})
	elsewhere := serve(t, map[string]string{"/": "redirect|" + strings.Replace(site, "127.0.0.1", "localhost", 1)})
	home := t.TempDir()
	cfg, err := config.Load(config.Inputs{Root: home, Getenv: func(name string) string { return map[string]string{"HOME": home}[name] }})
	if err != nil {
		t.Fatal(err)
	}
	turn := &agent.Turn{Agent: &agent.Agent{Config: cfg, Policy: &permission.Policy{Config: cfg}}, Front: ui.Listener(nil), Window: 300}
	for args, want := range map[string]string{
		`{"url":"` + site + `"}`:                "語\n[200 of 305 bytes; go on with offset 200]",
		`{"url":"` + site + `","offset":200}`:   "語end",
		`{"url":"` + site + `","format":"pdf"}`: "the format must be one of",
		`{"url":"` + elsewhere + `"}`:           "Fetch from localhost?",
	} {
		var result agent.Result
		action, err := tool(nil).Prepare(t.Context(), turn, args)
		if err == nil {
			result, err = action.Do(t.Context(), agent.Job{Turn: turn})
		}
		if got := fmt.Sprint(result.Text, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}
