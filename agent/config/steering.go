package config

// Steering holds the features that steer the loop. Each costs model calls or changes the user's words, so each starts off.
type Steering struct {
	Goal       bool              `toml:"goal" help:"split each prompt into tasks, and work through them"`
	Refine     bool              `toml:"refine" help:"have the model rewrite each prompt first"`
	Handshake  bool              `toml:"handshake" help:"have the model prove that it can call tools"`
	Judges     map[string]string `toml:"judges" help:"each judge's criteria, by name"`
	AutoJudges bool              `toml:"auto_judges" help:"have the model write one to three judges for each turn"`
}

// Efficiency holds the limits that push a model from reading to acting. 0 lifts a limit.
type Efficiency struct {
	On      bool `toml:"on" help:"enforce these limits"`
	Verbose bool `toml:"verbose" help:"show what the model is told"`
	Reads   int  `toml:"reads" default:"6" help:"reads in a row before the read tools are withdrawn"`
	Actions int  `toml:"actions" default:"30" help:"calls between two changes before the model must answer"`
	Stops   int  `toml:"stops" default:"3" help:"withdrawals before the model must answer"`
	Tighten int  `toml:"tighten" default:"1" help:"how much each withdrawal lowers reads"`
	Web     int  `toml:"web" default:"5" help:"web calls between two changes"`
	Bash    int  `toml:"bash" default:"8" help:"shell calls between two changes"`
	File    int  `toml:"file" default:"10" help:"file reads between two changes"`
	Code    int  `toml:"code" default:"6" help:"code searches between two changes"`
}

// Harness holds the user's choices about the system prompt and the events.
type Harness struct {
	Disabled  []string          `toml:"disabled" help:"sections that are left out of the system prompt"`
	Reminders []string          `toml:"reminders" help:"sections that are repeated on every prompt and tool result"`
	Paused    map[string]string `toml:"paused" help:"the threshold that each disabled event goes back to"`
}

// Turo holds the options of the outside turo program.
type Turo struct {
	On       bool   `toml:"on" help:"pass prose through turo"`
	Level    string `toml:"level" default:"lite" values:"lite,full,ultra" help:"how hard turo reduces"`
	Filler   bool   `toml:"filler" default:"true" help:"turo's filler stage"`
	Synonyms bool   `toml:"synonyms" default:"true" help:"turo's synonyms stage"`
	Gloss    bool   `toml:"gloss" default:"true" help:"turo's gloss stage"`
	Defmatch bool   `toml:"defmatch" default:"true" help:"turo's defmatch stage"`
	Arrows   bool   `toml:"arrows" default:"true" help:"turo's arrows stage"`
}

// A Preset is a named bundle of thresholds.
type Preset struct {
	Description string            `toml:"description" help:"what it is for"`
	Limits      map[string]Tokens `toml:"limits" help:"counts for keys of [limits]"`
	Efficiency  map[string]Tokens `toml:"efficiency" help:"counts for keys of [efficiency]"`
}
