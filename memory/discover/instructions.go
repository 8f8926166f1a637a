package discover

import (
	"path/filepath"
	"slices"
	"strings"

	"sidecar/memory"
	"sidecar/memory/host"
)

// namedInstructions returns patterns for the further instruction files in a place that an agent's settings name.
func namedInstructions(agent *host.Agent, place Place, files []settings) []string {
	const mostNames, mostPaths = 8, 32
	var byName, byPath []string
	for _, name := range listIn(files, agent.Settings.InstructionsKey) {
		if filepath.IsLocal(name) && name != "." && !slices.Contains(host.Instructions, name) {
			glob := memory.Literal(filepath.Clean(name))
			if place.Kind == ProjectKind {
				glob = "**/" + glob
			}
			byName = append(byName, glob)
		}
	}
	for _, named := range listIn(files, agent.Settings.PathsKey) {
		glob, ok := globIn(place, named)
		if ok && slices.Contains([]string{".md", ".mdc", ".txt"}, filepath.Ext(glob)) { // source code that is named for reference is no pin
			byPath = append(byPath, glob)
		}
	}
	return slices.Concat(sortedSet(byName[:min(len(byName), mostNames)]), sortedSet(byPath[:min(len(byPath), mostPaths)]))
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// globIn returns a path or a glob as a pattern in a place, if it lies there. A relative one lies in every project.
func globIn(place Place, named string) (glob string, ok bool) {
	ok = place.Kind == ProjectKind && !strings.Contains(named, "://")
	if absolute := host.Expand(named); absolute != "" {
		named, ok = strings.CutPrefix(absolute, place.Path+"/")
	}
	glob, err := memory.CleanGlob(named)
	return glob, ok && err == nil
}
