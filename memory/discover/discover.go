// Package discover finds the agents' homes and projects on this machine, by the
// table in package host. It looks at names, and at a few keys of settings files.
package discover

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sidecar/memory"
	"sidecar/memory/host"
	"sidecar/memory/room"
)

// ProjectKind is the kind of a [Place] that is a project.
const ProjectKind = "project"

// Place is a directory, and the files in it that agents load.
type Place struct {
	Name  string // for its root; empty to take it from the path
	Path  string
	Kind  string   // of home, or [ProjectKind]; empty for a folder above a project
	Only  []string // the allowlist
	Loads []string // further instruction files, which a setting names
}

// Homes returns the agents' homes that exist.
func Homes() (places []Place) {
	for _, home := range host.Present() {
		place := Place{Name: home.Kind, Path: home.Dir, Kind: home.Kind, Only: host.Keeps(home.Kind)}
		if len(place.Only) == 0 {
			continue
		}
		if base := filepath.Base(home.Dir); host.Named(base) == home.Kind {
			place.Name = strings.TrimPrefix(base, ".") // it may be one of several profiles
		}
		if home.Kind == host.Gemini {
			place.Loads = contextNames("", userSettings(host.Gemini))
		}
		if places = append(places, place); home.Kind == host.Claude {
			places = append(places, movedMemory(userSettings(host.Claude))...)
		}
	}
	return places
}

// Project returns the place of a project.
func Project(dir string) Place {
	settings := append(userSettings(host.Gemini), projectSettings(host.Gemini, dir)...)
	return Place{Path: dir, Kind: ProjectKind, Only: host.InProjects(), Loads: contextNames("**/", settings)}
}

// Sections returns the folders that make a project a room.
func Sections(project string) (names []string) {
	entries, _ := os.ReadDir(project)
	for _, entry := range entries {
		if mark := entry.Name() + "/ROOM.md"; entry.IsDir() && room.Marks(mark) && holdsAny(project, []string{mark}) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Packages returns the folders from dir up to its project that have agents' settings of their own, relative to that.
func Packages(project, dir string) (rels []string) {
	for ; strings.HasPrefix(dir, project+"/"); dir = filepath.Dir(dir) {
		if holdsAny(dir, []string{".claude", ".gemini"}) {
			rels = append(rels, dir[len(project)+1:])
		}
	}
	return rels
}

// Above returns the folders from dir upward that hold instructions which agents inherit.
func Above(dir string) (places []Place) {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if holdsAny(dir, host.Inherited) {
			places = append(places, Place{Path: dir, Only: host.Inherited})
		}
	}
	return places
}

// MemoryOf returns the folder to which a project's settings have moved Claude Code's memory, if any.
func MemoryOf(project string) []Place { return movedMemory(projectSettings(host.Claude, project)) }

func movedMemory(files []settings) (places []Place) {
	for _, file := range files {
		if dir := host.Expand(file.get("autoMemoryDirectory").Str); dir != "" && !holdsHome(dir) && holdsAny(dir, []string{"."}) {
			places = append(places, Place{Name: host.MovedMemory, Path: dir, Kind: host.MovedMemory, Only: host.Keeps(host.MovedMemory)})
		}
	}
	return places
}

// contextNames returns patterns for the names that Gemini CLI is told to load.
func contextNames(prefix string, files []settings) (globs []string) {
	const most = 8
	for _, file := range files {
		for _, name := range file.get("context.fileName").Array() {
			if name := name.Str; filepath.IsLocal(name) && name != "." && !slices.Contains(host.Instructions, name) && len(globs) < most {
				globs = append(globs, prefix+memory.Literal(filepath.Clean(name)))
			}
		}
	}
	slices.Sort(globs)
	return slices.Compact(globs)
}

func holdsAny(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// holdsHome reports whether dir is the user's home or lies above it, which is too much to take in.
func holdsHome(dir string) bool {
	home := host.Expand("~")
	resolved, _ := filepath.EvalSymlinks(home)
	return dir == "/" || strings.HasPrefix(home+"/", dir+"/") || strings.HasPrefix(resolved+"/", dir+"/")
}

var projectMarks = append([]string{".claude", ".cursor", ".clinerules", "memory-bank", host.ProjectRules}, host.Instructions...)

// ProjectAt returns the project that an absolute directory is in: its git
// checkout, or else itself if agents have files there. The user's home is none.
func ProjectAt(dir string) (project string, found bool) {
	for _, marks := range [][]string{{".git"}, {host.ProjectRules}} {
		for project = dir; !holdsHome(project); project = filepath.Dir(project) {
			if holdsAny(project, marks) {
				return project, true
			}
		}
	}
	return dir, !holdsHome(dir) && holdsAny(dir, projectMarks)
}
