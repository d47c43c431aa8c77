package reviewcmd

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"stoker/agent"
	"stoker/agent/config"
	"stoker/agent/review"
	"stoker/agent/ui"
	"stoker/agent/undo"
	"stoker/commands"
)

//go:embed fix.md
var fixPrompt string

var errReadOnly = errors.New("the mode is plan, in which nothing is changed; choose another with /permission or --mode")

// task returns the prompt that has a finding fixed.
func task(f review.Finding) agent.Prompt {
	typed := fmt.Sprintf("Fix %s:%d: %s", f.Name, f.Line, f.Title)
	p := agent.Prompt{Typed: typed, Text: strings.TrimSpace(fixPrompt), Final: true}
	p.Attach("finding", strings.TrimSpace(f.Markdown()))
	return p
}

// finding returns an open finding under the name that the model's tools know its file by.
func finding(c *commands.Call, id string) (review.Finding, error) {
	f, err := board(c.App).Get(id)
	f.Name = c.Workspace.Name(f.Path)
	return f, err
}

func listFindings(_ context.Context, c *commands.Call) error {
	findings, err := board(c.App).Open()
	if c.Data = findings; err == nil && len(findings) == 0 {
		c.Print("No findings are open. /review and /audit look for some.")
	}
	showPlaces(c, findings)
	return err
}

func fixFinding(ctx context.Context, c *commands.Call) error {
	f, err := finding(c, c.Arg("id"))
	if err != nil {
		return err
	}
	if c.Config.Get().Mode == config.Plan {
		return errReadOnly
	}
	if err := c.NewTurn(c.Front).Run(ctx, task(f)); err != nil {
		return err
	}
	records, err := agent.Find[*undo.History](c.Agent).OfBatch(ctx)
	if err != nil {
		return err
	}
	if _, gone := finding(c, f.ID); len(records) == 0 && gone == nil {
		ui.Notify(c.Front, ui.Info, "Nothing was changed, so the finding stays. To drop it: /findings dismiss %s", f.ID)
		return nil
	}
	if len(c.Project(c.Root()).Checks) == 0 {
		ui.Notify(c.Front, ui.Info, "The fix is unchecked, as no checks were found. Set them under [checks] in the settings.")
	} else {
		c.Print("\n\nChecking the fix.")
		if err := c.Invoke(ctx, "/health"); err != nil {
			return fmt.Errorf("the fix was made, but %w. /fix mends failing checks, and /undo takes the fix back", err)
		}
	}
	return board(c.App).Resolve(f.ID)
}

func dismissFinding(_ context.Context, c *commands.Call) error {
	f, err := finding(c, c.Arg("id"))
	if err == nil {
		err = board(c.App).Dismiss(f)
	}
	if err == nil {
		c.Print("Dismissed: %s", f.Title)
	}
	return err
}

func clearFindings(_ context.Context, c *commands.Call) error {
	err := board(c.App).Clear()
	if err == nil {
		c.Print("The findings are cleared.")
	}
	return err
}

func restoreFindings(_ context.Context, c *commands.Call) error {
	n, err := board(c.App).Undismiss()
	if err == nil {
		c.Print("Forgot %s. The next review shows those findings again.", ui.Count(n, "dismissal"))
	}
	return err
}
