package models

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"stoker/agent/config"
	"stoker/agent/llm/local"
	"stoker/agent/llm/providers"
	"stoker/agent/ui"
	"stoker/commands"
)

// starterRepo is a small model that calls tools well, and fits in 8 GiB of memory.
const starterRepo = "unsloth/Qwen3-4B-Instruct-2507-GGUF"

const setUpGuide = `There are three ways to a model:

1. A hosted one: export its provider's key, such as ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY. /provider lists them all.
2. A server of your own: start Ollama, llama-server or LM Studio, and stoker finds it. For another, set base_url and model.
3. A download: %s`

// setUp asks until a model works or the user gives up, and makes that model the default.
func setUp(ctx context.Context, c *commands.Call) error {
	for c.Front.Attended() {
		question := ui.Question{Message: "How do you want to get a model?"}
		for _, s := range c.StartOptions().Survey(ctx) {
			if s.Ready && len(s.Models) > 0 {
				question.Options = append(question.Options, ui.Option{ID: s.Name, Label: fmt.Sprintf("Use %s/%s (%s)", s.Name, s.Models[0], s.Detail)})
			}
		}
		question.Options = append(question.Options, []ui.Option{
			{ID: "key", Label: "Enter the key of a hosted provider, such as ANTHROPIC_API_KEY or OPENAI_API_KEY"},
			{ID: "download", Label: "Download a model from Hugging Face, to run on this machine"},
			{ID: "address", Label: "Enter the address of an OpenAI-compatible server"},
			{ID: "again", Label: "Look again for Ollama, llama-server or LM Studio"},
			{ID: ui.No, Label: "Not now"},
		}...)
		answer, err := c.Front.Ask(ctx, question)
		if err != nil || answer.Value == ui.No {
			break
		} else if answer.Value == "again" {
			continue
		}
		if err = setUpBy(ctx, c, answer.Value); err == nil || ctx.Err() != nil {
			return err
		} else if !errors.Is(err, ui.ErrNoAnswer) {
			ui.Notify(c.Front, ui.Warning, "%v", err)
		}
	}
	steps := "/model hff download " + starterRepo
	if _, err := local.Program(); err != nil {
		steps = local.InstallAdvice + ". Then " + steps
	}
	c.Print(setUpGuide, steps)
	return ctx.Err()
}

func setUpBy(ctx context.Context, c *commands.Call, way string) (err error) {
	provider, model := way, ""
	switch way {
	case "key":
		provider, err = askKey(ctx, c)
	case "address":
		provider, err = askAddress(ctx, c)
	case "download":
		provider = providers.Managed
		model, err = askDownload(ctx, c)
	}
	if err == nil {
		err = switchTo(ctx, c, c.StartOptions().For(provider, model))
	}
	if err != nil {
		return err
	}
	return setDefault(ctx, c, c.ModelOptions())
}

func askText(ctx context.Context, c *commands.Call, q ui.Question) (string, error) {
	answer, err := c.Front.Ask(ctx, q)
	if text := strings.TrimSpace(answer.Value); err != nil || text != "" {
		return text, err
	}
	return "", ui.ErrNoAnswer
}

func askKey(ctx context.Context, c *commands.Call) (provider string, err error) {
	which := ui.Question{Message: "Which provider?"}
	for _, e := range c.StartOptions().Entries() {
		if len(e.Keys) > 0 {
			which.Options = append(which.Options, ui.Option{ID: e.Name, Label: fmt.Sprintf("%s (%s)", e.Name, e.Keys[0])})
		}
	}
	if provider, err = askText(ctx, c, which); err != nil {
		return "", err
	}
	key, err := askText(ctx, c, ui.Question{
		Message: "Paste the key of " + provider + ".",
		Detail:  "It shows as you type, and is stored in " + c.Config.Dir + " in a file that only you can read.",
	})
	if err != nil {
		return "", err
	}
	return provider, c.Config.Persist(config.Everywhere, "providers."+provider+".api_key", key)
}

func askAddress(ctx context.Context, c *commands.Call) (provider string, err error) {
	address, err := askText(ctx, c, ui.Question{Message: "What is the server's address?", Detail: "Such as http://localhost:8000/v1"})
	if err != nil {
		return "", err
	}
	open := func(address string) (*providers.Client, error) {
		return providers.Open(ctx, providers.Options{Provider: providers.Custom, BaseURL: address, Getenv: c.Config.Getenv})
	}
	client, err := open(address)
	if err != nil {
		return "", err
	} else if !client.Answers(ctx) {
		return "", fmt.Errorf("nothing answers at %s", address)
	}
	if !client.ListsModels(ctx) { // most servers print their address without the /v1 that they serve under
		versioned := strings.TrimSuffix(address, "/") + "/v1"
		if other, err := open(versioned); err == nil && other.ListsModels(ctx) {
			address = versioned
		}
	}
	return providers.Custom, c.Config.Persist(config.Everywhere, "providers.custom.base_url", address)
}

func askDownload(ctx context.Context, c *commands.Call) (model string, err error) {
	if _, err := local.Program(); err != nil {
		return "", err
	}
	repo, err := askText(ctx, c, ui.Question{
		Message: "Which repository?", Detail: starterRepo + " is about 2.5 GB, and can call tools.",
		Default: starterRepo, Suggest: []string{starterRepo},
	})
	if err != nil {
		return "", err
	}
	file, err := download(ctx, c, repo, "")
	return file.Path, err
}
