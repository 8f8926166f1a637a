package roots

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
)

// WatchTarget watches what a link leads to: a folder, as far as it would be read
// under the link's name, or one file and nothing else of its folder.
func (d *Draft) WatchTarget(target, link string) error {
	if info, err := os.Stat(target); err == nil && info.IsDir() {
		return d.watchFolder(target, link)
	}
	only := []event.Text{event.Text(memory.Literal(filepath.Base(target)))}
	d.watchOnly(filepath.Dir(target), only).Forgotten = false
	return nil
}

func (d *Draft) watchFolder(target, link string) error {
	if outer := d.wholeRound(target); outer != nil {
		noteHomes(outer, link)
		return nil
	}
	if err := checkOwned(target); err != nil {
		return err
	}
	root := d.at(target)
	limited := (root == nil || root.Forgotten) && d.allowedBehind(link) != nil
	if limited {
		root = d.find(target, func(r *history.Root) bool { return len(r.Via) > 0 })
	}
	var err error
	switch {
	case root != nil && string(root.Path) != target && string(root.Dir) != target:
		return fmt.Errorf("%s is watched as %s; point the link there", target, root.Path)
	case !limited:
		root, err = d.watch(target)
	case root == nil:
		err = CheckRoot(target, d.reserved)
	}
	if err != nil {
		return err
	}
	if root == nil {
		root = d.add(d.freeName(target), target)
	}
	if limited {
		root.Via, root.Forgotten = union(root.Via, []string{link}), false
		d.allowAsLinked(root)
	}
	noteHomes(root, link)
	return nil
}

// allowedBehind returns the allowlist for the folder that the link at a real path leads to, or nil if it has none.
func (d *Draft) allowedBehind(link string) (only []string) {
	for _, root := range d.Roots {
		files := memory.Selection{Root: Selection(root)}
		if rel, inside := files.Rel(link); inside && rel != "" && !root.Forgotten && files.Reaches(rel) && files.Selects(rel, true) {
			only = append(only, files.AllowedBehind(rel)...)
		}
	}
	return only
}

// allowAsLinked has a root that links lead to select all that their names now allow.
func (d *Draft) allowAsLinked(root *history.Root) {
	for _, link := range root.Via {
		root.Only = union(root.Only, d.allowedBehind(string(link)))
	}
}

// IsFolderFor reports whether a name is a watched folder that can stand behind the link at a real path.
func IsFolderFor(s *history.Snapshot, name, link string) bool {
	root, _ := s.Root(name)
	if len(root.Only) > 0 {
		return string(root.Name) == name && slices.Contains(root.Via, event.Text(link))
	}
	return string(root.Name) == name || s.Current().IsDir(name)
}

// LinkTarget returns the path that approving a link would watch.
func (l *Layout) LinkTarget(s *history.Snapshot, link history.File) (string, error) {
	target, ok := s.LinkPath(link)
	if !ok {
		return "", fmt.Errorf("its target %s has .. after a folder's name; point it straight at the file", link.Link)
	}
	if err := checkWatchable(target, l.Reserved); err != nil {
		return "", err
	}
	final, err := filepath.EvalSymlinks(target)
	if err != nil {
		return "", fmt.Errorf("its target %s cannot be reached: %w", target, history.ReasonOf(err))
	}
	return target, checkWatchable(final, l.Reserved)
}
