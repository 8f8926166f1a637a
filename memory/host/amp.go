package host

var amp = Agent{
	Name: "amp", Title: "Amp",
	Homes: []Layout{
		{
			Kind: "amp", Folder: ".amp", App: "amp", Usual: []string{".config/amp"},
			Keeps:    []string{"AGENT{,S}.md", "checks/*.md", "skills/**"},
			Readable: likelyMemory,
			Secrets:  ampSecrets,
			OnUse:    []string{"checks"},
		},
		{Kind: "amp-data", Variable: "XDG_DATA_HOME", Below: "amp", Secrets: ampSecrets},
		{Kind: "amp-managed", Usual: []string{"/etc/ampcode", "/Library/Application Support/ampcode"}, Keeps: []string{"AGENTS.md"}},
	},
	Project:     []string{"**/AGENT.md", "**/.agents/checks/*.md"},
	Marks:       []string{".amp"},
	AtTop:       []string{"AGENT.md"}, // further down, the name is as likely to be a subagent's or a manual's
	ImportDepth: 1,
	firstOf:     []string{"AGENTS.md", "AGENT.md", "CLAUDE.md"},
	drops:       []drop{{skillFile, []flaw{lacksName, lacksDescription, badYAML}}},
}

// xdgSkills is no agent, but a second folder from which both Amp and Goose take skills.
var xdgSkills = Agent{
	Name:  "xdg-agents",
	Homes: []Layout{{Kind: "xdg-agents", Usual: []string{".config/agents"}, OnlyMemory: true, Keeps: []string{"checks/*.md", "skills/**"}}},
}

var ampSecrets = []string{"{settings.json*,session.json*,oauth,threads,file-changes,logs}"}
