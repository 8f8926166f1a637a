package roots

import (
	"path/filepath"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/account"
	"sidecar/memory/confine"
	"sidecar/memory/discover"
	"sidecar/memory/git"
	"sidecar/memory/host"
)

// MostFound is the number of watched roots at which no further project is taken from the agents' lists.
const MostFound = 200

// findProjects watches the projects that the agents list, and the work trees of all that are watched.
func (d *Draft) findProjects(wanted Wanted, finder *discover.Finder, thorough bool) {
	if !wanted.Discover {
		return
	}
	defer account.Borrow()()
	q := discover.Query{Afresh: thorough, Reserved: d.reserved}
	if wanted.looksForHomes() {
		q.Homes = slices.DeleteFunc(host.Present(), d.isForgottenHome)
	}
	for _, root := range d.Roots {
		if isWatchedProject(root) && root.Main == "" {
			q.Projects = append(q.Projects, root.RealPath(""))
		}
	}
	for _, found := range finder.Find(q) {
		d.takeFound(found)
	}
	for i, root := range d.Roots {
		if isWatchedProject(root) {
			d.Roots[i].Searched = true
		}
	}
}

func isWatchedProject(r history.Root) bool { return r.Kind == discover.ProjectKind && !r.Forgotten }

// isForsaken reports whether the owner had a root forgotten. One that sidecar has only set aside may come back.
func isForsaken(r history.Root) bool { return r.Forgotten && !r.Suspended }

// isShallow reports whether a root has only the instructions that lie directly in its folder, as one above a project does.
func isShallow(r history.Root) bool {
	return r.Kind == "" && r.Discovered && slices.Contains(r.Only, "CLAUDE.md")
}

func (d *Draft) isForgottenHome(home host.Home) bool {
	return slices.ContainsFunc(d.Roots, func(r history.Root) bool { return r.Kind == home.Kind && string(r.Path) == home.Dir && r.Forgotten })
}

// isSettled reports whether a real folder is watched as more than a shallow root, or the owner has said that it is not to be.
func (d *Draft) isSettled(dir string) bool {
	return slices.ContainsFunc(d.Roots, func(r history.Root) bool {
		if len(r.Only) == 0 || r.Kind == discover.ProjectKind && isForsaken(r) {
			return history.Within(dir, r.RealPath(""))
		}
		return r.RealPath("") == dir && (isForsaken(r) || r.Kind != "" && !r.Forgotten)
	})
}

func (d *Draft) takeFound(found discover.Found) {
	if d.isSettled(found.Dir) || d.countWatched() >= MostFound {
		return
	}
	main := git.MainCheckout(found.Dir)
	switch {
	case main != found.Dir:
		d.takeWorktree(found.Dir, main)
	case d.inAgentsHome(found.Dir):
	case !found.Loose:
		d.takeProject(found.Dir)
	case !d.inProject(found.Dir):
		d.place(discover.Place{Path: found.Dir, Only: host.Inherited}, false)
	}
}

func (d *Draft) countWatched() (n int) {
	for _, root := range d.Roots {
		if !root.Forgotten {
			n++
		}
	}
	return n
}

// takeProject watches a project, with what agents load from round it.
func (d *Draft) takeProject(dir string) {
	root := d.place(discover.Project(dir), false)
	if root == nil {
		return
	}
	noteSections(root)
	name := root.Name
	d.above(filepath.Dir(dir), false)
	d.followMovedMemory(name, true)
}

// takeWorktree passes over one that the scan of a project round it comes upon anyway.
// An agent's home is no bar: Codex and Cursor keep their work trees there.
func (d *Draft) takeWorktree(dir, main string) {
	isBar := func(r history.Root) bool {
		if isForsaken(r) {
			return r.RealPath("") == main || len(r.Only) == 0 && history.Within(main, r.RealPath(""))
		}
		if !isWatchedProject(r) || !history.Within(dir, r.RealPath("")) {
			return false
		}
		files := memory.Selection{Root: Selection(r)}
		rel, _ := files.Rel(dir)
		return files.Reaches(rel)
	}
	if !slices.ContainsFunc(d.Roots, isBar) {
		d.takeProject(dir)
	}
}

// noteOrigin relates a new project to the one that it is a work tree of, or was before it was moved. If that has been
// watched all along, its approvals hold here too, and what is first found is not taken as approved.
func (d *Draft) noteOrigin(project *history.Root) {
	dir := project.RealPath("")
	if main := git.MainCheckout(dir); main != dir {
		project.Main = event.Text(main)
	}
	for _, other := range d.Roots {
		switch {
		case other.Kind != discover.ProjectKind || other.Name == project.Name:
		case other.Identity != "" && other.Identity == project.Identity && !exists(other.RealPath("")):
			project.Former, project.Scanned = other.Dir, other.Scanned
			project.Given = joined(project.Given, ownPatterns(other))
			project.Forgotten = isForsaken(other)
		case project.Main != "" && other.Dir == project.Main && !other.Forgotten:
			project.Scanned = other.Scanned && other.Searched
		}
	}
}

// noteIdentity leaves that of a folder which is gone, so that it can be looked for.
func noteIdentity(root *history.Root) {
	if identity := confine.Identity(root.RealPath("")); identity != "" {
		root.Identity = identity
	}
}

// Origins returns the real paths at which a file of the root is, or was, in the project that the root comes from.
func (r *Root) Origins(rel string) (paths []string) {
	for _, dir := range []event.Text{r.Former, r.Main} {
		if dir != "" {
			paths = append(paths, filepath.Join(string(dir), rel))
		}
	}
	return paths
}
