package host

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// ProjectRules is the folder of a project's operator rules.
const ProjectRules = ".sidecar/rules"

// These sum up the registered agents.
var (
	// All are the agents, in the order of their registration.
	All = make([]*Agent, 0, 32) // with room, to spare each start the growing
	// Instructions are the names of the files that agents load as standing instructions.
	Instructions []string
	// Inherited are the instruction files that are loaded from every folder above a project.
	Inherited []string
	// NotInProjects are the folders of a project that hold what was built, fetched or checked out again.
	NotInProjects = []string{"**/{target,dist,build,vendor,venv,coverage,.next,.tox,.cache,.gradle,.terraform}"}
	// DeepestImport is the depth of imports that no agent passes.
	DeepestImport int

	transcripts, volatile, limited, atTop []string
	dottedRules                           = []string{"/" + ProjectRules + "/"} // folders outside any home
	otherRules                            []string
)

// Register makes an agent known. Call it from an init function: indexes are built once, at the first question.
func Register(agent *Agent) {
	All = append(All, agent)
	Instructions = append(Instructions, agent.Instructions...)
	atTop = append(atTop, agent.AtTop...)
	Inherited = append(Inherited, agent.Inherited...)
	NotInProjects = append(NotInProjects, agent.Skip...)
	DeepestImport = max(DeepestImport, agent.ImportDepth)
	transcripts = append(transcripts, agent.Transcripts...)
	volatile = append(volatile, agent.Volatile...)
	limited = append(limited, agent.limited...)
	for _, folder := range agent.Rules {
		if strings.Contains(folder, "/.") {
			dottedRules = append(dottedRules, folder)
		} else {
			otherRules = append(otherRules, folder)
		}
	}
}

// Find returns the agent of a name, or an empty description.
func Find(name string) *Agent {
	for _, agent := range All {
		if agent.Name == name {
			return agent
		}
	}
	return &Agent{}
}

// Gather returns one list of every agent's, joined.
func Gather(list func(*Agent) []string) (all []string) {
	for _, agent := range All {
		all = append(all, list(agent)...)
	}
	return all
}

func namesWhere(test func(*Agent) bool) (names []string) {
	for _, agent := range All {
		if test(agent) {
			names = append(names, agent.Name)
		}
	}
	return names
}

// Agents returns the names of those whose files are discovered.
func Agents() []string { return namesWhere(func(a *Agent) bool { return a.Title != "" }) }

// Hooked returns the names of those whose hooks can be installed.
func Hooked() []string { return namesWhere(func(a *Agent) bool { return a.Hooks.File != "" }) }

// HookSwitches returns the keys, of any agent's settings, that turn all its hooks off.
func HookSwitches() (switches []Switch) {
	for _, agent := range All {
		for _, s := range agent.Settings.Switches {
			if s.Off == HooksFeature && !s.Variable {
				switches = append(switches, s)
			}
		}
	}
	return switches
}

// InProjects returns the allowlist of a project.
func InProjects() []string {
	return append(Gather(func(a *Agent) []string { return slices.Concat(a.Project, a.AtTop) }), "**/"+ProjectRules+"/*.md")
}

// IsTopInstruction reports whether a path in a root is that of instructions which count only at the top.
func IsTopInstruction(rel string) bool { return !strings.Contains(rel, "/") && anyMatch(atTop, rel) }

// IsTranscript reports whether a file of this name is a transcript, wherever it is.
func IsTranscript(base string) bool { return slices.Contains(transcripts, base) }

// MayBeCut reports whether the file of a name in the record can be cut or dropped without being a pin.
func MayBeCut(name string) bool {
	base := name[strings.LastIndexByte(name, '/')+1:]
	return slices.ContainsFunc(limited, func(known string) bool {
		return known == base || known[0] == '/' && (strings.Contains(name, known) || strings.HasPrefix(name, known[1:]))
	})
}

// Keeps returns the allowlist of a kind of home.
func Keeps(kind string) []string { return homeOf(kind).Keeps }

// AgentOf returns whose a kind of home is, or "".
func AgentOf(kind string) string { return homeOf(kind).agent }

// IsKind reports whether a name is that of an agent, or of one of its folders.
func IsKind(name string) bool { return indexed().byKind[name] != nil }

// Title returns an agent's name as its makers write it.
func Title(agent string) string { return cmp.Or(Find(agent).Title, agent) }

// ContextLimit returns the most bytes of context that an agent takes, or 0 if no limit is known.
func ContextLimit(agent string) int { return Find(agent).ContextLimit }

// home is a layout with the name of its agent.
type home struct {
	*Layout
	agent string
}

// index finds a home without a search through the agents, since a scan asks about each file.
type index struct {
	homes                   []*home
	byKind, byFolder, byApp map[string]*home
	openEnded               []*home // whose folder ends in *
}

var indexed = sync.OnceValue(func() *index {
	in := &index{byKind: map[string]*home{}, byFolder: map[string]*home{}, byApp: map[string]*home{}}
	for _, agent := range All {
		for i := range agent.Homes {
			h := &home{&agent.Homes[i], agent.Name}
			in.homes = append(in.homes, h)
			in.byKind[h.Kind], in.byFolder[h.Folder], in.byApp[h.App] = h, h, h
			if strings.HasSuffix(h.Folder, "*") {
				in.openEnded = append(in.openEnded, h)
			}
		}
	}
	delete(in.byFolder, "")
	delete(in.byApp, "")
	return in
})

// homeOf returns an empty layout for an unknown kind, which a later version may have recorded.
func homeOf(kind string) *home {
	h := indexed().byKind[kind]
	if h == nil {
		return &home{Layout: &Layout{}}
	}
	return h
}
