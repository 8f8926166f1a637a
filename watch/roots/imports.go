package roots

import (
	"slices"
	"strings"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// Unwatched returns the unwatched places that a root's files name, and that an agent would find.
func (r *Root) Unwatched() []history.Import {
	return slices.DeleteFunc(slices.Concat(r.Unfollowed, r.Elsewhere), func(i history.Import) bool {
		if i.Memory {
			return !leadsToFolder(string(i.Path))
		}
		return !LeadsToFile(string(i.Path))
	})
}

// TakesImport reports whether a file that a root does not select is watched once a pin in some root imports it.
func (r *Root) TakesImport(rel string, importer *Root) bool {
	byOwnPin := r == importer
	if isShallow(r.Root) { // it may be the user's home
		return byOwnPin && !strings.Contains(rel, "/") && strings.HasSuffix(rel, ".md")
	}
	// A link was approved for the root that it is in, and not for whatever is cloned later.
	linked := slices.ContainsFunc(r.Via, func(link event.Text) bool { return history.Within(string(link), importer.Files.Dir) })
	return linked || byOwnPin && (r.Kind != "" || len(r.Only) == 0 || len(r.Via) > 0)
}
