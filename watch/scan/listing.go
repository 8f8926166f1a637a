package scan

import (
	"cmp"
	"path"
	"slices"

	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/memory/database"
	"sidecar/watch/roots"
)

// list returns what is admitted in a folder, sorted. It watches first, so that
// whatever the listing misses raises a notification.
func (w *walk) list(dir *confine.Dir, rel string) ([]entry, error) {
	if w.Listener != nil {
		self, err := dir.Stat(".")
		if err != nil {
			return nil, err
		}
		w.Listener.Add(w.root, w.root.RealPath(rel), self.ID)
	}
	listed, err := dir.List()
	return admitted(w.root, rel, listed), err
}

func admitted(r *roots.Root, rel string, listed []confine.Listed) []entry {
	entries := make([]entry, 0, len(listed))
	for _, l := range listed {
		if e := (entry{rel: history.Join(rel, l.Name), admitted: true, regular: l.Regular}); r.Files.Admits(e.rel) {
			entries = append(entries, e)
		}
	}
	for _, l := range listed {
		main, isJournal := database.Of(l.Name)
		if !isJournal {
			continue
		}
		if i, found := slices.BinarySearchFunc(entries, history.Join(rel, main), byPath); found {
			entries[i].mayHaveJournal = true
		}
	}
	return entries
}

func byPath(e entry, rel string) int { return cmp.Compare(e.rel, rel) }

func (e *entry) statIn(dir *confine.Dir) { e.info, e.err = dir.Stat(path.Base(e.rel)) }

// describe gives a folder's entries their record and their stat. A file that
// will be read in any case does without the stat, since opening it tells the same.
func (w *walk) describe(dir *confine.Dir, rel string, listed []entry) ([]entry, error) {
	entries, err := w.addRecorded(rel, listed)
	for i := range listed {
		if e := &entries[i]; e.regular && !e.hadBelow && (e.was == nil || w.Reread(e.was.Name())) && !w.root.Files.MayBeAsset(e.rel) {
			e.info.Kind = confine.Regular
		} else {
			e.statIn(dir)
		}
	}
	return entries, err
}

// addRecorded pairs a folder's entries with their record, and adds the recorded
// names that the listing lacks.
func (w *walk) addRecorded(folder string, listed []entry) ([]entry, error) {
	files := make([]history.File, 0, len(listed))
	var dirs []string
	err := w.Past.View(func(s *history.Snapshot) error {
		files, dirs = s.Current().AppendChildren(files, w.root.NameOf(folder))
		return nil
	})
	entries, unlisted := listed, map[string]int{}
	find := func(base string) *entry {
		rel := history.Join(folder, base)
		i, ok := slices.BinarySearchFunc(listed, rel, byPath)
		if !ok {
			i, ok = unlisted[rel]
			if !ok {
				// A listing can miss a name that is renamed over meanwhile, so ask again.
				i, unlisted[rel] = len(entries), len(entries)
				entries = append(entries, w.stat(entry{rel: rel, admitted: w.root.Files.Admits(rel)}))
			}
		}
		return &entries[i]
	}
	for i := range files {
		find(path.Base(files[i].Name())).was = &files[i]
	}
	for _, base := range dirs {
		find(base).hadBelow = true
	}
	return entries, err
}
