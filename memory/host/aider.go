package host

import (
	"cmp"
	"path"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Aider loads no file unasked, not even CONVENTIONS.md: its setting read names them.
var aider = Agent{
	Name: "aider", Title: "Aider",
	Homes:       []Layout{{Kind: "aider", Folder: ".aider", Usual: []string{".aider"}, Readable: likelyMemory}},
	Marks:       []string{aiderSettings},
	Secrets:     ".aider.conf.y* .aider.model.* .aider.input.history .aider.llm.history .aider.tags.*",
	Transcripts: []string{".aider.chat.history.md"},
	unloaded:    aiderUnloaded,
	Settings:    Settings{User: "~/" + aiderSettings, Top: []string{aiderSettings}, PathsKey: "read"},
}

const aiderSettings = ".aider.conf.yml"

func aiderUnloaded(j *judge, agent *Agent) {
	for _, file := range j.filesFor(agent) {
		if file.inHome || utf8.Valid(file.Read()) { // and so its settings need not be opened
			continue
		}
		project := file.rootDir()
		isRead := slices.ContainsFunc(j.Setting(agent, "", project, agent.Settings.PathsKey).Array(), func(name gjson.Result) bool {
			return cmp.Or(Expand(name.Str), path.Join(project, name.Str)) == file.Path
		})
		if isRead && !j.Setting(agent, "", project, "encoding").Exists() {
			j.drop(file, agent.Name, notUTF8)
		}
	}
}
