package host

var opencode = Agent{
	Name: "opencode", Title: "opencode",
	Homes: []Layout{
		{
			Kind: "opencode", Folder: ".opencode", App: "opencode", Usual: []string{".config/opencode"}, Variable: "XDG_CONFIG_HOME", Below: "opencode",
			Keeps: opencodeKeeps, Readable: likelyMemory, Secrets: opencodeSecrets, OnUse: opencodeOnUse,
		},
		{Kind: "opencode-config", Variable: "OPENCODE_CONFIG_DIR", Keeps: opencodeKeeps, OnUse: opencodeOnUse},
		{Kind: "opencode-data", Variable: "XDG_DATA_HOME", Below: "opencode", Secrets: opencodeSecrets},
	},
	Project: []string{"**/.opencode/" + opencodeAssets, "**/.opencode/skills/**", "**/.opencode/skill/**/*.md"},
	Marks:   []string{".opencode", "opencode.json", "opencode.jsonc"},
	Secrets: "opencode.json* mcp-auth.json*",
	firstOf: opencodeOrder,
	drops:   opencodeDrops,
	Settings: Settings{
		User: "{config.json,opencode.json,opencode.jsonc}", Project: opencodeSettings, Top: opencodeSettings,
		PathsKey: "instructions",
	},
}

// Kilo is built on opencode, and shares these.
const opencodeAssets = "{agent,agents,command,commands,mode,modes}/**/*.md"

var (
	opencodeKeeps    = []string{"AGENTS.md", opencodeAssets, "skills/**", "skill/**/*.md"}
	opencodeOnUse    = []string{"agent", "agents", "command", "commands", "mode", "modes", "skill"}
	opencodeSecrets  = []string{"{config.json*,*.db,*.db-*,storage,snapshot,tool-output,log,prompt-history.jsonl}"}
	opencodeOrder    = []string{"AGENTS.md", "CLAUDE.md"}
	opencodeDrops    = []drop{{"{skill,skills}/*/SKILL.md", []flaw{lacksName}}}
	opencodeSettings = []string{"opencode.json", "opencode.jsonc"}
)
