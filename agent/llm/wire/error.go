package wire

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"stoker/agent/llm"
)

// A Kind says what can be done about an Error.
type Kind int

// The kinds.
const (
	Refused     Kind = iota // the request itself is at fault
	Overloaded              // a passing fault of the server
	Throttled               // too many requests for now
	Cut                     // the connection or the stream broke off
	Silent                  // the idle timeout passed
	Unreachable             // nothing answers at the address
	Quota                   // the credit or the quota is spent
	BadKey
	NotFound // no such model or address
	TooLong  // more than the window holds
	BadCall  // the provider could not parse the model's call
	NoTools  // the model cannot call tools
	NoImages // the model takes no images
)

// An Error is one failed attempt.
type Error struct {
	Kind    Kind
	Status  int // 0 inside a stream
	Message string
	Wait    time.Duration // how long the provider asks us to wait
	Window  int           // the model's window, where the provider names it
}

func (e *Error) Error() string { return e.Message }

// Is lets callers test for llm.ErrTooLong.
func (e *Error) Is(target error) bool { return e.Kind == TooLong && target == llm.ErrTooLong }

// lost reports whether the connection failed, as opposed to the provider saying so.
func (e *Error) lost() bool { return e.Kind == Cut || e.Kind == Silent }

func networkError(err error) *Error {
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err // without the address, which may hold a secret
	}
	e := &Error{Kind: Cut, Message: err.Error()}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		e.Kind = Unreachable
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		e.Kind = Refused
	}
	return e
}

func malformed(data []byte) *Error {
	return &Error{Kind: Cut, Message: "the stream holds a malformed event: " + excerpt(data)}
}

func responseError(resp *http.Response, body []byte, now time.Time) *Error {
	e := parseError(resp.StatusCode, body)
	e.Message = cmp.Or(e.Message, http.StatusText(resp.StatusCode))
	if to, err := resp.Location(); err == nil {
		e.Kind, e.Message = NotFound, "redirected to "+to.Scheme+"://"+to.Host+to.Path
	}
	e.Wait = cmp.Or(headerWait(resp.Header, now), e.Wait)
	return e
}

// headerWait reads Retry-After or, failing that, the reset time of each limit that is spent.
func headerWait(h http.Header, now time.Time) time.Duration {
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		return seconds(ms / 1000)
	}
	if wait := until(h.Get("Retry-After"), now); wait > 0 {
		return wait
	}
	var wait time.Duration
	for name := range h {
		lower := strings.ToLower(name)
		if !strings.Contains(lower, "ratelimit") || !strings.Contains(lower, "reset") {
			continue
		}
		if left := h.Get(strings.Replace(lower, "reset", "remaining", 1)); left == "" || left == "0" {
			wait = max(wait, until(h.Get(name), now))
		}
	}
	return wait
}

// until reads seconds, a duration, a Unix time or a date.
func until(text string, now time.Time) time.Duration {
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		if n > 1e12 {
			n /= 1000
		}
		if n > 1e9 {
			n -= float64(now.Unix())
		}
		return seconds(n)
	}
	if wait, err := time.ParseDuration(text); err == nil {
		return max(0, wait)
	}
	for _, layout := range []string{http.TimeFormat, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			return max(0, at.Sub(now))
		}
	}
	return 0
}

func seconds(n float64) time.Duration {
	if !(n > 0) {
		return 0
	}
	return time.Duration(min(n, 1e9) * float64(time.Second))
}

// A complaint is an error's body, in any of the shapes that providers give it.
type complaint struct {
	Error    jsontext.Value `json:"error"`
	Message  loose          `json:"message"`
	Detail   loose          `json:"detail"`
	Type     loose          `json:"type"`
	Code     loose          `json:"code"`
	Status   loose          `json:"status"`
	Attempt  loose          `json:"failed_generation"`
	Window   loose          `json:"n_ctx"`
	ResetsIn loose          `json:"resets_in_seconds"`
	ResetsAt loose          `json:"resets_at"`
	Metadata struct {
		Raw loose `json:"raw"` // a gateway's copy of the upstream error
	} `json:"metadata"`
}

var errorPatterns = sync.OnceValues(func() (wait, window *regexp.Regexp) {
	return regexp.MustCompile(`(?:try again in|retry in|retrydelay"?:) ?"?((?:[\d.]+(?:ms|h|m|s))+)`),
		regexp.MustCompile(`maximum context length is (\d+)|tokens > (\d+) maximum`)
})

func parseError(status int, body []byte) *Error {
	var list []jsontext.Value
	if unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var c complaint
	_ = unmarshal(body, &c) // what is not JSON is quoted below
	if inner := slices.Clone(c.Error); inner.Kind() == '"' {
		_ = unmarshal(inner, &c.Detail)
	} else if inner.Kind() == '{' {
		_ = unmarshal(inner, &c)
	}
	message := cmp.Or(string(c.Message), string(c.Detail), string(body))
	if more := cmp.Or(c.Metadata.Raw, c.Attempt); more != "" {
		message += ": " + string(more)
	}
	e := &Error{Status: status, Message: excerpt([]byte(message))}
	if code, err := strconv.Atoi(string(c.Code)); status == 0 && err == nil && code >= 400 && code < 600 {
		status = code
	}
	text := strings.ToLower(strings.Join([]string{string(c.Type), string(c.Code), string(c.Status), message}, " "))
	e.Kind = classify(status, text)

	wait, window := errorPatterns()
	e.Wait = until(string(cmp.Or(c.ResetsIn, c.ResetsAt)), time.Now())
	if m := wait.FindStringSubmatch(strings.ToLower(string(body))); m != nil && e.Wait == 0 {
		e.Wait, _ = time.ParseDuration(m[1])
	}
	if m := window.FindStringSubmatch(text); m != nil {
		c.Window = loose(m[1] + m[2])
	}
	e.Window, _ = strconv.Atoi(string(c.Window))
	return e
}

func classify(status int, text string) Kind {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	switch {
	case has("tool_use_failed", "error parsing tool call", "failed to parse tool call", "malformed_function_call"):
		return BadCall
	case status == http.StatusPaymentRequired, has("insufficient_quota", "insufficient balance", "insufficient credits",
		"credit balance", "usage_limit_reached", "billing_hard_limit", "billing_error", "spending limit", "quota_exceeded"):
		return Quota
	case status == http.StatusTooManyRequests:
		return Throttled
	case status == http.StatusRequestEntityTooLarge, has("context_length_exceeded", "context length", "context window", "context size",
		"exceed_context", "context limit", "prompt is too long", "input is too long", "prompt too long", "maximum prompt length",
		"exceeds the maximum number of tokens", "reduce the length", "prompt token count", "max_prompt_tokens_exceeded"):
		return TooLong
	case has("does not support tools", "support tool use", "tools param requires", "tool choice requires"):
		return NoTools
	case has("image input is not supported", "not support image", "support image input", "not a multimodal model", "unknown variant `image_url`"):
		return NoImages
	case status == http.StatusUnauthorized, status == http.StatusForbidden, has("authentication_error", "invalid_api_key", "api key not valid", "incorrect api key"):
		return BadKey
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, has("model_not_found"):
		return NotFound
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= 500 && status != http.StatusNotImplemented:
		return Overloaded
	case status != 0:
		return Refused
	case has("rate_limit", "rate limit", "too many requests", "resource_exhausted"):
		return Throttled
	case has("overloaded", "server_error", "api_error", "internal error", "internal server", "unavailable", "timeout", "timed out", "try again", "disconnected"):
		return Overloaded
	}
	return Refused
}

// excerpt makes one short line of a server's text. It cuts between words, so that a key stays whole and can be masked.
func excerpt(text []byte) string {
	const limit = 600
	var line strings.Builder
	for word := range strings.FieldsSeq(string(text)) {
		if line.Len()+len(word) > limit {
			return line.String() + "..."
		}
		line.WriteString(word + " ")
	}
	return strings.ToValidUTF8(strings.TrimSpace(line.String()), "?")
}
