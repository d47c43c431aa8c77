// Package permission is the one place that decides whether a tool call may go ahead.
package permission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"stoker/agent/change"
	"stoker/agent/config"
	"stoker/agent/proc"
	"stoker/agent/sandbox"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// A Request is all that a call will do.
type Request struct {
	Tool    string
	Reads   []string   // files and folders whose content goes to the model
	Change  change.Set // edits to files
	Whole   bool       // Change makes sense only as a whole
	Command string     // a shell line
	Host    string     // a server that it contacts
	Effect  string     // for a tool whose effects are unknown: its arguments, to show

	ReadOnly bool        // the turn may change and run nothing
	Mode     config.Mode // replaces the setting, if set
}

// A Grant is what a call may do.
type Grant struct {
	Change, Rejected change.Set // the user may take some hunks only
	Reason           string     // why the others were rejected
	Secret           bool       // the call handles a secret file, so its result is not stored
	// Confine returns the command as it has to be run. It is never nil.
	Confine func(proc.Cmd) proc.Cmd
	// Screened says that the command could read a secret file unasked, so its output has to pass Redact.
	Screened bool
	// After, if set, is given a sandboxed command's output. It returns the grant with
	// which the user has it run again outside, or perhaps a note for the model.
	After func(ctx context.Context, output string, failed bool) (again *Grant, note string)
}

// A Policy applies the mode and the user's rules. It is safe for use by several goroutines.
type Policy struct {
	Config    *config.Config
	Workspace *workspace.Workspace

	allowed sync.Map // what was answered "always", until the process ends
	sandbox sandbox.Sandbox
	survey  survey
	vault   vault
	placed  sync.Once
	places  []string
}

// Check returns what a call may do, asking where it must. Its error is written for the model.
func (p *Policy) Check(ctx context.Context, front ui.Frontend, r Request) (Grant, error) {
	r.Mode = cmp.Or(r.Mode, p.Config.Get().Mode)
	grant := Grant{Change: r.Change, Confine: unconfined}
	if acts := len(r.Change.Files) > 0 || r.Effect != ""; acts && (r.ReadOnly || r.Mode == config.Plan) {
		return grant, errors.New("this is a read-only turn: nothing may be changed or run. Describe what you would do instead")
	}
	for _, path := range r.Reads {
		if err := p.checkRead(ctx, front, r.Mode, path, &grant); err != nil {
			return grant, err
		}
	}
	var err error
	switch {
	case len(r.Change.Files) > 0:
		err = p.checkChange(ctx, front, r, &grant)
	case r.Command != "":
		err = p.checkCommand(ctx, front, r, &grant)
	case r.Effect != "":
		err = p.checkTool(ctx, front, r, &grant)
	case r.Mode == config.Auto:
	case r.Host != "":
		err = p.consent(ctx, front, "host "+r.Host, ui.Question{Message: "Fetch from " + r.Host + "?", Options: ui.YesNo("Always from this host, until stoker ends")})
	}
	return grant, err
}

// ShareSecret asks whether a secret file's text may go to the model, in every mode.
func (p *Policy) ShareSecret(ctx context.Context, front ui.Frontend, path string) error {
	if text, err := p.Workspace.Read(path); err == nil {
		p.vault.learn(text)
	}
	return p.consent(ctx, front, "secret "+workspace.Resolve(path), ui.Question{
		Message: p.Workspace.Name(path) + " may hold secrets. Send its content to the model?",
		Options: ui.YesNo("Always this file, until stoker ends"),
	})
}

func (p *Policy) checkRead(ctx context.Context, front ui.Frontend, mode config.Mode, path string, grant *Grant) error {
	real := workspace.Resolve(path)
	if p.SecretName(path) || p.SecretName(real) {
		grant.Secret = true
		return p.ShareSecret(ctx, front, path)
	}
	if mode == config.Auto || p.free(real) {
		return nil
	}
	what, folder := "which is outside the project", filepath.Dir(real)
	if p.inside(real) {
		what = "which belongs to git or to stoker's settings"
	}
	if info, err := os.Stat(real); err == nil && info.IsDir() {
		folder = real
	}
	return p.consent(ctx, front, "folder "+folder, ui.Question{
		Message: "Read " + real + ", " + what + "?",
		Options: ui.YesNo("Always in that folder, until stoker ends"),
	})
}

func (p *Policy) checkChange(ctx context.Context, front ui.Frontend, r Request, grant *Grant) error {
	paths := r.Change.Paths()
	for _, f := range r.Change.Files {
		if p.Secret(f.Path) {
			grant.Secret = true
			p.vault.learn(f.After())
		}
	}
	if r.Mode == config.Auto {
		return nil
	}
	always := ""
	if !slices.ContainsFunc(paths, p.guarded) {
		if _, ok := p.allowed.Load("edits"); ok || r.Mode != config.Ask {
			return nil
		}
		always = "Always edit this project, until stoker ends"
	}
	what := p.Workspace.Name(paths[0])
	if len(paths) > 1 {
		what = ui.Count(len(paths), "file")
	}
	answer, err := ask(ctx, front, ui.Question{
		Message: "Apply this change to " + what + "?", Options: ui.YesNo(always),
		Files: ui.Diffs(r.Change, p.Workspace.Name), Whole: r.Whole,
	})
	if err != nil {
		return err
	}
	if answer.Value == ui.Always && always != "" {
		p.allowed.Store("edits", true)
	}
	if answer.Chosen != nil {
		grant.Change, grant.Rejected = r.Change.Split(func(id string) bool { return slices.Contains(answer.Chosen, id) })
		if grant.Reason = answer.Reason; len(grant.Change.Files) == 0 || r.Whole && len(grant.Rejected.Files) > 0 {
			return refusal(answer)
		}
	}
	return nil
}

// consent asks, unless the user has said "always" to the same subject.
func (p *Policy) consent(ctx context.Context, front ui.Frontend, subject string, q ui.Question) error {
	if _, ok := p.allowed.Load(subject); ok {
		return nil
	}
	answer, err := ask(ctx, front, q)
	if err == nil && answer.Value == ui.Always {
		p.allowed.Store(subject, true)
	}
	return err
}

// ask returns an error for all but yes and always.
func ask(ctx context.Context, front ui.Frontend, q ui.Question) (ui.Answer, error) {
	answer, err := front.Ask(ctx, q)
	switch {
	case err != nil:
		return answer, fmt.Errorf("this needs the user's consent, and %w (%q). Nothing was done. Go on without it, and say what you could not do", err, q.Message)
	case !answer.Agreed():
		return answer, refusal(answer)
	}
	return answer, nil
}

func refusal(answer ui.Answer) error {
	if answer.Reason != "" {
		return fmt.Errorf("the user rejected this, and nothing was done. Their reason: %s", answer.Reason)
	}
	return errors.New("the user rejected this, and nothing was done. Do not try it again; take another way, or ask what they want")
}
