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
// It leaves out the approved versions that some approvals would replace.
func inUse(s *history.Snapshot, replacing []history.Approval) map[event.Digest]Spared {
	used := map[event.Digest]Spared{}
	for _, record := range s.Pins() {
		name, _ := s.NameOf(string(record.Path))
		for _, version := range record.Versions {
			if !record.Lapsed && !slices.ContainsFunc(replacing, func(a history.Approval) bool { return a.Path == record.Path }) {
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

// sameBlocks returns approvals of the present files whose pinned blocks are as approved.
// They move no pin, and free the older file, whose other text may hold the secret.
func (r *Recorder) sameBlocks(s *history.Snapshot, asked nameSet) (approvals []history.Approval) {
	for _, p := range r.recordedPins(s) {
		if asked.covers(p.Name) && p.Standing() == "" && len(p.Record.Versions) == 1 && !p.Was().SameContent(p.Now.File) {
			approvals = append(approvals, approval(watcher, history.BySameBlocks, p, p.Now))
		}
	}
	return approvals
}

// PlanPurge returns what [Recorder.Purge] would do to the files as they were last recorded.
func (r *Recorder) PlanPurge(names []string) (PurgePlan, error) {
	return history.Ask(&r.store.Reader, func(s *history.Snapshot) (plan PurgePlan) {
		asked, doomed := setOf(names...), map[event.Digest]bool{}
		used := inUse(s, r.sameBlocks(s, asked))
		for file := range s.AllStored() {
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
		approvals, err := history.Ask(&r.store.Reader, func(s *history.Snapshot) (records []history.Record) {
			for _, a := range r.sameBlocks(s, setOf(names...)) {
				records = append(records, a)
			}
			return records
		})
		if err := cmp.Or(err, r.commit(approvals...)); err != nil {
			return err
		}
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
