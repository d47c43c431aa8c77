package wire

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"stoker/agent/llm"
)

// Graph is the chat format of Microsoft 365 Copilot, which has neither tools nor token counts. Its conversations
// live on the server and cannot be rewound, so each request opens a new one and brings the history along.
func Graph(ctx context.Context, to Endpoint, req Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	prompt, earlier := graphTexts(req)
	body := object{
		"message": object{"text": prompt}, "locationHint": object{"timeZone": "UTC"},
		// Otherwise Copilot makes web searches out of the user's code.
		"contextualResources": object{"webContext": object{"isWebEnabled": false}},
	}
	if len(earlier) > 0 {
		body["additionalContext"] = earlier
	}
	if data, err := marshal(body); err == nil && to.Sent != nil {
		to.Sent(data)
	}
	to.Sent = nil
	id, err := openConversation(ctx, to)
	if err != nil {
		return llm.Reply{}, err
	}
	x := newExchange(ctx, to, body)
	defer x.close()
	if err := x.postGraph("/" + url.PathEscape(id) + "/chatOverStream"); err != nil {
		return llm.Reply{}, err
	}
	return x.decode(x.events.next, &graphDecoder{draft: newDraft(req, "graph", onDelta), prompt: prompt})
}

// graphTexts returns the one message that Copilot is sent, and the conversation before it.
func graphTexts(req Request) (prompt string, earlier []object) {
	req.Blind = true
	var last []string // all since the model last spoke
	for _, m := range req.history() {
		for _, call := range m.Calls {
			m.Text += "\n[called " + call.Name + " " + call.Args + "]"
		}
		if m.Role != llm.Assistant {
			last = append(last, m.Text)
			continue
		}
		earlier = append(earlier,
			object{"description": "Earlier in this conversation, from the user or a tool", "text": strings.Join(last, "\n\n")},
			object{"description": "Earlier in this conversation, from you", "text": m.Text})
		last = nil
	}
	const noTools = "You have no tools here: you cannot read or change files, or run commands. Answer from what you are given."
	return strings.TrimSpace(req.System + "\n\n" + noTools + "\n\n" + strings.Join(last, "\n\n")), earlier
}

func (x *exchange) postGraph(path string) error {
	post, err := http.NewRequestWithContext(x.ctx, http.MethodPost, x.URL+"/copilot/conversations"+path, strings.NewReader("{}"))
	if err != nil {
		return err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Authorization", "Bearer "+x.Key)
	_, err = x.Do(post) //nolint:bodyclose // the exchange closes it
	return err
}

// A conversation is Graph's copilotConversation.
type conversation struct {
	ID       string `json:"id"`
	State    string `json:"state"`
	Turns    int    `json:"turnCount"`
	Messages []struct {
		Text string `json:"text"`
	} `json:"messages"`
	Error object `json:"error"`
}

func openConversation(ctx context.Context, to Endpoint) (string, error) {
	x := newExchange(ctx, to, object{})
	defer x.close()
	if err := x.postGraph(""); err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(x, maxEvent))
	var opened conversation
	if err == nil && (unmarshal(data, &opened) != nil || opened.ID == "") {
		err = &Error{Kind: NotFound, Message: "the answer is not a Copilot conversation: " + excerpt(data)}
	}
	return opened.ID, err
}

// A graphDecoder reads events that each hold the whole reply so far. The last one counts the turn, and repeats the prompt.
type graphDecoder struct {
	draft
	prompt string
}

func (d *graphDecoder) finish() {}

func (d *graphDecoder) event(data []byte) error {
	var c conversation
	if unmarshal(data, &c) != nil {
		return malformed(data)
	} else if c.Error != nil {
		return parseError(0, data)
	}
	text := d.text.String()
	if n := len(c.Messages); n > 0 && c.Messages[n-1].Text != d.prompt {
		text = c.Messages[n-1].Text
	}
	if c.State == "disengagedForRai" {
		d.refusal = cmp.Or(excerpt([]byte(text)), c.State)
	}
	d.closed = c.Turns > 0 || d.refusal != ""
	if more, grew := strings.CutPrefix(text, d.text.String()); grew {
		d.addText(more)
	} else if d.closed {
		d.onDelta(llm.Delta{Retry: "Copilot revised its answer"})
		d.text.Reset()
		d.addText(text)
	}
	return nil
}
