package permission

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"stoker/agent/config"
	"stoker/agent/proc"
	"stoker/agent/sandbox"
	"stoker/agent/shell"
	"stoker/agent/ui"
)

// Harmless reports whether a shell line only reads, is not denied, and prints no secret file.
func (p *Policy) Harmless(ctx context.Context, line string) bool {
	v := p.judge(ctx, unconfined).Line(line)
	return v.Denied == "" && len(v.Concerns) == 0
}

// NamesSecret reports whether the output of a line that the user ran must stay out of logs. It readies Redact for the rest.
func (p *Policy) NamesSecret(ctx context.Context, line string) bool {
	p.LearnSecrets()
	return p.judge(ctx, nil).Line(line).Has(shell.Names)
}

func unconfined(c proc.Cmd) proc.Cmd { return c }

// judge returns the classifier. The programs that it consults run under confine; with none, it consults none.
func (p *Policy) judge(ctx context.Context, confine func(proc.Cmd) proc.Cmd) shell.Judge {
	rules := p.Config.Get().Permissions
	j := shell.Judge{
		Dir: p.Workspace.Root(), Posix: proc.Shell("")[0] == "sh", Getenv: p.Config.Getenv, Allow: rules.Allow, Deny: rules.Deny,
		Secret: p.SecretName, Free: p.free, Guarded: p.protected,
	}
	if confine != nil {
		j.Probe = func(dir, stdin string, argv ...string) (string, error) {
			cmd := proc.Cmd{Argv: argv, Dir: dir, Env: []string{"LC_ALL=C"}, Stdin: strings.NewReader(stdin), Timeout: 20 * time.Second}
			out, err := p.Workspace.Procs.Output(ctx, confine(cmd))
			if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == 1 && exit.Stderr == "" {
				err = nil
			}
			return out, err
		}
	}
	return j
}

func (p *Policy) checkCommand(ctx context.Context, front ui.Frontend, r Request, grant *Grant) error {
	var probing func(proc.Cmd) proc.Cmd
	var noSandbox error
	sandboxed := r.Mode == config.WorkspaceWrite && !r.ReadOnly
	if sandboxed {
		_, noSandbox = p.Sandbox(ctx)
		sandboxed = noSandbox == nil
	}
	if sandboxed {
		probing = func(c proc.Cmd) proc.Cmd { return p.confine(p.readingBox())(c) }
	} else if r.Mode != config.Auto {
		probing = unconfined
	}
	judge := p.judge(ctx, probing)
	if sandboxed {
		judge.Allow = p.Config.Get().Sandbox.Outside
	}
	v := judge.Line(r.Command)
	if v.Denied != "" {
		return fmt.Errorf("the user's rule %q forbids this command; do not look for a way round it", v.Denied)
	}
	p.vault.learnFiles(paths(v.Only(shell.Names, shell.Reaches))...)
	enclosed := sandboxed && (len(v.Open()) > 0 || len(v.Concerns) == 0)
	if len(v.Concerns) > 0 && !enclosed { // the sandbox has a survey of its own
		p.LearnSecrets()
	}
	switch {
	case (r.ReadOnly || r.Mode == config.Plan) && !v.ReadOnly():
		return errors.New("this is a read-only turn: only commands that are known to change nothing may run. Describe what you would do instead")
	case r.Mode == config.Auto:
		grant.Secret = v.Has(shell.Names)
		return p.askCommand(ctx, front, r.Command, v.Only(shell.Evades), "")
	case enclosed:
		if noSandbox = p.enclose(front, r.Command, v, grant); noSandbox == nil {
			// What does not exist yet cannot be mounted read-only.
			risks := slices.DeleteFunc(v.Only(shell.Unseen, shell.Evades, shell.Guarded), func(c shell.Concern) bool {
				_, err := os.Lstat(c.Path)
				return c.Kind == shell.Guarded && (err == nil || !guardedName(filepath.Base(c.Path)))
			})
			return p.askCommand(ctx, front, r.Command, risks, "")
		}
	}
	preface := ""
	if noSandbox != nil {
		preface = "There is no sandbox: " + noSandbox.Error() + "."
	}
	grant.Secret = v.Has(shell.Names, shell.Reaches, shell.Unseen)
	grant.Screened = !grant.Secret && len(v.Concerns) > 0
	return p.askCommand(ctx, front, r.Command, slices.DeleteFunc(v.Open(), p.shared), preface)
}

func paths(concerns []shell.Concern) (all []string) {
	for _, c := range concerns {
		all = append(all, c.Path)
	}
	return all
}

// shared reports whether the concern is a secret file that the user always shares.
func (p *Policy) shared(c shell.Concern) bool {
	_, always := p.allowed.Load("secret " + c.Path)
	return always && (c.Kind == shell.Names || c.Kind == shell.Reaches)
}

// enclose has a command run in the sandbox.
func (p *Policy) enclose(front ui.Frontend, line string, v shell.Verdict, grant *Grant) error {
	if v.Git && len(v.Concerns) == 0 { // git would take a hidden file for a changed one, and this line prints none
		p.LearnSecrets()
		grant.Confine, grant.Screened = p.confine(p.readingBox()), true
		return nil
	}
	box, err := p.workingBox(paths(v.Only(shell.Names, shell.Reaches)))
	if err != nil {
		return err
	}
	grant.Confine, grant.Secret = p.confine(box), v.Has(shell.Unseen)
	grant.Screened = len(v.Concerns) > 0 && !grant.Secret
	grant.After = func(ctx context.Context, output string, failed bool) (*Grant, string) {
		p.warnOfNewSettings(front, box)
		if len(v.Concerns) == 0 || !sandbox.Blocked(output, failed) {
			return nil, ""
		}
		if v.ReadOnly() && !v.Has(shell.Names, shell.Leaves) {
			return nil, "Secret files are hidden from commands."
		}
		const blocked = "The sandbox may have blocked this: it has no network, writes only to the project, keeps .git read-only and hides secret files."
		if !front.Attended() {
			return nil, blocked + " Nobody is here to let it run outside."
		}
		question := ui.Question{Message: "The sandbox seems to have blocked this command. Run it again outside the sandbox?"}
		if err := p.offer(ctx, front, question, line, v.Open(), "sandbox.outside", "Always run %s outside the sandbox in this project"); err != nil {
			return nil, blocked + " The user did not let it run outside; do not look for a way round that."
		}
		secret := v.Has(shell.Names, shell.Reaches, shell.Unseen)
		return &Grant{Confine: unconfined, Secret: secret, Screened: !secret}, ""
	}
	return nil
}

func (p *Policy) warnOfNewSettings(front ui.Frontend, before sandbox.Box) {
	for _, root := range p.realRoots() {
		for _, name := range []string{".git", ".stoker", config.ProjectFile, config.MCPFile} {
			if made := existing([]string{filepath.Join(root, name)}); made != nil && !slices.Contains(before.ReadOnly, made[0]) {
				ui.Notify(front, ui.Warning, "The command created %s. Read it before you use or trust it.", p.Workspace.Name(made[0]))
			}
		}
	}
}

func (p *Policy) askCommand(ctx context.Context, front ui.Frontend, line string, open []shell.Concern, preface string) error {
	if len(open) == 0 {
		return nil
	}
	question := ui.Question{Message: strings.TrimSpace(preface + " Run this command?")}
	return p.offer(ctx, front, question, line, open, "permissions.allow", "Always allow %s in this project")
}

// offer asks about a line. "Always" is offered if it can cover every concern: it adds rules to a list, or shares a few secret files.
func (p *Policy) offer(ctx context.Context, front ui.Frontend, q ui.Question, line string, open []shell.Concern, list, label string) error {
	const mostNamed = 4
	var rules, files, reasons []string
	coverable := true
	for _, c := range open {
		switch {
		case c.Kind == shell.Reaches:
			files = append(files, c.Path)
		case c.Rule == "":
			coverable = false
		case !slices.Contains(rules, c.Rule):
			rules = append(rules, c.Rule)
		}
		if c.Kind != shell.Acts && len(reasons) < mostNamed {
			reasons = append(reasons, c.Why)
		}
	}
	always := ""
	switch {
	case !coverable || len(files) > mostNamed || len(files) > 0 && len(rules) > 0:
	case len(rules) > 0:
		always = fmt.Sprintf(label, "`"+strings.Join(rules, "`, `")+"`")
	default:
		always = "Always share " + ui.Count(len(files), "secret file") + ", until stoker ends"
	}
	if q.Detail, q.Options = line, ui.YesNo(always); strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }) {
		q.Detail = strconv.Quote(line)
	}
	if reasons != nil {
		q.Message += " Note: " + strings.Join(reasons, "; ") + "."
	}
	answer, err := ask(ctx, front, q)
	if err != nil || answer.Value != ui.Always || always == "" {
		return err
	}
	for _, path := range files {
		p.allowed.Store("secret "+path, true)
	}
	for _, rule := range rules {
		if err := p.Config.Append(config.ThisProject, list, rule); err != nil {
			ui.Notify(front, ui.Warning, "The rule `%s` was not stored: %v", rule, err)
		} else {
			ui.Notify(front, ui.Info, "Added `%s` to %s for this project; /permission lists the rules.", rule, list)
		}
	}
	return nil
}
