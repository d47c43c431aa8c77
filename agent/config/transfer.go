package config

import (
	"fmt"
	"reflect"
	"slices"
	"time"
)

// own returns the sources that go with the user from project to project.
func (s sources) own() sources {
	return sources{Inputs: Inputs{Getenv: func(string) string { return "" }}, user: s.user, choices: choices{User: s.choices.User}}
}

func (c *Config) resolveOwn() (*resolved, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sources.own().resolve()
}

// Own returns what the user's file and choices set, whatever a project, an editor, a variable or a flag makes of it.
func (c *Config) Own() ([]Field, error) {
	r, err := c.resolveOwn()
	return slices.DeleteFunc(r.fields(), func(f Field) bool { return !f.Own }), err
}

// Table returns settings as a file holds them.
func Table(settings []Field) map[string]any {
	table := map[string]any{}
	for _, f := range settings {
		table = with(table, f.Path, plain(reflect.ValueOf(f.Value)))
	}
	return table
}

// plain is the inverse of Field.parse.
func plain(v reflect.Value) any {
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		return fmt.Sprint(v.Interface())
	case v.Kind() == reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = plain(v.Index(i))
		}
		return list
	case v.Kind() == reflect.Struct:
		return Table(slices.DeleteFunc(fields(Field{}, v), func(f Field) bool { return reflect.ValueOf(f.Value).IsZero() }))
	case v.Kind() == reflect.String:
		return v.String()
	case v.CanInt():
		return v.Int()
	}
	return v.Interface()
}

// A Change is a setting that another machine's table would alter. Of a list that sources add to, Value holds the new items.
type Change struct {
	Field
	NeedsTrust bool
}

// Compare returns what a table would change in the user's own settings, or the first mistake in it.
func (c *Config) Compare(table map[string]any) ([]Change, error) {
	r, err := c.resolveOwn()
	if err != nil {
		return nil, err
	}
	var changes []Change
	known := r.fields() // a new entry of a table is a change even if it is 0
	compare := merger{admit: func(f Field, old reflect.Value, value any) bool {
		isNew := !slices.ContainsFunc(known, func(k Field) bool { return k.Key == f.Key })
		differs := (isNew || !reflect.DeepEqual(old.Interface(), value)) && value != "" // an empty text is no choice
		if f.appends {
			added := newItems(reflect.ValueOf(value), old.Len())
			value, differs = added.Interface(), added.Len() > 0
		}
		if f.Value = value; differs {
			changes = append(changes, Change{f, !f.tuning && f.needsTrust(old, value)})
		}
		return false
	}}
	err = compare.merge(Field{}, nil, reflect.ValueOf(&r.settings).Elem(), table)
	return changes, err
}

// newItems returns the items of a list that are not among its first few.
func newItems(list reflect.Value, known int) reflect.Value {
	added := reflect.Zero(list.Type())
	old := plain(list.Slice(0, known)).([]any)
	for i := known; i < list.Len(); i++ {
		if item := plain(list.Index(i)); !slices.ContainsFunc(old, func(other any) bool { return reflect.DeepEqual(item, other) }) {
			added = reflect.Append(added, list.Index(i))
		}
	}
	return added
}

// Adopt makes changes the user's choices for every project, all or none.
func (c *Config) Adopt(changes []Change) error {
	return c.persist(Everywhere, func(s *sources, stored map[string]any) map[string]any {
		for _, change := range changes {
			value := plain(reflect.ValueOf(change.Value))
			if change.appends {
				value = append(listAt(stored, change.Path), value.([]any)...)
			}
			if stored = with(stored, change.Path, value); valueAt(s.session, change.Path) != nil {
				s.session = with(s.session, change.Path, nil)
			}
		}
		return stored
	})
}

func valueAt(table map[string]any, path []string) any {
	var found any = table
	for _, name := range path {
		table, _ := found.(map[string]any)
		found = table[name]
	}
	return found
}

func listAt(table map[string]any, path []string) []any {
	list, _ := valueAt(table, path).([]any)
	return list
}
