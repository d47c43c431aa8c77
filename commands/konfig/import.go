package konfig

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"stoker/agent/app"
	"stoker/agent/config"
	"stoker/agent/ui"
	"stoker/commands"
)

// A plan is what an import would change.
type plan struct {
	settings []config.Change
	files    []newFile
}

func importFile(ctx context.Context, c *commands.Call) error {
	name := pathOf(c)
	text, err := c.Workspace.Read(c.Workspace.Abs(name))
	if err != nil {
		return fmt.Errorf("%w; /konfig export writes such a file", err)
	}
	doc, err := decode(text)
	var p plan
	if err == nil {
		p.settings, err = c.Config.Compare(doc.Settings)
	}
	if err == nil {
		p.files, err = planFiles(c.Config.Dir, doc)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if len(p.settings)+len(p.files) == 0 {
		c.Print("Nothing to change: you have all that %s holds.", name)
		return nil
	}
	if err := p.confirm(ctx, c); err != nil {
		return err
	}
	if err := writeFiles(p.files, func() error { return c.Config.Adopt(p.settings) }); err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	c.Print("Imported %s and %s.", ui.Count(len(p.settings), "setting"), ui.Count(len(p.files), "file"))
	if len(doc.LeftOut) > 0 {
		c.Print("The export left these for you to set: %s.", ui.OneLine(strings.Join(doc.LeftOut, ", "), 2000))
	}
	for _, f := range c.Config.Fields() {
		if !f.Own && slices.ContainsFunc(p.settings, func(s config.Change) bool { return s.Key == f.Key && !reflect.DeepEqual(s.Value, f.Value) }) {
			c.Print("Here, %s also comes from %s, which goes first.", f.Key, f.Source)
		}
	}
	if len(p.files) == 0 {
		return nil
	}
	return c.Invoke(ctx, "/reload")
}

// confirm shows the plan. As with a project's settings, --yes gives no trust.
func (p plan) confirm(ctx context.Context, c *commands.Call) error {
	summary, needsTrust := p.describe()
	var diffs []ui.FileDiff
	for _, f := range p.files {
		diffs = append(diffs, f.diff()...)
	}
	if diffs != nil {
		c.Front.Emit(ui.Diff{Title: "The konfig's files", Files: diffs})
	}
	agreed := c.Has("trust") || c.Yes && !needsTrust
	if !agreed && c.Front.Attended() {
		if !ui.Confirm(ctx, c.Front, "Import "+pathOf(c)+"?", summary) {
			return errors.New("nothing was imported")
		}
		return nil
	}
	switch c.Print("%s", summary); {
	case agreed:
		return nil
	case needsTrust:
		return errors.New("nothing was imported, as nobody is there to agree; once you have read the above, /konfig import --trust applies it")
	}
	return errors.New("nothing was imported, as nobody is there to agree; pass --yes to apply it")
}

func (p plan) describe() (summary string, needsTrust bool) {
	var harmless, weighty []string
	add := func(line string, trust bool) {
		if trust {
			weighty = append(weighty, line)
		} else {
			harmless = append(harmless, line)
		}
	}
	for _, s := range p.settings {
		add(app.DescribeSetting(s.Field), s.NeedsTrust)
	}
	for _, f := range p.files {
		add(f.String(), f.program || f.exists)
	}
	var parts []string
	if harmless != nil {
		parts = append(parts, "It changes:\n  "+strings.Join(harmless, "\n  "))
	}
	if weighty != nil {
		parts = append(parts, "These changes need your trust; such settings can run commands and send your code elsewhere:\n  "+strings.Join(weighty, "\n  "))
	}
	return strings.Join(parts, "\n"), weighty != nil
}
