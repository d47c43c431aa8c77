package konfig

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"stoker/agent/config"
	"stoker/agent/store"
)

// A sieve finds keys: those that the user is known to have, and whatever in a setting looks like one.
type sieve struct {
	known                      []string
	reference, named, opaque   *regexp.Regexp
	onlyReference, credentials *regexp.Regexp
}

// shortestKey keeps a value such as "debug" or "1" from being looked for everywhere.
const shortestKey = 12

func newSieve(settings []config.Field, variables []string) sieve {
	const (
		reference = `\$\{?[A-Za-z_]\w*\}?`
		word      = `(?:key|token|secret|passw(?:or)?d|auth|authorization|credentials?|cookie|pat)`
	)
	s := sieve{
		reference:     regexp.MustCompile(reference),
		onlyReference: regexp.MustCompile(`^(?i:(?:bearer|basic|token) )?\$\{[A-Za-z_]\w*\}$`),
		// In an address: a user's name, a value in the query or the fragment, or a UUID in the path.
		credentials: regexp.MustCompile(`(?i)://[^/\s]*[^/\s$]@|://\S*[?&#][^=\s]+=[^$&\s]|://\S*[?#][^=&\s]+(?:\s|$)|://\S*/[0-9a-f]{8}-[0-9a-f-]{27}`),
		named: regexp.MustCompile(`(?i)` + word + `["']?=["']?[^$\s"'*]|-` + word + `:? +["']?[^$\s"'*-]|` + word + `":\s*"[^$]|` +
			`\bbearer +[\w+/.=-]{8}|authorization: *(?:\w+ +)?[\w+/.=-]+(?:["']|$)|\s(?:-u|--user) +["']?[^\s:]+:[^$\s]|\b(?:sk|pk|ghp|gho|github_pat|glpat|xox\w|hf|gsk|xai)[-_][\w-]{12}`),
		opaque: regexp.MustCompile(`[A-Za-z0-9]{20,}`),
	}
	for _, f := range settings {
		// An MCP server's variables also hold paths and switches, which may well stand elsewhere.
		if text, ok := f.Value.(string); ok && f.Secret && !s.onlyReference.MatchString(text) && (!slices.Contains(f.Path, "env") || s.suspects(f.Key+"="+text)) {
			variables = append(variables, strings.TrimPrefix(text, "Bearer "))
		}
	}
	s.known = slices.DeleteFunc(variables, func(key string) bool { return len(key) < shortestKey })
	return s
}

// knows reports whether a text holds one of the user's keys.
func (s sieve) knows(text string) bool {
	text = store.Decode(text)
	return slices.ContainsFunc(s.known, func(key string) bool { return strings.Contains(text, key) })
}

// suspects reports whether a setting's text may hold a key. The name of a variable is none.
func (s sieve) suspects(text string) bool {
	bare := s.reference.ReplaceAllString(text, "$$")
	return s.knows(text) || s.credentials.MatchString(bare) || s.named.MatchString(bare) ||
		slices.ContainsFunc(s.opaque.FindAllString(bare, -1), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
}

// sift returns the settings that hold no key, and the names of the others.
func (s sieve) sift(settings []config.Field) (kept []config.Field, leftOut []string) {
	var servers []string // without its address or its arguments, the rest of a server is of no use
	for _, f := range settings {
		list := reflect.ValueOf(f.Value)
		switch text := fmt.Sprint(f.Value); {
		case f.Secret && !s.onlyReference.MatchString(text):
			leftOut = append(leftOut, f.Key)
		case f.Secret || !s.suspects(text):
			kept = append(kept, f)
		case f.Path[0] == "mcp_servers":
			servers, leftOut = append(servers, f.Path[1]), append(leftOut, "mcp_servers."+f.Path[1])
		case list.Kind() == reflect.Slice:
			clean := reflect.Zero(list.Type())
			for i, item := range list.Seq2() {
				if s.suspects(fmt.Sprint(item)) {
					leftOut = append(leftOut, fmt.Sprintf("%s (item %d)", f.Key, i.Int()+1))
				} else {
					clean = reflect.Append(clean, item)
				}
			}
			f.Value = clean.Interface()
			kept = append(kept, f)
		default:
			leftOut = append(leftOut, f.Key)
		}
	}
	kept = slices.DeleteFunc(kept, func(f config.Field) bool { return f.Path[0] == "mcp_servers" && slices.Contains(servers, f.Path[1]) })
	return kept, slices.Compact(leftOut)
}
