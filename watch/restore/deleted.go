package restore

import (
	"cmp"
	"slices"

	"sidecar/chain/history"
	"sidecar/watch/moves"
	"sidecar/watch/view"
)

// LastDeleted returns the latest few deletions within some names, or with none within any, that can be undone.
func LastDeleted(v view.View, names []string) (deleted []history.File) {
	const few = 5
	asked, blocked := history.NamesOf(names...), history.Names{}
	for _, obstacle := range v.Obstacles() {
		if obstacle.Reason != history.RootMissing {
			blocked[string(obstacle.Name)] = true
		}
	}
	var all []history.File
	for _, root := range v.Watched() {
		for file := range v.Ever().Below(string(root.Name)) {
			if file.Deleted && (len(names) == 0 || asked.Covers(file.Name())) && v.Available(file) {
				all = append(all, file)
			}
		}
	}
	slices.SortFunc(all, func(a, b history.File) int { return cmp.Compare(b.Seq, a.Seq) })
	finder := moves.NewFinder(v)
	for _, file := range all {
		if len(deleted) == few {
			break
		}
		if _, moved := finder.To(file); !moved && !blocked.Covers(file.Name()) {
			deleted = append(deleted, file)
		}
	}
	return deleted
}
