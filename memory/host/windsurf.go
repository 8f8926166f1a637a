package host

// Windsurf is now also called Devin Desktop. Cline reads .windsurfrules too, and lists it.
var windsurf = Agent{
	Name: "windsurf", Title: "Windsurf", isEditor: true,
	Homes: []Layout{
		{
			Kind: "windsurf", Usual: []string{".codeium/windsurf"},
			Keeps:    []string{"memories/*.{md,pb}", "global_workflows/*.md", "skills/**"},
			Readable: likelyMemory,
			Rules:    []string{windsurfGlobal},
			OnUse:    []string{"global_workflows"},
			Volatile: []string{"memories/*.pb"}, // binary, so that no loss can be measured
		},
		{
			Kind: "codeium", Folder: ".codeium", Readable: likelyMemory,
			Secrets: []string{"config.json*", "{,*/}{cascade,implicit,chat_state,database,user_settings.pb}"},
			Rules:   []string{"windsurf/" + windsurfGlobal}, Volatile: []string{"*/memories/*.pb"},
		},
		{Kind: "windsurf-project", Folder: ".windsurf", OnlyMemory: true, Rules: []string{windsurfRules}},
		{Kind: "devin", Folder: ".devin", OnlyMemory: true, Secrets: []string{"config{,.local}.json*"}, Rules: []string{windsurfRules}},
	},
	Project: []string{"**/.{windsurf,devin}/{rules,workflows}/**/*.md", "**/.{windsurf,devin}/skills/**"},
	Marks:   []string{".windsurf/rules", ".devin/rules"},
	Secrets: "mcp_config.json*",
	limits: []limit{
		{files: windsurfGlobal, at: []measure{{6_000, Characters}}, loses: SomePart},
		{files: windsurfRules, at: []measure{{12_000, Characters}}, loses: SomePart},
	},
}

const (
	windsurfGlobal = "memories/global_rules.md"
	windsurfRules  = "rules/**/*.md"
)
