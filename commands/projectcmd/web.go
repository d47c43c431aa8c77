package projectcmd

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"stoker/agent/app"
	"stoker/agent/proc"
	"stoker/agent/project"
	"stoker/agent/web"
	"stoker/commands"
)

func webCommands() []commands.Command {
	return []commands.Command{
		{
			Name: "web", Summary: "Show a web page as readable text", Run: showPage,
			Params: []commands.Param{{Name: "url", Question: "Fetch which address?"}},
			Flags: []commands.Flag{
				{Name: "full", Help: "show all of it, not the first 5,000 characters"},
				{Name: "format", Value: "FORMAT", Values: web.Formats(), Help: "what to turn HTML into"},
			},
		},
		{
			Name: "docs", Summary: "Look up a package's documentation", Run: showDocs,
			Help:   "The project's language decides: `go doc`, docs.rs, npm or PyPI. ITEM is a symbol or a module of a Go package or a crate.",
			Params: []commands.Param{{Name: "name", Question: "Look up which package?"}, {Name: "item", Optional: true}},
			Flags:  []commands.Flag{{Name: "lang", Value: "LANGUAGE", Values: []string{"go", "rust", "node", "python"}, Help: "look there instead"}},
		},
	}
}

func showPage(ctx context.Context, c *commands.Call) error {
	const most = 5000
	u, err := web.ParseURL(c.Arg("url"))
	if err != nil {
		return app.Misuse("%w", err)
	}
	page, err := web.Fetcher{}.Get(ctx, u)
	if err != nil {
		return err
	}
	text, err := page.As(cmp.Or(c.Arg("format"), "text"))
	if err != nil {
		return err
	}
	if length := len([]rune(text)); length > most && !c.Has("full") {
		c.Print("%.*s\n[truncated at %d of %d characters; --full shows all]", most, text, most, length)
	} else {
		c.Print("%s", cmp.Or(strings.TrimRight(text, "\n"), "The page has no text; it may need JavaScript."))
	}
	return nil
}

func showDocs(ctx context.Context, c *commands.Call) error {
	name, item, sites := c.Arg("name"), c.Arg("item"), c.Config.Get().Docs
	if strings.HasPrefix(name, "-") {
		return app.Misuse("%q is not a package's name", name)
	}
	lookups := map[string]func() (string, error){
		"go":     func() (string, error) { return goDoc(ctx, c) },
		"rust":   func() (string, error) { return web.Crate(ctx, sites.Rust, name, item) },
		"node":   func() (string, error) { return web.NpmPackage(ctx, sites.Npm, name) },
		"python": func() (string, error) { return web.PyPIPackage(ctx, sites.PyPI, name) },
	}
	languages := c.Args("lang")
	for _, kind := range c.Project(c.Root()).Kinds {
		if !c.Has("lang") && kind != project.Make {
			languages = append(languages, strings.ToLower(string(kind)))
		}
	}
	if languages == nil {
		languages = []string{"rust"}
	}
	var failures []error
	for _, language := range languages {
		text, err := lookups[language]()
		if err == nil {
			c.Print("%s", strings.TrimSpace(text))
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(append(failures, errors.New("check the name, or choose the language with --lang"))...)
}

func goDoc(ctx context.Context, c *commands.Call) (string, error) {
	text, err := c.Workspace.Procs.Output(ctx, proc.Cmd{Argv: slices.Concat([]string{"go", "doc"}, c.Args("name"), c.Args("item")), Dir: c.Root()})
	if errors.Is(err, exec.ErrNotFound) {
		err = errors.New("go is not installed, or not on PATH")
	}
	return text, err
}
