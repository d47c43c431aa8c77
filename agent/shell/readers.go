package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A reader notes what a call reads, and reports whether reading is all that it does.
type reader func(*call) bool

const digits = "0123456789"

// readerOf is the built-in list of read-only commands.
func readerOf(name string) reader {
	switch name {
	case "echo", "pwd", "true", "false", ":", "exit", "sleep", "seq", "tr", "basename", "dirname", "which", "type", "uname", "whoami", "id", "nproc", "uptime", "free", "df":
		return func(*call) bool { return true }
	case "printf": // -v and %n assign to a name, whose subscript is code
		return func(c *call) bool {
			return len(c.words) > 1 && !hasHole(c.words[1]) && !strings.HasPrefix(c.words[1], "-") && !regexp.MustCompile(`%[^a-zA-Z]*[hjlLtz]*n`).MatchString(c.words[1])
		}
	case "date":
		return func(c *call) bool {
			given, ok := flags{"uR", "utc iso-8601"}.parse(c.words[1:])
			return ok && !hasHole(c.words...) && !slices.ContainsFunc(given.operands, func(word string) bool { return !strings.HasPrefix(word, "+") })
		}
	case "test", "[":
		return test
	case "ls":
		return files(names, flags{"1aAbBcCdfFgGhiklmnopqQrRsStuUvxXI:", "all almost-all color classify directory human-readable recursive reverse group-directories-first sort= time-style= ignore="})
	case "tree":
		return files(names, flags{"adfFhinpsCDL:I:P:", "dirsfirst noreport gitignore prune"})
	case "du":
		return files(names, flags{"abchkmsxd:", "max-depth= summarize human-readable apparent-size exclude="})
	case "stat":
		return files(names, flags{"Lc:", "format= printf="})
	case "realpath", "readlink":
		return files(names, flags{short: "efm"})
	case "cat":
		return files(contents, flags{"AbeEnstTuv", "number show-all"})
	case "head", "tail":
		return files(contents, flags{digits + "qvn:c:", "lines= bytes= quiet"})
	case "wc":
		return files(contents, flags{"clmwL", "bytes chars lines words"})
	case "nl":
		return files(contents, flags{short: "b:n:s:v:w:"})
	case "cut":
		return files(contents, flags{"sb:c:d:f:", "delimiter= fields= complement"})
	case "sort":
		return files(contents, flags{"bdfghMnrsuVzk:t:", "numeric-sort reverse unique"})
	case "od":
		return files(contents, flags{short: "abcdvxA:j:N:t:"})
	case "tac", "rev", "file", "cmp", "md5sum", "sha1sum", "sha256sum":
		return files(contents, flags{})
	case "uniq": // a second operand is written to
		return func(c *call) bool {
			given, ok := flags{short: "cdiu"}.parse(c.words[1:])
			c.reads(contents, given.operands...)
			return ok && len(given.operands) < 2
		}
	case "gofmt":
		return func(c *call) bool {
			rest := slices.DeleteFunc(slices.Clone(c.words[1:]), func(word string) bool { return slices.Contains([]string{"-l", "-d", "-s", "-e"}, word) })
			return files(contents, flags{})(&call{walker: c.walker, dir: c.dir, spelled: c.spelled, words: append([]string{name}, rest...)})
		}
	case "diff":
		return diff
	case "grep", "egrep", "fgrep":
		return grep
	case "rg":
		return ripgrep
	case "find":
		return find
	case "sed":
		return scripted(flags{"nErue:", "quiet"}, sedPrints)
	case "awk":
		return scripted(flags{short: "F:"}, func(program string) bool {
			return regexp.MustCompile(`^(NR *[<>=]=? *\d+ *(&& *)?)*(\{ *print( *\$(\d+|NF),?| NR,?)* *\})?$`).MatchString(program)
		})
	case "jq":
		return scripted(flags{"cejMnrsS", "raw-output compact-output"}, func(filter string) bool {
			return !regexp.MustCompile(`(?i)env|import|include|modulemeta`).MatchString(filter)
		})
	case "git":
		return git
	case "go":
		return goCommand
	case "ps": // other forms print the environments of processes
		return exactly("", "aux", "ax", "-e", "-ef", "-A")
	case "docker":
		return exactly("ps", "ps -a", "images", "--version")
	case "node", "npm", "python", "python3", "gcc", "clang", "make": // not cargo, whose toolchain a project can name
		return exactly("--version")
	case "set":
		return exactly("-e", "-eu", "-x", "-ex", "-o pipefail", "-eo pipefail", "-euo pipefail")
	}
	return nil
}

func exactly(forms ...string) reader {
	return func(c *call) bool { return slices.Contains(forms, strings.Join(c.words[1:], " ")) }
}

// parse sorts out a reader's arguments. A hole may become any options and operands.
func (c *call) parse(known flags) (arguments, bool) {
	if hasHole(c.words...) {
		c.reads(contents, hole)
	}
	return known.parse(c.words[1:])
}

// files is for a program whose operands are all paths.
func files(how depth, known flags) reader {
	return func(c *call) bool {
		given, ok := c.parse(known)
		if how == names && len(given.operands) == 0 {
			given.operands = []string{"."}
		}
		if ok {
			c.reads(how, given.operands...)
		}
		return ok
	}
}

// scripted is for a program that takes a script, and then paths.
func scripted(known flags, harmless func(script string) bool) reader {
	return func(c *call) bool {
		given, ok := c.parse(known)
		scripts := slices.DeleteFunc(given.values("e"), func(string) bool { return !strings.Contains(known.short, "e:") })
		if len(scripts) == 0 && len(given.operands) > 0 {
			scripts, given.operands = given.operands[:1], given.operands[1:]
		}
		if ok = ok && !slices.ContainsFunc(scripts, func(script string) bool { return !harmless(script) }); ok {
			c.reads(contents, given.operands...)
		}
		return ok
	}
}

// sedPrints accepts p, d, q, = and s, without the commands and flags that read, write or execute.
func sedPrints(script string) bool {
	const (
		regex   = `(?:[^/\\\n\[]|\\.|\[\^?[^/\\\n\[\]^][^/\\\n\[\]]*\])*`
		address = `(?:\d+|\$|/` + regex + `/)`
		command = ` *(?:` + address + `(?:,(?:` + address + `|\+\d+))?!?)? *(?:[pdq=]|s/` + regex + `/(?:[^/\\\n]|\\.)*/[gpiI\d]*) *`
	)
	return regexp.MustCompile(`^` + command + `(?:;` + command + `)*;?$`).MatchString(script)
}

func test(c *call) bool {
	for i, word := range c.words[1:] {
		if hasHole(word) || word == "-v" || word == "-R" { // these take a name, whose subscript is code
			return false
		}
		if slices.Contains([]string{"-e", "-f", "-d", "-s", "-r", "-w", "-x", "-L"}, c.words[i]) {
			c.reads(names, word)
		}
	}
	return true
}

func goCommand(c *call) bool {
	if len(c.words) < 2 || hasHole(c.words...) {
		return false
	}
	return c.words[1] == "version" && len(c.words) == 2 ||
		c.words[1] == "env" && !slices.ContainsFunc(c.words[2:], func(word string) bool { return strings.HasPrefix(word, "-") && word != "-json" })
}

func diff(c *call) bool {
	given, ok := c.parse(flags{"abBciNpqrsuwyU:", "brief recursive unified color"})
	c.readsTrees(tree{follows: true}, given.operands)
	return ok
}

func grep(c *call) bool {
	given, ok := c.parse(flags{
		digits + "abcEFGhHiIlLnoPqrRsvwxzZA:B:C:e:m:",
		"color colour count extended-regexp fixed-strings perl-regexp files-with-matches files-without-match ignore-case invert-match line-number " +
			"line-buffered no-filename with-filename no-messages null only-matching quiet recursive word-regexp binary-files= " +
			"after-context= before-context= max-count= regexp= include= exclude= exclude-dir=",
	})
	paths := given.operands
	if !given.has("e", "regexp") && len(paths) > 0 {
		paths = paths[1:]
	}
	if ok && !given.has("r", "R", "recursive") {
		c.reads(contents, paths...)
		return true
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	c.readsTrees(tree{follows: given.has("R"), skips: given.grepSkips}, paths)
	return ok
}

// grepSkips follows grep: the last filter that matches decides, and else the kind of the first.
func (a arguments) grepSkips(name string, folder bool) bool {
	skips, first := false, true
	for _, o := range a.options {
		// A bracket is left to grep's own reading: it is taken to let a file in, and to keep none out.
		matches, _ := path.Match(o.value, name)
		if strings.ContainsAny(o.value, `[/\`) {
			matches = o.name == "include"
		}
		switch {
		case folder:
			skips = skips || o.name == "exclude-dir" && matches
		case o.name == "include" || o.name == "exclude":
			if matches || first {
				skips = matches == (o.name == "exclude")
			}
			first = false
		}
	}
	return skips
}

// ripgrep asks rg itself which files it would search, as ignore files and types decide that.
func ripgrep(c *call) bool {
	given, ok := c.parse(flags{
		"0.acFHiIlnNoPqsSuUvwxA:B:C:e:g:m:M:r:t:T:d:",
		"count count-matches files files-with-matches files-without-match fixed-strings heading no-heading hidden no-ignore no-ignore-vcs ignore-case smart-case " +
			"case-sensitive invert-match line-number no-line-number column with-filename no-filename only-matching multiline multiline-dotall pcre2 json vimgrep " +
			"word-regexp no-messages stats trim version color= sort= after-context= before-context= context= max-count= max-columns= max-depth= regexp= glob= iglob= type= type-not= replace=",
	})
	paths := given.operands
	if !given.has("e", "regexp", "files") && len(paths) > 0 {
		paths = paths[1:]
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	switch {
	case !ok || hasHole(c.words...) || c.dir == "" || c.Probe == nil:
		c.readsTrees(tree{follows: true}, paths)
		return ok
	case given.has("files", "version"):
		c.reads(names, paths...)
		return true
	}
	c.reads(contents, paths...)
	if paths = slices.DeleteFunc(slices.Clone(paths), func(word string) bool { return !isFolder(c.abs(word)) }); len(paths) == 0 {
		return true
	}
	argv := []string{"rg", "--files", "--null"}
	for _, o := range given.options {
		switch o.name {
		case ".", "u":
			argv = append(argv, "-"+o.name)
		case "hidden", "no-ignore", "no-ignore-vcs":
			argv = append(argv, "--"+o.name)
		case "g", "t", "T", "d":
			argv = append(argv, "-"+o.name, o.value)
		case "glob", "iglob", "type", "type-not", "max-depth":
			argv = append(argv, "--"+o.name+"="+o.value)
		}
	}
	listed, err := c.probe("", slices.Concat(argv, []string{"--"}, paths)...)
	if err != nil {
		c.readsTrees(tree{}, paths)
	}
	for name := range strings.SplitSeq(listed, "\x00") {
		if file := c.abs(name); name != "" && c.Secret(path.Clean(file)) {
			c.reaches(file)
		}
	}
	return true
}

func find(c *call) bool {
	args, ok := c.words[1:], true
	if hasHole(args...) {
		c.reads(names, hole)
	}
	starts := slices.IndexFunc(append(slices.Clip(args), "!"), func(word string) bool { return strings.HasPrefix(word, "-") || word == "!" || word == "(" })
	if c.reads(names, args[:starts]...); starts == 0 {
		c.reads(names, ".")
	}
	for i := starts; i < len(args); i++ {
		switch args[i] {
		case "(", ")", "!", "-not", "-a", "-and", "-o", "-or", "-print", "-print0", "-prune", "-empty", "-ls", "-quit", "-executable", "-depth", "-xdev":
		case "-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex", "-type", "-maxdepth", "-mindepth", "-size", "-mtime", "-mmin", "-newer", "-perm", "-printf":
			i++
		case "-exec", "-execdir", "-ok", "-okdir":
			var words []string
			for i++; i < len(args) && args[i] != ";" && (args[i] != "+" || args[i-1] != "{}"); i++ {
				words = append(words, strings.ReplaceAll(args[i], "{}", hole))
			}
			c.inner(words)
			ok = false
		default:
			ok = false
		}
	}
	return ok
}
