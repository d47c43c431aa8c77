package session

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"stoker/agent/llm"
	"stoker/agent/llm/llmtest"
)

// version1 is what the first format looks like on the disk. It has to open for ever.
const version1 = `{"format":"stoker-session","version":1,"id":"20270101-000000-abcdef","title":"hello"}
{"id":1,"parent":0,"time":1,"kind":"message","message":{"role":"user","text":"hello"},"shown":"hello"}
{"id":2,"parent":1,"time":2,"kind":"message","message":{"role":"assistant","calls":[{"id":"c","name":"read","args":"{}"}]},"usage":{"input":7,"output":3,"cache_read":0,"cache_write":0,"cost":0.5}}
{"id":3,"parent":2,"time":3,"kind":"message","message":{"role":"tool","text":"a long result of a read, which the cut drops","call_id":"c"}}
{"id":4,"parent":3,"time":4,"kind":"mark","shown":"here"}
{"id":5,"parent":4,"time":5,"kind":"message","message":{"role":"assistant","text":"abandoned"}}
{"id":6,"parent":4,"time":6,"kind":"jump"}
{"id":7,"parent":6,"time":7,"kind":"compaction","cut":{"head":[{"role":"user","text":"summary"}],"keep":2,"trim":4}}
`

func TestVersion1AsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{version1, "\ufeff" + strings.ReplaceAll(version1, "\n", "\r\n"), strings.TrimSpace(version1)} {
		log, damaged, err := Folder(t.TempDir()).Import("x", []byte(text))
		if err != nil || damaged != 0 {
			t.Fatal(damaged, err)
		}
		var got []string
		for _, m := range log.Context().Messages {
			got = append(got, string(m.Role)+":"+m.Text)
		}
		if want := "user:summary|assistant:|tool:" + droppedResult; strings.Join(got, "|") != want || log.Usage().Cost != 0.5 {
			t.Errorf("got %q and %+v", got, log.Usage())
		}
		log.Close()
	}
}

func TestNewerVersionIsRefused(t *testing.T) {
	_, _, err := Folder(t.TempDir()).Import("x", []byte(strings.Replace(version1, `"version":1`, `"version":2`, 1)))
	if err == nil || !strings.Contains(err.Error(), "upgrade stoker") {
		t.Fatal(err)
	}
}

func FuzzLog(f *testing.F) {
	f.Add(version1)
	for line := range strings.Lines(version1) {
		f.Add(strings.Replace(version1, line, line[:len(line)/2]+"\n", 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, _, err := decode("x", []byte(text))
		if err != nil {
			return
		}
		log := InMemory()
		if err := log.adopt(entries); err != nil {
			t.Fatal(err)
		}
		if err := llmtest.Paired(log.Context().Messages); err != nil {
			t.Fatal(err)
		}
	})
}

func fill(b *testing.B, folder Folder, messages int) string {
	log := folder.New()
	defer log.Close()
	code := strings.Repeat("\tif err := step(\"name\"); err != nil { return err }\n", 30)
	for i := range messages {
		m := []llm.Message{
			{Role: llm.User, Text: "Please look at the next file, and mend what is wrong."},
			{Role: llm.Assistant, Text: "I will read it.", Calls: []llm.Call{{ID: fmt.Sprint(i), Name: "read", Args: `{"path":"a/b.go"}`}}},
			{Role: llm.Result, Text: code, CallID: fmt.Sprint(i - 1)},
			{Role: llm.Assistant, Text: strings.Repeat("It looks right. ", 20)},
		}[i%4]
		if err := log.Append(Entry{Message: &m, Shown: "shown"}); err != nil {
			b.Fatal(err)
		}
	}
	return log.ID()
}

func BenchmarkResume10000Messages(b *testing.B) {
	folder := Folder(b.TempDir())
	id := fill(b, folder, 10_000)
	info, _ := os.Stat(folder.path(id))
	b.SetBytes(info.Size())
	for b.Loop() {
		log, _, err := folder.Open(id)
		if err != nil || len(log.Context().Messages) != 10_000 {
			b.Fatal(err)
		}
		log.Close()
	}
}

func BenchmarkList1000Sessions(b *testing.B) {
	folder := Folder(b.TempDir())
	for range 1000 {
		fill(b, folder, 20)
	}
	for b.Loop() {
		if infos, err := folder.List(math.MaxInt); err != nil || len(infos) < 999 {
			b.Fatal(len(infos), err)
		}
	}
}
