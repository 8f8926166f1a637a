package roots

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/account"
	"sidecar/memory/discover"
)

// Locate notes where each root is, the first time that it exists.
func (d *Draft) Locate() {
	for i, root := range d.Roots {
		if AwaitsClone(root) && IsCloned(root) {
			root.Forgotten, root.Suspended = false, false
		}
		if root.Dir != "" || root.Forgotten {
			continue
		}
		point(&root, string(root.Path))
		if root.Dir != "" && checkWatchable(string(root.Path), d.reserved) == nil {
			d.Roots[i] = root
		}
	}
}

// Discover takes in the agents' folders and the projects that have appeared during a run and, if thorough, what has come to belong to the projects.
func (d *Draft) Discover(wanted Wanted, finder *discover.Finder, thorough bool) {
	d.discoverHere(wanted, true)
	if thorough {
		d.revisitProjects(wanted)
	}
	d.findProjects(wanted, finder, thorough)
}

// TakeReported watches the projects that hooks have reported, each with when an agent was first seen there.
func (d *Draft) TakeReported(projects map[string]time.Time) {
	defer account.Borrow()()
	for _, project := range slices.Sorted(maps.Keys(projects)) {
		d.takeReported(project, projects[project])
	}
}

// Forget stops watching a root. Its history and its approvals stay.
func (d *Draft) Forget(name string) error {
	rootName, rel := history.Split(name)
	switch root := d.named(rootName); {
	case root == nil || root.Forgotten:
		return fmt.Errorf("%s is not being watched", name)
	case rel != "":
		return fmt.Errorf("%s is not a root; it lies in the root %s", name, root.Name)
	case root.Name == history.OwnRoot:
		return errors.New("sidecar's own configuration is always watched")
	default:
		root.Forgotten = true
		d.suspendWorktrees(*root)
		return nil
	}
}

// suspendWorktrees sets aside those that are watched only for a project's sake.
func (d *Draft) suspendWorktrees(project history.Root) {
	for i, root := range d.Roots {
		if root.Main != "" && root.Main == project.Dir && root.Discovered && !root.Forgotten {
			d.Roots[i].Forgotten, d.Roots[i].Suspended = true, true
		}
	}
}

// AcceptPlace has a root follow its path to where that now leads.
func (d *Draft) AcceptPlace(name, place string) error {
	root := d.named(name)
	if root == nil {
		return nil
	}
	point(root, string(root.Path))
	if string(root.Dir) != place {
		return fmt.Errorf("%s has moved again, and no longer leads to %s", root.Path, place)
	}
	if err := checkWatchable(place, d.reserved); err != nil || !account.Controlled(string(root.Path)) {
		return err
	}
	return checkOwned(place)
}

// SetVolume has a name be read from what is mounted there, or again from the folder that was under it.
func (d *Draft) SetVolume(name string, isMounted bool) {
	rootName, rel := history.Split(name)
	root := d.named(rootName)
	if root == nil {
		return
	}
	root.Volumes = slices.DeleteFunc(slices.Clone(root.Volumes), func(volume event.Text) bool { return string(volume) == rel })
	if isMounted {
		root.Volumes = append(root.Volumes, event.Text(rel))
	}
}

// WatchImport watches one file that a pin imports from outside the roots.
func (d *Draft) WatchImport(path string) error {
	if err := checkWatchable(ResolvedFile(path), d.reserved); err != nil {
		return err
	}
	return d.WatchTarget(path, path)
}

// NewHomes returns the agents' homes that have files, and that a run would take in.
func (d *Draft) NewHomes() (homes []discover.Place) {
	defer account.Borrow()()
	for _, home := range discover.Homes() {
		known := d.find(home.Path, func(r *history.Root) bool { return r.Kind == home.Kind })
		if known == nil && d.mayDiscover(home.Path) && home.HoldsFiles() {
			homes = append(homes, home)
		}
	}
	return homes
}
