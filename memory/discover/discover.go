// Package discover finds the agents' homes and projects on this machine, by the
// descriptions in package host. It looks at names, and at a few keys of settings files.
package discover

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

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

	NamedIn string // for moved memory, the settings file
}

// Homes returns the agents' homes that exist.
func Homes() (places []Place) {
	for _, home := range host.Present() {
		place := placeOf(home)
		if len(place.Only) == 0 {
			continue
		}
		if base := filepath.Base(home.Dir); host.Named(base) == home.Kind {
			place.Name = strings.TrimPrefix(base, ".") // it may be one of several profiles
		}
		agent := host.Find(home.Kind)
		files := inForce(agent, "")
		place.Loads = namedInstructions(agent, place, files)
		places = append(places, place)
		places = append(places, movedMemory(agent, files)...)
		places = append(places, namedFolders(home)...)
	}
	return places
}

func placeOf(home host.Home) Place {
	return Place{Name: home.Kind, Path: home.Dir, Kind: home.Kind, Only: host.Keeps(home.Kind)}
}

// namedFolders returns the further homes that the settings in an agent's own home name, if they exist.
func namedFolders(home host.Home) (places []Place) {
	agent := host.Find(home.Kind)
	if agent.Settings.Folders == nil {
		return nil
	}
	files := userSettings(agent, home.Dir)
	for _, folder := range agent.Settings.Folders(home.Dir, func(key string) gjson.Result { return valueIn(files, key) }) {
		target, err := filepath.EvalSymlinks(folder.Dir)
		if err == nil && !holdsHome(target) && !sameFolder(target, home.Dir) {
			place := placeOf(folder)
			place.Name = agent.Name + "-" + strings.TrimPrefix(filepath.Base(folder.Dir), ".")
			places = append(places, place)
		}
	}
	return places
}

// NamedHomes returns the homes that the agents' variables have moved, and those that their settings name.
func NamedHomes() host.Homes {
	homes := host.MovedHomes()
	for _, home := range host.Present() {
		for _, place := range namedFolders(home) {
			target, _ := filepath.EvalSymlinks(place.Path)
			homes[place.Path], homes[target] = place.Kind, place.Kind
		}
	}
	return homes
}

// HoldsFiles reports whether anything on a place's allowlist is there.
func (p Place) HoldsFiles() bool {
	return slices.ContainsFunc(p.Only, func(glob string) bool {
		stop := func(string, fs.DirEntry) error { return fs.SkipAll }
		return doublestar.GlobWalk(os.DirFS(p.Path), glob, stop, doublestar.WithFilesOnly(), doublestar.WithNoFollow()) != nil
	})
}

// Project returns the place of a project.
func Project(dir string) Place {
	place := Place{Path: dir, Kind: ProjectKind, Only: host.InProjects()}
	for _, agent := range host.All {
		if agent.Settings.InstructionsKey != "" || agent.Settings.PathsKey != "" {
			files := append(inForce(agent, ""), projectSettings(agent, dir)...)
			place.Loads = append(place.Loads, namedInstructions(agent, place, files)...)
		}
	}
	return place
}

// Sections returns the folders that make a project a room.
func Sections(project string) (names []string) {
	entries, _ := os.ReadDir(project)
	for _, entry := range entries {
		if mark := entry.Name() + "/ROOM.md"; entry.IsDir() && room.Marks(mark) && holdsAny(project, mark) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Packages returns the folders from dir up to its project that have agents' settings of their own, relative to that.
func Packages(project, dir string) (rels []string) {
	for ; strings.HasPrefix(dir, project+"/"); dir = filepath.Dir(dir) {
		if slices.ContainsFunc(host.All, func(a *host.Agent) bool { return a.Settings.User != "" && holdsAny(dir, a.Homes[0].Folder) }) {
			rels = append(rels, dir[len(project)+1:])
		}
	}
	return rels
}

func holdsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// holdsHome reports whether dir is the user's home or lies above it, which is too much to take in.
func holdsHome(dir string) bool {
	home := host.Expand("~")
	return dir == "/" || strings.HasPrefix(home+"/", dir+"/") || strings.HasPrefix(resolved(home)+"/", dir+"/")
}

// ProjectAt returns the project that an absolute directory is in: its git
// checkout, or else itself if agents have files there. The user's home is none.
func ProjectAt(dir string) (project string, found bool) {
	for _, mark := range []string{".git", host.ProjectRules} {
		for project = dir; !holdsHome(project); project = filepath.Dir(project) {
			if holdsAny(project, mark) {
				return project, true
			}
		}
	}
	marks := host.Gather(func(a *host.Agent) []string { return a.Marks })
	return dir, !holdsHome(dir) && holdsAny(dir, append(marks, host.Instructions...)...)
}

// Above returns the folders from dir upward that hold instructions which agents inherit.
func Above(dir string) (places []Place) {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if only := inheritedIn(dir); only != nil {
			places = append(places, Place{Path: dir, Only: only})
		}
	}
	return places
}

// inheritedIn returns the allowlist for a folder above a project, or nil if it holds nothing that agents inherit.
// In the user's home, a folder such as .claude is an agent's own, and a root by itself.
func inheritedIn(dir string) []string {
	only := host.Inherited
	if holdsHome(dir) {
		only = slices.DeleteFunc(slices.Clone(only), func(glob string) bool { return strings.Contains(glob, "/") })
	}
	for _, glob := range only {
		start, _, _ := strings.Cut(glob, "/*")
		if holdsAny(dir, start) {
			return only
		}
	}
	return nil
}
