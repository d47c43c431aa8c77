package konfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/config"
	"stoker/agent/ui"
	"stoker/agent/workspace"
	"stoker/commands"
)

func export(ctx context.Context, c *commands.Call) error {
	own, err := c.Config.Own()
	if err != nil {
		return err
	}
	e := exporter{Call: c, sieve: newSieve(append(c.Config.Fields(), own...), keysInEnvironment(c))}
	settings, leftOut := e.sieve.sift(own)
	e.doc = document{Version: formatVersion, Settings: config.Table(settings), LeftOut: leftOut, Files: map[string]content{}}
	for _, folder := range slices.Sorted(maps.Keys(folders())) {
		if err := e.add(folder, ""); err != nil {
			return err
		}
	}
	text, err := e.doc.encode()
	if err != nil {
		return err
	}
	if _, err := decode(text); err != nil {
		return fmt.Errorf("nothing was exported, as it could not be imported: %w", err)
	}
	out, err := c.Output(ctx, c.Front, pathOf(c))
	if err == nil {
		err = out.Write(ctx, text)
	}
	if err != nil {
		return err
	}
	c.Print("Exported %s and %s to %s.", ui.Count(len(settings), "setting"), ui.Count(len(e.doc.Files), "file"), c.Workspace.Name(out.Path))
	if len(e.doc.LeftOut) > 0 {
		c.Print("Left out, as they may hold a key: %s.\nA value written as ${VARIABLE} is exported.", strings.Join(e.doc.LeftOut, ", "))
	}
	return nil
}

func keysInEnvironment(c *commands.Call) (keys []string) {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); c.Workspace.Procs.Secret(name) {
			keys = append(keys, strings.TrimSpace(value))
		}
	}
	return keys
}

type exporter struct {
	*commands.Call
	sieve sieve
	doc   document
}

// add adds a file or a folder of the settings folder. People link in a whole skill, but
// within one, a link may lead only to a file of the same skill, whose real folder is given.
func (e *exporter) add(name, skill string) error {
	path := filepath.Join(e.Config.Dir, name)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || notCarried(filepath.Base(name)) {
		return nil
	} else if err != nil {
		return err
	}
	real, depth := workspace.Resolve(path), strings.Count(name, "/")
	_, inSkill := workspace.Within(skill, real)
	switch linked := real != filepath.Join(workspace.Resolve(filepath.Dir(path)), info.Name()); {
	case linked && depth > 1 && (info.IsDir() || skill != "" && !inSkill):
		ui.Notify(e.Front, ui.Warning, "%s is left out, as it is a link.", name)
	case info.IsDir():
		if depth == 1 {
			skill = real
		}
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			err = errors.Join(err, e.add(name+"/"+entry.Name(), skill))
		}
		return err
	case !info.Mode().IsRegular() || !carried(name):
	case info.Size() > maxFile:
		ui.Notify(e.Front, ui.Warning, "%s is left out, as it is over the limit of %d MiB.", name, maxFile>>20)
	default:
		return e.addFile(name, path, info.Mode())
	}
	return nil
}

func (e *exporter) addFile(name, path string, mode fs.FileMode) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if e.Policy.Secret(path) || e.sieve.knows(string(data)) {
		e.doc.LeftOut = append(e.doc.LeftOut, name)
	} else if e.doc.Files[name] = content(data); mode&0o100 != 0 {
		e.doc.Programs = append(e.doc.Programs, name)
	}
	return nil
}
