package config

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Field describes one setting, and holds its value where it comes from a Config.
type Field struct {
	Key     string   // dotted: "permissions.allow"
	Path    []string // the parts of Key, which may hold dots themselves
	Help    string
	Default string
	Values  []string
	Secret  bool
	Safe    bool // a project may set it before it is trusted
	Value   any
	Source  string
	Own     bool // Source is the user's file, or their choice for every project

	appends bool
	ownOnly bool
	tuning  bool
}

// TopLevel reports whether the setting has a STOKER_ variable and, unless it is secret, a flag.
func (f Field) TopLevel() bool {
	return !strings.Contains(f.Key, ".") && reflect.TypeOf(f.Value).Kind() != reflect.Map
}

// Variable returns the name of a top-level setting's environment variable.
func (f Field) Variable() string { return "STOKER_" + strings.ToUpper(f.Key) }

// Fields describes every setting, with zero values.
func Fields() []Field { return Settings{}.Fields() }

// Fields describes every setting, with its value.
func (s Settings) Fields() []Field { return fields(Field{}, reflect.ValueOf(s)) }

func fields(f Field, value reflect.Value) []Field {
	var all []Field
	switch {
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			all = append(all, fields(f.member(value.Type().Field(i)), value.Field(i))...)
		}
	case value.Kind() == reflect.Map && value.Len() > 0:
		for _, key := range value.MapKeys() {
			all = append(all, fields(f.entry(key.String()), value.MapIndex(key))...)
		}
		slices.SortStableFunc(all, func(a, b Field) int { return strings.Compare(a.Key, b.Key) })
	default:
		f.Value = value.Interface()
		all = append(all, f)
	}
	return all
}

// member describes a field of the struct that f describes.
func (f Field) member(field reflect.StructField) Field {
	m := f.entry(field.Tag.Get("toml"))
	m.Help, m.Default, m.Values = field.Tag.Get("help"), field.Tag.Get("default"), nil
	m.Safe = f.Safe || field.Tag.Get("project") == "safe"
	m.ownOnly = f.ownOnly || field.Tag.Get("project") == "never"
	m.tuning = f.tuning || field.Tag.Get("project") == "tuning"
	m.Secret = f.Secret || field.Tag.Get("secret") == "true"
	m.appends = field.Tag.Get("merge") == "append"
	if values := field.Tag.Get("values"); values != "" {
		m.Values = strings.Split(values, ",")
	}
	return m
}

// entry describes a key of the table that f describes.
func (f Field) entry(name string) Field {
	f.Key, f.Path = strings.TrimPrefix(f.Key+"."+name, "."), append(slices.Clip(f.Path), name)
	return f
}

// needsTrust reports whether a value from somebody else could widen a permission, run a command or move data.
func (f Field) needsTrust(old reflect.Value, value any) bool {
	mode, isMode := value.(Mode)
	return !f.Safe && (!isMode || mode.Wider(Mode(old.String())))
}

// A mistake is a wrong key or value in one source.
type mistake struct {
	path []string
	err  error
}

func (m *mistake) Error() string { return strings.Join(m.path, ".") + ": " + m.err.Error() }

// A merger writes one source's values over the settings.
type merger struct {
	lenient bool                                 // pass over unknown keys and empty values
	admit   func(Field, reflect.Value, any) bool // decides on each value, given the old and the new
}

func (m merger) merge(f Field, path []string, into reflect.Value, value any) error {
	if m.lenient && (value == nil || value == "") {
		return nil
	}
	if into.Kind() != reflect.Struct && into.Kind() != reflect.Map {
		parsed := reflect.New(into.Type()).Elem()
		if err := f.parse(parsed, value); err != nil {
			return &mistake{path, err}
		}
		if f.appends {
			parsed = reflect.AppendSlice(into, parsed)
		}
		if m.admit(f, into, parsed.Interface()) {
			into.Set(parsed)
		}
		return nil
	}
	table, ok := value.(map[string]any)
	if !ok {
		return &mistake{path, errors.New("it must be a table")}
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		merge := m.mergeMember
		if into.Kind() == reflect.Map {
			merge = m.mergeEntry
		}
		if err := merge(f, append(slices.Clip(path), name), into, table[name]); err != nil {
			return err
		}
	}
	return nil
}

func (m merger) mergeMember(f Field, path []string, into reflect.Value, value any) error {
	var known []string
	for i := range into.NumField() {
		field := into.Type().Field(i)
		if known = append(known, field.Tag.Get("toml")); known[i] == path[len(path)-1] {
			return m.merge(f.member(field), path, into.Field(i), value)
		}
	}
	if m.lenient {
		return nil
	}
	return &mistake{path, fmt.Errorf("no such setting; did you mean %s?", Nearest(path[len(path)-1], known))}
}

func (m merger) mergeEntry(f Field, path []string, into reflect.Value, value any) error {
	name := reflect.ValueOf(path[len(path)-1])
	entry := reflect.New(into.Type().Elem()).Elem()
	if old := into.MapIndex(name); old.IsValid() {
		entry.Set(old)
	}
	admitted, admit := false, m.admit
	m.admit = func(f Field, old reflect.Value, value any) bool {
		ok := admit(f, old, value)
		admitted = admitted || ok
		return ok
	}
	if err := m.merge(f.entry(name.String()), path, entry, value); err != nil || !admitted {
		return err
	}
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	into.SetMapIndex(name, entry)
	return nil
}

// parse sets into from a value of TOML or JSON, or from text as it is typed.
func (f Field) parse(into reflect.Value, value any) error {
	given := reflect.ValueOf(value)
	if into.Kind() == reflect.Slice {
		return f.parseList(into, given)
	}
	if !given.IsValid() || given.Kind() == reflect.Slice || given.Kind() == reflect.Map {
		return errors.New("it must be a single value")
	}
	text := fmt.Sprint(value)
	if number, ok := value.(float64); ok {
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if into.Kind() == reflect.String && given.Kind() != reflect.String {
		return fmt.Errorf("it must be a string: put %s in quotes", text)
	}
	if err := parseText(into, text); err != nil {
		return err
	}
	if f.Values != nil && !slices.Contains(f.Values, into.String()) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(f.Values, ", "))
	}
	return nil
}

func (f Field) parseList(into, given reflect.Value) error {
	if given.Kind() != reflect.Slice {
		return errors.New(`it must be a list, such as ["a", "b"]`)
	}
	into.Set(reflect.MakeSlice(into.Type(), given.Len(), given.Len()))
	items := merger{admit: func(Field, reflect.Value, any) bool { return true }}
	for i := range given.Len() {
		if err := items.merge(Field{Values: f.Values}, []string{"item " + strconv.Itoa(i+1)}, into.Index(i), given.Index(i).Interface()); err != nil {
			return err
		}
	}
	return nil
}

func parseText(into reflect.Value, text string) error {
	switch target := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		d, err := time.ParseDuration(text)
		if *target = d; err != nil || d < 0 {
			return fmt.Errorf("%q is not a duration, such as 30s or 5m", text)
		}
	case *bool:
		*target = slices.Contains([]string{"true", "on", "yes", "1"}, strings.ToLower(text))
		if !*target && !slices.Contains([]string{"false", "off", "no", "0"}, strings.ToLower(text)) {
			return fmt.Errorf("%q is neither true nor false", text)
		}
	case *int:
		n, err := strconv.Atoi(text)
		if *target = n; err != nil || n < 0 {
			return fmt.Errorf("%q is not a whole number of 0 or more", text)
		}
	case *float64:
		n, err := strconv.ParseFloat(text, 64)
		if *target = n; err != nil || !(n >= 0) {
			return fmt.Errorf("%q is not a number of 0 or more", text)
		}
	default:
		into.SetString(text)
	}
	return nil
}
