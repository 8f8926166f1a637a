package host

import (
	"path"
	"strings"
)

var kilo = Agent{
	Name: "kilo", Title: "Kilo",
	Homes: []Layout{
		{
			Kind: "kilo", Folder: ".kilo", App: "kilo", Usual: []string{".config/kilo"}, Variable: "XDG_CONFIG_HOME", Below: "kilo",
			Keeps: opencodeKeeps, Readable: likelyMemory, Secrets: kiloSecrets, Rules: kiloRules, OnUse: kiloOnUse,
		},
		{Kind: "kilo-config", Variable: "KILO_CONFIG_DIR", Keeps: opencodeKeeps, OnUse: kiloOnUse},
		{Kind: "kilo-home", Usual: []string{".kilo"}, Keeps: kiloKeeps, Readable: likelyMemory, Rules: kiloRules, OnUse: kiloOnUse},
		{
			Kind: "kilocode", Folder: ".kilocode", Usual: []string{".kilocode"},
			Keeps: kiloKeeps, Readable: likelyMemory, Secrets: []string{"{config.json*,cli}"}, Rules: kiloRules, OnUse: kiloOnUse,
		},
		{
			Kind: "kilo-data", Usual: []string{".local/share/kilo"}, Variable: "XDG_DATA_HOME", Below: "kilo",
			Keeps: []string{"memory/*/*.md"}, Secrets: kiloSecrets, Memories: []string{"memory/*"},
		},
	},
	Project: []string{
		"**/.kilocoderules", "**/.kilo{,code}/{rules,rules-*,workflows,skill}/**/*.md", "**/.kilo{,code}/" + opencodeAssets, "**/.kilo{,code}/skills/**",
	},
	Skip:         []string{"**/.kilo{,code}/worktrees"},
	Marks:        []string{".kilo", ".kilocode"},
	Instructions: []string{".kilocoderules"},
	AtTop:        []string{".kilocoderules-*"},
	Secrets:      "kilo.json*",
	firstOf:      opencodeOrder,
	drops:        opencodeDrops,
	unloaded:     kiloUnloaded,
	Settings: Settings{
		User: "{config.json,kilo.json,kilo.jsonc,opencode.json,opencode.jsonc}", Project: kiloSettings, Top: kiloSettings,
		PathsKey: "instructions",
	},
}

var (
	kiloRules    = []string{"rules{,-*}/*.md"} // and not the memory bank in a folder below, which it rewrites
	kiloKeeps    = []string{"{rules,rules-*,workflows,skill}/**/*.md", opencodeAssets, "skills/**"}
	kiloOnUse    = append([]string{"workflows"}, opencodeOnUse...)
	kiloSecrets  = append([]string{"memory/*/{sessions,decisions.jsonl,index.kmem}"}, opencodeSecrets...)
	kiloSettings = []string{"kilo.json", "kilo.jsonc"}
)

// kiloUnloaded notes the rules in the folder of its old name that the new one has too.
func kiloUnloaded(j *judge, agent *Agent) {
	for _, file := range j.filesFor(agent) {
		above, rule, isOld := strings.Cut(file.Path, "/.kilocode/")
		newer, hasNewer := j.byPath[path.Join(above, ".kilo", rule)]
		if isOld && hasNewer && anyMatch(kiloRules, rule) {
			j.whole(file, agent.Name, Overridden, newer.Name)
		}
	}
}
