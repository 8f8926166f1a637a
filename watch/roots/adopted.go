package roots

import (
	"os"
	"path/filepath"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/discover"
)

// Resettle finds the roots of an adopted record on this machine. A project whose folder is not here is set aside
// until it is. Any other root that is missing counts as vanished, so that a restore makes it.
func (d *Draft) Resettle() (watched, waiting []history.Root) {
	for i := range d.Roots {
		root := &d.Roots[i]
		existed := root.Dir != ""
		root.Identity, root.Volumes = "", nil
		if AwaitsClone(*root) { // as it did on the other machine
			waiting = append(waiting, *root)
		}
		if root.Forgotten || !existed {
			continue
		}
		point(root, string(root.Path))
		if isCheckout(*root) && !IsCloned(*root) {
			root.Forgotten, root.Suspended, root.Dir = true, true, ""
			waiting = append(waiting, *root)
			continue
		}
		if location, err := Locate(string(root.Path)); err == nil && root.Dir == "" {
			root.Dir, root.Disk = event.Text(location.Path), event.Text(location.Disk)
		}
		watched = append(watched, *root)
	}
	return watched, waiting
}

// isCheckout reports whether most of a root's folder is not in the record, and comes from elsewhere.
func isCheckout(r history.Root) bool { return r.Kind == discover.ProjectKind || isShallow(r) }

// AwaitsClone reports whether a root is a project of an adopted record that has not been seen on this machine.
func AwaitsClone(r history.Root) bool { return r.Suspended && r.Dir == "" && isCheckout(r) }

// IsCloned reports whether a project's folder is there, and git is not still filling it.
func IsCloned(r history.Root) bool {
	entries, err := os.ReadDir(string(r.Path))
	isOnlyGit := slices.EqualFunc(entries, []string{".git"}, func(e os.DirEntry, name string) bool { return e.Name() == name })
	return err == nil && !isOnlyGit && !exists(filepath.Join(string(r.Path), ".git", "index.lock"))
}

// followAdoption returns where a folder that the configuration names is now, if it was one of an adopted record's other machine.
func (d *Draft) followAdoption(path string) string {
	if d.past == nil || exists(path) {
		return path
	}
	for _, move := range d.past.Moves() {
		if history.Within(path, string(move.From)) {
			path = string(move.To) + path[len(move.From):]
		}
	}
	return path
}
