package loading

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"sidecar/chain/history"
	"sidecar/memory/account"
	"sidecar/memory/discover"
	"sidecar/memory/git"
	"sidecar/memory/host"
	"sidecar/watch/roots"
	"sidecar/watch/scan"
	"sidecar/watch/view"
)

// unusedIndexes returns the indexes of Claude Code's memory that it does not load, as far as
// the known projects' settings tell, and findings for those that another stands in for.
func unusedIndexes(v view.View, files []host.File, projects []string, stranded []Unloaded) (unused history.Names, overridden []host.Finding) {
	type scope struct {
		repository string
		discover.AutoMemory
	}
	defer account.Borrow()()
	scopes := []scope{{"", discover.AutoMemoryIn("")}}
	for _, project := range projects {
		scopes = append(scopes, scope{git.Repository(project), discover.AutoMemoryIn(project)})
	}
	unused, home := history.Names{}, roots.Resolved(host.Dir(host.Claude))
	for _, file := range files {
		dir, slug := path.Dir(file.Path), file.Homes.SlugOf(file.Path)
		if path.Base(file.Path) != "MEMORY.md" {
			continue
		}
		var own []scope // the projects whose memory it is, unless that is moved
		named, used := false, false
		for _, s := range scopes {
			if slug != "" && host.IsSlugOf(slug, s.repository) {
				own = append(own, s)
			}
			if s.MovedTo != "" && s.IsIn(dir) {
				named, used = true, used || !s.Off
			}
		}
		switch {
		case named || slug == "":
			unused[file.Name] = named && !used
		case slices.ContainsFunc(stranded, func(u Unloaded) bool { return u.Slug == slug }):
			unused[file.Name] = true
		case dir == path.Join(home, "projects", slug, "memory"):
			if own == nil {
				own = scopes[:1]
			}
			unused[file.Name] = !slices.ContainsFunc(own, func(s scope) bool { return !s.Off && s.MovedTo == "" })
			if unused[file.Name] && !own[0].Off && file.Size > 0 {
				index := path.Join(own[0].MovedTo, "MEMORY.md")
				name, _ := v.NameOf(index)
				overridden = append(overridden, host.Finding{
					Name: file.Name, Agent: host.Claude, Reason: host.Overridden, By: cmp.Or(name, index), Usage: host.AllOf(file),
				})
			}
		}
	}
	return unused, overridden
}

// findStranded returns the folders of Claude Code's memory whose projects are gone.
func findStranded(v view.View, notable []host.File) (found []Unloaded) {
	bySlug := map[string]Unloaded{}
	note := func(name string) {
		r, rel := v.Layout.Find(name)
		if slug := r.Files.Homes.SlugOf(r.RealPath(rel)); slug != "" {
			above, _, _ := strings.Cut(r.RealPath(rel), "/"+slug+"/memory")
			folder := above + "/" + slug + "/memory"
			rel, _ = r.Files.Rel(folder)
			if path.IsAbs(rel) {
				rel = "" // the root lies in it
			}
			finding := host.Finding{Name: r.NameOf(rel), Agent: host.Claude, Reason: host.Stranded, Usage: host.Usage{FromLine: 1, Loses: host.Everything}}
			bySlug[slug] = Unloaded{Finding: finding, Path: folder, Slug: slug}
		}
	}
	for _, file := range notable {
		note(file.Name)
	}
	for _, r := range v.Layout.Roots {
		_, slugs := v.Current().Children(r.NameOf("projects"))
		for _, slug := range slugs {
			if folder := r.NameOf("projects/" + slug + "/memory"); v.Current().IsDir(folder) {
				note(folder)
			}
		}
	}
	for _, change := range v.Pending {
		if !change.Deleted {
			note(change.Name())
		}
	}
	for _, root := range v.Roots() {
		if roots.AwaitsClone(root) {
			delete(bySlug, host.Slug(string(root.Path)))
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
		gone <- discover.Gone(slugs, v.Layout.Reserved)
	}()
	select {
	case slugs := <-gone:
		for _, slug := range slugs {
			found = append(found, bySlug[slug])
		}
	case <-time.After(scan.StallSeconds * time.Second):
	}
	return found
}
