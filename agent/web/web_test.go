package web

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

func serve(t *testing.T, pages map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, ok := pages[r.URL.Path]
		kind, body, _ := strings.Cut(page, "|")
		switch {
		case !ok:
			http.NotFound(w, r)
		case kind == "redirect":
			http.Redirect(w, r, body, http.StatusFound)
		default:
			w.Header().Set("Content-Type", kind)
			_, _ = io.WriteString(w, body)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func get(t *testing.T, f Fetcher, address, format string) string {
	u, err := ParseURL(address)
	if err != nil {
		return err.Error()
	}
	page, err := f.Get(t.Context(), u)
	if err != nil {
		return err.Error()
	}
	text, err := page.As(format)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// These addresses only pass through the check; nothing connects to them.
func TestPublicOnly(t *testing.T) {
	for public, addresses := range map[bool]string{
		true: "203.0.113.7 172.32.0.1 2001:db8::1 64:ff9b::203.0.113.7",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1%eth0 fd00::1 fec0::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if err := PublicOnly(netip.AddrPortFrom(netip.MustParseAddr(address), 80)); (err == nil) != public {
				t.Errorf("%s: %v", address, err)
			}
		}
	}
}

func TestGuardAndRedirects(t *testing.T) {
	inner := serve(t, map[string]string{"/": "text/plain|inside"})
	outer := serve(t, map[string]string{"/": "redirect|" + inner, "/loop": "redirect|/loop", "/file": "redirect|file:///x"})
	outerIsPublic := Fetcher{Guard: func(target netip.AddrPort) error {
		if "http://"+target.String() == outer {
			return nil
		}
		return PublicOnly(target)
	}}
	declines := Fetcher{Visit: func(context.Context, *url.URL) error { return errors.New("declined") }}
	for _, c := range [][2]string{
		{get(t, Fetcher{}, outer, ""), "inside"},
		{get(t, Fetcher{Guard: PublicOnly}, inner, ""), "refused: 127.0.0.1"},
		{get(t, Fetcher{Guard: PublicOnly}, strings.Replace(inner, "127.0.0.1", "localhost", 1), ""), "refused: "},
		{get(t, outerIsPublic, outer, ""), "refused: 127.0.0.1"},
		{get(t, outerIsPublic, outer+"/loop", ""), "more than 10 times"},
		{get(t, outerIsPublic, outer+"/file", ""), "not an http or https address"},
		{get(t, declines, outer, ""), "declined"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestFormats(t *testing.T) {
	site := serve(t, map[string]string{
		"/page": `text/html|<header>menu</header><nav>links</nav><h1>A &amp; B</h1><script>x()</script><p>See <a href="b?x=1&y=2">this</a>,<br>twice.` +
			"<ul><li><p>one<li>two</ul><pre>a\n  b</pre><table><tr><th>k<th>v<tr><td>1<td>2</table><footer>legal</footer>",
		"/latin": "text/html|<meta charset=iso-8859-1>caf\xe9", "/late": "text/plain|" + strings.Repeat(" ", 2000) + "café",
		"/json": `application/json|{"a": "<b>"}`, "/image": "image/png|\x89PNG\r\n\x1a\n", "/huge": "text/plain|" + strings.Repeat("x", maxBody+1),
	})
	for request, want := range map[[2]string]string{
		{"/page", "text"}:     "A & B\n\nSee this,\ntwice.\n\n• one\n\n• two\n\na\n  b\n\nk | v\n1 | 2",
		{"/page", "markdown"}: "See [this](" + site + "/b?x=1&y=2)",
		{"/page", "html"}:     "<script>x()</script>",
		{"/page", "xml"}:      "<li>two</li>",
		{"/latin", "text"}:    "café",
		{"/late", ""}:         "café",
		{"/json", ""}:         `{"a": "<b>"}`,
		{"/image", ""}:        "it is image/png, not text",
		{"/huge", ""}:         "over the limit of 5 MiB",
		{"/none", ""}:         "answered 404 Not Found",
	} {
		got := get(t, Fetcher{}, site+request[0], request[1])
		if !strings.Contains(got, want) || request[1] != "html" && (strings.Contains(got, "menu") || strings.Contains(got, "legal")) {
			t.Errorf("%v: got %.300q, want %q", request, got, want)
		}
	}
	if err := xml.Unmarshal([]byte(get(t, Fetcher{}, site+"/page", "xml")), new(struct{})); err != nil {
		t.Error(err)
	}
}
