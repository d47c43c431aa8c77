package konfig

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnyBytesSurviveTheFile(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "\t", "\n", "\r\n", "#", ": ", "- ", "---", "...", "|", "\"", "null", "1", "é", "\ufeff", "\u0085", "\u2028", "\x00", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			want := content(strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), ""))
			text, err := document{Version: formatVersion, Files: map[string]content{"skills/a/b": want, "skills/a/c": "next"}}.encode()
			if err != nil {
				t.Fatal(err)
			}
			if got, err := decode(text); err != nil || got.Files["skills/a/b"] != want {
				t.Fatalf("%q came back as %q, %v, from:\n%s", want, got.Files["skills/a/b"], err, text)
			}
		}
	})
}

func TestWhichFilesAreCarried(t *testing.T) {
	for _, name := range []string{"themes/a.toml", "harness/a.md", "prompts/größe 1.md", "skills/a/SKILL.md", "skills/a/bin/run"} {
		if !carried(name) {
			t.Errorf("%q is refused", name)
		}
	}
	for _, name := range []string{
		"", "config.toml", "choices.json", "/etc/x", "../x", "skills", "skills/a", "skills/a/", "skills//a/b", "skills/a/../../config.toml",
		`skills/a/..\..\x`, "skills/a/c:x", "skills/a/.git/config", "skills/a/b\nc", "skills/a/\u202eb", "themes/a.md", "themes/a/b.toml", "other/a.md",
	} {
		if carried(name) {
			t.Errorf("%q is carried", name)
		}
	}
}

func TestWhatLooksLikeAKey(t *testing.T) {
	s := newSieve(nil, []string{"only-known-words", "1"})
	for _, text := range []string{
		"https://me:pw@host/", "postgres://me:pw@host/db", "https://pw@host", "https://host/mcp?k=abc", "https://host/?a=${A}&b=c", "https://host/sse?abc",
		"https://host/s/Zm9vYmFyYmF6cXV4MTIzNDU2/mcp", "https://host/0b9c4d6e-1f2a-4b3c-8d4e-5f6a7b8c9d0e/sse", "[--api-key abc]", "[--token=abc]",
		"[-e GITHUB_PAT=abc]", `curl -H "Authorization: Bearer abc" x`, `curl -H "X-Api-Key: abc" x`, "curl -u me:pw x", `{"apiKey": "abc"}`,
		"[sk-ant-abc-def-ghi-jkl]", "echo only-known-words",
	} {
		if !s.suspects(text) {
			t.Errorf("%q passes", text)
		}
	}
	for _, text := range []string{
		"https://host/v1", "http://localhost:8080/@scope/name", "https://host/?key=${KEY}", "https://me:${PASSWORD}@host", "[--token ${TOKEN}]", "[* --password *]",
		`curl -H "Authorization: Bearer $TOKEN" x`, "[-y @modelcontextprotocol/server-filesystem@2026.8.31 /home/me]", "local/Qwen3-4B-Instruct-2507-Q4_K_M",
		"Basic correctness: every token is checked", "TEAM_KEY", "go test -count=1 ./...",
	} {
		if s.suspects(text) {
			t.Errorf("%q is held back", text)
		}
	}
}
