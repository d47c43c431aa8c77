package config

// A Provider adds a model provider, or changes a built-in one of the same name.
type Provider struct {
	BaseURL string            `toml:"base_url" help:"its address"`
	KeyEnv  string            `toml:"api_key_env" help:"the variable that holds its key"`
	APIKey  string            `toml:"api_key" secret:"true" help:"its key"`
	Wire    string            `toml:"wire" values:"chat,responses,messages" help:"its wire format"`
	Model   string            `toml:"model" help:"its default model"`
	Like    string            `toml:"like" values:"anthropic,openai,google,openrouter,groq,deepseek,mistral,cerebras,ollama,llamacpp" help:"the provider whose dialect it speaks"`
	Headers map[string]string `toml:"headers" secret:"true" help:"headers for each request; ${NAME} is a variable"`
}

// A Model corrects or adds to the catalogue, under the key PROVIDER/MODEL. Prices are US dollars for a million tokens.
type Model struct {
	Window     Tokens   `toml:"context_window" help:"its window"`
	MaxOutput  Tokens   `toml:"max_output" help:"its longest reply, in the Messages format"`
	Input      float64  `toml:"input" help:"the price of input"`
	Output     float64  `toml:"output" help:"the price of output"`
	CacheRead  float64  `toml:"cache_read" help:"the price of cached input; by default that of input"`
	CacheWrite float64  `toml:"cache_write" help:"the price of writing to the cache; by default that of input"`
	Free       bool     `toml:"free" help:"it costs nothing"`
	Efforts    []string `toml:"efforts" values:"none,minimal,low,medium,high,xhigh,max" help:"the reasoning efforts that it takes, from the lowest"`
}

// M365 says how /login signs in to Microsoft 365 Copilot.
type M365 struct {
	ClientID  string `toml:"client_id" help:"the id of your app registration in Microsoft Entra"`
	Tenant    string `toml:"tenant" default:"organizations" help:"your directory's id or domain, which a single-tenant app needs"`
	Authority string `toml:"authority" default:"https://login.microsoftonline.com" project:"never" help:"the sign-in service"`
}
