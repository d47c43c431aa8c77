package scenario

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
	"stoker/agent/ui"
)

// A script is one scenario in progress.
type script struct {
	t      *testing.T
	front  Front
	setup  Setup
	driver Driver
	model  *llmtest.Server
	expand func(string) string
	wanted map[string]string

	replies []llmtest.Reply
	answers []ui.Answer
	last    Outcome
}

func (s *script) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.setup.Dir, name)
}

func (s *script) stop() {
	if s.driver != nil {
		s.driver.Close()
		s.driver, s.setup.Continue = nil, true
	}
}

func (s *script) step(line string) error {
	line, negated := strings.CutPrefix(line, "! ")
	verb, rest, _ := strings.Cut(line, " ")
	switch verb {
	case "fronts":
	case "need":
		kit.Need(s.t, rest)
	case "flags":
		s.setup.Flags = strings.Fields(rest)
	case "env":
		s.setup.Env = append(s.setup.Env, rest)
	case "<":
		s.replies = append(s.replies, llmtest.Reply{})
		fallthrough
	case "<+":
		return extend(&s.replies[len(s.replies)-1], rest)
	case "answer":
		s.answers = append(s.answers, parseAnswer(rest))
	case ">", "!>":
		return s.send(rest, verb == "!>")
	case "restart":
		s.stop()
	case "write":
		name, literal := cutName(rest)
		text, err := strconv.Unquote(literal)
		kit.Write(s.t, s.path(name), text)
		return err
	case "sh":
		cmd := exec.Command("bash", "-ec", rest)
		cmd.Dir, cmd.Env = s.setup.Dir, s.setup.Env
		out, err := cmd.CombinedOutput()
		s.last = Outcome{Out: string(out)}
		return verdict(err == nil, negated, fmt.Sprint(err))
	default:
		holds, actual, err := s.check(verb, rest)
		return errors.Join(err, verdict(holds, negated, actual))
	}
	return nil
}

func verdict(holds, negated bool, actual string) error {
	if holds == negated {
		return fmt.Errorf("does not hold:\n%s", actual)
	}
	return nil
}

// cutName splits off a file's name, which may be quoted.
func cutName(text string) (name, rest string) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		name, _ = strconv.Unquote(quoted)
		return name, strings.TrimPrefix(text[len(quoted):], " ")
	}
	name, rest, _ = strings.Cut(text, " ")
	return name, rest
}

func extend(reply *llmtest.Reply, text string) (err error) {
	verb, rest, _ := strings.Cut(text, " ")
	first, more, _ := strings.Cut(rest, " ")
	switch verb {
	case "say":
		reply.Text += strings.NewReplacer(`\\n`, `\n`, `\n`, "\n").Replace(rest)
	case "think":
		reply.Thinking += rest
	case "call":
		reply.Calls = append(reply.Calls, llm.Call{Name: first, Args: more})
	case "status":
		reply.Text = more
		reply.Status, err = strconv.Atoi(first)
	case "tokens":
		reply.Usage.Input, err = strconv.Atoi(first)
	case "truncated":
		reply.Truncated = true
	default:
		err = errors.New("no such kind of reply")
	}
	return err
}

func parseAnswer(text string) (answer ui.Answer) {
	text, answer.Reason, _ = strings.Cut(text, " reason=")
	text, chosen, some := strings.Cut(text, " chosen=")
	if answer.Value = text; some {
		answer.Chosen = strings.Split(chosen, ",")
	}
	return answer
}

func (s *script) send(line string, mustFail bool) error {
	if s.driver == nil {
		s.driver = s.front.Start(s.t, s.setup)
	}
	s.model.Add(s.replies...)
	s.replies = nil
	var asked string
	s.last = s.driver.Send(line, func(q ui.Question) (answer ui.Answer, ok bool) {
		asked += "question: " + q.Message + "\n" + q.Detail + "\n" + ui.Output(ui.Diff{Files: q.Files})
		for _, option := range q.Options {
			asked += "option " + option.ID + ": " + option.Label + "\n"
		}
		if ok = len(s.answers) > 0; ok {
			answer, s.answers = s.answers[0], s.answers[1:]
		}
		return answer, ok
	})
	s.last.Err = asked + s.last.Err
	switch {
	case s.last.Failed != mustFail:
		return fmt.Errorf("failed: %v", s.last.Failed)
	case s.model.Pending() > 0 || len(s.answers) > 0:
		return fmt.Errorf("left over: %d replies, %d answers", s.model.Pending(), len(s.answers))
	}
	return nil
}

func (s *script) check(verb, rest string) (holds bool, actual string, err error) {
	requests := s.model.Requests()
	switch verb {
	case "out":
		actual = s.last.Out
	case "err":
		actual = s.last.Err
	case "exit":
		return s.last.Exit == nil || strconv.Itoa(*s.last.Exit) == rest, "another exit status", nil
	case "requests":
		return strconv.Itoa(len(requests)) == rest, strconv.Itoa(len(requests)), nil
	case "request":
		first, more, _ := strings.Cut(rest, " ")
		n := len(requests)
		if given, err := strconv.Atoi(first); err == nil {
			n, rest = given, more
		}
		if n < 1 || n > len(requests) {
			return false, "", fmt.Errorf("there are %d requests", len(requests))
		}
		actual = render(requests[n-1])
	case "sent":
		for _, r := range requests {
			actual += render(r)
		}
	case "exists":
		_, err := os.Lstat(s.path(rest))
		return err == nil, fmt.Sprint(err), nil
	case "file", "cmp":
		var name string
		name, rest = cutName(rest)
		data, err := os.ReadFile(s.path(name))
		if actual = string(data); err != nil {
			return false, "", err
		}
		if verb == "cmp" {
			want, ok := s.wanted[rest]
			if !ok {
				want, err = strconv.Unquote(rest)
			}
			return actual == want, fmt.Sprintf("got  %q\nwant %q", actual, want), err
		}
	default:
		return false, "", errors.New("no such step")
	}
	holds, err = regexp.MatchString("(?m)"+rest, actual)
	return holds, actual, err
}

func render(r llmtest.Request) string {
	text := "system: " + r.System + "\ntools: " + strings.Join(r.Tools, " ") + "\n"
	for _, m := range r.Messages {
		text += fmt.Sprintf("%s: %s%s\n", m.Role, m.Text, strings.Repeat("[image]", len(m.Images)))
		for _, call := range m.Calls {
			text += "call: " + call.Name + " " + call.Args + "\n"
		}
	}
	return text
}
