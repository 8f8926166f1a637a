package host

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"sidecar/memory/markdown"
	"sidecar/memory/plain"
)

// Hermes is Nous Research's agent.
const Hermes = "hermes"

var hermes = Agent{
	Name: Hermes, Title: "Hermes",
	Homes: []Layout{{
		Kind: Hermes, Folder: ".hermes", Usual: []string{".hermes"}, Variable: "HERMES_HOME",
		Keeps:    []string{"SOUL.md", "memories/*.md", "skills/**", "profiles/*/SOUL.md", "profiles/*/memories/*.md", "profiles/*/skills/**"},
		Secrets:  []string{"{,profiles/*/}{auth,pairing,sessions,config.yaml*}"},
		Memories: []string{"profiles/*"},
	}},
	Project:      []string{"{.hermes,HERMES}.md"},
	Instructions: []string{".hermes.md", "HERMES.md"},
	Secrets:      ".anthropic_oauth.json* webhook_subscriptions.json* bws_cache* mcp-tokens",
	Temporaries:  ".mem_*",
	limited:      []string{"MEMORY.md", "USER.md"},
	unloaded:     hermesUnloaded,
	Settings: Settings{
		User:     "config.yaml",
		Switches: []Switch{{Name: "memory.memory_enabled", When: false, Off: MemoryFeature}},
	},
}

var (
	// This is the least that it allows. A model with a larger window gets more.
	hermesContext = limit{at: []measure{{20_000, Characters}}, key: "context_file_max_chars", loses: TheMiddle, head: 70, tail: 20, trimmed: true}
	hermesMemory  = limit{at: []measure{{2_200, Characters}}, key: "memory.memory_char_limit", loses: NewWrites, trimmed: true}
	hermesUser    = limit{at: []measure{{1_375, Characters}}, key: "memory.user_char_limit", loses: NewWrites, trimmed: true}

	// Hermes loads the first of these that a project has, and that is not blank.
	hermesOrder = []string{".hermes.md", "HERMES.md", "AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".cursorrules"}
)

func hermesUnloaded(j *judge, agent *Agent) {
	for _, file := range j.files {
		home, rel := file.Homes.in(Hermes, file.Path)
		if home == "" {
			hermesInProject(j, agent, file)
			continue
		}
		if profile := file.Homes.MemoryOf(file.Path); profile != "" { // it has settings of its own
			home, rel = profile, file.Path[len(profile)+1:]
		}
		switch rel {
		case "memories/MEMORY.md":
			hermesEntries(j, file, j.asSet(hermesMemory, agent, home, ""))
		case "memories/USER.md":
			hermesEntries(j, file, j.asSet(hermesUser, agent, home, ""))
		case "SOUL.md": // what its scan finds in the owner's own file is only logged
			if !j.drop(file, Hermes, notUTF8) {
				j.weigh(file, Hermes, j.asSet(hermesContext, agent, home, ""), 0)
			}
		}
	}
}

// hermesEntries judges a file of memory, whose entries are parted by lines that hold only §.
func hermesEntries(j *judge, file File, l limit) {
	if j.drop(file, Hermes, notUTF8) {
		return
	}
	j.weigh(file, Hermes, l, 0)
	all := excerptOf(numbered(plain.Text(file.Read())))
	const separator = "\n§\n"
	start := 0
	for entry := range bytes.SplitSeq(all.text, []byte(separator)) {
		if found := hermesScan(entry, true); found != nil {
			first, last := all.linesBetween(start, start+len(entry))
			j.findings = append(j.findings, Finding{
				Name: file.Name, Agent: Hermes, Reason: found.reason, By: found.by,
				Usage: Usage{FromLine: first, ToLine: last, Loses: AnEntry}, Line: lineAt(all.text, start) + found.line - 1,
			})
		}
		start += len(entry) + len(separator)
	}
}

func hermesInProject(j *judge, agent *Agent, file File) {
	dir, base := path.Split(file.Path)
	if !slices.Contains(j.Agents, Hermes) || file.inHome || path.Clean(dir) != file.rootDir() || !slices.Contains(hermesOrder, base) {
		return
	}
	earlier := slices.DeleteFunc(slices.Clone(hermesOrder[:slices.Index(hermesOrder, base)]), func(name string) bool {
		other := j.byPath[dir+name]
		return !other.hasText() || notUTF8(other.Read()) != nil
	})
	if len(earlier) > 0 {
		if slices.Contains(agent.Instructions, earlier[0]) { // a file written for Hermes shows that it is used here
			j.whole(file, Hermes, Overridden, j.byPath[dir+earlier[0]].Name)
		}
		return
	}
	if !strings.HasPrefix(file.Real, dir) {
		j.whole(file, Hermes, Malformed, "it is a link that leaves the project")
		return
	}
	if j.drop(file, Hermes, notUTF8, func(content []byte) *fault { return hermesScan(plain.Text(content), false) }) {
		return
	}
	l := j.asSet(hermesContext, agent, "", "")
	content := file.Read()
	text := l.counted(content)
	if _, body, found := markdown.SplitFrontMatter(content); found && slices.Contains(agent.Instructions, base) {
		text = excerpt{body, excerptOf(numbered(content)).numbers[lineAt(content, len(content)-len(body))-1:]}.trimmed()
	}
	j.note(file, Hermes, l.applyOne(l.at[0], text.under("## "+base+"\n\n"), 0))
}
