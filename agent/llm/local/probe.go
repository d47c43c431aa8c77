// Package local asks model servers about themselves, and runs llama-server or llamafile for a model file.
package local

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// probeWait bounds a question to a server that is close by.
const probeWait = 2 * time.Second

// A Host is a running server.
type Host struct {
	Client *http.Client
	URL    string // a base_url
	Key    string
}

// Facts are what a server says about a model.
type Facts struct {
	Window  int  // 0 if it does not say
	Pending bool // Ollama has not loaded the model, so Window is only the most that it can be
	Cuts    bool // it drops the start of a long request without an error
	NoTools bool // the model's chat template has no place for tools
	Blind   bool
	Thinks  *bool
}

// Near reports whether an address is on this machine or a private network.
func Near(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := u.Hostname()
	ip := net.ParseIP(host)
	return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified() || ip == nil && !strings.Contains(host, ".") ||
		strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal")
}

func (h Host) root() string { return strings.TrimSuffix(h.URL, "/v1") }

// ask sends a GET, or a POST of question, and decodes the answer.
func (h Host) ask(ctx context.Context, address string, question, answer any) error {
	method, body := http.MethodGet, io.Reader(nil)
	if question != nil {
		data, err := json.Marshal(question)
		if err != nil {
			return err
		}
		method, body = http.MethodPost, bytes.NewReader(data)
	}
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return err
	}
	if h.Key != "" {
		req.Header.Set("Authorization", "Bearer "+h.Key)
	}
	resp, err := h.Client.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(resp.Body, 8<<20))
	if err != nil {
		return err
	} else if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("it answers %s", resp.Status)
	}
	return json.Unmarshal(data, answer)
}

// A listed model is an entry of any server's model list.
type listed struct {
	ID      string `json:"id"`
	Owner   string `json:"owned_by"`
	VLLM    int    `json:"max_model_len"`
	Context int    `json:"context_length"`
	Loaded  int    `json:"loaded_context_length"`
}

func (h Host) list(ctx context.Context, address string) ([]listed, error) {
	var answer struct{ Data []listed }
	err := h.ask(ctx, address, nil, &answer)
	return answer.Data, err
}

func find(models []listed, name string) listed {
	if i := slices.IndexFunc(models, func(m listed) bool { return sameModel(m.ID, name) }); i >= 0 {
		return models[i]
	}
	return listed{}
}

func sameModel(a, b string) bool {
	return strings.TrimSuffix(a, ":latest") == strings.TrimSuffix(b, ":latest")
}

// Models returns the names of the server's chat models.
func (h Host) Models(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	models, err := h.list(ctx, h.URL+"/models")
	var names []string
	for _, m := range models {
		if m.ID != "" && !strings.Contains(strings.ToLower(m.ID), "embed") {
			names = append(names, m.ID)
		}
	}
	return names, err
}

// Probe asks llama.cpp, vLLM, LM Studio or Ollama about a model. Any other server gives no facts.
func (h Host) Probe(ctx context.Context, model string) Facts {
	ctx, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities map[string]bool `json:"modalities"`
		Template   map[string]any  `json:"chat_template_caps"`
	}
	if h.ask(ctx, h.root()+"/props", nil, &props) == nil && props.Settings.Window > 0 {
		return Facts{
			Window: props.Settings.Window, NoTools: props.Template["supports_tools"] == false,
			Blind: props.Modalities != nil && !props.Modalities["vision"],
		}
	}
	models, _ := h.list(ctx, h.URL+"/models")
	switch m := find(models, model); m.Owner {
	case "library":
		return h.ProbeOllama(ctx, model)
	case "organization_owner":
		models, _ = h.list(ctx, h.root()+"/api/v0/models")
		return Facts{Window: find(models, model).Loaded}
	default:
		return Facts{Window: cmp.Or(m.VLLM, m.Context)}
	}
}

// ProbeOllama asks a server that is known to be Ollama.
func (h Host) ProbeOllama(ctx context.Context, model string) Facts {
	ctx, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	facts := Facts{Window: h.loadedWindow(ctx, model), Cuts: true}
	var show struct {
		Parameters   string         `json:"parameters"`
		Capabilities []string       `json:"capabilities"`
		Info         map[string]any `json:"model_info"`
		RemoteHost   string         `json:"remote_host"`
	}
	if h.ask(ctx, h.root()+"/api/show", map[string]string{"model": model}, &show) != nil {
		return facts
	}
	if can := show.Capabilities; can != nil {
		facts.NoTools, facts.Blind, facts.Thinks = !slices.Contains(can, "tools"), !slices.Contains(can, "vision"), new(slices.Contains(can, "thinking"))
	}
	words := strings.Fields(show.Parameters)
	if i := slices.Index(words, "num_ctx"); facts.Window == 0 && i >= 0 && i+1 < len(words) {
		facts.Window, _ = strconv.Atoi(words[i+1])
	}
	for name, value := range show.Info {
		if most, ok := value.(float64); ok && facts.Window == 0 && strings.HasSuffix(name, ".context_length") {
			facts.Window, facts.Pending = int(most), show.RemoteHost == ""
		}
	}
	return facts
}

func (h Host) loadedWindow(ctx context.Context, model string) int {
	var running struct {
		Models []struct {
			Name   string `json:"name"`
			Window int    `json:"context_length"`
		}
	}
	_ = h.ask(ctx, h.root()+"/api/ps", nil, &running) // then no model is known to be loaded
	for _, m := range running.Models {
		if sameModel(m.Name, model) {
			return m.Window
		}
	}
	return 0
}

// LoadOllama has Ollama load a model, which generates nothing, and returns the window that it chose.
func (h Host) LoadOllama(ctx context.Context, model string) (int, error) {
	const smallestDefault = 4096
	ctx, cancel := context.WithTimeout(ctx, loadWait)
	defer cancel()
	if err := h.ask(ctx, h.root()+"/api/generate", map[string]any{"model": model, "stream": false}, new(struct{})); err != nil {
		return 0, err
	}
	return cmp.Or(h.loadedWindow(ctx, model), smallestDefault), nil
}
