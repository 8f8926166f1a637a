package watch

import (
	"cmp"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// retain shreds the oldest versions when the store is past its size. It frees a
// tenth more than it must, so that it runs seldom.
func (r *Recorder) retain() error {
	limit := r.options.MaxSize
	usage, err := r.store.Usage()
	if err != nil || usage <= max(limit, r.retainAbove) {
		return err
	}
	footprints, err := r.store.Footprints()
	if err != nil {
		return err
	}
	var live int64
	expendable, err := history.Ask(&r.store.Reader, func(s *history.Snapshot) []history.File {
		var all []history.File
		all, live = r.expendable(s, footprints)
		return all
	})
	if err != nil {
		return err
	}
	n := 0
	for ; n < len(expendable) && live > limit-limit/10; n++ {
		live -= footprints[expendable[n].Ref.Hash]
	}
	if n > 0 || live < usage-usage/20 {
		if err := r.shred(expendable[:n], history.Expired); err != nil {
			return err
		}
	}
	// If what must be kept is itself too much, look again only when there is more.
	if r.retainAbove = 0; live > limit {
		r.retainAbove = live + limit/20
	}
	return nil
}

// expendable returns the versions that retention may take, oldest first, and the size of all that is stored.
func (r *Recorder) expendable(s *history.Snapshot, footprints map[event.Digest]int64) (files []history.File, live int64) {
	keep, newest := map[event.Digest]bool{}, map[event.Digest]history.File{}
	keepVersions := func(versions ...history.File) {
		for _, file := range versions {
			keep[file.Ref.Hash] = true
		}
	}
	var previous history.File
	for file := range s.AllStored() {
		if file.Name() != previous.Name() {
			keepVersions(previous) // a name's latest version; a deletion repeats it
		}
		if previous = file; s.Available(file) && file.Seq >= newest[file.Ref.Hash].Seq {
			newest[file.Ref.Hash] = file
		}
	}
	keepVersions(previous)
	for _, record := range s.Pins() {
		for _, version := range record.Versions {
			keepVersions(version.File)
		}
	}
	losses := r.judge().withSnapshot(s).openLosses() // those that are about to be incidents too
	for _, loss := range losses {
		for _, lost := range loss.Files {
			before, _ := s.Version(string(lost.Name), lost.Before)
			after, _ := s.Version(string(lost.Name), lost.After)
			other, _ := s.Version(string(lost.Name), lost.Other)
			keepVersions(before, after, other)
		}
	}
	for _, incident := range s.OpenIncidents() { // in forgotten roots as well
		for _, lost := range incident.Loss.Files {
			before, _ := s.Version(string(lost.Name), lost.Before)
			keepVersions(before)
		}
	}
	for digest, file := range newest {
		if live += footprints[digest]; !keep[digest] {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b history.File) int { return cmp.Compare(a.Seq, b.Seq) })
	return files, live
}
