package host

import (
	"fmt"
	"path"
	"strings"
)

var goose = Agent{
	Name: "goose", Title: "Goose",
	Homes: []Layout{
		{
			Kind: "goose", Folder: ".goose", App: "goose", Usual: []string{".config/goose"}, Variable: "XDG_CONFIG_HOME", Below: "goose",
			Keeps: gooseKeeps, Readable: likelyMemory, Secrets: gooseSecrets, OnUse: []string{"agents"},
		},
		{Kind: "goose-config", Variable: "GOOSE_PATH_ROOT", Below: "config", Keeps: gooseKeeps, Secrets: gooseSecrets, OnUse: []string{"agents"}},
		{Kind: "goose-home", Usual: []string{".goose"}, Keeps: []string{gooseRecipes, "agents/*.md"}, Readable: likelyMemory, OnUse: []string{"agents"}},
		{Kind: "goose-root", Variable: "GOOSE_PATH_ROOT", OnlyMemory: true, Secrets: []string{"{data/sessions,state/logs}"}},
		{Kind: "goose-data", Variable: "XDG_DATA_HOME", Below: "goose", Secrets: gooseSecrets},
		{Kind: "goose-state", Variable: "XDG_STATE_HOME", Below: "goose", Secrets: gooseSecrets},
	},
	Project:      []string{"**/.goosehints", "**/.goose/" + gooseMemory, "**/.{goose,agents}/" + gooseRecipes, "**/.{goose,agents}/agents/*.md", "**/.goose/skills/**"},
	Marks:        []string{".goose"},
	Instructions: []string{".goosehints"},
	ImportDepth:  3,
	limited:      []string{"/.goose/memory/", "/goose/memory/"},
	drops:        []drop{{skillFile, []flaw{notUTF8, lacksName, badYAML}}},
	unloaded:     gooseUnloaded,
	Settings:     Settings{User: "config.yaml", InstructionsKey: "CONTEXT_FILE_NAMES"},
}

const (
	gooseMemory  = "memory/*.txt"
	gooseRecipes = "recipes/*.{yaml,json}"
)

var (
	gooseKeeps   = []string{"{.goosehints,AGENTS.md}", gooseMemory, gooseRecipes, "agents/*.md", "skills/**"}
	gooseSecrets = []string{"{secrets.yaml*,config.yaml*,custom_providers,history.txt,sessions,logs}"}
)

func gooseUnloaded(j *judge, agent *Agent) {
	for _, file := range j.filesFor(agent) {
		base := path.Base(file.Path)
		switch {
		case base == ".goosehints":
			if !j.renamedAway(file, agent) {
				j.drop(file, agent.Name, notUTF8)
			}
		case base == "AGENTS.md" && (!file.inHome || file.isIn(agent, base)):
			j.drop(file, agent.Name, notUTF8)
		case file.isIn(agent, gooseMemory):
			if !j.drop(file, agent.Name, notUTF8) {
				gooseShadowed(j, file, agent)
			}
		}
	}
}

// gooseShadowed notes the entries that Goose forgets because a later one has the same tags.
// Entries are parted by an empty line, and their tags are a first line that starts with #.
func gooseShadowed(j *judge, file File, agent *Agent) {
	type entry struct{ first, last int }
	byTags, number := map[string]entry{}, 1
	for text := range strings.SplitSeq(string(file.Read()), "\n\n") {
		this := entry{number, number + strings.Count(strings.TrimSuffix(text, "\n"), "\n")}
		number += strings.Count(text, "\n") + 2
		heading, _, _ := strings.Cut(text, "\n")
		tags, isTagged := strings.CutPrefix(heading, "#")
		if !isTagged {
			continue
		}
		tags = strings.Join(strings.Fields(tags), " ")
		if earlier, isTaken := byTags[tags]; isTaken {
			j.findings = append(j.findings, Finding{
				Name: file.Name, Agent: agent.Name, Reason: Overridden, By: fmt.Sprintf("the entry with the same tags in line %d", this.first),
				Usage: Usage{FromLine: earlier.first, ToLine: earlier.last, Loses: AnEntry},
			})
		}
		byTags[tags] = this
	}
}
