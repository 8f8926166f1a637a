package host

import (
	"bytes"
	"path"
	"slices"

	"github.com/tidwall/gjson"
)

// What the loaders of several agents have in common.

const skillFile = "skills/*/SKILL.md"

// likelyMemory is read in any format where a root holds all of a home.
var likelyMemory = []string{"**/{memory,memories,rules,rules-*}/**", "**/*{memory,memories,hints}*"}

// filesFor returns the files that an agent may be given, which are none unless it is installed. A clone brings other people's agents' files.
func (j *judge) filesFor(agent *Agent) []File {
	if !slices.Contains(j.Agents, agent.Name) {
		return nil
	}
	return j.files
}

// isIn reports whether a glob matches a file. Unless it is absolute, it does so from one of an agent's homes, or from its twin in a project.
func (f File) isIn(agent *Agent, glob string) bool {
	if path.IsAbs(glob) {
		return match(glob, f.Path)
	}
	return f.Homes.anyHome(f.Path, func(h *home, rel string) bool { return h.agent == agent.Name && match(glob, rel) })
}

// takeFirst notes instructions that an agent passes over for others in the same folder.
func (j *judge) takeFirst(file File, agent *Agent) {
	base := path.Base(file.Path)
	if !slices.Contains(agent.firstOf, base) || file.inHome && !file.isIn(agent, base) || !file.hasText() {
		return
	}
	chosen := j.firstIn(path.Dir(file.Path), agent.firstOf)
	if chosen.Path != file.Path && !areKeptTogether(chosen, file) {
		j.whole(file, agent.Name, Overridden, chosen.Name)
	}
}

// renamedAway notes a file of an agent's usual name, if its setting lists only other names.
func (j *judge) renamedAway(file File, agent *Agent) bool {
	project, key := file.rootDir(), agent.Settings.InstructionsKey
	if file.inHome {
		project = ""
	}
	names := j.Setting(agent, "", project, key).Array()
	isListed := slices.ContainsFunc(names, func(name gjson.Result) bool { return name.Str == path.Base(file.Path) })
	if len(names) == 0 || isListed || file.Size == 0 {
		return false
	}
	j.whole(file, agent.Name, Excluded, key)
	return true
}

// areKeptTogether reports whether two files are alike or one names the other, as when each is meant for another agent.
func areKeptTogether(a, b File) bool {
	names := func(file, other File) bool { return bytes.Contains(file.Read(), []byte(path.Base(other.Path))) }
	return bytes.Equal(a.Read(), b.Read()) || names(a, b) || names(b, a)
}
