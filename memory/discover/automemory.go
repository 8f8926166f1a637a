package discover

import (
	"cmp"
	"path/filepath"
	"slices"

	"sidecar/memory/host"
)

// MemoryOf returns the folder to which a project's settings have moved Claude Code's memory, if any.
func MemoryOf(project string) []Place {
	claude := host.Find(host.Claude)
	return movedMemory(claude, projectSettings(claude, project))
}

// UsersMemory is [MemoryOf] for the administrator's settings, and those in some homes of Claude Code.
func UsersMemory(homes ...string) []Place {
	claude := host.Find(host.Claude)
	files := adminSettings(claude)
	for _, home := range homes {
		files = append(files, userSettings(claude, home)...)
	}
	return movedMemory(claude, files)
}

// MovedMemory returns the place of a folder to which Claude Code's memory was moved.
func MovedMemory(dir string) Place { return placeOf(host.Home{Kind: host.MovedMemory, Dir: dir}) }

func movedMemory(agent *host.Agent, files []settings) (places []Place) {
	for _, file := range files {
		place := MovedMemory(host.Expand(file.get(agent.Settings.MemoryKey).Str))
		place.NamedIn = file.path
		target, err := filepath.EvalSymlinks(place.Path)
		if place.Path != "" && err == nil && !holdsHome(place.Path) && !holdsHome(target) {
			places = append(places, place)
		}
	}
	return places
}

// SwitchMemoryOff reports whether one of some switches turns Claude Code's memory off.
func SwitchMemoryOff(list []Switch) bool {
	return slices.ContainsFunc(list, func(s Switch) bool { return s.Off == host.MemoryFeature })
}

// AutoMemory is what its settings make of Claude Code's own memory.
type AutoMemory struct {
	Off     bool
	MovedTo string // by autoMemoryDirectory, with links resolved
}

// AutoMemoryIn returns the memory of a Claude Code that starts in a folder, or with "" in no project.
func AutoMemoryIn(dir string) AutoMemory {
	claude := host.Find(host.Claude)
	files := inForce(claude, dir)
	m := AutoMemory{Off: SwitchMemoryOff(switchedOff(claude, files))}
	for _, file := range files {
		named := host.Expand(file.get(claude.Settings.MemoryKey).Str)
		m.MovedTo = cmp.Or(named, m.MovedTo)
	}
	if m.MovedTo != "" {
		m.MovedTo = resolved(m.MovedTo)
	}
	return m
}

// IsIn reports whether the memory has been moved to a folder.
func (m AutoMemory) IsIn(dir string) bool { return m.MovedTo == resolved(dir) }

// resolved returns where a path leads, or the path.
func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}
