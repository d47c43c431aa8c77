package shell

import (
	"slices"
	"strings"
)

// flags lists the options that are known to be harmless. Any other, even an abbreviation, is not understood.
type flags struct {
	short string // as for getopt: a letter that takes a value is followed by ":"
	long  string // names between spaces; one that takes the next word as its value ends in "="
}

type option struct{ name, value string }

// arguments are a command's words after its name, sorted out.
type arguments struct {
	options  []option
	operands []string
}

func (a arguments) has(names ...string) bool { return len(a.values(names...)) > 0 }

func (a arguments) values(names ...string) (values []string) {
	for _, o := range a.options {
		if slices.Contains(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// parse takes options wherever they stand, as GNU programs do.
func (f flags) parse(words []string) (arguments, bool) { return f.scan(words, false) }

// leading takes options up to the first operand.
func (f flags) leading(words []string) (arguments, bool) { return f.scan(words, true) }

func (f flags) scan(words []string, stop bool) (a arguments, ok bool) {
	long := strings.Fields(f.long)
	ok = true
	for i := 0; i < len(words); i++ {
		word := words[i]
		next := func() string {
			if i++; i < len(words) {
				return words[i]
			}
			return ""
		}
		switch {
		case word == "--":
			a.operands = append(a.operands, words[i+1:]...)
			return a, ok
		case word == "-" || !strings.HasPrefix(word, "-"):
			if stop {
				a.operands = words[i:]
				return a, ok
			}
			a.operands = append(a.operands, word)
		case strings.HasPrefix(word, "--"):
			name, value, attached := strings.Cut(word[2:], "=")
			if valued := slices.Contains(long, name+"="); valued && !attached {
				value = next()
			} else if !valued && !slices.Contains(long, name) {
				ok = false
			}
			a.options = append(a.options, option{name, value})
		default:
			ok = f.cluster(&a, word[1:], next) && ok
		}
	}
	return a, ok
}

func (f flags) cluster(a *arguments, letters string, next func() string) bool {
	for ; letters != ""; letters = letters[1:] {
		o := option{name: letters[:1]}
		switch {
		case o.name == ":" || !strings.Contains(f.short, o.name):
			return false
		case strings.Contains(f.short, o.name+":"):
			if o.value = letters[1:]; o.value == "" {
				o.value = next()
			}
			a.options = append(a.options, o)
			return true
		}
		a.options = append(a.options, o)
	}
	return true
}
