package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"stoker/agent/store"
)

// choices are the settings that commands persist, apart from the user's hand-written file.
type choices struct {
	User     map[string]any            `json:"user,omitempty"`
	Projects map[string]map[string]any `json:"projects,omitempty"` // by root
}

// A Scope says where a choice holds.
type Scope int

// The scopes.
const (
	Everywhere Scope = iota
	ThisProject
)

func (c *Config) choicesFile() store.File[choices] {
	return store.File[choices]{Path: filepath.Join(c.Dir, "choices.json"), Version: 1}
}

// Persist sets a setting now and for later starts. The value may be text as it is typed; nil forgets the choice.
func (c *Config) Persist(scope Scope, key string, value any) error {
	return c.PersistAll(scope, map[string]any{key: value})
}

// PersistAll persists several settings, all or none.
func (c *Config) PersistAll(scope Scope, values map[string]any) error {
	return c.persist(scope, func(s *sources, stored map[string]any) map[string]any {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			value := values[key]
			if text, ok := value.(fmt.Stringer); ok {
				value = text.String()
			}
			path := strings.Split(key, ".")
			stored = with(stored, path, value)
			// The override lets the choice win over a flag or a variable, which no list or table has.
			if reflect.ValueOf(value).Kind() != reflect.Slice {
				s.session = with(s.session, path, value)
			}
		}
		return stored
	})
}

// Append adds an item to a stored list, keeping what other processes have added.
func (c *Config) Append(scope Scope, key, item string) error {
	return c.persist(scope, func(_ *sources, stored map[string]any) map[string]any {
		path := strings.Split(key, ".")
		list := listAt(stored, path)
		if slices.Contains(list, any(item)) {
			return stored
		}
		return with(stored, path, append(list, item))
	})
}

// Remove takes an item out of a stored list, and reports whether it was there.
func (c *Config) Remove(scope Scope, key, item string) (found bool, err error) {
	err = c.persist(scope, func(_ *sources, stored map[string]any) map[string]any {
		path := strings.Split(key, ".")
		list := listAt(stored, path)
		if found = slices.Contains(list, any(item)); !found {
			return stored
		}
		return with(stored, path, slices.DeleteFunc(slices.Clone(list), func(other any) bool { return other == item }))
	})
	return found, err
}

func (c *Config) persist(scope Scope, edit func(*sources, map[string]any) map[string]any) error {
	return c.change(func(s *sources) error {
		return c.choicesFile().Update(func(stored *choices) error {
			if scope == Everywhere {
				stored.User = edit(s, stored.User)
			} else {
				if stored.Projects == nil {
					stored.Projects = map[string]map[string]any{}
				}
				stored.Projects[s.Root] = edit(s, stored.Projects[s.Root])
			}
			// The override is checked first, as its mistakes read best and it has no unknown key passed over.
			if _, err := s.resolve(); err != nil {
				return err
			}
			s.choices = *stored
			_, err := s.resolve()
			return err
		})
	})
}

// with returns a copy of table in which path holds value, or nothing if value is nil.
func with(table map[string]any, path []string, value any) map[string]any {
	next := make(map[string]any, len(table)+1)
	maps.Copy(next, table)
	if len(path) > 1 {
		inner, _ := table[path[0]].(map[string]any)
		value = with(inner, path[1:], value)
	}
	if next[path[0]] = value; value == nil {
		delete(next, path[0])
	}
	return next
}
