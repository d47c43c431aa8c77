package models

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"stoker/agent/app"
	"stoker/agent/llm/hub"
	"stoker/agent/llm/local"
	"stoker/agent/llm/providers"
	"stoker/agent/ui"
	"stoker/commands"
)

func serverCommands() commands.Command {
	running := []commands.Param{{Name: "model", Complete: func(_ context.Context, a *app.App, _ string) (found []commands.Completion) {
		for _, s := range a.StartOptions().Servers.Running() {
			found = append(found, commands.Completion{Text: commands.Quote(s.Name)})
		}
		return found
	}}}
	return commands.Command{
		Name: "ps", Summary: "List the model servers that this stoker started", Run: servers,
		Help: "Choosing a downloaded model starts llama-server or llamafile on loopback. A server ends with the stoker that started it.",
		Subs: []commands.Command{
			{Name: "kill", Summary: "Stop a server", Params: running, Run: killServer},
			{Name: "switch", Summary: "Switch to a running server's model", Params: running, Run: switchServer},
		},
	}
}

func servers(ctx context.Context, c *commands.Call) error {
	table := ui.Table{Columns: []string{"model", "pid", "port", "health"}}
	for _, s := range c.StartOptions().Servers.Running() {
		health := "not answering yet"
		if s.Healthy(ctx) {
			health = "healthy"
		}
		table.Rows = append(table.Rows, []string{s.Name, strconv.Itoa(s.Process.Pid), strconv.Itoa(s.Port), health})
	}
	if table.Rows == nil {
		c.Print("This stoker has no model server running.")
	} else {
		c.Front.Emit(table)
	}
	return nil
}

func findServer(c *commands.Call) (*local.Server, error) {
	all := c.StartOptions().Servers
	name := strings.TrimPrefix(c.Arg("model"), providers.Managed+"/")
	file, _ := all.Find(name)
	for _, s := range all.Running() {
		if s.Path == file.Path || s.Name == name || strconv.Itoa(s.Process.Pid) == name {
			return s, nil
		}
	}
	return nil, fmt.Errorf("this stoker has started no server for %s: /model ps lists those that it has", name)
}

func killServer(_ context.Context, c *commands.Call) error {
	s, err := findServer(c)
	if err != nil {
		return err
	}
	s.Stop()
	c.Print("Stopped the server for %s (pid %d).", s.Name, s.Process.Pid)
	return nil
}

func switchServer(ctx context.Context, c *commands.Call) error {
	s, err := findServer(c)
	if err != nil {
		return err
	}
	return switchTo(ctx, c, c.StartOptions().For(providers.Managed, s.Path))
}

func hubCommands() commands.Command {
	repo := commands.Param{Name: "repo", Question: "Which repository (OWNER/NAME)?"}
	return commands.Command{
		Name: "hff", Summary: "Find and download GGUF models on Hugging Face",
		Help: "`HF_ENDPOINT` names a mirror, and `HF_TOKEN` opens private and gated models.",
		Subs: []commands.Command{
			{Name: "search", Summary: "Search, the most downloaded first", Params: []commands.Param{{Name: "query", Rest: true}}, Run: searchHub},
			{Name: "info", Summary: "List a repository's GGUF files", Params: []commands.Param{repo}, Run: hubInfo},
			{
				Name: "download", Summary: "Download a model, which becomes a name for /model",
				Help: "FILE is a file's name or a part of it, such as `Q8_0`; by default the only file, or `Q4_K_M`. " +
					"A download resumes where it stopped, and is checked against its checksum.",
				Params: []commands.Param{repo, {Name: "file", Optional: true}},
				Run: func(ctx context.Context, c *commands.Call) error {
					file, err := download(ctx, c, c.Arg("repo"), c.Arg("file"))
					if err == nil {
						c.Print("Use it with /model %s", commands.Quote(file.Name))
					}
					return err
				},
			},
		},
	}
}

func searchHub(ctx context.Context, c *commands.Call) error {
	repos, err := hub.New(c.Config.Getenv).Search(ctx, c.Arg("query"))
	if err != nil {
		return err
	} else if len(repos) == 0 {
		c.Print("No GGUF repository matches %q.", c.Arg("query"))
		return nil
	}
	table := ui.Table{Columns: []string{"repository", "downloads", "likes"}}
	for _, r := range repos {
		table.Rows = append(table.Rows, []string{r.ID, strconv.Itoa(r.Downloads), strconv.Itoa(r.Likes)})
	}
	c.Front.Emit(table)
	return nil
}

func hubInfo(ctx context.Context, c *commands.Call) error {
	files, err := hub.New(c.Config.Getenv).Files(ctx, c.Arg("repo"))
	if err != nil {
		return err
	}
	table := ui.Table{Columns: []string{"file", "size"}}
	for _, f := range files {
		table.Rows = append(table.Rows, []string{f.Path, size(f.Size)})
	}
	c.Front.Emit(table)
	return nil
}

func size(bytes int64) string {
	for i, unit := range slices.Backward([]string{"KiB", "MiB", "GiB"}) {
		if scale := int64(1) << (10 * (i + 1)); bytes >= scale {
			return fmt.Sprintf("%.1f %s", float64(bytes)/float64(scale), unit)
		}
	}
	return fmt.Sprintf("%d B", bytes)
}

func download(ctx context.Context, c *commands.Call, repo, name string) (local.File, error) {
	h, servers := hub.New(c.Config.Getenv), c.StartOptions().Servers
	files, err := h.Files(ctx, repo)
	if err == nil {
		files, err = hub.Choose(files, name)
	}
	if err != nil {
		return local.File{}, err
	}
	var model local.File
	for _, f := range files {
		var shown time.Time
		path, err := h.Download(ctx, servers.Dir, repo, f, func(done int64) {
			if done == f.Size || time.Since(shown) > 200*time.Millisecond {
				shown = time.Now()
				c.Front.Emit(ui.Progress{Label: fmt.Sprintf("Downloading %s (%s)", f.Path, size(f.Size)), Done: done, Total: f.Size})
			}
		})
		if err != nil {
			return model, err
		}
		if c.Print("Saved %s (%s); its checksum is right.", path, size(f.Size)); !local.IsPart(path) {
			model, _ = servers.Find(path)
		}
	}
	if _, err := local.Program(); err != nil {
		ui.Notify(c.Front, ui.Warning, "%v", err)
	}
	return model, nil
}
