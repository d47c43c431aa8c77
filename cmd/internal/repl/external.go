package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"stoker/agent/app"
	"stoker/agent/change"
	"stoker/agent/proc"
	"stoker/agent/store"
)

// editOutside runs the user's editor on text. If that fails, the text comes back as it was.
func editOutside(ctx context.Context, a *app.App, text string, in, out *os.File) (string, error) {
	file, err := os.CreateTemp("", "stoker-prompt-*.md")
	if err != nil {
		return text, err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return text, err
	}
	editor := cmp.Or(a.Config.Getenv("VISUAL"), a.Config.Getenv("EDITOR"), "vi")
	argv := append(proc.Shell(editor+` "$1"`), "editor", file.Name())
	if err := a.Workspace.Procs.Attached(ctx, proc.Cmd{Argv: argv, Dir: a.Workspace.Root(), Stdin: in, Stdout: out}); err != nil {
		return text, fmt.Errorf("%s failed (%w), so the draft is unchanged; VISUAL or EDITOR names the editor", editor, err)
	}
	edited, err := os.ReadFile(file.Name())
	if err != nil {
		return text, err
	}
	return strings.TrimRight(change.Plain(string(store.Decode(edited))), "\n"), nil
}
