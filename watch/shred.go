package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// PurgePlan is what purging some names would do. It goes by content, so each
// version stands for all that have its digest.
type PurgePlan struct {
	Doomed []history.File
	Spared []Spared
	Shared []string // other files, which lose the versions that they have in common with these
}

// Spared is content that a purge leaves, and why.
type Spared struct {
	Hash event.Digest `json:"hash"`
	Name event.Text   `json:"name"` // the file that keeps it
	Why  string       `json:"why"`  // "on disk now" or "approved"
}

// inUse returns the content that is on disk now or approved, each with one file that has it.
func inUse(s *history.Snapshot) map[event.Digest]Spared {
	used := map[event.Digest]Spared{}
	for _, record := range s.Pins() {
		name, _ := s.NameOf(string(record.Path))
		for _, version := range record.Versions {
			if !record.Lapsed {
				used[version.Ref.Hash] = Spared{version.Ref.Hash, cmp.Or(event.Text(name), version.Ref.ID), "approved"}
			}
		}
	}
	for _, root := range s.Watched() {
		for file := range s.Current().Below(string(root.Name)) {
			used[file.Ref.Hash] = Spared{file.Ref.Hash, file.Ref.ID, "on disk now"}
		}
	}
	return used
}

// PlanPurge returns what [Recorder.Purge] would do to the files as they were last recorded.
func (r *Recorder) PlanPurge(names []string) (PurgePlan, error) {
	return history.Ask(&r.store.Reader, func(s *history.Snapshot) (plan PurgePlan) {
		asked, used, doomed := setOf(names...), inUse(s), map[event.Digest]bool{}
		for file := range s.AllVersions() {
			if _, seen := doomed[file.Ref.Hash]; seen || !asked.covers(file.Name()) || !s.Available(file) {
				continue
			}
			spared, isSpared := used[file.Ref.Hash]
			if doomed[file.Ref.Hash] = !isSpared; isSpared {
				plan.Spared = append(plan.Spared, spared)
			} else {
				plan.Doomed = append(plan.Doomed, file)
			}
		}
		for file := range s.AllVersions() {
			if doomed[file.Ref.Hash] && !asked.covers(file.Name()) {
				plan.Shared = append(plan.Shared, file.Name())
			}
		}
		plan.Shared = slices.Compact(plan.Shared)
		return plan
	})
}

// Purge shreds those versions of some names that the owner has confirmed, unless
// they have come into use since. It returns what it did.
func (r *Recorder) Purge(ctx context.Context, names []string, confirmed []history.File) (plan PurgePlan, err error) {
	err = r.exclusively(ctx, func() error {
		if err := r.sync(ctx); err != nil {
			return err
		}
		if plan, err = r.PlanPurge(names); err != nil {
			return err
		}
		agreed := map[event.Digest]bool{}
		for _, file := range confirmed {
			agreed[file.Ref.Hash] = true
		}
		plan.Doomed = slices.DeleteFunc(plan.Doomed, func(file history.File) bool { return !agreed[file.Ref.Hash] })
		return r.shred(plan.Doomed, history.Purged)
	})
	return plan, err
}

// shred commits the receipts, then zeroes the keys, then gives the space back.
func (r *Recorder) shred(doomed []history.File, cause string) error {
	var records []history.Record
	digests := map[event.Digest]bool{}
	for _, file := range doomed {
		records, digests[file.Ref.Hash] = append(records, history.NewShred(file, cause)), true
	}
	// A forgotten root's file must be read again if the root is ever watched again.
	stamps := map[string]uint64{}
	err := r.store.View(func(s *history.Snapshot) error {
		for _, root := range s.Roots() {
			for file := range s.Current().Below(string(root.Name)) {
				if digests[file.Ref.Hash] {
					stamps[file.Name()] = 0
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if _, err := r.commitWithStamps(records, stamps); err != nil {
		return err
	}
	if err = r.store.Destroy(); err == nil {
		err = r.store.Compact()
	}
	if err != nil {
		return r.fail(fmt.Errorf("cannot shred: %w", err))
	}
	return nil
}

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
	for file := range s.AllVersions() {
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
			keepVersions(before, after)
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
