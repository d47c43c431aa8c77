package providers

import (
	"context"
	"slices"
	"strings"

	"stoker/agent/llm/wire"
)

// An Entry is all that stoker knows about one provider.
type Entry struct {
	Name    string
	URL     string   // ${NAME} stands for a variable, and ${A|B|word} for the first that is set, else the word
	URLVars []string // variables that replace URL
	Keys    []string // variables that hold the key; the first that is set counts
	Model   string   // the default; with none, the server is asked
	Routes  []Route  // every route that matches a model applies, in order
	Dialect wire.Dialect
	Header  map[string]string // values expand as URL does, and also ${KEY} and ${SESSION}
	Wire    string            // chat if empty

	Local    bool   // a server of the user's own: it is free, needs no key, and is asked about its models
	Optional bool   // it may need no key
	Bearer   string // the variable that holds the bearer token, where the key goes in a Header
	Vendor   string // the separator after the vendor in its models' names, for the catalogue

	// For a provider with a format or a sign-in of its own.
	Format   wire.Format
	Token    func(context.Context) (string, error) // gives the key for each request
	SignedIn func() bool                           // goes with Token
	NoTools  bool
}

// A Route adjusts an entry for some of its models.
type Route struct {
	Prefixes   string // of the models' names, separated by spaces
	Wire       string
	Path       string // stands in for the /v1 at the end of the URL
	CacheMarks bool
}

func (r Route) matches(model string) bool {
	return slices.ContainsFunc(strings.Fields(r.Prefixes), func(prefix string) bool { return strings.HasPrefix(model, prefix) })
}

// The providers with a role of their own.
const (
	Custom  = "custom" // any address
	Managed = "local"  // a model file, for which stoker starts a server
)

// builtIn lists the providers in the order in which their keys are looked for.
func builtIn() []Entry {
	reasoningGPT := Route{Prefixes: "gpt-5 gpt-6 o1 o3 o4 codex", Wire: "responses"}
	llama := wire.Dialect{ReasoningField: "reasoning_content", EffortStyle: wire.EffortTemplate, Bearer: true}
	return []Entry{{
		Name: "anthropic", URL: "https://api.anthropic.com/v1", URLVars: []string{"ANTHROPIC_BASE_URL"}, Keys: []string{"ANTHROPIC_API_KEY"},
		Model: "claude-sonnet-5", Wire: "messages",
	}, {
		Name: "openai", URL: "https://api.openai.com/v1", URLVars: []string{"OPENAI_BASE_URL"}, Keys: []string{"OPENAI_API_KEY"},
		Model: "gpt-5.6-sol", Routes: []Route{reasoningGPT}, Dialect: wire.Dialect{CacheKey: true},
	}, {
		Name: "google", URL: "https://generativelanguage.googleapis.com/v1beta/openai", Keys: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		Model: "gemini-3.1-pro-preview-customtools", Dialect: wire.Dialect{SignedCalls: true},
	}, {
		Name: "openrouter", URL: "https://openrouter.ai/api/v1", URLVars: []string{"OPENROUTER_BASE_URL"}, Keys: []string{"OPENROUTER_API_KEY"},
		Model: "anthropic/claude-sonnet-5", Routes: []Route{{Prefixes: "anthropic/ ~anthropic/", CacheMarks: true}},
		Dialect: wire.Dialect{EffortStyle: wire.EffortObject, Bearer: true}, Header: map[string]string{"X-Title": "stoker"},
	}, {
		Name: "xai", URL: "https://api.x.ai/v1", URLVars: []string{"XAI_BASE_URL"}, Keys: []string{"XAI_API_KEY"},
		Model: "grok-4.5", Header: map[string]string{"X-Grok-Conv-Id": "${SESSION}"},
	}, {
		Name: "groq", URL: "https://api.groq.com/openai/v1", Keys: []string{"GROQ_API_KEY"},
		Model: "openai/gpt-oss-120b", Dialect: wire.Dialect{ReasoningField: "reasoning"},
	}, {
		Name: "deepseek", URL: "https://api.deepseek.com", Keys: []string{"DEEPSEEK_API_KEY"},
		Model: "deepseek-v4-pro", Dialect: wire.Dialect{ReasoningField: "reasoning_content", NeedsReasoning: true, EffortStyle: wire.EffortSwitch},
	}, {
		Name: "mistral", URL: "https://api.mistral.ai/v1", Keys: []string{"MISTRAL_API_KEY"},
		Model: "mistral-medium-latest", Dialect: wire.Dialect{ShortIDs: true, Alternates: true, UsageUnasked: true},
	}, {
		Name: "cerebras", URL: "https://api.cerebras.ai/v1", Keys: []string{"CEREBRAS_API_KEY"},
		Model: "gpt-oss-120b", Dialect: wire.Dialect{ReasoningField: "reasoning"},
	}, {
		Name: "azure", URL: "https://${AZURE_RESOURCE_NAME}.openai.azure.com/openai/v1", URLVars: []string{"AZURE_BASE_URL", "AZURE_OPENAI_ENDPOINT"},
		Keys: []string{"AZURE_OPENAI_API_KEY", "AZURE_API_KEY"}, Header: map[string]string{"Api-Key": "${KEY}"},
		Model: "gpt-5", Routes: []Route{reasoningGPT},
	}, {
		Name: "bedrock", URL: "https://bedrock-mantle.${AWS_REGION|AWS_DEFAULT_REGION|us-east-1}.api.aws/v1",
		URLVars: []string{"BEDROCK_BASE_URL", "AWS_BEDROCK_BASE_URL"}, Keys: []string{"AWS_BEARER_TOKEN_BEDROCK"},
		Model: "anthropic.claude-sonnet-5", Vendor: ".", Routes: []Route{
			{Prefixes: "anthropic.", Wire: "messages", Path: "/anthropic/v1"},
			{Prefixes: "openai.gpt-5 openai.gpt-6", Wire: "responses", Path: "/openai/v1"},
		},
	}, {
		Name: "copilot", URL: "https://api.githubcopilot.com", Keys: []string{"GITHUB_COPILOT_API_KEY", "COPILOT_API_KEY"},
		Model: "claude-sonnet-5", Routes: []Route{reasoningGPT}, Header: map[string]string{"Editor-Version": "stoker/1"},
	}, {
		Name: "cloudflare", URL: "https://gateway.ai.cloudflare.com/v1/${CLOUDFLARE_ACCOUNT_ID}/${CLOUDFLARE_GATEWAY_ID|default}/compat",
		Keys: []string{"CLOUDFLARE_API_TOKEN"}, Bearer: "CLOUDFLARE_AI_GATEWAY_PROVIDER_API_KEY",
		Header: map[string]string{"Cf-Aig-Authorization": "Bearer ${KEY}"}, Model: "openai/gpt-5.2", Vendor: "/",
	}, {
		Name: "opencode", URL: "https://opencode.ai/zen/go/v1", Keys: []string{"OPENCODE_API_KEY"},
		Header: map[string]string{"X-Opencode-Session": "${SESSION}"}, Model: "deepseek-v4-pro",
		Routes:  []Route{{Prefixes: "minimax- qwen claude-", Wire: "messages"}, {Prefixes: "gpt- grok- muse-", Wire: "responses"}},
		Dialect: wire.Dialect{ReasoningField: "reasoning_content", NeedsReasoning: true, Bearer: true},
	}, {
		Name: "ollama", URL: "http://localhost:11434/v1", URLVars: []string{"OLLAMA_HOST"}, Local: true,
		Dialect: wire.Dialect{ReasoningField: "reasoning", Bearer: true},
	}, {
		Name: "llamacpp", URL: "http://localhost:8080/v1", URLVars: []string{"LLAMACPP_BASE_URL"}, Local: true, Dialect: llama,
	}, {
		Name: "lmstudio", URL: "http://localhost:1234/v1", URLVars: []string{"LMSTUDIO_BASE_URL"}, Local: true, Dialect: wire.Dialect{Bearer: true},
	}, {
		Name: Managed, Local: true, Dialect: llama,
	}, {
		Name: Custom, Optional: true, Dialect: wire.Dialect{ReasoningField: "reasoning_content", Bearer: true},
	}}
}

// IsKeyVariable reports whether an environment variable holds the key of a built-in provider.
func IsKeyVariable(name string) bool {
	if !strings.Contains(name, "_KEY") && !strings.Contains(name, "_TOKEN") {
		return false
	}
	return name == "STOKER_API_KEY" || slices.ContainsFunc(builtIn(), func(e Entry) bool { return slices.Contains(e.Keys, name) || e.Bearer == name })
}
