package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// ProjectFile is the name of a project's own settings.
const ProjectFile = ".stoker.toml"

// Inputs are the sources that are not files.
type Inputs struct {
	Root   string
	Getenv func(string) string
	Editor map[string]any
	Flags  map[string]any
}

// A Config is the settings in force, and where each came from. It is safe for use by several goroutines.
type Config struct {
	Dir      string // the user's settings
	StateDir string // sessions, history, trust and undo records
	// ProjectDir is the part of StateDir that belongs to this project.
	ProjectDir string
	Getenv     func(string) string

	realRoot string

	mu       sync.Mutex // held while the sources change
	sources  sources
	watchers []func()
	resolved atomic.Pointer[resolved]
}

type sources struct {
	Inputs
	user, project tomlFile
	mcp           string // the text of the project's MCPFile
	trusted       bool   // project and mcp are what the user trusts
	choices       choices
	session       map[string]any // set by commands in this process
}

type resolved struct {
	settings Settings
	origins  map[string]string
	own      map[string]bool
	proposal Proposal
}

// Load reads the settings. A mistake names its file, line and key. With the
// error comes a Config of the defaults, on which Reload can be tried later.
func Load(in Inputs) (*Config, error) {
	home := in.Getenv("HOME")
	if home == "" {
		home, _ = os.UserHomeDir() // with no home, the folders are relative
	}
	root := in.Root
	if target, err := filepath.EvalSymlinks(root); err == nil {
		root = target
	}
	c := &Config{
		Dir:      filepath.Join(cmp.Or(in.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "stoker"),
		StateDir: filepath.Join(cmp.Or(in.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "stoker"),
		Getenv:   in.Getenv,
		realRoot: root,
		sources:  sources{Inputs: in},
	}
	sum := sha256.Sum256([]byte(root))
	c.ProjectDir = filepath.Join(c.StateDir, "projects", fmt.Sprintf("%.40s-%x", strings.Trim(filepath.Base(root), `/\`), sum[:6]))
	err := c.Reload()
	if err != nil {
		defaults, _ := sources{Inputs: Inputs{Getenv: func(string) string { return "" }}}.resolve()
		c.resolved.Store(defaults)
	}
	return c, err
}

// Get returns the settings in force. The caller must not change them.
func (c *Config) Get() *Settings { return &c.resolved.Load().settings }

// Fields returns every setting with its value and its source.
func (c *Config) Fields() []Field { return c.resolved.Load().fields() }

func (r *resolved) fields() []Field {
	all := r.settings.Fields()
	for i, f := range all {
		all[i].Source, all[i].Own = cmp.Or(r.origins[f.Key], defaultLayer), r.own[f.Key]
	}
	return all
}

// Reload reads the files again.
func (c *Config) Reload() error { return c.change(c.readFiles) }

func (c *Config) readFiles(s *sources) error {
	var errs [3]error
	s.user, errs[0] = readTOML(filepath.Join(c.Dir, "config.toml"))
	errs[1] = c.readProject(s)
	s.choices, errs[2] = c.choicesFile().Load()
	return errors.Join(errs[:]...)
}

// SetEditor replaces the settings that the editor gives.
func (c *Config) SetEditor(values map[string]any) error {
	return c.change(func(s *sources) error {
		s.Editor = values
		return c.readFiles(s)
	})
}

// Set overrides a setting until the process ends. The value may be text as
// it is typed; nil takes the override away.
func (c *Config) Set(key string, value any) error {
	return c.change(func(s *sources) error {
		s.session = with(s.session, strings.Split(key, "."), value)
		return nil
	})
}

// change keeps the edited sources if they are valid.
func (c *Config) change(edit func(*sources) error) error {
	var watchers []func()
	defer func() {
		for _, changed := range watchers {
			changed()
		}
	}()
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.sources
	if err := edit(&next); err != nil {
		return err
	}
	r, err := next.resolve()
	if err != nil {
		return err
	}
	c.sources, watchers = next, c.watchers
	c.resolved.Store(r)
	return nil
}

const defaultLayer = "default"

type layer struct {
	name    string
	values  map[string]any
	file    *tomlFile
	lenient bool
	project bool
	own     bool
}

// layers returns the sources in order; later wins.
func (s sources) layers() []layer {
	defaults := layer{name: defaultLayer, values: map[string]any{}}
	var variables []layer
	for _, f := range Fields() {
		if f.Default != "" {
			defaults.values = with(defaults.values, strings.Split(f.Key, "."), f.Default)
		}
		if f.TopLevel() && s.Getenv(f.Variable()) != "" {
			variables = append(variables, layer{name: f.Variable(), values: map[string]any{f.Key: s.Getenv(f.Variable())}})
		}
	}
	return slices.Concat([]layer{
		defaults,
		{name: s.user.path, values: s.user.values, file: &s.user, own: true},
		{name: "your choice", values: s.choices.User, lenient: true, own: true},
		{name: "your choice for this project", values: s.choices.Projects[s.Root], lenient: true},
		{name: s.project.path, values: s.project.values, file: &s.project, project: true},
		{name: "editor", values: s.Editor, lenient: true},
	}, variables, []layer{
		{name: "flag", values: s.Flags},
		{name: "this session", values: s.session},
	})
}

func (s sources) resolve() (*resolved, error) {
	r := &resolved{origins: map[string]string{}, own: map[string]bool{}, proposal: Proposal{MCP: s.mcp, Digest: s.digest(), Trusted: s.trusted}}
	for _, l := range s.layers() {
		m := merger{lenient: l.lenient, admit: func(f Field, old reflect.Value, value any) bool {
			if f.ownOnly && !l.own && l.name != defaultLayer {
				return false
			}
			if l.project && f.needsTrust(old, value) {
				if f.Value = value; f.appends {
					all := reflect.ValueOf(value)
					f.Value = all.Slice(old.Len(), all.Len()).Interface()
				}
				if r.proposal.Settings = append(r.proposal.Settings, f); !s.trusted {
					return false
				}
			}
			r.origins[f.Key], r.own[f.Key] = l.name, l.own
			return true
		}}
		err := m.merge(Field{}, nil, reflect.ValueOf(&r.settings).Elem(), l.values)
		if wrong, ok := errors.AsType[*mistake](err); ok {
			if l.file != nil {
				return r, fmt.Errorf("%s:%d: %w", l.name, l.file.line(wrong.path), err)
			}
			if l.name == "this session" {
				return r, err
			}
			return r, fmt.Errorf("%s: %w", l.name, err)
		}
	}
	return r, nil
}

// Check returns the first mistake in one source's values.
func Check(source string, values map[string]any) error {
	all := merger{admit: func(Field, reflect.Value, any) bool { return true }}
	if err := all.merge(Field{}, nil, reflect.ValueOf(&Settings{}).Elem(), values); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
}
