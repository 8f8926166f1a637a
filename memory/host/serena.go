package host

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Serena is a toolkit that other agents use, with a memory of its own.
var serena = Agent{
	Name: "serena", Title: "Serena",
	Homes: []Layout{{
		Kind: "serena", Folder: ".serena", Usual: []string{".serena"}, Variable: "SERENA_HOME",
		Keeps:    []string{serenaMemories, "{contexts,modes,prompt_templates}/*.yml"},
		Readable: likelyMemory,
		Secrets:  []string{"{serena_config.yml*,logs}"},
	}, {Kind: serenaMoved, Keeps: []string{serenaMemories}}},
	Project:  []string{"**/.serena/" + serenaMemories},
	Skip:     []string{"**/.serena/cache"},
	Marks:    []string{".serena"},
	limited:  []string{"/.serena/memories/", "/serena/memories/", "/serena-"},
	unloaded: serenaUnloaded,
	Settings: Settings{User: "serena_config.yml", Project: []string{"project.yml", "project.local.yml"}, Folders: serenaFolders},
}

const (
	serenaMemories = "memories/**/*.md"
	serenaMoved    = "serena-moved"
	serenaIgnores  = "ignored_memory_patterns"
)

// serenaFolders returns the projects' folders, if a setting keeps them in one place outside the projects.
func serenaFolders(_ string, get func(key string) gjson.Result) (homes []Home) {
	template := Expand(get("project_serena_folder_location").Str)
	if template == "" {
		return nil
	}
	dirs, _ := filepath.Glob(strings.ReplaceAll(template, "$projectFolderName", "*") + "/memories")
	for _, dir := range dirs {
		homes = append(homes, Home{serenaMoved, filepath.Dir(dir)})
	}
	return homes
}

func serenaUnloaded(j *judge, agent *Agent) {
	for _, file := range j.filesFor(agent) {
		switch {
		case !file.isIn(agent, serenaMemories):
		case serenaHides(j, file, agent):
			j.whole(file, agent.Name, Excluded, serenaIgnores)
		default:
			j.drop(file, agent.Name, notUTF8)
		}
	}
}

// serenaHides reports whether a pattern of the user's or the project's matches the whole name of a memory.
func serenaHides(j *judge, file File, agent *Agent) bool {
	_, rel, _ := strings.Cut(file.Name, "/memories/")
	name := strings.TrimSuffix(rel, ".md")
	patterns := j.Setting(agent, "", "", serenaIgnores).Array()
	if project, _, inProject := strings.Cut(file.Path, "/.serena/"); inProject {
		patterns = append(patterns, j.Setting(agent, "", project, serenaIgnores).Array()...)
	}
	return slices.ContainsFunc(patterns, func(pattern gjson.Result) bool {
		hides, _ := regexp.MatchString("^(?:"+pattern.Str+")$", name) // one that only Python understands hides nothing
		return hides
	})
}
