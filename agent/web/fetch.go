// Package web fetches pages and turns them into text.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"stoker/agent/workspace"
)

const (
	maxBody      = 5 << 20
	maxRedirects = 10
	patience     = 30 * time.Second // for each request, so that a question between two does not count
)

// A Fetcher gets pages. The zero value goes wherever it is sent.
type Fetcher struct {
	// Guard may refuse an address. It sees the one that is connected to, whatever the name resolved to before.
	Guard func(netip.AddrPort) error
	// Visit may refuse a URL that a redirect leads to.
	Visit func(context.Context, *url.URL) error
}

// A Page is a text that was fetched, as UTF-8.
type Page struct {
	URL  *url.URL // after redirects
	Type string   // its media type
	Body string
}

// A StatusError is an answer other than success.
type StatusError struct {
	URL  string
	Code int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.URL, e.Code, http.StatusText(e.Code))
}

// ParseURL reads an address as people write it: without a scheme, it is https.
func ParseURL(text string) (*url.URL, error) {
	address := strings.TrimSpace(text)
	if scheme, _, ok := strings.Cut(address, "://"); !ok || strings.ContainsAny(scheme, "/?") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an http or https address", text)
	}
	return u, nil
}

// Get fetches a page, following redirects.
func (f Fetcher) Get(ctx context.Context, u *url.URL) (Page, error) {
	for range maxRedirects {
		page, next, err := f.request(ctx, u)
		if next == nil {
			return page, err
		}
		if u, err = ParseURL(next.String()); err == nil && f.Visit != nil {
			err = f.Visit(ctx, u)
		}
		if err != nil {
			return Page{}, fmt.Errorf("redirected to %s: %w", next.Redacted(), err)
		}
	}
	return Page{}, fmt.Errorf("%s redirects more than %d times", u.Redacted(), maxRedirects)
}

func (f Fetcher) request(ctx context.Context, u *url.URL) (page Page, next *url.URL, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("%s took more than %v", u.Host, patience))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return page, nil, err
	}
	request.Header.Set("User-Agent", "stoker")
	request.Header.Set("Accept", "text/html, application/json;q=0.9, */*;q=0.8")
	transport, err := f.transport(request)
	if err != nil {
		return page, nil, err
	}
	client := http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if refusal, ok := errors.AsType[*AddressError](err); ok {
		return page, nil, refusal
	} else if err != nil {
		return page, nil, err
	}
	defer response.Body.Close()
	if next, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return page, next, nil
	}
	if response.StatusCode/100 != 2 {
		return page, nil, &StatusError{u.Redacted(), response.StatusCode}
	}
	page, err = read(response)
	if err != nil {
		return page, nil, fmt.Errorf("%s: %w", u.Redacted(), err)
	}
	return page, nil, nil
}

func read(response *http.Response) (Page, error) {
	tooLarge := fmt.Errorf("it is over the limit of %d MiB", maxBody>>20)
	if response.ContentLength > maxBody {
		return Page{}, tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return Page{}, err
	} else if len(body) > maxBody {
		return Page{}, tooLarge
	}
	declared, sniffed := response.Header.Get("Content-Type"), http.DetectContentType(body)
	page := Page{URL: response.Request.URL}
	if page.Type, _, err = mime.ParseMediaType(declared); err != nil {
		page.Type, _, _ = strings.Cut(sniffed, ";")
	}
	// The library guesses from the first kilobyte, and takes one of plain ASCII for Windows-1252.
	if encoding, _, certain := charset.DetermineEncoding(body, declared); certain || !utf8.Valid(body) {
		body, _ = encoding.NewDecoder().Bytes(body) // a decoder replaces what it cannot read
	}
	if page.Body = strings.TrimPrefix(string(body), "\ufeff"); workspace.Binary(page.Body) || !strings.HasPrefix(page.Type, "text/") && !strings.HasPrefix(sniffed, "text/") {
		return Page{}, fmt.Errorf("it is %s, not text", page.Type)
	}
	return page, nil
}
