package conversation_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stoker/agent/app"
	"stoker/agent/apptest/kit"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
	"stoker/agent/ui"
	"stoker/commands"
	"stoker/commands/conversation"
)

type rig struct {
	t     testing.TB
	dir   string
	env   []string
	model *llmtest.Server
	table *commands.Table
}

func newRig(t testing.TB, settings ...string) *rig {
	r := &rig{t: t, dir: t.TempDir(), model: llmtest.New(t)}
	r.env = append(append(kit.Env(t, r.model.URL), "STOKER_MODE=auto"), settings...)
	r.restart()
	t.Cleanup(func() { r.table.App.Close() })
	return r
}

func (r *rig) restart() {
	if r.table != nil {
		r.table.App.Close()
	}
	a := app.New(app.Options{Roots: []string{r.dir}, Getenv: func(name string) string { return kit.Lookup(r.env, name) }, Front: ui.Listener(nil)})
	if err := a.Resume(context.Background(), ui.Listener(nil), "", false); err != nil {
		r.t.Fatal(err)
	}
	r.table = commands.NewTable(a, []commands.Group{conversation.Group()})
}

func (r *rig) send(line string) error {
	_, err := r.table.Execute(context.Background(), ui.Listener(nil), commands.Input{Line: line})
	return err
}

func TestEveryCallKeepsOneResult(t *testing.T) {
	for seed := range uint64(20) {
		random, modelRandom := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
		r := newRig(t, "STOKER_CONTEXT_WINDOW=6k")
		kit.Write(t, filepath.Join(r.dir, "a.txt"), strings.Repeat("some words\n", 200))
		turns := make(chan struct{}, 1)
		r.model.Respond = func(request llmtest.Request) llmtest.Reply {
			turns <- struct{}{}
			defer func() { <-turns }()
			if err := llmtest.Paired(request.Messages); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
			reply := llmtest.Reply{Text: "Words."}
			for range modelRandom.IntN(4) * min(len(request.Tools), 1) {
				reply.Calls = append(reply.Calls, []llm.Call{
					{Name: "read", Args: `{"path":"a.txt"}`}, {Name: "todo", Args: `{"items":[]}`}, {Name: "absent", Args: "{"},
				}[modelRandom.IntN(3)])
			}
			return reply
		}
		prompts := 0
		for range 40 {
			switch name := fmt.Sprint("m", random.IntN(3)); random.IntN(10) {
			case 0:
				r.restart()
			case 1, 2:
				ctx, cancel := context.WithCancel(context.Background())
				events := make(chan struct{}, random.IntN(8))
				_, _ = r.table.Execute(ctx, ui.Listener(func(ui.Event) {
					select {
					case events <- struct{}{}:
					default:
						cancel()
					}
				}), commands.Input{Line: "cancelled"})
				cancel()
			case 3, 4:
				if err := r.send("prompt"); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				prompts++
			default:
				// A bookmark or an entry may not exist, and then nothing must change.
				_ = r.send([]string{"/mark " + name, "/jump " + name, "/compact", "/clear", "/retry", fmt.Sprint("/session goto ", random.IntN(60))}[random.IntN(6)])
			}
		}
		before := r.table.App.Log().Context().Messages
		r.restart()
		log := r.table.App.Log()
		if after := log.Context().Messages; llmtest.Paired(after) != nil || fmt.Sprint(after[:len(before)]) != fmt.Sprint(before) {
			t.Errorf("seed %d: a restart changed the context", seed)
		}
		for _, e := range log.Entries() {
			if e.Shown == "prompt" {
				prompts--
			}
		}
		if prompts > 0 {
			t.Errorf("seed %d: %d turns were destroyed", seed, prompts)
		}
	}
}

// Every word is unique, so it is known who wrote it.
func TestUndoKeepsWhatTheUserWrote(t *testing.T) {
	undone := 0
	for seed := range uint64(60) {
		random, r := rand.New(rand.NewPCG(seed, 3)), newRig(t)
		path, count := filepath.Join(r.dir, "a.txt"), 0
		word := func(author string) string {
			count++
			return fmt.Sprintf("<%s%d>", author, count)
		}
		mutate := func(text, author string) string {
			lines := strings.SplitAfter(text, "\n")
			at := random.IntN(len(lines) - 1)
			switch random.IntN(4) {
			case 0:
				lines[at] = word(author) + "\n" + lines[at]
			case 1:
				lines[at] = strings.TrimSuffix(lines[at], "\n") + " " + word(author) + "\n"
			case 2:
				lines[at] = word(author) + "\n"
			default:
				lines[at] = ""
			}
			return strings.Join(lines, "")
		}
		text := ""
		for range 30 {
			text += word("base") + " " + word("base") + "\n"
		}
		kit.Write(t, path, text)
		for range 20 {
			switch before := kit.Read(t, path); random.IntN(3) {
			case 0:
				kit.Write(t, path, mutate(before, "user"))
			case 1:
				args, _ := json.Marshal(map[string]any{"path": "a.txt", "edits": []map[string]string{{"old": before, "new": mutate(mutate(before, "agent"), "agent")}}})
				r.model.Add(llmtest.Reply{Calls: []llm.Call{{Name: "edit", Args: string(args)}}}, llmtest.Reply{Text: "Done."})
				if err := r.send("edit"); err != nil {
					t.Fatal(err)
				}
			default:
				err := r.send(fmt.Sprint("/undo ", 1+random.IntN(2)))
				after := kit.Read(t, path)
				for _, w := range strings.Fields(before) {
					if strings.HasPrefix(w, "<user") && !slices.Contains(strings.Fields(after), w) || err != nil && after != before {
						t.Fatalf("seed %d: %s is lost (%v)\nbefore:\n%s\nafter:\n%s", seed, w, err, before, after)
					}
				}
				if after == before {
					continue
				}
				if undone++; random.IntN(2) == 0 {
					r.restart()
					if err := r.send("/redo"); err != nil || kit.Read(t, path) != before {
						t.Fatalf("seed %d: /redo gave %v\n%s\nnot\n%s", seed, err, kit.Read(t, path), before)
					}
				}
			}
		}
	}
	if undone < 100 {
		t.Errorf("only %d undos went through", undone)
	}
}
