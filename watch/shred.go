package watch

import (
	"context"
	"fmt"
	"slices"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/purge"
	"sidecar/watch/retain"
	"sidecar/watch/view"
)

// Purge shreds those versions of a target that the owner has confirmed, unless
// they have come into use since. It returns what it did.
func Purge(ctx context.Context, r *Recorder, target purge.Target, confirmed []history.File) (plan purge.Plan, err error) {
	r.judging.Lock()
	defer r.judging.Unlock()
	if err := syncAndJudge(ctx, r); err != nil {
		return plan, err
	}
	var planned chain.Position
	err = r.View(func(v view.View) error {
		plan, planned = purge.Find(v, target), v.End()
		return nil
	})
	if err != nil {
		return plan, err
	}
	agreed := digestsOf(confirmed)
	plan.Doomed = slices.DeleteFunc(plan.Doomed, func(file history.File) bool { return !agreed[file.Ref.Hash] })
	plan.Doomed, err = shred(ctx, r, shredding{
		doomed: plan.Doomed, planned: planned, cause: history.Purged,
		first: func(v view.View) ([]history.Record, error) { return plan.Approvals(v), nil },
	})
	return plan, err
}

// keepWithinSize applies retention. The caller holds the judging lock.
func keepWithinSize(ctx context.Context, r *Recorder) error {
	limit := r.Scope().Settings.MaxSize
	if _, due, err := retentionIsDue(r, limit); !due {
		return err
	}
	if err := Pack(ctx, r); err != nil { // which may leave nothing to shred
		return err
	}
	// Text that a shredded delta shared with the one before stays, so one round may free less than it planned.
	for again := true; again; {
		usage, due, err := retentionIsDue(r, limit)
		if !due {
			return err
		}
		again, err = retainOnce(ctx, r, usage, limit)
		if err != nil {
			return err
		}
	}
	return nil
}

func retentionIsDue(r *Recorder, limit int64) (usage int64, due bool, err error) {
	usage, err = r.log.store.Usage()
	if err != nil {
		return 0, false, err
	}
	last, err := view.Ask(r, view.View.Retention)
	return usage, err == nil && retain.Due(last, usage, limit), err
}

// retainOnce weighs a store of some size. It reports whether it made that smaller, and yet too little.
func retainOnce(ctx context.Context, r *Recorder, usage, limit int64) (again bool, err error) {
	var planned chain.Position
	plan, err := view.Try(r, func(v view.View) (retain.Plan, error) {
		planned = v.End()
		return retain.Weigh(ctx, v, usage)
	})
	if err != nil {
		return false, err
	}
	err = r.exclusively(ctx, func() error { return r.log.Commit(plan.Alarm...) })
	if err == nil && usage > limit {
		_, err = shred(ctx, r, shredding{doomed: plan.Doomed, planned: planned, cause: history.Expired})
	}
	if err != nil {
		return false, err
	}
	left, err := squeeze(ctx, r, limit)
	if err != nil {
		return false, err
	}
	again = limit < left && left < usage && len(plan.Doomed) > 0
	next := retain.NextLook(min(usage, left), limit) // what has come meanwhile was not weighed
	if again {
		next = 0
	}
	return again, r.turns(ctx)(func() error { return r.log.store.NoteRetention(limit, next, plan.SoleLines) })
}

// squeeze returns the store's size. If that is past a limit, it first gives back every dead byte.
func squeeze(ctx context.Context, r *Recorder, limit int64) (int64, error) {
	r.packing.Lock()
	defer r.packing.Unlock()
	usage, err := r.log.store.Usage()
	if err != nil || usage <= limit {
		return usage, err
	}
	if err := r.log.store.Compact(ctx, r.turns(ctx), blob.AnyWaste); err != nil {
		return 0, err
	}
	return r.log.store.Usage()
}

// shredding is a plan to destroy some content.
type shredding struct {
	doomed  []history.File
	planned chain.Position // content that a later receipt names is spared
	cause   string
	first   func(view.View) ([]history.Record, error) // if set, what to commit just before
}

// shred takes the deltas off the doomed content, commits the receipts, zeroes
// the keys, and gives the space back. It returns what it did not spare.
func shred(ctx context.Context, r *Recorder, s shredding) (shredded []history.File, err error) {
	r.packing.Lock()
	defer r.packing.Unlock()
	store, turn := r.log.store, r.turns(ctx)
	if err := store.Detach(ctx, turn, digestsOf(s.doomed)); err != nil {
		return nil, err
	}
	err = r.exclusively(ctx, func() (err error) {
		shredded, err = s.destroy(r.log)
		return err
	})
	if err != nil {
		return nil, err
	}
	return shredded, store.Compact(ctx, turn, blob.MuchWaste)
}

func (s shredding) destroy(log *journal) ([]history.File, error) {
	if s.first != nil {
		if err := log.apply(s.first); err != nil {
			return nil, err
		}
	}
	named := log.store.NamedSince(s.planned)
	if err := named.CatchUp(); err != nil {
		return nil, err
	}
	doomed := slices.DeleteFunc(s.doomed, func(file history.File) bool { return named.Has(file.Ref.Hash) })
	var records []history.Record
	for _, file := range doomed {
		records = append(records, history.NewShred(file, s.cause))
	}
	sightings, err := view.Ask(log, func(v view.View) map[string]history.Sighting { return blankStamps(v, digestsOf(doomed)) })
	if err != nil {
		return nil, err
	}
	if _, err := log.commit(records, sightings); err != nil {
		return nil, err
	}
	if err := log.store.Destroy(); err != nil {
		return nil, log.Fail(fmt.Errorf("cannot shred: %w", err))
	}
	return doomed, nil
}

func digestsOf(files []history.File) map[event.Digest]bool {
	digests := map[event.Digest]bool{}
	for _, file := range files {
		digests[file.Ref.Hash] = true
	}
	return digests
}

// blankStamps has a forgotten root's files that hold some content read again, if the root is ever watched again.
func blankStamps(v view.View, digests map[event.Digest]bool) map[string]history.Sighting {
	sightings := map[string]history.Sighting{}
	for _, root := range v.Roots() {
		for file := range v.Current().Below(string(root.Name)) {
			if digests[file.Ref.Hash] {
				sightings[file.Name()] = history.Sighting{Inode: file.Inode}
			}
		}
	}
	return sightings
}
