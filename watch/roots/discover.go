package roots

import (
	"path/filepath"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/account"
	"sidecar/memory/discover"
	"sidecar/memory/host"
)

// discoverHere adds the agents' folders that exist, and what an agent would load in the folder of the run.
func (d *Draft) discoverHere(wanted Wanted, running bool) {
	if !wanted.looksForHomes() {
		return
	}
	defer account.Borrow()()
	for _, home := range discover.Homes() {
		d.place(home, false)
	}
	d.discoverSessions()
	if here := wanted.Here; here.Path != "" {
		d.projectAt(here.Path)
		d.above(here.Path, running)
	}
}

// revisitProjects adds what has come to belong to the known projects.
func (d *Draft) revisitProjects(wanted Wanted) {
	defer account.Borrow()()
	d.suspendUnvouched()
	if wanted.Discover {
		d.followDeparted()
	}
	for i, root := range slices.Clone(d.Roots) {
		if !isWatchedProject(root) {
			continue
		}
		noteSections(&d.Roots[i])
		noteIdentity(&d.Roots[i])
		project := string(root.Path)
		if wanted.Discover {
			d.above(filepath.Dir(project), false)
		}
		if wanted.Discover && !wanted.Passing {
			d.place(discover.Project(project), false)
		}
		d.followMovedMemory(root.Name, wanted.Discover)
	}
}

// StartingPoints returns the folders of a root whose settings an agent may start with.
func StartingPoints(root history.Root) []string {
	dirs := []string{root.RealPath("")}
	for _, rel := range root.Packages {
		dirs = append(dirs, root.RealPath(string(rel)))
	}
	return dirs
}

// noteSections never drops one, so that a section which is deleted counts as lost.
func noteSections(project *history.Root) {
	project.Sections = union(project.Sections, discover.Sections(project.RealPath("")))
}

// union returns a sorted copy, since the draft shares its slices with the snapshot.
func union(known []event.Text, more []string) []event.Text {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(known, history.Texts(more)))))
}

// projectAt watches the project that a directory is in, unless that lies in an agent's home.
func (d *Draft) projectAt(dir string) *history.Root {
	project, found := discover.ProjectAt(Resolved(dir))
	if !found || d.inAgentsHome(project) {
		return nil
	}
	root := d.place(discover.Project(project), false)
	if root != nil {
		root.Packages = union(root.Packages, discover.Packages(project, Resolved(dir)))
		noteSections(root)
	}
	return root
}

func (d *Draft) inAgentsHome(dir string) bool {
	return slices.ContainsFunc(d.Roots, func(r history.Root) bool {
		return host.AgentOf(r.Kind) != "" && r.Kind != host.MovedMemory && history.Within(dir, r.RealPath(""))
	})
}

// above watches the instructions that are inherited from dir upward. If they are
// late, or appear above a project that was already watched, they wait for approval.
func (d *Draft) above(dir string, late bool) {
	for _, place := range discover.Above(dir) {
		if d.find(place.Path, func(r *history.Root) bool { return r.Kind != "" }) != nil || d.inProject(place.Path) {
			continue
		}
		known := len(d.Roots)
		root := d.place(place, false)
		if root != nil && len(d.Roots) > known {
			root.Scanned = late || slices.ContainsFunc(d.Roots, func(r history.Root) bool {
				return isWatchedProject(r) && d.wasScanned(r) && history.Within(r.RealPath(""), Resolved(place.Path))
			})
		}
	}
}

// wasScanned is false for a root that this draft adds, even one that is to have no first scan.
func (d *Draft) wasScanned(root history.Root) bool {
	return d.past != nil && root.Scanned && !d.past.WatchedSince(string(root.Name)).IsZero()
}

func (d *Draft) inProject(dir string) bool {
	return slices.ContainsFunc(d.Roots, func(r history.Root) bool {
		return r.Kind == discover.ProjectKind && history.Within(Resolved(dir), r.RealPath(""))
	})
}

// place finds or makes the root for a place. Unless the owner named it, it makes
// none for what is forgotten, is watched whole already, or may not be watched.
func (d *Draft) place(p discover.Place, named bool) *history.Root {
	only := history.Texts(p.Only)
	root := d.find(p.Path, func(r *history.Root) bool { return r.Kind == p.Kind && (p.Kind != "" || isShallow(*r)) })
	if root == nil && p.Kind == discover.ProjectKind {
		root = d.deepen(p.Path)
	}
	if root == nil {
		if !named && !d.mayDiscover(p.Path) {
			return nil
		}
		name := d.freeName(p.Path)
		if p.Name != "" {
			name = d.numbered(p.Name)
		}
		root = d.add(name, p.Path)
		root.Kind, root.Only, root.Discovered = p.Kind, only, true
		if p.Kind == discover.ProjectKind {
			root.RuleDirs = d.ruleDirsOf(*root)
			d.noteOrigin(root)
		}
		if host.AgentOf(p.Kind) != "" {
			root.Homes = withHome(root.Homes, root.RealPath(""), p.Kind)
		}
	}
	if root.Suspended {
		root.Forgotten, root.Suspended = false, false
	}
	if root.Forgotten && !named {
		return nil
	}
	root.Vouched = p.Kind == host.MovedMemory // a place that a project names outside itself does not get here unasked
	root.Only, root.Loads = only, history.Texts(p.Loads)
	return root
}

// deepen makes a project of a shallow root at a path, under the same name.
func (d *Draft) deepen(path string) *history.Root {
	root := d.find(path, func(r *history.Root) bool { return isShallow(*r) && !isForsaken(*r) })
	if root != nil {
		root.Kind, root.Scanned = discover.ProjectKind, false
		root.RuleDirs = d.ruleDirsOf(*root)
	}
	return root
}

func (d *Draft) mayDiscover(path string) bool {
	return d.mayTakeIn(path) && CheckRoot(path, d.reserved) == nil && d.at(path) == nil && d.wholeRound(Resolved(path)) == nil
}

// takeReported watches a project in which an agent has been at work since a time.
func (d *Draft) takeReported(project string, since time.Time) {
	if d.projectAt(project) == nil {
		return
	}
	d.above(filepath.Dir(project), false)
	for i, root := range d.Roots {
		if !root.Scanned && root.Reported.IsZero() && len(root.Only) > 0 && history.Within(project, root.RealPath("")) {
			d.Roots[i].Reported = since
		}
		if isWatchedProject(root) {
			d.followMovedMemory(root.Name, true)
		}
	}
}
