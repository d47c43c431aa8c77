package lsp

import (
	"fmt"
	"strings"
	"sync"

	"stoker/agent/ui"
)

// A transcript writes events as Markdown.
type transcript struct {
	write func(string)

	mu    sync.Mutex
	block block // the kind of block that is open
	ends  int   // how many line ends the text so far ends in
}

type block int

const (
	noBlock block = iota
	prose
	verbatim
	activity
)

const fence = "````"

func (t *transcript) emit(e ui.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := e.(type) {
	case ui.Text:
		if e.Plain {
			t.put(verbatim, e.Text)
		} else {
			t.put(prose, e.Text)
		}
	case ui.Table, ui.Places, ui.Diff:
		t.put(verbatim, ui.Output(e))
	case ui.Retract:
		t.put(activity, "- the reply starts over\n")
	case ui.ToolStart:
		t.put(activity, fmt.Sprintf("- **%s** %s\n", e.Name, e.Summary))
	case ui.ToolEnd:
		if e.Failed {
			t.put(activity, "  - failed: "+e.Summary+"\n")
		}
	case ui.Changed:
		for _, f := range e.Files {
			t.put(activity, fmt.Sprintf("- changed %s (+%d -%d)\n", f.Name, f.Added, f.Removed))
		}
	case ui.Notice:
		t.put(activity, "- "+strings.ReplaceAll(e.Text, "\n", "\n  ")+"\n")
	}
}

// paragraph writes text as a block of its own. With none, it only ends the open block.
func (t *transcript) paragraph(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open(noBlock)
	t.put(prose, text)
	t.open(noBlock)
}

func (t *transcript) open(kind block) {
	if t.block == verbatim && kind != verbatim {
		t.write("\n" + fence)
	}
	if t.block != kind && kind != noBlock {
		t.write("\n\n")
	}
	if t.block != kind && kind == verbatim {
		t.write(fence + "\n")
	}
	if t.block != kind {
		t.block, t.ends = kind, 0
	}
}

// put holds back the line ends at the end of text, so that blocks stand one blank line apart.
func (t *transcript) put(kind block, text string) {
	if kind != t.block {
		text = strings.TrimLeft(text, "\n")
	}
	if text == "" {
		return
	}
	t.open(kind)
	body := strings.TrimRight(text, "\n")
	if body != "" {
		t.write(strings.Repeat("\n", t.ends) + body)
		t.ends = 0
	}
	t.ends += len(text) - len(body)
}
