package host

var pi = Agent{
	Name: "pi", Title: "pi",
	Homes: []Layout{
		{
			Kind: "pi", Usual: []string{".pi/agent"}, Variable: "PI_CODING_AGENT_DIR",
			Keeps:    []string{"{AGENTS,AGENTS.override,CLAUDE}.md", piSystem, "prompts/**/*.md", "skills/**"},
			Readable: likelyMemory,
			Secrets:  []string{piSecrets},
			Rules:    []string{piSystem},
			OnUse:    []string{"prompts"},
		},
		{Kind: "pi-folder", Folder: ".pi", Readable: likelyMemory, Secrets: []string{"{,agent/}" + piSecrets}, Rules: []string{piSystem, "agent/" + piSystem}},
	},
	Project: []string{"**/.pi/" + piSystem, "**/.pi/prompts/**/*.md", "**/.pi/skills/**"},
	Skip:    []string{"**/.pi/{git,npm}"}, // its packages
	Marks:   []string{".pi"},
	limited: []string{"/.pi/prompts/", "/pi/prompts/"},
	firstOf: []string{"AGENTS.override.md", "AGENTS.md", "CLAUDE.md"},
	drops:   []drop{{skillFile, []flaw{lacksDescription, badYAML}}, {"prompts/*.md", []flaw{badYAML}}},
}

const (
	piSystem  = "{,APPEND_}SYSTEM.md"
	piSecrets = "{models.json*,models-store.json*,oauth.json*,settings.json*,sessions,*.log}"
)
