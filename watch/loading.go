package watch

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"sidecar/chain/history"
	"sidecar/memory/account"
	"sidecar/memory/discover"
	"sidecar/memory/host"
)

// Loading is what the agents do not load, though it is intact.
type Loading struct {
	Findings []Unloaded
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
}

// mayBeCut reports whether an agent may have a limit for a file that need not be a pin.
func mayBeCut(file history.File) bool { return host.MayBeCut(path.Base(file.Name())) }

// loading judges the notable files, as lookup knows them, by the agents' limits and settings.
func (j judge) loading(memo *rootMemo, notable nameSet, pins []Pin, lookup func(string) (history.File, bool)) (loading Loading) {
	var files []host.File
	about := map[string]Unloaded{}
	for _, name := range notable.sorted() {
		root, rel := j.layout.find(name)
		file, exists := lookup(name)
		if exists && file.IsLink() {
			var hops []history.File
			if hops, exists = j.s.Follow(file, lookup); exists {
				file = hops[len(hops)-1]
			}
		}
		if root == nil || !exists {
			continue
		}
		differs := slices.ContainsFunc([]string{name, file.Name()}, func(name string) bool {
			p, _ := findPin(pins, name)
			return p.Standing() != ""
		})
		realPath := root.RealPath(rel)
		global := root.Kind != host.MovedMemory && root.files.Homes.IsGlobal(realPath)
		about[name] = Unloaded{Path: realPath, Version: file, Slug: root.files.Homes.SlugOf(realPath), Unapproved: differs, Global: global}
		files = append(files, host.File{
			Name: name, Root: root.name(""), Path: realPath, Homes: root.files.Homes, Size: file.Size,
			Read: sync.OnceValue(func() []byte { content, _ := j.read(file); return content }),
		})
	}
	var projects []string
	for _, r := range j.layout.roots {
		if _, stuck := memo.recall(r.Name); !stuck && (r.Kind == discover.ProjectKind || len(r.Only) == 0) {
			projects = append(projects, r.RealPath(""))
		}
	}
	giveBack := account.Borrow()
	setup, switches := discover.Inspect(projects)
	giveBack()
	for _, r := range j.layout.roots {
		setup.Agents = append(setup.Agents, host.AgentOf(r.Kind))
	}
	for _, finding := range host.Unloaded(files, setup) {
		found := about[finding.Name]
		found.Finding = finding
		loading.Findings = append(loading.Findings, found)
	}
	return Loading{append(loading.Findings, j.stranded(files)...), switches}
}

// stranded returns the folders of Claude Code's memory whose projects are gone.
func (j judge) stranded(notable []host.File) (found []Unloaded) {
	bySlug := map[string]Unloaded{}
	note := func(name string) {
		r, rel := j.layout.find(name)
		if slug := r.files.Homes.SlugOf(r.RealPath(rel)); slug != "" {
			above, _, _ := strings.Cut(r.RealPath(rel), "/"+slug+"/memory")
			folder := above + "/" + slug + "/memory"
			if rel, _ = r.files.Rel(folder); path.IsAbs(rel) {
				rel = "" // the root lies in it
			}
			finding := host.Finding{Name: r.name(rel), Agent: host.Claude, Reason: host.Stranded, Usage: host.Usage{FromLine: 1, Loses: host.Everything}}
			bySlug[slug] = Unloaded{Finding: finding, Path: folder, Slug: slug}
		}
	}
	for _, file := range notable {
		note(file.Name)
	}
	for _, r := range j.layout.roots {
		_, slugs := j.s.Current().Children(r.name("projects"))
		for _, slug := range slugs {
			if folder := r.name("projects/" + slug + "/memory"); j.s.Current().IsDir(folder) {
				note(folder)
			}
		}
	}
	for _, change := range j.pending {
		if !change.Deleted {
			note(change.Name())
		}
	}
	if len(bySlug) == 0 {
		return nil
	}
	// The search may stray onto a disk that hangs.
	gone := make(chan []string, 1)
	slugs := slices.Sorted(maps.Keys(bySlug))
	go func() {
		defer account.Borrow()()
		gone <- discover.Gone(slugs, j.layout.reserved)
	}()
	select {
	case slugs := <-gone:
		for _, slug := range slugs {
			found = append(found, bySlug[slug])
		}
	case <-time.After(stallSeconds * time.Second):
	}
	return found
}
