package permission

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"stoker/agent/store"
)

// Redacted stands where a value from a secret file stood.
const Redacted = "[secret]"

// A vault holds the values in secret files, to know them again wherever they turn up.
type vault struct {
	mu       sync.Mutex
	read     map[string]os.FileInfo
	values   map[string]bool
	replacer *strings.Replacer
}

// Redact takes out of a text the values of the secret files that have been shared, or that a command could have read.
func (p *Policy) Redact(text string) string {
	p.vault.mu.Lock()
	replacer := p.vault.replacer
	p.vault.mu.Unlock()
	if replacer == nil {
		return text
	}
	return replacer.Replace(text)
}

// LearnSecrets has Redact know the secret files near the top of each root, which are those that programs load.
func (p *Policy) LearnSecrets() {
	const depth = 2
	p.vault.learnFiles(p.survey.of(p, p.rootPlaces(depth)).secrets...)
}

func (v *vault) learnFiles(paths ...string) {
	const largest = 256 << 10
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > largest {
			continue
		}
		v.mu.Lock()
		old := v.read[path]
		v.mu.Unlock()
		if old != nil && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
			continue
		}
		if text, err := os.ReadFile(path); err == nil {
			v.learn(string(store.Decode(text)))
			v.mu.Lock()
			v.read[path] = info
			v.mu.Unlock()
		}
	}
}

func (v *vault) learn(text string) {
	values := secretValues(text)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.values == nil {
		v.values, v.read = map[string]bool{}, map[string]os.FileInfo{}
	}
	before := len(v.values)
	for _, value := range values {
		quoted, _ := json.Marshal(value) // as it stands in a call's arguments
		v.values[value], v.values[string(quoted[1:len(quoted)-1])] = true, true
	}
	if len(v.values) == before {
		return
	}
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(v.values), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, value, Redacted)
	}
	v.replacer = strings.NewReplacer(pairs...)
}

// secretValues picks out what looks like a credential. Words such as "postgres" or "development" are
// passed over, as taking them out of other texts would spoil those.
func secretValues(text string) (values []string) {
	named := regexp.MustCompile(`(?im)(?:key|token|secret|pass|pwd|credential|auth|salt)\w*["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s,]+))|://[^/\s:]*:([^/\s@]+)@`)
	for _, match := range named.FindAllStringSubmatch(text, -1) {
		value := strings.Join(match[1:], "")
		word := len(value) < 12 && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) })
		if len(value) >= 6 && !word && !strings.ContainsAny(value[:1], "/.$") && !strings.Contains(value, "://") {
			values = append(values, value)
		}
	}
	for _, token := range regexp.MustCompile(`[\w+/-]{20,}`).FindAllString(text, -1) {
		mixed := strings.ContainsFunc(token, unicode.IsUpper) && strings.ContainsFunc(token, unicode.IsLower) && strings.ContainsFunc(token, unicode.IsDigit)
		if mixed && (token[0] != '/' || len(token) >= 64) || len(token) >= 32 && strings.Trim(token, "0123456789abcdef") == "" {
			values = append(values, token)
		}
	}
	return values
}

// SecretVariable reports whether an environment variable's name says that it holds a credential.
func SecretVariable(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToUpper(name), "_"), func(part string) bool {
		return slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIALS", "APIKEY"}, func(end string) bool { return strings.HasSuffix(part, end) })
	}) || strings.HasSuffix(strings.ToUpper(name), "_KEY")
}
