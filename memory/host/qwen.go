package host

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"sidecar/memory/markdown"
)

var qwen = Agent{
	Name: "qwen", Title: "Qwen Code",
	Homes: []Layout{
		{
			Kind: "qwen", Folder: ".qwen", Usual: []string{".qwen"}, Variable: "QWEN_HOME",
			Keeps:    append([]string{"{QWEN,AGENTS}.md", "{rules,agents}/**/*.md", "commands/**/*.{md,toml}", "skills/**"}, qwenMemory...),
			Readable: likelyMemory,
			Secrets:  append([]string{"settings.json*", "sessions"}, qwenTranscripts...),
			Spared:   qwenSpared,
			Rules:    []string{"rules", "QWEN.local.md"},
			Verbatim: []string{"rules/**"},
			OnUse:    []string{"agents", "commands"},
			Volatile: qwenIndexes,
			Memories: qwenMemories,
		},
		{
			Kind: qwenRuntime, Variable: "QWEN_RUNTIME_DIR",
			Keeps: qwenMemory, Secrets: qwenTranscripts, Spared: qwenSpared, Volatile: qwenIndexes, Memories: qwenMemories,
		},
	},
	Project: []string{
		"**/QWEN.md", "**/.qwen/QWEN.local.md", "**/.qwen/{rules,agents,memory,team-memory}/**/*.md", "**/.qwen/commands/**/*.{md,toml}", "**/.qwen/skills/**",
	},
	Marks:        []string{".qwen"},
	Instructions: []string{"QWEN.md"},
	ImportDepth:  5,
	limited:      []string{"/.qwen/", "/qwen/", "/qwen-"},
	unloaded:     qwenUnloaded,
	Projects:     ProjectLists{Slugs: "projects"},
	Settings: Settings{
		User: "settings.json", Project: []string{"settings.json"}, Admin: "/etc/qwen-code/settings.json",
		InstructionsKey: "context.fileName",
		Folders:         qwenMoved,
	},
}

const (
	qwenRuntime = "qwen-runtime"
	qwenFolders = "{projects/*/memory,memories,memory,team-memory}"
)

var (
	qwenMemories    = []string{"projects/*/memory", "memories"}
	qwenMemory      = []string{"projects/*/memory/**/*.md", "memories/**/*.md"}
	qwenIndexes     = []string{qwenFolders + "/MEMORY.md"} // which it builds from the notes
	qwenTranscripts = []string{"debug", "**/chats", "{tmp,projects}/*/*"}
	qwenSpared      = []string{"{tmp,projects}/*/memory"}
	qwenIndex       = limit{at: []measure{{200, Lines}, {25_000, utf16Units}}, loses: TheEnd, trimmed: true}
	qwenName        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\p{L}\p{N}_:.-]+$`) })
)

// qwenMoved returns the folder to which a setting has moved its memory.
func qwenMoved(_ string, get func(key string) gjson.Result) []Home {
	dir := Expand(get("advanced.runtimeOutputDir").Str)
	if dir == "" {
		return nil
	}
	return []Home{{qwenRuntime, dir}}
}

func qwenUnloaded(j *judge, agent *Agent) {
	for _, file := range j.filesFor(agent) {
		switch {
		case path.Base(file.Path) == "QWEN.md":
			j.renamedAway(file, agent)
		case file.isIn(agent, qwenFolders+"/MEMORY.md"):
			j.weigh(file, agent.Name, qwenIndex, 0)
		case file.isIn(agent, qwenFolders+"/**/*.md") && path.Base(file.Path) != "MEMORY.md":
			j.drop(file, agent.Name, startsWithBOM, qwenUnknownType)
		case file.isIn(agent, skillFile):
			j.drop(file, agent.Name, lacksName, lacksDescription, nameUnlike(qwenName()))
		case file.isIn(agent, "agents/*.md"):
			j.drop(file, agent.Name, lacksName, lacksDescription)
		}
	}
}

// qwenUnknownType is the flaw for a note. Its loader takes the rest of the line, and so any quotes too.
func qwenUnknownType(content []byte) *fault {
	if lack := lacksKey(content, "type"); lack != nil {
		return lack
	}
	matter, _, _ := markdown.SplitFrontMatter(content)
	for line := range strings.Lines(string(matter)) {
		kind, isType := strings.CutPrefix(line, "type:")
		if isType && slices.Contains([]string{"user", "feedback", "project", "reference"}, strings.TrimSpace(kind)) {
			return nil
		}
	}
	return &fault{reason: Malformed, by: "its type is none of user, feedback, project and reference"}
}
