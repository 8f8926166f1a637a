package host

var kiro = Agent{
	Name: "kiro", Title: "Kiro", isEditor: true,
	Homes: []Layout{{
		Kind: "kiro", Folder: ".kiro", Usual: []string{".kiro"}, Variable: "KIRO_HOME",
		Keeps:    []string{"{steering,agents,prompts}/**/*.md", "skills/**"},
		Readable: likelyMemory,
		Secrets:  []string{"{settings,sessions,logs}", "agents/**/*.json"}, // an agent in JSON has its servers' tokens
		Rules:    []string{"steering/**/*.md"},
		OnUse:    []string{"agents", "prompts"},
	}},
	Project: []string{"**/.kiro/{steering,agents,prompts}/**/*.md", "**/.kiro/skills/**"},
	Marks:   []string{".kiro"},
}
