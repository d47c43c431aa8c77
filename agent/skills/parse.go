package skills

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"stoker/agent/ui"
)

// maxDescription is the Agent Skills format's limit, in characters.
const maxDescription = 1024

// parse fills in a skill from its text.
func parse(s Skill, text string) Skill {
	front, body := splitFront(text)
	fields := frontFields(front)
	if !s.Template {
		s.Name = cmp.Or(fields["name"], s.Name)
	}
	s.Name = strings.Join(strings.FieldsFunc(s.Name, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r) || strings.ContainsRune(`/\"'`, r)
	}), "-")
	described := strings.Join(strings.Fields(fields["description"]), " ")
	firstLine, _, _ := strings.Cut(strings.TrimLeft(body, "# "), "\n")
	s.Description = ui.OneLine(cmp.Or(described, firstLine), maxDescription)
	s.Hint = ui.OneLine(fields["argument-hint"], 80)
	s.ForUser = !strings.EqualFold(fields["user-invocable"], "false")
	s.ForModel = !strings.EqualFold(fields["disable-model-invocation"], "true") && (described != "" || !s.Template)
	switch {
	case s.Name == "":
		s.Problem = "it has no name; give it one"
	case body == "":
		s.Problem = "it has no instructions; write them below the front matter"
	}
	return s
}

// splitFront parts the front matter from the rest.
func splitFront(text string) (front, body string) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i := 1; i < len(lines) && strings.TrimSpace(lines[0]) == "---"; i++ {
		if strings.TrimRight(lines[i], " \t") == "---" {
			return strings.Join(lines[1:i], "\n"), strings.TrimSpace(strings.Join(lines[i+1:], "\n"))
		}
	}
	return "", strings.TrimSpace(text)
}

// frontFields reads each key on its own, and takes a value as it stands where it is no YAML scalar:
// people write "description: Use when: ..." and "argument-hint: [a] [b]", and other agents accept that.
func frontFields(front string) map[string]string {
	var entries []string
	for line := range strings.Lines(front) {
		if len(entries) > 0 && strings.ContainsAny(line[:1], " \t\n") {
			entries[len(entries)-1] += line
		} else {
			entries = append(entries, line)
		}
	}
	fields := map[string]string{}
	for _, entry := range entries {
		if key, value, ok := strings.Cut(entry, ":"); ok && yaml.Unmarshal([]byte(entry), &fields) != nil {
			fields[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return fields
}

// expand puts the arguments in, and reports whether the text has a place for them.
// A skill often holds shell code, so without positional only $ARGUMENTS is one.
func expand(text, typed string, words []string, positional bool) (_ string, used bool) {
	places := regexp.MustCompile(`\\?\$(?:ARGUMENTS|@|(\d+(?:[.,]\d+)?)|\{([1-9])(?::-([^}]*))?\}|\{@:([1-9])\})`)
	word := func(digit string) string {
		if n, _ := strconv.Atoi(digit); n <= len(words) { // the pattern admits only numbers
			return words[n-1]
		}
		return ""
	}
	text = places.ReplaceAllStringFunc(text, func(place string) string {
		m := places.FindStringSubmatch(place)
		bare, braced, fallback, from := m[1], m[2], m[3], m[4]
		if price := len(bare) > 1 || bare == "0"; price || !positional && !strings.HasSuffix(place, "$ARGUMENTS") {
			return place
		}
		if escaped, ok := strings.CutPrefix(place, `\`); ok {
			return escaped
		}
		switch used = true; {
		case from != "":
			return strings.Join(words[min(int(from[0]-'1'), len(words)):], " ")
		case bare+braced != "":
			return cmp.Or(word(bare+braced), fallback)
		}
		return typed
	})
	return text, used
}
