package roots

import (
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/discover"
	"sidecar/memory/host"
)

// A project's settings may have come with a clone. So a folder of memory that they
// name outside the project is not read until the owner approves it, as for a link.

// followMovedMemory watches the folders of memory that a project keeps in itself, and notes those outside.
func (d *Draft) followMovedMemory(name event.Text, discovers bool) {
	project := *d.named(string(name)) // a copy, since adding roots may move it
	files := Selection(project)
	var waiting []history.Import
	for _, dir := range StartingPoints(project) {
		for _, moved := range discover.MemoryOf(dir) {
			settings, _ := files.Rel(moved.NamedIn)
			switch {
			case files.Exclude.Covers(settings):
			case history.Within(Resolved(moved.Path), files.Dir):
				if discovers {
					d.place(moved, false)
				}
			case d.awaitsApproval(moved.Path):
				by := history.Join(string(project.Name), settings)
				waiting = append(waiting, history.Import{By: event.Text(by), Path: event.Text(moved.Path), Memory: true})
			}
		}
	}
	d.named(string(name)).Elsewhere = waiting
}

// awaitsApproval reports whether a folder could be watched as memory, and the owner has not decided on it.
func (d *Draft) awaitsApproval(dir string) bool {
	root := d.find(dir, func(r *history.Root) bool { return r.Kind == host.MovedMemory })
	if root != nil {
		return root.Suspended
	}
	isRead := func(r history.Root) bool {
		files := memory.Selection{Root: Selection(r)}
		index, inside := files.Rel(Resolved(dir) + "/MEMORY.md")
		return inside && !r.Forgotten && files.Reaches(index) && files.Selects(index, false)
	}
	return d.mayDiscover(dir) && !slices.ContainsFunc(d.Roots, isRead)
}

// WatchMovedMemory watches a folder that was waiting.
func (d *Draft) WatchMovedMemory(dir string) error {
	err := CheckRoot(dir, d.reserved)
	if err != nil {
		return err
	}
	err = checkOwned(dir)
	if err != nil {
		return err
	}
	root := d.place(discover.MovedMemory(dir), true)
	root.Forgotten, root.Discovered = false, false
	return nil
}

// suspendUnvouched stops reading the folders of memory that a record has on a project's word alone.
func (d *Draft) suspendUnvouched() {
	for i, root := range d.Roots {
		if root.Kind != host.MovedMemory || root.Vouched || root.Forgotten || !root.Discovered {
			continue
		}
		vouched := d.vouchesFor(root.RealPath(""))
		d.Roots[i].Vouched, d.Roots[i].Suspended, d.Roots[i].Forgotten = vouched, !vouched, !vouched
	}
}

// vouchesFor reports whether a folder of memory lies in a project, or is named by the user's own settings.
func (d *Draft) vouchesFor(dir string) bool {
	homes := []string{host.Dir(host.Claude)}
	for _, root := range d.Roots {
		if root.Kind == host.Claude { // this command may lack the variable that moved it
			homes = append(homes, root.RealPath(""))
		}
	}
	return d.inProject(dir) || slices.ContainsFunc(discover.UsersMemory(homes...), func(p discover.Place) bool { return Resolved(p.Path) == dir })
}
