// Package loading finds the files that are intact, and that their agents do not load whole.
package loading

import (
	"cmp"
	"path"
	"slices"
	"time"

	"sidecar/chain/history"
	"sidecar/memory/account"
	"sidecar/memory/discover"
	"sidecar/memory/git"
	"sidecar/memory/host"
	"sidecar/watch/pins"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// Loading is what the agents do not load, though it is intact.
type Loading struct {
	Findings []Unloaded
	Dormant  []Unloaded // limits of memory that is not in use, though it may be in a project that is not watched
	Switches []discover.Switch
}

// Unloaded is a finding, with the version that it is about.
type Unloaded struct {
	host.Finding
	Path       string
	Version    history.File // none for a folder
	Slug       string       // of the project whose memory it is, for Claude Code
	Global     bool         // every project of its agent loads it
	Unapproved bool         // it is a pin that differs
	folder     string       // in the record, which may not be that of the name by which it is loaded
}

// Read judges the notable files by the agents' limits and settings.
func Read(v view.View, list pins.List) Loading { return read(v, list, false) }

// ReadEveryLimit is [Read] with a finding for each file that has a limit, however far from it.
func ReadEveryLimit(v view.View, list pins.List) Loading { return read(v, list, true) }

func read(v view.View, list pins.List, everyLimit bool) Loading {
	files, about := notableFiles(v, list)
	projects := startingPoints(v)
	giveBack := account.Borrow()
	setup, switches := discover.Inspect(projects)
	giveBack()
	for _, r := range v.Layout.Roots {
		setup.Agents = append(setup.Agents, host.AgentOf(r.Kind))
		setup.Homes = append(setup.Homes, host.Home{Kind: r.Kind, Dir: r.Files.Dir})
	}
	disk := &access{View: v, about: about, setting: discover.Settings(), readers: git.Readers{Limit: gitTime}, since: time.Now()}
	defer disk.readers.Close()
	setup.Access, setup.EveryLimit = disk, everyLimit
	stranded := findStranded(v, files)
	unused, overridden := unusedIndexes(v, files, projects, stranded)
	loading := Loading{Switches: switches}
	for _, finding := range append(host.Unloaded(files, setup), overridden...) {
		found := about[finding.Name]
		found.Finding = finding
		switch {
		case unused[finding.Name] && finding.Reason == host.OverLimit:
			loading.Dormant = append(loading.Dormant, found)
		case unused[finding.Name] && finding.Reason == host.Dangling, unused[finding.By] && finding.Reason == host.Unlisted:
		default:
			loading.Findings = append(loading.Findings, found)
		}
	}
	loading.Findings = append(loading.Findings, stranded...)
	return loading
}

// notableFiles returns them in order, under the names by which they are loaded, and what a finding would say of each.
func notableFiles(v view.View, list pins.List) (files []host.File, about map[string]Unloaded) {
	about = map[string]Unloaded{}
	differs := func(name string) bool {
		p, _ := list.Find(name)
		return p.Differs()
	}
	for recorded := range v.Notable {
		file, exists := behindLinks(v, recorded)
		if !exists {
			continue
		}
		read := reader(v, file)
		for _, name := range loadedAs(v.Layout, recorded) {
			if _, known := about[name]; known {
				continue
			}
			root, rel := v.Layout.Find(name)
			at, homes := root.RealPath(rel), root.Files.Homes
			about[name] = Unloaded{
				Path: at, Version: file, Slug: homes.SlugOf(at), folder: path.Dir(recorded),
				Global: root.Kind != host.MovedMemory && homes.IsGlobal(at), Unapproved: differs(recorded) || differs(file.Name()),
			}
			files = append(files, host.File{Name: name, Root: root.NameOf(""), Path: at, Real: v.RealPath(file.Name()), Homes: homes, Size: file.Size, Read: read})
		}
	}
	slices.SortFunc(files, func(a, b host.File) int { return cmp.Compare(a.Name, b.Name) })
	return files, about
}

// behindLinks returns the file that a name leads to.
func behindLinks(v view.View, name string) (history.File, bool) {
	file, exists := v.File(name)
	if !exists || !file.IsLink() {
		return file, exists
	}
	hops, arrives := v.Follow(file, v.File)
	if !arrives {
		return file, false
	}
	return hops[len(hops)-1], true
}

// startingPoints returns the watched folders in which an agent may start, but for those that hang.
func startingPoints(v view.View) (dirs []string) {
	for _, r := range v.Layout.Roots {
		if !v.Places.IsStuck(r.Name) && (r.Kind == discover.ProjectKind || len(r.Only) == 0) {
			dirs = append(dirs, roots.StartingPoints(r.Root)...)
		}
	}
	return dirs
}

// loadedAs returns the names under which agents find a file. Behind a link, that is the link's name.
func loadedAs(l *roots.Layout, name string) (names []string) {
	own, _ := l.Find(name)
	if own == nil {
		return nil
	}
	for _, other := range l.OtherNames(name) {
		if r, rel := l.Find(other); r != nil && !isTarget(r) && (isTarget(own) || r.Files.Homes.IsKept(r.RealPath(rel))) {
			names = append(names, other)
		}
	}
	if !isTarget(own) && (len(names) == 0 || own.Kind != "") {
		names = append(names, name)
	}
	return names
}

// isTarget reports whether a root is watched only because links or imports lead there. It is then no project.
func isTarget(r *roots.Root) bool { return r.Kind == "" && len(r.Only) > 0 && !r.Discovered }
